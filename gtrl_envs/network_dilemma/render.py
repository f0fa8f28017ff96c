"""The network, coloured by action, beside its curves of cooperation and payoff."""

import math
from collections.abc import Sequence

import numpy as np

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.game import Game
from gtrl_envs.drawing import palette
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.charts import Chart, legend
from gtrl_envs.drawing.renderer import Renderer
from gtrl_envs.network_dilemma import layout
from gtrl_envs.network_dilemma.config import FACTOR, TEMPTATION, DilemmaConfig
from gtrl_envs.network_dilemma.generators import LATTICES
from gtrl_envs.network_dilemma.network import Network
from gtrl_envs.network_dilemma.rules import Population

#: In the order of `action + 2 * switched`.
KINDS = {
    "cooperates": palette.BLUE,
    "defects": palette.VERMILION,
    "turned cooperator": palette.SKY,
    "turned defector": palette.mix(palette.ORANGE, palette.YELLOW, 0.35),
}
COLOURS = np.array([*KINDS.values(), palette.PAPER], np.uint8)
LEFT, TOP, SIDE = 20, 20, 500
TEXT_LEFT, CHART_LEFT, CHART_RIGHT = 548, 584, 852
#: Beyond these, a node or an edge would be lost among the others.
MAX_DISCS, MAX_LINES, MAX_TILES = 20_000, 2_500, 1_600
TITLES = {
    "ba": "Scale-free network",
    "er": "Random network",
    "rg": "Random regular network",
    "ws": "Small-world network",
    "lattice": "Square lattice",
    "moore": "Moore lattice",
    "ring": "Ring",
}


