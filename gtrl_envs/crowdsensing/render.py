"""Draws the menu over the users' costs, beside the price's and the payoff's paths."""

from typing import NamedTuple

import numpy as np

from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.game import Game
from gtrl_envs.crowdsensing import solver
from gtrl_envs.crowdsensing.config import TICKS, CrowdsensingConfig
from gtrl_envs.crowdsensing.ladder import best_linear
from gtrl_envs.crowdsensing.pool import ABSTAIN, FAKE, Pool
from gtrl_envs.crowdsensing.rules import IDLE, Market
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.charts import Chart, legend
from gtrl_envs.drawing.palette import (
    BLUE,
    FAINT,
    GREEN,
    INK,
    MUTED,
    SKY,
    STONE,
    VERMILION,
    WHITE,
    mix,
)
from gtrl_envs.drawing.renderer import Renderer

_MENU_BOX = (44, 40, 524, 400)
_PRICE_BOX, _VALUE_BOX = (590, 40, 860, 190), (590, 250, 860, 400)
#: The most solver's work that a picture waits for: once an episode, or else in every frame.
_PATIENCE, _PATIENCE_UNDER_DRIFT = 10**9, 2 * 10**7
#: A larger pool is shown by its first users, who are a fair sample of it.
_MOST_DOTS = 4000
_SENSING, _FAKING, _PRICE, _BEST = BLUE, VERMILION, INK, GREEN
_UNCHOSEN, _ABSTAINING, _IDLE = SKY, MUTED, mix(FAINT, STONE, 0.5)


class _Note(NamedTuple):
    prices: Floats
    #: The top price and J, as posted and at the optimum.
    posted: tuple[float, float]
    best: tuple[float, float]


