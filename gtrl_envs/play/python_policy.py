"""Policies written in Python.

A policy is a callable from observations to actions, or an object with these methods, of which
only `act` is required. Arrays are `(worlds, agents, ...)`, and flags `(worlds,)`.

    act(obs) -> actions
    reset()                                                     before an episode's first turn
    update(obs, action, reward, next_obs, terminated, truncated)     while it learns

A method that names one of `EXTRAS` as a further parameter is given it.
"""

import copy
import hashlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import getitem
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Array, Bools, Ints
from gtrl_envs.play.generators import generators_in, get_state, reseed, set_state

#: The global state; the agents' infos, with any `action_mask`; the mask of the worlds concerned;
#: a seed for each world's episode; and the agents' indices in their role.
EXTRAS = ("state", "info", "worlds", "seeds", "agents")
#: Each is computed only for a method that asks for it.
Extras = Mapping[str, Callable[[], object]]


def declares(policy: object, flag: str) -> bool:
    """Whether it sets `online` or `stateless`. A network that is called `online` is no flag."""
    value = getattr(policy, flag, False)
    return isinstance(value, int | np.bool_) and bool(value)


def _wanted(method: Callable[..., object], n_positional: int) -> list[str]:
    """The extras that a method names, after the arguments that it is always given."""
    try:
        names = list(inspect.signature(method).parameters)[n_positional:]
    except ValueError:  # a builtin with no signature
        return []
    return [name for name in names if name in EXTRAS]


class Caller:
    """Calls whichever methods a policy has, with the extras that they ask for.

    Once seeded, the policy's generators run on this caller's states. Between calls they hold what
    the user left in them, unless the policy is a `private` copy.
    """

    def __init__(self, policy: object) -> None:
        if isinstance(policy, type) or not callable(getattr(policy, "act", policy)):
            message = f"a policy is a function or an instance with an act method, got {policy!r}"
            if hasattr(policy, "predict"):
                message += "; wrap it in gtrl_agents.deep.Model"
            raise TypeError(message)
        self.policy, self.private = policy, False
        self.wanted: dict[str, list[str]] = {
            name: _wanted(method, n_positional)
            for name, n_positional in (("act", 1), ("reset", 0), ("update", 6))
            if callable(method := self._method(name))
        }
        self._generators = [] if isinstance(policy, PerAgent) else generators_in(policy)
        self._origins = [repr(np.asarray(get_state(g), object).tolist()) for g in self._generators]
        self._states: list[object] = []
        if isinstance(policy, PerAgent):  # it passes these two on, so needs them only if asked
            unasked = {"state", "info"}.difference(*policy.original.wanted.values())
            self.wanted = {n: [k for k in ks if k not in unasked] for n, ks in self.wanted.items()}

    def _method(self, name: str) -> Any:
        return getattr(self.policy, name, self.policy if name == "act" else None)

    def seed(self, *key: object) -> None:
        """Derive the generators' states from `key`, and from the states that the user gave them."""
        users = [] if self.private else list(map(get_state, self._generators))
        for k, generator in enumerate(self._generators):
            digest = hashlib.sha1(repr((key, k, self._origins[k])).encode()).digest()
            reseed(generator, int.from_bytes(digest[:8]))
        self._states = users
        self._swap()

    def _swap(self) -> None:
        for k, state in enumerate(self._states):
            self._states[k] = get_state(self._generators[k])
            set_state(self._generators[k], state)

    def __call__(self, name: str, extras: Extras, *args: object) -> object:
        if name not in self.wanted:
            return None
        self._swap()
        try:
            return self._method(name)(*args, **{key: extras[key]() for key in self.wanted[name]})
        finally:
            self._swap()


