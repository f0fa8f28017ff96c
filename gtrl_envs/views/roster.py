"""What the two PettingZoo views share: agents by name."""

import copy
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.game import Space
from gtrl_envs.errors import unknown
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.port import Port
from gtrl_envs.registry import GameLike
from gtrl_envs.views.base import View
from gtrl_envs.views.records import table_reader


class Group(NamedTuple):
    """One role's agents, with live views of the one world."""

    names: list[str]
    port: Port
    observations: Array
    rewards: Array
    infos: Callable[[], dict[str, dict[str, Any]]]


class _Spaces(Mapping[str, Space]):
    """Each agent's own space, so that seeding one seeds no other. Each is copied on first use."""

    def __init__(self, templates: dict[str, Space]) -> None:
        self._templates = templates
        self._own: dict[str, Space] = {}

    def __getitem__(self, agent: str) -> Space:
        if agent not in self._own:
            self._own[agent] = copy.deepcopy(self._templates[agent])
        return self._own[agent]

    def __iter__(self) -> Any:
        return iter(self._templates)

    def __len__(self) -> int:
        return len(self._templates)


class RosterView(View):
    """One world whose exposed agents are called `<role>_<index>`."""

    one_world = True

    def __init__(self, game: "GameLike | Lineup", **options: Any) -> None:
        super().__init__(game, **options)
        ports = {name: group.port for group in self._groups for name in group.names}
        self.possible_agents = list(ports)
        self.agents: list[str] = []
        self.observation_spaces = _Spaces({a: port.observation_space for a, port in ports.items()})
        self.action_spaces = _Spaces({a: port.action_space for a, port in ports.items()})

    @cached_property
    def _groups(self) -> list[Group]:
        groups = []
        for role, port in self.simulation.ports.items():
            names = [f"{role}_{i}" for i in port.agents.tolist()]
            infos = table_reader(names, {key: rows[0] for key, rows in port.infos().items()})
            groups.append(Group(names, port, port.observations()[0], port.reward[0], infos))
        return groups

    def _stranger(self, agent: object) -> ValueError:
        return unknown("agent", agent, self.possible_agents[:20])

    def observation_space(self, agent: str) -> Space:
        if agent not in self.observation_spaces:
            raise self._stranger(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        if agent not in self.action_spaces:
            raise self._stranger(agent)
        return self.action_spaces[agent]

    def state(self) -> Array:
        return self._states()[0]  # type: ignore[no-any-return]

    def _restart(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        self.simulation.reset(None if seed is None else [seed], options)
        if seed is not None or not hasattr(self, "np_random"):
            self.np_random = np.random.default_rng(seed)  # for wrappers, such as SuperSuit's
        self.agents = list(self.possible_agents)
        if self.render_mode == "human":
            self.render()

    def _advance(self) -> tuple[dict[str, float], dict[str, bool], dict[str, bool]]:
        """Step, and return rewards, terminations and truncations."""
        terminations, truncations = self._nobody.copy(), self._nobody.copy()
        if self.simulation.step():
            ended = terminations if self.simulation.terminated[0] else truncations
            ended.update(dict.fromkeys(ended, True))
        rewards: dict[str, Any] = self._nobody.copy()
        for group in self._groups:
            rewards.update(zip(group.names, group.rewards.tolist()))  # noqa: B905
        if self.render_mode == "human":
            self.render()
        return rewards, terminations, truncations

    def _infos(self) -> dict[str, dict[str, Any]]:
        first, *others = self._groups
        infos = first.infos()
        for group in others:
            infos |= group.infos()
        return infos

    @cached_property
    def _nobody(self) -> dict[str, bool]:
        return dict.fromkeys(self.possible_agents, False)
