"""One run of a sweep: what it is, what identifies it, and how it is carried out."""

import hashlib
import json
import math
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import gymnasium
import numpy as np

import gtrl_agents
import gtrl_envs
from gtrl_agents import Agent, Curves, Evaluation
from gtrl_agents.stepwise.foreign import Foreign
from gtrl_envs import registry
from gtrl_envs.core.config import MAX_CYCLES
from gtrl_envs.core.game import Game
from gtrl_envs.core.player import Player
from gtrl_envs.registry import make_game
from gtrl_experiments.digests import code_digest
from gtrl_experiments.global_seeds import sole_use
from gtrl_experiments.lookup import (
    Named,
    import_object,
    learn,
    opponents,
    reference_digest,
)

FORMAT, FORMAT_VERSION = "gtrl-run", 1
Record = dict[str, Any]
_TASKS = set(gtrl_envs.tasks())


@lru_cache(maxsize=64)
def _game(name: str, parameters: str) -> Game:
    values = json.loads(parameters)
    if is_foreign(name):
        return Foreign(gymnasium.make(name, **values), None, None)
    return make_game(name, **values)


def is_foreign(name: str) -> bool:
    """Whether it is a Gymnasium id that is not one of our games."""
    module, _, env_id = name.rpartition(":")
    if module:
        import_object(f"{module}:__name__")
    if env_id.removeprefix("gtrl/") in _TASKS:
        raise ValueError(f"{env_id} is a task, which `gtrl benchmark` runs; here, name a game")
    return env_id in gymnasium.registry and env_id not in registry.games().values()


def forget_files() -> None:
    """Read games' files and users' code afresh, as a new sweep's workers will."""
    _game.cache_clear()
    code_digest.cache_clear()


def named_game(name: str, parameters: dict[str, Any]) -> Game:
    """A game by short name, id or "module:id". Recent ones are kept, as graphs are costly."""
    return _game(name, json.dumps(parameters, sort_keys=True, default=_plain))


def _plain(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"a parameter here must be a number, text or a list, got {value!r}")
    return value.tolist()


class Job(Protocol):
    """What the runner carries out, and the store keeps."""

    @property
    def game(self) -> str: ...

    @property
    def policy(self) -> str: ...

    def identity(self) -> Record:
        """All that decides the result."""

    def execute(self) -> Record: ...


@dataclass(frozen=True, kw_only=True)
class Run:
    """One policy in one game on one seed. `Sweep` explains the fields."""

    game: str
    parameters: dict[str, Any] = field(default_factory=dict)
    policy: str
    settings: dict[str, Any] = field(default_factory=dict)
    control: str | None = None
    opponent: str | tuple[str, ...] | None = None
    opponent_settings: dict[str, Any] = field(default_factory=dict)
    opponent_seed: int | None = None
    seed: int = 0
    steps: int | None = None
    burn_in: int = 0
    points: int = 200
    episodes: int = 0
    regret: bool = True
    measure: str | None = None
    #: Whether the evaluation is a cell of a cross-play, with the opponent's return.
    crossplay: bool = False
    #: Whether the trained agent is stored beside the record.
    keep: bool = False

    def named(self) -> tuple[Named, list[Named]]:
        game = named_game(self.game, self.parameters)
        policy = replace(Named.of(self.policy, game, self.control), settings=self.settings)
        texts = [self.opponent] if isinstance(self.opponent, str) else self.opponent or ()
        settings = self.opponent_settings
        return policy, [Named.opponent(text, policy).taking(settings) for text in texts]

    def identity(self) -> Record:
        """All that decides the result, with defaults filled in and the code's digests."""
        policy, rivals = self.named()
        described = [r.describe() | {"control": r.control, "weight": r.weight} for r in rivals]
        game, reference = policy.game, registry.reference(policy.game)
        counts = ["seed", "opponent_seed", "steps", "burn_in", "points", "episodes", "regret"]
        counts += ["crossplay", "keep"]
        return {
            "game": game.name,
            "game_version": game.version,
            "parameters": game.config.describe(),
            "control": policy.control,
            "policy": policy.describe(),
            "opponent": described if len(described) > 1 else next(iter(described), None),
            **{name: getattr(self, name) for name in counts},
            "unbroken": _is_unbroken(self, game),
            "measure": self.measure and [self.measure, reference_digest(self.measure)],
            "code": [code_digest(each.__module__) for each in (game, Run, reference or game)],
        }

    def execute(self) -> Record:
        """Train, evaluate and measure, and return the record to store."""
        named, rivals = self.named()
        kinds = [each.kind for each in (named, *rivals)]
        built_in = all(isinstance(kind, type) and issubclass(kind, Player) for kind in kinds)
        texts = [named.text, *(rival.text for rival in rivals), self.measure or ""]
        with nullcontext() if built_in and not self.measure else sole_use(self.seed, texts):
            return _execute(self, named, rivals)


