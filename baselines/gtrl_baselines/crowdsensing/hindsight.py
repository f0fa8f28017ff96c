"""The one menu that would have done best over a changing pool, found exactly."""

from collections.abc import Sequence

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined
from gtrl_envs.crowdsensing.config import TICKS
from gtrl_envs.crowdsensing.ladder import ANY_TOTAL, Ladder
from gtrl_envs.crowdsensing.pool import Pool
from gtrl_envs.crowdsensing.solver import Search


class Hindsight(Search):
    """Searches several pools as one, in which pool `k` starts at user `starts[k]`."""

    def __init__(self, pools: Sequence[Pool], rounds: Sequence[int]) -> None:
        costs = [pool.costs[0] for pool in pools]
        super().__init__(Pool.of_ticks(pools[0].config, np.concatenate(costs)), ANY_TOTAL)
        self.starts = np.cumsum([0, *map(len, costs)])
        self.weights = np.divide(rounds, sum(rounds))
        self.summed = Ladder(self.pool)

    @inlined
    def best_top_price(self) -> tuple[int, float]:
        value = 0.0
        for k in range(len(self.weights)):
            profit, total = self.place(self.starts[k], self.starts[k + 1])
            value += self.ladder.pour(self.summed, profit, total, self.weights[k])
        return self.summed.climb_sum(value)


def best_fixed(pools: Sequence[Pool], rounds: Sequence[int]) -> tuple[Floats, float]:
    """The menu of greatest mean J over pools that last so many rounds each, and that mean.

    It takes about as long as solving each of the pools.
    """
    search = Hindsight(pools, rounds)
    search.run(len(pools))
    return search[0].best_prices / TICKS, float(search[0].best) / TICKS
