"""Crowdsensing's learners: the paper's sliding price algorithm, and Q-learning for both roles."""

import math
from collections.abc import Mapping
from typing import ClassVar

from gtrl_agents.learners.tabular import QLearning
from gtrl_envs.core.compiler import kernel
from gtrl_envs.core.config import MAX_CYCLES, Config, choice, real, whole
from gtrl_envs.core.game import Seat
from gtrl_envs.crowdsensing.config import HARSHEST_FINE, LINEAR_FINE, MENU, to_ticks
from gtrl_envs.crowdsensing.opponents import Server
from gtrl_envs.crowdsensing.rules import Market

#: The paper's rule for sliding down can be read in three ways. Only the first converges.
READINGS = ("per_price", "all_prices", "cumulative")
PER_PRICE, ALL_PRICES, CUMULATIVE = range(3)


class SpaParams(Config):
    start: float = real(0.0, "[0, 100]", "The first top price.")
    step: float = real(0.01, "[0.01, 100]", "How far the price slides in a round.")
    forgetting: float = real(1.0, "(0, 1]", "The share of its records that outlives a round.")
    rounds: int | None = whole(
        None,
        1,
        MAX_CYCLES,
        "Rounds of sliding before it settles. By default M if repeated, or else all but the last.",
    )
    schedule: str = choice(
        "auto",
        ("auto", "once", "repeated"),
        "Whether it slides again when its settled price misses the target, as in the paper. "
        "`auto` does if poll_size=1.",
    )
    reading: str = choice(
        "per_price",
        READINGS,
        "What must reach U/M for the price to fall: the mean grade at this price, the mean over "
        "all prices, or the former divided by the polls so far.",
    )


class Spa(Server[SpaParams]):
    """SPA: slide a linear menu toward the price whose mean grade meets the target.

    Each episode has new users, so it learns within one and keeps nothing. Although the paper
    calls it Q-learning, it never bootstraps.
    """

    Params = SpaParams

    def setup(self, seat: Seat[Market], params: SpaParams) -> None:
        config = seat.world.config
        self.start = config.top_price(params.start, "start")
        self.stride = int(to_ticks(params.step))
        if config.price_mode == "slide" and (self.start, self.stride) != (0, 1):
            raise ValueError("with price_mode='slide', start must be 0 and step 0.01")
        self.reads_world = False
        self.repeats = params.schedule == "repeated" or (
            params.schedule == "auto" and config.poll_size == 1
        )
        self.rounds = params.rounds or (config.n_users if self.repeats else 0)
        self.forgetting = params.forgetting
        self.n_users, self.reading = config.n_users, READINGS.index(params.reading)
        self.grades = self.each(config.ceilings[-1] + 1)  # S, at each top price
        self.polls = self.each(config.ceilings[-1] + 1)  # n
        self.x, self.fine = self.each(dtype=int), self.each(dtype=int)
        self.heard = self.each(dtype=int)  # rounds on record
        self.holding = self.each(int(self.repeats), bool)  # between two bouts of sliding

    @kernel
    def begin(self, world: Market) -> None:
        self.grades[:] = self.polls[:] = 0.0
        self.x, self.fine, self.heard = self.start, LINEAR_FINE, 0
        self.holding[:] = False

    @kernel
    def act(self, world: Market) -> None:
        if self.heard < world.t:  # a parallel loop asks twice a round
            self.heard = world.t
            if self.repeats:
                self.slide_or_hold(world)
            else:
                self.slide_once(world)
        self.post_linear(world, self.x)
        if world.mode == MENU:
            self.post_price(world, 0, self.fine)

    @kernel
    def slide_once(self, world: Market) -> None:
        rounds = self.rounds or world.max_cycles - 1
        if world.t <= rounds:
            self.record(world)
            self.slide(world)
        if world.t == rounds:
            self.settle(world, float(self.n_users), self.reading)

    @kernel
    def slide_or_hold(self, world: Market) -> None:
        """Stages of `rounds` rounds, each with fresh records. One that slides ends by settling."""
        self.record(world)
        if not self.holding[0]:
            self.slide(world)
        if world.t % self.rounds == 0:
            if self.holding[0]:
                self.holding[0] = not self.misses_target(world)
            else:
                self.settle(world, 0.0, PER_PRICE)
                self.holding[0] = True
            self.grades[:] = self.polls[:] = 0.0

    @kernel
    def misses_target(self, world: Market) -> bool:
        """By more than two standard errors, taking a grade's deviation at its greatest, P/2."""
        polls = self.polls.sum()
        miss = self.grades.sum() / polls - world.pool.wanted() / self.n_users
        return bool(abs(miss) > world.pool.top / math.sqrt(polls))

    @kernel
    def meets_target(self, world: Market, x: int, reading: int) -> bool:
        grades, polls = self.grades[x], self.polls[x]
        if reading == ALL_PRICES:
            grades, polls = self.grades.sum(), self.polls.sum()
        elif reading == CUMULATIVE:
            polls *= self.polls.sum()
        return bool(grades * self.n_users >= world.pool.wanted() * polls)

    @kernel
    def record(self, world: Market) -> None:
        if self.forgetting < 1:
            for x in range(len(self.polls)):
                self.grades[x] *= self.forgetting
                self.polls[x] *= self.forgetting
        x = self.posted(world)
        self.grades[x] += self.graded_total(world)
        self.polls[x] += world.n_polled

    @kernel
    def slide(self, world: Market) -> None:
        x = self.posted(world)
        self.x = x - self.stride if self.meets_target(world, x, self.reading) else x + self.stride
        if self.graded(world, 0):
            self.fine = max(self.fine - 1, HARSHEST_FINE)

    @kernel
    def settle(self, world: Market, least: float, reading: int) -> None:
        """Take the lowest price that met the target over at least so many polls, if any did."""
        for x in range(len(self.polls)):
            if (
                self.polls[x] > 0
                and self.polls[x] >= least
                and self.meets_target(world, x, reading)
            ):
                self.x = x
                return


class ServerQ(QLearning[Market]):
    """Q-learning over the top price. It needs price_mode slide or linear.

    Sliding from 0 earns nothing for some hundred ticks, which a lower γ cannot see past.
    """

    defaults: ClassVar[Mapping[str, object]] = {"gamma": 0.99}
    budget: ClassVar[Mapping[str, int]] = {"steps": 1_000_000}


class UserQ(QLearning[Market]):
    """Q-learning over banded margins. A report does not affect the next round's, so γ is 0."""

    defaults: ClassVar[Mapping[str, object]] = {
        "gamma": 0.0,
        "alpha": "visits",
        "shared_table": True,
    }


POLICIES = {"server": {"spa": Spa, "q_learning": ServerQ}, "user": {"q_learning": UserQ}}
