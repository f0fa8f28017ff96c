"""Copies of a wrapped or foreign environment as a `VecEnv`. It needs the `sb3` extra."""

import copy
from contextlib import ExitStack
from functools import partial
from typing import Any

import gymnasium
import numpy as np
import pettingzoo
from stable_baselines3.common.vec_env import DummyVecEnv

from gtrl_agents.environment import Environment
from gtrl_agents.stepwise.adapters import FromAEC, FromGymnasium
from gtrl_envs.core.arrays import Array, Bools
from gtrl_envs.play.lineup import Lineup


def vectorised(environment: Environment, lineup: Lineup, n_worlds: int, loans: ExitStack) -> Any:
    """The first world is the user's own environment, so that its wrappers see the training."""
    view, (place,) = environment.view, lineup.controlled
    if view is None and not isinstance(environment.wrapped, gymnasium.Env):
        raise ValueError("ppo and dqn train on our own games, and on Gymnasium environments")
    if view and sum(len(port.agents) for port in view.simulation.ports.values()) > len(
        place.agents
    ):
        raise ValueError(f"make the wrapped environment with control={place.role!r}, or one agent")
    envs = [environment.wrapped, *(copy.deepcopy(environment.wrapped) for _ in range(n_worlds - 1))]
    if view is None:
        return DummyVecEnv([partial(lambda env: env, env) for env in envs])
    for env in envs:
        loans.enter_context(env.unwrapped.lent_to(lineup))
    return _Slots(envs, [f"{place.role}_{i}" for i in place.agents])


class _Slots(DummyVecEnv):
    """One slot for each agent of each world. Through Gymnasium, all are paid the team's reward."""

    def __init__(self, envs: list[Any], names: list[Any]) -> None:
        role = envs[0].unwrapped.game.roles[names[0].rpartition("_")[0]]
        self.envs, self.names = envs, names
        self.worlds = [_in_parallel(env, names) for env in envs]
        spaces = role.observation_space, role.action_space
        super(DummyVecEnv, self).__init__(len(envs) * len(names), *spaces)

    def _get_target_envs(self, indices: Any) -> list[Any]:
        return [self.envs[slot // len(self.names)] for slot in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(env.unwrapped, attr_name) for env in self._get_target_envs(indices)]

    def reset(self) -> Array:
        seen = [
            world.reset(seed=seed)[0] for world, seed in zip(self.worlds, self._seeds, strict=False)
        ]
        self._reset_seeds()
        return np.array([each[name] for each in seen for name in self.names])

    def step_wait(self) -> tuple[Array, Array, Bools, list[dict[str, Any]]]:
        slots = []
        for world, actions in zip(
            self.worlds, np.split(self.actions, len(self.worlds)), strict=True
        ):
            last, rewards, terminated, truncated, _ = world.step(
                dict(zip(self.names, actions, strict=True))
            )
            over = not world.agents
            seen = world.reset()[0] if over else last
            for name in self.names:
                cut = truncated[name] and not terminated[name]
                end = {"terminal_observation": last[name], "TimeLimit.truncated": cut}
                slots.append((seen[name], rewards[name], over, end if over else {}))
        obs, paid, dones, infos = zip(*slots, strict=True)
        return np.array(obs), np.array(paid, np.float32), np.array(dones), list(infos)


def _in_parallel(env: Any, names: list[Any]) -> Any:
    if isinstance(env, gymnasium.Env):
        return FromGymnasium(env, names, env.unwrapped.port, joint=True)  # type: ignore[attr-defined]
    return FromAEC(env) if isinstance(env, pettingzoo.AECEnv) else env
