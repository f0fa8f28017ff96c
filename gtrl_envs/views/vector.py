"""Gymnasium's vector view, stepped natively rather than as a loop over copies."""

from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from gtrl_envs.core.arrays import Array, Bools
from gtrl_envs.core.config import describe
from gtrl_envs.errors import unknown
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.registry import GameLike
from gtrl_envs.views.base import CentralView, consecutive_seeds, reset_mask
from gtrl_envs.views.single import first_seed


class VectorEnv(CentralView, gymnasium.vector.VectorEnv[Any, Any, Any]):
    """`num_envs` worlds of the Gymnasium view, in any of the three autoreset modes."""

    def __init__(
        self,
        game: "GameLike | Lineup",
        num_envs: int = 1,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        super().__init__(game, num_envs, **options)
        self.num_envs = self.simulation.n_worlds
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
            raise unknown("autoreset_mode", autoreset_mode, modes)
        self.autoreset_mode = self.metadata["autoreset_mode"] = AutoresetMode(autoreset_mode)
        self.single_observation_space = self.port.observation_space
        self.single_action_space = self.port.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @cached_property
    def _live(self) -> tuple[Array, dict[str, Array]]:
        return self.port.observations()[:, 0], self._info_columns()

    def _infos(self, worlds: Bools | None = None) -> dict[str, Any]:
        """Each column, with the `_key` mask of the worlds that it speaks for."""
        worlds = np.ones(self.num_envs, bool) if worlds is None else worlds
        infos = {key: rows.copy() for key, rows in self._live[1].items()}
        return infos | {f"_{key}": worlds.copy() for key in infos}

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if seed is None and not self.simulation.started:
            seed = first_seed(self)
        mask = reset_mask(options, self.num_envs)
        self.simulation.reset(consecutive_seeds(seed, self.num_envs), options, mask)
        gymnasium.vector.VectorEnv.reset(self, seed=None if np.ndim(seed) else seed and int(seed))
        return self._observe(), self._infos(mask)

    def step(self, actions: Any) -> tuple[Array, Array, Bools, Bools, dict[str, Any]]:
        self._require_start("step")
        simulation, mode = self.simulation, self.autoreset_mode
        stale = simulation.over
        if mode == AutoresetMode.DISABLED and stale.any():
            raise ResetNeeded(
                f"worlds {np.flatnonzero(stale).tolist()} are over: reset them with reset_mask"
            )
        self.port.put(actions)
        n_over = simulation.step()
        if n_over and stale.any():
            simulation.reset(mask=stale)
        reward = self.port.reward[:, 0].copy()
        terminated, truncated = simulation.terminated.copy(), simulation.truncated.copy()
        final = {}
        if n_over and mode == AutoresetMode.SAME_STEP:
            final = self._restart(terminated | truncated)
        return self._observe(), reward, terminated, truncated, self._infos() | final

    def _restart(self, finished: Bools) -> dict[str, Any]:
        final_obs = np.full(self.num_envs, None, object)
        for w in np.flatnonzero(finished):
            final_obs[w] = self._live[0][w].copy()
        final = {"final_obs": final_obs, "final_info": self._infos(finished)}
        self.simulation.reset(mask=finished)
        return final | {f"_{key}": finished.copy() for key in final}

    def _observe(self) -> Array:
        if self.render_mode == "human":
            self._render()
        return self._live[0].copy()

    def get_attr(self, name: str) -> tuple[object, ...]:
        return (getattr(self, name),) * self.num_envs

    def set_attr(self, name: str, values: object) -> None:
        """One value, or as in Gymnasium's own vectors a list of one a world, all alike."""
        if isinstance(values, list | tuple) and len(values) == self.num_envs:
            if any(describe(value) != describe(values[0]) for value in values):
                raise ValueError(f"all worlds share one {name}; for a range of values, use `vary`")
            values = values[0]
        self._assign(name, values)

    def action_masks(self) -> Bools:
        return self._action_masks()

    def state(self) -> Array:
        return self._states()

    def render(self) -> Any:
        """Every world's frame. In `human` mode the window shows the first."""
        if self.render_mode != "rgb_array":
            return super().render()
        return tuple(self._render(w) for w in range(self.num_envs))

    def close(self, **kwargs: Any) -> None:
        super().close()
        self.closed = True
