"""The array view: many worlds, every role, no per-agent Python."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Array, Bools
from gtrl_envs.core.game import Space
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.errors import unknown
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.port import Port
from gtrl_envs.registry import GameLike
from gtrl_envs.views.base import View, reset_mask

ByRole = dict[str, Array]


class BatchEnv(View):
    """`num_envs` worlds, stepped by `threads` threads. Arrays are `(num_envs, agents, ...)`.

    A finished world resets in the same step, so observations and `info[role]` always describe the
    episode under way. For such worlds `info["final_obs"][role]`, `info["final_info"][role]` and
    `info["final_state"]` hold the end of the old one; their other rows are zero.

    Where roles take turns, a step plays one phase, and reads only the actions of `movers`.
    """

    def __init__(self, game: "GameLike | Lineup", num_envs: int = 1, **options: Any) -> None:
        super().__init__(game, num_envs, **options)
        self.num_envs = self.simulation.n_worlds
        self.roles = list(self.simulation.ports)
        first = min(self.game.roles[role].phase for role in self.roles)
        self._first_movers = [role for role in self.roles if self.game.roles[role].phase == first]

    def _port(self, role: str) -> Port:
        if role not in self.simulation.ports:
            raise unknown("role", role, self.roles)
        return self.simulation.ports[role]

    def observation_space(self, role: str) -> Space:
        return self._port(role).observation_space

    def action_space(self, role: str) -> Space:
        return self._port(role).action_space

    def n_agents(self, role: str) -> int:
        return self._port(role).n_slots

    @property
    def movers(self) -> list[str]:
        """The roles whose actions the next step reads."""
        phase = self.simulation.phase[0]
        return [role for role, port in self.simulation.ports.items() if port.team.phase == phase]

    @cached_property
    def live(self) -> tuple[ByRole, dict[str, ByRole]]:
        """Each role's observations and infos, as arrays that the next step overwrites."""
        ports = self.simulation.ports
        return (
            {role: port.observations() for role, port in ports.items()},
            {role: port.infos() for role, port in ports.items()},
        )

    def reset(
        self, seed: int | Sequence[int] | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[ByRole, dict[str, Any]]:
        """A list of seeds gives worlds equal to single environments with those seeds."""
        self.restart(seed, options)
        return self.report()

    def restart(self, seed: int | Sequence[int] | None, options: Mapping[str, Any] | None) -> None:
        """`reset`, less the copying out."""
        seeds: Any = seed
        if seed is not None and not np.ndim(seed):
            seeds = derive_seeds(seeds, self.num_envs, Purpose.WORLDS)
        mask = reset_mask(options, self.num_envs)
        if (
            mask is not None
            and not mask.all()
            and self.simulation.started
            and self.movers != self._first_movers
        ):
            raise ValueError(
                "all worlds share one turn, so reset_mask must wait for the round's end"
            )
        self.simulation.reset(seeds, options, mask)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByRole, ByRole, Bools, Bools, dict[str, Any]]:
        simulation = self.simulation
        if not isinstance(actions, Mapping):
            raise TypeError(f"step() takes a dict from roles to actions, got {type(actions)}")
        for role in actions:
            self._port(role)
        for role in self.movers:
            if role not in actions:
                raise ValueError(f"the action for {role} is missing")
            simulation.ports[role].put(actions[role])
        simulation.step()
        rewards = {role: port.reward.copy() for role, port in simulation.ports.items()}
        terminated, truncated = simulation.terminated.copy(), simulation.truncated.copy()
        observations, info = self.report(terminated | truncated)
        return observations, rewards, terminated, truncated, info

    def report(self, finished: Bools | None = None) -> tuple[ByRole, dict[str, Any]]:
        """Keep the finished worlds' ends, restart them, and copy everything out."""
        observations, infos = self.live
        ended = np.flatnonzero(False if finished is None else finished)
        state_shape = (self.num_envs, *(self.state_space.shape or ()))
        info: dict[str, Any] = {
            "final_obs": _only(ended, observations),
            "final_info": {role: _only(ended, columns) for role, columns in infos.items()},
            "final_state": np.zeros(state_shape, self.state_space.dtype),
        }
        if len(ended):
            info["final_state"][ended] = self._states(ended)
            self.simulation.reset(mask=finished)
        info |= {role: _copies(columns) for role, columns in infos.items()}
        if self.render_mode == "human" and self.simulation.started:
            self._render()
        return _copies(observations), info

    def state(self) -> Array:
        return self._states()

    def render(self, world: int = 0) -> Any:
        """One world's frame or, in `human` mode, its window."""
        return self._render(world)


def _copies(arrays: ByRole) -> ByRole:
    return {key: array.copy() for key, array in arrays.items()}


def _only(worlds: Array, arrays: ByRole) -> ByRole:
    kept = {key: np.zeros(array.shape, array.dtype) for key, array in arrays.items()}
    if len(worlds):
        for key, array in arrays.items():
            kept[key][worlds] = array[worlds]
    return kept