class PerAgent:
    """Lifts a policy for one agent, which sees a single observation, to all agents and worlds.

    Every agent of every world gets its own copy of an object. `train` teaches those in
    `copies[world, agent]`. Anywhere else, world `w` plays copies of those of world `w % runs`.
    """

    def __init__(self, policy: object) -> None:
        self.original = Caller(policy)
        self.online = declares(policy, "online")
        if hasattr(policy, "role"):
            self.role = policy.role
        #: How many worlds it has learned in, and how often.
        self.runs = self.n_updates = 0
        self._parent: PerAgent | None = None
        self._first = 0  # the parent's world that this one's first stands for
        self._callers: dict[tuple[int, int], Caller] = {}
        self._starting: dict[int, int | None] = {}  # worlds, and the seeds of their episodes
        self._copied_at: dict[int, int] = {}  # the parent's `n_updates`, for each world

    @property
    def copies(self) -> dict[tuple[int, int], object]:
        return {at: caller.policy for at, caller in self._callers.items()}

    def fork(self, skipped: int = 0) -> "PerAgent":
        """A policy that plays what this one has learned, and leaves it as it is."""
        fork = copy.copy(self)
        fork._parent, fork._first = self._parent or self, self._first + skipped
        fork._callers, fork._starting, fork._copied_at = {}, {}, {}
        return fork

    def _source(self, world: int, agent: int) -> Caller:
        """What a new copy starts from. One agent's training serves all, as one table would."""
        teacher = self._parent or self
        if not teacher.runs:
            return self.original
        if (at := ((self._first + world) % teacher.runs, agent)) in teacher._callers:
            return teacher._callers[at]
        taught = [caller for (w, _), caller in teacher._callers.items() if w == at[0]]
        if self._parent and len(taught) != 1:
            raise ValueError(f"this PerAgent trained {len(taught)} agents, but not number {agent}")
        return taught[0] if self._parent else self.original

    def _call(self, name: str, at: tuple[int, int], extras: Extras, *args: object) -> object:
        if at not in self._callers:
            self._callers[at] = copy.deepcopy(self._source(*at))
            self._callers[at].private = True
            self._callers[at].seed(at)
        if name == "reset" and (seed := self._starting[at[0]]) is not None:
            self._callers[at].seed(seed, at[1])
        return self._callers[at](name, extras, *args)

    def reset(self, worlds: Bools, seeds: Array | None = None) -> None:
        taught = self._parent.n_updates if self._parent and not self.online else 0
        for w in np.flatnonzero(worlds).tolist():
            self._starting[w] = None if seeds is None else int(seeds[w])
            if self._copied_at.setdefault(w, taught) != taught:
                self._callers = {at: c for at, c in self._callers.items() if at[0] != w}
                self._copied_at[w] = taught

    def act(
        self,
        obs: Array,
        worlds: Bools | None = None,
        agents: Ints | None = None,
        seeds: Array | None = None,
        state: Array | None = None,
        info: Mapping[str, Array] | None = None,
    ) -> Array:
        actions = {}
        for cell, at, extras in _cells(obs, worlds, agents, seeds, state, info):
            if at[0] in self._starting:
                self._call("reset", at, extras)
            actions[cell] = self._call("act", at, extras, obs[cell])
        self._starting = {w: seed for w, seed in self._starting.items() if (w, 0) not in actions}
        filler = next(iter(actions.values()))  # for worlds that do not move
        rows = np.array([actions.get(cell, filler) for cell in np.ndindex(obs.shape[:2])])
        return rows.reshape(obs.shape[:2] + rows.shape[1:])

    def update(
        self,
        obs: Array,
        action: Array,
        reward: Array,
        next_obs: Array,
        terminated: Bools,
        truncated: Bools,
        worlds: Bools,
        agents: Ints | None = None,
        seeds: Array | None = None,
        state: Array | None = None,
        info: Mapping[str, Array] | None = None,
    ) -> None:
        if "update" in self.original.wanted:
            for cell, at, extras in _cells(obs, worlds, agents, seeds, state, info):
                flags = bool(terminated[at[0]]), bool(truncated[at[0]])
                step = obs[cell], action[cell], float(reward[cell]), next_obs[cell], *flags
                self._call("update", at, extras, *step)
            self.runs, self.n_updates = max(self.runs, len(obs)), self.n_updates + 1


def _cells(
    obs: Array, worlds: Bools | None, agents: Ints | None, seeds: Any, state: Any, info: Any
) -> Iterator[tuple[tuple[int, int], tuple[int, int], Extras]]:
    """For each agent concerned: its cell in the arrays, its world and index, and its extras."""
    indices = range(obs.shape[1]) if agents is None else agents.tolist()
    for w in range(len(obs)) if worlds is None else np.flatnonzero(worlds).tolist():
        for k, agent in enumerate(indices):
            extras: Extras = {
                "worlds": partial(bool, True),
                "agents": partial(int, agent),
                "seeds": partial(getitem, seeds, w),
                "state": partial(getitem, state, w),
                "info": partial(_cell_of, info, (w, k)),
            }
            yield (w, k), (w, agent), extras


def _cell_of(info: Mapping[str, Array], cell: tuple[int, int]) -> dict[str, Array]:
    return {key: rows[cell] for key, rows in info.items()}
