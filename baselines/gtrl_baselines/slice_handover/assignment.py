"""The attachment that earns most in this round alone, at any size.

What a link carries is concave in its users, so its j-th user fills a slot worth f(j) − f(j − 1),
and the round is an assignment of users to slots. This is the Hungarian method, with all slots of
a link as one node. A search therefore visits only nearby links, where a dense solver would need
a matrix of all users by all slots.
"""

import math

import numpy as np

from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config, flag
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.rules import Network, marginal

#: This share of the largest capacity is added to a handover's cost, so that ties stay put.
TIE = 1e-12
UNPLACED = -1


def is_assignable(config: SliceHandoverConfig) -> bool:
    """Whether what a link carries depends only on how many users it has."""
    return not (config.shared_core or config.moving)


def covered_links(config: SliceHandoverConfig) -> tuple[Ints, Ints, Ints]:
    """Users and their candidates in the order of links, and where each link's begin and end."""
    order = np.argsort(config.candidates, axis=None, stable=True)
    users, candidates = np.divmod(order, config.candidates.shape[1])
    edges = np.searchsorted(config.candidates.flat[order], np.arange(len(config.capacity) + 1))
    return users, candidates, edges


class AssignmentParams(Config):
    ignore_cost: bool = flag(False, "Maximise throughput, which then bounds every policy's return.")


class Assignment(Player[Network, AssignmentParams]):
    """Maximise the team reward of each round, with no thought for the next.

    Users are placed one at a time, each by the cheapest chain of displacements that ends in a free
    slot. Prices keep every placed user on a link that minimises its own cost plus price, which
    makes all steps of a chain non-negative, as Dijkstra's search needs.
    """

    Params = AssignmentParams

    def setup(self, seat: Seat[Network], params: AssignmentParams) -> None:
        config = seat.world.config
        if not is_assignable(config):
            raise ValueError(
                "assignment needs each link's rate to depend only on its own load, which "
                "shared_core and speed rule out; `lazy_saw` works in every game"
            )
        n_links = len(config.capacity)
        self.heeds_cost = not params.ignore_cost
        # Link l is in the reach of covered[first_covered[l] : first_covered[l + 1]].
        self.covered, _, self.first_covered = covered_links(config)

        self.placed = self.each(config.n_users, int)  # each user's candidate so far
        self.filled = self.each(n_links, int)
        self.price = self.each(n_links)
        self.distance = self.each(n_links)
        self.entrant = self.each((n_links, 2), int)  # the user and candidate that lead to a link
        self.reached = self.each(n_links, int)  # settled links first, then the frontier
        self.settled = self.each(n_links, bool)
        self.n_reached = self.each(dtype=int)

    @kernel
    def act(self, world: Network) -> None:
        self.placed[:] = UNPLACED
        self.filled[:] = 0
        self.distance[:] = math.inf
        for link in range(world.n_links):
            self.price[link] = -self.next_slot(world, link)
        for k in range(world.n_users):
            if world.is_active(k):
                self.displace(world, self.search(world, k))
        for k in self.agents:
            self.team.action[k, 0] = self.placed[k] if world.is_active(k) else 0

    @inlined
    def next_slot(self, world: Network, link: int) -> float:
        return marginal(world.capacity[link], self.filled[link] + 1, world.background[link])

    @inlined
    def outlay(self, world: Network, k: int, candidate: int) -> float:
        cost = self.heeds_cost * world.handover_cost() + TIE * world.top_rate
        fee = cost * (candidate != world.current[k])
        return float(fee + self.price[world.candidates[k, candidate]])

    @kernel
    def search(self, world: Network, newcomer: int) -> int:
        """The link whose free slot ends the newcomer's cheapest chain. Updates the prices."""
        self.n_reached = n_settled = 0
        self.offer_moves(world, newcomer, 0.0)
        end, shortest = 0, math.inf
        while n_settled < self.n_reached:
            link = self.nearest(n_settled)
            if self.distance[link] >= shortest:
                break
            self.settled[link] = True
            n_settled += 1
            length = self.distance[link] - self.next_slot(world, link) - self.price[link]
            if length < shortest:
                end, shortest = link, length
            if self.distance[link] < shortest:
                self.evict(world, link)
        for link in self.reached[: self.n_reached]:
            self.price[link] += max(shortest - self.distance[link], 0.0)
            self.distance[link], self.settled[link] = math.inf, False
        return end

    @inlined
    def nearest(self, n_settled: int) -> int:
        """Bring the frontier's nearest link to its front."""
        reached, best = self.reached, n_settled
        for place in range(n_settled + 1, self.n_reached):
            best = place if self.distance[reached[place]] < self.distance[reached[best]] else best
        reached[n_settled], reached[best] = reached[best], reached[n_settled]
        return int(reached[n_settled])

    @inlined
    def evict(self, world: Network, link: int) -> None:
        """Extend the chain by each user that could make room on this link."""
        for k in self.covered[self.first_covered[link] : self.first_covered[link + 1]]:
            held = self.placed[k]
            if held != UNPLACED and world.candidates[k, held] == link:
                self.offer_moves(world, k, self.distance[link] - self.outlay(world, k, held))

    @kernel
    def offer_moves(self, world: Network, k: int, so_far: float) -> None:
        for candidate in range(world.n_candidates):
            link = world.candidates[k, candidate]
            length = so_far + self.outlay(world, k, candidate)
            if world.capacity[link] > 0 and not self.settled[link] and length < self.distance[link]:
                if self.distance[link] == math.inf:
                    self.reached[self.n_reached] = link
                    self.n_reached += 1
                self.distance[link] = length
                self.entrant[link, 0], self.entrant[link, 1] = k, candidate

    @inlined
    def displace(self, world: Network, link: int) -> None:
        """Move each user of the chain that ends at this link, back to the newcomer."""
        self.filled[link] += 1
        while True:
            k, candidate = self.entrant[link, 0], self.entrant[link, 1]
            held, self.placed[k] = self.placed[k], candidate
            if held == UNPLACED:
                return
            link = world.candidates[k, held]
