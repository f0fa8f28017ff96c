"""Samples of all users' honest costs, kept in step with the evidence by Markov chain Monte Carlo.

The prior is flat: a user's costs are P uniform draws, sorted. Here level 0 is abstaining, as the
server deters every fake. A sample's misfit is minus its log-likelihood.
"""

import math

import numpy as np

from gtrl_baselines.crowdsensing.evidence import MAX_MENUS, Evidence
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.streams import Stream
from gtrl_envs.crowdsensing.config import TICKS, CrowdsensingConfig
from gtrl_envs.crowdsensing.pool import draw_honest_costs
from gtrl_envs.jit.struct import Struct


@inlined
def best_outside(prices: Array, costs: Array, first: int, last: int) -> tuple[int, int]:
    """The level that a user takes if those from `first` to `last` are closed, and its margin."""
    best, margin = 0, 0
    for level in range(1, len(costs)):
        offered = 0 if first <= level <= last else prices[level] - costs[level]
        best = level if offered > margin else best
        margin = max(margin, offered)
    return best, margin


class Posterior(Struct):
    """`costs` is `(samples, users, levels)`, in ticks."""

    def __init__(self, config: CrowdsensingConfig, n_worlds: int, n_samples: int) -> None:
        super().__init__(n_worlds)
        n = config.n_levels + 1
        self.top = config.n_levels
        self.evidence = Evidence(n_worlds, n)
        #: The chance that a user at each level adds to the count of each grade or above.
        self.reach = config.confusion[:, ::-1].cumsum(axis=1)[:, ::-1].copy()
        self.reach[0] = 0.0
        self.costs = self.each((n_samples, config.n_users, n), np.int32)
        #: By sample and menu: each user's level, and the counts' excess over those seen.
        self.levels = self.each((n_samples, config.n_users, MAX_MENUS), np.int8)
        self.excess = self.each((n_samples, MAX_MENUS, n))
        self.proposal = self.each(n, np.int32)
        self.odds = self.each(self.top * TICKS + 1)

    @kernel
    def forget(self, stream: Stream) -> None:
        self.evidence.n_menus = 0
        for sample in range(self.costs.shape[0]):
            for user in range(self.costs.shape[1]):
                draw_honest_costs(self.costs[sample, user], stream, False)

    @inlined
    def response(self, menu: int, costs: Array) -> int:
        return best_outside(self.evidence.menus[menu], costs, 0, 0)[0]

    @kernel
    def compare(self, menu: int) -> None:
        """Hold every sample against a menu whose evidence is new."""
        for sample in range(self.costs.shape[0]):
            for grade in range(self.top + 1):
                self.excess[sample, menu, grade] = -self.evidence.counts[menu, grade]
            for user in range(self.costs.shape[1]):
                self.levels[sample, user, menu] = 0
                self.move(sample, user, menu)

    @inlined
    def move(self, sample: int, user: int, menu: int) -> None:
        """Bring the user's level under this menu into line with its costs."""
        old, new = self.levels[sample, user, menu], self.response(menu, self.costs[sample, user])
        if new != old:
            self.levels[sample, user, menu] = new
            for grade in range(self.top + 1):
                self.excess[sample, menu, grade] += self.reach[new, grade] - self.reach[old, grade]

    @kernel
    def refit(self, sample: int, user: int) -> None:
        for menu in range(self.evidence.n_menus):
            self.move(sample, user, menu)

    @inlined
    def added_misfit(self, sample: int, user: int, menu: int, level: int) -> float:
        """Were the user to take this level under this menu."""
        old, added = self.levels[sample, user, menu], 0.0
        for grade in range(self.top + 1 if level != old else 0):
            shift = self.reach[level, grade] - self.reach[old, grade]
            squares = shift * (2 * self.excess[sample, menu, grade] + shift)
            added += self.evidence.weights[menu, grade] * squares
        return added

    @kernel
    def sweep(self, stream: Stream) -> None:
        """Give each user of each sample P tries at wholly new costs, then resample each cost."""
        for sample in range(self.costs.shape[0]):
            for user in range(self.costs.shape[1]):
                for _ in range(self.top):
                    self.try_stranger(sample, user, stream)
                for level in range(1, self.top + 1):
                    self.resample(sample, user, level, stream)

    @kernel
    def try_stranger(self, sample: int, user: int, stream: Stream) -> None:
        """A Metropolis step, which proposes a user from the prior."""
        draw_honest_costs(self.proposal, stream, False)
        added = 0.0
        for menu in range(self.evidence.n_menus):
            added += self.added_misfit(sample, user, menu, self.response(menu, self.proposal))
        if stream.uniform() < math.exp(-added):
            for level in range(1, self.top + 1):
                self.costs[sample, user, level] = self.proposal[level]
            self.refit(sample, user)

    @kernel
    def resample(self, sample: int, user: int, level: int, stream: Stream) -> None:
        """A Gibbs step. As a cost rises, the user leaves its level under one menu after another."""
        costs, odds = self.costs[sample, user], self.odds
        low = costs[level - 1] if level > 1 else 0
        high = costs[level + 1] if level < self.top else self.top * TICKS
        odds[low : high + 1] = 0.0
        for menu in range(self.evidence.n_menus):
            prices = self.evidence.menus[menu]
            fallback, margin = best_outside(prices, costs, level, level)
            leaves_at = prices[level] - margin + (fallback > level)  # ties go to the lower level
            if low < leaves_at <= high:
                odds[leaves_at] += self.added_misfit(sample, user, menu, fallback)
                odds[leaves_at] -= self.added_misfit(sample, user, menu, level)
        costs[level] = low + _pick(odds[low : high + 1], stream)
        self.refit(sample, user)


@inlined
def _pick(steps: Array, stream: Stream) -> int:
    """Draw an index, with odds exp(−the sum of the steps up to it). It overwrites the steps."""
    misfit, least = 0.0, 0.0
    for step in steps:
        misfit += step
        least = min(least, misfit)
    misfit, chance, total = 0.0, math.exp(least), 0.0
    for k in range(len(steps)):
        if steps[k]:
            misfit += steps[k]
            chance = math.exp(least - misfit)
        total += chance
        steps[k] = total
    lot, k = total * stream.uniform(), 0
    while k < len(steps) - 1 and steps[k] <= lot:
        k += 1
    return k
