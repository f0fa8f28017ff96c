"""Questions about walls and obstacles: how near they are, and how far a disc can slide."""

from typing import Any

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined, kernel, natural
from gtrl_envs.core.lanes import BYTES, WIDTH, bits, least, load, lowest, store
from gtrl_envs.pursuit.geometry import (
    COARSE_GRAZE,
    GRAZE,
    HALF_X,
    HALF_Y,
    NEVER,
    PER_X,
    PER_Y,
    RADIUS,
    ROUNDING,
    UX,
    UY,
    X,
    Y,
    gap_to,
    gap_to_box,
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


@inlined
def scan(arena: Any, x: float, y: float, fan: Floats, cap: float, distances: Floats) -> float:
    """`free` along every direction of a fan, into `distances`. Returns the clearance."""
    obstacles, size, nearest = arena.obstacles, arena.size, to_walls(arena, x, y)
    for k in range(0, fan.shape[1], BYTES // fan.itemsize):
        across, up = (
            slide_to_wall(x, load(fan[PER_X], k), size),
            slide_to_wall(y, load(fan[PER_Y], k), size),
        )
        store(distances, k, min(min(across, up), cap))
    for first in range(0, obstacles.shape[1], WIDTH):
        dx, dy = x - load(obstacles[X], first), y - load(obstacles[Y], first)
        half_x, half_y = load(obstacles[HALF_X], first), load(obstacles[HALF_Y], first)
        gaps = gap_to_box(dx, dy, half_x, half_y, load(obstacles[ROUNDING], first))
        near = bits(gaps < cap + RADIUS)
        nearest = min(nearest, least(min(NEVER, gaps)))
        while near:
            _stop_at_box(distances, fan, obstacles, natural(first + lowest(near)), x, y)
            near &= near - 1
    return nearest - RADIUS


@inlined
def _stop_at_box(
    distances: Floats, fan: Floats, obstacles: Floats, o: int, x: float, y: float
) -> None:
    dx, dy, reach = x - obstacles[X, o], y - obstacles[Y, o], obstacles[ROUNDING, o] + RADIUS
    half_x, half_y = obstacles[HALF_X, o], obstacles[HALF_Y, o]
    exact = fan.itemsize == 8
    if exact and half_x == 0:  # float32 needs the box's first stage, to work with small numbers
        shorten(distances, fan, dx, dy, reach)
        return
    graze = GRAZE if exact else COARSE_GRAZE
    for k in range(0, fan.shape[1], BYTES // fan.itemsize):
        u = load(fan[UX], k), load(fan[UY], k), load(fan[PER_X], k), load(fan[PER_Y], k)
        store(
            distances,
            k,
            min(load(distances, k), slide_to_box(dx, dy, u, half_x, half_y, reach, graze)),
        )


@inlined
def shorten(distances: Floats, fan: Floats, dx: float, dy: float, radius: float) -> None:
    """Stop a fan's slides at a circle, from whose centre they start (dx, dy) away."""
    for k in range(0, fan.shape[1], BYTES // fan.itemsize):
        slides = slide_to_disc(dx, dy, load(fan[UX], k), load(fan[UY], k), radius)
        store(distances, k, min(load(distances, k), slides))
