"""A sweep is data: a grid of games, policies, parameters and seeds, from TOML or a dict.

game = "network_dilemma"
policy = ["sarsa", "imitate_best"]      # game, policy, opponent and steps may be lists
seeds = 20
steps = 1100                            # rounds of training, which give curves
burn_in = 1000                          # skipped by the `train_...` metrics
episodes = 0                            # of evaluation, after training
seeded = ["graph_seed"]                 # game parameters that take the run's seed

[set]                                   # the game's parameters
n_nodes = 400
[with]                                  # the policies'; each takes those it has
alpha = 0.4
[vary.set]                              # one axis each; also [vary.with]
b = [1.0, 1.5, 2.0]
[variants."cooperative ties"]           # labelled changes to any of the above: one more axis
with.tie_break = "cooperate"
"""

import itertools
import math
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from gtrl_envs.core.config import Config, Unused, between, checked, custom, flag, whole
from gtrl_envs.errors import unknown
from gtrl_envs.registry import game_class
from gtrl_experiments.lookup import Named, effective, refusal
from gtrl_experiments.runs import Run, is_foreign, named_game

MAX_RUNS = 10**6
T = TypeVar("T")


def _one_or_more(read: Any) -> Any:
    def read_all(value: Any) -> tuple[Any, ...]:
        values = tuple(map(read, value if isinstance(value, list | tuple) else [value]))
        if not values:
            raise ValueError("the list is empty")
        return values

    return read_all


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def _opponent(value: object) -> str | tuple[str, ...]:
    return value if isinstance(value, str) else tuple(_one_or_more(_text)(value))


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise TypeError
    return dict(value)


def _seeds(value: Any) -> tuple[int, ...]:
    if not isinstance(value, list | tuple):
        return tuple(range(between(1, MAX_RUNS)(value)))
    return tuple(dict.fromkeys(_one_or_more(between(0, 2**62))(value)))


def _distinct(levels: Sequence[T]) -> list[T]:
    """They may be lists or tables, which no set can hold."""
    plain = [level.tolist() if isinstance(level, np.ndarray) else level for level in levels]
    return [level for k, level in enumerate(levels) if plain.index(plain[k]) == k]


def _axes(value: Any) -> dict[str, dict[str, Any]]:
    for part, axes in _table(value).items():
        if part not in ("set", "with"):
            raise unknown("table under vary", part, ["set", "with"])
        for name, levels in _table(axes).items():
            if not isinstance(levels, list | tuple) or not levels:
                raise ValueError(f"{name} needs a list of values")
    return {part: {k: _distinct(v) for k, v in axes.items()} for part, axes in value.items()}


def _names(doc: str) -> Any:
    return custom(None, "a name or a list of names", _one_or_more(_text), doc)


def _keywords(doc: str) -> Any:
    return custom(None, "a table", _table, doc)


def _named_table(key: str, value: object) -> dict[str, Any]:
    return dict(checked(key, value, "a table", _table))


def _taken_by(game: str, parameters: dict[str, Any]) -> dict[str, Any]:
    return parameters if is_foreign(game) else effective(game_class(game).Config.of, parameters)


def _trains(run: Run) -> bool:
    return bool(run.steps or (run.steps is None and getattr(run.named()[0].kind, "budget", None)))


#: Keys that only some runs use.
_USES: dict[str, tuple[str, Callable[[Run], object]]] = {
    "opponent_seed": ("without an opponent", lambda run: run.opponent),
    "points": ("without training", lambda run: run.measure or _trains(run)),
    "regret": ("with episodes = 0", lambda run: run.episodes),
}


class Cell(NamedTuple):
    """A run, and the columns that tell it from the sweep's others."""

    columns: dict[str, Any]
    run: Run


