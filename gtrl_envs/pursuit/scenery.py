"""Questions about walls and obstacles: how near they are, and how far a disc can slide."""

from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.jit.lanes import BYTES, WIDTH, Reals, bits, least, load, load_padded, lowest, store
from gtrl_envs.jit.struct import Struct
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
    norm,
    reciprocal,
    slide_to_box,
    slide_to_disc,
    slide_to_wall,
)

#: A line of sight is this thick, so that it slips through no seam between rectangles.
HAIR = 0.01
#: A crowd's `clearance` is exact up to this.
FAR = 200.0


class Scenery(Struct):
    """Walls and obstacles. Those near a point are in some `stretch` of each of its `strips`."""

    size: float
    obstacles: Floats

    @inlined
    def strips(self, y: float, reach: float) -> range:
        return range(1)

    @inlined
    def stretch(self, strip: int, x: float, reach: float) -> tuple[int, int]:
        """The first of some obstacles, and the one after the last."""
        return 0, self.obstacles.shape[1]


@inlined
def _boxes(obstacles: Floats, first: int, x: float, y: float, radius: float) -> tuple[Reals, ...]:
    """Lanes of obstacles, widened by a disc's radius, and the point as seen from each."""
    dx, dy = x - load_padded(obstacles[X], first), y - load_padded(obstacles[Y], first)
    half_x, half_y = load_padded(obstacles[HALF_X], first), load_padded(obstacles[HALF_Y], first)
    return dx, dy, half_x, half_y, load_padded(obstacles[ROUNDING], first) + radius


@inlined
def _gap_to_walls(arena: Scenery, x: float, y: float) -> float:
    return float(min(x, y, arena.size - x, arena.size - y) - RADIUS)


@kernel
def clearance(arena: Scenery, x: float, y: float) -> float:
    """The gap between a disc here and the nearest wall or obstacle."""
    gap = _gap_to_walls(arena, x, y)
    for strip in arena.strips(y, FAR):
        start, stop = arena.stretch(strip, x, FAR)
        for first in range(start, stop, WIDTH):
            gap = least(min(gap, gap_to_box(*_boxes(arena.obstacles, first, x, y, RADIUS))))
    return gap


@inlined
def _slide(
    arena: Scenery, x: float, y: float, u: tuple[float, ...], cap: float, radius: float
) -> float:
    """How far, up to `cap`, a disc of any radius slides before it touches an obstacle."""
    for strip in arena.strips(y, cap):
        start, stop = arena.stretch(strip, x, cap)
        for first in range(start, stop, WIDTH):
            dx, dy, half_x, half_y, reach = _boxes(arena.obstacles, first, x, y, radius)
            if bits(max(abs(dx) - half_x, abs(dy) - half_y) < reach + cap):
                cap = least(min(cap, slide_to_box(dx, dy, u, half_x, half_y, reach)))
    return cap


@kernel
def free(arena: Scenery, x: float, y: float, ux: float, uy: float, cap: float) -> float:
    """How far, up to `cap`, a disc slides along a unit vector before it touches scenery."""
    u = ux, uy, reciprocal(ux), reciprocal(uy)
    cap = min(cap, slide_to_wall(x, u[PER_X], arena.size), slide_to_wall(y, u[PER_Y], arena.size))
    return _slide(arena, x, y, u, cap, RADIUS)


@kernel
def view(arena: Scenery, x: float, y: float, ux: float, uy: float, cap: float) -> float:
    """How far, up to `cap`, one sees along a unit vector."""
    return _slide(arena, x, y, (ux, uy, reciprocal(ux), reciprocal(uy)), cap, HAIR)


@inlined
def in_view(arena: Scenery, start: tuple[float, float], end: tuple[float, float]) -> bool:
    dx, dy = end[0] - start[0], end[1] - start[1]
    distance = norm(dx, dy)
    return view(arena, start[0], start[1], dx / distance, dy / distance, distance) >= distance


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
    for strip in arena.strips(y, cap):
        start, stop = arena.stretch(strip, x, cap)
        for first in range(start, stop, WIDTH):
            gaps = gap_to_box(*_boxes(arena.obstacles, first, x, y, RADIUS))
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
