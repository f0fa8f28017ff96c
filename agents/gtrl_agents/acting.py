"""Lets a built-in policy act, frozen, inside a loop that the user writes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gtrl_agents.foreign import Foreign
from gtrl_agents.stage import Stage
from gtrl_agents.stepwise import Stepwise
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.player import Strategy
from gtrl_envs.views.base import View


class Actor:
    """Takes observations in the form that the environment gives, and answers in kind."""

    def __init__(self, strategy: Strategy, stage: Stage | None, control: str | None) -> None:
        if stage is None or (stage.view is None and stage.wrapped is None):
            raise ValueError("to call act(), pass an environment to make() or load()")
        if strategy.online:
            strategy = replace(strategy, params=strategy.params.replace(online=False))
        world = stage.view.simulation.world if stage.view else stage.game.make_world(1)
        self.stage = stage
        self.stepwise = Stepwise(strategy, world, *stage.seat(control))
        for w in range(len(world)):
            self.stepwise.player.seed(w, w)

    def act(self, obs: Any, info: Any) -> Any:
        game, view, seat = self.stage.game, self.stage.view, self.stepwise.seat
        if isinstance(game, Foreign):
            return self._abroad(game, obs, info or {})
        assert view is not None
        port = view.simulation.ports[seat.role.name]
        if port.interface.tabular or port.interface.flat_actions:
            raise ValueError(
                "built-in policies number states and actions themselves: "
                "make their environment without tabular or flat_actions"
            )
        shape = (seat.n_worlds, len(seat.agents), *(seat.role.observation_space.shape or ()))
        if isinstance(obs, Mapping):
            if seat.role.name in obs:
                return {seat.role.name: self.act(obs[seat.role.name], info)}
            names = [f"{seat.role.name}_{i}" for i in seat.agents]
            actions = self._at_home(view, np.array([[obs[name] for name in names]]))
            return dict(zip(names, actions[0], strict=True))
        if np.shape(obs) == shape:
            return self._at_home(view, obs)
        if not view.central or np.size(obs) != port.observations().size:
            raise ValueError(f"obs must be a dict or have shape {shape}, got {np.shape(obs)}")
        if port.sees_state and not np.array_equal(np.ravel(obs), port.observations().ravel()):
            raise ValueError(_ELSEWHERE)
        actions = self._at_home(view, port.team.observation if port.sees_state else obs)
        worlds = np.shape(obs)[: np.ndim(obs) - len(port.observation_space.shape or ())]
        return actions.reshape(worlds + (port.action_space.shape or ()))[()]

    def _at_home(self, view: View, obs: Array) -> Array:
        seat = self.stepwise.seat
        if self.stepwise.player.reads_world:
            own = seat.world.teams[seat.role.name].observation[:, seat.select]
            unchanged = self.stage.wrapped is None
            if not view.simulation.started or (unchanged and (np.ravel(obs) != own.ravel()).any()):
                raise ValueError(_ELSEWHERE)
        self.stepwise.reset(seat.world.t == 0)
        return self.stepwise.act(obs)

    def _abroad(self, game: Foreign, obs: Any, info: Mapping[str, Any]) -> Any:
        if len(game.names) > 1:
            raise ValueError("act() plays one agent of another environment; pass control")
        (name,) = game.names
        mask = game.mask(name, obs, info, self.stepwise.seat.team.mask.shape[-1])
        action = self.stepwise.act(np.array(game.encode(name, obs)), {"action_mask": mask})
        return game.decode(name, action.item())


_ELSEWHERE = (
    "this policy looks at the environment that it was made for, and obs is not that one's latest "
    "observation; call agent.attach(env) to move it to another"
)
