"""A server that infers the users' costs from its grades, and prices for what it believes."""

import math

from gtrl_baselines.crowdsensing.posterior import Posterior, best_outside
from gtrl_envs.core.arrays import Array, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config, whole
from gtrl_envs.core.game import Seat
from gtrl_envs.crowdsensing.config import HARSHEST_FINE
from gtrl_envs.crowdsensing.ladder import Ladder, improves
from gtrl_envs.crowdsensing.opponents import Server, require_menu_mode
from gtrl_envs.crowdsensing.pool import Pool
from gtrl_envs.crowdsensing.rules import Market

MAX_USERS, MAX_LEVELS = 1000, 10
#: Each round's second search starts up to this many ticks from the first's result.
_JUMP = 20


class BayesParams(Config):
    samples: int = whole(3, 1, 32, "Samples of all costs that it prices for. Fewer explore more.")
    sweeps: int = whole(1, 1, 32, "How often each sample is redrawn in a round.")


class Bayes(Server[BayesParams]):
    """Infer everyone's costs from the grades, and post the menu best for a few samples of them.

    This is Thompson sampling, made more careful by pricing for several samples at once. Each
    episode has new users, so it learns within one and keeps nothing.
    """

    Params = BayesParams

    def setup(self, seat: Seat[Market], params: BayesParams) -> None:
        config = seat.world.config
        require_menu_mode(seat, "bayes", "spa and bisection learn linear menus")
        if config.n_users > MAX_USERS or config.n_levels > MAX_LEVELS:
            raise ValueError(
                f"bayes takes n_users up to {MAX_USERS:,} and n_levels up to {MAX_LEVELS}, got "
                f"{config.n_users:,} and {config.n_levels}; spa and bisection take any size"
            )
        self.reads_world = False
        self.sweeps = params.sweeps
        self.posterior = Posterior(config, len(self), params.samples)
        self.ladder, self.summed = Ladder(seat.world.pool), Ladder(seat.world.pool)
        self.prices = self.each(config.n_levels + 1, int)
        self.rival = self.each(config.n_levels + 1, int)
        self.priced = self.each(dtype=int)  # the round that `prices` are for

    @kernel
    def begin(self, world: Market) -> None:
        self.posterior.forget(self.stream)
        for level in range(world.n_prices):
            self.prices[level] = world.pool.linear_price(3 * world.pool.ceilings[-1] // 4, level)
        self.prices[0], self.priced = HARSHEST_FINE, -1

    @kernel
    def act(self, world: Market) -> None:
        if self.priced < world.t:  # a parallel loop asks twice a round
            self.priced = world.t
            if world.t:
                posterior = self.posterior
                posterior.compare(posterior.evidence.record(world, self.team.observation[0]))
                for _ in range(self.sweeps):
                    posterior.sweep(self.stream)
            self.reprice(world.pool)
        self.post_menu(world, self.prices)

    @kernel
    def reprice(self, terms: Pool) -> None:
        """Climb from the last menu, and from one near it. Of `terms`, no user is looked at."""
        value = self.climb(terms, self.prices)
        for level in range(1, terms.top + 1):
            price = self.prices[level] + self.stream.below(2 * _JUMP + 1) - _JUMP
            self.rival[level] = min(max(price, 0), terms.ceilings[level])
        if improves(self.climb(terms, self.rival), value):
            for level in range(1, terms.top + 1):
                self.prices[level] = self.rival[level]

    @kernel
    def climb(self, terms: Pool, prices: Ints) -> float:
        """Shift each run of neighbouring levels in turn until none helps, and return the mean J."""
        value = before = -math.inf
        while value == -math.inf or improves(value, before):
            before = value
            for last in range(terms.top, 0, -1):
                for first in range(1, last + 1):
                    value = self.shift(terms, prices, first, last)
        return value

    @kernel
    def shift(self, terms: Pool, prices: Ints, first: int, last: int) -> float:
        """Move these levels' prices together by the best amount, and return the samples' mean J."""
        now = 0  # the rung of the present prices; the ladder ends where one meets its ceiling
        for level in range(first, last + 1):
            now = max(now, self.ladder.highest - terms.ceilings[level] + prices[level])
        samples, value = self.posterior.costs, 0.0
        for sample in range(len(samples)):
            profit, total = 0.0, 0.0
            for user in range(samples.shape[1]):
                costs = samples[sample, user]
                fallback, kept = best_outside(prices, costs, first, last)
                level, offered = _best_within(prices, costs, first, last)
                earned = terms.profit(fallback, prices[fallback]) if fallback else 0.0
                rung = max(now + kept - offered + (fallback < level), 0)
                gain = terms.profit(level, prices[level] - now) - earned
                self.ladder.switch(rung, gain, level - fallback)
                profit += earned
                total += fallback
            value += self.ladder.pour(self.summed, profit, total, 1 / len(samples))
        best, value = self.summed.climb_sum(value)
        for level in range(first, last + 1):
            prices[level] = max(prices[level] + best - now, 0)
        return value


@inlined
def _best_within(prices: Ints, costs: Array, first: int, last: int) -> tuple[int, int]:
    """A user's favourite among these levels, and its margin, even if that is negative."""
    best = first
    for level in range(first + 1, last + 1):
        best = level if prices[level] - costs[level] > prices[best] - costs[best] else best
    return best, prices[best] - costs[best]
