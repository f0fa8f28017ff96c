"""Policies in compiled form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from gtrl_envs.core.arrays import Array, Bools, Ints
from gtrl_envs.core.compiler import kernel
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Role, Team, World, bounds
from gtrl_envs.core.streams import Purpose, Stream
from gtrl_envs.core.struct import Fields, PerWorld, Struct, check_size

FOREIGN_HINT = (
    " (one of ours counts as foreign behind a wrapper, if its spaces are changed or tabular)"
)


@dataclass(frozen=True)
class Seat:
    """Some agents of one role, in some worlds: what a policy is given to play."""

    world: World
    role: Role
    agents: Ints
    #: Usually the world's own. It is a stand-in when observations arrive through wrappers.
    team: Team

    @property
    def game(self) -> Any:
        return self.world.game

    @property
    def n_worlds(self) -> int:
        return len(self.team)

    @property
    def whole(self) -> bool:
        return len(self.agents) == self.role.count

    @property
    def indirect(self) -> bool:
        return self.team is not self.world.teams[self.role.name]

    @property
    def select(self) -> slice | Ints:
        """Picks the seat's rows from a team's array; a slice, and so a view, where possible."""
        first, last = int(self.agents[0]), int(self.agents[-1])
        return slice(first, last + 1) if last - first + 1 == len(self.agents) else self.agents


class Player(Struct):
    """A policy at a seat, run inside the compiled loop.

    `act` writes `self.team.action[i]` for each `i` in `self.agents`. It may read the whole world,
    but takes observations, masks and rewards from `self.team`, and chance from `self.stream`.
    What it learns goes in `self.memory`, which it may write only if `self.learning`.
    """

    Params: ClassVar[type[Config]] = Config
    #: Where this policy's defaults differ from those of `Params`.
    defaults: ClassVar[Mapping[str, Any]] = {}
    #: For a learner, the `steps` or `episodes` it trains for when none are given.
    budget: ClassVar[Mapping[str, int]] = {}
    #: The scripted opponent that it trains against when none is given.
    sparring: ClassVar[str | None] = None
    #: Whether the Python hook `decide` must run before every step.
    interpreted: ClassVar[bool] = False

    def __init__(
        self, seat: Seat, params: Any = None, memory: Fields | None = None, learning: bool = False
    ) -> None:
        super().__init__(seat.n_worlds)
        self.seat = seat
        self.team = seat.team
        self.agents = seat.agents
        self.memory = Fields(len(self)) if memory is None else memory
        self.learning = learning
        self.stream = Stream(len(self))
        #: False if `act` needs only `self.team`, so that it can be given any observation.
        self.reads_world = True
        self.salts: Sequence[int] = (0,)
        self.setup(seat, self.parameters() if params is None else params)

    @classmethod
    def parameters(cls, **values: Any) -> Config:
        return cls.Params(**cls.defaults).replace(**values)

    def setup(self, seat: Seat, params: Any) -> None:
        """Store parameters and allocate scratch space, or raise ValueError at an unfit game."""

    @classmethod
    def new_memory(cls, seat: Seat, params: Any) -> dict[str, Array]:
        """The arrays that one untrained run starts from. They are all that a saved agent keeps."""
        return {}

    @classmethod
    def shape(cls, seat: Seat, params: Any) -> dict[str, Any]:
        """What two games must agree on for one's memory to make sense in the other."""
        return {}

    def seed(self, world: int, seed: int) -> None:
        salt = self.salts[world % len(self.salts)]
        role = list(self.seat.world.teams).index(self.seat.role.name)
        self.stream.seed(world, seed, [Purpose.PLAYER, role, int(self.agents[0]), salt])

    def prepare(self) -> None:
        """Put right whatever made `ready` false, or raise."""

    def decide(self, moving: Bools) -> None:
        """Python's part of `act`, for a policy that needs a library. These worlds step next."""

    @kernel
    def ready(self, world: Any) -> bool:
        """False makes the loop return to Python before this step, and call `prepare`."""
        return True

    @kernel
    def begin(self, world: Any) -> None:
        """The player's first turn of an episode has come."""

    @kernel
    def act(self, world: Any) -> None:
        """Choose this turn's actions."""

    @kernel
    def learn(self, world: Any, terminated: bool, truncated: bool) -> None:
        """The last action's reward and the next observation are in. Frozen players hear it too."""

    @kernel
    def move(self, world: Any) -> None:
        if world.phase == self.team.phase:
            self.act(world)

    @kernel
    def notice(self, world: Any) -> None:
        """The world was reset or stepped."""
        if world.phase == self.team.phase or world.terminated or world.truncated:
            if world.t == 0:
                self.begin(world)
            else:
                self.learn(world, world.terminated, world.truncated)


class Random(Player):
    """Pick uniformly among the actions that the mask allows."""

    def setup(self, seat: Seat, params: Any) -> None:
        self.low, self.high = bounds(seat.role.action_space)
        self.discrete = not isinstance(seat.role.action_space, spaces.Box)

    @kernel
    def act(self, world: Any) -> None:
        team = self.team
        for i in self.agents:
            for d in range(len(self.low)):
                if self.discrete:
                    n_actions = int(self.high[d] - self.low[d]) + 1
                    pick = self.stream.below(n_actions)
                    while team.masked and not team.mask[i, pick]:
                        pick = self.stream.below(n_actions)
                    team.action[i, d] = self.low[d] + pick
                else:
                    team.action[i, d] = self.stream.between(self.low[d], self.high[d])


@dataclass(eq=False)
class Strategy:
    """A kind of player with its parameters and what it has learned, apart from any world."""

    name: str
    kind: type[Player]
    params: Config
    game: str
    role: str
    #: One seed for each independent run.
    seeds: Sequence[int] = (0,)
    #: Arrays whose first axis is the run.
    memory: Fields = field(default_factory=lambda: Fields(1))
    shape: dict[str, Any] = field(default_factory=dict)

    @property
    def online(self) -> bool:
        """Whether it goes on learning, on a copy of its memory, wherever it plays."""
        return bool(getattr(self.params, "online", False))

    def player(self, seat: Seat, *, training: bool = False) -> Player:
        """Take a seat. World `w` is played by run `w % runs`."""
        if (self.game, self.role) != (seat.game.name, seat.role.name):
            raise ValueError(
                f"{self.name} was made for the {self.role} of {self.game}, "
                f"and cannot play the {seat.role.name} of {seat.game.name}"
                + FOREIGN_HINT
                * ("foreign" in (self.game, seat.game.name))
            )
        if self.shape and self.shape != (shape := self.kind.shape(seat, self.params)):
            raise ValueError(f"{self.name} was made for {self.shape}, but this game has {shape}")
        memory = self.memory
        if not training and (self.online or len(memory) not in (1, seat.n_worlds)):
            memory = Fields(seat.n_worlds)
            for name, rows in self.memory.rows().items():
                check_size(f"{self.name} in {len(memory):,} worlds", rows[0].nbytes * len(memory))
                setattr(memory, name, PerWorld(rows[np.arange(len(memory)) % len(rows)]))
        player = self.kind(seat, self.params, memory, training or self.online)
        player.salts = self.seeds
        return player
