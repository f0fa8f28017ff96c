"""The parameters of anti-jamming."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.config import MAX_CYCLES, Config, choice, custom, real, whole, within
from gtrl_envs.core.settings import Ranges, varying

MAX_CHANNELS, MAX_POWERS, MAX_LINKS = 1024, 64, 10_000
#: The numbers in all the links' spectra together.
MAX_SPECTRA = 2**24
#: Where `World.settings` holds the parameters that can vary.
SENSING_ERROR, HOP_COST, PRIMARY_PROB = range(3)
DBM = "[-150, 60]"
#: Wide enough for any radio, and narrow enough that no efficiency overflows or vanishes.
POSITIVE = "[1e-20, 1e12]"


def _numbers(
    default: tuple[float, ...] | None, interval: str, most: int, doc: str, origin: str
) -> Any:
    def read(value: Any) -> tuple[float, ...]:
        values = list(value) if np.ndim(value) else [value]
        if not 1 <= len(values) <= most:
            raise ValueError
        return tuple(map(within(interval), values))

    return custom(default, f"1 to {most:,} numbers in {interval}", read, doc, origin)


def milliwatts(dbm: float | tuple[float, ...]) -> Floats:
    return np.asarray(10 ** (np.asarray(dbm) / 10))


class AntiJammingConfig(Config):
    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {
        "paper": {"observation": "paper"},
        "two_users": {"n_users": 2},
    }

    channels: int = whole(4, 2, MAX_CHANNELS, "Channels M in the band.", "paper")
    powers_dbm: tuple[float, ...] = _numbers(
        (1.0, 3.0, 6.0), DBM, MAX_POWERS, "A user's power levels, in dBm.", "paper"
    )
    gain_step: float = real(0.2, POSITIVE, "Δ: channel i, from 0, has gain Δ·(i + 1).", "paper")
    gains: tuple[float, ...] | None = _numbers(
        None, POSITIVE, MAX_CHANNELS, "One gain a channel, in place of `gain_step`.", "added"
    )
    bandwidth: float = real(1.0, POSITIVE, "A channel's width W, in MHz.", "paper")
    noise_dbm: float = real(-60.0, DBM, "Noise power, in dBm.", "paper")
    power_cost: float = real(0.02, POSITIVE, "Energy e spent on each milliwatt.", "paper")
    hop_cost: float = real(0.02, "[0, 1e12]", "Energy c spent on a change of channel.", "paper")
    sensing_error: float = real(
        0.1,
        "[0, 1]",
        "Chance that the jammer mistakes a user's channel, or that `drifting_sweep` strays.",
        "paper",
    )
    n_users: int = whole(1, 1, 2, "Radios that the user agent tunes.", "paper")
    n_links: int = whole(
        1, 1, MAX_LINKS, "Independent users, each an agent with one radio.", "added"
    )
    n_beams: int | None = whole(
        None, 1, MAX_CHANNELS, "The jammer's beams J; `n_users` if not given.", "paper"
    )
    jammer_powers_dbm: tuple[float, ...] | None = _numbers(
        None, DBM, MAX_POWERS, "A beam's power levels; the user's if not given.", "paper"
    )
    primary_prob: float = real(
        0.1, "[0, 1)", "Chance that the primary user occupies a slot.", "reconstructed"
    )
    observation: str = choice(
        "markov", ("markov", "paper", "own", "spectrum"), "What the user sees.", "reconstructed"
    )
    history: int = whole(8, 1, 1024, "Slots in the `spectrum` observation.", "added")
    max_cycles: int | None = whole(
        None, 1, MAX_CYCLES, "Slots in an episode; 10,000 if not given, or 50,000 for two.", "paper"
    )
    vary: Ranges | None = varying("sensing_error", "hop_cost", "primary_prob")

    def check(self) -> None:
        if self.n_links > 1 and self.n_users > 1:
            raise ValueError(
                f"n_users must be 1 with n_links={self.n_links}, as each link has one radio"
            )
        size = self.n_links * self.history * self.channels
        if self.observation == "spectrum" and size > MAX_SPECTRA:
            raise ValueError(
                f"n_links × history × channels must be at most {MAX_SPECTRA:,} with "
                f"observation='spectrum', got {size:,}"
            )
        if self.beams > self.channels:
            raise ValueError(
                f"n_beams must be at most channels ({self.channels}), got {self.beams}"
            )
        if self.gains is not None and len(self.gains) != self.channels:
            raise ValueError(
                f"gains must have one value for each of the channels ({self.channels}), "
                f"got {len(self.gains)}"
            )

    def unused(self) -> Mapping[str, str]:
        reasons = {}
        if self.gains is not None:
            reasons["gain_step"] = "beside gains"
        if self.observation != "spectrum":
            reasons["history"] = "unless observation='spectrum'"
        return reasons

    @property
    def radios(self) -> int:
        """Those of all the user agents."""
        return self.n_links * self.n_users

    @property
    def beams(self) -> int:
        return self.n_beams or self.n_users

    @property
    def jammer_actions(self) -> int:
        return int((self.channels * len(self.jammer_powers)) ** self.beams)

    @property
    def slots(self) -> int:
        return self.max_cycles or (10_000 if self.n_users == 1 else 50_000)

    @property
    def channel_gains(self) -> Floats:
        return np.array(self.gains or self.gain_step * np.arange(1, self.channels + 1), float)

    @property
    def user_powers(self) -> Floats:
        """In milliwatts, like `jammer_powers`."""
        return milliwatts(self.powers_dbm)

    @property
    def jammer_powers(self) -> Floats:
        return milliwatts(self.jammer_powers_dbm or self.powers_dbm)
