"""The episode in which training stopped, so that the next call can continue it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gtrl_agents.origin import with_defaults
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.player import Memory, Player
from gtrl_envs.jit.struct import PerWorld, Struct, Transient
from gtrl_envs.play.driver import Driver
from gtrl_envs.play.port import Port
from gtrl_envs.play.simulation import Simulation
from gtrl_envs.play.strategy import Strategy


@dataclass
class Checkpoint(Transient):
    #: In JSON, everything that two matches must share for one to continue the other.
    match: str
    #: The per-world arrays of the world and the players, by path.
    arrays: dict[str, Array]

    @cached_property
    def drivers(self) -> list[Driver]:
        """Python policies keep their own state, which no file or copy holds."""
        return []

    @classmethod
    def of(cls, simulation: Simulation, origin: object) -> "Checkpoint":
        arrays = {path: getattr(struct, name) for path, struct, name in _fields(simulation)}
        checkpoint = cls(_describe(simulation, origin), arrays)
        checkpoint.drivers = simulation.drivers
        return checkpoint

    @classmethod
    def of_player(cls, player: Player) -> "Checkpoint":
        """Where there is no episode to continue, the player's part of one."""
        parts = [part for part in player.walk("player0.") if not isinstance(part[1], Memory)]
        return cls(
            "null", {path + k: a for path, struct in parts for k, a in struct.rows().items()}
        )

    def hand_to(self, player: Player) -> None:
        """It starts new episodes, but may have something left to learn from these."""
        own = [path for path in self.arrays if path.startswith("player0.")]
        player.take_over({path.removeprefix("player0."): self.arrays[path] for path in own})

    def fits(self, simulation: Simulation, origin: object) -> bool:
        """Whether a new simulation has this episode's match and layout."""
        saved, now = json.loads(self.match), json.loads(_describe(simulation, origin))
        remembers = any(driver.remembers for driver in simulation.drivers)
        if not saved or not _agree(saved, now, simulation):
            return False
        if remembers and not self._drove(simulation):
            return False
        return all(
            path in self.arrays
            and _layout(struct, self.arrays[path]) == _layout(struct, getattr(struct, name))
            for path, struct, name in _fields(simulation)
        )

    def _drove(self, simulation: Simulation) -> bool:
        """Whether its Python policies are these, and are as the episode left them."""
        before = [id(driver.policy) for driver in self.drivers if driver.intact]
        return before == [id(driver.policy) for driver in simulation.drivers]

    def resume(self, simulation: Simulation) -> None:
        """Move a simulation that fits to this episode."""
        for path, struct, name in _fields(simulation):
            if isinstance(struct, Memory):
                setattr(struct, name, PerWorld(self.arrays[path].copy()))
            else:
                getattr(struct, name)[...] = self.arrays[path]
        try:
            for player in simulation.players:
                player.check_episode()
        except ValueError as error:
            raise ValueError(f"the agent's saved episode is damaged: {error}") from None
        if simulation.drivers and self._drove(simulation):
            ports = [p for p in simulation.players if isinstance(p, Port)]
            for port, driver in zip(ports, self.drivers, strict=True):
                port.driver = driver
            simulation.drivers = self.drivers


def _layout(struct: Struct, rows: Array) -> object:
    """An opponent that learns may have grown its tables."""
    return rows.dtype, rows.ndim, rows.shape[: 1 if isinstance(struct, Memory) else None]


def _fields(simulation: Simulation) -> Iterator[tuple[str, Struct, str]]:
    """The path, owner and name of each array that makes up the match in progress."""
    players, tally = simulation.players, simulation.tally
    own = len(simulation.lineup.controlled)
    lasting = [p.memory for k, p in enumerate(players) if k < own or not p.learning]
    seen, settings = set(map(id, lasting)), simulation.world.settings
    if not settings.varies:
        seen |= {id(settings), id(settings.stream)}
    roots = {"world": simulation.world} | {f"player{k}": p for k, p in enumerate(players)}
    for root_name, root in roots.items():
        for path, struct in root.walk(f"{root_name}."):
            if id(struct) not in seen:
                seen.add(id(struct))
                yield from ((path + k, struct, k) for k, rows in struct.rows().items() if rows.size)
    yield f"player{len(players)}.episodes.sums", tally.episodes, "sums"
    if simulation.match.mixed:
        yield from ((f"match.{name}", simulation.match, name) for name in ("lots", "playing"))


def _describe(simulation: Simulation, origin: object) -> str:
    lineup, places = simulation.lineup, []
    for place in lineup.places:
        agents, policy = place.agents, place.policy
        places.append([place.role, int(agents[0]), len(agents)])
        if isinstance(policy, Strategy):
            places[-1] += [policy.name, policy.params.describe(), list(policy.seeds)]
            if policy.online and place in lineup.opponents:  # the match holds a copy of its tables
                places[-1].append(policy.steps)
        if place.share != (0, 1) or agents[-1] - agents[0] >= len(agents):
            places[-1].append({"share": place.share, "agents": agents.tolist()})
    game = lineup.game
    return json.dumps(
        [game.name, game.version, game.config.describe(), places, origin], default=int
    )


def _agree(saved: list[Any], now: list[Any], simulation: Simulation) -> bool:
    saved[2] = with_defaults(saved[2], simulation.lineup.game.config)
    for entry, place in zip(saved[3], simulation.lineup.places, strict=False):
        if isinstance(place.policy, Strategy) and len(entry) > 4:
            entry[4] = with_defaults(entry[4], place.policy.params)
    return saved == now
