"""Lets a built-in policy act, frozen, inside a loop that the user writes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gtrl_agents.environment import Environment
from gtrl_agents.stepwise.foreign import Foreign
from gtrl_agents.stepwise.proxy import Proxy
from gtrl_envs.core.arrays import Array
from gtrl_envs.jit.struct import across
from gtrl_envs.play.strategy import Strategy
from gtrl_envs.views.base import View


class Actor:
    """Takes observations in the form that the environment gives, and answers in kind."""

    def __init__(
        self, strategy: Strategy, environment: Environment | None, control: str | None
    ) -> None:
        if environment is None or (environment.view is None and environment.wrapped is None):
            raise ValueError("to call act(), pass an environment to make() or load()")
        if strategy.online:
            strategy = replace(strategy, params=strategy.params.replace(online=False))
        world = (
            environment.view.simulation.world
            if environment.view
            else environment.game.make_world(1)
        )
        self.environment, self.game = environment, environment.game
        self.proxy = Proxy(replace(environment.place_of(control), policy=strategy), world)
        self.proxy.learner_name = None  # `act` has a message of its own
        self.episodes = across(world.episode).copy()
        for w in range(len(world)):
            self.proxy.player.seed(w, w)

    def act(self, obs: Any, info: Any) -> Any:
        game, view, seat = self.environment.game, self.environment.view, self.proxy.seat
        if isinstance(game, Foreign):
            return self._in_foreign(game, obs, info or {})
        assert view is not None
        port = view.simulation.ports[seat.role.name]
        if view.interface.coded:
            raise ValueError(
                "built-in policies number states and actions themselves: "
                "make their environment without tabular or flat_actions"
            )
        shape = (seat.n_worlds, len(seat.agents), *(seat.role.observation_space.shape or ()))
        if isinstance(obs, Mapping):
            if seat.role.name in obs:
                return {seat.role.name: self.act(obs[seat.role.name], info)}
            names = [f"{seat.role.name}_{i}" for i in seat.agents]
            actions = self._in_view(view, np.array([[obs[name] for name in names]]))
            return dict(zip(names, actions[0], strict=True))
        if np.shape(obs) == shape:
            return self._in_view(view, obs)
        if not view.central or np.size(obs) != port.observations().size:
            raise ValueError(f"obs must be a dict or have shape {shape}, got {np.shape(obs)}")
        if port.sees_state and not np.array_equal(np.ravel(obs), port.observations().ravel()):
            raise ValueError(_ELSEWHERE)
        actions = self._in_view(
            view, port.team.observation[:, seat.select] if port.sees_state else obs
        )
        worlds = np.shape(obs)[: np.ndim(obs) - len(port.observation_space.shape or ())]
        return actions.reshape(worlds + (port.action_space.shape or ()))[()]

    def _in_view(self, view: View, obs: Array) -> Array:
        seat = self.proxy.seat
        if self.proxy.player.reads_world:
            own = seat.world.teams[seat.role.name].observation[:, seat.select]
            unchanged = self.environment.wrapped is None
            if not view.simulation.started or (unchanged and (np.ravel(obs) != own.ravel()).any()):
                raise ValueError(_ELSEWHERE)
        self.proxy.starting |= across(seat.world.episode) != self.episodes
        self.episodes = across(seat.world.episode).copy()
        return np.asarray(self.proxy.act(obs, {}))

    def _in_foreign(self, game: Foreign, obs: Any, info: Mapping[str, Any]) -> Any:
        if len(game.names) > 1:
            raise ValueError("act() plays one agent of another environment; pass control")
        (name,) = game.names
        return game.decode(name, np.asarray(self.proxy.act(*game.numbered(name, obs, info))).item())


_ELSEWHERE = (
    "this policy looks at the environment that it was made for, and obs is not that one's latest "
    "observation; call agent.attach(env) to move it to another"
)
