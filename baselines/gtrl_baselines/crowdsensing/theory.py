"""The paper's lemmas and theorems, for a server that knows every cost.

Theorem 2, the linear menu, is `clearing_linear`; `ranked_pairs` is the ranking that the paper
derives it from.
"""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.config import between, checked, count
from gtrl_envs.crowdsensing.config import MAX_USERS, TICKS
from gtrl_envs.crowdsensing.pool import Outcome, Pool


def current_pool(env: Any, world: int = 0) -> Pool:
    """The users now present in one of our environments, or in one world of a batch."""
    simulation = getattr(env, "unwrapped", env).simulation
    if not simulation.started:
        raise ResetNeeded("call reset() before current_pool()")
    pool: Pool = simulation.world.pool.pick(world)
    return pool


def price_interval(
    pool: Pool, prices: ArrayLike, level: int, n: int = 1
) -> tuple[float, float] | None:
    """The prices of `level` at which at least `n` users choose it, the other `prices` held.

    This is Theorem 1 and, for a pool of one, Lemma 1. It is None if no allowed price will do.
    """
    level = checked("level", level, f"a whole number from 0 to {pool.top}", between(0, pool.top))
    n, costs = count("n", n, MAX_USERS), pool.costs[0]
    margins = pool.config.menu(prices) - costs
    # Ties go to the lower action: abstaining and lower levels must be beaten, higher ones matched.
    to_beat = margins[:, :level].max(axis=1, initial=0) + 1
    to_match = margins[:, level + 1 :].max(axis=1, initial=0)
    thresholds = np.sort(costs[:, level] + np.maximum(to_beat, to_match))
    if n > len(thresholds) or thresholds[n - 1] > pool.ceilings[level]:
        return None
    return int(thresholds[n - 1]) / TICKS, int(pool.ceilings[level]) / TICKS


def _surpluses(pool: Pool) -> Floats:
    """Worth less cost, for each user and honest level. Rounding makes equal ones compare equal."""
    surpluses: Floats = np.round(pool.worth[1:] - pool.costs[0, :, 1:], 6)
    return surpluses


def single_user_optimum(pool: Pool) -> Outcome:
    """Lemma 2: pay a lone user one tick above its cost, at the level of greatest surplus.

    The lemma knows no target, so the menu is optimal when the target or its penalty is zero.
    """
    if (n_users := pool.costs.shape[1]) != 1:
        raise ValueError(f"Lemma 2 needs a pool of one user, got {n_users}")
    level, prices = 1 + int(_surpluses(pool).argmax()), pool.floors.copy()
    if (price := pool.costs[0, 0, level] + 1) <= pool.ceilings[level]:
        prices[level] = price
    return pool.outcome(prices / TICKS)


def ranked_pairs(pool: Pool) -> Ints:
    """The `(user, level)` pairs of greatest surplus, best first, until their levels reach U.

    A user may appear more than once, though it can send only one report.
    """
    order = np.argsort(-_surpluses(pool), axis=None, kind="stable")
    pairs = np.column_stack([order // pool.top, order % pool.top + 1])
    reached_before = np.cumsum(pairs[:, 1]) - pairs[:, 1]
    needed: Ints = pairs[reached_before < pool.target]
    return needed
