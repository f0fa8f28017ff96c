"""Numbers the global states that can occur, leaving out undeployed and unreachable links."""

import numpy as np

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.digits import digit_of, place_values
from gtrl_envs.jit.struct import Struct
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.rules import IDLE, Network


class Numbering(Struct):
    """A state is attachment × `n_backgrounds` + background.

    An attachment's digits are each user's rank among its deployed candidates or, for an idle slot,
    one more than the last. A background's are the flows on each usable link.
    """

    def __init__(self, config: SliceHandoverConfig) -> None:
        super().__init__(1)
        self.choices = config.deployed.sum(axis=1)
        self.radix = self.choices + (config.user_turnover > 0)
        self.n_attachments = int(self.radix.prod())
        self.place = place_values(self.radix.tolist())
        self.rank_of = config.deployed.cumsum(axis=1) - 1  # (users, candidates)
        self.ranked = np.argsort(~config.deployed, axis=1, stable=True)  # (users, ranks)
        self.links = config.usable_links
        self.levels = config.max_background + 1
        self.n_backgrounds = self.levels ** len(self.links)
        self.link_place = place_values([self.levels] * len(self.links))

    @inlined
    def rank(self, k: int, candidate: int) -> int:
        return int(self.choices[k] if candidate == IDLE else self.rank_of[k, candidate])

    @kernel
    def state(self, world: Network) -> int:
        state = 0
        for k in range(world.n_users):
            state += self.place[k] * self.rank(k, world.held(k))
        for link in self.links:
            state = state * self.levels + world.background[link]
        return state

    @kernel
    def candidate(self, attachment: int, k: int) -> int:
        rank = digit_of(attachment, self.place[k], self.radix[k])
        return int(self.ranked[k, rank]) if rank < self.choices[k] else IDLE

    @kernel
    def set_attachment(self, world: Network, attachment: int) -> None:
        world.attached[:] = 0
        for k in range(world.n_users):
            world.place(k, self.candidate(attachment, k))

    @kernel
    def set_background(self, world: Network, background: int) -> None:
        for d, link in enumerate(self.links):
            world.background[link] = digit_of(background, self.link_place[d], self.levels)
        world.recount()
