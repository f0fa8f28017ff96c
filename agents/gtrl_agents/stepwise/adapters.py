"""Gymnasium and AEC environments in the form of PettingZoo's parallel API."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gtrl_agents.environment import AnyEnv
from gtrl_agents.stepwise.foreign import ByName, Name
from gtrl_envs.play.port import Port


class FromGymnasium:
    """A Gymnasium environment in the parallel API. One of ours is split into its agents."""

    def __init__(self, env: AnyEnv, names: list[Name], port: Port | None, joint: bool) -> None:
        self.env, self.names, self.joint = env, names, joint
        self.port = port
        self.agents: list[Name] = []
        self.reward = 0.0

    def _split(self, obs: ArrayLike, info: object) -> tuple[ByName, ByName]:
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

    def reset(self, **arguments: object) -> tuple[ByName, ByName]:
        self.agents = self.names
        return self._split(*self.env.reset(**arguments))

    def step(self, actions: ByName) -> tuple[ByName, ...]:
        together = self.port is not None and self.port.joint
        action = (
            np.ravel([actions[name] for name in self.names]) if together else actions[self.names[0]]
        )
        obs, reward, terminated, truncated, info = self.env.step(action)
        self.reward = float(reward)
        self.agents = [] if terminated or truncated else self.names
        observations, infos = self._split(obs, info)
        ends = (dict.fromkeys(self.names, end) for end in (terminated, truncated))
        return observations, dict(zip(self.names, self._shares(), strict=True)), *ends, infos


class FromAEC:
    """One of our AEC environments, wrapped, in the parallel API."""

    def __init__(self, env: AnyEnv) -> None:
        self.env = env
        self.agents: list[str] = []

    def _observations(self) -> ByName:
        return {name: self.env.observe(name) for name in self.env.agents}

    def reset(self, **arguments: object) -> tuple[ByName, ByName]:
        self.env.reset(**arguments)
        self.agents = self.env.agents
        return self._observations(), self.env.infos

    def step(self, actions: ByName) -> tuple[ByName, ...]:
        env = self.env
        for _ in actions:
            env.step(actions[env.agent_selection])
        over = env.terminations[env.agent_selection] or env.truncations[env.agent_selection]
        self.agents = [] if over else env.agents
        return self._observations(), env.rewards, env.terminations, env.truncations, env.infos
