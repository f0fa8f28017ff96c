"""What a server has learned from its grades about each menu that it has posted."""

import numpy as np

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.crowdsensing.config import CHURN, COST_REDRAW
from gtrl_envs.crowdsensing.rules import Market, graded_count, posted_price
from gtrl_envs.jit.struct import Struct

#: Past this many different menus, the one posted longest ago is forgotten.
MAX_MENUS = 128
#: Added to every count's variance, for each user. A sampler that had to fit the counts exactly
#: could not move from one explanation of them to another.
SLACK = 0.015
_UNKNOWN = 1e12


class Evidence(Struct):
    """`counts[m, g]` estimates how many of all M users menu `m` brings to grade `g` or above.

    A grade slips by one at most, so these counts err almost independently. Each is tracked by a
    Kalman filter of its own.
    """

    def __init__(self, n_worlds: int, n_prices: int) -> None:
        super().__init__(n_worlds)
        self.n_menus = self.each(dtype=int)
        self.menus = self.each((MAX_MENUS, n_prices), np.int32)
        self.last_posted = self.each(MAX_MENUS, int)
        self.counts = self.each((MAX_MENUS, n_prices))
        self.variances = self.each((MAX_MENUS, n_prices))
        #: Missing a count by d lowers the log-likelihood by its weight × d².
        self.weights = self.each((MAX_MENUS, n_prices))

    @kernel
    def record(self, world: Market, observation: Array) -> int:
        """Take in the server's observation of the last round, and return its menu's row."""
        n, n_users = world.n_prices, len(world.order)
        row, scale = self.row_of(observation, n), n_users / world.n_polled
        self.last_posted[row] = world.t
        at_least = 0
        for grade in range(n - 1, -1, -1):
            here = graded_count(observation, n, world.n_polled, grade)
            at_least += here
            noise = 1e-9 + n_users * (scale - 1) / 4  # of polling only some
            if grade:  # reports slip across this grade's lower edge, from either side
                near = 1 + here + graded_count(observation, n, world.n_polled, grade - 1)
                noise += world.error / 2 * near * scale**2
            gain = self.variances[row, grade] / (self.variances[row, grade] + noise)
            self.counts[row, grade] += gain * (at_least * scale - self.counts[row, grade])
            self.variances[row, grade] = gain * noise
        # A user who changes moves a count by one, up to half of the time.
        drift = n_users * (world.settings.value[COST_REDRAW] + world.settings.value[CHURN]) / 2
        for menu in range(self.n_menus):
            for grade in range(n):
                self.variances[menu, grade] += drift
                self.weights[menu, grade] = 0.5 / (self.variances[menu, grade] + SLACK * n_users)
        return row

    @inlined
    def row_of(self, observation: Array, n_prices: int) -> int:
        """The row of the menu just posted; a blank one, if it is new."""
        oldest = 0
        for row in range(self.n_menus):
            same = True
            for level in range(1, n_prices):
                same &= self.menus[row, level] == posted_price(observation, level)
            if same:
                return row
            oldest = row if self.last_posted[row] < self.last_posted[oldest] else oldest
        row = self.n_menus if self.n_menus < MAX_MENUS else oldest
        self.n_menus = max(self.n_menus, row + 1)
        for level in range(n_prices):
            self.menus[row, level] = posted_price(observation, level)
            self.counts[row, level], self.variances[row, level] = 0.0, _UNKNOWN
        return row
