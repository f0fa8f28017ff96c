"""Small charts and legends for the renderers."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gtrl_envs.core.arrays import Floats
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.palette import FAINT, INK, MUTED, WHITE, Colour

Box = tuple[int, int, int, int]


def _share(values: ArrayLike, low: float, high: float) -> Floats:
    """How far along the range each value lies. Unlike `np.interp`, it survives a tiny range."""
    inside: Floats = np.clip(np.asarray(values, float), low, high)
    return (inside - low) / ((high - low) or 1)


class Chart:
    """Axes in a box of left, top, right and bottom. Title and tick labels lie outside it."""

    def __init__(self, box: Box, x: tuple[float, float], y: tuple[float, float]) -> None:
        self.box, self.x, self.y = box, x, y

    def at(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """The pixels of these data points, held inside the box."""
        left, top, right, bottom = self.box
        across = left + (right - left) * _share(x, *self.x)
        up = bottom + (top - bottom) * _share(y, *self.y)
        return np.stack(np.broadcast_arrays(across, up), axis=-1)

    def frame(
        self, canvas: Canvas, title: str, y_ticks: Sequence[float], x_ticks: Sequence[float] = ()
    ) -> None:
        left, top, right, bottom = self.box
        canvas.surface.fill(WHITE, (left, top, right - left, bottom - top))
        canvas.lines(self.at(self.x[0], y_ticks), self.at(self.x[1], y_ticks), 1, FAINT)
        canvas.text(title, (left, top - 13), 13)
        for tick in y_ticks:
            canvas.text(f"{tick:,g}", (left - 6, self.at(0, tick)[1]), 11, MUTED, "midright")
        for tick in x_ticks:
            canvas.text(f"{tick:,g}", (self.at(tick, 0)[0], bottom + 4), 11, MUTED, "midtop")

    def curve(
        self, canvas: Canvas, x: ArrayLike, y: ArrayLike, colour: Colour, width: float = 2.0
    ) -> None:
        points = self.at(x, y).reshape(-1, 2)
        stride = max(len(points) // (self.box[2] - self.box[0]), 1)
        canvas.path(points[::-stride], width, colour)
        canvas.discs(points[-1:], width * 1.5, colour)

    def level(self, canvas: Canvas, y: float, colour: Colour) -> None:
        """A dashed line across the chart."""
        cuts = np.linspace(*self.x, 2 * ((self.box[2] - self.box[0]) // 12))
        canvas.lines(self.at(cuts[::2], y), self.at(cuts[1::2], y), 1.5, colour)


def legend(canvas: Canvas, at: tuple[float, float], entries: Mapping[str, Colour]) -> None:
    """A row of coloured dots with their names."""
    x, y = at
    for name, colour in entries.items():
        canvas.discs((x + 5, y), 5, colour)
        x += 30 + canvas.text(name, (x + 15, y), 12, INK)
