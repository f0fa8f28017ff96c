"""Saved agents: a NumPy `.npz` archive with a JSON header, and no pickle."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gtrl_agents.agent import MAX_RUNS, Agent
from gtrl_agents.checkpoint import Checkpoint
from gtrl_agents.environment import AnyEnv, Environment
from gtrl_agents.origin import Origin
from gtrl_agents.stepwise.foreign import Foreign, StateIndex
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.codec import MAX_STATES
from gtrl_envs.core.game import Game
from gtrl_envs.core.player import Memory
from gtrl_envs.errors import unknown
from gtrl_envs.files import atomic
from gtrl_envs.jit.struct import check_size
from gtrl_envs.play.strategy import memory_of, policies
from gtrl_envs.registry import game_class

FORMAT, FORMAT_VERSION = "gtrl-agent", 1
FilePath = str | os.PathLike[str]
Header = dict[str, Any]
#: What each key of the header holds. Those that may be None may also be missing.
KEYS: Mapping[str, Any] = {
    **dict.fromkeys(["game", "role", "policy"], str),
    **dict.fromkeys(["format_version", "game_version", "steps"], int),
    **dict.fromkeys(["control", "match", "episode_digest"], str | None),
    "parameters": dict,
    "shape": dict,
    "seeds": list,
    "trained_in": dict | None,
}


def save(agent: Agent, path: FilePath) -> None:
    """Write an agent, with the episode it was in, to exactly this path."""
    if not isinstance(agent, Agent):
        raise TypeError(f"save() takes an agent from make() or load(), got {type(agent).__name__}")
    checkpoint = agent.checkpoint
    header = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "game": agent.game,
        "game_version": _game_class(agent.game, agent.environment).version,
        "role": agent.role,
        "control": agent.control,
        "policy": agent.name,
        "parameters": agent.params.describe(),
        "seeds": list(agent.seeds),
        "steps": agent.steps,
        "shape": agent.shape,
        "trained_in": agent.trained_in and agent.trained_in._asdict(),
        "match": checkpoint and checkpoint.match,
        "episode_digest": checkpoint and _digest(checkpoint, agent.tables),
    }
    arrays: dict[str, Any] = {f"memory/{name}": rows for name, rows in agent.tables.items()}
    arrays |= {
        f"episode/{k}": rows for k, rows in (checkpoint.arrays if checkpoint else {}).items()
    }
    with atomic(path) as file:
        np.savez_compressed(file, header=json.dumps(header), **arrays)


def load(path: FilePath, env: AnyEnv = None, *, state_index: StateIndex | None = None) -> Agent:
    """Read an agent. Given `env`, it checks at once that the two fit, and `act` plays there."""
    header, arrays = _read(path)
    try:
        agent = _agent(header, arrays, env, state_index)
    except ValueError as error:
        raise ValueError(f"{path} {error}") from None
    agent.unchecked = str(path)
    if (environment := agent.environment) is not None:
        if (
            agent.game == Foreign.name
            and agent.shape.get("states") == MAX_STATES
            and not state_index
        ):
            raise ValueError(f"{path} was trained with a state_index: pass the same one to load()")
        try:
            agents = environment.place_of(agent.control or agent.role).agents
            agent.player(environment.game.make_world(1).seat(agent.role, agents))
        except ValueError as error:
            raise ValueError(f"{path} does not fit: {error}") from None
    return agent


def is_agent(path: FilePath) -> bool:
    """Whether the file says that it is a saved agent, of whatever version."""
    try:
        with np.load(path) as archive:
            return bool(json.loads(str(archive["header"]))["format"] == FORMAT)
    except _UNREADABLE:
        return False


def _agent(
    header: Header, arrays: dict[str, Array], env: AnyEnv, index: StateIndex | None
) -> Agent:
    """Its errors follow the file's name."""
    control, role, name = header.get("control"), header["role"], header["policy"]
    environment = None if env is None else Environment.of(env, control, index)
    if environment is not None and environment.game.name != header["game"]:
        raise ValueError(f"holds an agent for {header['game']}, not for {environment.game.name}")
    if environment is not None and isinstance(environment.game, Foreign):
        environment.game.require_tables()
    try:
        game = _game_class(header["game"], environment)
        if header["game_version"] != game.version:
            raise ValueError(f"it was made under version {header['game_version']} of {game.name}")
        if name not in (known := policies(game, role)):
            raise unknown(f"policy for the {role}", name, known)
        if control and game is not Foreign and role not in (control, control.rpartition("_")[0]):
            raise ValueError(f"its control, {control}, is no {role}")
        kind, seeds, tables = known[name], header["seeds"], _part(arrays, "memory/")
        for key in header["parameters"].keys() - kind.Params.parameters():
            raise unknown("parameter", key, kind.Params.parameters())
        params = kind.Params(**{**kind.defaults, **header["parameters"]})
        if not 0 < len(seeds) <= MAX_RUNS or not all(type(s) is int and s >= 0 for s in seeds):
            raise ValueError(f"seeds must be 1 to {MAX_RUNS:,} whole numbers from 0 up")
        for key, rows in tables.items():
            if rows.shape[:1] != (len(seeds),) or hasattr(Memory(1), key):
                raise ValueError(f"{key} is no array with a row for each of its {len(seeds)} runs")
            if not np.isfinite(rows).all():
                raise ValueError(f"{key} holds NaN or infinity")
        memory = memory_of(tables, len(seeds))
        agent = Agent(name, kind, params, game.name, role, seeds, memory, header["shape"])
        agent.checkpoint, agent.trained_in = _history(header, _part(arrays, "episode/"), tables)
    except ValueError as error:
        raise ValueError(f"cannot be used: {error}") from None
    agent.steps, agent.control = header["steps"], control
    agent.state_index, agent.environment = index, environment
    return agent


