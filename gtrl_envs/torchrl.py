"""The batch view as a TorchRL environment. It needs the `torchrl` extra."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.game import Space, bounds
from gtrl_envs.errors import missing_extra
from gtrl_envs.registry import GameLike
from gtrl_envs.views.batch import BatchEnv

try:
    import torch
    from tensordict import TensorDict
    from torchrl.data import (
        Binary,
        Bounded,
        Categorical,
        Composite,
        MultiCategorical,
        TensorSpec,
        Unbounded,
    )
    from torchrl.envs import EnvBase
except ImportError as error:
    raise missing_extra("TorchRL support", "torchrl") from error


def spec_of(space: Space, *leading: int) -> TensorSpec:
    shape = (*leading, *(space.shape or ()))
    if isinstance(space, spaces.Box):
        low, high = (torch.tensor(bound).expand(shape) for bound in (space.low, space.high))
        return Bounded(low, high, shape, dtype=low.dtype)
    if bounds(space)[0].any():
        raise ValueError(f"TorchRL counts from 0, so it has no spec for {space}")
    if isinstance(space, spaces.MultiDiscrete):
        return MultiCategorical(torch.tensor(space.nvec)).expand(shape)
    assert isinstance(space, spaces.Discrete)
    return Categorical(int(space.n), shape)


class GameEnv(EnvBase):
    """Groups are roles. Each has `observation`, `action`, `reward` and any `action_mask`.

    `done`, `terminated`, `truncated` and `state` are the world's. TorchRL restarts finished worlds
    itself, so `next` holds an episode's final observation. Where roles take turns, a step plays one
    phase, and reads only the actions of `batch.movers`.

    infos: also give each group its `info`, which costs TorchRL time.
    """

    def __init__(
        self, game: GameLike, num_envs: int = 1, *, infos: bool = False, **options: Any
    ) -> None:
        self.batch = batch = BatchEnv(game, num_envs, **options)
        n = batch.num_envs
        super().__init__(device="cpu", batch_size=[n])
        self.with_infos, self._seed = infos, list[int]()
        self.group_map = {
            role: [f"{role}_{i}" for i in port.agents]
            for role, port in batch.simulation.ports.items()
        }
        seen, played, paid = (Composite(shape=(n,)) for _ in range(3))
        for role, (_, masks, info) in self._live().items():
            shape = n, batch.n_agents(role)
            seen[role] = Composite(
                observation=self.spec_of_seen(batch.observation_space(role), *shape), shape=shape
            )
            if masks is not None:
                seen[role, "action_mask"] = Binary(shape=masks.shape, dtype=torch.bool)
            for key, rows in info.items():
                seen[role, "info", key] = Unbounded(rows.shape, dtype=torch.tensor(rows).dtype)
            played[role] = Composite(action=spec_of(batch.action_space(role), *shape), shape=shape)
            paid[role] = Composite(reward=Unbounded((*shape, 1)), shape=shape)
        seen["state"] = self.spec_of_seen(batch.state_space, n)
        flags = {
            k: Categorical(2, (n, 1), dtype=torch.bool) for k in ("done", "terminated", "truncated")
        }
        self.observation_spec, self.action_spec, self.reward_spec = seen, played, paid
        self.done_spec = Composite(flags, shape=(n,))

    def spec_of_seen(self, space: Space, *leading: int) -> TensorSpec:
        """With `as_seen`, for a subclass that shows observations and states in another form."""
        return spec_of(space, *leading)

    def as_seen(self, space: Space, values: Array) -> Array:
        return values.copy()

    def _live(self) -> dict[str, tuple[Array, Array | None, dict[str, Array]]]:
        observations, infos = self.batch.live
        return {
            role: (
                observations[role],
                info.get("action_mask"),
                {k: rows for k, rows in info.items() if k != "action_mask"}
                if self.with_infos
                else {},
            )
            for role, info in infos.items()
        }

    def _report(self, *, paid: bool) -> TensorDict:
        batch, simulation = self.batch, self.batch.simulation
        report: dict[str, object] = _tensors(
            {
                "done": simulation.over[:, None],
                "terminated": simulation.terminated[:, None].copy(),
                "truncated": simulation.truncated[:, None].copy(),
                "state": self.as_seen(batch.state_space, batch.state()),
            }
        )
        for role, (obs, masks, info) in self._live().items():
            port, own = (
                simulation.ports[role],
                {"observation": self.as_seen(batch.observation_space(role), obs)},
            )
            if masks is not None:
                own["action_mask"] = masks.astype(bool)
            if paid:
                own["reward"] = port.reward[..., None].astype(np.float32)
            group = _tensors(own)
            if info:
                group["info"] = _tensors({key: rows.copy() for key, rows in info.items()})
            report[role] = TensorDict(group, obs.shape[:2], device=self.device)
        return TensorDict(report, self.batch_size, device=self.device)

    def _set_seed(self, seed: int | None) -> None:
        self._seed = [] if seed is None else [seed]

    def _reset(
        self,
        tensordict: TensorDict | None,
        seed: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> TensorDict:
        if seed is not None:
            self._set_seed(seed)
        mask = None if tensordict is None else tensordict.get("_reset", None)
        chosen = {} if mask is None else {"reset_mask": mask.numpy().ravel()}
        self.batch.restart(self._seed.pop() if self._seed else None, {**(options or {}), **chosen})
        return self._report(paid=False)

    def _step(self, tensordict: TensorDict) -> TensorDict:
        simulation = self.batch.simulation
        moving = tensordict.get("_step", None)
        if moving is not None and not (moving.numpy().ravel() | simulation.over).all():
            raise ValueError("all worlds step together, so _step can leave out only finished ones")
        for role in self.batch.movers:
            simulation.ports[role].put(tensordict.get((role, "action")).detach().numpy())
        simulation.step()
        return self._report(paid=True)

    def render(self, world: int = 0) -> Array | None:
        return self.batch.render(world)  # type: ignore[no-any-return]

    def close(self, **options: bool) -> None:
        self.batch.close()
        super().close(**options)


def _tensors(arrays: Mapping[str, Array]) -> dict[str, object]:
    return {key: torch.from_numpy(array) for key, array in arrays.items()}


def make_env(game: GameLike, num_envs: int = 1, **options: Any) -> GameEnv:
    """A batched `EnvBase`. It takes `infos`, and all that `gtrl_envs.make_batch` takes."""
    return GameEnv(game, num_envs, **options)