class Cells:
    """Nodes as the cells of a square, row by row."""

    def __init__(self, n_nodes: int) -> None:
        self.side = math.isqrt(n_nodes - 1) + 1
        self.remark = ""

    def draw_edges(self, canvas: Canvas, world: Population) -> None:
        """Cells show no edges."""

    def draw(self, canvas: Canvas, kinds: Array) -> None:
        side = self.side
        if len(kinds) <= MAX_TILES:
            pitch = SIDE / side
            corners = np.stack(np.divmod(np.arange(len(kinds)), side)[::-1], axis=1) * pitch
            boxes = np.hstack([corners + 0.04 * pitch, corners + 0.96 * pitch]) + [LEFT, TOP] * 2
            canvas.boxes(boxes, COLOURS[kinds], rounding=0.14 * pitch)
            return
        grid = np.pad(kinds, (0, side**2 - len(kinds)), constant_values=len(KINDS))
        stride = max(side // SIDE, 1)
        pixels = COLOURS.take(grid.reshape(side, side)[::stride, ::stride], axis=0)
        canvas.image(pixels, (LEFT, TOP, LEFT + SIDE, TOP + SIDE))


class Discs:
    """Nodes as discs that grow with their degree, over the edges."""

    def __init__(self, network: Network, *, on_ring: bool) -> None:
        places = layout.along_ring(network.n_nodes) if on_ring else layout.by_closeness(network)
        largest = min(0.5 * places.spacing * SIDE / (2 + places.spacing), 16)
        self.centres = places.points * (SIDE / 2 - largest) + (LEFT + SIDE / 2, TOP + SIDE / 2)
        self.remark = "" if network.n_edges <= MAX_LINES else "edges not drawn"
        smallest = min(max(0.35 * largest, 3.0), largest)
        weight = np.sqrt(network.degree / network.degree.max())
        self.radii = smallest + (largest - smallest) * weight

    def draw_edges(self, canvas: Canvas, world: Population) -> None:
        if world.network.n_edges <= MAX_LINES:
            alpha = min(12 / math.sqrt(world.network.n_edges), 0.8)
            starts, ends = self.centres[world.network.edges(world.wiring.neighbours).T]
            canvas.lines(starts, ends, 1.0, palette.MUTED, 0.7 * alpha)

    def draw(self, canvas: Canvas, kinds: Array) -> None:
        canvas.discs(self.centres, self.radii, COLOURS[kinds])


def _stakes(world: Population) -> str:
    if world.config.in_groups:
        return f"Public goods, r = {world.settings.value[FACTOR]:.3g}"
    matrix = world.config.payoffs or (1, 0, world.settings.value[TEMPTATION], 0)
    return "R, S, T, P = " + ", ".join(f"{payoff:.3g}" for payoff in matrix)


class DilemmaRenderer(Renderer[Population]):
    size = (880, 560)

    def __init__(self, game: Game[DilemmaConfig], network: Network) -> None:
        super().__init__(game)
        n = network.n_nodes
        self.nodes: Cells | Discs
        if game.config.network in LATTICES:
            self.nodes = Cells(n)
        elif n > MAX_DISCS:
            self.nodes = Cells(n)
            self.nodes.remark = "nodes in their order, row by row"
        else:
            self.nodes = Discs(network, on_ring=game.config.network in ("ring", "ws"))
        self.n_games = network.degree.mean() + game.config.self_interaction + game.config.in_groups

    def note(self, world: Population) -> tuple[float, float]:
        return float(world.info.cooperation_rate), float(world.mean_payoff)

    def draw_background(self, canvas: Canvas, world: Population) -> None:
        config, network = self.game.config, self.game.network
        if not config.rewires:
            self.nodes.draw_edges(canvas, world)
        legend(canvas, (LEFT, TOP + SIDE + 21), KINDS)
        canvas.text(TITLES.get(config.network, "Network"), (TEXT_LEFT, TOP + 10), 18)
        extent = f"{network.n_nodes:,} nodes, {network.n_edges:,} edges"
        canvas.text(extent, (TEXT_LEFT, TOP + 36), 12, palette.MUTED)
        if self.nodes.remark:
            canvas.text(self.nodes.remark, (TEXT_LEFT, TOP + 72), 12, palette.MUTED)
        canvas.text("round", ((CHART_LEFT + CHART_RIGHT) / 2, 541), 12, palette.MUTED, "center")

    def draw(self, canvas: Canvas, world: Population) -> None:
        if world.config.rewires:
            self.nodes.draw_edges(canvas, world)
        canvas.text(_stakes(world), (TEXT_LEFT, TOP + 54), 12, palette.MUTED)
        self.nodes.draw(canvas, world.played + 2 * world.switched.view(np.uint8))
        rounds = [t for t, _ in self.history]
        cooperation, payoff = zip(*(note for _, note in self.history), strict=True)
        first, last = span = self._span(int(world.t), world.max_cycles)
        ticks = [first, (first + last) // 2, last]
        low, high = self._payoff_range(world.config, payoff)
        upper = Chart((CHART_LEFT, 140, CHART_RIGHT, 330), span, (0, 1))
        upper.frame(canvas, "Share of cooperators", [0, 0.25, 0.5, 0.75, 1], ticks)
        lower = Chart((CHART_LEFT, 388, CHART_RIGHT, 508), span, (low, high))
        lower.frame(canvas, "Mean payoff", [low, (low + high) / 2, high], ticks)
        shown = slice(np.searchsorted(rounds, first), None)
        upper.curve(canvas, rounds[shown], cooperation[shown], palette.BLUE)
        lower.curve(canvas, rounds[shown], payoff[shown], palette.GREEN)

    def _payoff_range(self, config: DilemmaConfig, seen: Sequence[float]) -> tuple[float, float]:
        """What a game can pay. `seen` may pass that, if `vary` was narrowed in mid-episode."""
        lowest, highest = (0, config.pay_bounds[1] - 1) if config.in_groups else config.pay_bounds
        marks = 0, self.n_games * lowest, self.n_games * highest, *seen
        low, high = float(f"{min(marks):.2g}"), float(f"{max(marks):.2g}")
        return low, high if high > low else low + 1

    def _span(self, t: int, max_cycles: int) -> tuple[int, int]:
        """The rounds on the axis. It grows in steps with the episode, and then slides."""
        for last in (50, 100, 200, 500, 1000, self.memory):
            if t <= last:
                return 0, min(last, max(max_cycles, t))
        last = 500 * math.ceil(t / 500)
        return last - self.memory, last

    def status(self, world: Population) -> str:
        return f"round {world.t:,}   cooperation {world.info.cooperation_rate:.0%}"
