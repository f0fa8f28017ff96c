"""Questions about walls and obstacles: how near they are, and how far a disc can slide."""

from typing import Protocol

from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.jit.lanes import BYTES, WIDTH, Reals, bits, least, load, load_padded, lowest, store
from gtrl_envs.pursuit.geometry import (
    COARSE_GRAZE,
    GRAZE,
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
    gap_to_box,
    reciprocal,
    slide_to_box,
    slide_to_disc,
    slide_to_wall,
)


class Scenery(Protocol):
    """An arena, or any struct with these two fields."""

    size: float
    obstacles: Floats


@inlined
def _boxes(obstacles: Floats, first: int, x: float, y: float) -> tuple[Reals, ...]:
    """Lanes of obstacles, widened by a disc's radius, and the point as seen from each."""
    dx, dy = x - load_padded(obstacles[X], first), y - load_padded(obstacles[Y], first)
    half_x, half_y = load_padded(obstacles[HALF_X], first), load_padded(obstacles[HALF_Y], first)
    return dx, dy, half_x, half_y, load_padded(obstacles[ROUNDING], first) + RADIUS


@inlined
def _gap_to_walls(arena: Scenery, x: float, y: float) -> float:
    return float(min(x, y, arena.size - x, arena.size - y) - RADIUS)


@kernel
def clearance(arena: Scenery, x: float, y: float) -> float:
    """The gap between a disc here and the nearest wall or obstacle."""
    gap = _gap_to_walls(arena, x, y)
    for first in range(0, arena.obstacles.shape[1], WIDTH):
        gap = least(min(gap, gap_to_box(*_boxes(arena.obstacles, first, x, y))))
    return gap


@kernel
def free(arena: Scenery, x: float, y: float, ux: float, uy: float, cap: float) -> float:
    """How far, up to `cap`, a disc slides along a unit vector before it touches scenery."""
    u = ux, uy, reciprocal(ux), reciprocal(uy)
    cap = min(cap, slide_to_wall(x, u[PER_X], arena.size), slide_to_wall(y, u[PER_Y], arena.size))
    for first in range(0, arena.obstacles.shape[1], WIDTH):
        dx, dy, half_x, half_y, reach = _boxes(arena.obstacles, first, x, y)
        if bits(max(abs(dx) - half_x, abs(dy) - half_y) < reach + cap):
            cap = least(min(cap, slide_to_box(dx, dy, u, half_x, half_y, reach)))
    return cap


@inlined
def scan(arena: Scenery, x: float, y: float, fan: Array, cap: float, distances: Array) -> float:
    """`free` along every direction of a fan, into `distances`. Returns the clearance.

    The fan fills whole lanes. It is float64 for exact results, or float32 for quicker ones.
    """
    gap = _gap_to_walls(arena, x, y)
    for k in range(0, fan.shape[1], BYTES // fan.itemsize):
        across = slide_to_wall(x, load(fan[PER_X], k), arena.size)
        up = slide_to_wall(y, load(fan[PER_Y], k), arena.size)
        store(distances, k, min(min(across, up), cap))
    for first in range(0, arena.obstacles.shape[1], WIDTH):
        gaps = gap_to_box(*_boxes(arena.obstacles, first, x, y))
        gap, near = least(min(gap, gaps)), bits(gaps < cap)
        while near:
            _stop_at_obstacle(
                distances, fan, arena.obstacles, nonnegative(first + lowest(near)), x, y
            )
            near &= near - 1
    return gap


@inlined
def _stop_at_obstacle(
    distances: Array, fan: Array, obstacles: Floats, o: int, x: float, y: float
) -> None:
    dx, dy, reach = x - obstacles[X, o], y - obstacles[Y, o], obstacles[ROUNDING, o] + RADIUS
    half_x, half_y, exact = obstacles[HALF_X, o], obstacles[HALF_Y, o], fan.itemsize == 8
    if exact and half_x == 0:  # float32 needs the box's first stage, to work with small numbers
        shorten(distances, fan, dx, dy, reach)
        return
    for k in range(0, fan.shape[1], BYTES // fan.itemsize):
        u = load(fan[UX], k), load(fan[UY], k), load(fan[PER_X], k), load(fan[PER_Y], k)
        slides = slide_to_box(dx, dy, u, half_x, half_y, reach, GRAZE if exact else COARSE_GRAZE)
        store(distances, k, min(load(distances, k), slides))


@inlined
def shorten(distances: Array, fan: Array, dx: float, dy: float, radius: float) -> None:
    """Stop a fan's slides at a circle, from whose centre they start (dx, dy) away."""
    for k in range(0, fan.shape[1], BYTES // fan.itemsize):
        slides = slide_to_disc(dx, dy, load(fan[UX], k), load(fan[UY], k), radius)
        store(distances, k, min(load(distances, k), slides))
