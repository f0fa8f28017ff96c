"""The menu that maximises J, found exactly.

The search runs through the prices of levels 0 to P − 1 like an odometer, and a `Ladder` values
every top price at once. It lives with the game because the renderer draws the optimum.
"""

import math
from functools import lru_cache

import numpy as np

from gtrl_envs.core.arrays import Array, Ints
from gtrl_envs.core.compiler import entry, inlined, kernel, nonnegative
from gtrl_envs.core.config import between, checked
from gtrl_envs.crowdsensing.config import MAX_COSTS, TICKS, CrowdsensingConfig, to_ticks
from gtrl_envs.crowdsensing.ladder import ANY_TOTAL, Ladder, improves
from gtrl_envs.crowdsensing.pool import ABSTAIN, FAKE, Outcome, Pool
from gtrl_envs.jit.struct import Struct

#: Work is counted in visits to a rung, some 0.5 ns each. The limit is about a minute.
MAX_WORK = 10**11
_WORK_A_USER = 4
#: The search returns to Python this often, where Ctrl-C can reach it.
_WORK_A_CALL = 10**8


def _candidates(config: CrowdsensingConfig, cheapest: Array) -> tuple[Ints, Ints]:
    """For each level below the top, the first and last price worth trying besides its floor.

    A price that covers nobody's cost does what the floor does. A fake that brings the server no
    profit is better deterred: its sender then abstains, or senses at a price within its worth.
    """
    last = config.ceilings[:-1]
    fake_worth = config.worth[0] - config.extremes("fake_damage")[0]
    last[0] = min(math.ceil(fake_worth * TICKS) - 1, last[0])
    return cheapest[:-1].astype(np.int64) + 1, last


def _work_a_menu(config: CrowdsensingConfig, n_users: int, n_pools: int = 1) -> int:
    return _WORK_A_USER * n_users + n_pools * int(config.ceilings[-1])


def work(config: CrowdsensingConfig, pool: Pool | None = None) -> int:
    """The work of solving this pool or, without one, any pool that the game may draw."""
    cheapest = to_ticks([-config.extremes("fake_gain")[1]] + [0] * config.n_levels)
    first, last = _candidates(config, cheapest if pool is None else _cheapest(pool))
    n_menus = math.prod((1 + np.maximum(last - first + 1, 0)).tolist())
    return int(n_menus) * _work_a_menu(config, _size(config, pool))


def _size(config: CrowdsensingConfig, pool: Pool | None) -> int:
    return config.n_users if pool is None else int(pool.costs.shape[1])


def check_work(config: CrowdsensingConfig, pool: Pool | None = None) -> None:
    """Refuse a problem that would take more than about a minute."""
    if (needed := work(config, pool)) > MAX_WORK:
        raise ValueError(
            f"the exact optimum for n_levels={config.n_levels} and n_users={_size(config, pool):,} "
            f"takes about 10^{math.log10(needed):.1f} operations, and the limit is "
            f"10^{math.log10(MAX_WORK):.0f}; use fewer of either, or best_linear, "
            "which is exact among linear menus at any size"
        )


def _cheapest(pool: Pool) -> Array:
    cheapest: Array = pool.costs[0].min(axis=0, initial=pool.top * TICKS)
    return cheapest


