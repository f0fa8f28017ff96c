"""Who is joined to whom in a running world: the network as given, or one whose edges move."""

import numpy as np

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.streams import Stream
from gtrl_envs.jit.struct import Struct
from gtrl_envs.network_dilemma.network import Network


class Wiring(Struct):
    """Node `i` is joined to `neighbours[offsets[i]:offsets[i + 1]]`, alike in all worlds."""

    def __init__(self, n_worlds: int, network: Network) -> None:
        super().__init__(n_worlds)
        self.offsets, self.neighbours = network.offsets, network.neighbours

    @inlined
    def count(self, i: int) -> int:
        """The node's neighbours."""
        return int(self.offsets[i + 1]) - int(self.offsets[i])

    @inlined
    def restore(self) -> None:
        """Go back to the network as given."""

    @inlined
    def turn_over(self, share: float, stream: Stream) -> None:
        """Pick this share of the edges, on average, to be moved."""


class Rewiring(Wiring):
    """Edges trade ends in pairs, so each node keeps its degree, and with it its spaces.

    An arc is a place in `neighbours`, and its twin is the same edge seen from the other end.
    """

    def __init__(self, n_worlds: int, network: Network) -> None:
        super().__init__(n_worlds, network)
        self.given = network.neighbours
        self.given_twins = np.argsort(self.given, kind="stable").astype(np.uint32)
        self.neighbours = self.each(len(self.given), np.uint32)
        self.twins = self.each(len(self.given), np.uint32)

    @kernel
    def restore(self) -> None:
        for arc in range(len(self.given)):
            self.neighbours[arc], self.twins[arc] = self.given[arc], self.given_twins[arc]

    @kernel
    def turn_over(self, share: float, stream: Stream) -> None:
        n_arcs = len(self.given)
        for _ in range(int(share * n_arcs / 4 + stream.uniform())):
            self.trade(stream.below(n_arcs), stream.below(n_arcs))

    @inlined
    def trade(self, ab: int, cd: int) -> None:
        """Turn a–b and c–d into a–d and c–b, unless that would make a loop or a double edge."""
        neighbours, twins = self.neighbours, self.twins
        ba, dc = twins[ab], twins[cd]
        a, b, c, d = neighbours[ba], neighbours[ab], neighbours[dc], neighbours[cd]
        if a != d and c != b and not self.joined(a, d) and not self.joined(c, b):
            neighbours[ab], neighbours[dc], neighbours[cd], neighbours[ba] = d, a, b, c
            twins[ab], twins[dc], twins[cd], twins[ba] = dc, ab, ba, cd

    @inlined
    def joined(self, i: int, j: int) -> bool:
        if self.count(i) > self.count(j):  # never search a hub
            i, j = j, i
        found = False
        for arc in range(self.offsets[i], self.offsets[i + 1]):
            found |= self.neighbours[arc] == j
        return found
