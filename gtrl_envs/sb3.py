"""The Stable-Baselines3 view. It needs the `sb3` extra."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Array, Bools
from gtrl_envs.errors import missing_extra
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.port import numeric
from gtrl_envs.registry import GameLike
from gtrl_envs.views.base import CentralView
from gtrl_envs.views.records import table_reader

try:
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import VecEnv
except ImportError as error:
    raise missing_extra("Stable-Baselines3 support", "sb3") from error


class GameVecEnv(CentralView, VecEnv):
    """`n_envs` worlds of the Gymnasium view or, if `shared`, one slot for each controlled agent.

    Slots run world by world, and `seed(s)` gives world `i` the seed `s + i`. The last info of an
    episode has `terminal_observation`, `TimeLimit.truncated` and, as with `Monitor`, `episode`.
    """

    def __init__(
        self,
        game: "GameLike | Lineup",
        n_envs: int = 1,
        *,
        shared: bool = False,
        render_mode: str | None = "rgb_array",
        **options: Any,
    ) -> None:
        self.central = not shared
        CentralView.__init__(self, game, n_envs, render_mode=render_mode, **options)
        port, metadata = self.port, self.metadata
        VecEnv.__init__(self, len(port) * port.n_slots, port.observation_space, port.action_space)
        self.metadata = metadata
        self._returns, self._began = np.zeros(self.num_envs), time.time()

    @cached_property
    def _read_infos(self) -> Callable[[], list[dict[str, Any]]]:
        live = self._live_infos
        # Some of the live arrays cannot be flattened without a copy, so they pass through these.
        n_axes = 1 if self.central else 2
        staged = {key: rows.copy() for key, rows in live.items()}
        flat = {key: a.reshape(self.num_envs, *a.shape[n_axes:]) for key, a in staged.items()}
        read = table_reader(range(self.num_envs), flat | {"TimeLimit.truncated": self._cut_short})

        def infos() -> list[dict[str, Any]]:
            for key, rows in live.items():
                staged[key][...] = rows
            return list(read().values())

        return infos

    def _info_of(self, slot: int) -> dict[str, Any]:
        at = slot if self.central else divmod(slot, self.port.n_slots)
        return {key: rows[at].copy() for key, rows in self._live_infos.items()}

    @cached_property
    def _live_infos(self) -> dict[str, Array]:
        return self._info_columns() if self.central else self.port.infos()

    @cached_property
    def _cut_short(self) -> Bools:
        return np.zeros(self.num_envs, bool)

    def _observations(self) -> Array:
        seen = self.port.observations()
        return seen.copy().reshape(self.num_envs, *seen.shape[2:])

    def reset(self) -> Array:
        n_worlds, n_slots = len(self.port), self.port.n_slots
        options = self._options[::n_slots]
        seeds = self._seeds[:n_worlds]
        self.simulation.reset(seeds)
        for w in [w for w in range(n_worlds) if options[w]]:
            alone = np.arange(n_worlds) == w
            self.simulation.reset([seeds[w] if this else None for this in alone], options[w], alone)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._cut_short[:] = False
        self.reset_infos = self._read_infos()
        return self._observations()

    def step_async(self, actions: Array) -> None:
        self._require_start("step")
        slots = self.port.actions
        flat = (self.num_envs, *slots.shape[2:])
        slots[...] = numeric(actions, flat, self.port.seat.role.name).reshape(slots.shape)

    def step_wait(self) -> tuple[Array, Array, Bools, list[dict[str, Any]]]:
        simulation, n_slots = self.simulation, self.port.n_slots
        n_over = simulation.step()
        rewards = self.port.reward.astype(np.float32).ravel()
        self._returns += self.port.reward.ravel()
        over = simulation.over
        dones = over.repeat(n_slots)
        self._cut_short[:] = simulation.truncated.repeat(n_slots)
        infos = self._read_infos()
        if n_over:
            last, elapsed = self._observations(), round(time.time() - self._began, 6)
            for slot in np.flatnonzero(dones).tolist():
                length = int(simulation.t[slot // n_slots])
                infos[slot]["terminal_observation"] = last[slot].copy()
                infos[slot]["episode"] = {
                    "r": float(self._returns[slot]),
                    "l": length,
                    "t": elapsed,
                }
            self._returns[dones] = 0.0
            simulation.reset(mask=over)
            for slot in np.flatnonzero(dones).tolist():
                self.reset_infos[slot] = self._info_of(slot)
        if self.render_mode == "human":
            self._render()
        return self._observations(), rewards, dones, infos

    def get_images(self) -> list[Array]:
        return [self._screen.frame(self.simulation.world, w) for w in range(len(self.port))]

    def render(self, mode: str | None = None) -> Any:
        """The first world only: a tiling of hundreds would show nothing."""
        return self._render()

    def _require_all(self, indices: Any, name: str) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError(f"all slots share one environment, so {name} is for all or none")

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._require_all(indices, attr_name)
        self._assign(attr_name, value)

    def set_wrapper_attr(self, name: str, value: object) -> None:
        """For `env_method`, as on Gymnasium's environments."""
        self._assign(name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """Call a method once. `state` and `action_masks` are shared out among the slots."""
        if method_name in ("configure", "set_wrapper_attr"):
            self._require_all(indices, method_name)
        result = getattr(self, method_name)(*args, **kwargs)
        rows = result if method_name in ("state", "action_masks") else [result]
        return [rows[slot * len(rows) // self.num_envs] for slot in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """It reports true returns as `Monitor` does, and `evaluate_policy` trusts them only so."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def state(self) -> Array:
        """One row a world."""
        return self._states()

    def action_masks(self) -> Array:
        return self._action_masks()


def make_vec_env(
    game: "GameLike | Lineup", n_envs: int = 1, seed: int | None = None, **options: Any
) -> GameVecEnv:
    """A `VecEnv` of a game. It takes `shared`, and every keyword that `gym.make` takes."""
    env = GameVecEnv(game, n_envs, **options)
    if seed is not None:
        env.seed(seed)
    return env
