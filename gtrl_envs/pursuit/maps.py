"""Reads the `obstacles` parameter: a count, a list of shapes, or a map as an image or an array."""

import os
import warnings
from numbers import Real
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Bools, Floats
from gtrl_envs.core.config import between, within

MAX_DRAWN = 1000
MAX_SHAPES = 8192
MAX_SIDE = 4096

Shape = tuple[Any, ...]
Obstacles = int | tuple[Shape, ...] | Bools

_coordinate = within("[-100000, 100000]")


def read_obstacles(value: Any) -> Obstacles:
    if isinstance(value, Real):
        return int(between(0, MAX_DRAWN)(value))
    if isinstance(value, str | os.PathLike):
        return _read_image(value)
    if not isinstance(value, np.ndarray | list | tuple):
        raise TypeError
    if isinstance(value, np.ndarray) or (value and not any(isinstance(v, str) for v in value[0])):
        return _read_grid(np.asarray(value))
    if len(value) > MAX_SHAPES:
        raise ValueError(f"the limit is {MAX_SHAPES:,} shapes")
    return tuple(map(_read_shape, value))


def _read_shape(shape: Any) -> Shape:
    match shape:
        case ["circle", x, y, radius] if _coordinate(radius) > 0:
            return "circle", *map(_coordinate, (x, y, radius))
        case ["rect", x0, y0, x1, y1] if x0 < x1 and y0 < y1:
            return "rect", *map(_coordinate, (x0, y0, x1, y1))
    raise ValueError(
        f"{shape!r} is neither (circle, x, y, r > 0) nor (rect, x0, y0, x1 > x0, y1 > y0)"
    )


def _check_side(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or not 1 <= min(shape) <= max(shape) <= MAX_SIDE:
        raise ValueError(f"a map has two sides of 1 to {MAX_SIDE:,} cells, not {shape}")


def _read_grid(grid: np.ndarray) -> Bools:
    _check_side(grid.shape)
    # Grey levels are refused: in an image walls are the low values, and in an array the high ones.
    if not np.isin(grid, (0, 1)).all():
        raise ValueError("an array holds only 1 for wall and 0 for floor; try `image < 128`")
    return grid.astype(bool)


def _read_image(path: str | os.PathLike[str]) -> Bools:
    """Walls are darker than halfway between the darkest and lightest pixel, seen against white."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            _check_side(image.size)
            flat: Image.Image = image
            if image.has_transparency_data:
                paper = Image.new("RGBA", image.size, "white")
                flat = Image.alpha_composite(paper, image.convert("RGBA"))
            brightness = np.asarray(flat.convert("F"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read it as an image ({error})") from None
    if brightness.min() == brightness.max():
        raise ValueError("the image is of one shade; draw dark walls on a light or clear ground")
    walls: Bools = brightness < (brightness.min() + brightness.max()) / 2
    return walls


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


def _rectangles(walls: Bools, size: float) -> list[Shape]:
    """Merge wall cells. Row 0 is the top; an oblong map is centred, and walled in."""
    side = max(walls.shape)
    margins = [((side - n) // 2, (side - n + 1) // 2) for n in walls.shape]
    square = np.pad(walls, margins, constant_values=True)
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
                f"obstacles: the map needs over {MAX_SHAPES:,} rectangles; scale the image down"
            )
    return shapes
