"""The paper's virtual manager, which auctions the evaders to teams of pursuers."""

import math

import numpy as np

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.jit.struct import Struct
from gtrl_envs.pursuit.arena import IDLE, Arena
from gtrl_envs.pursuit.config import NEAREST
from gtrl_envs.pursuit.grid import Grid

TEAM = 3  # the pursuers that a capture in the open needs
PERIOD = 20  # steps between auctions
#: A Dutch auction starts at this distance, and lengthens it by this factor in each round.
FIRST_CALL, NEXT_CALL = 40.0, 1.5


@kernel
def assign(arena: Arena) -> None:
    """Give each pursuer a living evader as its target, or `IDLE` if it won none."""
    arena.target[:] = IDLE
    arena.team_size[:] = 0
    if arena.assignment == NEAREST:
        for p in range(arena.n_pursuers):
            arena.target[p] = arena.nearest_opponent(p) - arena.n_pursuers
        return
    # With too few pursuers, whole teams are sold first. What is left unfilled is then offered
    # once more, seat by seat.
    whole_teams = arena.n_pursuers < TEAM * arena.n_alive
    for seat_by_seat in (not whole_teams, True):
        while _award(arena, seat_by_seat):
            pass


@kernel
def _award(arena: Arena, seat_by_seat: bool) -> bool:
    """Sell one seat to the highest bid. Ties take the lowest pursuer, then the lowest evader."""
    smallest, started = arena.n_pursuers, False
    for e in range(arena.n_evaders):
        if arena.alive[arena.n_pursuers + e]:
            smallest = min(smallest, arena.team_size[e])
            started |= 0 < arena.team_size[e] < TEAM
    fewest, most = int(started and not seat_by_seat), max(TEAM, smallest + 1) - 1
    best, winner, task = -math.inf, IDLE, IDLE
    for p in range(arena.n_pursuers):
        for e in range(arena.n_evaders if arena.target[p] == IDLE else 0):
            if arena.alive[arena.n_pursuers + e] and fewest <= arena.team_size[e] <= most:
                offer = bid(arena, p, e)
                if offer > best:
                    best, winner, task = offer, p, e
    if winner != IDLE:
        arena.target[winner] = task
        arena.team_size[task] += 1
    return winner != IDLE


@inlined
def bid(arena: Arena, p: int, e: int) -> float:
    """Reward plus preference, less the energy to get there; no bid without that energy."""
    cost = arena.distance[p, arena.n_pursuers + e]
    if cost > arena.energy[p]:
        return -math.inf
    return float(arena.task_worth[p, e] - cost)


class DutchAuction(Struct):
    """A crowd's auction. Ranking every bid would be quadratic, so the manager calls out a distance.

    Each free pursuer in turn then takes the nearest seat within it, and the distance grows.
    """

    def __init__(self, n_worlds: int, n_pursuers: int, n_evaders: int, size: float) -> None:
        super().__init__(n_worlds)
        self.lots = Grid(n_worlds, n_evaders, size)
        self.on_sale, self.found = self.each(n_evaders, bool), self.each(n_evaders + 1, np.int32)
        self.bidders = self.each(n_pursuers, np.int32)
        # The size that a team may reach, and how many more teams may be begun.
        self.seats, self.unbegun = self.each(dtype=int), self.each(dtype=int)

    @kernel
    def hold(self, arena: Arena) -> None:
        """Teams are as even as can be, but of three at least. `nearest` sets no limit."""
        n = arena.n_pursuers
        arena.target[:], arena.team_size[:] = IDLE, 0
        if arena.assignment == NEAREST:
            self.sell(arena, n, n)
        else:
            self.sell(arena, max(TEAM, n // arena.n_alive), max(n // TEAM, 1))
            self.sell(arena, self.seats + 1, n)

    @kernel
    def sell(self, arena: Arena, seats: int, n_teams: int) -> None:
        n, bidders, n_bidders, call = arena.n_pursuers, self.bidders, 0, FIRST_CALL
        self.seats, self.unbegun = seats, n_teams
        for p in range(n):
            bidders[n_bidders] = p
            n_bidders += arena.target[p] == IDLE
        while n_bidders and call < 2 * NEXT_CALL * arena.size:
            for e in range(arena.n_evaders):
                self.on_sale[e] = arena.alive[n + e] & self.has_seat(arena, e)
            self.lots.fill(arena.position[n:, 0], arena.position[n:, 1], self.on_sale)
            n_left = 0
            for p in bidders[:n_bidders]:
                bidders[n_left] = p
                n_left += not self.take_seat(arena, p, call)
            n_bidders, call = n_left, call * NEXT_CALL

    @inlined
    def has_seat(self, arena: Arena, e: int) -> bool:
        size = arena.team_size[e]
        return bool((size < self.seats) & ((size > 0) | (self.unbegun > 0)))

    @inlined
    def take_seat(self, arena: Arena, p: int, call: float) -> bool:
        least = call if arena.assignment == NEAREST else min(call, arena.energy[p])
        (x, y), task = arena.place(p), IDLE
        for e in self.found[: self.lots.gather(x, y, least, 0, arena.n_evaders, self.found)]:
            distance = arena.apart(p, arena.n_pursuers + e)
            if distance <= least and self.has_seat(arena, e):
                task, least = e, distance
        if task != IDLE:
            self.unbegun -= arena.team_size[task] == 0
            arena.target[p] = task
            arena.team_size[task] += 1
        return task != IDLE
