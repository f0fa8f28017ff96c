"""Plays wrapped and foreign environments through their own `reset` and `step`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from gtrl_agents.engine import Lineup
from gtrl_agents.foreign import Foreign
from gtrl_agents.participants import foreign_participants, own_participants
from gtrl_agents.tally import Tally
from gtrl_envs.core.compiler import entry
from gtrl_envs.core.game import World
from gtrl_envs.core.player import Seat
from gtrl_envs.views.base import View

#: The counted policy's reward for a round, and whether the episode ended with it.
Rounds = Iterator[tuple[float, bool]]


@entry
def _record(tally: Tally, world: World, reward: float, over: bool) -> bool:
    tally.record(world, reward, over)
    return tally.ready(world)


class StepwiseEngine:
    """One world: the user's own environment."""

    def __init__(self, lineup: Lineup, *, training: bool) -> None:
        stage = lineup.stage
        self.env, self.view = stage.wrapped, stage.view
        self.world = stage.view.simulation.world if stage.view else stage.game.make_world(1)
        seat_all = foreign_participants if isinstance(stage.game, Foreign) else own_participants
        self.participants = seat_all(lineup, self.world, training)
        role, agents, _ = lineup.seats[0]
        self.tally = Tally(Seat(self.world, stage.game.roles[role], agents, self.world.teams[role]))
        self.rounds, self.episodes = np.zeros((2, 1), np.int64)
        self._record = _record.compiled_for(self.tally, self.world, 0.0, False)

    def seed(self, seeds: Sequence[int]) -> None:
        for participant in self.participants:
            participant.seed(seeds[0])
        self._rounds = self._forever(seeds[0])

    def run(self, rounds: int, episodes: int) -> None:
        while self.rounds[0] < rounds and self.episodes[0] < episodes:
            reward, over = next(self._rounds)
            if not self._record(self.tally, self.world, float(reward), bool(over)):
                self.tally.prepare()
            self.rounds[0] += 1
            self.episodes[0] += over

    def _forever(self, seed: int | None) -> Rounds:
        env, view = self.env, self.view
        if isinstance(env, gymnasium.Env):
            env = _Single(env, self.participants[0].names, view, self.participants[0].joint)
        elif isinstance(env, pettingzoo.AECEnv) and view is not None:
            env = _Phases(env)
        while True:
            yield from (self._turns if isinstance(env, pettingzoo.AECEnv) else self._phases)(
                env, seed
            )
            seed = None

    def _phases(self, env: Any, seed: int | None) -> Rounds:
        """An episode of an environment in the parallel API."""
        obs, infos = env.reset(seed=seed)
        actions: dict[Any, Any] = {}
        owed: dict[Any, float] = {}
        while env.agents:
            for participant in self.participants:
                if participant.due(env.agents):
                    actions |= participant.act(obs, infos)
            round_before = self.world.t[0]
            obs, rewards, terminations, truncations, infos = env.step(actions)
            actions = {}
            for name, reward in rewards.items():
                owed[name] = owed.get(name, 0.0) + reward
            for participant in self.participants:
                if (first := participant.names[0]) in rewards:
                    ends = bool(terminations[first]), bool(truncations[first])
                    if any(ends) or participant.due(env.agents):
                        paid = [owed.pop(name) for name in participant.names]
                        participant.see(obs, infos, paid, *ends)
            if isinstance(env, _Single):
                yield env.reward, not env.agents
            elif self.view is None or self.world.t[0] > round_before:
                yield self._counted(rewards), not env.agents

    def _counted(self, rewards: Mapping[Any, float]) -> float:
        names = [name for p in self.participants if p.counted for name in p.names]
        mean = sum(rewards.get(name, 0.0) for name in names) / len(names)
        if self.view is None:
            return mean
        # A game may score a team otherwise than by its members' mean.
        return mean + float(_surplus(self.tally, self.world))

    def _turns(self, env: Any, seed: int | None) -> Rounds:
        """An episode of a foreign AEC environment. A round is one agent's turn."""
        env.reset(seed=seed)
        by_name = {participant.names[0]: participant for participant in self.participants}
        earned, played = 0.0, False
        for name in env.agent_iter():
            obs, reward, terminated, truncated, info = env.last()
            participant = by_name[name]
            participant.see({name: obs}, {name: info}, [reward], terminated, truncated)
            earned += self._counted({name: reward})
            if terminated or truncated:
                env.step(None)
                continue
            if played:
                yield earned, False
                earned = 0.0
            env.step(participant.act({name: obs}, {name: info})[name])
            played = True
        yield earned, True