class Search(Struct):
    """Row `k` of `margin` and `action` is each user's best among abstaining and levels below k."""

    def __init__(self, pool: Pool, required: int) -> None:
        super().__init__(1)
        self.pool, self.ladder, self.required = pool, Ladder(pool), required
        self.first, self.last = _candidates(pool.config, _cheapest(pool))
        if required != ANY_TOTAL:
            self.last[0] = pool.floors[0]
        self.costs = pool.costs[0].T.copy()  # a row a level, so that `offer` vectorises
        self.margin, self.action = (self.each(self.costs.shape, np.int32) for _ in range(2))
        self.action[:] = ABSTAIN
        self.profits = self.each(pool.top + 1)  # of each action short of the top level
        self.prices, self.best_prices = (self.each(pool.top + 1, int) for _ in range(2))
        self.prices[:] = self.best_prices[:] = pool.floors
        self.best = self.each()
        self.best = -math.inf
        #: The lowest level whose price has changed since the rows were filled; -1 at the end.
        self.turned = self.each(dtype=int)

    @inlined
    def offer(self, level: int) -> None:
        """Let each user weigh this level's price against its best so far."""
        price, costs = np.int32(self.prices[level]), self.costs[level]
        margin, action = self.margin[level], self.action[level]
        new_margin, new_action = self.margin[level + 1], self.action[level + 1]
        for user in range(len(costs)):
            offered, kept = np.int32(price - costs[user]), action[user]
            new_action[user] = FAKE + level if offered > margin[user] else kept
            new_margin[user] = max(offered, margin[user])
        self.profits[FAKE + level] = self.pool.profit(level, self.prices[level])

    @inlined
    def place(self, start: int, stop: int) -> tuple[float, float]:
        """Put these users on the ladder, and return their fallbacks' profit and total."""
        top = self.pool.top
        costs, margin, action = self.costs[top], self.margin[top], self.action[top]
        profit, total = 0.0, 0
        for user in range(nonnegative(start), stop):
            fallback, level = self.profits[np.uint32(action[user])], max(action[user] - FAKE, 0)
            gain = self.pool.worth[top] - fallback
            self.ladder.switch(costs[user] + margin[user] + 1, gain, top - level)
            profit += fallback
            total += level
        return profit, float(total)

    @inlined
    def best_top_price(self) -> tuple[int, float]:
        profit, total = self.place(0, self.costs.shape[1])
        x, value, _ = self.ladder.climb(profit, total, self.required)
        return x, value

    @kernel
    def try_top_prices(self) -> None:
        top = self.pool.top
        self.prices[top], value = self.best_top_price()
        if improves(value, self.best):
            self.best = value
            for level in range(top + 1):
                self.best_prices[level] = self.prices[level]

    @inlined
    def turn(self) -> None:
        """Move to the next prices in lexicographic order."""
        for level in range(self.pool.top - 1, -1, -1):
            self.prices[level] = max(self.prices[level] + 1, self.first[level])
            if self.prices[level] <= self.last[level]:
                self.turned = level
                return
            self.prices[level] = self.pool.floors[level]
        self.turned = -1

    def run(self, n_pools: int = 1) -> None:
        """Try every menu."""
        work = _work_a_menu(self.pool.config, self.costs.shape[1], n_pools)
        while _advance(self, 1 + _WORK_A_CALL // work):
            pass


@entry
def _advance(search: Search, n_menus: int) -> bool:
    """Try up to this many menus, and tell whether any are left."""
    for _ in range(n_menus):
        for level in range(search.turned, search.pool.top):
            search.offer(level)
        search.try_top_prices()
        search.turn()
        if search.turned < 0:
            return False
    return True


def solve(pool: Pool, total: int | None = None) -> Outcome:
    """The menu of greatest J; the lexicographically lowest, if several tie.

    Given a `total`, only menus that deter faking and buy exactly that sum of levels compete.
    """
    if total is not None:
        total = checked("total", total, "a whole number from 0 up", between(0, MAX_COSTS))
    costs = pool.costs[0, pool.present[0]].tobytes()
    best = _solve(pool.config, costs, ANY_TOTAL if total is None else total)
    return best._replace(prices=best.prices.copy())


@lru_cache(maxsize=1024)  # policies compared on one seed meet the same pools
def _solve(config: CrowdsensingConfig, costs: bytes, required: int) -> Outcome:
    pool = Pool.of_ticks(config, np.frombuffer(costs, np.int32).reshape(-1, config.n_levels + 1))
    check_work(config, pool)
    search = Search(pool, required)
    search.run()
    if search[0].best == -math.inf:
        raise ValueError(f"no menu buys a total of exactly {required} from this pool")
    return pool.outcome(search[0].best_prices / TICKS)
