"""How tables see pursuit. States and actions are relative, so they hold anywhere in the arena."""

import math

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.codec import Codec
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Seat, Team
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.geometry import COMPASS, HEADINGS, UX, UY, nearest_heading, norm
from gtrl_envs.pursuit.scenery import free
from gtrl_envs.pursuit.steering import (
    STAY,
    SWERVES,
    Point,
    along,
    bearing,
    force,
    head_for,
    place_of,
    snap,
)

#: An evader turns by multiples of 30°.
TURNS = 12
PER_TURN = HEADINGS // TURNS

SECTORS, FEELER = 8, 60.0
FEELERS = np.array([-9, 0, 9])
EVADER_CUTS = np.array([40.0, 120.0])
SITUATIONS: int = SECTORS**2 * (len(EVADER_CUTS) + 1) * 2 ** len(FEELERS)

PURSUER_CUTS = np.array([25.0, 45.0, 90.0, 200.0])
#: The angle to a neighbour falls in one of four bins, 50° wide but for the last.
ARCS, PER_ARC = 4, 10
STATIONS = (len(PURSUER_CUTS) + 1) * ARCS**2 * TURNS


@inlined
def sector(turn: int, n_sectors: int) -> int:
    """Which of so many equal sectors, the first centred ahead, a turn in headings falls in."""
    width = HEADINGS // n_sectors
    return (turn + width // 2) % HEADINGS // width


@inlined
def _band(distance: float, cuts: Floats) -> int:
    band = 0
    for cut in cuts:
        band += distance >= cut
    return band


@kernel
def situation(arena: Arena, position: Floats, i: int, heading: int) -> int:
    """An evader's state, given all agents' positions, real or foreseen.

    Its digits: the sectors of the two nearest pursuers, the band of the nearest one's distance,
    and whether scenery is near at −45°, 0° and 45°. A lone pursuer counts twice, and with none in
    sight both count as far behind.
    """
    x, y = place_of(position, i)
    first, second, least, next_least = i, i, math.inf, math.inf
    for k in arena.in_mind(i):
        p = arena.pick(k)
        distance = norm(position[p, 0] - x, position[p, 1] - y) if arena.sees(i, p) else math.inf
        if distance < least:
            first, second, least, next_least = p, first, distance, least
        elif distance < next_least:
            second, next_least = p, distance
    state = 0
    for p in (first, first if second == i else second):
        turn = HEADINGS // 2 if p == i else bearing(position, i, p) - heading
        state = state * SECTORS + sector(turn, SECTORS)
    state = state * (len(EVADER_CUTS) + 1) + _band(least, EVADER_CUTS)
    for feeler in FEELERS:
        k = (heading + feeler) % HEADINGS
        state = 2 * state + (free(arena, x, y, COMPASS[UX, k], COMPASS[UY, k], FEELER) < FEELER)
    return state


@kernel
def turned(
    arena: Arena, position: Floats, i: int, heading: int, turn: int
) -> tuple[int, float, float]:
    """The heading and position that a turn would leave an evader with, if nobody else moved."""
    step = arena.evader_step()
    taken = snap(arena, position, i, (heading + PER_TURN * turn) % HEADINGS, heading, step)
    dx, dy = along(taken, step)
    return heading if taken == STAY else taken, position[i, 0] + dx, position[i, 1] + dy


class Situations(Codec[Arena]):
    """An evader's situation, or one more state once it is captured. Its actions are turns."""

    def __init__(self, seat: Seat[Arena]) -> None:
        super().__init__(seat, SITUATIONS + 1, TURNS)

    @kernel
    def encode(self, world: Arena, i: int) -> int:
        agent = world.n_pursuers + i
        if not world.alive[agent]:
            return SITUATIONS
        return int(situation(world, world.position, agent, world.heading[agent]))

    @kernel
    def decode(self, world: Arena, i: int, action: int) -> None:
        self.veer(world, i, action)

    @inlined
    def veer(self, arena: Arena, e: int, turn: int) -> None:
        i = arena.n_pursuers + e
        head_for(arena, self.team, i, (arena.heading[i] + PER_TURN * turn) % HEADINGS)


@kernel
def swerve(arena: Arena, team: Team, p: int, goal: Point, action: int) -> None:
    """Command a full step, turned from the force that draws a pursuer to a goal."""
    fx, fy = force(arena, p, goal[0], goal[1], True)
    head_for(arena, team, p, (nearest_heading(fx, fy) + SWERVES[action]) % HEADINGS)


@inlined
def band_of(arena: Arena, p: int, evader: int) -> int:
    return _band(arena.apart(p, evader), PURSUER_CUTS)


class Stations(Codec[Arena]):
    """A pursuer's place in the ring round its target. Its actions are swerves.

    The state's digits: the band of its distance, the angles to its neighbours anticlockwise and
    clockwise, and the sector of the target's heading from the pursuer's own bearing. One that
    sees no evader is in the last state, and swerves from its own heading.
    """

    def __init__(self, seat: Seat[Arena]) -> None:
        super().__init__(seat, STATIONS, len(SWERVES))

    @kernel
    def encode(self, world: Arena, i: int) -> int:
        evader = world.watched(i)
        if evader == i:
            return STATIONS - 1
        own, ahead, behind = bearing(world.position, evader, i), HEADINGS, HEADINGS
        for k in world.in_mind(i):
            p = world.pick(k)
            if p != i and world.is_teammate(i, p):
                apart = bearing(world.position, evader, p) - own
                ahead, behind = min(ahead, apart % HEADINGS), min(behind, -apart % HEADINGS)
        state = band_of(world, i, evader)
        for arc in (ahead, behind):
            state = state * ARCS + min(arc // PER_ARC, ARCS - 1)
        return state * TURNS + sector(world.heading[evader] - own, TURNS)

    @kernel
    def decode(self, world: Arena, i: int, action: int) -> None:
        self.veer(world, i, action)

    @inlined
    def veer(self, arena: Arena, p: int, action: int) -> None:
        evader = arena.watched(p)
        (x, y), (dx, dy) = arena.place(evader), along(arena.heading[p], FEELER * (evader == p))
        swerve(arena, self.team, p, (x + dx, y + dy), action)
