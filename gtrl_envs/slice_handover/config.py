"""The parameters of slice handover, and the network that they lay out."""

import math
import reprlib
from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from gtrl_envs.core.arrays import Array, Bools, Floats, Ints
from gtrl_envs.core.config import Config, checked, choice, custom, flag, max_cycles, real, whole
from gtrl_envs.core.settings import Ranges, varying
from gtrl_envs.slice_handover.readers import MAX_STATIONS, numbers, read_coverage, read_turnover
from gtrl_envs.slice_handover.sites import hexagonal, neighbourhoods, read_stations, usual_spacing

REWARD_MODES = ("team", "own", "difference")
#: The most candidate links of all users together, and the most entries of the traffic tables.
MAX_ENTRIES = 2**24
CAPACITY_CYCLE = np.array([12.0, 10.0, 8.0])
DEMAND_CYCLE, DELAY_CYCLE = np.array([4.0, 2.0]), np.array([50.0, 10.0])
STATIONS = "rows of x and y in metres, or a CSV file with columns x and y, or lat and lon"
#: The parameters that only moving users have.
MOBILITY = (
    *("stations", "spacing", "snr_db", "path_loss_exponent", "shadowing_db", "shadowing_distance"),
    *("outage_db", "demand", "delay", "delay_limit", "ping_pong_rounds"),
)