class MarketRenderer(Renderer[Market]):
    """A column a level, in which each user is a dot at its cost. It shows the last full round."""

    size = (880, 456)

    def __init__(self, game: Game[CrowdsensingConfig]) -> None:
        super().__init__(game)
        #: Those of the episode on show.
        self.config = game.config
        self.n_prices = self.config.n_levels + 1
        self.exact = True
        top = self.config.n_levels
        self.menu_chart = Chart(_MENU_BOX, (0, self.n_prices), (-2 - top / 20, top * 1.05))
        self.n_shown = min(self.config.n_users, max(_MOST_DOTS // self.n_prices, 1))
        room = (_MENU_BOX[2] - _MENU_BOX[0]) / self.n_prices / self.n_shown
        self.radius = float(np.clip(2 * np.sqrt(room), 1.2, 6))
        across = 0.1 + 0.8 * (np.arange(self.n_shown) + 0.5) / self.n_shown
        self.across = across[:, None] + np.arange(self.n_prices)

    def begin(self, world: Market) -> None:
        self.exact = True
        self._solve(world)
        self.horizon = min(int(world.max_cycles), self.memory)
        idle = self.pool.outcome(self.config.floors / TICKS).value
        self.value_range = idle, max(self.best.value, idle + 1)

    def _solve(self, world: Market) -> None:
        self.config = world.config.drawn(world.settings.value)
        self.pool = Pool.of_ticks(self.config, world.played.costs[world.played.present])
        work = max(solver.work(self.config), solver.work(self.config, self.pool))
        self.exact &= work <= (_PATIENCE_UNDER_DRIFT if self.config.drifts else _PATIENCE)
        self.best = (solver.solve if self.exact else best_linear)(self.pool)

    def note(self, world: Market) -> _Note | None:
        if world.t == 0:
            return None
        if self.config.drifts:
            self._solve(world)
        posted = self.pool.outcome(world.server.observation[0, : self.n_prices])
        low, high = self.value_range
        self.value_range = min(low, posted.value), max(high, self.best.value)
        return _Note(posted.prices, (posted.prices[-1], posted.value), self._goals)

    @property
    def _goals(self) -> tuple[float, float]:
        return self.best.prices[-1], self.best.value

    def draw_background(self, canvas: Canvas, world: Market) -> None:
        chart, (_, top, _, bottom) = self.menu_chart, _MENU_BOX
        ticks = [t for t in _ticks(-2, self.config.n_levels) if chart.y[0] <= t <= chart.y[1]]
        chart.frame(canvas, "Each user's cost, and the price, at each level", ticks)
        if self.n_prices <= 40:
            edges = np.arange(1, self.n_prices)
            canvas.lines(chart.at(edges, chart.y[0]), chart.at(edges, chart.y[1]), 1, FAINT)
        for level in range(0, self.n_prices, -(-self.n_prices // 11)):
            name = "fake" if level == 0 else f"level {level}" if self.n_prices <= 7 else str(level)
            canvas.text(name, (chart.at(level + 0.5, 0)[0], bottom + 4), 12, MUTED, "midtop")
        if self.n_shown < self.config.n_users:
            shown = f"{self.n_shown:,} of {self.config.n_users:,}"
            canvas.text(shown, (_MENU_BOX[2], top - 13), 11, MUTED, "midright")
        entries = {
            "senses": _SENSING,
            "fakes": _FAKING,
            "levels not taken": _UNCHOSEN,
            "abstains": _ABSTAINING,
        }
        if self.config.n_polled < self.config.n_users or self.config.churn:
            entries["idle"] = _IDLE
        legend(canvas, (44, 440), entries)
        key = Chart((590, 0, 614, 880), (0, 1), (-1, 1))
        canvas.lines(key.at(0, 0), key.at(1, 0), 2.5, _PRICE)
        canvas.text("posted", (622, 440), 12)
        Chart((690, 0, 726, 880), (0, 1), (-1, 1)).level(canvas, 0, _BEST)

    def draw(self, canvas: Canvas, world: Market) -> None:
        latest: _Note | None = self.history[-1][1]
        if latest is not None:
            self._shade(canvas, latest.prices)
        self._users(canvas, world.played.costs[: self.n_shown], world.reports[: self.n_shown])
        self._menus(canvas, None if latest is None else latest.prices)
        self._paths(canvas, int(world.t))
        canvas.text("optimum" if self.exact else "best linear menu", (734, 440), 12)

    def _shade(self, canvas: Canvas, prices: Floats) -> None:
        """Tint the costs that each price covers."""
        chart, levels = self.menu_chart, np.arange(self.n_prices)
        corners = chart.at(levels, prices), chart.at(levels + 1, self.config.floors / TICKS)
        for level, (left, top, right, bottom) in enumerate(np.hstack(corners).round().tolist()):
            tint = mix(WHITE, SKY if level else _FAKING, 0.16 if level else 0.1)
            canvas.surface.fill(tint, (left + 1, top, right - left - 1, bottom - top))

    def _users(self, canvas: Canvas, costs: Array, reports: Array) -> None:
        dots, radius = self.menu_chart.at(self.across, costs / TICKS), self.radius
        chosen = reports[:, None] == FAKE + np.arange(self.n_prices)
        small, large = max(radius * 0.65, 1.3), max(radius * 1.2, 2.6)
        canvas.discs(dots[reports == IDLE], radius * 0.7, _IDLE)
        canvas.discs(dots[(reports[:, None] > ABSTAIN) & ~chosen], small, _UNCHOSEN)
        canvas.discs(dots[reports == ABSTAIN], small, _ABSTAINING)
        canvas.discs(dots[:, 1:][chosen[:, 1:]], large, _SENSING)
        canvas.discs(dots[:, 0][chosen[:, 0]], large, _FAKING)

    def _menus(self, canvas: Canvas, prices: Floats | None) -> None:
        chart, levels = self.menu_chart, np.arange(self.n_prices)
        n_dashes = max(40 // self.n_prices, 1)
        starts = levels[:, None] + (np.arange(n_dashes) + 0.25) / n_dashes
        best = self.best.prices[:, None]
        canvas.lines(chart.at(starts, best), chart.at(starts + 0.5 / n_dashes, best), 1.5, _BEST)
        if prices is not None:
            canvas.lines(
                chart.at(levels + 0.02, prices), chart.at(levels + 0.98, prices), 2.5, _PRICE
            )

    def _paths(self, canvas: Canvas, t: int) -> None:
        first = max(t - self.horizon, 0)
        span = first, first + self.horizon
        notes = [(when, note) for when, note in self.history if note is not None and when >= first]
        rounds = [when for when, _ in notes]
        panels = (
            (_PRICE_BOX, "Price of the top level", _ticks(0, self.config.n_levels)),
            (_VALUE_BOX, "Expected reward from the whole pool", _ticks(*self.value_range)),
        )
        for k, (box, title, ticks) in enumerate(panels):
            slack = (ticks[-1] - ticks[0]) / 20
            chart = Chart(box, span, (ticks[0] - slack, ticks[-1] + slack))
            chart.frame(canvas, title, ticks, span)
            canvas.text("round", ((box[0] + box[2]) / 2, box[3] + 4), 11, MUTED, "midtop")
            chart.level(canvas, self._goals[k], _BEST)
            if notes and self.config.drifts:
                chart.curve(canvas, rounds, [note.best[k] for _, note in notes], _BEST, 1.2)
            if notes:
                chart.curve(canvas, rounds, [note.posted[k] for _, note in notes], _PRICE, 1.8)

    def status(self, world: Market) -> str:
        if world.t == 0:
            return "round 0"
        info, config = world.server.info, self.config
        quota = round(config.wanted * config.n_polled / config.n_users, 2)
        return (
            f"round {world.t}   levels bought {info.total[0]:,} of {quota:,.6g} wanted   "
            f"fakes {info.fakes[0]:,}   reward {world.server.reward[0]:,.2f}"
        )


def _ticks(low: float, high: float) -> list[float]:
    """Three to seven round numbers that span an interval."""
    power = 10 ** np.floor(np.log10((high - low) / 5))
    step = next(power * m for m in (1, 2, 5, 10) if power * m * 5 >= high - low)
    return [
        float(k * step) for k in range(int(np.floor(low / step)), int(np.ceil(high / step)) + 1)
    ]