def _history(
    header: Header, episode: dict[str, Array], tables: dict[str, Array]
) -> tuple[Checkpoint | None, Origin | None]:
    """The digest is optional. Where `trained_in` is missing, `match` supplies it."""
    checkpoint, origin = None, header.get("trained_in")
    try:
        if header.get("match"):
            checkpoint = Checkpoint(header["match"], episode)
        if checkpoint and (match := json.loads(checkpoint.match)) is not None:
            _, _, parameters, (_, *others), _ = match
            names = [each[3] if len(each) > 4 else "a Python policy" for each in others]
            origin = origin or {"parameters": dict(parameters), "opponents": names}
        origin = origin and Origin(dict(origin["parameters"]), list(map(str, origin["opponents"])))
    except (ValueError, TypeError, LookupError):
        raise ValueError("match or trained_in is damaged") from None
    if checkpoint:
        digest = header.get("episode_digest")
        if digest not in (None, _digest(checkpoint, tables)):
            raise ValueError("its episode is not the one that was saved with these arrays")
        if digest is None and any(np.isnan(rows).any() for rows in episode.values()):
            raise ValueError("its episode holds NaN")
    return checkpoint, origin or None


def _digest(checkpoint: Checkpoint, tables: Mapping[str, Array]) -> str:
    """Kernels trust an episode's every index, so it must come back exactly as they left it."""
    digest = hashlib.sha256(
        repr([checkpoint.match, sorted((k, a.shape) for k, a in tables.items())]).encode()
    )
    for name, rows in sorted(checkpoint.arrays.items()):
        digest.update(repr((name, rows.shape, rows.dtype.str)).encode() + rows.tobytes())
    return digest.hexdigest()[:16]


def _game_class(name: str, environment: Environment | None) -> type[Game]:
    if environment is not None:
        return type(environment.game)
    if ":" in name:  # which would import a module of the file's choosing
        raise ValueError(f"{name!r} is no game's name")
    return Foreign if name == Foreign.name else game_class(name)


def _part(arrays: dict[str, Array], prefix: str) -> dict[str, Array]:
    return {k.removeprefix(prefix): a for k, a in arrays.items() if k.startswith(prefix)}


_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    MemoryError,
)


def _read(path: FilePath) -> tuple[Header, dict[str, Array]]:
    with Path(path).open("rb") as file:
        try:
            archive: Any = np.lib.npyio.NpzFile(file)
            check_size("its arrays", sum(member.file_size for member in archive.zip.infolist()))
            header = json.loads(str(archive["header"]))
            newer = header["format"] == FORMAT and header["format_version"] > FORMAT_VERSION
            arrays = {name: archive[name] for name in archive if name != "header"}
        except _UNREADABLE as error:
            raise ValueError(f"{path} is not a saved agent, or is damaged ({error})") from None
    if header["format"] != FORMAT:
        raise ValueError(f"{path} is not a saved agent, but a {header['format']} file")
    if newer:
        raise ValueError(
            f"{path} has format version {header['format_version']}, newer than {FORMAT_VERSION}: "
            "upgrade gtrl-envs"
        )
    for key, kind in KEYS.items():
        value = header.get(key)
        if not isinstance(value, kind) or (kind is int and not 0 <= value < 2**62):
            raise ValueError(f"{path} is damaged: its {key} is {value!r:.40}")
    for name, rows in arrays.items():
        if not isinstance(rows, np.ndarray) or rows.dtype.kind not in "biuf":
            raise ValueError(f"{path} is damaged: {name} is no array of numbers")
    return header, arrays
