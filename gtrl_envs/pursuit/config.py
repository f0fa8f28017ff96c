"""The parameters of pursuit."""

import math
from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.config import (
    Config,
    choice,
    custom,
    flag,
    max_cycles,
    real,
    table,
    whole,
    within,
)
from gtrl_envs.core.settings import Ranges, ranges_of, varying
from gtrl_envs.pursuit.geometry import BODY
from gtrl_envs.pursuit.maps import MAX_DRAWN, Obstacles, read_obstacles

LARGE = 1e12
MAX_ARENA, MAX_AGENTS = 40_000, 10_000
#: With more pursuers or evaders than these, a game is a crowd. Only a crowd draws more obstacles.
FEW_PURSUERS, FEW_EVADERS, FEW_OBSTACLES = 64, 16, 1000
#: Where `world.settings.value` has each parameter that may vary.
PURSUER_SPEED, EVADER_SPEED, SENSOR_RANGE = range(3)
ASSIGNMENTS = ("auction", "nearest")
AUCTION, NEAREST = range(2)


def read_weights(value: Iterable[object]) -> tuple[float, ...]:
    weights = tuple(map(within("[0, 1]"), value))
    if len(weights) != 3 or not math.isclose(sum(weights), 1, abs_tol=1e-6):
        raise ValueError
    return weights


def _speed_weights(value: Iterable[object]) -> tuple[float, ...]:
    weights = tuple(map(within("[0, 10]"), value))
    if len(weights) != 4:
        raise ValueError
    return weights


def _amounts(value: object) -> Floats:
    amounts = np.array(value, float, ndmin=1)
    if not np.all(np.abs(amounts) <= LARGE):
        raise ValueError
    return amounts


