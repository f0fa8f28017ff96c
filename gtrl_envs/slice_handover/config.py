"""The parameters of slice handover, and the network that they lay out."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np

from gtrl_envs.core.arrays import Array, Bools, Floats, Ints
from gtrl_envs.core.config import Config, choice, custom, flag, max_cycles, real, whole
from gtrl_envs.core.settings import Ranges, varying
from gtrl_envs.slice_handover.readers import MAX_STATIONS, numbers, read_coverage, read_turnover

REWARD_MODES = ("team", "own", "difference")
#: The most candidate links of all users together, and the most entries of the traffic tables.
MAX_ENTRIES = 2**24
CAPACITY_CYCLE = np.array([12.0, 10.0, 8.0])


class SliceHandoverConfig(Config):
    """Link `m·N + n` is slice `n` of station `m`."""

    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {
        "small": {"n_stations": 2, "n_slices": 2, "n_users": 2, "max_background": 2},
        "large": {"n_stations": 12, "n_slices": 3, "n_users": 24},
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
    vary: Ranges | None = varying("handover_cost")

    def unused(self) -> Mapping[str, str]:
        reasons: dict[str, str] = {}
        if not (self.max_background or self.user_turnover):
            idle = "with max_background=0 and no user_turnover"
            reasons |= dict.fromkeys(("arrival_rate", "departure_rate"), idle)
        if self.n_users == 1:
            reasons["reward_mode"] = "with one user, whose reward is the team's"
        if self.deployed.sum(axis=1).max() == 1:
            reasons["handover_cost"] = "where no user has a second link"
        return reasons

    def check(self) -> None:
        for name, sizes in {
            "radio": ("n_stations", "n_slices"),
            "core": ("n_slices",),
            "arrival_rate": ("n_stations",),
            "departure_rate": ("n_stations",),
            "coverage": ("n_users",),
        }.items():
            shape = np.shape(getattr(self, name))
            if shape and shape[: len(sizes)] != tuple(getattr(self, size) for size in sizes):
                wanted = " and ".join(f"{size}={getattr(self, size)}" for size in sizes)
                raise ValueError(f"{name} has shape {shape}, which does not fit {wanted}")
        n_candidates = self.reach.size * self.n_slices
        for product, entries in {
            "n_users × n_slices × the stations in a row of coverage": n_candidates,
            "n_stations × (max_background + 1)²": self.n_stations * (self.max_background + 1) ** 2,
        }.items():
            if entries > MAX_ENTRIES:
                raise ValueError(f"{product} is {entries:,}; the limit is {MAX_ENTRIES:,}")
        if self.reach.max() >= self.n_stations:
            raise ValueError(
                f"coverage names station {self.reach.max()}, "
                f"but n_stations={self.n_stations} and they count from 0"
            )
        if (stranded := np.flatnonzero(~self.deployed.any(axis=1))).size:
            raise ValueError(
                f"radio is 0 on every link in the coverage of user_{stranded[0]}, "
                f"stations {self.reach[stranded[0]].tolist()}"
            )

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
        """`(users, stations in reach)`, home first: `coverage`, or else the ring."""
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
        return self.capacity[self.candidates] > 0

    @cached_property
    def usable_links(self) -> Ints:
        """The deployed links whose traffic can affect a user: those in reach, or on its core."""
        if self.shared_core:
            return np.flatnonzero(self.capacity)
        return np.unique(self.candidates[self.deployed])