@entry
def _surplus(tally: Tally, world: World) -> float:
    total = 0.0
    for agent in tally.agents:
        total += tally.team.reward[agent]
    return world.team_reward(tally.team, tally.agents) - total / len(tally.agents)


class _Single:
    """A Gymnasium environment in the parallel API. One of ours is split into its agents."""

    def __init__(self, env: Any, names: list[Any], view: View | None, joint: bool) -> None:
        self.env, self.names, self.joint = env, names, joint
        self.port = next(iter(view.simulation.ports.values())) if view else None
        self.agents: list[Any] = []
        self.reward = 0.0

    def _split(self, obs: Any, info: Any) -> tuple[dict[Any, Any], dict[Any, Any]]:
        port, names = self.port, self.names
        if port is None or not port.joint:
            return {names[0]: obs}, {names[0]: info}
        if port.sees_state:
            if not np.array_equal(obs, port.observations()[0, 0]):
                raise ValueError(
                    "a wrapper changed the state, from which the agents' own observations cannot "
                    "be told: wrap the parallel environment instead"
                )
            obs = port.team.observation[0].copy()
        rows = np.reshape(obs, (len(names), *(port.seat.role.observation_space.shape or ())))
        columns = port.infos()
        infos = [{key: c[0, k].copy() for key, c in columns.items()} for k in range(len(names))]
        return dict(zip(names, rows, strict=True)), dict(zip(names, infos, strict=True))

    def _shares(self) -> Sequence[float]:
        """Each agent's reward: its own if the wrappers left the controller's alone."""
        port = self.port
        if port is not None and port.joint and not self.joint:
            own = port.team.reward[0]
            if self.reward == port.reward[0, 0]:
                return list(own)
            if not np.allclose(own, port.reward[0, 0]):
                raise ValueError(
                    "a wrapper changed the team's reward, but these agents each earn their own: "
                    "wrap the parallel environment instead"
                )
        return [self.reward] * len(self.names)

    def reset(self, seed: int | None) -> tuple[dict[Any, Any], dict[Any, Any]]:
        self.agents = self.names
        return self._split(*self.env.reset(seed=seed))

    def step(self, actions: Mapping[Any, Any]) -> tuple[dict[Any, Any], ...]:
        together = self.port is not None and self.port.joint
        action = np.ravel(list(actions.values())) if together else actions[self.names[0]]
        obs, reward, terminated, truncated, info = self.env.step(action)
        self.reward = float(reward)
        self.agents = [] if terminated or truncated else self.names
        observations, infos = self._split(obs, info)
        ends = (dict.fromkeys(self.names, end) for end in (terminated, truncated))
        return observations, dict(zip(self.names, self._shares(), strict=True)), *ends, infos


class _Phases:
    """One of our AEC environments, wrapped, in the parallel API."""

    def __init__(self, env: Any) -> None:
        self.env = env
        self.agents: list[str] = []

    def _observations(self) -> dict[str, Any]:
        return {name: self.env.observe(name) for name in self.env.agents}

    def reset(self, seed: int | None) -> tuple[dict[str, Any], dict[str, Any]]:
        self.env.reset(seed=seed)
        self.agents = self.env.agents
        return self._observations(), self.env.infos

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        env = self.env
        for _ in actions:
            env.step(actions[env.agent_selection])
        over = env.terminations[env.agent_selection] or env.truncations[env.agent_selection]
        self.agents = [] if over else env.agents
        return self._observations(), env.rewards, env.terminations, env.truncations, env.infos
