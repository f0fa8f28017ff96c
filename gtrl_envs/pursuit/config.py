"""The parameters of pursuit."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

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
from gtrl_envs.pursuit.geometry import BODY
from gtrl_envs.pursuit.maps import MAX_DRAWN, Obstacles, read_obstacles

LARGE = 1e12
ASSIGNMENTS = ("auction", "nearest")
AUCTION, NEAREST = range(2)


def read_weights(value: Any) -> tuple[float, ...]:
    weights = tuple(map(within("[0, 1]"), value))
    if len(weights) != 3 or not math.isclose(sum(weights), 1, abs_tol=1e-6):
        raise ValueError
    return weights


def _amounts(value: Any) -> Floats:
    amounts = np.array(value, float, ndmin=1)
    if not np.all(np.abs(amounts) <= LARGE):
        raise ValueError
    return amounts


class PursuitConfig(Config):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"hard": {"evader_speed": 1.75}}

    arena_size: float = real(720.0, "[400, 4000]", "Side of the square arena.", "paper")
    n_pursuers: int = whole(3, 1, 64, "Pursuers.", "paper")
    n_evaders: int = whole(1, 1, 16, "Evaders.", "paper")
    pursuer_speed: float = real(2.0, "[0.5, 5]", "V; a full step is 20·V·dt.", "paper")
    evader_speed: float = real(1.5, "[0, 5]", "The evaders' V.", "reconstructed")
    dt: float = real(0.2, "[0.05, 1]", "Duration of a step.", "reconstructed")
    escape_length: float = real(
        40.0, "[20, 100]", "Room that an open heading has; at least a step.", "reconstructed"
    )
    obstacles: Obstacles = custom(
        8,
        f"a count up to {MAX_DRAWN:,}, a list of shapes, an image file or an array",
        read_obstacles,
        "Drawn anew for each episode if a count; otherwise fixed.",
        "reconstructed",
    )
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
    sensor_range: float | None = real(None, "(0, inf]", "Farther agents read as zeros.", "added")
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

    @property
    def pursuer_step(self) -> float:
        return BODY * self.pursuer_speed * self.dt

    @property
    def evader_step(self) -> float:
        return BODY * self.evader_speed * self.dt

    def check(self) -> None:
        if (step := max(self.pursuer_step, self.evader_step)) > self.escape_length:
            raise ValueError(
                f"escape_length must be at least the longest step, {step:g}, got "
                f"{self.escape_length:g}; raise it, or reduce dt, pursuer_speed or evader_speed"
            )
        pursuers, evaders = self.n_pursuers, self.n_evaders
        if self.energy is not None:
            table("energy", self.energy, (pursuers if self.energy.size > 1 else 1,), 0, LARGE)
        if self.task_rewards is not None:
            table("task_rewards", self.task_rewards, (evaders,), -LARGE, LARGE)
        if self.preferences is not None:
            table("preferences", self.preferences, (pursuers, evaders), -LARGE, LARGE)
