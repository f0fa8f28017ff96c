"""A spectrum waterfall: channels across, the newest slot on top, older ones sinking."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.anti_jamming.rules import Band
from gtrl_envs.core.arrays import Bools, Floats, Ints
from gtrl_envs.core.game import Game
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.charts import Chart, legend
from gtrl_envs.drawing.palette import (
    BLUE,
    FAINT,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    PURPLE,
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
#: So many links each have a colour and a trail. More are all drawn in the first.
LINK_COLOURS = (BLUE, GREEN, PURPLE, SKY)


class Slot(NamedTuple):
    """One slot; or, with a leading axis on every field, several."""

    free: Bools
    reward: Floats
    channel: Ints
    strength: Floats
    jammed: Bools
    collided: Bools
    beam_channel: Ints
    beam_strength: Floats


class Waterfall(Renderer[Band]):
    size = (800, 496)
    memory = SPAN

    def __init__(self, game: Game[AntiJammingConfig]) -> None:
        super().__init__(game)
        config = game.config
        self.n_channels = config.channels
        self.column = (RIGHT - LEFT) / config.channels
        self.linked, self.told_apart = config.n_links > 1, config.n_links <= len(LINK_COLOURS)
        palette = LINK_COLOURS[: config.n_links if self.told_apart else 1]
        self.colours = np.resize(palette, (config.radios, 3))
        self.rewards = Chart((540, TOP, 780, 224), (-SPAN, 0), (0, 1))

    def note(self, world: Band) -> Slot:
        radios, beams, info = world.radios, world.beams, world.user.info
        jammed = info.jammed.flatten()
        return Slot(
            free=np.array(world.info.band_free),
            reward=np.array(world.user.reward.mean()),
            channel=radios.channel.copy(),
            strength=_strength(radios.powers)[radios.level],
            jammed=jammed,
            collided=info.collided.flatten() if self.linked else np.zeros_like(jammed),
            beam_channel=beams.channel.copy(),
            beam_strength=_strength(beams.powers)[beams.level],
        )

    def across(self, channel: ArrayLike) -> Floats:
        return np.asarray(LEFT + np.add(channel, 0.5) * self.column)

    def draw_background(self, canvas: Canvas, world: Band) -> None:
        canvas.surface.fill(WHITE, (LEFT, TOP, RIGHT - LEFT, BOTTOM - TOP))
        if self.column >= 8:
            edges = self.across(np.arange(self.n_channels + 1) - 0.5)
            canvas.lines(_points(edges, TOP), _points(edges, BOTTOM), 1, FAINT)
        canvas.boxes((LEFT - 1, TOP - 1, RIGHT + 1, BOTTOM + 1), STONE, outline=1)
        canvas.text("channel", ((LEFT + RIGHT) / 2, TOP - 36), 13, INK, "center")
        for age in range(0, ROWS, 5):
            at = LEFT - 8, TOP + (age + 0.5) * ROW_HEIGHT
            canvas.text(f"−{age}" if age else "now", at, 11, MUTED, "midright")
        marks = {"link" if self.linked else "user": BLUE, "jammer": ORANGE, "hit": VERMILION}
        if self.linked and self.told_apart:
            del marks["link"]
            marks = {f"link {k}": LINK_COLOURS[k] for k in range(len(self.colours))} | marks
        marks |= {"collision": INK} if self.linked else {}
        legend(canvas, (LEFT, BOTTOM + 34), marks | {"primary user": STONE})
        canvas.text("wider: more power", (RIGHT, BOTTOM + 12), 11, MUTED, "midright")
        title = f"{'mean ' * self.linked}reward in free slots"
        self.rewards.frame(canvas, title, (0, 0.5, 1), (-SPAN, -SPAN // 2, 0))

    def _ticks(self, most: int) -> range:
        """Round channel numbers, no more than `most` of them."""
        steps = (digit * 10**power for power in range(4) for digit in (1, 2, 5))
        return range(0, self.n_channels, next(s for s in steps if s * most >= self.n_channels))

    def draw(self, canvas: Canvas, world: Band) -> None:
        gains = world.link.gains
        for channel in self._ticks(10):
            name = f"{channel}  (gain {gains[channel]:.2g})" if self.column > 100 else f"{channel}"
            canvas.text(name, (float(self.across(channel)), TOP - 13), 11, MUTED, "center")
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
        width = max(0.92 * self.column, 3) * slots.beam_strength
        canvas.boxes(_cells(self.across(slots.beam_channel), middle, width), ORANGE, 0.75, 1)
        spots = _points(self.across(slots.channel), middle)
        colours = np.broadcast_to(self.colours, (*slots.channel.shape, 3))
        if self.column > 25 and self.told_apart:  # or else the hops would hide the signals
            canvas.lines(spots[:-1], spots[1:], 1.2, colours[1:].reshape(-1, 3), 0.35)
        reach = _points(0.25 * max(self.column - 16, 0) * slots.strength, 0)
        starts, ends, hit = spots - reach, spots + reach, slots.jammed
        clear, collided = ~hit & ~slots.collided, ~hit & slots.collided
        canvas.lines(starts[clear], ends[clear], 8, colours[clear])
        canvas.lines(starts[collided], ends[collided], 11, INK)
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
        if self.linked:
            info = world.user.info
            return (
                f"slot {world.t:,}   mean reward {world.user.reward.mean():.2f}   "
                f"{info.jammed.sum():,} jammed   {info.collided.sum():,} collided"
            )
        sinr = " and ".join(f"{10 * math.log10(s):.0f}" for s in world.user.info.sinr[0])
        hit = "   jammed" * bool(world.user.info.jammed.any())
        return f"slot {world.t:,}   reward {world.user.reward[0]:.2f}   SINR {sinr} dB{hit}"


def _strength(powers: Floats) -> Floats:
    """A mark's relative width for each power level: 1 for the highest, and never below 0.4."""
    return np.asarray(0.4 + 0.6 * powers / powers.max())


def _points(x: ArrayLike, y: ArrayLike) -> Floats:
    return np.stack(np.broadcast_arrays(x, y), axis=-1)


def _cells(x: ArrayLike, y: ArrayLike, width: ArrayLike) -> Floats:
    """Boxes of nearly a row's height, centred on these points."""
    half = _points(np.divide(width, 2), ROW_HEIGHT / 2 - 1)
    return np.concatenate([_points(x, y) - half, _points(x, y) + half], axis=-1)
