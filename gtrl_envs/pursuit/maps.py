"""Reads the `obstacles` parameter: a count, a list of shapes, or a map as a file or an array."""

import os
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Bools, Floats
from gtrl_envs.core.config import between, within
from gtrl_envs.pursuit.map_files import check_sides, read_map

MAX_DRAWN = 20_000
MAX_SHAPES = 8192

Shape = tuple[Any, ...]
Obstacles = int | tuple[Shape, ...] | Bools

_coordinate = within("[-100000, 100000]")


def read_obstacles(value: object) -> Obstacles:
    if isinstance(value, Real):
        return int(between(0, MAX_DRAWN)(value))
    if isinstance(value, str | os.PathLike):
        return read_map(Path(value))
    if not isinstance(value, np.ndarray | Sequence):
        raise TypeError
    if len(value) and not any(isinstance(cell, str) for cell in value[0]):
        return _read_grid(np.asarray(value))
    if len(value) > MAX_SHAPES:
        raise ValueError(f"the limit is {MAX_SHAPES:,} shapes")
    return tuple(map(_read_shape, value))


def _read_shape(shape: Any) -> Shape:
    match list(shape):
        case ["circle", x, y, radius] if _coordinate(radius) > 0:
            return "circle", *map(_coordinate, (x, y, radius))
        case ["rect", x0, y0, x1, y1] if x0 < x1 and y0 < y1:
            return "rect", *map(_coordinate, (x0, y0, x1, y1))
    raise ValueError(
        f"{shape!r} is neither (circle, x, y, r > 0) nor (rect, x0, y0, x1 > x0, y1 > y0)"
    )


def _read_grid(grid: np.ndarray) -> Bools:
    check_sides(grid.shape)
    # Grey levels are refused: in an image walls are the low values, and in an array the high ones.
    if not np.isin(grid, (0, 1)).all():
        raise ValueError("an array holds only 1 for wall and 0 for floor; try `image < 128`")
    return grid.astype(bool)


def obstacle_table(obstacles: tuple[Shape, ...] | Bools, size: float) -> Floats:
    """One column an obstacle, with the rows that `geometry` names."""
    shapes = _rectangles(obstacles, size) if isinstance(obstacles, np.ndarray) else obstacles
    columns = [
        (a, b, 0, 0, c)
        if kind == "circle"
        else ((a + c) / 2, (b + d[0]) / 2, (c - a) / 2, (d[0] - b) / 2, 0)
        for kind, a, b, c, *d in shapes
    ]
    return np.ascontiguousarray(np.reshape(np.array(columns, float), (-1, 5)).T)


def squared(cells: Bools, filling: bool) -> Bools:
    """An oblong map, centred in a square."""
    side = max(cells.shape)
    margins = [((side - n) // 2, (side - n + 1) // 2) for n in cells.shape]
    return np.pad(cells, margins, constant_values=filling)


def _rectangles(walls: Bools, size: float) -> list[Shape]:
    """Merge wall cells. Row 0 is the top; an oblong map is centred, and walled in."""
    square = squared(walls, True)
    side = len(square)
    cell, shapes = size / side, []
    growing: dict[tuple[int, int], int] = {}  # a run of columns, and the row where it began
    for row, cells in enumerate([*square, np.zeros(side, bool)]):
        edges = np.flatnonzero(np.diff(cells, prepend=False, append=False)).tolist()
        runs = {run: growing.pop(run, row) for run in zip(edges[::2], edges[1::2], strict=True)}
        for (left, right), top in growing.items():
            shapes.append(("rect", left * cell, size - row * cell, right * cell, size - top * cell))
        growing = runs
        if len(shapes) > MAX_SHAPES:
            raise ValueError(
                f"obstacles: the map needs over {MAX_SHAPES:,} rectangles by row {row:,} of "
                f"{side:,}; crop it or, if its passages are wide, scale the image down"
            )
    return shapes
