"""Finds a game's baselines and its exact reference."""

import importlib
import importlib.util
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.casting import scripted
from gtrl_envs.core.game import Game
from gtrl_envs.core.player import Player


@dataclass(frozen=True)
class Trial:
    """A finished evaluation, as a game's `reference` function sees it."""

    game: Any
    role: str
    agents: Ints
    #: A `Strategy`, or the user's Python policy.
    policy: Any
    #: The policy of each role's other agents.
    opponents: dict[str, Any]
    #: Each episode's metrics.
    episodes: dict[str, Floats]
    #: Plays the same episodes with the policy of this name and these parameters instead.
    replay: Callable[..., dict[str, Floats]]
    #: Each episode's seed.
    seeds: list[int]


@dataclass(frozen=True)
class Reference:
    """More metrics for each episode, such as `regret`, and why any is missing or a bound."""

    metrics: dict[str, Floats] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def offered(package: str, game: Game[Any] | type[Game[Any]], name: str, default: Any) -> Any:
    """`name` from a package's module for this game. Games from outside have no such module."""
    module = f"{package}.{game.name}"
    if not game.name.isidentifier() or importlib.util.find_spec(module) is None:
        return default
    return getattr(importlib.import_module(module), name, default)


def policies(game: Game[Any] | type[Game[Any]], role: str) -> dict[str, type[Player]]:
    """A role's baselines by name, the game's own scripted opponents among them."""
    return {**scripted(game, role), **offered(__package__, game, "POLICIES", {}).get(role, {})}
