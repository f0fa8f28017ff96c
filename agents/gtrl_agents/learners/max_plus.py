"""Max-plus: agents on a graph find a good joint action by passing messages along its edges."""

import math

import numpy as np

from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.jit.struct import Struct

#: Messages have settled once none moves by more than this.
SETTLED = 1e-12


def leaves_first(n_agents: int, edges: Ints) -> Ints:
    """The edges, ordered and turned so that in a forest each runs from a child to its parent.

    An agent's edge to its parent then comes after all those from its children.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    graph = csr_array((np.ones(len(edges)), tuple(edges.T)), (n_agents, n_agents))
    place = np.argsort(reverse_cuthill_mckee(graph))  # a breadth-first search, backwards
    turned = np.where((place[edges[:, 0]] < place[edges[:, 1]])[:, None], edges, edges[:, ::-1])
    return turned[np.argsort(place[turned[:, 0]], kind="stable")]


class MaxPlus(Struct):
    """Seeks the actions that maximise the sum of `tables[e, a_i, a_j]` over edges `e = (i, j)`.

    After `propagate`, `belief[i, a]` is the sum of the messages that `i` holds for action `a`. On
    a forest that is, up to a constant for each agent, the best total in which `i` plays `a`, and
    one sweep finds it. On a graph with cycles it is an estimate.
    """

    def __init__(self, n_worlds: int, n_agents: int, edges: Ints, n_actions: int, sweeps: int):
        """`self.edges` holds `edges` in the order, and with the ends, that `tables` follows."""
        super().__init__(n_worlds)
        self.edges = leaves_first(n_agents, edges).astype(np.uint32)
        self.n_actions, self.sweeps = n_actions, sweeps
        self.tables = self.each((len(edges), n_actions, n_actions))
        self.messages = self.each((len(edges), 2, n_actions))  # by edge, and the end that receives
        self.belief = self.each((n_agents, n_actions))
        self.draft = self.each(n_actions)

    @kernel
    def propagate(self) -> None:
        """From zero messages, sweep inwards and back out until they settle or sweeps run out."""
        if self.n_actions == 2:  # as a constant it unrolls the inner loops
            self.iterate(2)
        else:
            self.iterate(self.n_actions)

    @inlined
    def iterate(self, n_actions: int) -> None:
        self.messages[:] = 0.0
        self.belief[:] = 0.0
        for _ in range(self.sweeps):
            change = 0.0
            for edge in range(len(self.edges)):
                change = max(change, self.send(edge, 1, n_actions))
            for edge in range(len(self.edges) - 1, -1, -1):
                change = max(change, self.send(edge, 0, n_actions))
            if change <= SETTLED:
                break

    @inlined
    def send(self, edge: int, end: int, n_actions: int) -> float:
        """u_ij(a_j) = max over a_i of f_ij(a_i, a_j) + Σ_{l≠j} u_li(a_i), less its mean.

        `j` is this `end` of the edge. Actions that its table treats alike go through the same
        arithmetic, so their tie stays exact. Returns how far the message moved.
        """
        i, j = self.edges[edge, 1 - end], self.edges[edge, end]
        total = 0.0
        for a_j in range(n_actions):
            best = -math.inf
            for a_i in range(n_actions):
                joint = self.tables[edge, a_i, a_j] if end else self.tables[edge, a_j, a_i]
                from_others = self.belief[i, a_i] - self.messages[edge, 1 - end, a_i]
                best = max(best, joint + from_others)
            self.draft[a_j] = best
            total += best
        change = 0.0
        for a_j in range(n_actions):
            message = self.draft[a_j] - total / n_actions
            step = message - self.messages[edge, end, a_j]
            self.messages[edge, end, a_j] = message
            self.belief[j, a_j] += step
            change = max(change, abs(step))
        return change