def key_of(identity: Record) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:24]


_opponents: dict[str, Any] = {}


def trained_opponent(run: Run, named: Named) -> Any:
    """Trained once in each process if all seeds share it."""
    if run.opponent_seed is None or named.kind is None:  # only built-in ones stay unchanged by play
        return named.ready(run.seed)
    key = key_of(
        {
            "game": named.game.config.describe(),
            "control": named.control,
            "seed": run.opponent_seed,
            **named.describe(),
        }
    )
    if key not in _opponents:
        _opponents[key] = named.ready(run.opponent_seed)
    return _opponents[key]


def _execute(run: Run, named: Named, rivals: list[Named]) -> Record:
    game, policy = named.game, named.make(run.seed)
    opponent = opponents(rivals, partial(trained_opponent, run))
    seating: dict[str, Any] = {"opponent": opponent, "control": run.control}
    metrics: dict[str, float] = {}
    series: Record = {"curves": {}, "episodes": {}}
    by_budget = run.steps is None and named.kind is not None and named.kind.budget
    if run.steps or by_budget:
        own_seed = run.seed if named.kind is None else None  # one made by name has the seed already
        longer = {"max_cycles": min(run.steps or 0, MAX_CYCLES)} if _is_unbroken(run, game) else {}
        trained_in = named_game(run.game, run.parameters | longer)
        curves = learn(policy, trained_in, run.steps, window=_window(run), seed=own_seed, **seating)
        if curves is None and run.burn_in:
            raise ValueError(f"burn_in needs curves, which {run.policy} has only in our own games")
        if curves is not None:
            metrics, series["curves"] = _condense(curves, run)
    if run.episodes:
        result = _evaluate(run, game, policy, opponent)
        series["episodes"] = {name: values.tolist() for name, values in result.episodes.items()}
        metrics |= {name: float(values.mean()) for name, values in result.episodes.items()}
        series["notes"] = result.notes
    if run.measure:
        for name, value in import_object(run.measure)(run, game, policy).items():
            if np.ndim(value):
                series["curves"][name] = np.asarray(value, float).tolist()
            else:
                metrics[name] = float(value)
    if run.keep:
        series["agent"] = _as_file(policy)
    return record_of(run, metrics, series)


def record_of(job: Job, metrics: dict[str, float], series: Record) -> Record:
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "run": job.identity()}
    return header | {"metrics": metrics} | series


def _evaluate(run: Run, game: Game, policy: object, opponent: object) -> Evaluation:
    if run.crossplay:
        sides = {"policy": policy}, {"opponent": opponent}
        table = gtrl_agents.crossplay(*sides, game, run.episodes, run.seed, control=run.control)
        return table.cells["policy"]["opponent"]
    seating: dict[str, Any] = {"opponent": opponent, "control": run.control}
    return gtrl_agents.evaluate(policy, game, run.episodes, run.seed, regret=run.regret, **seating)


def _as_file(agent: Agent) -> bytes:
    """Without the episode that it stopped in, which is most of a file."""
    agent.checkpoint = None
    with TemporaryDirectory() as folder:
        gtrl_agents.save(agent, path := Path(folder, "agent.npz"))
        return path.read_bytes()


def _is_unbroken(run: Run, game: Game) -> bool:
    """A game with no natural end is trained on in one episode, unless `max_cycles` was given.

    Several opponents may form a mixture, which is drawn only as an episode starts.
    """
    episodic = "max_cycles" in run.parameters or isinstance(run.opponent, tuple)
    return game.continuing and not episodic and (run.steps or 0) > game.max_cycles


def _window(run: Run) -> int | None:
    """The widest window that gives enough points and ends exactly where the burn-in does."""
    if run.steps is None:
        return None
    widest = max(run.steps // run.points, 1)
    return next(w for w in range(min(widest, run.burn_in or widest), 0, -1) if run.burn_in % w == 0)


def _condense(curves: Curves, run: Run) -> tuple[dict[str, float], Record]:
    """Each curve's mean after the burn-in, and the curves merged down to `points`."""
    widths = np.diff(curves.steps, prepend=0)
    late = widths * (curves.steps > run.burn_in)
    starts = np.arange(0, len(widths), math.ceil(len(widths) / (1.5 * run.points)))
    merged = np.add.reduceat(widths, starts)
    metrics, thinned = {}, {"step": merged.cumsum().tolist()}
    for name, runs in curves.means.items():
        values = runs.mean(axis=0)
        metrics[f"train_{name}"] = float(np.average(values, weights=late))
        thinned[name] = (np.add.reduceat(values * widths, starts) / merged).tolist()
    return metrics, thinned
