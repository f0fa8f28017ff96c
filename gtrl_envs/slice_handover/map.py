"""Draws moving users on a map of the stations' cells."""

from itertools import islice, pairwise
from typing import cast

import numpy as np
import pygame
from numpy.typing import ArrayLike
from scipy.spatial import Voronoi

from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.game import Game
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.charts import Chart
from gtrl_envs.drawing.palette import BLUE, INK, MUTED, PAPER, SKY, STONE, VERMILION, WHITE, mix
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.mobility import MobileNetwork
from gtrl_envs.slice_handover.panel import (
    PANEL,
    PANEL_END,
    PanelRenderer,
    Round,
    draw_dashes,
    draw_masts,
)
from gtrl_envs.slice_handover.rules import Network
from gtrl_envs.slice_handover.sites import hexagonal

#: The map fills a square of this side, less a margin, in pixels.
SIDE, MARGIN = 560, 14
TRAIL_ROUNDS = 10
CELL = mix(PAPER, SKY, 0.2)


def _cells(config: SliceHandoverConfig) -> list[Floats]:
    """The corners of the ground nearest to each mast. Made-up masts close the outermost cells."""
    low, high = config.area
    if config.stations is None:
        masts, points = config.sites, hexagonal(3 * config.n_stations + 30, config.spacing)
    else:
        masts = np.unique(config.sites, axis=0) - (low + high) / 2
        far = 4 * (high - low).max() * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
        points = np.vstack([masts, far])
    diagram, origin = Voronoi(points), 0 if config.stations is None else (low + high) / 2
    regions = diagram.point_region[: len(masts)]
    return [origin + diagram.vertices[diagram.regions[region]] for region in regions]


class MapRenderer(PanelRenderer):
    def __init__(self, game: Game[SliceHandoverConfig]) -> None:
        super().__init__(game)
        low, high = game.config.area
        self.middle, self.scale = (low + high) / 2, (SIDE - 2 * MARGIN) / (high - low).max()
        self.masts = self.at(game.config.sites)
        self.cells = [self.at(corners) for corners in _cells(game.config)]
        self.cell_radius = self.scale * game.config.cell_radius
        self.mast_size = float(np.clip(self.cell_radius / 55, 0.3, 1.7))
        self.user_radius = float(np.clip(36 / np.sqrt(game.config.n_users), 1.5, 7.5))

    def at(self, metres: Floats) -> Floats:
        """Pixels, with north up."""
        return np.asarray(SIDE / 2 + (metres - self.middle) * (self.scale, -self.scale))

    def note(self, world: Network) -> Round:
        info, served = world.user.info, max(int(cast(MobileNetwork, world).n_served), 1)
        service = 100 * info.demand_met.sum() / served, 100 * info.outage.sum() / served
        places = np.where(info.active[:, None], self.at(info.position), np.nan)
        return super().note(world)._replace(positions=places, service=service)

    def draw_background(self, canvas: Canvas, world: Network) -> None:
        for corners in self.cells:
            pygame.draw.polygon(canvas.surface, CELL, corners.tolist())
        for share in np.linspace(0.15, 0.8, 6):
            canvas.discs(self.masts, share * self.cell_radius, WHITE, 0.17)
        borders = np.vstack(self.cells), np.vstack([np.roll(c, 1, axis=0) for c in self.cells])
        canvas.lines(*borders, 1.2 * self.mast_size, mix(CELL, BLUE, 0.3))
        canvas.surface.fill(PAPER, (SIDE, 0, canvas.width, canvas.height))
        self._draw_scale(canvas)
        self._explain(canvas)

    def _draw_scale(self, canvas: Canvas) -> None:
        decade = 10 ** np.floor(np.log10(110 / self.scale))
        metres = max(n * decade for n in (1, 2, 5) if n == 1 or n * decade * self.scale <= 110)
        left, right, y = 20, 20 + metres * self.scale, SIDE - 18
        canvas.path([(left, y - 5), (left, y), (right, y), (right, y - 5)], 1.5, INK)
        words = f"{metres:g} m" if metres < 1000 else f"{metres / 1000:g} km"
        canvas.text(words, ((left + right) / 2, y - 11), 12, INK, "center")

    def _explain(self, canvas: Canvas) -> None:
        left, y = PANEL - 19, self.name_slices(canvas, 452)
        spots = np.array([(left, y), (left + 130, y), (left, y + 22), (left + 130, y + 22)], float)
        met, outage = np.array([True, False, False]), np.array([False, False, True])
        _draw_users(canvas, spots[:3], 5.5, np.array([MUTED] * 3), met, outage)
        canvas.discs(spots[3], 6, VERMILION, outline=2)
        for words, (x, y) in zip(
            ("demand met", "below demand", "outage", "handover"), spots, strict=True
        ):
            canvas.text(words, (x + 11, y), 12)

    def draw(self, canvas: Canvas, world: Network) -> None:
        info, now, radius = world.user.info, int(world.t), self.user_radius
        places, colours, active = self.at(info.position), self.colours[world.current], info.active
        self._draw_trails(canvas)
        masts = self.masts[world.current // world.n_slices]
        canvas.lines(places, masts, radius / 4, colours, active * np.where(info.outage, 0.2, 0.75))
        for moves, alpha in self.recent_moves(now):
            users, left = places[moves[:, 0]], self.masts[moves[:, 1] // world.n_slices]
            draw_dashes(canvas, users, left, radius / 5, alpha)
            canvas.discs(users, 1.7 * radius, VERMILION, alpha, outline=radius / 3)
        canvas.discs(self.masts, 11 * self.mast_size, WHITE)
        draw_masts(canvas, self.masts, self.mast_size)
        met = info.demand_met | (now == 0)  # nobody has been served yet
        _draw_users(
            canvas, places[active], radius, colours[active], met[active], info.outage[active]
        )
        self.chart_throughput(canvas, now, 40, 140)
        self._chart_service(canvas, now)
        self.chart_handovers(canvas, now, 324, 404)

    def _draw_trails(self, canvas: Canvas) -> None:
        trail = [played.positions for _, played in islice(reversed(self.history), TRAIL_ROUNDS)]
        for age, (later, earlier) in enumerate(pairwise(trail)):
            present, fade = ~np.isnan(later + earlier)[:, 0], 1 - age / TRAIL_ROUNDS
            canvas.lines(
                later[present], earlier[present], self.user_radius * fade, STONE, 0.55 * fade
            )

    def _chart_service(self, canvas: Canvas, now: int) -> None:
        span, times, rounds = self.charted(now)
        chart = Chart((PANEL, 182, PANEL_END, 282), span, (0, 100))
        chart.frame(canvas, "% with demand met,", [0, 50, 100])
        canvas.text("in outage", (PANEL + 142, 169), 13, VERMILION)
        met, outage = np.reshape([played.service for played in rounds], (-1, 2)).T
        chart.curve(canvas, times, met, INK)
        chart.curve(canvas, times, outage, VERMILION)


def _draw_users(
    canvas: Canvas, places: Floats, radius: float, colours: ArrayLike, met: Array, outage: Array
) -> None:
    """Filled if its demand is met, hollow if not, and crossed in outage."""
    canvas.discs(places, 1.2 * radius, WHITE)
    canvas.discs(places, radius, colours)
    canvas.discs(places[~met], 0.62 * radius, WHITE)
    for arm in 0.9 * radius * np.array([(1, 1), (1, -1)]):
        canvas.lines(places[outage] - arm, places[outage] + arm, radius / 3, INK)
