"""A pool of users, and what a menu of prices is worth once they all respond to it.

Kernels count money in ticks. `Pool.of` and `Outcome` speak in ordinary units.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.compiler import entry, inlined, kernel
from gtrl_envs.core.settings import Settings
from gtrl_envs.core.streams import Stream
from gtrl_envs.crowdsensing.config import (
    FAKE_DAMAGE,
    LINEAR_FINE,
    SHORTFALL_PENALTY,
    TARGET,
    TICKS,
    CrowdsensingConfig,
)
from gtrl_envs.jit.struct import Struct

#: A user's action is `ABSTAIN`, or `FAKE + level`. A fake is a report of level 0.
ABSTAIN, FAKE = 0, 1


class Outcome(NamedTuple):
    """A menu, and what comes of it when every user is polled and responds best."""

    prices: Floats
    #: J, the server's expected reward.
    value: float
    #: T, the sum of true levels.
    total: int
    #: F, the number of fakes.
    fakes: int


class Pool(Struct):
    """The users' costs, `(users, levels)` with faking as level 0, and the server's terms."""

    def __init__(self, config: CrowdsensingConfig, settings: Settings, n_users: int) -> None:
        super().__init__(len(settings))
        self.config, self.settings = config, settings
        settings.fill_unset(config.wanted)  # a target of None follows from the pool's size
        self.top = config.n_levels
        self.worth = config.worth * TICKS
        self.floors, self.ceilings, self.offsets = config.floors, config.ceilings, config.offsets
        self.costs = self.each((n_users, self.top + 1), np.int32)
        self.present = self.each(n_users, bool)

    @classmethod
    def of(cls, config: CrowdsensingConfig, costs: ArrayLike) -> Self:
        """One pool, from a row of costs for each user. Users without a row count as absent."""
        return cls.of_ticks(config, config.costs(costs, len(np.atleast_1d(costs))))

    @classmethod
    def of_ticks(cls, config: CrowdsensingConfig, costs: Array) -> Self:
        if config.vary:
            raise ValueError("a pool needs parameters that do not vary; use current_pool(env)")
        pool = cls(config, Settings(config, 1), len(costs))
        pool.costs[:], pool.present[:] = costs, True
        return pool

    def pick(self, world: int) -> Self:
        """A pool of its own for the users now present in one world."""
        config = self.config.drawn(self.settings[world].value)
        return self.of_ticks(config, self.costs[world, self.present[world]])

    @property
    def target(self) -> float:
        """U, of a pool of its own. Kernels ask `wanted`."""
        return self.config.wanted

    def outcome(self, prices: ArrayLike) -> Outcome:
        menu = self.config.menu(prices)
        value, total, fakes = _appraise(self, menu)
        return Outcome(menu / TICKS, value / TICKS, total, fakes)

    def linear_menu(self, price: float) -> Floats:
        """The linear menu whose top level pays `price`."""
        menu = np.zeros_like(self.floors)
        _fill_linear(self, self.config.top_price(price, "price"), menu)
        return menu / TICKS

    @inlined
    def wanted(self) -> float:
        """U in this episode."""
        return float(self.settings.value[TARGET])

    @inlined
    def fake_damage(self) -> float:
        return float(self.settings.value[FAKE_DAMAGE] * TICKS)

    @inlined
    def linear_price(self, x: int, level: int) -> int:
        """A level's price in the linear menu whose top level pays `x`."""
        return max(x + int(self.offsets[level]), 0) if level else LINEAR_FINE

    @inlined
    def best_response(self, user: int, prices: Ints) -> int:
        """The action of greatest expected margin. Ties take the lowest."""
        action, best = ABSTAIN, 0
        for level in range(self.top + 1):
            margin = prices[level] - self.costs[user, level]
            action = FAKE + level if margin > best else action
            best = max(best, margin)
        return action

    @inlined
    def profit(self, level: int, price: int) -> float:
        """What the server expects of one report, any shortfall aside."""
        damage = self.fake_damage()
        return float(self.worth[level] - price - (0.0 if level else damage))

    @inlined
    def shortfall_cost(self, total: float, target: float) -> float:
        return float(self.settings.value[SHORTFALL_PENALTY] * TICKS * max(target - total, 0.0))

    @kernel
    def appraise(self, prices: Ints) -> tuple[float, int, int]:
        """J, T and F."""
        profit, total, fakes = 0.0, 0, 0
        for user in range(len(self.present)):
            action = self.best_response(user, prices) * self.present[user]
            level = max(action - FAKE, 0)
            profit += self.profit(level, prices[level]) * (action != ABSTAIN)
            total += level
            fakes += action == FAKE
        return profit - self.shortfall_cost(total, self.wanted()), total, fakes

    @kernel
    def copy_from(self, other: "Pool") -> None:
        for user in range(len(self.present)):
            self.present[user] = other.present[user]
            for level in range(self.top + 1):
                self.costs[user, level] = other.costs[user, level]


@inlined
def draw_honest_costs(costs: Array, stream: Stream, gaussian: bool) -> None:
    """Fill one user's levels 1 to P with P draws, sorted so that accuracy costs more."""
    top = len(costs) - 1
    for level in range(1, top + 1):
        if gaussian:
            share = min(max(0.5 + stream.normal() / math.sqrt(12), 0.0), 1.0)
        else:
            share = stream.uniform()
        cost = round(share * top * TICKS)
        for lower in range(1, level):
            costs[lower], cost = min(costs[lower], cost), max(costs[lower], cost)
        costs[level] = cost


@entry
def _appraise(pool: Pool, prices: Ints) -> tuple[float, int, int]:
    return pool.appraise(prices)


@entry
def _fill_linear(pool: Pool, x: int, prices: Ints) -> None:
    for level in range(len(prices)):
        prices[level] = pool.linear_price(x, level)
