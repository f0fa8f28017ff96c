"""Draws the stations in a ring around their users.

Each link is a bar as long as its capacity, cut into one piece a flow. The coloured pieces are the
users', so their total length is the throughput. A shared core may leave a bar's end unused.
"""

import numpy as np
from numpy.typing import ArrayLike

from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.game import Game
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.charts import legend
from gtrl_envs.drawing.palette import BLUE, FAINT, INK, MUTED, PAPER, STONE, VERMILION, WHITE
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.panel import (
    PANEL,
    SLICE_COLOURS,
    PanelRenderer,
    draw_dashes,
    draw_masts,
)
from gtrl_envs.slice_handover.rules import Network

#: The middle of the network's picture, and half its side, without the stations' names.
CENTRE, EXTENT = np.array([284.0, 280.0]), 240.0
#: A bar with more flows than this shows two pieces: all its users, and the rest.
MAX_PIECES = 8


def _direction(angle: Floats) -> Floats:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


class Layout:
    """Where everything stands. Arrays of points have a row for each station, link or user."""

    def __init__(self, config: SliceHandoverConfig) -> None:
        n_stations, n_slices = config.n_stations, config.n_slices
        # Two stations sit left and right; any more start from the top.
        angles = 2 * np.pi * np.arange(n_stations) / n_stations - np.pi / (1 + (n_stations > 2))
        self.facing = _direction(angles)
        low, high = self.facing.min(axis=0), self.facing.max(axis=0)
        rim = 2 * EXTENT / (high - low).max()
        centre = CENTRE - rim * (low + high) / 2
        radius = rim * float(np.interp(len(config.capacity), (6, 36), (0.56, 0.67)))
        self.stations = centre + radius * self.facing
        self.names = centre + (rim + 20) * self.facing
        self.frontage = min(1.5 * radius * np.tan(np.pi / max(n_stations, 4)), 44.0 * n_slices)
        self.bar_width = 0.68 * self.frontage / n_slices
        along = self.frontage * ((np.arange(n_slices) + 0.5) / n_slices - 0.5)
        offsets = along[:, None] * _direction(angles + np.pi / 2)[:, None]
        self.ports = (self.stations[:, None] + offsets).reshape(-1, 2)
        self.outward = self.facing.repeat(n_slices, axis=0)
        self.port_radius = min(0.3 * self.bar_width, 5.0)
        self.foot = 2 * self.port_radius + 3
        self.lengths = (rim - radius - self.foot) * (config.capacity / config.capacity.max())

        orbit = 0.62 * radius
        self.users = centre + orbit * _direction(self._user_angles(angles[config.reach]))
        self.user_radius = float(np.clip(0.72 * np.pi * orbit / config.n_users, 1.0, 14.0))
        self.wire = float(np.clip(self.user_radius / 4, 0.5, 3.0))

    @staticmethod
    def _user_angles(reach: Floats) -> Floats:
        """Evenly spaced, in the order of the directions in which their stations lie."""
        pulls = np.exp(1j * reach)
        wanted = np.angle(pulls.sum(axis=1) + 0.01j * pulls[:, 0])  # aside, if pulls cancel
        even = 2 * np.pi * wanted.argsort(stable=True).argsort() / len(wanted)
        return np.asarray(even + np.angle(np.exp(1j * (wanted - even)).sum()))

    def along_bar(self, links: Ints, share: Array | float, shift: Array | float = 0.0) -> Floats:
        """The points `shift` pixels past this share of each link's bar."""
        distance = self.foot + share * self.lengths[links] + shift
        return np.asarray(self.ports[links] + distance[:, None] * self.outward[links])


