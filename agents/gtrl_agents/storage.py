"""Saved agents: a NumPy `.npz` archive with a JSON header, and no pickle."""

import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from gtrl_agents.agent import Agent
from gtrl_agents.checkpoint import Checkpoint
from gtrl_agents.environment import AnyEnv, Environment
from gtrl_agents.stepwise.foreign import Foreign, StateIndex
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.game import Game
from gtrl_envs.core.player import Memory
from gtrl_envs.errors import unknown
from gtrl_envs.files import atomic
from gtrl_envs.jit.struct import PerWorld, check_size
from gtrl_envs.play.strategy import policies
from gtrl_envs.registry import game_class

FORMAT, FORMAT_VERSION = "gtrl-agent", 1
FilePath = str | os.PathLike[str]


def save(agent: Agent, path: FilePath) -> None:
    """Write an agent, with the episode it was in, to exactly this path."""
    if not isinstance(agent, Agent):
        raise TypeError(f"save() takes an agent from make() or load(), got {type(agent).__name__}")
    match, episode = (
        (agent.checkpoint.match, agent.checkpoint.arrays) if agent.checkpoint else (None, {})
    )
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
        "match": match,
    }
    arrays: dict[str, Any] = {f"memory/{name}": rows for name, rows in agent.tables.items()}
    arrays |= {f"episode/{name}": rows for name, rows in episode.items()}
    with atomic(path) as file:
        np.savez_compressed(file, header=json.dumps(header), **arrays)


def load(path: FilePath, env: AnyEnv = None, *, state_index: StateIndex | None = None) -> Agent:
    """Read an agent. Given `env`, it checks at once that the two fit, and `act` plays there."""
    header, arrays = _read(path)
    control, role, name = header["control"], header["role"], header["policy"]
    environment = None if env is None else Environment.of(env, control, state_index)
    if environment is not None and environment.game.name != header["game"]:
        raise ValueError(
            f"{path} holds an agent for {header['game']}, not for {environment.game.name}"
        )
    if environment is not None and isinstance(environment.game, Foreign):
        environment.game.require_tables()
    game = _game_class(header["game"], environment)
    if header["game_version"] != game.version:
        raise ValueError(f"{path} was made under version {header['game_version']} of {game.name}")
    if name not in (known := policies(game, role)):
        raise unknown(f"policy in {path}", name, known)
    kind, seeds = known[name], header["seeds"]
    memory = Memory(len(seeds), **{k: PerWorld(a) for k, a in _part(arrays, "memory/").items()})
    checkpoint = header["match"] and Checkpoint(header["match"], _part(arrays, "episode/"))
    strategy = (
        name,
        kind,
        kind.Params(**{**kind.defaults, **header["parameters"]}),
        game.name,
        role,
        seeds,
        memory,
    )
    agent = Agent(
        *strategy, header["shape"], header["steps"], control, checkpoint, state_index, environment
    )
    if environment is not None:
        agents = environment.place_of(control or role).agents
        try:
            agent.player(environment.game.make_world(1).seat(role, agents))
        except ValueError as error:
            raise ValueError(f"{path} does not fit: {error}") from None
    return agent


def _game_class(name: str, environment: Environment | None) -> type[Game]:
    if environment is not None:
        return type(environment.game)
    return Foreign if name == Foreign.name else game_class(name)


def _part(arrays: dict[str, Array], prefix: str) -> dict[str, Array]:
    return {k.removeprefix(prefix): a for k, a in arrays.items() if k.startswith(prefix)}


def _read(path: FilePath) -> tuple[dict[str, Any], dict[str, Array]]:
    with Path(path).open("rb") as file:
        try:
            archive: Any = np.lib.npyio.NpzFile(file)
            check_size("its arrays", sum(member.file_size for member in archive.zip.infolist()))
            header = json.loads(str(archive["header"]))
            version = header["format_version"] if header["format"] == FORMAT else None
            arrays = dict(archive)
        except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as e:
            raise ValueError(f"{path} is not a saved agent, or is damaged ({e})") from None
    if version is None:
        raise ValueError(f"{path} is not a saved agent, but a {header['format']} file")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, newer than {FORMAT_VERSION}: upgrade gtrl-envs"
        )
    return header, arrays
