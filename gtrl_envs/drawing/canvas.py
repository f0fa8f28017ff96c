"""A picture that is at once a NumPy array and a pygame surface.

Text goes through pygame. Shapes are painted by a kernel, many to a call, because pygame has no
smooth thick lines, no translucent shapes and no positions between pixels.
"""

import math
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pygame
from numpy.typing import ArrayLike

from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.compiler import entry, inlined
from gtrl_envs.drawing.palette import INK, PAPER, Colour

_CAPSULE, _BOX = 0, 1
# Matplotlib's font has the Greek letters that pygame's lacks. Finding it does not import it.
_FONT = Path(find_spec("matplotlib").origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"  # type: ignore[arg-type, union-attr]


@inlined
def _distance(kind: int, x: float, y: float, x0: float, y0: float, x1: float, y1: float) -> float:
    """From a point to the segment, or the rectangle, between two corners. Inside is negative."""
    if kind == _BOX:
        dx, dy = max(x0 - x, x - x1), max(y0 - y, y - y1)
        return math.sqrt(max(dx, 0.0) ** 2 + max(dy, 0.0) ** 2) + min(max(dx, dy), 0.0)
    ux, uy = x1 - x0, y1 - y0
    along = min(max(((x - x0) * ux + (y - y0) * uy) / (ux * ux + uy * uy + 1e-12), 0.0), 1.0)
    return math.sqrt((x - x0 - along * ux) ** 2 + (y - y0 - along * uy) ** 2)


@entry
def _paint(pixels: Array, kind: int, shapes: Floats) -> None:
    """Each row of `shapes` is x0, y0, x1, y1, radius, outline width (0 fills), r, g, b, alpha."""
    height, width, _ = pixels.shape
    for shape in shapes:
        x0, y0, x1, y1, radius, outline = shape[0], shape[1], shape[2], shape[3], shape[4], shape[5]
        reach = radius + outline / 2 + 1
        for row in range(
            max(int(min(y0, y1) - reach), 0), min(int(max(y0, y1) + reach) + 1, height)
        ):
            left, right = min(x0, x1), max(x0, x1)
            if kind == _CAPSULE and abs(y1 - y0) > 1:
                # Only the stretch of a slanted line near this row can touch it.
                a = x0 + (x1 - x0) * (row - reach - y0) / (y1 - y0)
                b = x0 + (x1 - x0) * (row + 1 + reach - y0) / (y1 - y0)
                left, right = max(left, min(a, b)), min(right, max(a, b))
            for column in range(max(int(left - reach), 0), min(int(right + reach) + 1, width)):
                gap = _distance(kind, column + 0.5, row + 0.5, x0, y0, x1, y1) - radius
                if outline > 0:
                    gap = abs(gap) - outline / 2
                cover = min(0.5 - gap, 1.0) * shape[9]
                if cover > 0:
                    for channel in range(3):
                        old = float(pixels[row, column, channel])
                        pixels[row, column, channel] = (
                            old + (shape[6 + channel] - old) * cover + 0.5
                        )


class Canvas:
    """Coordinates are pixels from the top left. Shape methods take one shape or arrays of them."""

    def __init__(self, width: int, height: int, background: Array | None = None) -> None:
        """Start from plain paper, or from a copy of another canvas's `pixels`."""
        self.width, self.height = width, height
        if background is None:
            self.pixels: Array = np.tile(np.array(PAPER * width, np.uint8), height).reshape(
                -1, width, 3
            )
        else:
            self.pixels = background.copy()
        self.surface = pygame.image.frombuffer(self.pixels.data, (width, height), "RGB")

    def copy(self) -> "Canvas":
        return Canvas(self.width, self.height, self.pixels)

    def _shapes(
        self, kind: int, first: Any, second: Any, radius: Any, outline: Any, colour: Any, alpha: Any
    ) -> None:
        first = np.reshape(first, (-1, 2))
        shapes = np.empty((len(first), 10))
        shapes[:, :2], shapes[:, 2:4] = first, np.reshape(second, (-1, 2))
        shapes[:, 4], shapes[:, 5], shapes[:, 6:9], shapes[:, 9] = radius, outline, colour, alpha
        _paint(self.pixels, kind, shapes)

    def discs(
        self,
        centres: ArrayLike,
        radius: ArrayLike,
        colour: ArrayLike,
        alpha: ArrayLike = 1.0,
        outline: ArrayLike = 0.0,
    ) -> None:
        """Discs or, given the width of an `outline`, rings."""
        self._shapes(_CAPSULE, centres, centres, radius, outline, colour, alpha)

    def lines(
        self,
        starts: ArrayLike,
        ends: ArrayLike,
        width: ArrayLike,
        colour: ArrayLike,
        alpha: ArrayLike = 1.0,
    ) -> None:
        self._shapes(_CAPSULE, starts, ends, np.divide(width, 2), 0.0, colour, alpha)

    def path(self, points: ArrayLike, width: ArrayLike, colour: ArrayLike) -> None:
        corners = np.reshape(points, (-1, 2))
        self.lines(corners[:-1], corners[1:], width, colour)

    def boxes(
        self,
        boxes: ArrayLike,
        colour: ArrayLike,
        alpha: ArrayLike = 1.0,
        rounding: float = 0.0,
        outline: float = 0.0,
    ) -> None:
        """Rectangles given as left, top, right, bottom."""
        corners = np.reshape(boxes, (-1, 2, 2))
        low, high = corners.min(axis=1) + rounding, corners.max(axis=1) - rounding
        self._shapes(_BOX, low, high, rounding, outline, colour, alpha)

    def image(self, pixels: Array, box: tuple[int, int, int, int]) -> None:
        """Stretch `(rows, columns, 3)` bytes over a box, keeping cells sharp."""
        left, top, right, bottom = box
        source = pygame.image.frombuffer(pixels.tobytes(), pixels.shape[1::-1], "RGB")
        self.surface.blit(pygame.transform.scale(source, (right - left, bottom - top)), (left, top))

    def text(
        self,
        words: str,
        at: tuple[float, float],
        size: int = 14,
        colour: Colour = INK,
        anchor: str = "midleft",
    ) -> int:
        """Write a line with its `anchor`, as pygame names it, at `at`. Return its width."""
        label = _label(words, size, colour)
        self.surface.blit(label, label.get_rect(**{anchor: (round(at[0]), round(at[1]))}))
        return label.get_width()


@lru_cache(maxsize=512)
def _label(words: str, size: int, colour: Colour) -> pygame.Surface:
    # Fonts are not kept: another library's `pygame.quit()` would leave them dangling.
    pygame.font.init()
    return pygame.font.Font(_FONT, size).render(words, True, colour)
