"""What a game's renderer provides."""

from abc import ABC, abstractmethod
from collections import deque
from functools import cached_property
from typing import Any, ClassVar, Generic

from typing_extensions import TypeVar

from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.palette import INK, STONE, WHITE

STATUS_HEIGHT = 32
#: The game's `World`.
W = TypeVar("W", default=Any)


class Renderer(ABC, Generic[W]):
    """Draws one world, above a line of status. `world` is always a single world's row."""

    #: Width and height of the picture, without the status line. Even numbers suit video encoders.
    size: tuple[int, int] = (720, 480)
    #: How many of the latest `note`s `history` keeps.
    memory: ClassVar[int] = 2000

    def __init__(self, game: Any) -> None:
        self.game = game
        #: `(t, note)` for the rounds of this episode that were seen, oldest first.
        self.history: deque[tuple[int, Any]] = deque(maxlen=self.memory)
        self._seen: tuple[int, int] | None = None

    def note(self, world: W) -> Any:
        """A copy of what trails and curves need of this round."""
        return None

    def begin(self, world: W) -> None:
        """An episode is seen for the first time."""

    def draw_background(self, canvas: Canvas, world: W) -> None:
        """Draw what stays put for a whole episode."""

    @abstractmethod
    def draw(self, canvas: Canvas, world: W) -> None: ...

    @abstractmethod
    def status(self, world: W) -> str: ...

    def track(self, world: W) -> None:
        """Remember the round without drawing it."""
        row: Any = world
        episode, t = int(row.episode), int(row.t)
        if self._seen is None or episode != self._seen[0]:
            self.history.clear()
            vars(self).pop("_background", None)
            self.begin(world)
        if (episode, t) != self._seen:
            self.history.append((t, self.note(world)))
        self._seen = episode, t
        self._world = world

    @cached_property
    def _background(self) -> Canvas:
        width, height = self.size
        canvas = Canvas(width, height + STATUS_HEIGHT)
        self.draw_background(canvas, self._world)
        return canvas

    def frame(self, world: W, caption: str = "") -> Canvas:
        """A fresh picture, with `caption` at the right of the status line."""
        self.track(world)
        canvas = self._background.copy()
        self.draw(canvas, world)
        width, height = self.size
        canvas.surface.fill(INK, (0, height, width, STATUS_HEIGHT))
        middle = height + STATUS_HEIGHT / 2
        used = canvas.text(self.status(world), (12, middle), 13, WHITE)
        if used + 8 * len(caption) < width - 30:
            canvas.text(caption, (width - 12, middle), 13, STONE, "midright")
        return canvas
