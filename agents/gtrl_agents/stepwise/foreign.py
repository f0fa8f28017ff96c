"""Describes anyone's Gymnasium or PettingZoo environment as a game that a table can play."""

import operator
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium import spaces

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.codec import MAX_ACTIONS, MAX_STATES, check_count
from gtrl_envs.core.config import Config, custom, max_cycles
from gtrl_envs.core.game import Game, Role, Space, World
from gtrl_envs.errors import unknown
from gtrl_envs.play.lineup import Lineup, Place, mixed
from gtrl_envs.play.python_policy import Extras

StateIndex = Callable[[Any], int]
Name = Hashable
#: Something for each agent, as PettingZoo passes it.
ByName = dict[Name, Any]
ROLE = "agent"
_PLAIN = str, int, float, list


def digits(space: Space, value: Any = None) -> list[tuple[int, int]]:
    """Each `(digit, radix)` of a value of a finite space; with no value, the digits are zero."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        keys = range(len(space)) if isinstance(space, spaces.Tuple) else space.keys()
        parts = ((space[key], None if value is None else value[key]) for key in keys)  # type: ignore[index]
        return [digit for part in parts for digit in digits(*part)]
    low: Any
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        low, size = space.start, space.n if isinstance(space, spaces.Discrete) else space.nvec
    elif isinstance(space, spaces.MultiBinary):
        low, size = np.zeros(space.shape, int), np.full(space.shape, 2)
    elif isinstance(space, spaces.Box) and space.dtype.kind in "biu":
        low, size = space.low.astype(int), space.high.astype(int) - space.low + 1
    else:
        raise ValueError(
            f"here, built-in policies need finitely many states, but {space} is not discrete: pass "
            "state_index, a function from an observation to a whole number, or use deep.Ppo"
        )
    offsets = np.ravel(low if value is None else value) - np.ravel(low)
    return list(zip(offsets.tolist(), np.ravel(size).tolist(), strict=True))


def _titles(name: Name) -> tuple[str, str]:
    """An agent answers to its name, and to its prefix."""
    return str(name), str(name).rpartition("_")[0]


class _Settings(Config):
    max_cycles: int = max_cycles(200)  # a guess, which only sizes the windows of curves
    env: str | None = custom(None, "text", str, "Its id and arguments, if it was registered.")


class Foreign(Game[_Settings]):
    """One role, of the agents that `control` names: one agent, a prefix of names, or all.

    Agents with fewer actions than the others have the rest masked.
    """

    name = "foreign"
    Config = _Settings
    control = ROLE

    def __init__(self, env: Any, control: str | None, state_index: StateIndex | None) -> None:
        self.env, self.state_index = env, state_index
        self.everyone: list[Name] = (
            [ROLE] if isinstance(env, gymnasium.Env) else list(env.possible_agents)
        )
        self.names = [name for name in self.everyone if control in (None, *_titles(name))]
        if not self.names:
            raise unknown("agent", control, map(str, self.everyone))
        spec = getattr(env.unwrapped, "spec", None)
        self.has_time_limit = bool(getattr(getattr(env, "spec", None), "max_episode_steps", None))
        arguments = spec and {k: v for k, v in spec.kwargs.items() if isinstance(v, _PLAIN)}
        super().__init__(_Settings(env=spec and f"{spec.id} {arguments}"))

    def spaces(self, name: Name) -> tuple[Space, Space]:
        if isinstance(self.env, gymnasium.Env):
            return self.env.observation_space, self.env.action_space
        return self.env.observation_space(name), self.env.action_space(name)

    def n_actions(self, name: Name) -> int:
        space = self.spaces(name)[1]
        if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            raise ValueError(f"built-in policies need discrete actions here, got {space}")
        return check_count("actions", [radix for _, radix in digits(space)], MAX_ACTIONS)

    def n_states(self, name: Name) -> int:
        if self.state_index is not None:
            return MAX_STATES
        radices = [radix for _, radix in digits(self.spaces(name)[0])]
        return check_count("states (pass state_index to number fewer)", radices, MAX_STATES)

    def encode(self, name: Name, observation: Any) -> int:
        if self.state_index is not None:
            index = operator.index(self.state_index(observation))
            if not 0 <= index < MAX_STATES:
                raise ValueError(f"state_index must return 0 to 2**62 - 1, got {index}")
            return index
        index = 0
        for digit, radix in digits(self.spaces(name)[0], observation):
            if not 0 <= digit < radix:
                raise ValueError(f"the observation {observation!r} lies outside its space")
            index = index * radix + digit
        return index

    def decode(self, name: Name, action: int) -> Any:
        space: Any = self.spaces(name)[1]
        if isinstance(space, spaces.Discrete):
            return int(space.start) + action
        return np.reshape(np.unravel_index(action, space.nvec.ravel()), space.shape) + space.start

    def numbered(
        self, name: Name, observation: object, info: Mapping[str, Any]
    ) -> tuple[Array, Extras]:
        """The state, and the mask from wherever PettingZoo or Gymnasium put `action_mask`."""
        holder = observation if isinstance(observation, Mapping) else {}
        given = holder.get("action_mask", info.get("action_mask"))
        mask = np.zeros(self.most_actions, np.int8)
        n = self.n_actions(name)
        mask[:n] = given if np.shape(given) == (n,) and np.any(given) else 1
        return np.array(self.encode(name, observation)), {"mask": lambda: mask}

    def others(
        self, opponent: object, spared: Callable[[Lineup], Lineup]
    ) -> Iterator[tuple[Name, Place, "Foreign"]]:
        """A place, in a game of its own, for each other agent. By default they play at random."""
        others = [name for name in self.everyone if name not in self.names]
        given = opponent if isinstance(opponent, Mapping) else {}
        for who in given.keys() - {title for name in others for title in _titles(name)}:
            raise unknown("agent for an opponent", who, map(str, others))
        if opponent is not None and not others:
            raise ValueError("no agent is left for the opponent; change `control`")
        for name in others:
            usual = "random" if opponent is None or opponent is given else opponent
            policy = next((given[title] for title in _titles(name) if title in given), usual)
            lineup = Lineup(self, (), tuple(mixed(self, Place(ROLE, np.array([0])), policy)))
            for place in spared(lineup).opponents:
                index = getattr(place.policy, "state_index", lambda _: 0)
                yield name, place, Foreign(self.env, str(name), index)

    def make_roles(self) -> list[Role]:
        # Only built-in policies use these spaces, and `require_tables` explains failures to them.
        try:
            n_states, n_actions = self.require_tables()
        except ValueError:
            n_states = n_actions = 1
        self.most_actions = n_actions
        seen, played = spaces.Discrete(n_states), spaces.Discrete(n_actions)
        count = len(self.names)
        return [
            Role(name=ROLE, count=count, observation_space=seen, action_space=played, masked=True)
        ]

    def require_tables(self) -> tuple[int, int]:
        return max(map(self.n_states, self.names)), max(map(self.n_actions, self.names))

    def make_state_space(self) -> Space:
        return spaces.Discrete(1)

    def make_world(self, n_worlds: int) -> World:
        world = World(self, n_worlds)
        world.team(ROLE)
        return world

    def make_renderer(self) -> NoReturn:
        raise TypeError("another package's environment renders itself")
