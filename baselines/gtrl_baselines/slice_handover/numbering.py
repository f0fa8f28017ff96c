"""Numbers the global states that can occur, leaving out undeployed and unreachable links."""

import numpy as np

from gtrl_envs.core.compiler import kernel
from gtrl_envs.jit.struct import Struct
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.rules import Network


class Numbering(Struct):
    """A state is attachment × `n_backgrounds` + background.

    An attachment's digits are each user's rank among its deployed candidates, and a background's
    are the flows on each usable link. The first digit is the most significant.
    """

    def __init__(self, config: SliceHandoverConfig) -> None:
        super().__init__(1)
        self.radix = config.deployed.sum(axis=1)
        self.n_attachments = int(self.radix.prod())
        self.place = self.n_attachments // self.radix.cumprod()
        self.rank_of = config.deployed.cumsum(axis=1) - 1  # (users, candidates)
        self.ranked = np.argsort(~config.deployed, axis=1, stable=True)  # (users, ranks)
        self.links = config.usable_links
        self.levels = config.max_background + 1
        self.n_backgrounds = self.levels ** len(self.links)

    @kernel
    def state(self, world: Network) -> int:
        state = 0
        for k in range(world.n_users):
            state += self.place[k] * self.rank_of[k, world.current[k]]
        for link in self.links:
            state = state * self.levels + world.background[link]
        return state

    @kernel
    def candidate(self, attachment: int, k: int) -> int:
        return int(self.ranked[k, attachment // self.place[k] % self.radix[k]])

    @kernel
    def set_attachment(self, world: Network, attachment: int) -> None:
        world.attached[:] = 0
        for k in range(world.n_users):
            world.current[k] = self.candidate(attachment, k)
            world.attached[world.link(k)] += 1

    @kernel
    def set_background(self, world: Network, background: int) -> None:
        for link in self.links[::-1]:
            background, world.background[link] = divmod(background, self.levels)
