"""Seats policies for training or evaluation, and plays them in the compiled loop."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, Protocol

import numpy as np

from gtrl_agents.agent import Agent, make, policies
from gtrl_agents.stage import Stage
from gtrl_agents.tally import Tally
from gtrl_envs.core import casting
from gtrl_envs.core.arrays import Array, Ints
from gtrl_envs.core.port import Interface
from gtrl_envs.core.simulation import FOREVER, Simulation
from gtrl_envs.core.struct import PerWorld
from gtrl_envs.views.base import View

CHUNK_SECONDS = 0.1


@dataclass(frozen=True)
class Lineup:
    """Who plays where. The first policy is the one whose results are counted."""

    stage: Stage
    seats: list[tuple[str, Ints, Any]]
    opponent: Any

    @classmethod
    def of(cls, players: Sequence[Any], env: Any, control: str | None, opponent: Any) -> "Lineup":
        for policy in players:
            if isinstance(policy, str):
                raise TypeError(f"make the policy first: gtrl_agents.make({policy!r}, env)")
        first = players[0]
        control = control or getattr(first, "control", None)
        stage = Stage.of(env, control, getattr(first, "state_index", None))
        seats: list[tuple[str, Ints, Any]] = []
        for policy in players:
            own = control if policy is first else getattr(policy, "control", None)
            role = getattr(policy, "role", None)
            if role not in stage.game.roles:  # a Python policy takes the first role that is left
                role = next(
                    (r for r in stage.exposed if seats and all(r != s[0] for s in seats)), None
                )
            seats.append((*stage.seat(own or role), policy))
        if len({role for role, _, _ in seats}) < len(seats):
            raise ValueError("policies that train together must play different roles")
        if opponent is None and stage.view is not None:
            opponent = stage.view.opponent
        return cls(stage, seats, _built(opponent, stage, {role: a for role, a, _ in seats}))

    @property
    def opponents(self) -> list[tuple[str, Ints, Any]]:
        taken = {role: agents for role, agents, _ in self.seats}
        return casting.opponents(self.stage.game, taken, self.opponent)


def _built(opponent: Any, stage: Stage, taken: casting.Roster) -> Any:
    """Baselines that the game itself does not know, such as solvers, may be named here too."""
    game = stage.game
    if isinstance(opponent, Mapping):
        named = {role: isinstance(p, str) and role in game.roles for role, p in opponent.items()}
        return {r: _baseline(p, game, r) if named[r] else p for r, p in opponent.items()}
    if isinstance(opponent, str):
        for role in sorted(casting.remaining(game, taken), key=taken.__contains__):
            if opponent in policies(game, role):
                return _baseline(opponent, game, role)
    return opponent


def _baseline(name: str, game: Any, role: str) -> Agent | str:
    if name in casting.scripted(game, role):
        return name
    agent = make(name, game, control=role)
    if agent.learns and not agent.online:
        raise ValueError(f"opponent {name!r} is a learner: make it, train it and pass the agent")
    return agent


class Engine(Protocol):
    tally: Tally
    #: Each world's totals so far.
    rounds: Ints
    episodes: Ints

    def seed(self, seeds: Sequence[int]) -> None: ...

    def run(self, rounds: int, episodes: int) -> None: ...


def _interface(view: View | None, role: str, agents: Ints) -> Interface:
    """A Python policy sees its agents one by one, unless the view numbers them together."""
    port = view.simulation.ports[role] if view else None
    if port is None or not (port.interface.tabular or port.interface.flat_actions):
        return Interface()
    return replace(port.interface, joint=port.joint and len(agents) == len(port.agents))


class CompiledEngine:
    """Plays worlds of its own, so the user's environment is left as it was."""

    def __init__(self, lineup: Lineup, n_worlds: int, *, training: bool, threads: int = 1) -> None:
        view = lineup.stage.view
        self.simulation = simulation = Simulation(lineup.stage.game, n_worlds, threads)
        simulation.world.opponents = {role: policy for role, _, policy in lineup.opponents}
        self.players = [
            simulation.assign(
                role, agents, policy, _interface(view, role, agents), training=training
            )
            for role, agents, policy in lineup.seats
        ]
        self.tally = Tally(self.players[0].seat)
        simulation.fill(lineup.opponent, self.tally)
        self.rounds, self.episodes = simulation.match.rounds, simulation.match.episodes
        self.seed, self.run = simulation.seed, simulation.run

    def _parts(self) -> Iterator[tuple[str, Any]]:
        """The structs whose per-world arrays make up the match in progress."""
        simulation, tally = self.simulation, self.tally
        frozen = [player.memory for player in simulation.players if not player.learning]
        seen = {id(s) for s in (*frozen, *(p.memory for p in self.players), tally.windows)}
        roots = {"world": simulation.world} | {
            f"player{k}": p for k, p in enumerate(simulation.players)
        }
        for name, root in roots.items():
            for path, struct in root.walk(f"{name}."):
                if id(struct) not in seen:
                    seen.add(id(struct))
                    yield path, struct

    def snapshot(self) -> dict[str, Array]:
        self.tally.prepare()
        return {path + name: rows for path, s in self._parts() for name, rows in s.rows().items()}

    def restore(self, arrays: Mapping[str, Array]) -> bool:
        """Continue from a snapshot, unless it was laid out differently."""
        own = self.snapshot()

        def layout(named: Mapping[str, Array]) -> dict[str, Any]:
            # An opponent that learns may have grown its tables.
            return {k: (a.dtype, a.ndim if ".memory." in k else a.shape) for k, a in named.items()}

        if layout(own) != layout(arrays):
            return False
        for path, struct in self._parts():
            for name in struct.rows():
                setattr(struct, name, PerWorld(arrays[path + name].copy()))
        return True


def chunks(engine: Engine, rounds: int = FOREVER, episodes: int = FOREVER) -> Iterator[None]:
    """Run to either total, yielding about ten times a second for progress and Ctrl-C."""
    size = 1
    while (due := (engine.rounds < rounds) & (engine.episodes < episodes)).any():
        started = perf_counter()
        engine.run(min(int(np.min(engine.rounds[due])) + size, rounds), episodes)
        size = max(1, min(4 * size, int(size * CHUNK_SECONDS / (perf_counter() - started))))
        yield
