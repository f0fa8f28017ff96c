"""Codecs give a game the numbered states and actions that a table needs."""

import math
from typing import ClassVar, Generic, cast

import numpy as np
from gymnasium import spaces

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.digits import all_digits, digit_of, place_values
from gtrl_envs.core.game import Seat, Space, bounds, width
from gtrl_envs.core.player import W
from gtrl_envs.jit.struct import Struct

MAX_STATES = 2**62
MAX_ACTIONS = 2**16
MAX_JOINT_ACTIONS = 4096


def radices(space: Space) -> list[int]:
    """How many values each number of a discrete space takes."""
    if isinstance(space, spaces.Box):
        raise ValueError(f"a table needs discrete spaces, but {space} has infinitely many values")
    low, high = bounds(space)
    return [int(n) for n in high - low + 1]


def check_count(what: str, radix: list[int], limit: int) -> int:
    """The product of `radix`, refused past `limit` before it is worked out in full."""
    digits = sum(map(math.log10, radix))
    if digits > 19 or math.prod(radix) > limit:
        size = f"about 10^{digits:.0f}" if digits > 19 else f"{math.prod(radix):,}"
        raise ValueError(f"a table would need {size} {what}; the limit is {limit:,}")
    return math.prod(radix)


class Codec(Struct, Generic[W]):
    """Numbers one agent's states and actions. `learners` lists the `i` that kernels accept.

    This base class has one state, and counts through the role's own discrete actions. A subclass
    overrides `encode`, and passes `n_actions` if it also overrides `decode`.
    """

    #: False if the kernels need only `self.team`.
    reads_world: ClassVar[bool] = True

    def __init__(self, seat: Seat[W], n_states: int = 1, n_actions: int | None = None) -> None:
        super().__init__(seat.n_worlds)
        self.team = seat.team
        self.learners = seat.agents
        self.n_states = check_count("states", [n_states], MAX_STATES)
        self.masked = seat.role.masked
        radix = radices(seat.role.action_space) if n_actions is None else [n_actions]
        self.n_actions = check_count("actions", radix, MAX_ACTIONS)
        self.action_radix, self.action_place = np.array(radix), place_values(radix)
        self.action_start = bounds(seat.role.action_space)[0]

    @inlined
    def encode(self, world: W, i: int) -> int:
        """The state of learner `i`, below `n_states`."""
        return 0

    @inlined
    def decode(self, world: W, i: int, action: int) -> None:
        """Write the game's action for this numbered one."""
        for d in range(len(self.action_radix)):
            digit = digit_of(action, self.action_place[d], self.action_radix[d])
            self.team.action[i, d] = self.action_start[d] + digit

    @inlined
    def count_actions(self) -> int:
        """`n_actions`. A subclass that returns a constant has the learners' loops unrolled."""
        return self.n_actions

    @inlined
    def allowed(self, world: W, i: int, action: int) -> bool:
        return not self.masked or self.team.mask[i, action] != 0

    @kernel
    def change(self, world: W, i: int, action: int) -> int:
        """How much the action would change. The tie rule `keep` prefers the least."""
        return 0

    @inlined
    def reward(self, world: W, i: int) -> float:
        return float(self.team.reward[i])


class Digits(Codec[W]):
    """Reads a discrete observation, or only its `columns`, as the digits of one number."""

    reads_world = False

    def __init__(self, seat: Seat[W], columns: list[int] | None = None) -> None:
        space = seat.role.observation_space
        columns = list(range(width(space))) if columns is None else columns
        radix = np.take(radices(space), columns).tolist()
        super().__init__(seat, check_count("states", radix, MAX_STATES))
        self.columns = np.array(columns, np.int64)
        self.start = bounds(space)[0].astype(np.int64)
        self.place = place_values(radix)

    @inlined
    def encode(self, world: W, i: int) -> int:
        state = 0
        for d in range(len(self.columns)):
            column = self.columns[d]
            state += self.place[d] * (int(self.team.observation[i, column]) - self.start[column])
        return state


class Joint(Codec[W]):
    """One learner for all of a seat's agents, over the product of their states and actions."""

    def __init__(self, seat: Seat[W], single: Codec[W], n_states: int | None = None) -> None:
        """A subclass with its own `encode` passes `n_states`."""
        n = len(seat.agents)
        actions = [single.n_actions] * n
        n_actions = check_count("joint actions", actions, MAX_JOINT_ACTIONS)
        n_states = n_states or check_count("joint states", [single.n_states] * n, MAX_STATES)
        super().__init__(seat, n_states, n_actions)
        self.single = single
        self.indirect = seat.indirect
        self.agents = seat.agents
        self.learners = seat.agents[:1].copy()
        self.parts = all_digits(actions)  # (joint actions, agents)

    @inlined
    def encode(self, world: W, i: int) -> int:
        state = 0
        for agent in self.agents:
            state = state * self.single.n_states + self.single.encode(world, agent)
        return state

    @inlined
    def decode(self, world: W, i: int, action: int) -> None:
        for k in range(len(self.agents)):
            self.single.decode(world, self.agents[k], self.parts[action, k])

    @kernel
    def allowed(self, world: W, i: int, action: int) -> bool:
        for k in range(len(self.agents)):
            if not self.single.allowed(world, self.agents[k], self.parts[action, k]):
                return False
        return True

    @kernel
    def change(self, world: W, i: int, action: int) -> int:
        total = 0
        for k in range(len(self.agents)):
            total += self.single.change(world, self.agents[k], self.parts[action, k])
        return total

    @inlined
    def reward(self, world: W, i: int) -> float:
        if self.indirect:  # through wrappers, each agent is told the controller's reward
            return float(self.team.reward[i])
        return float(world.earned(self.team.reward, self.agents))


def codec_for(seat: Seat[W], *, joint: bool = False) -> Codec[W]:
    """The game's own codec for one of the seat's agents, or for all; by default, plain digits."""
    game = seat.world.game
    if (own := game.make_joint_codec(seat) if joint else game.make_codec(seat)) is not None:
        return cast(Codec[W], own)
    return Joint(seat, codec_for(seat)) if joint else Digits(seat)
