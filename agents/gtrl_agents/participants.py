"""Policies as the step-by-step loops see them: playing agents known by name."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from gtrl_agents.agent import make
from gtrl_agents.engine import Lineup
from gtrl_agents.foreign import ROLE, Foreign
from gtrl_agents.stepwise import Stepwise
from gtrl_envs.core.arrays import Array, Ints
from gtrl_envs.core.game import World
from gtrl_envs.core.player import Strategy
from gtrl_envs.core.policy import Caller, Extras
from gtrl_envs.core.port import states

ByName = Mapping[Any, Any]


class Participant:
    """A policy for some agents of one of our games."""

    def __init__(
        self, policy: Any, names: list[Any], world: World, role: str, agents: Ints, training: bool
    ) -> None:
        self.names, self.world = names, world
        self.phase = world.teams[role].phase
        self.counted = False
        self.built_in = isinstance(policy, Strategy)
        self.joint = self.built_in and bool(getattr(policy.kind, "joint", False))
        if self.built_in:
            if len(policy.seeds) > 1:
                raise ValueError(
                    f"a wrapped or foreign environment is one world, but {policy.name} has "
                    f"{len(policy.seeds)} runs; make one agent for each seed"
                )
            policy = Stepwise(policy, world, role, agents, training=training)
        self.call = Caller(policy)
        self.learning = training or self.call.online
        self.last: tuple[Array, Array] | None = None

    def seed(self, seed: int) -> None:
        self.last = None
        if self.built_in:
            self.call.policy.player.seed(0, seed)

    def due(self, present: Collection[Any]) -> bool:
        return bool(self.world.phase[0] == self.phase)

    def gather(self, obs: ByName, infos: ByName) -> tuple[Array, Extras]:
        def info() -> dict[str, Array]:
            rows = [infos[name] for name in self.names]
            keys = [key for key in rows[0] if key == "action_mask" or not self.built_in]
            return {key: np.array([[row[key] for row in rows]]) for key in keys}

        extras = {"state": self.state, "info": info, "worlds": lambda: np.ones(1, bool)}
        return np.array([[obs[name] for name in self.names]]), extras

    def state(self) -> Array:
        return states(self.world)

    def scatter(self, actions: Array) -> dict[Any, Any]:
        return dict(zip(self.names, actions[0], strict=True))

    def act(self, obs: ByName, infos: ByName) -> dict[Any, Any]:
        seen, extras = self.gather(obs, infos)
        if self.last is None:
            self.call("reset", extras)
        actions = np.asarray(self.call("act", extras, seen.copy()))
        if actions.shape[:2] != seen.shape[:2]:
            raise ValueError(
                f"the policy must return actions of shape {seen.shape[:2]}, one row a world and "
                f"one column an agent, got {actions.shape}"
            )
        self.last = seen, actions
        return self.scatter(actions.copy())

    def see(
        self,
        obs: ByName,
        infos: ByName,
        rewards: Sequence[float],
        terminated: bool,
        truncated: bool,
    ) -> None:
        """Hear the outcome of the last action, if there was one."""
        if self.last is not None and self.learning:
            seen, extras = self.gather(obs, infos)
            flags = np.array([terminated], bool), np.array([truncated], bool)
            self.call("update", extras, *self.last, np.array([rewards], float), seen, *flags)
        if terminated or truncated:
            self.last = None


class ForeignParticipant(Participant):
    """A policy for one agent, since foreign agents may take turns, or leave, one by one."""

    def due(self, present: Collection[Any]) -> bool:
        return self.names[0] in present

    def gather(self, obs: ByName, infos: ByName) -> tuple[Array, Extras]:
        (name,), game = self.names, self.world.game
        assert isinstance(game, Foreign)
        if self.built_in:
            mask = game.mask(name, obs[name], infos[name], self.world.teams[ROLE].mask.shape[-1])
            obs, infos = {name: game.encode(name, obs[name])}, {name: {"action_mask": mask}}
        return super().gather(obs, infos)

    def state(self) -> Array:
        return np.asarray(self.world.game.env.state())[None]  # type: ignore[attr-defined]

    def scatter(self, actions: Array) -> dict[Any, Any]:
        (name,), game = self.names, self.world.game
        assert isinstance(game, Foreign)
        return {name: game.decode(name, actions.item()) if self.built_in else actions[0, 0]}


def own_participants(lineup: Lineup, world: World, training: bool) -> list[Participant]:
    """The policies, then opponents for any other agents that the environment exposes."""
    stage, participants = lineup.stage, []
    assert stage.view is not None
    ports = stage.view.simulation.ports
    hidden = sum(len(port.agents) for port in ports.values()) < sum(
        role.count for role in stage.game.roles.values()
    )
    if (
        hidden
        and lineup.opponent is not stage.view.opponent
        and lineup.opponent != stage.view.opponent
    ):
        raise ValueError("a wrapped environment has its opponent built in; pass it when making it")
    for k, (role, agents, policy) in enumerate([*lineup.seats, *lineup.opponents]):
        agents = np.intersect1d(agents, stage.exposed.get(role, [])).astype(np.int64)
        if len(agents):
            names = [f"{role}_{i}" for i in agents]
            learns = training and k < len(lineup.seats)
            participants.append(Participant(policy, names, world, role, agents, learns))
    if stage.view.central and len(participants) > 1:
        raise ValueError("one policy must play all that a wrapped Gymnasium environment controls")
    participants[0].counted = True
    return participants


def foreign_participants(lineup: Lineup, world: World, training: bool) -> list[Participant]:
    """One for each agent. Those that are not controlled follow `opponent`, by default at random."""
    game, policy = lineup.stage.game, lineup.seats[0][2]
    assert isinstance(game, Foreign)
    participants: list[Participant] = []
    for i, name in enumerate(game.names):
        participants.append(
            ForeignParticipant(policy, [name], world, ROLE, np.array([i]), training)
        )
        participants[-1].counted = True
    for name in game.everyone:
        if name not in game.names:
            rival = lineup.opponent
            if rival is None or isinstance(rival, str):
                rival = make(
                    rival or "random", game.env, control=str(name), state_index=lambda _: 0
                )
            seated = Foreign(game.env, str(name), getattr(rival, "state_index", None)).make_world(1)
            first = np.array([0])
            participants.append(ForeignParticipant(rival, [name], seated, ROLE, first, False))
    return participants
