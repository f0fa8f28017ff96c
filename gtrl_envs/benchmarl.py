"""The games as BenchMARL tasks. It needs the `benchmarl` extra."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.game import Space, bounds
from gtrl_envs.errors import missing_extra
from gtrl_envs.registry import GameLike

try:
    from benchmarl.environments.common import TaskClass
    from torchrl.data import Composite, TensorSpec, Unbounded
    from torchrl.envs import EnvBase
except ImportError as error:
    raise missing_extra("BenchMARL support", "benchmarl") from error

from gtrl_envs.torchrl import GameEnv


class FlatEnv(GameEnv):
    """Observations and states as BenchMARL's networks need them: flat, and one-hot if discrete."""

    def spec_of_seen(self, space: Space, *leading: int) -> TensorSpec:
        return Unbounded((*leading, spaces.flatdim(space)))

    def as_seen(self, space: Space, values: Array) -> Array:
        rows = values.reshape(*values.shape[: values.ndim - len(space.shape or ())], -1)
        if isinstance(space, spaces.Box):
            return rows.astype(np.float32)
        low, high = (bound.astype(int) for bound in bounds(space))
        flat = np.zeros((*rows.shape[:-1], spaces.flatdim(space)), np.float32)
        np.put_along_axis(flat, rows + np.cumsum(high - low + 1) - high - 1, 1, axis=-1)
        return flat


class GameTask(TaskClass):
    """A game, with any of the keywords that `gtrl_envs.make_batch` takes.

    use_state: give critics and mixers the game's state. Otherwise they join the observations.
    """

    def __init__(self, game: GameLike, *, use_state: bool = True, **options: Any) -> None:
        self.game, self.use_state, self.options = game, use_state, options
        sample = FlatEnv(game, **options).batch
        self.continuous = {
            isinstance(sample.action_space(role), spaces.Box) for role in sample.roles
        }
        if len(self.continuous) > 1:
            raise ValueError("BenchMARL takes one kind of action for all groups: pass `control`")
        self.n_steps = sample.max_cycles * len({sample.game.roles[r].phase for r in sample.roles})
        super().__init__(sample.game.name, sample.game.config.describe())

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: object
    ) -> Callable[[], EnvBase]:
        return partial(_make, self.game, num_envs, seed, device, self.options)

    def supports_continuous_actions(self) -> bool:
        return True in self.continuous

    def supports_discrete_actions(self) -> bool:
        return False in self.continuous

    def max_steps(self, env: EnvBase) -> int:
        return int(self.n_steps)

    def has_render(self, env: EnvBase) -> bool:
        return True

    def group_map(self, env: EnvBase) -> dict[str, list[str]]:
        return dict(env.group_map)

    def observation_spec(self, env: EnvBase) -> Composite:
        return _part(env, "observation")

    def action_mask_spec(self, env: EnvBase) -> Composite | None:
        return _part(env, "action_mask") or None

    def info_spec(self, env: EnvBase) -> Composite | None:
        return _part(env, "info") or None

    def state_spec(self, env: EnvBase) -> Composite | None:
        seen = env.full_observation_spec_unbatched
        return Composite(state=seen["state"]) if self.use_state else None

    def action_spec(self, env: EnvBase) -> Composite:
        return env.full_action_spec_unbatched

    @staticmethod
    def render_callback(experiment: object, env: EnvBase, data: object) -> object:
        import torch

        return torch.from_numpy(env.render())

    @staticmethod
    def env_name() -> str:
        return "gtrl"


def _make(
    game: GameLike, num_envs: int, seed: int | None, device: object, options: dict[str, Any]
) -> EnvBase:
    if str(device) != "cpu":
        raise ValueError(f"the games run on the CPU: set sampling_device='cpu', got {device!r}")
    options = {"render_mode": "rgb_array"} | options
    env = FlatEnv(game, num_envs, **options)
    if seed is not None:
        env.set_seed(seed)
    return env


def _part(env: EnvBase, key: str) -> Composite:
    """The groups that have this entry, with only it."""
    seen = env.full_observation_spec_unbatched
    having = [role for role in env.group_map if key in seen[role].keys()]  # noqa: SIM118
    return Composite(
        {role: Composite({key: seen[role, key]}, shape=seen[role].shape) for role in having}
    )
