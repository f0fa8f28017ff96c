"""The contract that a game fulfils: a `Game` describes it, and a `World` holds its rules."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike
from typing_extensions import TypeVar

from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config
from gtrl_envs.core.settings import Settings, check_ranges, ranges_of
from gtrl_envs.core.streams import Purpose, Stream
from gtrl_envs.jit.struct import Struct

if TYPE_CHECKING:
    from gtrl_envs.drawing.renderer import Renderer

C = TypeVar("C", bound=Config, default=Config, covariant=True)
W = TypeVar("W", bound="World", default="World", covariant=True)
Info = TypeVar("Info", bound=Struct, default=Struct, covariant=True)
#: What `reset` was given.
Options = Mapping[str, object]
#: How an episode combines its rounds' values of a metric.
Total = Literal["sum", "mean"]
Space = spaces.Space[Any]


@dataclass(frozen=True, kw_only=True)
class Role:
    """Agents that are alike. The spaces are one agent's: Discrete, MultiDiscrete or Box."""

    name: str
    count: int
    observation_space: Space
    action_space: Space
    #: The phase of a round in which these agents move. Later phases see earlier moves.
    phase: int = 0
    #: Whether the rules fill `Team.mask`.
    masked: bool = False
    #: The scripted policy for agents that nobody controls.
    opponent: str = "random"
    #: Whether one controller of all these agents sees the state, rather than their observations.
    centre_sees_state: bool = False

    @property
    def agents(self) -> list[str]:
        return [f"{self.name}_{i}" for i in range(self.count)]


def width(space: Space) -> int:
    """How many numbers make one value of the space."""
    return int(np.prod(space.shape or (), dtype=int))


def bounds(space: Space) -> tuple[Floats, Floats]:
    """The lowest and highest value of each of those numbers."""
    if isinstance(space, spaces.Box):
        return space.low.ravel().astype(float), space.high.ravel().astype(float)
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        raise TypeError(f"a role's spaces must be Discrete, MultiDiscrete or Box, got {space}")
    low = np.ravel(space.start).astype(float)
    return low, low + np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1


class Team(Struct, Generic[Info]):
    """What a role's agents receive and do, one row an agent.

    Actions are floats whatever their space. They are in range by the time the rules read them,
    and they are not part of the episode: rules that remember a move keep their own copy.
    """

    def __init__(self, n_worlds: int, role: Role, infos: Mapping[str, DTypeLike]) -> None:
        super().__init__(n_worlds)
        self.phase = role.phase
        self.masked = role.masked
        self.action = self.each((role.count, width(role.action_space)))
        self.observation = self.each(
            (role.count, width(role.observation_space)), np.dtype(role.observation_space.dtype)
        )
        self.reward = self.each(role.count)
        n_actions = int(bounds(role.action_space)[1][0]) + 1 if role.masked else 0
        self.mask = self.each((role.count, n_actions), np.int8)
        columns = {key: self.each(role.count, dtype) for key, dtype in infos.items()}
        self.info = cast(Info, Struct(n_worlds, **columns))

    @kernel
    def choice(self, agent: int) -> int:
        """The agent's action, where the space is Discrete."""
        return int(self.action[agent, 0])


class World(Struct, Generic[C]):
    """A game's state, with its rules as kernel methods that each work on one world.

    `nature` is the stream for what agents cannot influence, so that two policies on one seed meet
    the same conditions. `chance` is for draws whose number or use depends on their actions.
    """

    def __init__(self, game: "Game[C]", n_worlds: int, **infos: DTypeLike) -> None:
        """`infos` gives the dtype of each value, in `self.info`, that all agents are told."""
        super().__init__(n_worlds)
        self.game, self.config = game, game.config
        self.teams: dict[str, Team] = {}
        #: For players that answer it, the one policy that plays a role's uncontrolled agents.
        self.opponents: dict[str, object] = {}
        self.info = Struct(n_worlds, **{k: self.each((), t) for k, t in infos.items()})
        self.nature = Stream(n_worlds)
        self.chance = Stream(n_worlds)
        self.settings = Settings(game.config, n_worlds)
        self.max_cycles = game.max_cycles
        self.n_phases = game.n_phases
        self.pays_mean = False  # the return is the agents' mean reward, whatever `team_reward` says
        self.episode = self.each(dtype=int)  # resets so far
        self.t = self.each(dtype=int)  # rounds finished in this episode
        self.phase = self.each(dtype=int)  # the phase about to be played
        self.terminated = self.each(dtype=bool)
        self.truncated = self.each(dtype=bool)
        self.state = self.each(width(game.state_space), np.dtype(game.state_space.dtype))
        self.metrics = self.each(len(game.metrics))

    def team(self, role: str, /, **infos: DTypeLike) -> Team[Any]:
        """Make a role's arrays. `infos` gives dtypes, such as `float` or `(float, 4)`."""
        self.teams[role] = Team(len(self), self.game.roles[role], infos)
        return self.teams[role]

    def seat(self, role: str, agents: Ints) -> "Seat[Self]":
        seat = Seat(self, self.game.roles[role], agents, self.teams[role])
        self.game.check_seat(seat)
        return seat

    def seed(self, world: int, seed: int) -> None:
        self.nature.seed(world, seed, [Purpose.NATURE])
        self.chance.seed(world, seed, [Purpose.CHANCE])
        if self.settings.varies:
            self.settings.stream.seed(world, seed, [Purpose.SETTINGS])

    def infos(self) -> dict[str, Array]:
        """Live arrays of what all agents are told: `self.info`, and the parameters that vary."""
        value, names = self.settings.value, self.settings.names
        return self.info.rows() | {k: value[:, names.index(k)] for k in ranges_of(self.config)}

    def reconfigured(self) -> None:
        """`configure` has renewed the common fields. Renew per-world ones that follow from them."""

    def set_start(self, options: Options) -> None:
        """Check `reset`'s options and store, in common fields, the start that they ask for.

        It runs before the `reset` kernel whenever there are options, and again with none after
        it. It raises before it changes an episode.
        """

    @kernel
    def reset(self) -> None:
        """Draw a start."""
        raise NotImplementedError

    @kernel
    def step(self) -> None:
        """Play `self.phase`. The last phase of a round pays rewards and may set `terminated`."""
        raise NotImplementedError

    @kernel
    def observe(self) -> None:
        """Fill observations and masks, after `reset` or `step`. `t` and `phase` have moved on."""
        raise NotImplementedError

    @kernel
    def write_state(self) -> None:
        """Fill `self.state`. It runs only when someone asks for the state."""
        raise NotImplementedError

    @kernel
    def measure(self) -> None:
        """Fill `self.metrics` for the round just played. Only training and evaluation ask."""

    @kernel
    def team_reward(self, rewards: Floats, agents: Ints) -> float:
        """From their role's rewards, what one controller of these agents earns: its `return`."""
        return mean_of(rewards, agents)

    @inlined
    def earned(self, rewards: Floats, agents: Ints) -> float:
        return mean_of(rewards, agents) if self.pays_mean else self.team_reward(rewards, agents)


