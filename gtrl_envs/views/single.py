"""The Gymnasium view: one controller, one round a step."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded

from gtrl_envs.core.arrays import Array, Bools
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


def _limit_given_to_make() -> int | None:
    """`gymnasium.make` keeps `max_episode_steps` for a wrapper, which cannot lengthen an episode.

    It offers no way to pass the limit on, so we read it from that call's frame.
    """
    frame = inspect.currentframe()
    for _ in range(3):  # this function, the constructor, and its caller
        if frame and frame.f_code is gymnasium.make.__code__:
            limit: int | None = frame.f_locals.get("max_episode_steps")
            limit = limit or frame.f_locals["env_spec"].max_episode_steps
            return None if limit == -1 else limit
        frame = frame and frame.f_back
    return None


def _plain(value: object) -> object:
    """Arrays and other libraries' lists as plain ones, so that a spec can be written as JSON."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Sequence) and not isinstance(value, str | tuple):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def first_seed(env: gymnasium.Env[Any, Any] | gymnasium.vector.VectorEnv[Any, Any, Any]) -> int:
    """For an unseeded reset: the seed that `np_random_seed` reports, or one from `np_random`."""
    return int(
        env.np_random.integers(2**63) if env.np_random_seed == -1 else env.np_random_seed or 0
    )


class SingleEnv(CentralView, gymnasium.Env[Any, Any]):
    """One world. The user plays `control`, and `opponent` plays the other agents."""

    one_world = True

    def __init__(self, game: "GameLike | Lineup", **options: Any) -> None:
        self._outer_limit = _limit_given_to_make()
        if "max_cycles" not in options and self._outer_limit:
            options["max_episode_steps"] = self._outer_limit
        super().__init__(game, **options)
        self._spec: EnvSpec | None = None
        self.observation_space = self.port.observation_space
        self.action_space = self.port.action_space
        self._running = False
        self._seeded_with: np.random.Generator | None = None

    @property
    def spec(self) -> EnvSpec | None:
        """It states the game's own time limit, which wrappers look for there."""
        return self._spec and replace(self._spec, max_episode_steps=self.game.max_cycles)

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and replace(spec, kwargs={k: _plain(v) for k, v in spec.kwargs.items()})

    def configure(self, **parameters: object) -> None:
        cycles, limit = parameters.get("max_cycles"), self._outer_limit
        if limit and isinstance(cycles, Real) and float(cycles) > limit:
            raise ValueError(
                f"max_cycles cannot pass {limit}, where the wrapper that max_episode_steps added "
                "ends an episode; make the environment with max_cycles instead"
            )
        super().configure(**parameters)
        if self._spec:
            self.spec = replace(self._spec, kwargs=self._spec.kwargs | parameters)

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
        if seed is not None:
            seed = check_seed(seed)
        elif not self.simulation.started or self._np_random is not self._seeded_with:
            seed = first_seed(self)
        self.simulation.reset(None if seed is None else [seed], options)
        if seed is not None:
            gymnasium.Env.reset(self, seed=seed)
            self._seeded_with = self._np_random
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

    def action_masks(self) -> Bools:
        return self._action_masks().ravel()

    def state(self) -> Array:
        return self._states()[0]  # type: ignore[no-any-return]
