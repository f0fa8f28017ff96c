"""The array view: many worlds, every role, no per-agent Python."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Array, Bools, Ints
from gtrl_envs.core.game import Space
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.errors import unknown
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.port import Port, states
from gtrl_envs.play.threads import at_once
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
        """One agent's."""
        return self._port(role).observation_space

    def action_space(self, role: str) -> Space:
        """One agent's."""
        return self._port(role).action_space

    def n_agents(self, role: str) -> int:
        """How many of the role you control."""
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
        """Takes each moving role's actions. Gives obs, reward, terminated, truncated and info."""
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
        ended = np.flatnonzero(False if finished is None else finished)
        ends = self._no_ends
        if len(ended):
            ends = self._ends(ended)
            self.simulation.reset(mask=finished)
        observations, infos = self.live
        finals, copies = at_once(
            [
                lambda: _each(partial(_spread, ended, self.num_envs), ends),
                lambda: _each(np.ndarray.copy, {"obs": observations, "info": infos}),
            ],
            self.simulation.threads,
        )
        if self.render_mode == "human" and self.simulation.started:
            self._render()
        return copies["obs"], finals | copies["info"]

    def _ends(self, worlds: Ints) -> dict[str, Any]:
        observations, infos = self.live
        own = _each(lambda rows: rows[worlds], {"final_obs": observations, "final_info": infos})
        return own | {"final_state": states(self.simulation.world, worlds)}

    @cached_property
    def _no_ends(self) -> dict[str, Any]:
        return self._ends(np.zeros(0, int))

    def state(self) -> Array:
        """Every world's global state."""
        return self._states()

    def render(self, world: int = 0) -> Any:
        """One world's frame or, in `human` mode, its window."""
        return self._render(world)


def _each(change: Callable[[Array], Array], arrays: dict[str, Any]) -> dict[str, Any]:
    """The same nested dicts, with every array changed."""
    return {k: _each(change, v) if type(v) is dict else change(v) for k, v in arrays.items()}


def _spread(worlds: Ints, n_worlds: int, rows: Array) -> Array:
    """An array of all the worlds, which is zero but for these rows."""
    spread = np.zeros((n_worlds, *rows.shape[1:]), rows.dtype)
    if len(worlds):
        spread[worlds] = rows
    return spread
