"""Draws the arena: trails, teams, and each evader's open and blocked headings.

Under limited sight, what no pursuer sees is in shadow, and an evader there is only an outline.
"""

from typing import cast

import numpy as np
import pygame

from gtrl_envs.core.arrays import Array, Bools, Floats
from gtrl_envs.core.compiler import entry
from gtrl_envs.core.game import Game
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.palette import (
    BLUE,
    FAINT,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    PAPER,
    PURPLE,
    SKY,
    STONE,
    VERMILION,
    WHITE,
    YELLOW,
    mix,
)
from gtrl_envs.drawing.renderer import Renderer
from gtrl_envs.jit.struct import whole
from gtrl_envs.pursuit.arena import IDLE, Arena
from gtrl_envs.pursuit.capture import survey
from gtrl_envs.pursuit.config import PursuitConfig
from gtrl_envs.pursuit.geometry import COMPASS, HEADINGS, RADIUS
from gtrl_envs.pursuit.scenery import view
from gtrl_envs.pursuit.sight import PartialChase

SIDE = 720
CORNERS = np.array([(0, 0), (SIDE, 0), (SIDE, SIDE), (0, SIDE)])
NET = 260.0  # teammates nearer than this are joined by a line
TRAIL = 45  # steps
AFTERGLOW = 20  # steps for which a capture stays marked
SHADOW = (*INK, 58)
#: The lines of sight that outline the views of all pursuers together, and of one at the least.
SIGHT_LINES, FEWEST_LINES = 4320, 36
TEAMS = np.array([BLUE, PURPLE, ORANGE, INK, SKY, GREEN])
#: Unit vectors on the screen, whose y points down.
DIRECTIONS = COMPASS[:2].T * (1, -1)


@entry
def _find_room(arenas: Arena, w: int, rooms: Floats) -> None:
    """The rules keep only a count of the blocked headings, so survey the evaders again."""
    arena = arenas[w]
    for e in range(arena.n_evaders):
        if arena.alive[arena.n_pursuers + e]:
            survey(arena, e, rooms[e])


@entry
def _find_views(arenas: PartialChase, w: int, fan: Floats, views: Floats, spotted: Bools) -> None:
    """How far each pursuer sees along each unit vector, and which evaders any of them sees."""
    arena = arenas[w]
    reach = min(arena.sensor_range(), 2 * arena.size)
    for p in range(arena.n_pursuers):
        x, y = arena.place(p)
        for k in range(len(fan)):
            views[p, k] = (
                view(arena, x, y, fan[k, 0], fan[k, 1], reach) if arena.occlusion else reach
            )
    for e in range(arena.n_evaders):
        i = arena.n_pursuers + e
        spotted[e] = not arena.alive[i] or arena.watched(i) != i  # sight is mutual


def screen_to_arena(pixel: tuple[int, int], arena_size: float) -> Floats:
    return np.multiply([pixel[0], SIDE - pixel[1]], arena_size / SIDE)


