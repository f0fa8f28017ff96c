"""Seats a Python policy at a port, and calls it as the worlds move."""

import warnings
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Array, Bools
from gtrl_envs.core.policy import Caller, Extras
from gtrl_envs.core.port import Port, states

_PARTIAL_RESET = (
    "the policy's reset() is called when only some worlds restart: "
    "give it a parameter `worlds`, or write it for one agent and use PerAgent"
)


class Script:
    """Plays a port with a Python policy."""

    def __init__(self, port: Port, policy: Any, *, training: bool = False) -> None:
        self.port = port
        self.call = Caller(policy)
        self.learning = training or self.call.online
        self.last: tuple[Array, Array] | None = None

    def _extras(self, worlds: Bools) -> Extras:
        return {
            "state": lambda: states(self.port.seat.world),
            "info": lambda: {key: rows.copy() for key, rows in self.port.infos().items()},
            "worlds": worlds.copy,
        }

    def decide(self, moving: Bools) -> None:
        port = self.port
        if (due := moving & (port.seat.world.phase == port.team.phase)).any():
            port.put(self.call("act", self._extras(due), port.observations().copy()))
            if self.learning:
                played = port.actions.astype(port.action_space.dtype)
                latest = port.observations().copy(), played
                if self.last is not None:  # worlds that are not due keep the move they made
                    for new, old in zip(latest, self.last, strict=True):
                        new[~due] = old[~due]
                self.last = latest

    def review(self, moved: Bools) -> None:
        port, world = self.port, self.port.seat.world
        due = moved & ((world.phase == port.team.phase) | world.terminated | world.truncated)
        if (first := due & (world.t == 0)).any():
            if not first.all() and "worlds" not in self.call.wanted.get("reset", ["worlds"]):
                warnings.warn(_PARTIAL_RESET, stacklevel=1)
            self.call("reset", self._extras(first))
        if self.last is not None and (later := due & (world.t > 0)).any():
            outcome = port.reward, port.observations(), world.terminated, world.truncated
            self.call("update", self._extras(later), *self.last, *map(np.copy, outcome))
