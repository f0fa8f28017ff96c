"""PettingZoo's parallel view: one phase a step."""

import struct
from collections.abc import Callable, Mapping
from functools import cached_property
from operator import itemgetter
from typing import Any

import pettingzoo
from gymnasium.error import ResetNeeded

from gtrl_envs.views.base import EPISODE_OVER
from gtrl_envs.views.roster import Group, RosterView

Actions = Mapping[str, Any]


class ParallelEnv(RosterView, pettingzoo.ParallelEnv):
    """Where roles take turns, a step reads only the actions of those whose turn it is."""

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        self._restart(seed, options)
        return self._observations(), self._infos()

    def step(self, actions: Actions) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            self._require_start("step")
            raise ResetNeeded(EPISODE_OVER)
        if type(actions) is not dict and not isinstance(actions, Mapping):
            raise TypeError(f"step() takes a dict from agents to actions, got {type(actions)}")
        if len(actions) > len(self.agents):
            raise self._stranger(next(name for name in actions if name not in self._nobody))
        for read in self._readers[self.simulation.phase.item()]:
            read(actions)
        rewards, terminations, truncations = self._advance()
        if terminations[anyone := self.agents[0]] or truncations[anyone]:
            self.agents = []
        return self._observations(), rewards, terminations, truncations, self._infos()

    def _observations(self) -> dict[str, Any]:
        observations: dict[str, Any] = self._nobody.copy()
        for group in self._groups:
            observations.update(zip(group.names, group.observations.copy()))  # noqa: B905
        return observations

    @cached_property
    def _readers(self) -> list[list[Callable[[Actions], None]]]:
        return [
            [_reader(group) for group in self._groups if group.port.team.phase == phase]
            for phase in range(self.game.n_phases)
        ]


def _reader(group: Group) -> Callable[[Actions], None]:
    """A function that moves a role's actions from the user's dict to its port."""
    names, put = group.names, group.port.put_slot

    def one_by_one(actions: Actions) -> None:
        for slot, name in enumerate(names):
            if name not in actions:
                raise ValueError(f"the action for {name} is missing")
            put(slot, actions[name])

    if group.port.action_space.shape or len(names) == 1:
        return one_by_one
    pick, pack = itemgetter(*names), struct.Struct(f"{len(names)}d").pack_into
    inbox = group.port.inbox.data

    def all_at_once(actions: Actions) -> None:
        try:
            pack(inbox, 0, *pick(actions))
        except (LookupError, TypeError, OverflowError, struct.error):
            one_by_one(actions)  # takes rarer forms, and names a faulty one

    return all_at_once
