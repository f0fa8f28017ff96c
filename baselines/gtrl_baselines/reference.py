"""What a game's `reference` function is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic

from typing_extensions import TypeVar

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.game import Game, Options

G = TypeVar("G", bound=Game, default=Game)


@dataclass(frozen=True)
class Trial(Generic[G]):
    """A finished evaluation, as a game's `reference` function sees it."""

    game: G
    role: str
    agents: Ints
    #: A `Strategy`, or the user's Python policy.
    policy: object
    #: For each role whose other agents all follow one policy, that policy.
    opponents: dict[str, object]
    #: Each episode's metrics.
    episodes: dict[str, Floats]
    #: Plays the same episodes with the policy of this name and these parameters instead.
    replay: Callable[..., dict[str, Floats]]
    #: Each episode's seed.
    seeds: list[int]
    #: What each episode's `reset` was given.
    options: Options | None = None


@dataclass(frozen=True)
class Reference:
    """More metrics for each episode, such as `regret`, and why any is missing or a bound."""

    metrics: dict[str, Floats] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: Gives the rival's exact best response to the policy: an agent, a name, or after all None.
    attacker: Callable[[], object] | None = None
