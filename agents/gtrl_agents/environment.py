"""Works out, from whatever was passed as `env`, which game it is and how it can be played."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import gymnasium
import pettingzoo
from gymnasium import spaces
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from gtrl_agents.stepwise.foreign import Foreign, StateIndex
from gtrl_envs.core.game import Game, Options, Space
from gtrl_envs.play.lineup import PLAIN, Lineup, Place
from gtrl_envs.play.port import Interface
from gtrl_envs.registry import make_game
from gtrl_envs.views.base import View

#: A Gymnasium or PettingZoo environment. They share no base class.
AnyEnv = Any


@dataclass(frozen=True)
class Environment:
    #: The game, unless there is a view: that may be given other parameters as it runs.
    given: Game
    #: Our environment beneath any wrappers, if there is one.
    view: View | None = None
    #: The environment to step, where the compiled loop cannot stand in for it.
    wrapped: AnyEnv = None
    #: For the `reset` of every episode.
    options: Options | None = None

    @classmethod
    def of(
        cls, env: AnyEnv, control: str | None = None, index: StateIndex | None = None
    ) -> "Environment":
        if isinstance(env, Foreign):
            env = env.env
        elif isinstance(env, str | Game):
            return cls(make_game(env))
        while type(env) in (OrderEnforcing, PassiveEnvChecker) or _adds_no_limit(env):
            env = env.env
        if isinstance(env, View) and index is None:
            return cls(env.game, env)
        if not isinstance(env, gymnasium.Env | pettingzoo.ParallelEnv | pettingzoo.AECEnv):
            raise TypeError(
                "env must be a game's name, one of our environments, or a single Gymnasium or "
                f"PettingZoo environment (vector ones only unwrapped), got {type(env).__name__}"
            )
        view = env.unwrapped
        if index is None and isinstance(view, View) and _keeps_spaces(env, view):
            return cls(view.game, view, env)
        return cls(Foreign(env, control, index), None, env)

    @classmethod
    def seating(
        cls,
        players: Sequence[object],
        env: AnyEnv,
        control: str | None,
        opponent: object,
        options: Options | None = None,
    ) -> "tuple[Environment, Lineup]":
        """The environment, and its lineup once these policies have taken the caller's place."""
        whom = control or getattr(players[0], "control", None)
        if not isinstance(options, Mapping | None):
            raise TypeError(f"options must be a dict, got {options!r}")
        self = replace(cls.of(env, whom, getattr(players[0], "state_index", None)), options=options)
        if not isinstance(self.game, Foreign):
            return self, self.lineup.played_by(players, control, opponent)
        # Its other agents are no part of the game that it describes, and get lineups of their own.
        return self, replace(self.lineup.played_by(players), opponent=opponent)

    @classmethod
    def bare(cls, env: AnyEnv, purpose: str) -> "Environment":
        """One of our games, in which the results of both sides can be counted."""
        self = cls.of(env)
        if self.wrapped is not None:
            raise ValueError(f"{purpose} needs one of our games, with no wrapper around it")
        return self

    @property
    def game(self) -> Game:
        return self.view.game if self.view else self.given

    @property
    def lineup(self) -> Lineup:
        """Its controlled places are those that a policy may take."""
        return self.view.simulation.lineup if self.view else Lineup.of(self.game)

    @property
    def n_worlds(self) -> int:
        return self.view.simulation.n_worlds if self.view else 1

    def place_of(self, control: str | None) -> Place:
        return self.lineup.place_of(None if isinstance(self.game, Foreign) else control)

    def interface(self, lineup: Lineup) -> Interface:
        """A Python policy sees its agents one by one, unless the view numbers them together."""
        if self.view is None or not self.view.interface.coded:
            return PLAIN
        first = lineup.controlled[0]
        whole = len(first.agents) == len(self.place_of(first.role).agents)
        return self.view.interface.replace(central=self.view.central and whole)


def _adds_no_limit(env: AnyEnv) -> bool:
    """Whether it is a time limit that one of our games, directly beneath, reaches by itself."""
    if type(env) is not TimeLimit or not isinstance(env.env, View):
        return False
    return bool(env._max_episode_steps >= env.env.game.max_cycles)


def _keeps_spaces(env: AnyEnv, view: View) -> bool:
    """Whether wrappers still show each agent what the game's own policies expect."""
    for role, port in view.simulation.ports.items():
        if isinstance(env, gymnasium.Env):
            seen, played = env.observation_space, env.action_space
        else:
            agent = f"{role}_{port.agents[0]}"
            seen, played = env.observation_space(agent), env.action_space(agent)
        if played != port.action_space or not alike(seen, port.observation_space):
            return False
    return not view.interface.coded


def alike(first: Space, second: Space) -> bool:
    """A box's bounds may differ, as after scaling, and leave its layout alone."""
    boxes = isinstance(first, spaces.Box) and isinstance(second, spaces.Box)
    return bool(first.shape == second.shape if boxes else first == second)
