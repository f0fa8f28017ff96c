"""How far a disc can slide. All of it is exact, in float64.

Agents are discs of one size, so each is treated as a point, and what it can hit is widened by its
radius. An obstacle is a box with a rounding: a rectangle has none, and a circle has only that.
"""

import math

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined

BODY = 20.0  # L, an agent's diameter
RADIUS = BODY / 2
HEADINGS = 72
NEVER = 1e30

#: A slide that closes more slowly, or passes this near a tangent, grazes and is not stopped.
APPROACH, GRAZE = 1e-9, 1e-6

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
N_RAYS = 12
#: For each heading, a ray every 30° from it, padded to whole SIMD registers.
RAYS = np.stack([_fan(k + 6 * np.arange(16)) for k in range(HEADINGS)])
_HALFWAY = np.tan(np.radians(2.5 + 5.0 * np.arange(9)))


@inlined
def nearest_heading(dx: float, dy: float) -> int:
    """The heading nearest a vector's, found within its octant, as `atan2` is many times slower."""
    long, short = max(abs(dx), abs(dy)), min(abs(dx), abs(dy))
    k = 0
    for boundary in range(9):
        k += short > _HALFWAY[boundary] * long
    k = 18 - k if abs(dy) > abs(dx) else k
    k = 36 - k if dx < 0 else k
    return HEADINGS - k if dy < 0 and k > 0 else k


@inlined
def norm(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inlined
def reciprocal(u: float) -> float:
    return 1 / u if abs(u) > 1 / NEVER else NEVER


@inlined
def slide_to_disc(x: float, y: float, ux: float, uy: float, radius: float) -> float:
    """From (x, y) along u to a circle around the origin."""
    approach = -(x * ux + y * uy)
    discriminant = approach * approach - (x * x + y * y - radius * radius)
    distance = max(approach - math.sqrt(abs(discriminant)), 0.0)
    return distance if (approach > APPROACH) & (discriminant > GRAZE) else NEVER


@inlined
def slide_to_box(
    x: float, y: float, u: tuple[float, ...], half_x: float, half_y: float, rounding: float
) -> float:
    """From (x, y) along u, a column of a fan, to a rounded box around the origin."""
    ux, uy = u[UX], u[UY]
    # First reach the box with square corners...
    to_x = (half_x + rounding) * abs(u[PER_X]) + x * u[PER_X]
    to_y = (half_y + rounding) * abs(u[PER_Y]) + y * u[PER_Y]
    entry = max(-min(to_x, to_y), 0.0)
    x, y = x + entry * ux, y + entry * uy
    # ...and from there, see it from its nearest inner point: on a side, or at a corner's centre.
    x, y = x - min(max(x, -half_x), half_x), y - min(max(y, -half_y), half_y)
    side = 0.0 if -(x * ux + y * uy) > APPROACH else NEVER
    corner = slide_to_disc(x, y, ux, uy, rounding)
    return entry + (corner if (x != 0) & (y != 0) else side)


@inlined
def slide_to_wall(x: float, per_x: float, size: float) -> float:
    """Along one axis, to whichever wall lies ahead."""
    distance = max(((size - RADIUS if per_x > 0 else RADIUS) - x) * per_x, 0.0)
    return distance if abs(per_x) < RADIUS / APPROACH else NEVER


@inlined
def gap_to(obstacles: Floats, o: int, x: float, y: float) -> float:
    """From a point to an obstacle's surface; negative inside a circle, zero inside a rectangle."""
    dx = max(abs(x - obstacles[X, o]) - obstacles[HALF_X, o], 0.0)
    dy = max(abs(y - obstacles[Y, o]) - obstacles[HALF_Y, o], 0.0)
    return norm(dx, dy) - float(obstacles[ROUNDING, o])