class NetworkRenderer(PanelRenderer):
    def __init__(self, game: Game[SliceHandoverConfig]) -> None:
        super().__init__(game)
        self.layout = Layout(game.config)

    def draw_background(self, canvas: Canvas, world: Network) -> None:
        layout, config = self.layout, self.config
        users = layout.users.repeat(config.reach.shape[1], axis=0)
        canvas.lines(users, layout.stations[config.reach.ravel()], 1, STONE, 0.55)
        ends = (
            layout.ports[:: config.n_slices],
            layout.ports[config.n_slices - 1 :: config.n_slices],
        )
        canvas.lines(*ends, 3.2 * layout.port_radius, INK)
        links = np.flatnonzero(config.capacity)
        self._pieces(canvas, links, 0.0, 1.0, FAINT, margin=-1.5)
        self._name_stations(canvas)
        self._explain(canvas)

    def _name_stations(self, canvas: Canvas) -> None:
        n_stations, spots = self.config.n_stations, self.layout.names
        masts = n_stations <= 24
        for station in range(0, n_stations, -(-n_stations // 40)):
            canvas.text(str(station), spots[station] + (9 * masts, 1), 13, INK, "center")
        if masts:
            draw_masts(canvas, spots - (9, 0))

    def _explain(self, canvas: Canvas) -> None:
        left, y = PANEL - 24, self.name_slices(canvas, 412)
        flows = {"background flow": STONE} if self.config.max_background else {}
        idle = {"idle": FAINT} if self.config.user_turnover else {}
        legend(canvas, (left, y), {**flows, "handover": VERMILION, **idle})
        draw_masts(canvas, np.array([[left + 5.0, y + 24]]))
        canvas.text("station", (left + 18, y + 24), 12)
        canvas.discs((left + 92, y + 24), 8, BLUE)
        canvas.text("k", (left + 92, y + 24), 11, WHITE, "center")
        canvas.text("user", (left + 105, y + 24), 12)
        canvas.lines((left + 152, y + 24), (left + 172, y + 24), 1, STONE)
        canvas.text("in reach", (left + 178, y + 24), 12)
        canvas.text("A bar is one link's capacity, shared", (left, y + 56), 12, MUTED)
        again = " Colours repeat." * (self.config.n_slices > len(SLICE_COLOURS))
        canvas.text(f"equally among its flows.{again}", (left, y + 73), 12, MUTED)

    def draw(self, canvas: Canvas, world: Network) -> None:
        layout = self.layout
        links = world.candidates[np.arange(world.n_users), world.current]
        self._draw_loads(canvas, world.attached, world.background)
        active = getattr(world.user.info, "active", np.ones(world.n_users, bool))
        colours = np.where(active[:, None], self.colours[links], FAINT)
        canvas.lines(layout.users, layout.ports[links], layout.wire, colours, active)
        for moves, alpha in self.recent_moves(int(world.t)):
            self._draw_handovers(canvas, moves, alpha)
        deployed = world.capacity > 0
        canvas.discs(layout.ports[deployed], layout.port_radius, self.colours[deployed])
        canvas.discs(layout.users, layout.user_radius * 1.1, PAPER)
        canvas.discs(layout.users, layout.user_radius, colours)
        if layout.user_radius >= 7.5:
            for k, spot in enumerate(layout.users):
                canvas.text(str(k), spot, round(1.1 * layout.user_radius), WHITE, "center")
        self.chart_throughput(canvas, int(world.t), 44, 214)
        self.chart_handovers(canvas, int(world.t), 260, 364)

    def _draw_loads(self, canvas: Canvas, attached: Ints, background: Ints) -> None:
        load = (attached + background) * (self.config.capacity > 0)
        used = np.ones(len(load))
        if (config := self.config).shared_core:
            by_slice = load.reshape(-1, config.n_slices)
            allowed = (by_slice * config.core_capacity / by_slice.sum(axis=0).clip(min=1)).ravel()
            np.divide(allowed, config.capacity, out=used, where=allowed < config.capacity)
        links, flow = np.nonzero(np.arange(MAX_PIECES) < (load * (load <= MAX_PIECES))[:, None])
        colours = np.where((flow < attached[links])[:, None], self.colours[links], STONE)
        piece = used[links] / load[links]
        self._pieces(canvas, links, flow * piece, (flow + 1) * piece, colours)
        crowded = np.flatnonzero(load > MAX_PIECES)
        split = used[crowded] * attached[crowded] / load[crowded]
        self._pieces(canvas, crowded, 0.0, split, self.colours[crowded])
        self._pieces(canvas, crowded, split, used[crowded], STONE)

    def _pieces(
        self,
        canvas: Canvas,
        links: Ints,
        start: Array | float,
        stop: Array | float,
        colour: ArrayLike,
        margin: float = 0.7,
    ) -> None:
        """Rounded stretches of these links' bars, between two shares of their length."""
        layout = self.layout
        length = (stop - start) * layout.lengths[links]
        radius = np.minimum(layout.bar_width, length) / 2
        ends = layout.along_bar(links, start, radius), layout.along_bar(links, stop, -radius)
        width = 2 * np.maximum(radius - margin * min(layout.bar_width / 6, 1), 0.4)
        canvas.lines(*ends, width, colour, length > 0)

    def _draw_handovers(self, canvas: Canvas, moves: Ints, alpha: float) -> None:
        """A ring round the user, dashes to the link that it left, and an arrow to its new one."""
        layout = self.layout
        user, (left, taken) = layout.users[moves[:, 0]], layout.ports[moves[:, 1:].T]
        draw_dashes(canvas, user, left, 0.6 * layout.wire, alpha)
        backwards = np.arctan2(*(user - taken).T[::-1])
        tip = taken + 2 * layout.port_radius * _direction(backwards)
        canvas.lines(user, tip, 1.2 * layout.wire, VERMILION, alpha)
        for barb in (-0.45, 0.45):
            tail = tip + 4 * layout.wire * _direction(backwards + barb)
            canvas.lines(tip, tail, 1.2 * layout.wire, VERMILION, alpha)
        canvas.discs(user, layout.user_radius * 1.3, VERMILION, alpha, outline=layout.wire)
