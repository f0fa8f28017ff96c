"""The part of the scenery that is the same in every episode, and where agents may start in it."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import entry
from gtrl_envs.jit.struct import Struct
from gtrl_envs.pursuit.maps import Obstacles, obstacle_table
from gtrl_envs.pursuit.scenery import Scenery, clearance

#: The grid on which the open region is found has cells of this size, or `MAX_CELLS` a side.
CELL, MAX_CELLS = 3.0, 500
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
    start_clearance: float = EVADER_CLEARANCE


@entry
def _measure(scenery: Scenery, points: Floats, gaps: Floats) -> None:
    for k in range(len(points)):
        gaps[k] = clearance(scenery, points[k, 0], points[k, 1])


def clearances(obstacles: Floats, size: float, points: Floats) -> Floats:
    """The gap that a disc at each point would have to the scenery; negative if it overlaps."""
    gaps = np.empty(len(points))
    scenery = cast(Scenery, Struct(1, obstacles=obstacles, size=size))
    _measure(scenery, np.ascontiguousarray(points), gaps)
    return gaps


def survey_terrain(obstacles: Obstacles, size: float) -> Terrain:
    """Drawn obstacles always leave corridors. Fixed ones may not, so use their largest region."""
    if isinstance(obstacles, int):
        return Terrain(np.zeros((5, 0)), obstacles, np.zeros((1, 2)), size)
    from scipy import ndimage

    table = obstacle_table(obstacles, size)
    n = min(math.ceil(size / CELL), MAX_CELLS)
    cell = size / n
    corners = np.indices((n, n)).reshape(2, -1).T * cell
    gaps = clearances(table, size, corners + cell / 2)
    # A cell counts only if a disc fits anywhere in it, so neighbouring cells are truly connected.
    regions = ndimage.label(gaps.reshape(n, n) >= cell / math.sqrt(2))[0].ravel()
    if not regions.any():
        raise ValueError("obstacles leave no room for an agent, which is 20 wide; raise arena_size")
    home = regions == np.bincount(regions[regions > 0]).argmax()
    # In a maze no spot has the usual clearance, so ask only for what its roomier quarter has.
    start_clearance = min(EVADER_CLEARANCE, float(np.quantile(gaps[home], 0.75)))
    return Terrain(table, 0, corners[home], cell, start_clearance)
