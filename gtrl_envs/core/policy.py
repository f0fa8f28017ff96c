"""Policies written in Python.

A policy is a callable from observations to actions, or an object with these methods, of which
only `act` is required. Arrays are `(worlds, agents, ...)`, and flags `(worlds,)`.

    act(obs) -> actions
    reset()                                                     before an episode's first turn
    update(obs, action, reward, next_obs, terminated, truncated)     while it trains

A method that names one of these further parameters is given it: `state`, the global state; `info`,
the agents' infos with any `action_mask`; `worlds`, the mask of the worlds concerned. `update` is
called by `train`, and everywhere else if the policy has `online = True`.
"""

import copy
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Array, Bools

#: `state`, `info` and `worlds`, each computed only for a method that asks for it.
Extras = Mapping[str, Callable[[], Any]]


def _wanted(method: Callable[..., Any], n_positional: int) -> list[str]:
    """The extras that a method names, after the arguments that it is always given."""
    try:
        names = list(inspect.signature(method).parameters)[n_positional:]
    except ValueError:  # a builtin with no signature
        return []
    return [name for name in names if name in ("state", "info", "worlds")]


class Caller:
    """Calls whichever methods a policy has, with the extras that they ask for."""

    def __init__(self, policy: Any) -> None:
        if isinstance(policy, type) or not callable(getattr(policy, "act", policy)):
            hint = "; wrap it in gtrl_agents.deep.Model" * hasattr(policy, "predict")
            raise TypeError(
                f"a policy is a function or an instance with an act method, got {policy!r}{hint}"
            )
        self.policy = policy
        self.online = bool(getattr(policy, "online", False))
        self.wanted = {
            name: _wanted(method, n_positional)
            for name, n_positional in (("act", 1), ("reset", 0), ("update", 6))
            if (method := self._method(name)) is not None
        }
        if isinstance(policy, PerAgent):  # it passes extras on, so needs only what is asked of it
            asked = {key for keys in policy.original.wanted.values() for key in keys} | {"worlds"}
            self.wanted = {
                name: [k for k in keys if k in asked] for name, keys in self.wanted.items()
            }

    def _method(self, name: str) -> Any:
        return getattr(self.policy, name, self.policy if name == "act" else None)

    def __call__(self, name: str, extras: Extras, *args: Any) -> Any:
        if name not in self.wanted:
            return None
        return self._method(name)(*args, **{key: extras[key]() for key in self.wanted[name]})


class PerAgent:
    """Lifts a policy for one agent, which sees a single observation, to all agents and worlds.

    Every agent of every world gets its own copy of an object, kept in `copies[world, agent]`.
    """

    def __init__(self, policy: Any) -> None:
        self.original = Caller(policy)
        self.online = self.original.online
        self._callers: dict[tuple[int, ...], Caller] = {}
        self._starting: set[int] = set()

    @property
    def copies(self) -> dict[tuple[int, ...], Any]:
        return {at: caller.policy for at, caller in self._callers.items()}

    def _call(self, name: str, at: tuple[int, ...], state: Any, info: Any, *args: Any) -> Any:
        if at not in self._callers:
            self._callers[at] = copy.deepcopy(self.original)
        extras = {
            "state": lambda: state[at[0]],
            "info": lambda: {key: values[at] for key, values in info.items()},
        }
        return self._callers[at](name, extras, *args)

    def reset(self, worlds: Bools) -> None:
        self._starting.update(np.flatnonzero(worlds).tolist())

    def act(
        self, obs: Array, worlds: Bools | None = None, state: Any = None, info: Any = None
    ) -> Array:
        actions = {}
        for at in np.ndindex(obs.shape[:2]):
            if worlds is None or worlds[at[0]]:
                if at[0] in self._starting:
                    self._call("reset", at, state, info)
                actions[at] = self._call("act", at, state, info, obs[at])
        self._starting -= {at[0] for at in actions}
        filler = next(iter(actions.values()))  # for worlds that do not move
        rows = [actions.get(at, filler) for at in np.ndindex(obs.shape[:2])]
        return np.reshape(rows, obs.shape[:2] + np.shape(filler))

    def update(
        self,
        obs: Array,
        action: Array,
        reward: Array,
        next_obs: Array,
        terminated: Bools,
        truncated: Bools,
        worlds: Bools,
        state: Any = None,
        info: Any = None,
    ) -> None:
        for at in np.ndindex(obs.shape[:2]):
            if worlds[at[0]]:
                flags = bool(terminated[at[0]]), bool(truncated[at[0]])
                step = obs[at], action[at], float(reward[at]), next_obs[at], *flags
                self._call("update", at, state, info, *step)
