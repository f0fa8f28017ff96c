"""Slices whose core network is shared among all their flows, at every station."""

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Game
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.rules import IDLE, Network
from gtrl_envs.slice_handover.traffic import Traffic


class SharedCoreNetwork(Network):
    """A flow gets the lesser of its share of the link and its share of the slice's core."""

    def __init__(self, game: Game[SliceHandoverConfig], n_worlds: int, traffic: Traffic) -> None:
        super().__init__(game, n_worlds, traffic)
        config = game.config
        self.core = np.where(config.shared_core, config.core_capacity, np.inf)
        self.slice_of = np.arange(self.n_links) % self.n_slices  # of a link, or of a candidate
        self.slice_flows = self.each(self.n_slices, int)
        # What the users of each slice, and beyond that of each link, gain if one flow leaves it.
        self.slice_relief = self.each(self.n_slices)
        self.link_relief = self.each(self.n_links)

    @inlined
    def access_rate(self, k: int, candidate: int, link_flows: int) -> float:
        """The user's rate among so many flows on the link, were the core no limit."""
        return float(self.capacity[self.candidates[k, candidate]] / link_flows)

    @inlined
    def rate(self, k: int, candidate: int, link_flows: int, slice_flows: int) -> float:
        core_rate = float(self.core[self.slice_of[candidate]] / slice_flows)
        return min(self.access_rate(k, candidate, link_flows), core_rate)

    @inlined
    def offer(self, k: int, candidate: int, held: int) -> float:
        n = self.slice_of[candidate]
        link_flows = self.flows(self.candidates[k, candidate]) + (candidate != held)
        slice_flows = self.slice_flows[n] + (held == IDLE or self.slice_of[held] != n)
        return self.rate(k, candidate, link_flows, slice_flows)

    @inlined
    def attach(self, k: int, change: int) -> None:
        link = self.link(k)
        self.attached[link] += change
        self.slice_flows[self.slice_of[link]] += change

    @kernel
    def recount(self) -> None:
        self.slice_flows[:] = 0
        for link in range(self.n_links):
            self.slice_flows[self.slice_of[link]] += self.flows(link) * (self.capacity[link] > 0)

    @kernel
    def find_contributions(self, added: Floats) -> None:
        """A user's own rate, less what the others of its link and slice would gain without it."""
        self.slice_relief[:] = 0.0
        self.link_relief[:] = 0.0
        for k in range(self.n_users):
            added[k] = 0.0
            if self.is_active(k):
                link, held = self.link(k), self.current[k]
                n, flows = self.slice_of[link], self.flows(link)
                fewer = max(self.slice_flows[n] - 1, 1)
                core_eased = self.rate(k, held, flows, fewer)
                both_eased = self.rate(k, held, max(flows - 1, 1), fewer)
                self.slice_relief[n] += core_eased - self.user.info.rate[k]
                self.link_relief[link] += both_eased - core_eased
                added[k] = both_eased  # its rate, and its own part of the reliefs taken off below
        for k in range(self.n_users):
            if self.is_active(k):
                link = self.link(k)
                added[k] -= self.slice_relief[self.slice_of[link]] + self.link_relief[link]
