"""One run of a sweep: what it is, what identifies it, and how it is carried out."""

import hashlib
import json
import math
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np

import gtrl_agents
from gtrl_agents import Curves
from gtrl_envs import registry
from gtrl_envs.core.game import Game
from gtrl_envs.registry import make_game
from gtrl_experiments.lookup import (
    Named,
    code_digest,
    import_object,
    learn,
    opponents,
    role_of,
    saved_control,
)

FORMAT, FORMAT_VERSION = "gtrl-run", 1
Record = dict[str, Any]


@lru_cache(maxsize=64)
def _game(name: str, parameters: str) -> Game:
    if ":" in name:
        import_object(name.rpartition(":")[0] + ":__name__")
    return make_game(name, **json.loads(parameters))


def named_game(name: str, parameters: dict[str, Any]) -> Game:
    """A game by short name, id or "module:id". Recent ones are kept, as graphs are costly."""
    return _game(name, json.dumps(parameters, sort_keys=True, default=_plain))


def _plain(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"a parameter here must be a number, text or a list, got {value!r}")
    return value.tolist()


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

    def named(self) -> tuple[Named, list[Named]]:
        game = named_game(self.game, self.parameters)
        policy = Named(
            self.policy,
            game,
            self.control or saved_control(self.policy, game) or role_of(game, None),
            self.settings,
        )
        texts = [self.opponent] if isinstance(self.opponent, str) else self.opponent or ()
        rivals = [Named.opponent(text, policy, {}) for text in texts]
        for name in self.opponent_settings:
            if not any(rival.takes(name) for rival in rivals):
                raise ValueError(f"opponent_with sets {name}, which no opponent of this run takes")
        return policy, [rival.taking(self.opponent_settings) for rival in rivals]

    def identity(self) -> Record:
        """All that decides the result, with defaults filled in and the code's digests."""
        policy, rivals = self.named()
        described = [r.describe() | {"control": r.control, "weight": r.weight} for r in rivals]
        game, reference = policy.game, registry.reference(policy.game)
        counts = ("seed", "opponent_seed", "steps", "burn_in", "points", "episodes", "regret")
        return {
            "game": game.name,
            "game_version": game.version,
            "parameters": game.config.describe(),
            "control": policy.control,
            "policy": policy.describe(),
            "opponent": described if len(described) > 1 else next(iter(described), None),
            **{name: getattr(self, name) for name in counts},
            "measure": self.measure and [self.measure, code_digest(import_object(self.measure))],
            "code": [
                code_digest(type(game)),
                code_digest(execute),
                code_digest(reference or execute),
            ],
        }


def key_of(identity: Record) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:24]


_opponents: dict[str, Any] = {}


def _opponent(run: Run, named: Named) -> Any:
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


def execute(run: Run) -> Record:
    """Train, evaluate and measure, and return the record to store."""
    named, rivals = run.named()
    game, policy = named.game, named.make(run.seed)
    opponent = opponents(rivals, partial(_opponent, run))
    seating: dict[str, Any] = {"opponent": opponent, "control": run.control}
    metrics: dict[str, float] = {}
    series: Record = {"curves": {}, "episodes": {}}
    by_budget = run.steps is None and named.kind is not None and named.kind.budget
    if run.steps or by_budget:
        own_seed = run.seed if named.kind is None else None  # one made by name has the seed already
        curves = learn(policy, game, run.steps, window=_window(run), seed=own_seed, **seating)
        if curves is not None:
            metrics, series["curves"] = _condense(curves, run)
    if run.episodes:
        result = gtrl_agents.evaluate(
            policy, game, run.episodes, run.seed, regret=run.regret, **seating
        )
        series["episodes"] = {name: values.tolist() for name, values in result.episodes.items()}
        metrics |= {name: float(values.mean()) for name, values in result.episodes.items()}
        series["notes"] = result.notes
    if run.measure:
        for name, value in import_object(run.measure)(run, game, policy).items():
            if np.ndim(value):
                series["curves"][name] = np.asarray(value, float).tolist()
            else:
                metrics[name] = float(value)
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "run": run.identity()}
    return header | {"metrics": metrics} | series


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
