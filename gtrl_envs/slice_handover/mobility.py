"""Users that move among the stations, each with a demand."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import DTypeLike

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import table
from gtrl_envs.core.game import Game, Options, Total
from gtrl_envs.slice_handover.channel import Channel
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.rules import SPEED
from gtrl_envs.slice_handover.traffic import Traffic
from gtrl_envs.slice_handover.turnover import TurnoverNetwork

#: What `measure` adds to the usual metrics.
METRICS: Mapping[str, Total] = {"ping_pongs": "sum", "outage": "mean", "demand_met": "mean"}
#: An observed signal is 1 for the strongest station, and 0 from this many dB below it.
SIGNAL_SPAN_DB = 40.0
NOWHERE = -1


class MobileNetwork(TurnoverNetwork):
    """Every link is a candidate, so a user's candidate and its link are one number."""

    def __init__(self, game: Game[SliceHandoverConfig], n_worlds: int, traffic: Traffic) -> None:
        super().__init__(game, n_worlds, traffic)
        config = game.config
        self.channel = Channel(config, n_worlds)
        self.radio, self.demands, self.area = config.radio_capacity, config.demands, config.area
        self.station_of = np.arange(self.n_links) // self.n_slices
        self.ping_pong_rounds = config.ping_pong_rounds
        self.left_station = self.each(self.n_users, int)  # the last that each user left
        self.left_at = self.each(self.n_users, int)  # and in which round
        self.n_served = self.each(dtype=int)  # the users present in the last round

    def user_infos(self) -> dict[str, DTypeLike]:
        grades = dict.fromkeys(("outage", "ping_pong", "demand_met"), bool)
        return {**super().user_infos(), "position": (float, (2,)), **grades}

    def set_start(self, options: Options) -> None:
        positions, (low, high) = np.empty((0, 2)), self.config.area
        if (given := options.get("positions")) is not None:
            positions = table("positions", given, (self.n_users, 2), low, high)
        super().set_start(options)
        self.start_positions = positions

    @inlined
    def home(self, k: int) -> int:
        return int(self.channel.nearest[k])

    @inlined
    def access_rate(self, k: int, candidate: int, link_flows: int) -> float:
        radio = self.channel.efficiency[k, self.station_of[candidate]] * self.radio[candidate]
        alone = min(radio, self.capacity[candidate]) * self.deployed[k, candidate]
        return float(min(alone / link_flows, self.demands[k]))

    @inlined
    def draw_places(self) -> None:
        info = self.user.info
        for k in range(self.n_users):
            self.channel.start(k, info.position[k], self.nature)
            for axis in range(2 if len(self.start_positions) else 0):
                info.position[k, axis] = self.start_positions[k, axis]
            self.left_station[k] = NOWHERE
            info.outage[k] = info.ping_pong[k] = info.demand_met[k] = False

    @inlined
    def travel(self) -> None:
        self.grade()
        for k in range(self.n_users):
            speed = self.settings.value[SPEED]
            self.channel.move(k, self.user.info.position[k], speed, self.nature)

    @inlined
    def grade(self) -> None:
        """Note who had no signal, who got all that it wanted, and who went straight back."""
        info, self.n_served = self.user.info, 0
        for k in range(self.n_users):
            before, now = self.station_of[self.previous[k]], self.station_of[self.current[k]]
            active, recent = self.is_active(k), self.t - self.left_at[k] <= self.ping_pong_rounds
            self.n_served += active
            info.outage[k] = active and self.channel.efficiency[k, now] == 0
            info.demand_met[k] = info.rate[k] >= self.demands[k]
            info.ping_pong[k] = before != now and now == self.left_station[k] and recent
            if before != now or not active:
                self.left_station[k], self.left_at[k] = before if active else NOWHERE, self.t

    @kernel
    def draw_signals(self) -> None:
        info = self.user.info
        for k in range(self.n_users):
            self.channel.receive(k, info.position[k], info.rss_db[k])
            for station in range(info.rss_db.shape[1]):
                info.rss_db[k, station] += self.rss_noise * self.nature.normal()

    @kernel
    def observe(self) -> None:
        self.show_offers()
        self.show_masks()
        for k in range(self.n_users):
            seen, rss = self.user.observation[k, 2 * self.n_candidates :], self.user.info.rss_db[k]
            active, strongest = self.is_active(k), -np.inf
            for signal in rss:
                strongest = max(strongest, signal)
            for station in range(len(rss)):
                seen[station] = active * max(1 - (strongest - rss[station]) / SIGNAL_SPAN_DB, 0.0)
            seen[len(rss)] = active * min(self.demands[k] / self.top_rate, 1.0)

    @kernel
    def write_state(self) -> None:
        self.write_links()
        n_stations, area = len(self.channel.sites), self.area
        for k in range(self.n_users):
            own = self.state[(self.n_users + 1) * self.n_links + k * (n_stations + 2) :]
            for station in range(n_stations):
                own[station] = self.channel.efficiency[k, station]
            for axis in range(2):
                along = self.user.info.position[k, axis] - area[0, axis]
                own[n_stations + axis] = min(max(along / (area[1, axis] - area[0, axis]), 0.0), 1.0)

    @kernel
    def measure(self) -> None:
        info, metrics, served = self.user.info, self.metrics, max(self.n_served, 1)
        metrics[0], metrics[1] = self.info.throughput, self.handovers
        metrics[2], metrics[3] = info.ping_pong.sum(), info.outage.sum() / served
        metrics[4] = 1 - (self.n_served - info.demand_met.sum()) / served
