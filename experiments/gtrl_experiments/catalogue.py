"""Tables of a game's parameters, presets and policies, for `gtrl list` and the manual."""

import inspect
import json
from typing import Any

import gtrl_agents
from gtrl_agents import deep
from gtrl_agents.learners.common import LEARNERS
from gtrl_agents.learners.tabular import Tabular, TabularParams
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Game
from gtrl_envs.core.player import Player

Table = list[list[str]]


def summary(thing: type) -> str:
    return (inspect.getdoc(thing) or "").partition("\n")[0]


def literal(value: Any) -> str:
    """A value as `--set` takes it."""
    return "None" if value is None else value if isinstance(value, str) else json.dumps(value)


def _settings(values: dict[str, Any]) -> str:
    return ", ".join(f"`{name}={literal(value)}`" for name, value in values.items())


def parameters(config: Config) -> Table:
    """Name, default, what is allowed, meaning and origin."""
    return [
        [name.rstrip("_"), literal(p.default), p.allowed, p.doc, p.origin]
        for name, p in config.parameters().items()
    ]


def presets(game: Game) -> Table:
    return [[name, _settings(dict(values))] for name, values in game.Config.presets.items()]


def policies(game: Game, role: str, *, generic: bool = True) -> Table:
    """Name, summary and default parameters. Tabular learners list only where they are unusual.

    `generic=False` leaves out the learners that are the same in every game.
    """
    kinds: dict[str, Any] = {**gtrl_agents.policies(game, role), **deep.ALGORITHMS}
    common = [*LEARNERS.values(), *deep.ALGORITHMS.values()]
    usual = TabularParams().describe()
    rows = []
    for name, kind in kinds.items():
        suited = kind.defaults_in(game) if issubclass(kind, Player) else {}
        values = kind.parameters(**suited).describe()
        if issubclass(kind, Tabular):
            values = {key: v for key, v in values.items() if key not in usual or usual[key] != v}
        if generic or kind not in common:
            rows.append([name, summary(kind), _settings(values)])
    return rows
