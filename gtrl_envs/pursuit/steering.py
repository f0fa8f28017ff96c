"""From where an agent wants to go to its action: the potential field, snapping, and commands."""

import math

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Team
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.geometry import (
    BODY,
    COMPASS,
    HALF_X,
    HALF_Y,
    HEADINGS,
    RADIUS,
    ROUNDING,
    UX,
    UY,
    X,
    Y,
    nearest_heading,
    norm,
    reciprocal,
    slide_to_box,
    slide_to_disc,
)
from gtrl_envs.pursuit.scenery import free

#: In place of a heading, for an agent that does not move.
STAY = -1
#: Snapping turns by at most 120°.
WIDEST_SNAP = 24
#: The gap from which an obstacle starts to push.
INFLUENCE = 80.0
#: The turns from the force that a pursuer chooses among, in headings: 0°, ±25°, ±50° and ±80°.
SWERVES = np.array([0, 5, -5, 10, -10, 16, -16])
#: How far round its target, in radians, a pursuer's goal may lie from its present bearing.
WIDEST_ARC = 0.3
#: From this distance to its target, the speed law takes its weights for when far.
FAR_OFF = 150.0

Point = tuple[float, float]


@inlined
def unit(x: float, y: float) -> tuple[float, float]:
    """The zero vector stays as it is."""
    scale = reciprocal(norm(x, y))
    return x * scale, y * scale


@inlined
def bearing(position: Floats, i: int, j: int) -> int:
    """The heading nearest the direction from agent `i` to agent `j`."""
    return nearest_heading(position[j, 0] - position[i, 0], position[j, 1] - position[i, 1])


@inlined
def nearest_pace(arena: Arena, pace: float) -> float:
    """The fraction of a full step, nearest to this one, that an action can ask for."""
    pace, levels = min(pace, 1.0), arena.speed_levels
    return pace if arena.continuous else float(math.floor(pace * levels + 0.5) / levels)


@kernel
def command(arena: Arena, team: Team, member: int, agent: int, dx: float, dy: float) -> None:
    """Write the action nearest to a displacement in the world's frame, at most a full step.

    `member` is the agent's row in `team`, and `agent` its index among all agents.
    """
    step = arena.full_step(agent)
    pace = nearest_pace(arena, norm(dx, dy) / step) if step > 0 else 0.0
    write_action(arena, team, member, arena.frame[agent], (dx, dy), pace)


@inlined
def write_action(
    arena: Arena, team: Team, member: int, frame: int, way: Point, pace: float
) -> None:
    """The action for a direction and a `nearest_pace`, given the heading of the agent's +x."""
    dx, dy = way
    if arena.continuous:
        (ux, uy), cos, sin = unit(dx, dy), COMPASS[UX, frame], COMPASS[UY, frame]
        team.action[member, 0] = min(max(pace * (ux * cos + uy * sin), -1.0), 1.0)
        team.action[member, 1] = min(max(pace * (uy * cos - ux * sin), -1.0), 1.0)
    else:
        level = int(pace * arena.speed_levels + 0.5)
        team.action[member, 0] = _numbered(level, nearest_heading(dx, dy) - frame)


@inlined
def _numbered(level: int, turn: int) -> int:
    """The discrete action for a level of speed, and a turn from the agent's +x."""
    return 1 + HEADINGS * (level - 1) + turn % HEADINGS if level else 0


@inlined
def along(heading: int, length: float) -> tuple[float, float]:
    """The displacement of this length along a heading, or none for `STAY`."""
    if heading == STAY:
        return 0.0, 0.0
    return COMPASS[UX, heading] * length, COMPASS[UY, heading] * length


@kernel
def take(arena: Arena, team: Team, agent: int, heading: int) -> None:
    """Command a full step along a heading, or `STAY`."""
    member = agent if agent < arena.n_pursuers else agent - arena.n_pursuers
    step = arena.full_step(agent)
    if arena.continuous:
        dx, dy = along(heading, step)
        command(arena, team, member, agent, dx, dy)
    else:
        level = arena.speed_levels if heading != STAY and step > 0 else 0
        team.action[member, 0] = _numbered(level, heading - arena.frame[agent])


@kernel
def is_unobstructed(arena: Arena, position: Floats, i: int, heading: int, length: float) -> bool:
    """Whether a step meets no scenery and no other agent. A pursuer ignores its target."""
    x, y, ux, uy = position[i, 0], position[i, 1], COMPASS[UX, heading], COMPASS[UY, heading]
    n = arena.n_pursuers
    for k in arena.near(x, y, BODY + length, 0, len(position)):
        j = arena.pick(k)
        dx, dy = x - position[j, 0], y - position[j, 1]
        if max(abs(dx), abs(dy)) < BODY + length and j != i and arena.alive[j]:
            ignored = i < n <= j and arena.target[i] == j - n
            if not ignored and slide_to_disc(dx, dy, ux, uy, BODY) < length:
                return False
    return free(arena, x, y, ux, uy, length) >= length