class Sweep(Config):
    aliases: ClassVar[Mapping[str, str]] = {"with": "with_"}

    game: tuple[str, ...] | None = _names("Short names or ids.")
    policy: tuple[str, ...] | None = _names("Names, saved agents, models or `module:callable`.")
    opponent: tuple[str | tuple[str, ...], ...] | None = custom(
        None,
        "a name or a list, whose items may be lists of names",
        _one_or_more(_opponent),
        "Each as `--opponent` takes it, and an inner list as several of those. By default the "
        "game's own.",
    )
    control: str | None = custom(None, "a role or an agent", _text, "Who the policy plays.")
    seeds: tuple[int, ...] = custom(20, "a count or a list", _seeds, "Shared by all policies.")
    steps: tuple[int, ...] | None = custom(
        None,
        "a count or a list of counts",
        _one_or_more(between(0, 10**12)),
        "Rounds of training; by default a learner's own budget, and none for a baseline.",
    )
    burn_in: int = whole(0, 0, 10**12, "Rounds that the `train_` metrics skip.")
    points: int = whole(200, 1, 10**6, "About how many points a curve keeps.")
    episodes: int = whole(20, 0, 10**6, "Episodes of evaluation, after training.")
    regret: bool = flag(True, "Compare the evaluation with the exact optimum.")
    set: dict[str, Any] | None = _keywords("The game's parameters.")
    with_: dict[str, Any] | None = _keywords("The policies' parameters; each takes those it has.")
    opponent_with: dict[str, Any] | None = _keywords("The opponent's parameters.")
    opponent_seed: int | None = whole(None, 0, 2**32 - 1, "Train one opponent for all seeds.")
    seeded: tuple[str, ...] | None = _names("Game parameters that take the run's seed.")
    vary: dict[str, Any] | None = custom(
        None, "tables `set` and `with` of lists", _axes, "Parameters to sweep, one axis each."
    )
    variants: dict[str, Any] | None = _keywords("Labelled changes to any of these: one more axis.")
    measure: str | None = custom(
        None,
        "module:function",
        _text,
        "`f(run, game, policy)`, called last, returns more metrics or, as lists, curves.",
    )

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Sweep":
        try:
            return cls.of(**tomllib.loads(Path(path).read_text("utf-8-sig")))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    @classmethod
    def of(cls, preset: str | None = None, **values: Any) -> "Sweep":
        return super().of(**cls._known(values if preset is None else {"preset": preset}))

    @classmethod
    def _known(cls, values: dict[str, Any]) -> dict[str, Any]:
        keys = [name.rstrip("_") for name in cls.parameters()]
        for key in values:
            if key.rstrip("_") not in keys:
                raise unknown("key", key, keys)
        return values

    def shifted(self, seed: int) -> "Sweep":
        """The same sweep on other seeds: `--seed` adds a million to each, that many times."""

        def moved(sweep: Sweep) -> list[int]:
            return [each + MAX_RUNS * seed for each in sweep.seeds]

        variants = self.variants and {
            label: {**changes, "seeds": moved(variant)}
            for label, changes in self.variants.items()
            for variant in [self._variant(label)]
        }
        return self.replace(seeds=moved(self), variants=variants)

    @property
    def axes(self) -> dict[tuple[str, str], list[Any]]:
        """The levels of each varied parameter, under "set" or "with" and its name."""
        parts = (self.vary or {}).items()
        return {(part, name): levels for part, axes in parts for name, levels in axes.items()}

    def cells(self) -> list[Cell]:
        """Every run. Those that share a game come together, so that its solvers are reused."""
        variants = {label: self._variant(label) for label in self.variants or [None]}
        if (size := sum(variant._size() for variant in variants.values())) > MAX_RUNS:
            raise ValueError(f"the sweep has {size:,} runs; the limit is {MAX_RUNS:,}")
        cells = [cell for label, variant in variants.items() for cell in variant._grid(label)]
        for variant in variants.values():
            variant._check_used(cells)
        return cells

    def _check_used(self, cells: list[Cell]) -> None:
        """A run takes what has an effect on it. What no run of the sweep takes is refused."""
        runs = [cell.run for cell in cells[:: len(self.seeds)]]
        for part, given in (("set", self.set), ("with", self.with_), ("", self.opponent_with)):
            values = {**(given or {}), **{n: v[-1] for (p, n), v in self.axes.items() if p == part}}
            values |= dict.fromkeys(self.seeded or (), 1) if part == "set" else {}
            field = {"set": "parameters", "with": "settings"}.get(part, "opponent_settings")
            for name in values.keys() - {k for cell in cells for k in getattr(cell.run, field)}:
                if part == "set":
                    config = runs[0].named()[0].game.config
                    raise Unused(name, config.unused().get(name, "in any run of this sweep"))
                policies = [
                    p for run in runs for p in (run.named()[:1] if part else run.named()[1])
                ]
                if not policies:
                    raise Unused("opponent_with", "without an opponent")
                raise refusal(name, values, policies)
        for key, (reason, uses) in _USES.items():
            if getattr(self, key) != self.parameters()[key].default and not any(map(uses, runs)):
                raise Unused(key, reason)
        if not any(run.episodes or run.measure or _trains(run) for run in runs):
            raise ValueError("with episodes = 0, these runs would measure nothing: give steps")

    def _variant(self, label: str | None) -> "Sweep":
        if label is None:
            return self
        changes = (self.variants or {})[label]
        if not isinstance(changes, Mapping):
            raise ValueError(f"variants.{label} must be a table of changes, got {changes!r}")
        if "variants" in changes:
            raise ValueError(f"variants.{label} cannot have variants of its own")
        base = {"set": self.set, "with": self.with_, "opponent_with": self.opponent_with}
        own = {key: _named_table(key, changes[key]) for key in base.keys() & changes.keys()}
        variant = self.replace(**self._known({**changes, **own}))
        for part, name in variant.axes:  # a variant may vary what the sweep only sets
            base[part] = {key: v for key, v in (base[part] or {}).items() if key != name}
        return variant.replace(**{key: {**(base[key] or {}), **own.get(key, {})} for key in base})

    def _lists(self) -> dict[str, Any]:
        for key in ("game", "policy"):
            if getattr(self, key) is None:
                raise ValueError(f"the key {key!r} is missing")
        return {
            key: _distinct(getattr(self, key) or [None])
            for key in ("game", "opponent", "policy", "steps")
        }

    def _size(self) -> int:
        return math.prod(map(len, [*self._lists().values(), *self.axes.values(), self.seeds]))

    def _grid(self, label: str | None) -> Iterator[Cell]:
        lists = self._lists()
        for name in {*(self.set or ()), *(name for _, name in self.axes)} & {*(self.seeded or ())}:
            raise ValueError(f"{name} is seeded, so it cannot also be set or varied")
        for part, name in self.axes:
            if name in ((self.set if part == "set" else self.with_) or ()):
                where = "the sweep" if label is None else f"the variant {label!r}"
                raise ValueError(
                    f"{where} both sets and varies {name}; drop one, or give it its own vary"
                )
            if ("set", name) in self.axes and part == "with":
                raise ValueError(f"{name} is varied for both the game and the policy; use variants")
        for levels in itertools.product(*self.axes.values()):
            chosen: dict[str, Any] = {"set": dict(self.set or {}), "with": dict(self.with_ or {})}
            for (part, name), level in zip(self.axes, levels, strict=True):
                chosen[part][name] = level
            varied = {name: chosen[part][name] for part, name in self.axes}
            for game, opponent, policy, steps in itertools.product(*lists.values()):
                if self.burn_in and (steps or 0) <= self.burn_in:
                    raise ValueError(
                        f"burn_in is {self.burn_in}, so steps must be more, got {steps}"
                    )
                seeded = dict.fromkeys(self.seeded or (), 1)
                taken = _taken_by(game, chosen["set"] | seeded)
                parameters = {name: taken[name] for name in taken if name not in seeded}
                sample = named_game(game, parameters)
                named = Named.of(policy, sample, self.control)
                if steps is None:
                    named.warn_if_untaught()
                rivals = " + ".join(opponent) if isinstance(opponent, tuple) else opponent
                columns = {"label": label or policy, "game": game, "policy": policy}
                columns |= {"opponent": rivals, "train_steps": steps, **varied}
                run = Run(
                    game=game,
                    parameters=parameters,
                    policy=policy,
                    settings=dict(named.taking(chosen["with"]).settings),
                    control=self.control,
                    opponent=opponent,
                    opponent_settings=self.opponent_with or {},
                    opponent_seed=self.opponent_seed,
                    steps=steps,
                    burn_in=self.burn_in,
                    points=self.points,
                    episodes=self.episodes,
                    regret=self.regret,
                    measure=self.measure,
                )
                heard = {k: v for rival in run.named()[1] for k, v in rival.settings.items()}
                for seed in self.seeds:
                    own = parameters | dict.fromkeys(seeded.keys() & taken.keys(), seed)
                    each = replace(run, parameters=own, opponent_settings=heard, seed=seed)
                    yield Cell(columns | {"seed": seed}, each)
