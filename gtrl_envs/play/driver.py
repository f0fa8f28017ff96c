"""The one place that calls a Python policy's `reset`, `act` and `update`.

An object can keep the state of one seat only. So the first seat to need it plays the object
itself, and any other plays a copy for as long as that one has it.
"""

import copy
import gc
import sys
from collections.abc import Callable
from functools import partial
from weakref import WeakValueDictionary

import numpy as np

from gtrl_envs.core.arrays import Array, Bools
from gtrl_envs.core.game import Seat, Space
from gtrl_envs.play.generators import parts_of
from gtrl_envs.play.python_policy import Caller, Extras, PerAgent, declares

#: The driver that last took each object, by the object's id.
_holders: "WeakValueDictionary[int, Driver]" = WeakValueDictionary()


class Driver:
    """Plays one seat with a Python policy or, if it has `for_seat`, with what that returns."""

    def __init__(self, policy: object, seat: Seat, actions: Space, training: bool) -> None:
        self.policy, self.agents, self.training = policy, seat.agents, training
        self.dtype = None if seat.world.game.name == "foreign" else actions.dtype
        n_worlds, for_seat = seat.n_worlds, getattr(policy, "for_seat", None)
        self.learning = training or declares(policy, "online")
        self.call = Caller(for_seat(seat) if for_seat else policy)
        self.stateless = declares(policy, "stateless")
        self.busy = False
        self.seeds = np.zeros(n_worlds, np.uint64)
        self.running = np.zeros(n_worlds, bool)
        #: Who is called for which worlds. There are several only if `reset` takes no `worlds`.
        self.groups: list[tuple[Caller, Bools]] = []
        self.last: tuple[Array, Array] | None = None

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        if self.busy and self.call.policy is self.policy:
            _holders[id(self.policy)] = self

    @property
    def intact(self) -> bool:
        """Whether the policy's state is still as this seat left it."""
        return self.call.policy is not self.policy or _holders.get(id(self.policy)) is self

    @property
    def remembers(self) -> bool:
        """Whether the policy has a state that a saved episode would lack."""
        call = self.policy.original if isinstance(self.policy, PerAgent) else self.call
        return not self.stateless and (self.learning or "reset" in call.wanted)

    def _take(self) -> None:
        holder = _holders.get(id(self.policy))
        taken = holder is not None and holder is not self and holder.busy and not self.stateless
        if isinstance(self.policy, PerAgent):
            self.call = Caller(self.policy if self.training else self.policy.fork())
        elif taken and not self.training:
            self.call = self._copy(self.call)
        elif holder and taken and not holder.training:  # what it learns must reach the object
            lent, holder.call = holder.call, holder._copy(holder.call)
            holder.groups = [(holder.call if c is lent else c, mine) for c, mine in holder.groups]
        if self.call.policy is self.policy:
            _holders[id(self.policy)] = self
        self.groups = [(self.call, np.ones_like(self.running))]

    def _copy(self, call: Caller) -> Caller:
        """Unless the copy learns, it shares the networks; with no `reset`, the tables too."""
        if not self.remembers:
            twin = copy.copy(call)
            twin.policy = copy.copy(call.policy)
            return twin
        torch = None if self.learning else sys.modules.get("torch")
        networks = parts_of(gc.get_referents(call.policy), torch.nn.Module) if torch else []
        try:
            return copy.deepcopy(call, {id(network): network for network in networks})
        except (TypeError, RuntimeError, copy.Error) as error:
            raise TypeError(
                f"{call.policy!r} is wanted in two places at once, but cannot be copied ({error}): "
                "make one for each, or set stateless = True if it keeps nothing between steps"
            ) from None

    def seed(self, world: int, seed: int) -> None:
        self.seeds[world] = seed

    def _extras(self, extras: Extras, worlds: Bools) -> Extras:
        own = {"worlds": worlds.copy, "seeds": self.seeds.copy, "agents": self.agents.copy}
        return {**extras, **own}

    def begin(self, worlds: Bools, extras: Extras) -> None:
        """These worlds' first turn has come."""
        if not worlds.any():
            return
        if not self.groups or not (self.stateless or self.intact or self.training):
            self._take()
        self.busy = True
        self.running &= ~worlds
        self.seeds[worlds] = self.seeds[worlds] * 6364136223846793005 + 1442695040888963407
        call = self.call
        if self.stateless or "worlds" in call.wanted.get("reset", ["worlds"]):
            pass
        elif not self.running.any():
            self.groups = [(call, np.ones_like(worlds))]
        elif self.training:
            raise ValueError(
                "only some worlds restart, and the policy's reset() cannot tell which: give it a "
                "parameter `worlds`, or write it for one agent and use PerAgent"
            )
        else:  # they restart on a copy, so that the other worlds keep their state
            call = self._copy(
                next(
                    c for c, mine in self.groups if (mine & worlds).any() or c is self.groups[-1][0]
                )
            )
            self.groups = [(c, mine & self.running) for c, mine in self.groups]
            self.groups = [*(g for g in self.groups if g[1].any()), (call, worlds.copy())]
        call.seed(self.seeds[worlds].tobytes())
        call("reset", self._extras(extras, worlds))
        self.running |= worlds

    def act(
        self, obs: Array, worlds: Bools, extras: Extras, read: Callable[[object], Array]
    ) -> Array:
        """Actions for these worlds. `read` checks the form of what the policy returns."""
        self.begin(worlds & ~self.running, extras)
        self.busy = True
        seen, actions = obs.copy() if self.learning else obs, None
        for call, mine in self.groups:
            if (due := worlds & mine).any():
                chosen = read(
                    call("act", self._extras(extras, due), obs if actions is None else obs.copy())
                )
                actions = chosen if actions is None else np.where(due, chosen.T, actions.T).T
        assert actions is not None
        if self.learning:
            latest = seen, actions.astype(self.dtype or actions.dtype)
            for new, old in zip(latest, self.last or (), strict=False):
                new[~worlds] = old[~worlds]  # the others keep the move that they made
            self.last = latest
        return actions

    def learn(
        self,
        worlds: Bools,
        extras: Extras,
        reward: Array,
        obs: Array,
        terminated: Bools,
        truncated: Bools,
    ) -> None:
        """The outcome of these worlds' last actions is in."""
        for call, mine in self.groups:
            if (
                self.last
                and "update" in call.wanted
                and (due := worlds & mine & self.running).any()
            ):
                # A policy that does not ask which worlds moved is shown only those.
                rows = slice(None) if "worlds" in call.wanted["update"] else due
                step = (np.array(a[rows]) for a in (*self.last, reward, obs, terminated, truncated))
                call("update", _rows_of(self._extras(extras, due), rows), *step)
        self.running &= ~(worlds & (terminated | truncated))


def _rows_of(extras: Extras, rows: slice | Bools) -> Extras:
    def picked(name: str) -> object:
        value = extras[name]()
        return (
            {k: a[rows] for k, a in value.items()}
            if isinstance(value, dict)
            else np.asarray(value)[rows]
        )

    return {**extras, **{name: partial(picked, name) for name in ("state", "info", "seeds")}}
