"""Questions about walls and obstacles: how near they are, and how far a disc can slide."""

from typing import Any

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.pursuit.geometry import (
    HALF_X,
    HALF_Y,
    PER_X,
    PER_Y,
    RADIUS,
    ROUNDING,
    UX,
    UY,
    X,
    Y,
    gap_to,
    reciprocal,
    slide_to_box,
    slide_to_disc,
    slide_to_wall,
)


@inlined
def to_walls(arena: Any, x: float, y: float) -> float:
    return float(min(x, y, arena.size - x, arena.size - y))


@kernel
def clearance(arena: Any, x: float, y: float) -> float:
    """The gap between a disc here and the nearest wall or obstacle."""
    gap = to_walls(arena, x, y)
    for o in range(arena.obstacles.shape[1]):
        gap = min(gap, gap_to(arena.obstacles, o, x, y))
    return gap - RADIUS


@kernel
def free(arena: Any, x: float, y: float, ux: float, uy: float, cap: float) -> float:
    """How far, up to `cap`, a disc slides along a unit vector before it touches scenery."""
    u, obstacles = (ux, uy, reciprocal(ux), reciprocal(uy)), arena.obstacles
    cap = min(cap, slide_to_wall(x, u[PER_X], arena.size), slide_to_wall(y, u[PER_Y], arena.size))
    for o in range(obstacles.shape[1]):
        dx, dy, reach = x - obstacles[X, o], y - obstacles[Y, o], obstacles[ROUNDING, o] + RADIUS
        half_x, half_y = obstacles[HALF_X, o], obstacles[HALF_Y, o]
        if max(abs(dx) - half_x, abs(dy) - half_y) < reach + cap:
            cap = min(cap, slide_to_box(dx, dy, u, half_x, half_y, reach))
    return cap


@kernel
def scan(arena: Any, x: float, y: float, fan: Floats, cap: float, distances: Floats) -> float:
    """`free` along every direction of a fan, into `distances`. Returns the clearance."""
    obstacles, near, size = arena.obstacles, arena.near, arena.size
    # Listing the obstacles in reach takes no branch, and so no misprediction.
    n_near, nearest = 0, to_walls(arena, x, y)
    for o in range(obstacles.shape[1]):
        gap = gap_to(obstacles, o, x, y)
        nearest = min(nearest, gap)
        near[n_near] = o
        n_near += gap < cap + RADIUS
    for k in range(fan.shape[1]):
        walls = min(slide_to_wall(x, fan[PER_X, k], size), slide_to_wall(y, fan[PER_Y, k], size))
        distances[k] = min(cap, walls)
    for n in range(n_near):
        o = near[n]
        dx, dy, reach = x - obstacles[X, o], y - obstacles[Y, o], obstacles[ROUNDING, o] + RADIUS
        half_x, half_y = obstacles[HALF_X, o], obstacles[HALF_Y, o]
        if half_x == 0:
            shorten(distances, fan, dx, dy, reach)
            continue
        for k in range(fan.shape[1]):
            u = fan[UX, k], fan[UY, k], fan[PER_X, k], fan[PER_Y, k]
            distances[k] = min(distances[k], slide_to_box(dx, dy, u, half_x, half_y, reach))
    return nearest - RADIUS


@inlined
def shorten(distances: Floats, fan: Floats, dx: float, dy: float, radius: float) -> None:
    """Stop a fan's slides at a circle, from whose centre they start (dx, dy) away."""
    for k in range(fan.shape[1]):
        distances[k] = min(distances[k], slide_to_disc(dx, dy, fan[UX, k], fan[UY, k], radius))
