"""The benchmark's tasks, which `tasks.toml` declares."""

import copy
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gtrl_envs.errors import unknown

if TYPE_CHECKING:
    from gtrl_envs.views.batch import BatchEnv


@dataclass(frozen=True, kw_only=True)
class Task:
    """A game to train in, a budget, and tests that training never meets."""

    #: It ends in the version. `gym.make(task.id)` and `pettingzoo.make` give the game to train in.
    name: str
    #: What it asks, in a sentence.
    summary: str
    #: The game's short name.
    game: str
    #: What any view of the game takes to be the task: `control`, `opponent` and parameters.
    options: Mapping[str, Any]
    #: The budget. A frame is one round of one world.
    frames: int
    #: Each test's changes to `options`.
    tests: Sequence[Mapping[str, object]]
    #: Of each test.
    episodes: int
    #: What a test measures: an episode's steps, or its reward a round.
    metric: Literal["steps", "reward"]
    #: Whether the worst test counts, and not their mean.
    worst: bool = False
    #: The metric's value that scores 0.
    random: float
    #: The value that scores 1.
    top: float
    #: Whether that is an exact optimum, a bound, or what a reference policy reaches.
    top_is: Literal["optimum", "bound", "reference"]
    #: The built-in policy that reaches it, unless it is a bound.
    top_policy: str | None = None
    #: The learner that the game's paper proposes.
    paper: str
    #: The best other built-in policy that needs no training.
    rule: str
    #: While training, pass it the policy to add a point to the learning curve. It costs no frames.
    report: Callable[[object], None] = field(default=lambda policy: None, repr=False, compare=False)

    @property
    def id(self) -> str:
        return f"gtrl/{self.name}"

    def make_batch(self, num_envs: int = 1, **changes: object) -> "BatchEnv":
        """The batch view of the game to train in."""
        from gtrl_envs.views.batch import BatchEnv

        return BatchEnv(self.game, num_envs, **{**self.options, **changes})


_DECLARED = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text("utf-8"))


def tasks() -> dict[str, Task]:
    """The benchmark's tasks, by name."""
    return {name: task(name) for name in _DECLARED}


def task(name: str) -> Task:
    """The task of this name or id."""
    if (name := name.removeprefix("gtrl/")) not in _DECLARED:
        raise unknown("task", name, _DECLARED)
    return Task(name=name, **copy.deepcopy(_DECLARED[name]))
