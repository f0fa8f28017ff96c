"""The Python side of the loop: seating, compiling, seeding and Python's turns."""

import logging
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from gymnasium.error import ResetNeeded

from gtrl_envs.core.arrays import Bools
from gtrl_envs.core.config import count
from gtrl_envs.core.game import Options, World
from gtrl_envs.core.streams import check_seed, derive_seeds
from gtrl_envs.errors import unknown
from gtrl_envs.jit import background
from gtrl_envs.jit.compiler import signature_of
from gtrl_envs.jit.struct import Transient, across, check_size
from gtrl_envs.play import frames
from gtrl_envs.play.lineup import PLAIN, Lineup
from gtrl_envs.play.loop import CHECK, MOVE, NOT_READY, RESET, RUN, STEP, TELL, Match, drive
from gtrl_envs.play.port import Interface, Port
from gtrl_envs.play.rewards import pay
from gtrl_envs.play.strategy import Strategy
from gtrl_envs.play.tally import Tally
from gtrl_envs.play.threads import MAX_THREADS, at_once

MAX_WORLDS = 2**22
#: From this many worlds, a view moves to code for its exact sizes once that has been compiled.
MANY_WORLDS = 256
FOREVER = 2**62

#: Says what is being compiled, while someone waits for it.
log = logging.getLogger("gtrl_envs.compiler")