@inlined
def mean_of(rewards: Floats, agents: Ints) -> float:
    total = 0.0
    for agent in agents:
        total += rewards[agent]
    return total / len(agents)


@dataclass(frozen=True)
class Seat(Generic[W]):
    """Some agents of one role, in some worlds: what a policy is given to play."""

    world: W
    role: Role
    agents: Ints
    #: Usually the world's own. It is a stand-in when observations arrive through wrappers.
    team: Team

    @property
    def n_worlds(self) -> int:
        return len(self.team)

    @property
    def key(self) -> tuple[int, int]:
        """Tells its random streams from those of other seats."""
        return list(self.world.teams).index(self.role.name), int(self.agents[0])

    @property
    def indirect(self) -> bool:
        return self.team is not self.world.teams[self.role.name]

    @property
    def select(self) -> slice | Ints:
        """Picks the seat's rows from a team's array; a slice, and so a view, where possible."""
        first, last = int(self.agents[0]), int(self.agents[-1])
        return slice(first, last + 1) if last - first + 1 == len(self.agents) else self.agents


class Game(ABC, Generic[C]):
    """One game with one set of parameters. It holds no episode."""

    name: ClassVar[str]
    #: Rises whenever rules or defaults change, and ends the registered id.
    version: ClassVar[int] = 0
    #: Must declare `max_cycles`.
    Config: ClassVar[type[Config]]
    #: The role or agent that Gymnasium controls unless told otherwise.
    control: ClassVar[str]
    #: Each role's `Player`s by name. `random` is always among them, and `register` may add more.
    scripted: ClassVar[Mapping[str, Mapping[str, type[Struct]]]] = {}
    #: The entries of `World.metrics`. Where they depend on the parameters, `__init__` sets them.
    metrics: Mapping[str, Total] = {}
    #: Those of them that lie between 0 and 1, as their intervals then must. A summed one is 0 or 1.
    shares: ClassVar[tuple[str, ...]] = ()
    #: Whether it has no natural end, so that a sweep's training is one unbroken episode.
    continuing: ClassVar[bool] = False
    #: The keys of `reset`'s options that `World.set_start` reads.
    options: ClassVar[tuple[str, ...]] = ()
    #: Parameters that `configure` refuses, beside any that would change a space or an array.
    fixed: ClassVar[tuple[str, ...]] = ()
    render_fps: ClassVar[int] = 30

    def __init__(self, config: C) -> None:
        if "max_cycles" not in config.parameters():
            raise TypeError(
                f"{type(config).__name__} must declare `max_cycles: int = max_cycles(…)`"
            )
        check_ranges(config)
        self.config = config
        self.roles = {role.name: role for role in self.make_roles()}
        self.state_space = self.make_state_space()
        self.n_phases = 1 + max(role.phase for role in self.roles.values())

    @property
    def max_cycles(self) -> int:
        return int(vars(self.config)["max_cycles"])

    @abstractmethod
    def make_roles(self) -> list[Role]:
        """The roles, in the order in which their agents are listed."""

    @abstractmethod
    def make_state_space(self) -> Space: ...

    @abstractmethod
    def make_world(self, n_worlds: int) -> World: ...

    @abstractmethod
    def make_renderer(self) -> "Renderer[Any]":
        """Import the renderer inside this method, so that pygame loads only when needed."""

    def check_seat(self, seat: Seat) -> None:
        """Raise ValueError if nobody could usefully play just these agents."""

    def hides(self, role: str) -> str | None:
        """What these parameters hide from a role, though not from a policy that reads worlds."""
        return None

    def make_codec(self, seat: Seat[Any]) -> Struct | None:
        """The `Codec` through which a table sees one agent. Discrete spaces need none."""
        return None

    def make_joint_codec(self, seat: Seat[Any]) -> Struct | None:
        """The same for all of a seat's agents at once, if not the product of their own."""
        return None
