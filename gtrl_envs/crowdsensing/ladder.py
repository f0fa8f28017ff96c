"""Values every top price of a family of menus in one pass.

As the top price x rises, each user switches once: from a fallback that does not depend on x to a
report whose pay rises with it. Noting each switch on its rung and adding up the rungs gives J and
T at every x in time O(users + ticks).
"""

import math

from gtrl_envs.core.compiler import entry, inlined, kernel
from gtrl_envs.crowdsensing.config import LINEAR_FINE, TICKS
from gtrl_envs.crowdsensing.pool import Outcome, Pool
from gtrl_envs.jit.struct import Struct

#: For `Ladder.climb`, when any total of levels will do.
ANY_TOTAL = -1
_MOVERS, _PROFIT, _TOTAL = range(3)


@inlined
def improves(value: float, best: float) -> bool:
    """Whether `value` beats `best` by more than rounding could. Ties keep the earlier menu."""
    return value - best > 1e-6 + 1e-12 * abs(value)


class Ladder(Struct):
    """One rung a tick, and a last one for users whom no allowed price moves."""

    def __init__(self, pool: Pool) -> None:
        super().__init__(len(pool))
        self.pool = pool
        self.highest = int(pool.ceilings[-1])
        self.rungs = self.each((self.highest + 2, 4))  # padded, so that a rung is one vector

    @inlined
    def switch(self, x: int, profit: float, levels: int) -> None:
        """From price `x` up, one more user is paid x, and profit and total change by this much."""
        rung = self.rungs[min(x, self.highest + 1)]
        rung[_MOVERS] += 1.0
        rung[_PROFIT] += profit
        rung[_TOTAL] += levels

    @kernel
    def climb(self, profit: float, total: float, required: int) -> tuple[int, float, int]:
        """From the fallbacks' profit and total: the best x, its J, and the lowest x with T ≥ U.

        Only prices at which T is `required` compete. The rungs are left empty.
        """
        pool, target, movers = self.pool, self.pool.wanted(), 0.0
        best_x, best, clearing = 0, -math.inf, self.highest
        for x in range(self.highest + 1):
            rung = self.rungs[x]
            if rung[_MOVERS] or x == 0:  # between switches J only falls
                movers += rung[_MOVERS]
                profit += rung[_PROFIT]
                total += rung[_TOTAL]
                rung[_MOVERS] = rung[_PROFIT] = rung[_TOTAL] = 0.0
                value = profit - movers * x - pool.shortfall_cost(total, target)
                if improves(value, best) and (required == ANY_TOTAL or total == required):
                    best_x, best = x, value
                if total >= target:
                    clearing = min(clearing, x)
        return best_x, best, clearing

    @kernel
    def pour(self, summed: "Ladder", profit: float, total: float, weight: float) -> float:
        """Empty the rungs into a ladder that adds up several pools, and return the fallbacks' J.

        Each pool falls short by itself, so its shortfall goes along as part of its profit.
        """
        pool, target = self.pool, self.pool.wanted()
        lost = pool.shortfall_cost(total, target)
        value = profit - lost
        for x in range(self.highest + 1):
            rung = self.rungs[x]
            if rung[_MOVERS]:
                total += rung[_TOTAL]
                before, lost = lost, pool.shortfall_cost(total, target)
                summed.rungs[x, _MOVERS] += weight * rung[_MOVERS]
                summed.rungs[x, _PROFIT] += weight * (rung[_PROFIT] + before - lost)
                rung[_MOVERS] = rung[_PROFIT] = rung[_TOTAL] = 0.0
        return weight * value

    @inlined
    def climb_sum(self, value: float) -> tuple[int, float]:
        """From the sum of what `pour` returned: the best x for those pools together, and its J."""
        x, best, _ = self.climb(value, self.pool.wanted(), ANY_TOTAL)
        return x, best

    @kernel
    def scan_linear(self) -> tuple[int, int]:
        """Among linear menus, the top price of greatest J, and Theorem 2's x*."""
        pool, profit = self.pool, 0.0
        for user in range(len(pool.present)):
            if pool.present[user]:
                costs = pool.costs[user]
                faking = LINEAR_FINE - costs[0]
                fallback = pool.profit(0, LINEAR_FINE) if faking > 0 else 0.0
                # All honest prices rise together, so a user's favourite level never changes.
                best, hurdle = 1, costs[1] - pool.offsets[1]
                for level in range(2, pool.top + 1):
                    best = level if costs[level] - pool.offsets[level] < hurdle else best
                    hurdle = min(hurdle, costs[level] - pool.offsets[level])
                gain = pool.profit(best, pool.offsets[best]) - fallback
                self.switch(hurdle + max(faking, 0) + 1, gain, best)
                profit += fallback
        best_x, _, clearing = self.climb(profit, 0.0, ANY_TOTAL)
        return best_x, clearing


@entry
def _scan_linear(ladder: Ladder) -> tuple[int, int]:
    return ladder.scan_linear()


def best_linear(pool: Pool) -> Outcome:
    """The linear menu of greatest J; the cheapest, if several tie."""
    return pool.outcome(pool.linear_menu(_scan_linear(Ladder(pool))[0] / TICKS))


def clearing_linear(pool: Pool) -> Outcome:
    """Theorem 2: the cheapest linear menu that meets the target, or the dearest if none does."""
    return pool.outcome(pool.linear_menu(_scan_linear(Ladder(pool))[1] / TICKS))
