"""The paper's virtual manager, which auctions the evaders to teams of pursuers."""

import math

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.config import NEAREST

TEAM = 3  # the pursuers that a capture in the open needs
PERIOD = 20  # steps between auctions
IDLE = -1


@kernel
def form_teams(arena: Arena) -> None:
    """Give each pursuer a living evader as its target, or `IDLE` if it won none."""
    arena.target[:] = IDLE
    arena.team_size[:] = 0
    if arena.assignment == NEAREST:
        for p in range(arena.n_pursuers):
            arena.target[p] = nearest_opponent(arena, p) - arena.n_pursuers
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


@inlined
def nearest_opponent(arena: Arena, i: int) -> int:
    """The agent index of the nearest living agent of the other role; `i` if there is none."""
    n = arena.n_pursuers
    nearest, least = i, math.inf
    for j in range(n if i < n else 0, len(arena.alive) if i < n else n):
        distance = arena.distance[i, j] if arena.alive[j] else math.inf
        nearest = j if distance < least else nearest
        least = min(least, distance)
    return nearest
