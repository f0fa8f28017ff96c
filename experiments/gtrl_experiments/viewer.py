"""Shows a match in a window that answers keys."""

import os
import sys

import pygame

from gtrl_envs.core.config import count
from gtrl_envs.core.game import Game
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.screen import Window
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import FOREVER, Simulation

KEYS = "space: pause   . or right: step   up, down: speed   n: next episode   q: quit"
SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 64, 256)
LINGER_SECONDS = 1.5  # on an episode's last frame


class Playback:
    """One world, played a round at a time."""

    def __init__(
        self,
        game: Game,
        policy: object,
        control: str | None,
        opponent: object,
        seed: int,
        *,
        learning: bool = False,
    ) -> None:
        lineup = Lineup.of(game).played_by([policy], control, opponent)
        if learning and getattr(policy, "runs", 1) > 1:
            raise ValueError("only an agent with one run can be watched while it learns")
        self.game, self.name = game, str(getattr(policy, "name", "policy"))
        self.simulation = Simulation(lineup, training=learning)
        self.world = self.simulation.world[0]
        self.renderer = game.make_renderer()
        self.episodes = self.rounds = FOREVER
        self.simulation.seed(derive_seeds(seed, 1, Purpose.EVALUATION))
        self.restart()

    def stop_after(self, episodes: int | None, rounds: int | None) -> None:
        self.episodes = FOREVER if episodes is None else count("--episodes", episodes, 10**9)
        self.rounds = FOREVER if rounds is None else count("--steps", rounds, 10**12)

    @property
    def over(self) -> bool:
        return bool(self.simulation.over[0])

    @property
    def finished(self) -> bool:
        match = self.simulation.match[0]
        return bool(match.episodes >= self.episodes or match.rounds >= self.rounds)

    def restart(self) -> None:
        self.simulation.reset()
        self.renderer.track(self.world)

    def advance(self, rounds: int = 1) -> None:
        """Play on, but not past the end of the episode."""
        for _ in range(rounds):
            if not (self.over or self.finished):
                self.simulation.step()
                self.renderer.track(self.world)

    def frame(self, caption: str = "") -> Canvas:
        return self.renderer.frame(self.world, f"{self.name}   {caption}".strip())


def has_display() -> bool:
    """With no screen, SDL falls back on a driver that shows nothing."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        return False  # asking SDL would print Wayland's complaints
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("offscreen", "dummy")


def run_window(show: Playback, fps: float | None = None, *, steered: bool = False) -> None:
    """Run until the user quits or the show ends. If `steered`, the arrows are the player's."""
    window, fps = Window(f"gtrl: {show.game.name}"), fps or show.game.render_fps
    paused, speed, lingered = steered, SPEEDS.index(1), 0.0
    owed = 0.0  # rounds, which slow speeds accumulate over several frames
    if not steered:
        print(KEYS, flush=True)
    try:
        while not (show.finished and (lingered >= LINGER_SECONDS or not show.over)):
            caption = "paused" if paused else f"{SPEEDS[speed]:g}×"
            for event in window.show(show.frame(caption), fps):
                key = event.key if event.type == pygame.KEYDOWN else None
                if event.type == pygame.QUIT or key in (pygame.K_q, pygame.K_ESCAPE):
                    return
                if key == pygame.K_SPACE:
                    paused = not paused
                elif key == pygame.K_n:
                    show.restart()
                elif steered:
                    paused &= key is None and event.type != pygame.MOUSEBUTTONDOWN
                elif key in (pygame.K_PERIOD, pygame.K_RIGHT):
                    paused = True
                    show.advance()
                elif key in (pygame.K_UP, pygame.K_DOWN):
                    speed = min(max(speed + (1 if key == pygame.K_UP else -1), 0), len(SPEEDS) - 1)
            lingered = (lingered + (not paused) * max(SPEEDS[speed], 1) / fps) * show.over
            if lingered >= LINGER_SECONDS and not show.finished:
                show.restart()
            elif not paused:
                rounds, owed = divmod(owed + SPEEDS[speed], 1)
                show.advance(int(rounds))
    finally:
        window.close()
