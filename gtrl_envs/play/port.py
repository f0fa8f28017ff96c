"""Ports seat the agents whose actions come from Python, and check those actions."""

import math
import reprlib
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from gtrl_envs.core.arrays import Array, Bools, Ints
from gtrl_envs.core.codec import Codec, Joint, codec_for
from gtrl_envs.core.compiler import entry, kernel, nonnegative
from gtrl_envs.core.config import Config, flag
from gtrl_envs.core.game import Seat, Space, World, bounds, width
from gtrl_envs.core.player import Player
from gtrl_envs.jit.struct import across
from gtrl_envs.play.driver import Driver
from gtrl_envs.play.python_policy import Extras

#: One agent's action, in whatever form the user gave it.
Action = Any


class Interface(Config):
    """How a seat looks from outside."""

    central: bool = flag(False, "One controller for all the seat's agents.")
    tabular: bool = flag(False, "Numbered states and actions, as the tabular learners see them.")
    flat_actions: bool = flag(False, "One Discrete action in place of a MultiDiscrete one.")

    @property
    def coded(self) -> bool:
        return self.tabular or self.flat_actions


def stacked(space: Space, n: int) -> Space:
    """The flat space of `n` values side by side."""
    low, high = (np.tile(bound, n) for bound in bounds(space))
    if isinstance(space, spaces.Box):
        return spaces.Box(low.astype(space.dtype), high.astype(space.dtype), dtype=space.dtype.type)
    return spaces.MultiDiscrete((high - low + 1).astype(int), start=low.astype(int))


def numeric(value: object, shape: tuple[int, ...], who: str) -> Array:
    """`value` as numbers of this shape. Axes of length one may be left out or added."""
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"the action for {who} must be numeric, got {reprlib.repr(value)}")
    if array.shape != shape and array.squeeze().shape != tuple(n for n in shape if n != 1):
        raise ValueError(f"the action for {who} must have shape {shape}, got {array.shape}")
    return array.reshape(shape)


class Port(Player[World, Interface]):
    """Passes on what Python writes to `inbox`. A *slot* is an agent, or their joint controller."""

    #: Fills the inbox, if a Python policy plays here rather than the caller of `step`.
    driver: Driver | None = None

    def setup(self, seat: Seat, params: Interface) -> None:
        role, n = seat.role, len(seat.agents)
        self.sees_state = params.central and n == role.count and role.centre_sees_state
        self.joint = self.sees_state or (params.central and n > 1)
        self.select = seat.select
        self.interpreted = not isinstance(self.select, slice)
        self.n_slots = 1 if self.joint else n
        self.observation_space, self.action_space = role.observation_space, role.action_space
        if self.joint:
            self.action_space = stacked(role.action_space, n)
            self.observation_space = (
                seat.world.game.state_space
                if self.sees_state
                else stacked(role.observation_space, n)
            )
        self.reward = self.each(self.n_slots)
        #: Set when every phase is a step of its own: those that end no round then pay nothing.
        self.by_phase = False
        self.faulty_row = self.each(dtype=int)
        self.faulty_row = -1
        self.open_inbox(role.action_space, n)

    def open_inbox(self, space: Space, n_rows: int) -> None:
        self.row_space = space
        self.low, self.high = bounds(space)
        self.discrete = not isinstance(space, spaces.Box)
        self.inbox = self.each((n_rows, width(space)))
        self.inbox = self.low

    @kernel
    def accepts(self, row: int) -> bool:
        """Discrete actions must be in their space. Continuous ones are clipped, unless NaN."""
        for d in range(self.inbox.shape[1]):
            value = self.inbox[row, d]
            fits = self.low[d] <= value <= self.high[d] and value == np.floor(value)
            if math.isnan(value) or (self.discrete and not fits):
                self.faulty_row = row
                return False
        return True

    @kernel
    def act(self, world: World) -> None:
        for row in range(self.inbox.shape[0]):
            for d in range(self.inbox.shape[1]):
                clipped = min(max(self.inbox[row, d], self.low[d]), self.high[d])
                self.team.action[nonnegative(self.agents[row]), d] = clipped

    @kernel
    def present(self, world: World) -> None:
        """Fill what Python reads after a reset or a step."""
        paid = world.t > 0 and not (self.by_phase and world.phase > 0)
        if self.joint:
            self.reward[0] = world.earned(self.team.reward, self.agents) if paid else 0.0
        else:
            for slot in range(len(self.reward)):
                self.reward[slot] = (
                    self.team.reward[nonnegative(self.agents[slot])] if paid else 0.0
                )
        self.show(world)

    @kernel
    def show(self, world: World) -> None:
        if self.sees_state:
            world.write_state()

    def name(self, row: int) -> str:
        role = self.seat.role.name
        return f"{role}_{self.agents[row]}" if self.inbox.shape[1] == len(self.agents) else role

    def seed(self, world: int, seed: int) -> None:
        if self.driver:
            super().seed(world, seed)
            self.driver.seed(world, self.stream.words[world, 0])

    def decide(self, moving: Bools) -> None:
        if self.driver and (due := moving & self._has_turn()).any():
            seen = self.observations().copy()
            self.actions[...] = self.driver.act(seen, due, self._extras(), self.as_actions)

    def review(self, moved: Bools) -> None:
        if not isinstance(self.select, slice):  # rows that are apart are copies, to be refreshed
            self.observations(), self.agent_infos()
        if self.driver:
            world = self.seat.world
            t, *ends = map(across, (world.t, world.terminated, world.truncated))
            due = moved & (self._has_turn() | ends[0] | ends[1])
            self.driver.begin(due & (t == 0), self._extras())
            outcome = self.reward, self.observations(), ends[0], ends[1]
            self.driver.learn(due & (t > 0), self._extras(), *outcome)

    def _has_turn(self) -> Bools:
        return np.asarray(self.seat.world.phase == self.team.phase)

    def _extras(self) -> Extras:
        return {
            "state": lambda: states(self.seat.world),
            "info": lambda: {key: rows.copy() for key, rows in self.infos().items()},
        }

    def prepare(self) -> None:
        for world in np.flatnonzero(across(self.faulty_row) >= 0):
            row = across(self.faulty_row)[world]
            self.faulty_row = -1
            value = ", ".join(f"{number:g}" for number in self.inbox[world, row])
            self.inbox[world, row] = self.low
            where = f" in world {world}" if len(self) > 1 else ""
            raise ValueError(
                f"the action for {self.name(row)}{where} must be in {self.row_space}, got {value}"
            )

    @cached_property
    def actions(self) -> Array:
        """The inbox as `(worlds, slots, ...)`."""
        return np.reshape(self.inbox, (len(self), self.n_slots, *(self.action_space.shape or ())))

    def as_actions(self, actions: object) -> Array:
        return numeric(actions, self.actions.shape, self.seat.role.name)

    def put(self, actions: object) -> None:
        self.actions[...] = self.as_actions(actions)

    @cached_property
    def put_slot(self) -> Callable[[int, Action], None]:
        """Writes one slot's action in the first world. The usual forms skip `numeric`."""
        actions = self.actions[0]
        shape, cells = actions.shape[1:], actions.data

        def put(slot: int, action: Action) -> None:
            form = type(action)
            if not shape and (form is np.int64 or (form is int and abs(action) < 2**53)):
                cells[slot] = action
            elif form is np.ndarray and action.shape == shape and action.dtype.kind in "if":
                actions[slot] = action
            else:
                who = self.seat.role.name if self.joint else self.name(slot)
                actions[slot] = numeric(action, shape, who)

        return put

    def _observed(self) -> Array:
        return self.seat.world.state if self.sees_state else self._rows(self.team.observation)

    def _rows(self, array: Array) -> Array:
        if isinstance(self.select, slice):
            return array[:, self.select]
        self._copies[id(array)] = array.take(self.select, 1, self._copies.get(id(array)))
        return self._copies[id(array)]

    @cached_property
    def _copies(self) -> dict[int, Array]:
        return {}

    def observations(self) -> Array:
        """`(worlds, slots, ...)`. Like `infos`, it is live: copy it before handing it out."""
        shape = self.observation_space.shape or ()
        return self._observed().reshape(len(self), self.n_slots, *shape)

    def agent_infos(self) -> dict[str, Array]:
        """Each as `(worlds, agents, ...)`."""
        masks = {"action_mask": self.team.mask} if self.team.masked else {}
        return {key: self._rows(rows) for key, rows in {**self.team.info.rows(), **masks}.items()}

    def infos(self) -> dict[str, Array]:
        """`agent_infos`, with the world's own repeated for each agent."""
        n = len(self.agents)
        common = {
            key: np.broadcast_to(rows[:, None], (len(rows), n, *rows.shape[1:]))
            for key, rows in self.seat.world.infos().items()
        }
        return {**self.agent_infos(), **common}


