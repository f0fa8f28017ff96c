"""A spectrum waterfall: channels across, the newest slot on top, older ones sinking."""

import math
from typing import Any, NamedTuple

import numpy as np

from gtrl_envs.anti_jamming.rules import Band
from gtrl_envs.core.arrays import Bools, Floats, Ints
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.charts import Chart, legend
from gtrl_envs.drawing.palette import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    ORANGE,
    SKY,
    STONE,
    VERMILION,
    WHITE,
    mix,
)
from gtrl_envs.drawing.renderer import Renderer

ROWS, ROW_HEIGHT = 30, 13
LEFT, TOP, RIGHT = 56, 58, 476
BOTTOM = TOP + ROWS * ROW_HEIGHT
#: The free slots behind each point of the reward curve, and the slots that the charts span.
SMOOTHING, SPAN = 20, 100
MAX_BARS = 40


class Slot(NamedTuple):
    """One slot; or, with a leading axis on every field, several."""

    free: Bools
    reward: Floats
    channel: Ints
    level: Ints
    jammed: Bools
    beam_channel: Ints
    beam_level: Ints


class Waterfall(Renderer[Band]):
    size = (800, 496)
    memory = SPAN

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        config = game.config
        self.n_channels = config.channels
        self.column = (RIGHT - LEFT) / config.channels
        self.user_strength = _strength(config.user_powers)
        self.beam_strength = _strength(config.jammer_powers)
        self.rewards = Chart((540, TOP, 780, 224), (-SPAN, 0), (0, 1))

    def note(self, world: Band) -> Slot:
        radios, beams = world.radios, world.beams
        outcome = world.info.band_free, world.user.reward[0]
        user = radios.channel, radios.level, world.user.info.jammed[0]
        return Slot(*map(np.array, (*outcome, *user, beams.channel, beams.level)))

    def across(self, channel: Any) -> Floats:
        return np.asarray(LEFT + (channel + 0.5) * self.column)

    def draw_background(self, canvas: Canvas, world: Band) -> None:
        canvas.surface.fill(WHITE, (LEFT, TOP, RIGHT - LEFT, BOTTOM - TOP))
        if self.column >= 8:
            edges = self.across(np.arange(self.n_channels + 1) - 0.5)
            canvas.lines(_points(edges, TOP), _points(edges, BOTTOM), 1, FAINT)
        canvas.boxes((LEFT - 1, TOP - 1, RIGHT + 1, BOTTOM + 1), STONE, outline=1)
        canvas.text("channel", ((LEFT + RIGHT) / 2, TOP - 36), 13, INK, "center")
        gains = self.game.config.channel_gains
        for channel in self._ticks(10):
            name = f"{channel}  (gain {gains[channel]:.2g})" if self.column > 100 else f"{channel}"
            canvas.text(name, (float(self.across(channel)), TOP - 13), 11, MUTED, "center")
        for age in range(0, ROWS, 5):
            at = LEFT - 8, TOP + (age + 0.5) * ROW_HEIGHT
            canvas.text(f"−{age}" if age else "now", at, 11, MUTED, "midright")
        marks = {"user": BLUE, "jammer": ORANGE, "hit": VERMILION, "primary user": STONE}
        legend(canvas, (LEFT, BOTTOM + 30), marks)
        canvas.text("wider: more power", (RIGHT, BOTTOM + 30), 11, MUTED, "midright")
        self.rewards.frame(canvas, "reward in free slots", (0, 0.5, 1), (-SPAN, -SPAN // 2, 0))

    def _ticks(self, most: int) -> range:
        """Round channel numbers, no more than `most` of them."""
        steps = (digit * 10**power for power in range(4) for digit in (1, 2, 5))
        return range(0, self.n_channels, next(s for s in steps if s * most >= self.n_channels))

    def draw(self, canvas: Canvas, world: Band) -> None:
        played = [(world.t - t, slot) for t, slot in reversed(self.history) if t > 0]
        self.draw_shares(canvas, [slot for _, slot in played if slot.free])
        if not played:
            return
        age = np.array([age for age, _ in played])
        slots = Slot(*map(np.array, zip(*(slot for _, slot in played), strict=True)))
        middle = TOP + (age + 0.5) * ROW_HEIGHT
        occupied = middle[(age < ROWS) & ~slots.free]
        canvas.boxes(_cells((LEFT + RIGHT) / 2, occupied, RIGHT - LEFT), STONE, 0.75)
        shown = (age < ROWS) & slots.free
        self.draw_signals(canvas, Slot._make(field[shown] for field in slots), middle[shown, None])
        if slots.free.any():
            self.draw_rewards(canvas, -age[slots.free][::-1], slots.reward[slots.free][::-1])

    def draw_signals(self, canvas: Canvas, slots: Slot, middle: Floats) -> None:
        width = max(0.92 * self.column, 3) * self.beam_strength[slots.beam_level]
        canvas.boxes(_cells(self.across(slots.beam_channel), middle, width), ORANGE, 0.75, 1)
        spots = _points(self.across(slots.channel), middle)
        if self.column > 25:  # across many channels, the hops would hide the signals
            canvas.lines(spots[:-1], spots[1:], 1.2, SKY, 0.7)
        reach = _points(0.25 * max(self.column - 16, 0) * self.user_strength[slots.level], 0)
        starts, ends, hit = spots - reach, spots + reach, slots.jammed
        canvas.lines(starts[~hit], ends[~hit], 8, BLUE)
        canvas.lines(starts[hit], ends[hit], 11, VERMILION)
        # A cross tells a hit apart by shape as well as by colour.
        for arm in ((2.5, 2.5), (2.5, -2.5)):
            canvas.lines(spots[hit] - arm, spots[hit] + arm, 1.5, WHITE)

    def draw_rewards(self, canvas: Canvas, times: Ints, rewards: Floats) -> None:
        canvas.discs(self.rewards.at(times, rewards), 1.5, mix(WHITE, BLUE, 0.3))
        window = np.ones(SMOOTHING)
        sums, counts = (np.convolve(v, window)[: len(v)] for v in (rewards, np.ones(len(rewards))))
        self.rewards.curve(canvas, times, sums / counts, BLUE)

    def draw_shares(self, canvas: Canvas, slots: list[Slot]) -> None:
        """A pair of bars for each channel, or for each stretch where channels are many."""
        stretch = math.ceil(self.n_channels / MAX_BARS)
        used = [slot.channel for slot in slots], [slot.beam_channel for slot in slots]
        counts = [np.bincount(np.array(u, int).ravel() // stretch, minlength=1) for u in used]
        user, jammer = (count / max(count.sum(), 1) for count in counts)
        top = next(top for top in (0.1, 0.2, 0.5, 1) if top >= max(user.max(), jammer.max()))
        chart = Chart((540, 290, 780, BOTTOM), (-0.5, self.n_channels - 0.5), (0, top))
        chart.frame(canvas, f"channel use, last {SPAN} slots", (0, top / 2, top), self._ticks(8))
        for share, colour, side in ((user, BLUE, -0.38), (jammer, ORANGE, 0.38)):
            centre = (np.flatnonzero(share) + 0.5) * stretch - 0.5
            corners = chart.at(centre, 0), chart.at(centre + side * stretch, share[share > 0])
            canvas.boxes(np.hstack(corners), colour)

    def status(self, world: Band) -> str:
        if world.t == 0:
            return "slot 0"
        if not world.info.band_free:
            return f"slot {world.t:,}   the primary user has the band"
        sinr = " and ".join(f"{10 * math.log10(s):.0f}" for s in world.user.info.sinr[0])
        hit = "   jammed" * bool(world.user.info.jammed.any())
        return f"slot {world.t:,}   reward {world.user.reward[0]:.2f}   SINR {sinr} dB{hit}"


def _strength(powers: Floats) -> Floats:
    """A mark's relative width for each power level: 1 for the highest, and never below 0.4."""
    return np.asarray(0.4 + 0.6 * powers / powers.max())


def _points(x: Any, y: Any) -> Floats:
    return np.stack(np.broadcast_arrays(x, y), axis=-1)


def _cells(x: Any, y: Any, width: Any) -> Floats:
    """Boxes of nearly a row's height, centred on these points."""
    half = _points(np.divide(width, 2), ROW_HEIGHT / 2 - 1)
    return np.concatenate([_points(x, y) - half, _points(x, y) + half], axis=-1)
