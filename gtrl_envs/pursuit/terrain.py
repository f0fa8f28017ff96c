"""The part of the scenery that is the same in every episode, and where agents may start in it."""

import math
from dataclasses import dataclass

import numpy as np

from gtrl_envs.core.arrays import Bools, Floats
from gtrl_envs.core.compiler import entry
from gtrl_envs.pursuit.geometry import HALF_X, RADIUS, ROUNDING, X
from gtrl_envs.pursuit.maps import Obstacles, obstacle_table, squared
from gtrl_envs.pursuit.scenery import FAR, Scenery, clearance

#: The open region is found on a grid with cells of 3 up to 500 a side, and of 8 up to 1,500.
GRIDS = (3.0, 500), (8.0, 1500)
#: The width that a passage needs for that grid to be sure to find it.
PASSAGE = 40.0
#: A building's doors are no wider than this share of it.
DOOR = 1 / 8
EVADER_CLEARANCE = 40.0  # from scenery, at the start; pursuers keep half of it


@dataclass(frozen=True)
class Terrain:
    #: Fixed obstacles, one a column.
    obstacles: Floats
    #: How many obstacles each episode draws instead.
    n_drawn: int
    #: Agents start in these squares, given by their lower left corners.
    home_cells: Floats
    cell_size: float
    #: The same squares, and any outdoors that they lead to.
    open_cells: Floats
    start_clearance: float = EVADER_CLEARANCE


@entry
def _measure(scenery: Scenery, points: Floats, gaps: Floats) -> None:
    for k in range(len(points)):
        gaps[k] = clearance(scenery, points[k, 0], points[k, 1])


def clearances(obstacles: Floats, size: float, points: Floats) -> Floats:
    """The gap that a disc at each point would have to the scenery; negative if it overlaps."""
    gaps = np.empty(len(points))
    scenery = Scenery(1, obstacles=obstacles, size=size)
    _measure(scenery, np.ascontiguousarray(points), gaps)
    return gaps


def _small_gaps(obstacles: Floats, size: float, column: Floats) -> Floats:
    """`clearances` down one column of points, exact up to `FAR`."""
    near = abs(obstacles[X] - column[0, 0]) - obstacles[HALF_X] - obstacles[ROUNDING] < FAR + RADIUS
    return clearances(np.ascontiguousarray(obstacles[:, near]), size, column)


def survey_terrain(obstacles: Obstacles, size: float) -> Terrain:
    """Drawn obstacles always leave corridors. Fixed ones may not, so use their largest region."""
    if isinstance(obstacles, int):
        return Terrain(np.zeros((5, 0)), obstacles, np.zeros((1, 2)), size, np.zeros((1, 2)))
    from scipy import ndimage

    table = obstacle_table(obstacles, size)
    n = max(min(math.ceil(size / cell), most) for cell, most in GRIDS)
    cell = size / n
    corners = np.indices((n, n)).reshape(2, -1).T * cell
    gaps = np.concatenate([_small_gaps(table, size, c) for c in np.split(corners + cell / 2, n)])
    # A cell counts only if a disc fits anywhere in it, so neighbouring cells are truly connected.
    regions = ndimage.label(gaps.reshape(n, n) >= cell / math.sqrt(2))[0].ravel()
    home = regions > 0
    if isinstance(obstacles, np.ndarray):
        outside = np.rot90(squared(outdoors(obstacles), False), -1)  # indexed by x and y
        home &= ~outside[tuple(((corners + cell / 2) * len(outside) / size).astype(int).T)]
    if not home.any():
        return Terrain(table, 0, corners[home], cell, corners[home])
    region = regions == np.bincount(regions[home]).argmax()
    home &= region
    # In a maze no spot has the usual clearance, so ask only for what its roomier quarter has.
    start_clearance = min(EVADER_CLEARANCE, float(np.quantile(gaps[home], 0.75)))
    return Terrain(table, 0, corners[home], cell, corners[region], start_clearance)


def outdoors(walls: Bools) -> Bools:
    """The margin round a floor plan; or nothing, if the walls are not those of a building.

    A building, with its doors shut, holds a third of its bounding box as floor.
    """
    from scipy import ndimage

    if not walls.any():
        return walls
    box = walls[ndimage.find_objects(walls.astype(np.uint8))[0]]
    door = 2 * int(DOOR * max(box.shape) / 2) + 1
    regions = ndimage.label(~ndimage.maximum_filter(np.pad(walls, door), door))[0]
    outside: Bools = ndimage.maximum_filter(regions == 1, door)[door:-door, door:-door]
    indoors = np.sum(~walls & ~outside)
    is_plan = indoors >= box.size / 3 and outside.sum() >= indoors / 10
    return outside if is_plan else np.zeros_like(outside)


def cells_across(walls: Bools) -> int:
    """The width, in cells, of the widest squares that can sweep half of a map's floor."""
    from scipy import ndimage

    low, high = 1, min(walls.shape)
    while low < high:
        width = (low + high + 1) // 2
        swept = ndimage.grey_opening(~walls, width, mode="constant")
        low, high = (width, high) if 2 * swept.sum() >= np.sum(~walls) else (low, width - 1)
    return low