class SliceHandoverConfig(Config):
    """Link `m·N + n` is slice `n` of station `m`."""

    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {
        "small": {"n_stations": 2, "n_slices": 2, "n_users": 2, "max_background": 2},
        "large": {"n_stations": 12, "n_slices": 3, "n_users": 24},
        "city": {"n_stations": 7, "n_users": 21, "radio": 24, "core": 24, "speed": 15},
        "paper": {
            "shared_core": True,
            "user_turnover": 1,
            "max_background": 0,
            "n_users": 8,
            "arrival_rate": 0.3,
            "core": 24,
        },
    }

    n_stations: int = whole(3, 2, MAX_STATIONS, "Base stations, M.", "reconstructed")
    n_slices: int = whole(2, 1, 64, "Network slices, N.", "reconstructed")
    n_users: int = whole(4, 1, 1_000_000, "Users that choose a link, K.", "reconstructed")
    radio: float | Floats | None = custom(
        None,
        "a number in [0, 1e12], or a row for each station with one for each slice",
        numbers("[0, 1e12]", 0, 2),
        "Radio capacity of each link; 0 where a slice is not deployed. "
        "By default 12, 10 or 8 as (m + n) mod 3 is 0, 1 or 2.",
        "reconstructed",
    )
    core: float | Floats | None = custom(
        None,
        "a number in (0, 1e12], or one for each slice",
        numbers("(0, 1e12]", 0, 1),
        "Capacity of a slice's core network: for each of its links or, with `shared_core`, for "
        "all together. By default 12, 10, 8, 12, ...",
        "reconstructed",
    )
    shared_core: bool = flag(
        False, "All flows of a slice, at every station, share its core equally.", "paper"
    )
    coverage: Ints | None = custom(
        None,
        "a row of different stations for each user, all rows of one length",
        read_coverage,
        "The stations in a user's reach, home first. By default k mod M and (k + 1) mod M.",
        "reconstructed",
    )
    arrival_rate: float | Floats = custom(
        0.1,
        "a number in [0, 1e6], or one for each station",
        numbers("[0, 1e6]", 0, 1),
        "λ, the mean number of background flows that join a link in a round.",
        "reconstructed",
    )
    departure_rate: float | Floats = custom(
        0.1,
        "a number in [1e-9, 1e6], or one for each station",
        numbers("[1e-9, 1e6]", 0, 1),
        "μ: a background flow outlasts a round with probability exp(−μ).",
        "reconstructed",
    )
    max_background: int = whole(
        3, 0, 1000, "B, the most background flows on a link.", "reconstructed"
    )
    user_turnover: float = custom(
        0.0,
        "true, false or a number in [0, 1e6]",
        read_turnover,
        "Users arrive and leave too, at this multiple of their station's λ and μ. True is 1.",
        "paper",
    )
    handover_cost: float = real(1.0, "[0, 1e12]", "Kc, paid for changing link.", "reconstructed")
    rss_noise_db: float = real(
        2.0, "[0, 1000]", "Standard deviation of received signal strength, in dB.", "reconstructed"
    )
    reward_mode: str = choice(
        "team", REWARD_MODES, "What a user is paid. The paper has only `team`.", "added"
    )
    max_cycles: int = max_cycles(100, "reconstructed")

    speed: float | None = real(
        None, "[0, 1e4]", "Metres that a user moves in a round. Even 0 puts it on a map.", "added"
    )
    stations: Floats | None = custom(
        None, STATIONS, read_stations, "Their places. By default a hexagonal grid.", "added"
    )
    spacing: float = real(500.0, "[10, 1e6]", "Metres between the grid's stations.", "added")
    snr_db: float = real(30.0, "[-100, 200]", "Mean signal over noise at 100 m, in dB.", "added")
    path_loss_exponent: float = real(3.76, "[1, 10]", "η: power falls as distance^−η.", "added")
    shadowing_db: float = real(8.0, "[0, 50]", "Standard deviation of shadowing, in dB.", "added")
    shadowing_distance: float = real(
        50.0, "(0, 1e9]", "Metres over which shadowing's correlation falls to 1/e.", "added"
    )
    outage_db: float = real(-6.0, "[-100, 100]", "Below this SINR a link gives nothing.", "added")
    demand: float | Floats | None = custom(
        None,
        "a number in (0, 1e12], or one for each user",
        numbers("(0, 1e12]", 0, 1),
        "The rate that a user wants, and the most that it takes. By default 4, 2, 4, ...",
        "added",
    )
    delay: Floats | None = custom(
        None,
        "a number in [0, 1e12] for each slice",
        numbers("[0, 1e12]", 1),
        "A slice's delay, in ms. By default 50, 10, 50, ...",
        "added",
    )
    delay_limit: float | Floats | None = custom(
        None,
        "a number in [0, inf], or one for each user",
        numbers("[0, inf]", 0, 1),
        "A user cannot use a slice with more delay. By default even users can use any, and odd "
        "ones only the quickest.",
        "added",
    )
    ping_pong_rounds: int = whole(
        5, 1, 10**9, "A return to the station left at most this long ago is a ping-pong.", "added"
    )
    vary: Ranges | None = varying("handover_cost", "speed")

    @classmethod
    def of(cls, preset: str | None = None, **values: object) -> Self:
        """A table of stations says how many there are."""
        if values.get("stations") is not None:
            values["stations"] = sites = checked(
                "stations", values["stations"], STATIONS, read_stations
            )
            values.setdefault("n_stations", len(sites))
        return super().of(preset, **values)

    def unused(self) -> Mapping[str, str]:
        reasons: dict[str, str] = {}
        if not (self.max_background or self.user_turnover):
            idle = "with max_background=0 and no user_turnover"
            reasons |= dict.fromkeys(("arrival_rate", "departure_rate"), idle)
        if self.n_users == 1:
            reasons["reward_mode"] = "with one user, whose reward is the team's"
        if self.deployed.sum(axis=1).max() == 1:
            reasons["handover_cost"] = "where no user has a second link"
        if not self.moving:
            return reasons | dict.fromkeys(MOBILITY, "unless `speed` is set")
        reasons["coverage"] = "with `speed`, as every station is then in reach"
        if self.stations is not None:
            reasons["spacing"] = "where `stations` gives the places"
        if not self.shadowing_db or (self.speed == 0 and "speed" not in (self.vary or ())):
            reasons["shadowing_distance"] = "with shadowing_db=0 or speed=0"
        return reasons

    def check(self) -> None:
        for name, sizes in {
            "radio": ("n_stations", "n_slices"),
            "core": ("n_slices",),
            "arrival_rate": ("n_stations",),
            "departure_rate": ("n_stations",),
            "coverage": ("n_users",),
            "stations": ("n_stations",),
            "demand": ("n_users",),
            "delay": ("n_slices",),
            "delay_limit": ("n_users",),
        }.items():
            shape = np.shape(getattr(self, name))
            if shape and shape[: len(sizes)] != tuple(getattr(self, size) for size in sizes):
                wanted = " and ".join(f"{size}={getattr(self, size)}" for size in sizes)
                raise ValueError(f"{name} has shape {shape}, which does not fit {wanted}")
        n_candidates = self.reach.size * self.n_slices
        for product, entries in {
            "n_users × n_slices × the stations in a user's reach": n_candidates,
            "n_stations × (max_background + 1)²": self.n_stations * (self.max_background + 1) ** 2,
        }.items():
            if entries > MAX_ENTRIES:
                raise ValueError(f"{product} is {entries:,}; the limit is {MAX_ENTRIES:,}")
        if self.reach.max() >= self.n_stations:
            raise ValueError(
                f"coverage names station {self.reach.max()}, "
                f"but n_stations={self.n_stations} and they count from 0"
            )
        for k in np.flatnonzero(~self.deployed.any(axis=1)):
            if self.capacity[self.candidates[k]].any():
                raise ValueError(f"every deployed slice has more delay than user_{k}'s delay_limit")
            raise ValueError(
                f"radio is 0 on every link in the coverage of user_{k}, "
                f"stations {reprlib.repr(self.reach[k].tolist())}"
            )

    @property
    def moving(self) -> bool:
        """Whether users and stations have places."""
        return self.speed is not None or "speed" in (self.vary or ())

    @cached_property
    def radio_capacity(self) -> Floats:
        """`(links,)`"""
        m, n = np.indices((self.n_stations, self.n_slices))
        radio = CAPACITY_CYCLE[(m + n) % 3] if self.radio is None else self.radio
        return np.broadcast_to(radio, m.shape).flatten()

    @cached_property
    def core_capacity(self) -> Floats:
        """`(slices,)`"""
        return np.resize(CAPACITY_CYCLE if self.core is None else self.core, self.n_slices)

    @cached_property
    def capacity(self) -> Floats:
        """`(links,)`: the tighter of the radio's limit and the core's."""
        return np.minimum(self.radio_capacity, np.tile(self.core_capacity, self.n_stations))

    @cached_property
    def reach(self) -> Ints:
        """`(users, stations in reach)`, home first: `coverage`, the ring, or on a map all."""
        if self.moving:
            return np.broadcast_to(np.arange(self.n_stations), (self.n_users, self.n_stations))
        if self.coverage is not None:
            return self.coverage
        return (np.arange(self.n_users)[:, None] + np.arange(2)) % self.n_stations

    @cached_property
    def candidates(self) -> Ints:
        """`(users, candidates)`: the link behind each action, in ascending order."""
        links: Array = np.sort(self.reach)[..., None] * self.n_slices + np.arange(self.n_slices)
        return links.reshape(self.n_users, -1)

    @cached_property
    def deployed(self) -> Bools:
        """`(users, candidates)`: the action masks."""
        masks = self.capacity[self.candidates] > 0
        if not self.moving:
            return masks
        by_slice = np.resize(DELAY_CYCLE if self.delay is None else self.delay, self.n_slices)
        delays = np.tile(by_slice, self.n_stations)
        usual = [np.inf, delays.min(where=self.capacity > 0, initial=np.inf)]
        limits = np.resize(usual if self.delay_limit is None else self.delay_limit, self.n_users)
        return np.asarray(masks & (delays <= limits[:, None]))

    @cached_property
    def usable_links(self) -> Ints:
        """The deployed links whose traffic can affect a user: those in reach, or on its core."""
        if self.shared_core:
            return np.flatnonzero(self.capacity)
        return np.unique(self.candidates[self.deployed])

    @cached_property
    def demands(self) -> Floats:
        """`(users,)`, on a map."""
        return np.resize(DEMAND_CYCLE if self.demand is None else self.demand, self.n_users)

    @cached_property
    def top_rate(self) -> float:
        """The most that any user could get, of which observed offers are shares."""
        return float(min(self.capacity.max(), self.demands.max() if self.moving else np.inf))

    @cached_property
    def sites(self) -> Floats:
        """`(stations, 2)`, on a map."""
        return hexagonal(self.n_stations, self.spacing) if self.stations is None else self.stations

    @cached_property
    def nearby(self) -> Ints:
        """`(stations, up to 7)`: the cells to which a user may walk from each."""
        return neighbourhoods(self.sites)

    @cached_property
    def cell_radius(self) -> float:
        """From a station to its cell's corners, were the cells hexagons."""
        return (self.spacing if self.stations is None else usual_spacing(self.sites)) / math.sqrt(3)

    @cached_property
    def area(self) -> Floats:
        """The lowest x and y that a user can reach, above the highest."""
        low, high = self.sites.min(axis=0), self.sites.max(axis=0)
        return np.array([low - self.cell_radius, high + self.cell_radius])
