"""Frames and windows for a game's worlds."""

import pygame

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.game import Game, World
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.renderer import Renderer


class Window:
    """The process's window. It starts only pygame's display, and stops only that."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.clock = pygame.time.Clock()

    def show(self, canvas: Canvas, fps: float) -> list[pygame.event.Event]:
        """Draw, wait for the frame rate, and return the events since the last call."""
        pygame.display.init()
        surface = pygame.display.get_surface()
        if surface is None or surface.get_size() != canvas.surface.get_size():
            surface = pygame.display.set_mode(canvas.surface.get_size())
            pygame.display.set_caption(self.title)
        surface.blit(canvas.surface, (0, 0))
        pygame.display.flip()
        self.clock.tick(fps)
        return pygame.event.get()

    def close(self) -> None:
        pygame.display.quit()


class Screen:
    """Renders an environment's worlds, each with its own history."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.renderers: dict[int, Renderer] = {}
        self.window: Window | None = None
        self.dismissed = False

    def _canvas(self, worlds: World, world: int) -> Canvas:
        if not 0 <= world < len(worlds):
            raise ValueError(f"world must be from 0 to {len(worlds) - 1}, got {world}")
        if world not in self.renderers:
            self.renderers[world] = self.game.make_renderer()
        return self.renderers[world].frame(worlds[world])

    def frame(self, worlds: World, world: int) -> Array:
        return self._canvas(worlds, world).pixels

    def show(self, worlds: World, world: int, fps: float) -> None:
        """Once the user has closed the window, the episode runs on unseen."""
        if self.dismissed:
            return
        self.window = self.window or Window(f"gtrl: {self.game.name}")
        events = self.window.show(self._canvas(worlds, world), fps)
        if any(event.type == pygame.QUIT for event in events):
            self.dismissed = True
            self.close()

    def close(self) -> None:
        if self.window is not None:
            self.window.close()
            self.window = None
