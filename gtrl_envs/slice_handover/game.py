"""Slice handover, after Qin, Zhao and Feng (2020)."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from gymnasium import spaces

from gtrl_envs.core.codec import Joint
from gtrl_envs.core.game import Game, Role, Seat, Total
from gtrl_envs.slice_handover.codecs import Offers, central_codec
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.mobility import METRICS, MobileNetwork
from gtrl_envs.slice_handover.opponents import A3, Bandwidth, Fixed, LazySaw, Rss, Saw
from gtrl_envs.slice_handover.rules import Network
from gtrl_envs.slice_handover.shared_core import SharedCoreNetwork
from gtrl_envs.slice_handover.traffic import Traffic
from gtrl_envs.slice_handover.turnover import TurnoverNetwork

if TYPE_CHECKING:
    from gtrl_envs.drawing.renderer import Renderer


class SliceHandover(Game[SliceHandoverConfig]):
    """Users share the slices of nearby stations, and pay for each handover."""

    name = "slice_handover"
    Config = SliceHandoverConfig
    control = "user"
    options = ("links", "background", "positions")
    # They lay out the network that users are attached to, or scale what is observed of it.
    fixed = (
        *("n_stations", "n_slices", "n_users", "radio", "core", "shared_core", "coverage"),
        *("max_background", "user_turnover", "stations", "spacing"),
        *("demand", "delay", "delay_limit"),
    )
    scripted: ClassVar = {
        "user": {
            "fixed": Fixed,
            "rss": Rss,
            "bw": Bandwidth,
            "saw": Saw,
            "lazy_saw": LazySaw,
            "a3": A3,
        }
    }
    metrics: Mapping[str, Total] = {"throughput": "sum", "handovers": "sum"}
    shares = ("outage", "demand_met")
    render_fps = 4

    def __init__(self, config: SliceHandoverConfig) -> None:
        super().__init__(config)
        if config.moving:
            self.metrics = {**self.metrics, **METRICS}

    @cached_property
    def traffic(self) -> Traffic:
        return Traffic.of(self.config)

    def make_roles(self) -> list[Role]:
        n_users, n_candidates = self.config.candidates.shape
        signals_and_demand = self.config.moving * (self.config.n_stations + 1)
        user = Role(
            name="user",
            count=n_users,
            observation_space=spaces.Box(0, 1, (2 * n_candidates + signals_and_demand,)),
            action_space=spaces.Discrete(n_candidates),
            masked=True,
            opponent="a3" if self.config.moving else "lazy_saw",
            centre_sees_state=True,
        )
        return [user]

    def make_state_space(self) -> spaces.Box:
        config = self.config
        channels_and_places = config.moving * config.n_users * (config.n_stations + 2)
        size = config.candidates.size + config.capacity.size + channels_and_places
        return spaces.Box(0, 1, (size,))

    def make_world(self, n_worlds: int) -> Network:
        if self.config.moving:
            return MobileNetwork(self, n_worlds, self.traffic)
        if self.config.user_turnover:
            return TurnoverNetwork(self, n_worlds, self.traffic)
        kind = SharedCoreNetwork if self.config.shared_core else Network
        return kind(self, n_worlds, self.traffic)

    def make_codec(self, seat: Seat[Network]) -> Offers:
        return Offers(seat)

    def make_joint_codec(self, seat: Seat[Network]) -> Joint[Network] | None:
        """A controller of only some users sees their observations, and not the state."""
        return central_codec(seat) if len(seat.agents) == self.config.n_users else None

    def make_renderer(self) -> "Renderer[Network]":
        from gtrl_envs.slice_handover.map import MapRenderer
        from gtrl_envs.slice_handover.render import NetworkRenderer

        return (MapRenderer if self.config.moving else NetworkRenderer)(self)
