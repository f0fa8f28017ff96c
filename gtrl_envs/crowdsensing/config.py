"""The parameters of crowdsensing, and the price grid that follows from them."""

import dataclasses
import math
from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.config import Config, checked, choice, max_cycles, real, table, whole, within
from gtrl_envs.core.settings import Ranges, ranges_of, varying

#: Prices and costs are whole numbers of ticks, so that a user's indifference is exact.
TICKS = 100
#: The expected price of a fake: its lowest, its highest, and its value in a linear menu.
HARSHEST_FINE, HIGHEST_FAKE_PRICE, LINEAR_FINE = -2 * TICKS, TICKS, -TICKS

PRICE_MODES = ("menu", "linear", "slide")
MENU, LINEAR, SLIDE = range(3)

#: What `vary` may draw, and where each stands in `settings.value`.
VARYING = ("target", "fake_gain", "shortfall_penalty", "fake_damage", "cost_redraw", "churn")
TARGET, FAKE_GAIN, SHORTFALL_PENALTY, FAKE_DAMAGE, COST_REDRAW, CHURN = range(len(VARYING))

MAX_USERS, MAX_COSTS = 10**6, 2 * 10**7
#: Keeps a product such as 100 × 2.95, which floats put just under 295, on the right side.
_SLACK = 1e-9


