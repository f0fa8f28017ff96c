"""Policies in compiled form."""

from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar, Generic, cast

from gymnasium import spaces
from typing_extensions import TypeVar

from gtrl_envs.core.arrays import Array, Bools
from gtrl_envs.core.compiler import kernel
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Game, Seat, World, bounds
from gtrl_envs.core.streams import Purpose, Stream
from gtrl_envs.jit.struct import Struct

W = TypeVar("W", bound=World, default=World)
P = TypeVar("P", bound=Config, default=Config)


class Memory(Struct):
    """What a policy has learned: its `new_memory` arrays, with one row a run."""

    grows = True


def check_alike(arrays: Mapping[str, Array], blank: Mapping[str, Array]) -> None:
    if arrays.keys() != blank.keys():
        raise ValueError(f"it has the arrays {sorted(arrays)}, where {sorted(blank)} are needed")
    for name, rows in arrays.items():
        if (found := (rows.dtype, rows.shape)) != (
            needed := (blank[name].dtype, blank[name].shape)
        ):
            raise ValueError("{} is {} {}, where {} {} is needed".format(name, *found, *needed))
        if rows.dtype.kind == "i" and rows.size and not 0 <= rows.min() <= rows.max() < 2**62:
            raise ValueError(f"{name} holds a count that is negative or huge")


class Player(Struct, Generic[W, P]):
    """A policy at a seat, run inside the compiled loop.

    `act` writes `self.team.action[i]` for each `i` in `self.agents`. It may read the whole world,
    but takes observations, masks and rewards from `self.team`, and chance from `self.stream`.
    What it learns goes in `self.memory`, which it may write only if `self.learning`.
    """

    Params: ClassVar[type[Config]] = Config
    #: Where this policy's defaults differ from those of `Params`.
    defaults: ClassVar[Mapping[str, object]] = {}
    #: For a learner, the `steps` or `episodes` it trains for when none are given.
    budget: ClassVar[Mapping[str, int]] = {}
    #: The scripted opponent that it trains against when none is given.
    training_opponent: ClassVar[str | None] = None
    #: The game's parameters that it solves for, which cannot change or vary while it plays.
    depends_on: ClassVar[Collection[str]] = ()
    #: Whether the Python hooks `decide` and `review` must run around every step.
    interpreted = False

    def __init__(
        self,
        seat: Seat[W],
        params: P | None = None,
        memory: Memory | None = None,
        learning: bool = False,
    ) -> None:
        super().__init__(seat.n_worlds)
        self.seat = seat
        self.team = seat.team
        self.agents = seat.agents
        self.memory = Memory(len(self)) if memory is None else memory
        self.learning = learning
        self.stream = Stream(len(self))
        #: False if `act` needs only `self.team`, so that it can be given any observation.
        self.reads_world = True
        #: False for a learner that works out a reward of its own, and so would not see a wrapper's.
        self.reads_reward = True
        self.salts: Sequence[int] = (0,)
        self.setup(seat, self.parameters() if params is None else params)

    @classmethod
    def parameters(cls, **values: object) -> P:
        return cast(P, cls.Params(**cls.defaults).replace(**values))

    @classmethod
    def defaults_in(cls, game: Game) -> Mapping[str, object]:
        """For a policy that serves many games, the parameters that suit this one."""
        return {}

    @classmethod
    def budget_in(cls, game: Game) -> Mapping[str, int]:
        return cls.budget

    @classmethod
    def pooled_worlds(cls, params: P, n_agents: int, n_given: int) -> int:
        """How many worlds teach its one run together; 0 if each world is a run of its own."""
        return 0

    @classmethod
    def pinned(cls, params: P, opponents: Mapping[str, object]) -> P:
        """If it looks at `world.opponents`, parameters with which it plays all as it does these."""
        return params

    def setup(self, seat: Seat[W], params: P) -> None:
        """Store parameters and allocate scratch space, or raise ValueError at an unfit game."""

    @classmethod
    def new_memory(cls, seat: Seat[W], params: P) -> dict[str, Array]:
        """The arrays that one untrained run starts from. They are all that a saved agent keeps."""
        return {}

    @classmethod
    def randomise(cls, seat: Seat[W], params: P, arrays: Mapping[str, Array], seed: int) -> None:
        """Give one run's new arrays whatever depends on its seed."""

    @classmethod
    def check_memory(cls, seat: Seat[W], params: P, arrays: Mapping[str, Array]) -> None:
        """Raise ValueError unless one run's arrays, read from a file, are safe for the kernels."""
        check_alike(arrays, cls.new_memory(seat, params))

    @classmethod
    def shape(cls, seat: Seat[W], params: P) -> dict[str, object]:
        """What two games must agree on for one's memory to make sense in the other."""
        return {}

    def remembers(self) -> bool:
        """Whether, once frozen, its moves depend on the episode so far."""
        return type(self).begin is not Player.begin

    def seed(self, world: int, seed: int) -> None:
        salt = self.salts[world % len(self.salts)]
        self.stream.seed(world, seed, [Purpose.PLAYER, *self.seat.key, salt])

    def check_episode(self) -> None:
        """Raise ValueError if the per-world fields, restored from a file, are unsafe to play on."""

    def take_over(self, arrays: Mapping[str, Array]) -> None:
        """Training goes on in new episodes. Of the per-world fields that it last had, by path,
        keep what is still to be learned from."""

    def prepare(self) -> None:
        """Put right whatever made `ready` false, or raise."""

    def decide(self, moving: Bools) -> None:
        """Python's part of `act`, for a policy that needs a library. These worlds step next."""

    def review(self, moved: Bools) -> None:
        """Python's part of `begin` and `learn`. These worlds were reset or stepped."""

    @kernel
    def ready(self, world: W) -> bool:
        """False makes the loop return to Python before the next step, and call `prepare`."""
        return True

    @kernel
    def begin(self, world: W) -> None:
        """The player's first turn of an episode has come."""

    @kernel
    def act(self, world: W) -> None:
        """Choose this turn's actions."""

    @kernel
    def learn(self, world: W, terminated: bool, truncated: bool) -> None:
        """The last action's reward and the next observation are in. Frozen players hear it too."""


class Random(Player):
    """Pick uniformly among the actions that the mask allows."""

    def setup(self, seat: Seat, params: Config) -> None:
        self.low, self.high = bounds(seat.role.action_space)
        self.discrete = not isinstance(seat.role.action_space, spaces.Box)
        self.reads_world = False

    @kernel
    def act(self, world: World) -> None:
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
