"""A round of crowdsensing: the server posts its prices, then the polled users report."""

import numpy as np

from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Game, Options, Team, World
from gtrl_envs.crowdsensing.config import (
    CHURN,
    COST_REDRAW,
    FAKE_GAIN,
    MENU,
    PRICE_MODES,
    SLIDE,
    TICKS,
    CrowdsensingConfig,
)
from gtrl_envs.crowdsensing.pool import ABSTAIN, FAKE, Pool, draw_honest_costs
from gtrl_envs.jit.struct import Struct, across

POSTING, REPORTING = 0, 1
#: In `Market.reports`, a user who was not polled or was absent.
IDLE = -1
METRICS = ("value", "final_value", "price", "level", "fakes")
_VALUE, _FINAL_VALUE, _PRICE, _LEVEL, _FAKES = range(len(METRICS))


class ServerInfo(Struct):
    prices: Floats  # (1, levels)
    payments: Floats  # (1, grades)
    counts: Ints  # (1, grades)
    total: Ints  # (1,)
    fakes: Ints  # (1,)


class Market(World[CrowdsensingConfig]):
    """With n = P + 1 prices, an observation's columns are:

    server    last prices (n), share abstaining, share at each grade (n), mean grade / P, phase
    user      this round's prices (n), own costs (n), active flag, phase
    """

    server: Team[ServerInfo]
    user: Team

    def __init__(self, game: Game[CrowdsensingConfig], n_worlds: int) -> None:
        super().__init__(game, n_worlds)
        config = game.config
        n_users, n = config.n_users, config.n_levels + 1
        self.server = self.team(
            "server", prices=(float, n), payments=(float, n), counts=(int, n), total=int, fakes=int
        )
        self.user = self.team("user")
        self.n_prices, self.n_polled = n, config.n_polled
        self.mode = PRICE_MODES.index(config.price_mode)
        self.error = config.error
        self.payment_rule = np.linalg.inv(config.confusion) / TICKS
        self.gaussian = config.cost_distribution == "gaussian"
        self.drifts = config.drifts
        self.given_costs = np.zeros((0, n), np.int64)

        self.pool = Pool(config, self.settings, n_users)
        #: The pool as it was in the round just played.
        self.played = Pool(config, self.settings, n_users) if self.drifts else self.pool
        #: Rises whenever the pool changes, so that policies know when to solve it again.
        self.revision = self.each(dtype=int)
        self.order = self.each(n_users, np.int32)  # the first N are polled
        self.active = self.each(n_users, bool)  # polled and present
        self.prices = self.each(n, int)  # the latest menu, in ticks
        self.reports = self.each(n_users, np.int8)  # the actions of the round just played

    def reconfigured(self) -> None:
        across(self.revision)[:] += 1
        if not self.drifts:
            self.played = self.pool
        elif self.played is self.pool:
            self.played = Pool(self.config, self.settings, self.config.n_users)
            self.played.costs, self.played.present = self.pool.costs, self.pool.present

    def set_start(self, options: Options) -> None:
        costs, config = options.get("costs"), self.config
        unset = self.given_costs[:0].copy()
        self.given_costs = unset if costs is None else config.costs(costs, config.n_users)

    @kernel
    def reset(self) -> None:
        for user in range(len(self.order)):
            self.order[user] = user
            if len(self.given_costs):
                for level in range(self.n_prices):
                    self.pool.costs[user, level] = self.given_costs[user, level]
            else:
                self.draw_costs(user)
            self.show_costs(user)
        self.pool.present[:] = True
        self.revision += 1
        if self.drifts:
            self.played.copy_from(self.pool)
        self.prices[:] = 0
        self.reports[:] = IDLE
        info = self.server.info
        info.prices[:] = info.payments[:] = 0.0
        info.counts[:] = 0
        info.total[0] = info.fakes[0] = 0
        self.server.observation[:] = 0.0
        self.poll()

    @kernel
    def draw_costs(self, user: int) -> None:
        """Faking is a gain."""
        costs = self.pool.costs[user]
        costs[0] = -round(self.nature.between(0.0, self.settings.value[FAKE_GAIN]) * TICKS)
        draw_honest_costs(costs, self.nature, self.gaussian)

    @kernel
    def poll(self) -> None:
        """Draw the next round's N users, by a Fisher–Yates shuffle that stops early."""
        order, n_users = self.order, len(self.order)
        if self.n_polled == n_users:
            for user in range(n_users):
                self.active[user] = self.pool.present[user]
            return
        self.active[:] = False
        for k in range(self.n_polled):
            pick = k + self.nature.below(n_users - k)
            order[k], order[pick] = order[pick], order[k]
            self.active[order[k]] = self.pool.present[order[k]]

    @kernel
    def step(self) -> None:
        if self.phase == POSTING:
            self.post()
            return
        self.collect()
        self.settle()
        if self.drifts:
            self.drift()
        self.poll()

    @kernel
    def post(self) -> None:
        """Read the server's menu, and find the payments y for which A·y = p."""
        pool, prices, info = self.pool, self.prices, self.server.info
        if self.mode == MENU:
            for level in range(self.n_prices):
                span = pool.ceilings[level] - pool.floors[level]
                share = (self.server.action[0, level] + 1) / 2
                prices[level] = pool.floors[level] + round(share * span)
        else:
            x = self.server.choice(0)
            if self.mode == SLIDE:
                x = min(max(prices[pool.top] + (1 if x else -1), 0), pool.ceilings[pool.top])
            for level in range(self.n_prices):
                prices[level] = pool.linear_price(x, level)
        for grade in range(self.n_prices):
            payment = 0.0
            for level in range(self.n_prices):
                payment += self.payment_rule[grade, level] * prices[level]
            info.prices[0, grade], info.payments[0, grade] = prices[grade] / TICKS, payment

    @inlined
    def grade(self, level: int, luck: float) -> int:
        """The level as the server sees it: one off, either way, with chance e/2 each."""
        slip = int(luck >= 1 - self.error / 2) - int(luck < self.error / 2)
        return min(max(level + slip, 0), self.pool.top)

    @kernel
    def collect(self) -> None:
        """Grade and pay each active user's report."""
        info, total, fakes = self.server.info, 0, 0
        info.counts[:] = 0
        self.user.reward[:] = 0.0
        self.reports[:] = IDLE
        for user in self.order[: self.n_polled]:
            luck = self.chance.uniform()  # drawn for all, so that every policy has the same luck
            if self.active[user]:
                action = self.reports[user] = self.user.choice(user)
                if action != ABSTAIN:
                    level = action - FAKE
                    grade = self.grade(level, luck)
                    cost = self.pool.costs[user, level] / TICKS
                    self.user.reward[user] = info.payments[0, grade] - cost
                    info.counts[0, grade] += 1
                    total += level
                    fakes += action == FAKE
        info.total[0], info.fakes[0] = total, fakes

    @inlined
    def quota(self) -> float:
        """The poll's share of the target, U·N/M."""
        return self.pool.wanted() * self.n_polled / len(self.order)

    @kernel
    def settle(self) -> None:
        """Pay the server, and tell it what it graded. True levels stay hidden from it."""
        pool, info, seen = self.pool, self.server.info, self.server.observation[0]
        n, n_reports, graded, paid = self.n_prices, 0, 0, 0.0
        for grade in range(n):
            count = info.counts[0, grade]
            n_reports += count
            graded += count * grade
            paid += count * info.payments[0, grade]
            seen[grade], seen[n + 1 + grade] = info.prices[0, grade], count / self.n_polled
        seen[n] = 1 - n_reports / self.n_polled
        seen[2 * n + 1] = graded / (pool.top * self.n_polled)
        lost = pool.shortfall_cost(info.total[0], self.quota()) + pool.fake_damage() * info.fakes[0]
        self.server.reward[0] = graded - paid - lost / TICKS

    @kernel
    def drift(self) -> None:
        self.played.copy_from(self.pool)
        redraw, churn = self.settings.value[COST_REDRAW], self.settings.value[CHURN]
        changed = False
        for user in range(len(self.order)):
            if self.nature.uniform() < redraw:
                self.draw_costs(user)
                self.show_costs(user)
                changed = True
            if self.nature.uniform() < churn:
                self.pool.present[user] = not self.pool.present[user]
                changed = True
        self.revision += changed

    @inlined
    def show_costs(self, user: int) -> None:
        for level in range(self.n_prices):
            self.user.observation[user, self.n_prices + level] = (
                self.pool.costs[user, level] / TICKS
            )

    @kernel
    def observe(self) -> None:
        n, seen, mask = self.n_prices, self.user.observation, self.user.mask
        reporting = self.phase == REPORTING
        self.server.observation[0, 2 * n + 2] = self.phase
        for level in range(n):
            price = self.prices[level] / TICKS if reporting else 0.0
            for user in range(len(seen)):
                seen[user, level] = price
                mask[user, FAKE + level] = self.active[user] & reporting
        for user in range(len(seen)):
            seen[user, 2 * n], seen[user, 2 * n + 1] = self.active[user], self.phase
            mask[user, ABSTAIN] = 1

    @kernel
    def write_state(self) -> None:
        n, n_users, state = self.n_prices, len(self.order), self.state
        for user in range(n_users):
            state[n_users * n + user] = self.active[user]
            for level in range(n):
                state[user * n + level] = self.pool.costs[user, level] / TICKS
        for level in range(n):
            state[n_users * (n + 1) + level] = self.prices[level] / TICKS
        state[-1] = self.phase

    @kernel
    def measure(self) -> None:
        info, metrics = self.server.info, self.metrics
        metrics[_VALUE] = self.played.appraise(self.prices)[0] / TICKS
        metrics[_FINAL_VALUE] = metrics[_VALUE] if self.truncated else 0.0
        metrics[_PRICE] = self.prices[-1] / TICKS
        metrics[_LEVEL] = info.total[0] / self.n_polled
        metrics[_FAKES] = info.fakes[0] / self.n_polled


@inlined
def posted_price(observation: Array, level: int) -> int:
    """From the server's observation: a level's price in the last round, in ticks."""
    return round(float(observation[level]) * TICKS)


@inlined
def graded_count(observation: Array, n_prices: int, n_polled: int, grade: int) -> int:
    """From the server's observation: how many of last round's reports got this grade."""
    return round(float(observation[n_prices + 1 + grade]) * n_polled)


@inlined
def expected_margin(observation: Array, n_prices: int, level: int) -> int:
    """From a user's observation: a level's price less its cost, in ticks."""
    return round(float(observation[level] - observation[n_prices + level]) * TICKS)
