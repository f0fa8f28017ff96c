"""The batch view for JAX, under `jit` and `scan`. It needs the `jax` extra.

The worlds live outside JAX, and an ordered callback steps them. So a handle can be stepped only
once, and not under `vmap`: for several seeds, use several slices of one batch.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Array
from gtrl_envs.errors import missing_extra
from gtrl_envs.play.port import numeric
from gtrl_envs.registry import GameLike
from gtrl_envs.views.batch import BatchEnv

try:
    import jax
    import jax.numpy as jnp
    from jax.experimental import io_callback
except ImportError as error:
    raise missing_extra("JAX support", "jax") from error

#: Dicts and tuples of arrays.
Tree = Any
#: Handles count the calls, and wrap around while float32 still holds them exactly.
HANDLES = 2**24


class Parcel:
    """Carries a tree as one array of floats and one of integers, as a callback pays by array."""

    def __init__(self, example: Tree) -> None:
        self.leaves, self.structure = jax.tree.flatten(example)
        self.real = [leaf.dtype.kind == "f" for leaf in self.leaves]
        self.dtypes = [jax.dtypes.canonicalize_dtype(dtype) for dtype in (np.int64, np.float64)]
        self.shapes = [jax.ShapeDtypeStruct(part.shape, part.dtype) for part in self.pack(example)]

    def pack(self, tree: Tree) -> list[Array]:
        parts: tuple[list[Array], ...] = [], []
        for leaf, real in zip(jax.tree.leaves(tree), self.real, strict=True):
            parts[real].append(leaf)
        return [
            np.concatenate(part, None, dtype=dtype)
            for part, dtype in zip(parts, self.dtypes, strict=True)
        ]

    def unpack(self, parts: list[jax.Array]) -> Tree:
        leaves, used = [], [0, 0]
        for leaf, real in zip(self.leaves, self.real, strict=True):
            own = parts[real][used[real] : used[real] + leaf.size].reshape(leaf.shape)
            leaves.append(own.astype(jax.dtypes.canonicalize_dtype(leaf.dtype)))
            used[real] += leaf.size
        return jax.tree.unflatten(self.structure, leaves)


class GameEnv:
    """`reset` and `step` return what the batch view's do, after a handle, in JAX's dtypes."""

    def __init__(self, game: GameLike, num_envs: int = 1, **options: Any) -> None:
        self.batch = batch = BatchEnv(game, num_envs, **options)
        self.num_envs, self.roles = batch.num_envs, batch.roles
        self.observation_space, self.action_space = batch.observation_space, batch.action_space
        self.n_agents = batch.n_agents
        self._shapes = {role: port.actions.shape for role, port in batch.simulation.ports.items()}
        self._handle = np.zeros((), np.int32)
        obs, info = batch.report()
        rewards = {role: port.reward for role, port in batch.simulation.ports.items()}
        over = batch.simulation.over
        self._started = Parcel((self._handle, obs, np.zeros(0)))
        self._stepped = Parcel((self._handle, obs, rewards, over, over, info))

    def reset(self, seed: int | jax.Array) -> tuple[jax.Array, dict[str, jax.Array]]:
        """`seed` is a whole number, traced or not, or a JAX key."""
        if isinstance(seed, int):  # which may not fit JAX's integers
            parts = io_callback(lambda: self._reset(seed), self._started.shapes, ordered=True)
        else:
            is_key = jnp.issubdtype(seed.dtype, jax.dtypes.prng_key) or seed.ndim == 1
            number = jax.random.bits(seed) if is_key else seed
            parts = io_callback(self._reset, self._started.shapes, number, ordered=True)
        handle, obs, _ = self._started.unpack(parts)
        return handle, obs

    def step(self, handle: jax.Array, actions: Mapping[str, jax.Array]) -> tuple[Tree, ...]:
        """Returns the next handle, `obs`, `reward`, `terminated`, `truncated` and `info`."""
        roles = list(actions)
        for role in roles:
            self.n_agents(role)  # names a stranger
            numeric(np.empty(jnp.shape(actions[role])), self._shapes[role], role)
        orders = jnp.concatenate(
            [
                jnp.ravel(each).astype(float)
                for each in (handle, *map(jnp.asarray, actions.values()))
            ]
        )
        parts = io_callback(
            lambda flat: self._step(roles, flat), self._stepped.shapes, orders, ordered=True
        )
        return tuple(self._stepped.unpack(parts))

    def _next_handle(self) -> Array:
        self._handle = np.asarray((self._handle + 1) % HANDLES)
        return self._handle

    def _reset(self, seed: int | jax.Array) -> list[Array]:
        obs, _ = self.batch.reset(seed=np.asarray(seed).item())
        return self._started.pack((self._next_handle(), obs, np.zeros(0)))

    def _step(self, roles: list[str], orders: jax.Array) -> list[Array]:
        flat, actions, used = np.asarray(orders), {}, 1
        if flat[0] != self._handle:
            raise ValueError("this handle is spent: step with the one that the last call returned")
        for role in roles:
            size = math.prod(self._shapes[role])
            actions[role], used = flat[used : used + size].reshape(self._shapes[role]), used + size
        outcome = self.batch.step(actions)
        return self._stepped.pack((self._next_handle(), *outcome))


def make_env(game: GameLike, num_envs: int = 1, **options: Any) -> GameEnv:
    """It takes all that `gtrl_envs.make_batch` takes."""
    return GameEnv(game, num_envs, **options)