class PursuitConfig(Config):
    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {
        "paper": {"top_speed": 4.0, "speed_levels": 1},
        "hard": {"evader_speed": 1.75},
    }

    arena_size: float = real(720.0, f"[400, {MAX_ARENA}]", "Side of the square arena.", "paper")
    n_pursuers: int = whole(3, 1, MAX_AGENTS, "Pursuers.", "paper")
    n_evaders: int = whole(1, 1, MAX_AGENTS, "Evaders.", "paper")
    pursuer_speed: float = real(2.0, "[0.5, 5]", "V; a full step is 20·V·dt.", "paper")
    top_speed: float | None = real(
        None,
        "[0.5, 5]",
        "Lets a pursuer's V rise this far, by force and distance.",
        "reconstructed",
    )
    speed_weights: tuple[float, ...] = custom(
        (1.0, 0.002, 0.5, 0.005),
        "four numbers from 0 to 10",
        _speed_weights,
        "α and β of that law when near, and then when far.",
        "reconstructed",
    )
    evader_speed: float = real(1.5, "[0, 5]", "The evaders' V.", "reconstructed")
    dt: float = real(0.2, "[0.05, 1]", "Duration of a step.", "reconstructed")
    escape_length: float = real(
        40.0, "[20, 100]", "Room that an open heading has; at least a step.", "reconstructed"
    )
    obstacles: Obstacles = custom(
        8,
        f"a count up to {MAX_DRAWN:,}, a list of shapes, a map's file or an array",
        read_obstacles,
        "Drawn anew for each episode if a count; otherwise fixed.",
        "reconstructed",
    )
    capture: str = choice("enclosure", ("enclosure", "touch"), "What captures an evader.", "added")
    weights: tuple[float, ...] = custom(
        (0.4, 0.59, 0.01),
        "three numbers from 0 that sum to 1",
        read_weights,
        "λd, λc and λv, the weights of the payoff's terms.",
        "reconstructed",
    )
    shaping: float = real(
        0.01, "[0, 1]", "Weight of the payoff in rewards; 0 makes them sparse.", "reconstructed"
    )
    frame: str = choice("target", ("target", "world"), "Where each agent's +x points.", "added")
    continuous_actions: bool = flag(False, "A vector in place of a heading and a level.", "added")
    speed_levels: int = whole(2, 1, 4, "Speeds that a discrete action can take.", "reconstructed")
    sensor_range: float | None = real(None, "(0, inf]", "Farther agents are hidden.", "added")
    occlusion: bool = flag(False, "Obstacles hide the agents behind them.", "added")
    n_nearest: int | None = whole(
        None, 0, 64, "Observe the target and so many nearest others, rather than all.", "added"
    )
    assignment: str = choice("auction", ASSIGNMENTS, "How teams are formed.", "added")
    energy: Floats | None = custom(
        None, "a number, or one a pursuer", _amounts, "Distance that a pursuer can cover.", "paper"
    )
    task_rewards: Floats | None = custom(
        None, "one number an evader", _amounts, "Added to every bid for that evader.", "paper"
    )
    preferences: Floats | None = custom(
        None, "a table of pursuers by evaders", _amounts, "Added to that one bid.", "paper"
    )
    max_cycles: int = max_cycles(400, "reconstructed")
    vary: Ranges | None = varying("pursuer_speed", "evader_speed", "sensor_range")

    @property
    def pursuer_step(self) -> float:
        return BODY * self.pursuer_speed * self.dt

    @property
    def evader_step(self) -> float:
        return BODY * self.evader_speed * self.dt

    @property
    def longest_step(self) -> float:
        """Of any agent, in any episode."""
        ranges, speeds = ranges_of(self), ("pursuer_speed", "evader_speed")
        highest = [ranges[name][1] if name in ranges else getattr(self, name) for name in speeds]
        return BODY * float(max(*highest, self.top_speed or 0)) * self.dt

    @property
    def is_crowd(self) -> bool:
        return self.n_pursuers > FEW_PURSUERS or self.n_evaders > FEW_EVADERS

    @property
    def limits_range(self) -> bool:
        return (self.sensor_range or math.inf) < math.inf or "sensor_range" in ranges_of(self)

    @property
    def limits_sight(self) -> bool:
        return self.occlusion or self.limits_range

    def unused(self) -> Mapping[str, str]:
        reasons = {}
        if self.continuous_actions:
            reasons["speed_levels"] = "with continuous_actions"
        if self.top_speed is None:
            reasons["speed_weights"] = "unless top_speed is set"
        if isinstance(self.obstacles, int | tuple) and not self.obstacles:
            reasons["occlusion"] = "with no obstacles"
        if self.n_evaders == 1 and self.energy is None:
            reasons["assignment"] = "with one evader and no limit on energy"
        for name in ("task_rewards", "preferences"):
            if self.n_evaders == 1:
                reasons[name] = "with one evader"
            elif self.assignment != "auction":
                reasons[name] = "unless assignment='auction'"
            elif self.is_crowd:
                reasons[name] = "in a crowd, whose auction goes by distance alone"
        return reasons

    def check(self) -> None:
        crowd = f"more than {FEW_PURSUERS} pursuers or {FEW_EVADERS} evaders"
        if self.is_crowd and self.n_nearest is None:
            raise ValueError(f"with {crowd}, nobody can observe everyone: set n_nearest, say to 4")
        if not self.is_crowd and isinstance(self.obstacles, int) and self.obstacles > FEW_OBSTACLES:
            raise ValueError(f"obstacles can pass {FEW_OBSTACLES:,} only with {crowd}")
        if self.top_speed is not None and self.top_speed < self.pursuer_speed:
            raise ValueError(
                f"top_speed must be at least pursuer_speed, {self.pursuer_speed:g}, "
                f"got {self.top_speed:g}"
            )
        if (step := self.longest_step) > self.escape_length:
            raise ValueError(
                f"escape_length must be at least the longest step, {step:g}, got "
                f"{self.escape_length:g}; raise it, or reduce dt or the speeds"
            )
        pursuers, evaders = self.n_pursuers, self.n_evaders
        if self.energy is not None:
            table("energy", self.energy, (pursuers if self.energy.size > 1 else 1,), 0, LARGE)
        if self.task_rewards is not None:
            table("task_rewards", self.task_rewards, (evaders,), -LARGE, LARGE)
        if self.preferences is not None:
            table("preferences", self.preferences, (pursuers, evaders), -LARGE, LARGE)