class CodedPort(Port):
    """A port with one Discrete action a slot and, if tabular, one Discrete observation."""

    def setup(self, seat: Seat, params: Interface) -> None:
        super().setup(seat, params)
        self.tabular = params.tabular
        if self.tabular:
            self.codec = codec_for(seat, joint=self.joint)
            self.observation_space = spaces.Discrete(self.codec.n_states)
        elif isinstance(seat.role.action_space, spaces.Box):
            raise ValueError(f"flat_actions needs discrete actions, got {seat.role.action_space}")
        else:
            self.codec = Joint(seat, Codec(seat)) if self.joint else Codec(seat)
        self.action_space = spaces.Discrete(self.codec.n_actions)
        self.open_inbox(self.action_space, self.n_slots)
        self.index = self.each(self.n_slots, int)
        self.mask = self.each((self.n_slots, self.codec.n_actions * self.team.masked), np.int8)

    @kernel
    def act(self, world: World) -> None:
        for slot in range(self.n_slots):
            self.codec.decode(world, self.codec.learners[slot], int(self.inbox[slot, 0]))

    @kernel
    def show(self, world: World) -> None:
        if self.sees_state:
            world.write_state()
        for slot in range(self.n_slots):
            learner = self.codec.learners[slot]
            self.index[slot] = self.codec.encode(world, learner)
            for action in range(self.mask.shape[1]):
                self.mask[slot, action] = self.codec.allowed(world, learner, action)

    def _observed(self) -> Array:
        return self.index if self.tabular else super()._observed()

    def agent_infos(self) -> dict[str, Array]:
        return super().agent_infos() | ({"action_mask": self.mask} if self.team.masked else {})


@entry
def _write_states(worlds: World, which: Ints) -> None:
    for w in which:
        worlds[w].write_state()


def states(worlds: World, which: Ints | None = None) -> Array:
    """A fresh copy of the global state of these worlds, or of all."""
    which = np.arange(len(worlds)) if which is None else which
    _write_states(worlds, which)
    return np.reshape(worlds.state[which], (len(which), *(worlds.game.state_space.shape or ())))
