"""Finds the points near a place, at a cost that does not grow with their number."""

import math

import numpy as np

from gtrl_envs.core.arrays import Array, Bools, Floats
from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.jit.lanes import LANES, bits, load, lowest
from gtrl_envs.jit.struct import Struct

#: Searches reach this much farther than asked, which covers float32's rounding in any arena.
MARGIN = 0.05
#: In units of the points' mean spacing. A usual search then reads two strips, of one load each.
STRIP_HEIGHT, CELL_WIDTH = 3.0, 0.5


class Grid(Struct):
    """Points sorted by horizontal strip, and within a strip by cell, from left to right."""

    def __init__(self, n_worlds: int, capacity: int, size: float) -> None:
        super().__init__(n_worlds)
        self.size = size
        self.n_strips, self.n_columns = self.each(dtype=int), self.each(dtype=int)
        self.per_height, self.per_width = self.each(), self.each()
        self.starts = self.each(capacity + 8 * math.isqrt(capacity) + 8, np.int32)  # of each cell
        self.x, self.y = (self.each(capacity + LANES, np.float32) for _ in range(2))
        self.who = self.each(capacity, np.int32)  # each sorted point's own number
        self.cell = self.each(capacity, np.int32)

    @kernel
    def clear(self, n_points: int) -> None:
        """Cut the arena into cells for about so many points."""
        root = math.sqrt(n_points)
        self.n_strips, self.n_columns = int(root / STRIP_HEIGHT) + 1, int(root / CELL_WIDTH) + 1
        self.per_height, self.per_width = self.n_strips / self.size, self.n_columns / self.size
        self.starts[: self.n_strips * self.n_columns + 2] = 0

    @inlined
    def append(self, who: int, x: float, y: float) -> None:
        """Add a point after `clear(0)`, which leaves one cell."""
        at = self.starts[1]
        self.who[at], self.x[at], self.y[at], self.starts[1] = who, x, y, at + 1

    @kernel
    def fill(self, xs: Floats, ys: Floats, present: Bools) -> None:
        """A counting sort of the points that are present."""
        starts, n_points = self.starts, 0
        for k in range(len(xs)):
            n_points += present[k]
        self.clear(n_points)
        for k in range(len(xs)):
            self.cell[k] = cell = self.strip(ys[k]) * self.n_columns + self.column(xs[k])
            starts[nonnegative(cell + 2)] += present[k]
        before = 0
        for cell in range(self.n_strips * self.n_columns + 2):
            before += starts[cell]
            starts[cell] = before
        for k in range(len(xs)):
            if present[k]:
                following = nonnegative(self.cell[k] + 1)
                at = nonnegative(starts[following])
                self.who[at], self.x[at], self.y[at], starts[following] = k, xs[k], ys[k], at + 1

    @inlined
    def strip(self, y: float) -> int:
        return nonnegative(min(int(max(y * self.per_height, 0.0)), self.n_strips - 1))

    @inlined
    def column(self, x: float) -> int:
        return nonnegative(min(int(max(x * self.per_width, 0.0)), self.n_columns - 1))

    @inlined
    def strips(self, y: float, reach: float) -> range:
        return range(self.strip(y - reach), self.strip(y + reach) + 1)

    @inlined
    def stretch(self, strip: int, x: float, reach: float) -> tuple[int, int]:
        """Where, among the sorted points, a strip's cells within `reach` of `x` start and stop."""
        first = strip * self.n_columns
        start = self.starts[nonnegative(first + self.column(x - reach))]
        stop = self.starts[nonnegative(first + self.column(x + reach) + 1)]
        return nonnegative(start), nonnegative(stop)

    @inlined
    def gather(self, x: float, y: float, reach: float, low: int, high: int, found: Array) -> int:
        """List the points within reach whose numbers are in `range(low, high)`, and count them."""
        n, reach = 0, reach + MARGIN
        for strip in self.strips(y, reach):
            start, stop = self.stretch(strip, x, reach)
            for first in range(start, stop, LANES):
                dx, dy = load(self.x, first) - x, load(self.y, first) - y
                hits = bits(dx * dx + dy * dy < reach * reach) & (1 << min(stop - first, LANES)) - 1
                while hits:
                    found[nonnegative(n)] = who = self.who[nonnegative(first + lowest(hits))]
                    n += (low <= who) & (who < high)
                    hits &= hits - 1
        return n