class Simulation(Transient):
    """Some worlds of a lineup. `interface` and `training` concern its controlled places.

    Those that have no policy become `ports`. If there are none, `tally` counts the first's results.
    """

    def __init__(
        self,
        lineup: Lineup,
        n_worlds: int = 1,
        threads: int = 1,
        interface: Interface = PLAIN,
        *,
        training: bool = False,
    ) -> None:
        self.lineup, self.interface, game = lineup, interface, lineup.game
        self.n_worlds = n_worlds = count("num_envs", n_worlds, MAX_WORLDS)
        self.threads = min(count("threads", threads, MAX_THREADS), n_worlds)
        if n_worlds > 1:
            parts = [struct.rows().values() for _, struct in game.make_world(1).walk()]
            size = sum(rows.nbytes for part in parts for rows in part)
            check_size(f"num_envs={n_worlds:,} of this game", size * n_worlds)
        self.world = world = game.make_world(n_worlds)
        world.opponents, world.truncated = lineup.sole_opponents, True
        world.pays_mean = bool(lineup.rewards or lineup.scored)
        self.players = [
            place.player(world.seat(place.role, place.agents), interface, training=training)
            for place in lineup.places[: len(lineup.places) - len(lineup.opponents)]
        ]
        self.players += [p.player(world.seat(p.role, p.agents)) for p in lineup.opponents]
        for player in self.players:
            if (
                player.learning
                and player.seat.role.name in lineup.rewards
                and not player.reads_reward
            ):
                raise ValueError(
                    f"the {player.seat.role.name}'s learner works out its own `reward`"
                )
        ports = [player for player in self.players if isinstance(player, Port)]
        self.ports = {port.seat.role.name: port for port in ports if port.driver is None}
        self.drivers = [port.driver for port in ports if port.driver]
        self.interpreted = [(k, p) for k, p in enumerate(self.players) if p.interpreted]
        #: The phases before which `step` returns: the caller's, or else the round's first.
        self.pauses = np.zeros(game.n_phases, bool)
        self.pauses[[port.team.phase for port in self.ports.values()] or 0] = True
        for port in self.ports.values():
            port.by_phase = bool(self.pauses.sum() > 1)
        shares = [place.share for place in lineup.places]
        places = filter(None, (lineup.scored or lineup.controlled[0], lineup.rival))
        counted = (world.seat(place.role, place.agents) for place in places)
        tally = None if self.ports else Tally(n_worlds, *counted)
        self.match = match = Match(world, self.players, shares, tally)
        self.tally = match.tally
        self.needs_python = bool(self.interpreted or lineup.rewards)
        match.stops = self.pauses | self.needs_python
        #: Each world's totals so far, and where it stands.
        self.rounds, self.episodes = across(match.rounds), across(match.episodes)
        self.terminated, self.truncated = across(world.terminated), across(world.truncated)
        self.t, self.phase = across(world.t), across(world.phase)
        #: Each world's last seed, and how many episodes it had begun by then; -1 if it has none.
        self.seeds, self.seeded_at = np.zeros(n_worlds, object), np.full(n_worlds, -1)
        self.started = False
        #: Whether a round was played, but its rewards were not settled. It cannot be finished.
        self.unpaid = False
        #: Frozen players with a copy of a strategy's memory, and its steps when that was taken.
        self._copies = {
            (policy, player): policy.steps
            for place, player in zip(lineup.places, self.players, strict=True)
            if isinstance(policy := place.policy, Strategy) and policy.learns
            if player.memory is not policy.memory and not player.learning
        }

    @property
    def over(self) -> Bools:
        over: Bools = self.terminated | self.truncated
        return over

    def count(self) -> Tally:
        """Start counting the results of a view's first port."""
        self.tally = self.match.tally = Tally(self.n_worlds, self.players[0].seat)
        self.match.counted = True
        return self.tally

    def seed(self, seeds: Sequence[int | None], mask: Bools | None = None) -> None:
        """Give each world of `mask` its seed. `None` leaves a world's streams as they are."""
        if len(seeds) != self.n_worlds:
            raise ValueError(f"got {len(seeds)} seeds for {self.n_worlds} worlds")
        given = {w: check_seed(seed) for w, seed in enumerate(seeds) if seed is not None}
        for w, seed in given.items():
            if mask is None or mask[w]:
                self.seeds[w], self.seeded_at[w] = seed, across(self.world.episode)[w]
                self.world.seed(w, seed)
                self.match.seed(w, seed)

    def reset(
        self,
        seeds: Sequence[int | None] | None = None,
        options: Options | None = None,
        mask: Bools | None = None,
    ) -> None:
        """Start new episodes, in all worlds or in those of `mask`."""
        frames.note(self.rounds)
        if options is not None:
            self._check_options(options)
        if mask is not None and not self.started and not mask.all():
            raise ResetNeeded("reset all worlds once before resetting some of them")
        try:
            if options:
                self.world.set_start(options)
            if seeds is not None:
                self.seed(seeds, mask)
            if not self.started and (unseeded := self.seeded_at < 0).any():
                self.seed(derive_seeds(None, self.n_worlds), unseeded)
            for (strategy, player), steps in self._copies.items():
                if strategy.steps != steps:
                    strategy.refresh(player)
                    self._copies[strategy, player] = strategy.steps
            self.started = True
            self._play(RESET, mask)
        finally:
            if options:
                self.world.set_start({})

    def _check_options(self, options: Options) -> None:
        if not isinstance(options, Mapping):
            raise TypeError(f"options must be a dict, got {options!r}")
        # Unknown options must not raise: PettingZoo's own tests pass one, called "options".
        known = self.lineup.game.options
        if known or type(self.world).set_start is World.set_start:
            for key in options.keys() - {*known, "reset_mask", "options"}:
                error = unknown("option for reset", key, [*known, "reset_mask"])
                warnings.warn(str(error), stacklevel=4)

    def step(self) -> int:
        """Play until the caller's next turn, and count the worlds that are over.

        Those that were over already stand still. A bad action raises before any world moves.
        """
        if not self.started:
            raise ResetNeeded("call reset() before step()")
        if not self.needs_python:
            return self._drive(STEP)
        self._drive(CHECK)  # before a Python opponent is asked, as that could change it
        return self._play(STEP, ~self.over)

    def start_from(self, options: Options) -> None:
        """Have `run` begin every episode as `reset` would with these options."""
        game = self.lineup.game
        for key in options.keys() - set(game.options) if game.options else ():
            raise unknown("option for reset", key, game.options)
        if options and type(self.world).set_start is World.set_start:
            raise ValueError(f"{game.name} takes no options for reset, got {list(options)}")
        self.world.set_start(options)

    def run(self, rounds: int = FOREVER, episodes: int = FOREVER) -> None:
        """With nobody exposed, play each seeded world until its totals reach either figure."""
        frames.note(self.rounds)
        self.started = True
        if not self.needs_python:
            self.match.quota[:] = rounds, episodes
            self._drive(RUN)
            return
        while np.count_nonzero(due := (self.rounds < rounds) & (self.episodes < episodes)):
            if np.count_nonzero(ended := due & self.over):
                self._play(RESET, ended)
            self._play(STEP, due)

    def _play(self, order: int, mask: Bools | None) -> int:
        """Drive the worlds of `mask` to the next pause, calling Python policies on the way."""
        if mask is None and not self.needs_python:
            return self._drive(order)
        moving = np.ones(self.n_worlds, bool) if mask is None else mask
        selected, playing = across(self.match.selected), self.match.playing
        try:
            while True:
                selected[:] = moving
                for k, player in self.interpreted if order == STEP else ():
                    player.decide(moving & playing[:, k])
                n_over = (
                    self._step_and_pay(moving)
                    if order == STEP and self.lineup.rewards
                    else self._drive(order)
                )
                for k, player in self.interpreted:
                    player.review(moving & playing[:, k])
                order, moving = STEP, moving & ~self.over & ~self.pauses[self.phase]
                if not np.count_nonzero(moving):  # a quarter of the time of `any`
                    return n_over
        except BaseException:
            for _, player in self.interpreted:
                if isinstance(player, Port):
                    player.inbox[:] = player.low
            # A policy that fails in mid-round leaves a round that the caller cannot finish.
            self.started = not self.unpaid and bool((self.pauses[self.phase] | self.over).all())
            raise
        finally:
            selected[:] = True

    def _step_and_pay(self, moving: Bools) -> int:
        self.unpaid = True
        self._drive(MOVE)
        if (ended := moving & (self.phase == 0)).any():
            pay(self.lineup.rewards, self.world, ended)
        n_over = self._drive(TELL)
        self.unpaid = False
        return n_over

    def close(self) -> None:
        """Let other seats take the Python policies."""
        for driver in self.drivers:
            driver.busy = False

    def _drive(self, order: int) -> int:
        if self._awaited:
            self._try_exact_sizes()
        while True:
            if self.threads == 1:
                n_over = self._compiled(self.match, order, 0, self.n_worlds)
            else:
                n_over = self._in_threads(order)
            if n_over != NOT_READY:
                return n_over
            self._prepare()

    def _prepare(self) -> None:
        self.tally.prepare()
        for player in self.players:
            player.prepare()

    def _in_threads(self, order: int) -> int:
        if order == RESET:  # so that no thread gives up once another has begun
            self._prepare()
        cuts = list(pairwise(self.n_worlds * k // self.threads for k in range(self.threads + 1)))
        # All actions are checked before any thread steps, so that a bad one moves no world.
        for each in (CHECK, order) if order in (STEP, MOVE) else (order,):
            counts = at_once(
                [partial(self._compiled, self.match, each, *c) for c in cuts], self.threads
            )
            if NOT_READY in counts:
                return NOT_READY
        return sum(counts)

    def _jobs(self, *, exact: bool) -> list[background.Job]:
        loop = self.match.numba_type(exact=exact), *signature_of(STEP, 0, 0)
        return [(drive, loop), *self.match.jobs(exact=exact)]

    @cached_property
    def _compiled(self) -> Callable[[Match, int, int, int], int]:
        frames.enrol(self.rounds)
        jobs, game = self._jobs(exact=False), self.lineup.game.name
        names = [
            p.policy.name if isinstance(p.policy, Strategy) else "" for p in self.lineup.places
        ]
        for (function, signature), name in zip(jobs, [game, *names], strict=False):
            if name and not function.is_compiled(signature):
                log.info("compiling %s", name if name == game else f"{name} for {game}")
            function.code(signature)
        self.match.link()
        return drive.code(jobs[0][1])

    @cached_property
    def _awaited(self) -> list[background.Job]:
        return self._jobs(exact=True) if self.ports and self.n_worlds >= MANY_WORLDS else []

    def _try_exact_sizes(self) -> None:
        """The two kinds of code give the same results, bit for bit, so the change is unseen."""
        if (ready := background.compiled(self._awaited)) is not None:
            if ready:
                self.match.link(exact=True)
                self._compiled = drive.code(self._awaited[0][1])
            self._awaited = []
