"""How far a disc can slide. Each formula takes one direction, or lanes of them.

Agents are discs of one size, so each is treated as a point, and what it can hit is widened by its
radius. An obstacle is a box with a rounding: a rectangle has none, and a circle has only that.
"""

import math

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined
from gtrl_envs.jit.lanes import Reals, count, load, where

BODY = 20.0  # L, an agent's diameter
RADIUS = BODY / 2
HEADINGS = 72
NEVER = 1e30

#: A slide that closes more slowly, or passes this near a tangent, grazes and is not stopped.
APPROACH, GRAZE = 1e-9, 1e-6
#: The same for float32, which is enough for what is only seen. It amounts to 0.0005 of a unit.
COARSE_GRAZE = 1e-2

#: The rows of an obstacle table, whose columns are the obstacles: centre, half sides, rounding.
X, Y, HALF_X, HALF_Y, ROUNDING = range(5)
#: The rows of a fan, whose columns are directions: the unit vector, and its reciprocals.
UX, UY, PER_X, PER_Y = range(4)


def _fan(headings: np.ndarray) -> Floats:
    # Built from one quadrant, so that mirrored headings have exactly mirrored vectors.
    quadrant = np.cos(np.radians(5.0 * np.arange(18)))
    cosine = np.concatenate([quadrant, [0], -quadrant[::-1], -quadrant[1:], [0], quadrant[:0:-1]])
    u = np.stack([cosine[headings % HEADINGS], cosine[(headings - 18) % HEADINGS]])
    return np.concatenate([u, 1 / np.where(u == 0, 1 / NEVER, u)])


#: Heading k points 5k° anticlockwise from +x.
COMPASS = _fan(np.arange(HEADINGS))
N_RAYS, RAY_LANES = 12, 16
#: For each heading, a ray every 30° from it, in float32 and padded to fill its lanes.
RAYS = np.stack([_fan(k + 6 * np.arange(RAY_LANES)) for k in range(HEADINGS)]).astype(np.float32)
_HALFWAY = np.tan(np.radians(2.5 + 5.0 * np.arange(9)))


@inlined
def nearest_heading(dx: float, dy: float) -> int:
    """The heading nearest a vector's, found within its octant, as `atan2` is many times slower."""
    long, short = max(abs(dx), abs(dy)), min(abs(dx), abs(dy))
    k: int = count(load(_HALFWAY, 0) * long < short) + (_HALFWAY[8] * long < short)
    k = 18 - k if abs(dy) > abs(dx) else k
    k = 36 - k if dx < 0 else k
    return HEADINGS - k if dy < 0 and k > 0 else k


@inlined
def norm(x: Reals, y: Reals) -> float:
    return math.sqrt(x * x + y * y)


@inlined
def reciprocal(u: float) -> float:
    return 1 / u if abs(u) > 1 / NEVER else NEVER


@inlined
def slide_to_disc(
    x: Reals, y: Reals, ux: Reals, uy: Reals, radius: float, graze: float = GRAZE
) -> Reals:
    """From (x, y) along u to a circle around the origin."""
    approach = -(x * ux + y * uy)
    discriminant = approach * approach - (x * x + y * y - radius * radius)
    distance = max(approach - math.sqrt(discriminant), 0.0)
    return where((approach > APPROACH) & (discriminant > graze), distance, NEVER)


@inlined
def slide_to_box(
    x: float,
    y: float,
    u: tuple[Reals, ...],
    half_x: float,
    half_y: float,
    rounding: float,
    graze: float = GRAZE,
) -> Reals:
    """From (x, y) along u, a column of a fan, to a rounded box around the origin."""
    ux, uy = u[UX], u[UY]
    # First reach the box with square corners...
    to_x = x * -u[PER_X] - (half_x + rounding) * abs(u[PER_X])
    to_y = y * -u[PER_Y] - (half_y + rounding) * abs(u[PER_Y])
    entry = max(max(to_x, to_y), 0.0)
    ex, ey = x + entry * ux, y + entry * uy
    # ...and from there, see it from its nearest inner point: on a side, or at a corner's centre.
    dx, dy = ex - min(max(ex, -half_x), half_x), ey - min(max(ey, -half_y), half_y)
    side = where(-(dx * ux + dy * uy) > APPROACH, 0.0, NEVER)
    corner = slide_to_disc(dx, dy, ux, uy, rounding, graze)
    return entry + where((dx != 0) & (dy != 0), corner, side)


@inlined
def slide_to_wall(x: float, per_x: Reals, size: float) -> Reals:
    """Along one axis, to whichever wall lies ahead."""
    distance = max(where(per_x > 0, size - RADIUS - x, RADIUS - x) * per_x, 0.0)
    return where(abs(per_x) < RADIUS / APPROACH, distance, NEVER)


@inlined
def gap_to_box(x: Reals, y: Reals, half_x: Reals, half_y: Reals, rounding: Reals) -> Reals:
    """To a rounded box around the origin; negative inside a circle, zero inside a rectangle."""
    return norm(max(abs(x) - half_x, 0.0), max(abs(y) - half_y, 0.0)) - rounding


@inlined
def gap_to(obstacles: Floats, o: int, x: float, y: float) -> Reals:
    dx, dy = x - obstacles[X, o], y - obstacles[Y, o]
    return gap_to_box(dx, dy, obstacles[HALF_X, o], obstacles[HALF_Y, o], obstacles[ROUNDING, o])
