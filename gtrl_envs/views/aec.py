"""PettingZoo's agent-by-agent view. Moves stay hidden until their phase is complete."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import pettingzoo
from gymnasium.error import ResetNeeded

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import entry
from gtrl_envs.jit.compiler import signature_of
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.port import Port
from gtrl_envs.registry import GameLike
from gtrl_envs.views.base import EPISODE_OVER
from gtrl_envs.views.roster import RosterView


@entry
def _accepts(port: Port, slot: int) -> bool:
    return port.accepts(slot)


class _Turn(NamedTuple):
    port: Port
    slot: int
    observation: Array
    accepts: Callable[[Port, int], bool]
    #: The next agent of this phase, if there is one.
    successor: str | None


class AECEnv(RosterView, pettingzoo.AECEnv):
    """Agents act in the order of their phases, and within a phase in the roster's."""

    def __init__(self, game: "GameLike | Lineup", **options: Any) -> None:
        super().__init__(game, **options)
        self.metadata["is_parallelizable"] = self.game.n_phases == 1
        self._movers = [
            [name for g in self._groups if g.port.team.phase == phase for name in g.names]
            for phase in range(self.game.n_phases)
        ]
        self._over = False
        self._paid = False

    @cached_property
    def _turns(self) -> dict[str, _Turn]:
        successors = {a: b for names in self._movers for a, b in pairwise(names)}
        turns = {}
        for names, port, observations, _, _ in self._groups:
            accepts = _accepts.code(signature_of(port, 0))
            for slot, name in enumerate(names):
                turns[name] = _Turn(
                    port, slot, observations[slot, ...], accepts, successors.get(name)
                )
        return turns

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._restart(seed, options)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations, self.truncations = self._nobody.copy(), self._nobody.copy()
        self._over = self._paid = False
        self._open_phase()

    def _open_phase(self) -> None:
        self.infos = self._infos()
        movers = self.agents if self._over else self._movers[self.simulation.phase.item()]
        self.agent_selection = movers[0]

    def observe(self, agent: str) -> Any:
        if not self.simulation.started:
            self._require_start("observe")
        if agent not in self._turns:
            raise self._stranger(agent)
        return self._turns[agent].observation.copy()

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            self._require_start("last")
            raise ResetNeeded(EPISODE_OVER)
        agent = self.agent_selection
        return (
            self._turns[agent].observation.copy() if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def step(self, action: Any) -> None:
        if not self.agents:
            self._require_start("step")
            raise ResetNeeded(EPISODE_OVER)
        agent = self.agent_selection
        if self._over:
            self._dismiss(agent, action)
        else:
            port, slot, _, accepts, successor = self._turns[agent]
            port.put_slot(slot, action)
            if not accepts(port, slot):
                port.prepare()
            if successor is None:
                self._close_phase(agent)
                return
            self._cumulative_rewards[agent] = 0.0
            self.agent_selection = successor
        if self._paid:
            self.rewards = dict.fromkeys(self.rewards, 0.0)
            self._paid = False

    def _close_phase(self, agent: str) -> None:
        self.rewards, self.terminations, self.truncations = self._advance()
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()
        self._paid = True
        self._over = self.terminations[agent] or self.truncations[agent]
        self._open_phase()

    def _dismiss(self, agent: str, action: Any) -> None:
        """PettingZoo's `_was_dead_step` scans all agents; ours all end together, so need not."""
        if action is not None:
            raise ValueError(f"the episode is over, so the action for {agent} must be None")
        del self.terminations[agent], self.truncations[agent], self.infos[agent]
        del self.rewards[agent], self._cumulative_rewards[agent], self.agents[0]
        if self.agents:
            self.agent_selection = self.agents[0]