@kernel
def snap(arena: Arena, position: Floats, i: int, wish: int, previous: int, length: float) -> int:
    """The unobstructed heading nearest `wish`, with ties towards `previous`; or else `STAY`.

    `position` holds all agents' positions, real or foreseen.
    """
    side = 1 if (previous - wish) % HEADINGS <= HEADINGS // 2 else -1
    for attempt in range(2 * WIDEST_SNAP + 1):
        turn = (attempt + 1) // 2 * (side if attempt % 2 else -side)
        heading = (wish + turn) % HEADINGS
        if is_unobstructed(arena, position, i, heading, length):
            return heading
    return STAY


@kernel
def head_for(arena: Arena, team: Team, agent: int, wish: int) -> None:
    """Command a full step along the heading that `wish` snaps to."""
    step = arena.full_step(agent)
    take(arena, team, agent, snap(arena, arena.position, agent, wish, arena.heading[agent], step))


@kernel
def force(
    arena: Arena, p: int, goal_x: float, goal_y: float, repelled: bool
) -> tuple[float, float]:
    """F, the improved potential field: a unit pull to the goal, and pushes if `repelled`."""
    position = arena.position
    x, y = position[p, 0], position[p, 1]
    fx, fy = ux, uy = unit(goal_x - x, goal_y - y)
    if not repelled:
        return fx, fy
    if arena.clearance[p] < INFLUENCE:
        way = norm(goal_x - x, goal_y - y)
        for strip in arena.strips(y, INFLUENCE):
            start, stop = arena.stretch(strip, x, INFLUENCE)
            for o in range(start, stop):
                push_x, push_y = _deflection(arena.obstacles, o, x, y, ux, uy, way)
                fx, fy = fx + push_x, fy + push_y
    for k in arena.near(x, y, 2 * BODY, 0, arena.n_pursuers):
        q = arena.pick(k)
        distance = arena.apart(p, q)
        if q != p and distance < 2 * BODY and arena.sees(p, q):
            push = 0.5 * (2 - distance / BODY) ** 2 / distance
            fx, fy = fx + push * (x - position[q, 0]), fy + push * (y - position[q, 1])
    return fx, fy


@inlined
def _deflection(
    obstacles: Floats, o: int, x: float, y: float, ux: float, uy: float, way: float
) -> tuple[float, float]:
    """A near obstacle that lies in the way pushes outwards, and round its nearer side."""
    dx, dy, reach = x - obstacles[X, o], y - obstacles[Y, o], obstacles[ROUNDING, o] + RADIUS
    half_x, half_y = obstacles[HALF_X, o], obstacles[HALF_Y, o]
    out_x, out_y = dx - min(max(dx, -half_x), half_x), dy - min(max(dy, -half_y), half_y)
    w = 1 - (norm(out_x, out_y) - reach) / INFLUENCE
    if w <= 0:
        return 0.0, 0.0
    if slide_to_box(dx, dy, (ux, uy, reciprocal(ux), reciprocal(uy)), half_x, half_y, reach) >= way:
        return 0.0, 0.0
    nx, ny = unit(out_x, out_y)
    around = math.copysign(2 * w, ux * dy - uy * dx)
    return w * w * nx + around * ny, w * w * ny - around * nx


@kernel
def speed_law(arena: Arena, p: int) -> float:
    """α|F| + βd, the multiple of its first speed that a pursuer may go at. It is 1 at the least."""
    i = arena.watched(p)
    if i == p:
        return 1.0
    distance = arena.apart(p, i)
    fx, fy = force(arena, p, arena.position[i, 0], arena.position[i, 1], True)
    weights = arena.speed_weights[int(distance >= FAR_OFF)]
    return float(max(weights[0] * norm(fx, fy) + weights[1] * distance, 1.0))


@inlined
def edge_round(own: Point, wanted: Point, distance: float) -> Point:
    """From an evader, a point inside a pursuer's own, and some way round to a wanted bearing."""
    (bx, by), (nx, ny) = own, wanted
    if bx * nx + by * ny < math.cos(WIDEST_ARC):
        cos, sin = math.cos(WIDEST_ARC), math.copysign(math.sin(WIDEST_ARC), bx * ny - by * nx)
        nx, ny = bx * cos - by * sin, bx * sin + by * cos
    offset = max(BODY, 0.8 * distance)
    return offset * nx, offset * ny


@kernel
def navigate(arena: Arena, team: Team, p: int, goal: tuple[float, float], repelled: bool) -> None:
    """Command a pursuer's full step along the field."""
    fx, fy = force(arena, p, goal[0], goal[1], repelled)
    head_for(arena, team, p, nearest_heading(fx, fy))


@inlined
def place_of(position: Floats, i: int) -> tuple[float, float]:
    return position[i, 0], position[i, 1]
