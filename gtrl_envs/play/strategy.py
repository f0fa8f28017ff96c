"""Built-in policies by name, apart from any world."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

from gtrl_envs import registry
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Game, Seat
from gtrl_envs.core.player import Memory, Player, Random
from gtrl_envs.core.settings import ranges_of
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.errors import unknown
from gtrl_envs.jit.struct import PerWorld, aligned_rows, check_size

#: A class of player, for whichever world and parameters.
Kind = type[Player[Any, Any]]


def _scripted(game: Game | type[Game], role: str) -> dict[str, Kind]:
    return cast(dict[str, Kind], {"random": Random, **game.scripted.get(role, {})})


def policies(game: Game | type[Game], role: str) -> dict[str, Kind]:
    """Every built-in policy for a role, by name: scripted ones, baselines and learners."""
    scripted = _scripted(game, role)
    return scripted | {k: v for k, v in registry.policies(game, role).items() if k not in scripted}


def kind_of(name: str, game: Game, role: str) -> Kind | None:
    """A scripted name is found without importing the solvers and learners."""
    return _scripted(game, role).get(name) or policies(game, role).get(name)


def memory_of(arrays: dict[str, Array], n_runs: int) -> Memory:
    """So many runs, which take these arrays' rows in turn."""
    check_size(f"{n_runs:,} runs' tables", n_runs * sum(a[0].nbytes for a in arrays.values()))
    return Memory(n_runs, **{k: PerWorld(aligned_rows(a, n_runs)) for k, a in arrays.items()})


@dataclass(eq=False)
class Strategy:
    """A kind of player with its parameters and what it has learned."""

    name: str
    kind: Kind
    params: Config
    game: str
    role: str
    #: One seed for each independent run.
    seeds: Sequence[int] = (0,)
    memory: Memory = field(default_factory=lambda: Memory(1))
    shape: dict[str, object] = field(default_factory=dict)
    #: Rounds trained, in the longest run.
    steps: int = 0
    #: The file that its memory came from, until that has been checked at a seat.
    unchecked: str | None = None

    @classmethod
    def named(cls, name: str, game: Game, role: str) -> "Strategy":
        """The opponent of this name. Unless scripted, it is what `gtrl_agents.make` would give."""
        if (kind := kind_of(name, game, role)) is None:
            raise unknown(f"opponent for the {role}", name, policies(game, role))
        strategy = cls(name, kind, kind.parameters(), game.name, role)
        if strategy.learns and not strategy.online:
            raise ValueError(
                f"opponent {name!r} is a learner: make it, train it and pass the agent"
            )
        if name not in _scripted(game, role):
            strategy.seeds = derive_seeds(0, 1, Purpose.RUNS)
        return strategy

    @property
    def runs(self) -> int:
        return len(self.seeds)

    @property
    def learns(self) -> bool:
        return bool(self.kind.budget)

    @property
    def pooled(self) -> bool:
        """Whether many worlds teach its one run, whose steps are then summed over them."""
        return self.kind.pooled_worlds(self.params, 1, 1) > 0

    @property
    def online(self) -> bool:
        """Whether it goes on learning, on a copy of its memory, wherever it plays."""
        return bool(getattr(self.params, "online", False))

    def fork(self, world: int) -> Self:
        """Just the run that plays this world. It shares that run's memory."""
        if self.runs == 1:
            return self
        run = world % self.runs
        own = {name: PerWorld(rows[run, None]) for name, rows in self.memory.rows().items()}
        return replace(self, seeds=[self.seeds[run]], memory=Memory(1, **own))

    def blank_memory(self, seat: Seat) -> dict[str, Array]:
        return {key: rows[None] for key, rows in self.kind.new_memory(seat, self.params).items()}

    def _check_memory(self, seat: Seat) -> None:
        try:
            if self.pooled and self.runs > 1:
                raise ValueError(f"it has {self.runs} runs, where {self.name} has one")
            for run in range(self.runs):
                arrays = {name: rows[run] for name, rows in self.memory.rows().items()}
                self.kind.check_memory(seat, self.params, arrays)
        except ValueError as error:
            raise ValueError(f"{self.unchecked} is damaged, or for another game: {error}") from None
        self.unchecked, self.shape = None, self.kind.shape(seat, self.params)

    def player(self, seat: Seat, *, training: bool = False) -> Player:
        """Take a seat. World `w` is played by run `w % runs`."""
        game = seat.world.game.name
        if (self.game, self.role) != (game, seat.role.name):
            message = (
                f"{self.name} was made for the {self.role} of {self.game}, "
                f"and cannot play the {seat.role.name} of {game}"
            )
            if "foreign" in (self.game, game):
                message += " (ours count as foreign behind a wrapper, if tabular or in new spaces)"
            raise ValueError(message)
        if self.shape and self.shape != (shape := self.kind.shape(seat, self.params)):
            raise ValueError(f"{self.name} was made for {self.shape}, but this game has {shape}")
        if self.unchecked:
            self._check_memory(seat)
        check_independent(self, ranges_of(seat.world.config), "cannot vary")
        memory = self.memory
        shareable = not self.online and len(memory) in (1, seat.n_worlds)
        if not memory.rows() or not (training or shareable):
            memory = memory_of(memory.rows() or self.blank_memory(seat), seat.n_worlds)
        player = self.kind(seat, self.params, memory, training or self.online)
        player.salts = self.seeds
        return player

    def refresh(self, player: Player) -> None:
        """Bring a frozen player's copy of the memory up to what has been learned since."""
        for name, rows in memory_of(self.memory.rows(), len(player)).rows().items():
            setattr(player.memory, name, PerWorld(rows))


def check_pinned(name: str, kind: Kind, params: Config) -> None:
    """For a table, whose equilibrium would otherwise mix a policy that is told its opponent."""
    pinned = kind.pinned(params, {}).values()
    for key, value in params.values().items():
        if value != pinned[key]:
            raise ValueError(
                f"{name} answers each opponent in its own way, so it is no single policy: make it "
                f"with `{key}`, and pass that agent, or the file that you save it to"
            )


def check_independent(policy: object, parameters: Iterable[str], verdict: str) -> None:
    for name in parameters:
        if isinstance(policy, Strategy) and name in policy.kind.depends_on:
            raise ValueError(f"{name} {verdict} while {policy.name} plays, as it was solved for it")
