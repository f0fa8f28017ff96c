"""How users walk, and what they then receive from each station."""

import math

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.streams import Stream
from gtrl_envs.jit.struct import Struct
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.sites import NEAREST

#: The distance at which the mean signal is `snr_db`, in metres.
REFERENCE = 100.0
#: From this SINR, 20 dB, a user gets a link's whole radio capacity.
FULL_SINR = 100.0


class Channel(Struct):
    """Users walk from one random waypoint to the next. All stations send at once, on one band."""

    def __init__(self, config: SliceHandoverConfig, n_worlds: int) -> None:
        super().__init__(n_worlds)
        self.sites, self.nearby, self.cell_radius = config.sites, config.nearby, config.cell_radius
        self.snr_db, self.exponent = config.snr_db, config.path_loss_exponent
        self.shadowing_db, self.shadowing_distance = config.shadowing_db, config.shadowing_distance
        self.lowest_sinr = 10 ** (config.outage_db / 10)

        pairs = config.n_users, config.n_stations
        self.waypoint = self.each((config.n_users, 2))
        self.bound_for = self.each(config.n_users, int)  # the station beside the waypoint
        self.shadow = self.each(pairs)  # in standard deviations
        self.efficiency = self.each(pairs)  # the share of a radio's capacity that the user can use
        self.nearest = self.each(config.n_users, int)
        self.power = self.each(config.n_stations)  # at one user, over the noise

    @kernel
    def draw_place(self, place: Floats, station: int, nature: Stream) -> None:
        """Uniform in the disc around a station."""
        site = self.sites[station]
        distance = self.cell_radius * math.sqrt(nature.uniform())
        angle = 2 * math.pi * nature.uniform()
        place[0] = site[0] + distance * math.cos(angle)
        place[1] = site[1] + distance * math.sin(angle)

    @inlined
    def draw_waypoint(self, k: int, nature: Stream) -> None:
        """Near a neighbouring station: walks across the whole map would all crowd its middle."""
        options = self.nearby[self.bound_for[k]]
        self.bound_for[k] = options[nature.below(len(options))]
        self.draw_place(self.waypoint[k], self.bound_for[k], nature)

    @kernel
    def start(self, k: int, position: Floats, nature: Stream) -> None:
        self.bound_for[k] = nature.below(len(self.sites))
        self.draw_place(position, self.bound_for[k], nature)
        self.draw_waypoint(k, nature)
        for station in range(len(self.sites)):
            self.shadow[k, station] = nature.normal()

    @kernel
    def move(self, k: int, position: Floats, speed: float, nature: Stream) -> None:
        """Go towards the waypoint, and no further. Shadowing is forgotten with the distance."""
        dx, dy = self.waypoint[k, 0] - position[0], self.waypoint[k, 1] - position[1]
        ahead = math.sqrt(dx * dx + dy * dy)
        share = speed / ahead if ahead > speed else 1.0
        position[0] += share * dx
        position[1] += share * dy
        if ahead <= speed:
            self.draw_waypoint(k, nature)
        kept = math.exp(-share * ahead / self.shadowing_distance)
        fresh = math.sqrt(1 - kept * kept)
        for station in range(len(self.sites)):
            self.shadow[k, station] = kept * self.shadow[k, station] + fresh * nature.normal()

    @kernel
    def receive(self, k: int, position: Floats, signal_db: Floats) -> None:
        """Fill each station's signal over the noise, and renew the user's efficiencies."""
        total, least = 0.0, np.inf
        for station in range(len(self.sites)):
            dx, dy = self.sites[station, 0] - position[0], self.sites[station, 1] - position[1]
            squared = dx * dx + dy * dy
            if squared < least:
                self.nearest[k], least = station, squared
            loss = 5 * self.exponent * math.log10(max(squared, NEAREST**2) / REFERENCE**2)
            signal_db[station] = self.snr_db - loss + self.shadowing_db * self.shadow[k, station]
            self.power[station] = math.exp(signal_db[station] * (math.log(10) / 10))
            total += self.power[station]
        for station in range(len(self.sites)):
            power = self.power[station]
            self.efficiency[k, station] = self.shannon(power / (total - power + 1))

    @inlined
    def shannon(self, sinr: float) -> float:
        if sinr < self.lowest_sinr:
            return 0.0
        return math.log1p(min(sinr, FULL_SINR)) / math.log1p(FULL_SINR)
