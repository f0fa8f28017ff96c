"""Scripted users and servers."""

import numpy as np

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config, custom, within
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import P, Player
from gtrl_envs.crowdsensing.config import LINEAR, MENU, TICKS
from gtrl_envs.crowdsensing.ladder import Ladder
from gtrl_envs.crowdsensing.pool import ABSTAIN, FAKE
from gtrl_envs.crowdsensing.rules import Market, expected_margin, graded_count, posted_price


class BestResponse(Player[Market]):
    """Take the level whose price most exceeds its cost, and abstain if none does."""

    @kernel
    def act(self, world: Market) -> None:
        team = self.team
        for user in self.agents:
            action, best = ABSTAIN, 0
            for level in range(world.n_prices if team.mask[user, FAKE] else 0):
                margin = expected_margin(team.observation[user], world.n_prices, level)
                action = FAKE + level if margin > best else action
                best = max(best, margin)
            team.action[user, 0] = action


class Server(Player[Market, P]):
    """What the servers share: posting in any price mode, and reading last round's grades."""

    @inlined
    def post_price(self, world: Market, level: int, price: int) -> None:
        """Set one price, in menu mode."""
        floor, ceiling = world.pool.floors[level], world.pool.ceilings[level]
        self.team.action[0, level] = 2 * (price - floor) / (ceiling - floor) - 1

    @inlined
    def post_menu(self, world: Market, prices: Ints) -> None:
        for level in range(len(prices)):
            self.post_price(world, level, prices[level])

    @kernel
    def post_linear(self, world: Market, x: int) -> None:
        """Post the linear menu nearest to top price `x` or, in slide mode, move toward it."""
        pool = world.pool
        allowed = min(max(x, 0), pool.ceilings[pool.top])
        if world.mode == MENU:
            for level in range(world.n_prices):
                self.post_price(world, level, pool.linear_price(allowed, level))
        else:
            self.team.action[0, 0] = allowed if world.mode == LINEAR else x >= self.posted(world)

    @inlined
    def posted(self, world: Market) -> int:
        """Last round's top price. It indexes records, so one bent by a wrapper is clipped."""
        x = posted_price(self.team.observation[0], world.pool.top)
        return min(max(x, 0), int(world.pool.ceilings[-1]))

    @inlined
    def graded(self, world: Market, grade: int) -> int:
        return graded_count(self.team.observation[0], world.n_prices, world.n_polled, grade)

    @kernel
    def graded_total(self, world: Market) -> int:
        total = 0
        for grade in range(1, world.n_prices):
            total += grade * self.graded(world, grade)
        return total


def require_menu_mode(seat: Seat[Market], what: str, instead: str) -> None:
    if (mode := seat.world.config.price_mode) != "menu":
        raise ValueError(f"{what} needs price_mode='menu', got {mode!r}; {instead}")


def _read_prices(value: Floats) -> float | tuple[float, ...]:
    number = within("(-inf, inf)")
    return tuple(map(number, value)) if np.ndim(value) else number(value)


class FixedParams(Config):
    prices: float | tuple[float, ...] | None = custom(
        None,
        "a list of P + 1 prices, or one number",
        _read_prices,
        "The menu, or a linear menu's top price. By default, half of the highest.",
    )


class Fixed(Server[FixedParams]):
    """Post the same menu in every round."""

    Params = FixedParams

    def setup(self, seat: Seat[Market], params: FixedParams) -> None:
        config, prices = seat.world.config, params.prices
        self.reads_world = False
        self.linear = not isinstance(prices, tuple)
        if not isinstance(prices, tuple):
            top = config.ceilings[-1] // 2 / TICKS if prices is None else prices
            self.prices = np.full(config.n_levels + 1, config.top_price(top, "prices"))
        else:
            require_menu_mode(
                seat, "a list of prices", "give one number, a linear menu's top price"
            )
            self.prices = config.menu(prices)

    @kernel
    def act(self, world: Market) -> None:
        if self.linear:
            self.post_linear(world, self.prices[-1])
        else:
            self.post_menu(world, self.prices)


class LinearPrice(Server):
    """Theorem 2: knowing all costs, post the cheapest linear menu that meets the target."""

    def setup(self, seat: Seat[Market], params: Config) -> None:
        self.ladder = Ladder(seat.world.pool)
        self.revision = self.each(dtype=int)
        self.x = self.each(dtype=int)

    @inlined
    def pick(self, most_profitable: int, clearing: int) -> int:
        return clearing

    @kernel
    def act(self, world: Market) -> None:
        if self.revision != world.revision:
            self.revision = world.revision
            most_profitable, clearing = self.ladder.scan_linear()
            self.x = self.pick(most_profitable, clearing)
        self.post_linear(world, self.x)