class PursuitRenderer(Renderer[Arena]):
    size = (SIDE, SIDE)
    memory = TRAIL

    def __init__(self, game: Game[PursuitConfig]) -> None:
        super().__init__(game)
        self.scale = SIDE / game.config.arena_size
        self.radius = max(RADIUS * self.scale, 3.0)
        #: The agent that a person steers, if any.
        self.marked: int | None = None

    def pixels(self, points: Array) -> Floats:
        return np.asarray(points * (self.scale, -self.scale) + (0, SIDE))

    def begin(self, world: Arena) -> None:
        self.captured_at: dict[int, int] = {}

    def note(self, world: Arena) -> Floats:
        for i in np.flatnonzero(~world.alive).tolist():
            self.captured_at.setdefault(i, int(world.t))
        return self.pixels(world.position)

    def draw_background(self, canvas: Canvas, world: Arena) -> None:
        grid = np.mgrid[30:SIDE:60, 30:SIDE:60].T
        canvas.discs(grid, 1.3, FAINT)
        canvas.lines(CORNERS, np.roll(CORNERS, 1, axis=0), 4, STONE)
        centres, halves = self.pixels(world.obstacles[:2].T), world.obstacles[2:4].T * self.scale
        rounding = world.obstacles[4] * self.scale
        round_ = rounding > 0
        # Outlines come first, so that the fills hide the seams between a map's rectangles.
        for colour, margin in ((mix(STONE, MUTED, 0.5), 1.0), (mix(STONE, FAINT, 0.35), -0.5)):
            canvas.discs(centres[round_], rounding[round_] + margin, colour)
            reach = halves[~round_] + (margin if world.n_drawn else margin + 1)
            canvas.boxes(np.hstack([centres[~round_] - reach, centres[~round_] + reach]), colour)

    def colours(self, world: Arena) -> Array:
        """Pursuers by team, except in a crowd; evaders all alike."""
        teams = np.where((world.target == IDLE)[:, None], MUTED, TEAMS[world.target % len(TEAMS)])
        if world.config.is_crowd:
            teams[world.target != IDLE] = BLUE
        return np.vstack([teams, [VERMILION] * world.n_evaders])

    def draw(self, canvas: Canvas, world: Arena) -> None:
        at, colours, alive = self.history[-1][1], self.colours(world), world.alive
        spotted = np.ones_like(alive)
        if world.config.limits_sight:
            spotted[world.n_pursuers :] = self.draw_shadow(canvas, world)
            canvas.discs(at[~spotted], self.radius, VERMILION, 0.6, outline=1.5)
        self.draw_trails(canvas, colours, (alive | world.terminated) & spotted)
        if not world.config.is_crowd:  # there they would be too small to make out
            self.draw_nets(canvas, world, at, colours)
            self.draw_headings(canvas, world, at, alive & spotted)
        if self.marked is not None and alive[self.marked]:
            canvas.discs(at[self.marked], self.radius + 6, YELLOW)
            canvas.text("you", at[self.marked] - (0, self.radius + 15), 13, INK, "center")
        shown = alive & spotted
        for i, t in self.captured_at.items():
            if world.t - t < AFTERGLOW:
                self.draw_capture(canvas, at[i], int(world.t - t))
                shown[i] = world.t == t
        at, colours, radius = at[shown], colours[shown], self.radius
        canvas.discs(at, radius + 1, WHITE)
        canvas.discs(at, radius - 0.3, colours)
        canvas.discs(at + DIRECTIONS[world.heading[shown]] * radius * 0.52, radius * 0.22, WHITE)
        if world.n_evaders > 1 and not world.config.is_crowd:  # a ring in its team's colour
            hunted = np.flatnonzero(shown[world.n_pursuers :])
            canvas.discs(
                at[world.n_pursuers :], radius + 1, TEAMS[hunted % len(TEAMS)], outline=2.5
            )

    def draw_shadow(self, canvas: Canvas, world: Arena) -> Bools:
        """Darken what no pursuer sees. Returns which evaders are in sight."""
        n = world.n_pursuers
        angles = np.linspace(0, 2 * np.pi, max(SIGHT_LINES // n, FEWEST_LINES), endpoint=False)
        fan = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        views, spotted = np.zeros((n, len(fan))), np.zeros(world.n_evaders, bool)
        arenas, w = whole(cast(PartialChase, world))
        _find_views(arenas, w, fan, views, spotted)
        shadow = pygame.Surface(self.size, pygame.SRCALPHA)
        shadow.fill(SHADOW)
        for outline in self.pixels(world.position[:n, None] + views[..., None] * fan):
            pygame.draw.polygon(shadow, (0, 0, 0, 0), outline.tolist())
        canvas.surface.blit(shadow)
        return spotted

    def draw_nets(self, canvas: Canvas, world: Arena, at: Floats, colours: Array) -> None:
        """Link each pursuer to its next teammate around their target, more firmly as they close."""
        for e in range(world.n_evaders):
            team = np.flatnonzero(world.target == e)
            dx, dy = (at[team] - at[world.n_pursuers + e]).T
            ring = team[np.argsort(np.arctan2(dy, dx))]
            following = np.concatenate([ring[1:], ring[:1]])
            firmness = np.maximum(1 - world.distance[ring, following] / NET, 0)
            canvas.lines(at[ring], at[following], 1 + firmness, colours[ring], 0.7 * firmness)

    def draw_trails(self, canvas: Canvas, colours: Array, alive: Array) -> None:
        """Tapered, and faded by mixing with the paper, since translucent joints would show."""
        path = np.array([note for _, note in self.history])[:, alive]
        age = np.linspace(1 - len(path) / TRAIL, 1, len(path))[1:].repeat(path.shape[1])
        strength = 0.6 * age[:, None]
        tints = PAPER + (np.tile(colours[alive], (len(path) - 1, 1)) - PAPER) * strength
        canvas.lines(path[:-1], path[1:], 1 + 0.3 * self.radius * age, tints)

    def draw_headings(self, canvas: Canvas, world: Arena, at: Floats, shown: Bools) -> None:
        """A long green ray for each open heading, and a short red one for each blocked."""
        rooms = np.zeros((world.n_evaders, HEADINGS))
        arenas, w = whole(world)
        _find_room(arenas, w, rooms)
        at, living = at[world.n_pursuers :], shown[world.n_pursuers :]
        open_ = (rooms[living] >= world.escape_length).reshape(-1, 1)
        reach = (RADIUS + world.escape_length) * self.scale
        centres, rays = at[living].repeat(HEADINGS, 0), np.tile(DIRECTIONS, (living.sum(), 1))
        inner, outer = np.where(open_, 0.62, 0.8) * reach, np.where(open_, 1, 0.9) * reach
        colours = np.where(open_, mix(GREEN, PAPER, 0.35), VERMILION)
        width = np.where(open_[:, 0], 1.3, 2.8) * min(self.scale, 1)
        canvas.lines(centres + rays * inner, centres + rays * outer, width, colours)

    def draw_capture(self, canvas: Canvas, at: Floats, age: int) -> None:
        fading, reach = 1 - age / AFTERGLOW, (48 + 2 * age) * max(self.scale, 0.5)
        if self.game.config.is_crowd:
            canvas.discs(at, reach / 4, ORANGE, fading)
            return
        canvas.discs(at, reach, ORANGE, 0.28 * fading)
        canvas.discs(at, reach, VERMILION, fading, outline=3)
        rays = DIRECTIONS[::6]
        canvas.lines(at + rays * (reach + 7), at + rays * (reach + 18), 3, ORANGE, fading)
        if age == 0:
            x, y = np.clip(at[0], 60, SIDE - 60), at[1] + (reach + 40) * (1 if at[1] < 130 else -1)
            canvas.boxes((x - 52, y - 14, x + 52, y + 14), VERMILION, rounding=14)
            canvas.text("Captured", (x, y), 16, WHITE, "center")

    def status(self, world: Arena) -> str:
        step = f"step {world.t}"
        if world.n_evaders > 1:
            return f"{step}    captured {world.n_evaders - world.n_alive} of {world.n_evaders}"
        ending = "    captured" if world.terminated else "    escaped" if world.truncated else ""
        return (
            f"{step}    blocked {world.blocked[0]} of {HEADINGS}    U {world.payoff[0]:.2f}{ending}"
        )
