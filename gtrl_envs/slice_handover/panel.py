"""What the ring and the map share: colours, masts, and the charts beside them."""

from typing import NamedTuple

import numpy as np

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.game import Game
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.charts import Chart, legend
from gtrl_envs.drawing.palette import (
    BLUE,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    YELLOW,
)
from gtrl_envs.drawing.renderer import Renderer
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.rules import Network

SLICE_COLOURS = (BLUE, GREEN, ORANGE, PURPLE, SKY, YELLOW)
PANEL, PANEL_END = 612, 856
#: Rounds that a handover stays in the picture, and that the charts span.
AFTERGLOW, CHART_ROUNDS = 2, 100


class Round(NamedTuple):
    throughput: float
    #: One row a handover: the user, the link it left and the link it took.
    moves: Ints
    #: On a map: the users' places, and the shares of them with their demand met and in outage.
    positions: Floats = np.empty((0, 2))
    service: tuple[float, float] = (0, 0)


class PanelRenderer(Renderer[Network]):
    """A picture of the network on the left, which a subclass draws, and charts on the right."""

    size = (880, 560)
    memory = CHART_ROUNDS + 1

    def __init__(self, game: Game[SliceHandoverConfig]) -> None:
        super().__init__(game)
        self.config = config = game.config
        slices = np.arange(len(config.capacity)) % config.n_slices
        self.colours = np.array(SLICE_COLOURS)[slices % len(SLICE_COLOURS)]
        ceiling = np.sort(config.capacity[config.usable_links])[-config.n_users :].sum()
        if config.moving:
            ceiling = min(ceiling, config.demands.sum())
        self.ceiling = float(f"{ceiling:.3g}")

    def note(self, world: Network) -> Round:
        users = np.flatnonzero(world.user.info.handover)
        left, taken = (world.candidates[users, c[users]] for c in (world.previous, world.current))
        return Round(float(world.info.throughput), np.column_stack([users, left, taken]))

    def status(self, world: Network) -> str:
        return (
            f"round {world.t}   throughput {world.info.throughput:,.1f}   "
            f"handovers {world.handovers}   team reward {world.info.team_reward:,.1f}"
        )

    def recent_moves(self, now: int) -> list[tuple[Ints, float]]:
        """The handovers that are still in the picture, and how strongly."""
        return [
            (r.moves, 0.35 ** (now - t)) for t, r in reversed(self.history) if now - t < AFTERGLOW
        ]

    def name_slices(self, canvas: Canvas, y: int) -> int:
        """Write their legend from this height, and return the height beneath it."""
        named = [(f"slice {n}", c) for n, c in enumerate(SLICE_COLOURS[: self.config.n_slices])]
        for first in range(0, len(named), 3):
            legend(canvas, (PANEL - 24, y), dict(named[first : first + 3]))
            y += 22
        return y

    def charted(self, now: int) -> tuple[tuple[int, int], list[int], list[Round]]:
        """The rounds that the charts span, and the times and notes of those that were seen."""
        first = max(now - CHART_ROUNDS, 0)
        span = first, first + min(CHART_ROUNDS, max(self.config.max_cycles, now))
        seen = {t: played for t, played in self.history if t > first}
        return span, list(seen), list(seen.values())

    def chart_throughput(self, canvas: Canvas, now: int, top: int, bottom: int) -> None:
        span, times, rounds = self.charted(now)
        chart = Chart((PANEL, top, PANEL_END, bottom), span, (0, self.ceiling))
        chart.frame(canvas, "Throughput", [0, self.ceiling / 2, self.ceiling])
        chart.curve(canvas, times, [played.throughput for played in rounds], INK)

    def chart_handovers(self, canvas: Canvas, now: int, top: int, bottom: int) -> None:
        span, times, rounds = self.charted(now)
        counts = np.array([len(played.moves) for played in rounds])
        most = max(counts.max(initial=0), min(self.config.n_users, 4))
        chart = Chart((PANEL, top, PANEL_END, bottom), span, (0, most))
        chart.frame(canvas, "Handovers in each round", [0, most], span)
        canvas.lines(chart.at(times, 0), chart.at(times, counts), 1.8, VERMILION, counts > 0)


def draw_dashes(canvas: Canvas, starts: Floats, ends: Floats, width: float, alpha: float) -> None:
    """From users to the links that they left."""
    cuts = starts + np.linspace(0, 1, 14)[:, None, None] * (ends - starts)
    canvas.lines(cuts[::2], cuts[1::2], width, VERMILION, alpha)


def draw_masts(canvas: Canvas, spots: Floats, size: float = 1.0) -> None:
    for start, end in size * np.array(
        [((0, -4), (-4, 8)), ((0, -4), (4, 8)), ((-2.5, 4), (2.5, 4))]
    ):
        canvas.lines(spots + start, spots + end, 1.3 * size, INK)
    canvas.discs(spots - (0, 5 * size), 2 * size, INK)
    canvas.discs(spots - (0, 5 * size), 5 * size, MUTED, outline=size)
