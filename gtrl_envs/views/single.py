"""The Gymnasium view: one controller, one round a step."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium
from gymnasium.error import ResetNeeded

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.streams import check_seed
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.registry import GameLike
from gtrl_envs.views.base import EPISODE_OVER, CentralView
from gtrl_envs.views.records import record_reader


class _Wires(NamedTuple):
    """Live views of the one world, looked up once."""

    put: Callable[[int, Any], None]
    observation: Callable[[], Any]
    reward: Callable[[], float]
    info: Callable[[], dict[str, Any]]


class SingleEnv(CentralView, gymnasium.Env[Any, Any]):
    """One world. The user plays `control`, and `opponent` plays the other agents."""

    def __init__(self, game: "GameLike | Lineup", **options: Any) -> None:
        super().__init__(game, **options)
        self.observation_space = self.port.observation_space
        self.action_space = self.port.action_space
        self._running = False

    @cached_property
    def _wires(self) -> _Wires:
        port = self.port
        seen = port.observations()[0, 0, ...]
        return _Wires(
            put=port.put_slot,
            observation=seen.copy if seen.ndim else lambda: seen[()],
            reward=port.reward.item,
            info=record_reader(self._info_columns()),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        seed = seed if seed is None else check_seed(seed)
        self.simulation.reset(None if seed is None else [seed], options)
        gymnasium.Env.reset(self, seed=seed)
        self._running = True
        if self.render_mode == "human":
            self.render()
        return self._wires.observation(), self._wires.info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._running:
            self._require_start("step")
            raise ResetNeeded(EPISODE_OVER)
        put, observation, reward, info = self._wires
        put(0, action)
        terminated = truncated = False
        if self.simulation.step():
            self._running = False
            terminated = bool(self.simulation.terminated[0])
            truncated = not terminated
        if self.render_mode == "human":
            self.render()
        return observation(), reward(), terminated, truncated, info()

    def state(self) -> Array:
        return self._states()[0]  # type: ignore[no-any-return]