class CrowdsensingConfig(Config):
    """The game's parameters, which the solvers take."""

    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {
        "paper": {
            "n_users": 1000,
            "poll_size": 1,
            "shortfall_penalty": 0,
            "fake_damage": 0,
            "max_cycles": 3000,
        },
        "small": {"n_users": 5, "n_levels": 2, "target": 5},
        "large": {"n_users": 1000, "sample_fraction": 0.1},
    }

    n_users: int = whole(20, 1, MAX_USERS, "M, the users in the pool.", "reconstructed")
    n_levels: int = whole(3, 1, 100, "P, the levels of honest accuracy.", "reconstructed")
    error: float = real(
        0.1, "[0, 0.5)", "e, the chance of grading a report one level off.", "paper"
    )
    target: float | None = real(
        None,
        "[0, inf)",
        "U, the total of levels wanted from the whole pool: at most P·M, and by default P·M/2.",
        "reconstructed",
    )
    sample_fraction: float = real(
        1.0, "(0, 1]", "The share of users polled in a round.", "reconstructed"
    )
    poll_size: int | None = whole(
        None,
        1,
        MAX_USERS,
        "The users polled in a round, in place of a share. The paper polls 1.",
        "paper",
    )
    cost_distribution: str = choice(
        "uniform",
        ("uniform", "gaussian"),
        "The law of honest costs, on [0, P]. Its moments are reconstructed.",
        "paper",
    )
    fake_gain: float = real(0.5, "[0, 2]", "The most that a user gains by faking.", "reconstructed")
    shortfall_penalty: float = real(
        1.0, "[0, 1e6]", "The server's loss for each level short of the target.", "reconstructed"
    )
    fake_damage: float = real(1.0, "[0, 1e6]", "The server's loss for each fake.", "reconstructed")
    cost_redraw: float = real(
        0.0, "[0, 1]", "The chance that a user's costs change after a round.", "reconstructed"
    )
    churn: float = real(
        0.0, "[0, 1)", "The chance that a user leaves, or rejoins, after a round.", "paper"
    )
    price_mode: str = choice(
        "menu",
        PRICE_MODES,
        "The server sets every price, picks a linear menu, or slides one by a tick.",
        "added",
    )
    max_cycles: int = max_cycles(400, "reconstructed")
    vary: Ranges | None = varying(*VARYING)

    def check(self) -> None:
        if self.wanted > (most := self.n_levels * self.n_users):
            raise ValueError(
                f"target must be at most n_levels × n_users = {most:,}, got {self.wanted:g}"
            )
        if (n_costs := self.n_users * (self.n_levels + 1)) > MAX_COSTS:
            raise ValueError(
                f"n_users × (n_levels + 1) must be at most {MAX_COSTS:,}, got {n_costs:,}"
            )
        if self.n_polled > self.n_users:
            raise ValueError(
                f"poll_size must be at most n_users = {self.n_users:,}, got {self.n_polled:,}"
            )

    def unused(self) -> Mapping[str, str]:
        reasons = {}
        if self.poll_size is not None:
            reasons["sample_fraction"] = "unless poll_size=None"
        if self.extremes("target")[1] == 0:
            reasons["shortfall_penalty"] = "while target=0"
        return reasons

    def extremes(self, name: str) -> tuple[float, float]:
        """The lowest and highest value that one of `VARYING` can have in an episode."""
        steady = self.wanted if name == "target" else getattr(self, name)
        return ranges_of(self).get(name, (steady, steady))

    def drawn(self, values: Floats) -> Self:
        """The parameters of one episode, from its `settings.value`."""
        if self.vary is None:
            return self
        own = {name: values[VARYING.index(name)] for name in self.vary}
        return dataclasses.replace(self, vary=None, **own)

    @property
    def wanted(self) -> float:
        """U, whether given or left to its default."""
        return self.n_levels * self.n_users / 2 if self.target is None else self.target

    @property
    def n_polled(self) -> int:
        """N. Halves round up."""
        share = math.floor(self.sample_fraction * self.n_users + 0.5 + _SLACK)
        return self.poll_size or max(1, share)

    @property
    def drifts(self) -> bool:
        """Whether the pool can change within an episode."""
        return self.extremes("cost_redraw")[1] > 0 or self.extremes("churn")[1] > 0

    @property
    def confusion(self) -> Floats:
        """A: the chance that a report of level `i` is graded `h`, at `[i, h]`."""
        n = self.n_levels + 1
        slips = self.error / 2 * (np.eye(n, k=1) + np.eye(n, k=-1))
        matrix: Floats = slips + np.diag(1 - slips.sum(axis=1))
        return matrix

    @property
    def worth(self) -> Floats:
        """v: the expected grade of a report of each level."""
        return self.confusion @ np.arange(self.n_levels + 1.0)

    @property
    def floors(self) -> Ints:
        """The lowest price of each level, in ticks."""
        return np.array([HARSHEST_FINE] + [0] * self.n_levels)

    @property
    def ceilings(self) -> Ints:
        """The highest price of each level, in ticks. Honest work is never paid above its worth."""
        return np.array([HIGHEST_FAKE_PRICE, *_round_down(self.worth[1:])])

    @property
    def offsets(self) -> Ints:
        """Each honest price of a linear menu less the top one, v[i] − v[P], in ticks."""
        return _round_down(self.worth - self.worth[-1])

    @property
    def cost_range(self) -> Floats:
        """The lowest cost of each level, over the highest."""
        return np.array([self.floors / TICKS, [0] + [self.n_levels] * self.n_levels])

    def menu(self, prices: ArrayLike) -> Ints:
        """Check P + 1 prices against their ranges, and round them to ticks."""
        low, high = self.floors / TICKS, self.ceilings / TICKS
        return to_ticks(table("prices", _snapped(prices), low.shape, low, high))

    def top_price(self, price: float, name: str) -> int:
        """Check a price for the top level, and round it to ticks."""
        interval = f"[0, {self.ceilings[-1] / TICKS}]"
        return int(to_ticks(checked(name, price, f"a number in {interval}", within(interval))))

    def costs(self, costs: object, n_users: int) -> Ints:
        """Check a row of P + 1 costs for each user, and round them to ticks."""
        return to_ticks(table("costs", costs, (n_users, self.n_levels + 1), *self.cost_range))


def to_ticks(money: ArrayLike) -> Ints:
    return np.asarray(np.rint(np.multiply(money, TICKS)), np.int64)


def _round_down(money: Floats) -> Ints:
    return np.floor(money * TICKS + _SLACK).astype(np.int64)


def _snapped(prices: ArrayLike) -> ArrayLike:
    """Prices read from a float32 observation may overshoot their ceilings by a hair."""
    narrow = isinstance(prices, np.ndarray) and prices.dtype == np.float32
    return np.asarray(prices, float).round(4) if narrow else prices
