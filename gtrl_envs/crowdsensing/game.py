"""Crowdsensing's roles and spaces."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.codec import Codec
from gtrl_envs.core.game import Game, Role, Seat, Space, Total
from gtrl_envs.crowdsensing.codecs import Margins, TopPrice
from gtrl_envs.crowdsensing.config import TICKS, CrowdsensingConfig
from gtrl_envs.crowdsensing.opponents import BestResponse, Fixed, LinearPrice
from gtrl_envs.crowdsensing.rules import METRICS, POSTING, REPORTING, Market

if TYPE_CHECKING:
    from gtrl_envs.drawing.renderer import Renderer


class Crowdsensing(Game[CrowdsensingConfig]):
    """A server prices sensing of several accuracies, and users sense, fake or abstain."""

    name = "crowdsensing"
    Config = CrowdsensingConfig
    control = "server"
    options = ("costs",)
    #: The error sets the grid of prices, and a round's poll is drawn before the round begins.
    fixed = ("error", "sample_fraction", "poll_size")
    scripted: ClassVar = {
        "server": {"fixed": Fixed, "linear_price": LinearPrice},
        "user": {"best_response": BestResponse},
    }
    metrics: Mapping[str, Total] = {
        name: "sum" if name == "final_value" else "mean" for name in METRICS
    }
    shares = ("fakes",)

    def make_roles(self) -> list[Role]:
        config = self.config
        n = config.n_levels + 1
        server_actions: dict[str, Space] = {
            "menu": spaces.Box(-1, 1, (n,)),
            "linear": spaces.Discrete(config.ceilings[-1] + 1),
            "slide": spaces.Discrete(2),
        }
        server = Role(
            name="server",
            count=1,
            observation_space=_box(self._price_range, _unit(n + 3)),
            action_space=server_actions[config.price_mode],
            phase=POSTING,
            opponent="linear_price",
        )
        user = Role(
            name="user",
            count=config.n_users,
            observation_space=_box(self._price_range, config.cost_range, _unit(2)),
            action_space=spaces.Discrete(n + 1),
            phase=REPORTING,
            masked=True,
            opponent="best_response",
        )
        return [server, user]

    @property
    def _price_range(self) -> Floats:
        return np.array([self.config.floors, self.config.ceilings]) / TICKS

    def make_state_space(self) -> spaces.Box:
        n_users = self.config.n_users
        costs = np.tile(self.config.cost_range, n_users)
        return _box(costs, _unit(n_users), self._price_range, _unit(1))

    def make_world(self, n_worlds: int) -> Market:
        return Market(self, n_worlds)

    def make_renderer(self) -> "Renderer[Market]":
        from gtrl_envs.crowdsensing.render import MarketRenderer

        return MarketRenderer(self)

    def hides(self, role: str) -> str | None:
        return "the users' costs" if role == "server" else None

    def make_codec(self, seat: Seat[Market]) -> Codec[Market]:
        if seat.role.name == "user":
            return Margins(seat)
        if self.config.price_mode == "menu":
            raise ValueError(
                "a table needs discrete actions, and a menu is continuous: set price_mode='slide' "
                "(the price is the state) or price_mode='linear' (one state, an action a price)"
            )
        return TopPrice(seat) if self.config.price_mode == "slide" else Codec(seat)

    def action_for(self, prices: ArrayLike) -> Array:
        """The server's action, in menu mode, that posts these P + 1 prices."""
        low, high = self._price_range
        share = (self.config.menu(prices) / TICKS - low) / (high - low)
        return np.asarray(2 * share - 1, np.float32)


def _unit(n: int) -> Floats:
    return np.repeat([[0.0], [1.0]], n, axis=1)


def _box(*ranges: Floats) -> spaces.Box:
    """Columns side by side, each group given as a row of lows over a row of highs."""
    low, high = np.hstack(ranges).astype(np.float32)
    return spaces.Box(low, high)
