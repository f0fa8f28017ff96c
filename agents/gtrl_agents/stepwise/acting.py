"""Lets a built-in policy act, frozen, inside a loop that the user writes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gtrl_agents.environment import Environment
from gtrl_agents.stepwise.foreign import Foreign
from gtrl_agents.stepwise.proxy import Proxy
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.game import Game
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.jit.struct import across
from gtrl_envs.play.lineup import place_named
from gtrl_envs.play.reconfiguring import layout
from gtrl_envs.play.strategy import Strategy
from gtrl_envs.views.aec import AECEnv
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
        self.place = replace(environment.place_of(control), policy=strategy)
        self.proxy = Proxy(self.place, world, guarded=False)
        for w in range(len(world)):  # until a reset of the environment gives it a seed
            self.proxy.player.seed(w, w + len(world) * strategy.steps)
        #: For each world, the episode of the last call, and the last that began with a seed.
        self.episodes, self.seeded_at = across(world.episode).copy(), np.full(len(world), -1)
        #: In the AEC view, the round that was last decided, and each agent's action in it.
        self._round, self._actions = (-1, -1), np.zeros(0)

    def _follow(self, game: Game) -> None:
        """Take a new seat after `configure`. The episode goes on, unless it was solved for."""
        old, before, after = self.proxy, self.game.config.describe(), game.config.describe()
        self.game, self.proxy = game, Proxy(self.place, old.seat.world, guarded=False)
        own, theirs = ([s for _, s in p.player.walk() if not s.grows] for p in (self.proxy, old))
        solved = any(before[name] != after[name] for name in old.player.depends_on)
        if solved or list(map(layout, own)) != list(map(layout, theirs)):
            self.seeded_at[:] = -1
            return
        self.proxy.starting = old.starting
        for new, struct in zip(own, theirs, strict=True):
            for name, rows in struct.rows().items():
                setattr(new, name, rows)

    def act(self, obs: Any, info: Any) -> Any:
        if (game := self.environment.game) is not self.game:
            self._follow(game)
        view, seat = self.environment.view, self.proxy.seat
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
        if isinstance(view, AECEnv) and np.shape(obs) == shape[2:]:
            return self._in_turn(view, obs)
        if not view.central or np.size(obs) != port.observations().size:
            raise ValueError(f"obs must be a dict or have shape {shape}, got {np.shape(obs)}")
        if port.sees_state and not np.array_equal(np.ravel(obs), port.observations().ravel()):
            raise ValueError(_ELSEWHERE)
        actions = self._in_view(
            view, port.team.observation[:, seat.select] if port.sees_state else obs
        )
        worlds = np.shape(obs)[: np.ndim(obs) - len(port.observation_space.shape or ())]
        return actions.reshape(worlds + (port.action_space.shape or ()))[()]

    def _in_turn(self, view: AECEnv, obs: Array) -> Any:
        """The seat decides once a round, for all its agents. None once the episode is over."""
        seat, agent = self.proxy.seat, view.agent_selection
        place = place_named(view.game, agent)
        if place.role != seat.role.name or place.agents[0] not in seat.agents:
            raise ValueError(f"it is the turn of {agent}, whom this policy does not play")
        if view.simulation.over[0]:
            return None
        seen = seat.world.teams[place.role].observation[:, seat.select]
        k = np.searchsorted(seat.agents, place.agents[0])
        if len(seat.agents) > 1 and not np.array_equal(np.ravel(obs), seen[0, k]):
            raise ValueError(_ELSEWHERE)
        if (now := (seat.world[0].episode, seat.world[0].t)) != self._round:
            self._actions = self._in_view(view, seen if len(seat.agents) > 1 else obs)[0]
            self._round = now
        return self._actions[k]

    def _in_view(self, view: View, obs: Array) -> Array:
        seat, player, simulation = self.proxy.seat, self.proxy.player, view.simulation
        if player.reads_world or player.remembers():
            own = seat.world.teams[seat.role.name].observation[:, seat.select]
            unchanged = self.environment.wrapped is None
            if not simulation.started or (unchanged and (np.ravel(obs) != own.ravel()).any()):
                raise ValueError(_ELSEWHERE)
        for w in np.flatnonzero(simulation.seeded_at != self.seeded_at).tolist():
            # From an episode's start, it draws just as it would in `evaluate`.
            late = int(seat.world[w].episode - simulation.seeded_at[w] - 1), int(seat.world[w].t)
            seed = simulation.seeds[w]
            player.seed(w, derive_seeds(seed, 1, Purpose.PLAYER, *late)[0] if any(late) else seed)
            self.seeded_at[w] = simulation.seeded_at[w]
        self.proxy.starting |= across(seat.world.episode) != self.episodes
        self.episodes = across(seat.world.episode).copy()
        return np.asarray(self.proxy.act(obs, {}))

    def _in_foreign(self, game: Foreign, obs: Any, info: Mapping[str, Any]) -> Any:
        if len(game.names) > 1:
            raise ValueError("act() plays one agent of another environment; pass control")
        (name,) = game.names
        return game.decode(name, np.asarray(self.proxy.act(*game.numbered(name, obs, info))).item())


_ELSEWHERE = (
    "this policy follows the environment that it was made for, and obs is not that one's latest "
    "observation; call agent.attach(env) to move it to another"
)
