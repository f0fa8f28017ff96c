"""Shortest paths round a fixed map's walls, where a potential field would stall."""

from functools import lru_cache

import numpy as np

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Seat
from gtrl_envs.jit.struct import Struct
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.config import PursuitConfig
from gtrl_envs.pursuit.geometry import norm
from gtrl_envs.pursuit.scenery import free
from gtrl_envs.pursuit.steering import place_of, unit
from gtrl_envs.pursuit.terrain import survey_terrain

#: In a flood, a cell holds the index of the neighbour that leads to the source, or one of these.
SOURCE, DRY = 8, 9
#: An evader's flood serves until it is this far from the source, or walled off from it.
DRIFT = 40.0
#: A route is followed for this many strides of `STRIDE` cells, in search of a clear run.
STRIDES, STRIDE = 16, 3


@kernel
def can_slide(arena: Arena, start: tuple[float, float], end: tuple[float, float]) -> bool:
    """Whether scenery lets a disc slide from one point to the other."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    (ux, uy), distance = unit(dx, dy), norm(dx, dy)
    return free(arena, start[0], start[1], ux, uy, distance) >= distance - 1e-6


@lru_cache(maxsize=4)
def _nearest_open_cells(config: PursuitConfig) -> Array:
    """For each cell of the terrain's grid, the number of the nearest in which a disc fits."""
    from scipy import ndimage

    terrain = survey_terrain(config.obstacles, config.arena_size)
    side = round(config.arena_size / terrain.cell_size)
    shut = np.ones((side, side), bool)
    shut[tuple(np.rint(terrain.open_cells / terrain.cell_size).astype(int).T)] = False
    x, y = ndimage.distance_transform_edt(shut, return_distances=False, return_indices=True)
    return np.ravel(x * side + y).astype(np.int32)


class Routes(Struct):
    """A breadth-first flood from each evader. Drawn obstacles are convex, and need none."""

    def __init__(self, seat: Seat[Arena], wanted: bool) -> None:
        super().__init__(seat.n_worlds)
        config, terrain = seat.world.config, seat.world.terrain
        self.active = bool(wanted and terrain.obstacles.size)
        self.nearest = _nearest_open_cells(config) if self.active else np.zeros(0, np.int32)
        self.cell_size = float(terrain.cell_size)
        self.side = side = round(config.arena_size / self.cell_size)
        # No open cell lies on the border, so each has all eight neighbours. Opposites are paired.
        self.neighbours = np.array([1, -1, side, -side, side + 1, -side - 1, side - 1, 1 - side])
        self.flood = self.each((config.n_evaders, len(self.nearest)), np.uint8)
        self.queue = self.each(len(self.nearest), np.int32)
        self.source = self.each(config.n_evaders, int)  # cell 0, which is shut, before any flood

    @inlined
    def cell_of(self, point: tuple[float, float]) -> int:
        column, row = int(point[0] / self.cell_size), int(point[1] / self.cell_size)
        return int(self.nearest[column * self.side + row])

    @inlined
    def centre(self, cell: int) -> tuple[float, float]:
        column, row = divmod(cell, self.side)
        return (column + 0.5) * self.cell_size, (row + 0.5) * self.cell_size

    @kernel
    def waypoint(self, arena: Arena, p: int) -> tuple[float, float]:
        """The farthest point of a pursuer's route to its target that it can slide straight to."""
        e = arena.target[p]
        start, goal = place_of(arena.position, p), place_of(arena.position, arena.n_pursuers + e)
        source = self.centre(self.source[e])
        drifted = norm(goal[0] - source[0], goal[1] - source[1]) > DRIFT
        if self.source[e] == 0 or drifted or not can_slide(arena, source, goal):
            self.pour(e, self.cell_of(goal))
        flood, cell = self.flood[e], self.cell_of(start)
        farthest = cell
        for stride in range(STRIDES):
            for _ in range(STRIDE):
                cell += self.neighbours[flood[cell]] if flood[cell] < SOURCE else 0
            if stride and not can_slide(arena, start, self.centre(cell)):
                break
            farthest = cell
        return self.centre(farthest)

    @kernel
    def pour(self, e: int, source: int) -> None:
        """Only every other wave spreads diagonally, which keeps lengths within 12% of the true."""
        flood, queue = self.flood[e], self.queue
        flood[:] = DRY
        self.source[e], flood[source], queue[0] = source, SOURCE, source
        first, stop, n_ways = 0, 1, 4
        while first < stop:
            first, wave = stop, queue[first:stop]
            for cell in wave:
                for way in range(n_ways):
                    reached = cell + self.neighbours[way]
                    if flood[reached] == DRY and self.nearest[reached] == reached:
                        flood[reached], queue[stop] = way ^ 1, reached
                        stop += 1
            n_ways = 8 if n_ways == 4 else 4
