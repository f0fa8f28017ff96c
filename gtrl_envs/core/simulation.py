"""The Python side of a match: seating, seeding, threads and policies written in Python."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from gtrl_envs.core.arrays import Bools, Ints
from gtrl_envs.core.casting import Roster, opponents
from gtrl_envs.core.config import count
from gtrl_envs.core.game import Game, World
from gtrl_envs.core.match import CHECK, NOT_READY, RESET, RUN, STEP, Match, drive
from gtrl_envs.core.player import Player, Seat, Strategy
from gtrl_envs.core.port import Interface, Port, open_port
from gtrl_envs.core.script import Script
from gtrl_envs.core.streams import check_seed, derive_seeds
from gtrl_envs.core.struct import Transient, check_size

MAX_WORLDS = 2**22
MAX_THREADS = 1024
FOREVER = 2**62
PLAIN = Interface()


class Simulation(Transient):
    """Some worlds of one game. Seat every agent with `expose`, `assign` and `fill`, then play."""

    def __init__(
        self, game: Game[Any], n_worlds: int = 1, threads: int = 1, *, specialised: bool = False
    ) -> None:
        n_worlds = count("num_envs", n_worlds, MAX_WORLDS)
        self.threads = min(count("threads", threads, MAX_THREADS), n_worlds)
        if n_worlds > 1:
            parts = [struct.rows().values() for _, struct in game.make_world(1).walk()]
            size = sum(rows.nbytes for part in parts for rows in part)
            check_size(f"num_envs={n_worlds:,} of this game", size * n_worlds)
        self.game = game
        self.n_worlds = n_worlds
        self.world: World = game.make_world(n_worlds)
        self.specialised = specialised
        if specialised:
            for _, struct in self.world.walk():
                struct.specialise()
        self.ports: dict[str, Port] = {}
        self.players: list[Player] = []
        self.scripts: list[Script] = []
        self.taken: Roster = {}
        self.seeded = np.zeros(n_worlds, bool)
        self.started = False

    def seat(self, role: str, agents: Ints) -> Seat:
        seat = Seat(self.world, self.game.roles[role], agents, self.world.teams[role])
        self.game.check_seat(seat)
        return seat

    def expose(self, role: str, agents: Ints, interface: Interface) -> Port:
        """Leave these agents to the caller of `step`."""
        self.taken[role] = agents
        self.ports[role] = open_port(self.seat(role, agents), interface)
        self.players.append(self.ports[role])
        return self.ports[role]

    def assign(
        self,
        role: str,
        agents: Ints,
        policy: Any,
        interface: Interface = PLAIN,
        *,
        training: bool = False,
    ) -> Player:
        """Have a built-in or a Python policy play these agents."""
        self.taken[role] = agents
        seat = self.seat(role, agents)
        player: Player
        if isinstance(policy, Strategy):
            player = policy.player(seat, training=training)
        else:
            player = open_port(seat, interface)
            self.scripts.append(Script(player, policy, training=training))
        self.players.append(player)
        return player

    def fill(self, opponent: Any, *watchers: Player) -> None:
        """Give the remaining agents to `opponent`, which completes the cast."""
        for role, agents, policy in opponents(self.game, dict(self.taken), opponent):
            self.world.opponents[role] = policy
            self.assign(role, agents, policy)
        self.players += watchers
        for player in self.players if self.specialised else ():
            player.specialise()
        self.deciders: list[Script | Player] = [*self.scripts]
        self.deciders += [player for player in self.players if player.interpreted]
        #: The phases before which `step` returns: the caller's, or else the round's first.
        self.pauses = np.zeros(self.game.n_phases, bool)
        self.pauses[[port.team.phase for port in self.ports.values()] or 0] = True
        for port in self.ports.values():
            port.by_phase = bool(self.pauses.sum() > 1)
        self.match = Match(self.world, self.players, self.pauses | bool(self.deciders))

    @property
    def over(self) -> Bools:
        over: Bools = self.world.terminated | self.world.truncated
        return over

    def seed(self, seeds: Sequence[int | None]) -> None:
        """Give each world its seed. `None` leaves a world's streams as they are."""
        if len(seeds) != self.n_worlds:
            raise ValueError(f"got {len(seeds)} seeds for {self.n_worlds} worlds")
        given = {w: check_seed(seed) for w, seed in enumerate(seeds) if seed is not None}
        for w, seed in given.items():
            self.seeded[w] = True
            self.world.seed(w, seed)
            for player in self.players:
                player.seed(w, seed)

    def reset(
        self,
        seeds: Sequence[int | None] | None = None,
        options: Mapping[str, Any] | None = None,
        mask: Bools | None = None,
    ) -> None:
        """Start new episodes, in all worlds or in those of `mask`."""
        if options is not None and not isinstance(options, Mapping):
            raise TypeError(f"options must be a dict, got {options!r}")
        if mask is not None and not self.started and not mask.all():
            raise ResetNeeded("reset all worlds once before resetting some of them")
        try:
            if options:
                self.world.set_start(options)
            if seeds is not None:
                self.seed(seeds)
            if not self.started and not self.seeded.all():
                fresh = zip(derive_seeds(None, self.n_worlds), self.seeded, strict=True)
                self.seed([None if seeded else seed for seed, seeded in fresh])
            self.started = True
            for player in self.players:
                if player.learning:  # a reset may play a leader's first move, unchecked
                    player.prepare()
            self._play(RESET, mask)
        finally:
            if options:
                self.world.set_start({})

    def step(self) -> int:
        """Play until the caller's next turn, and count the worlds that are over.

        Those that were over already stand still. A bad action raises before any world moves.
        """
        if not self.started:
            raise ResetNeeded("call reset() before step()")
        if not self.deciders:
            return self._drive(STEP)
        self._drive(CHECK)  # before a Python opponent is asked, as that could change it
        return self._play(STEP, ~self.over)

    def run(self, rounds: int = FOREVER, episodes: int = FOREVER) -> None:
        """With nobody exposed, play each seeded world until its totals reach either figure."""
        match = self.match
        self.started = True
        if not self.deciders:
            match.quota[:] = rounds, episodes
            self._drive(RUN)
            return
        while (due := (match.rounds < rounds) & (match.episodes < episodes)).any():
            if (due & self.over).any():
                self._play(RESET, due & self.over)
            self._play(STEP, due)

    def _play(self, order: int, mask: Bools | None) -> int:
        """Drive the worlds of `mask` to the next pause, calling Python policies on the way."""
        if mask is None and not self.deciders:
            return self._drive(order)
        moving = np.ones(self.n_worlds, bool) if mask is None else mask
        try:
            while True:
                self.match.selected = moving
                if order == STEP:
                    for decider in self.deciders:
                        decider.decide(moving)
                n_over = self._drive(order)
                for script in self.scripts:
                    script.review(moving)
                order, moving = STEP, moving & ~self.over & ~self.pauses[self.world.phase]
                if not moving.any():
                    return n_over
        except BaseException:
            for script in self.scripts:
                script.port.inbox = script.port.low
            # A policy that fails in mid-round leaves a round that the caller cannot finish.
            self.started = bool((self.pauses[self.world.phase] | self.over).all())
            raise
        finally:
            self.match.selected = True

    def _drive(self, order: int) -> int:
        while True:
            if self.threads == 1:
                n_over = self._compiled(self.match, order, 0, self.n_worlds)
            else:
                n_over = self._in_threads(order)
            if n_over != NOT_READY:
                return n_over
            for player in self.players:
                player.prepare()

    def _in_threads(self, order: int) -> int:
        # All actions are checked before any thread starts, so that a bad one moves no world.
        if order == STEP and self._compiled(self.match, CHECK, 0, self.n_worlds) == NOT_READY:
            return NOT_READY
        cuts = [self.n_worlds * k // self.threads for k in range(self.threads + 1)]
        mine, *others = pairwise(cuts)
        pool = _pool(os.getpid(), len(others))
        jobs = [pool.submit(self._compiled, self.match, order, *part) for part in others]
        try:
            counts = [self._compiled(self.match, order, *mine)]
        finally:
            wait(jobs)
        counts += [job.result() for job in jobs]
        return NOT_READY if NOT_READY in counts else sum(counts)

    @cached_property
    def _compiled(self) -> Callable[[Match, int, int, int], int]:
        return drive.compiled_for(self.match, 0, 0, 0)


@cache
def _pool(_process: int, workers: int) -> ThreadPoolExecutor:
    """A pool for each process: a forked child inherits its parent's pool, but not the threads."""
    return ThreadPoolExecutor(workers, "gtrl")
