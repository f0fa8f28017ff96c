"""The compiled loop: players act, the world steps and observes, and players hear of it.

The loop is compiled once for a game, and `serve` once for each player in it. The loop reaches
players through their addresses, so no code depends on who meets whom.
"""

from collections.abc import Sequence

import numpy as np

from gtrl_envs.core.arrays import Bools
from gtrl_envs.core.compiler import entry, inlined, kernel
from gtrl_envs.core.game import World
from gtrl_envs.core.player import Player
from gtrl_envs.core.streams import Purpose, derive_seeds, successor
from gtrl_envs.jit.cache import Signature
from gtrl_envs.jit.compiler import signature_of
from gtrl_envs.jit.lowering import call
from gtrl_envs.jit.struct import Struct

#: What `drive` is to do with each selected world, and what `serve` is to ask of a player.
CHECK, RESET, STEP, RUN, BEGIN, ACT, LEARN, WATCH = range(8)
#: What `drive` returns when a player needs Python first.
NOT_READY = -1


@entry
def serve(player: Player, world: World, order: int, terminated: bool, truncated: bool) -> bool:
    """Returns whether the player is ready for the next step."""
    if order == ACT:
        player.act(world)
        return True
    if order == CHECK:
        return player.check(world)
    if order == LEARN:
        player.learn(world, terminated, truncated)
    elif order == BEGIN:
        player.begin(world)
    player.watch(world)
    return player.ready(world)


def _has_own(players: Sequence[Player], *kernels: str) -> Bools:
    """The loop skips the calls that would do nothing."""
    return np.array(
        [any(getattr(type(p), k) is not getattr(Player, k) for k in kernels) for p in players]
    )


class Match(Struct):
    """Worlds and their players. Call `link` before it is played, and again on a copy."""

    def __init__(
        self, world: World, players: Sequence[Player], shares: Sequence[tuple[float, float]]
    ) -> None:
        super().__init__(len(world))
        self.world, self.players = world, players
        self.code, self.addresses = (
            np.zeros(len(players), np.int64),
            np.zeros(len(players), np.int64),
        )
        self.acts_in = np.where(_has_own(players, "act"), [p.team.phase for p in players], -1)
        self.phases = np.array([player.team.phase for player in players])
        self.checks = _has_own(players, "ready", "check")
        self.listens = _has_own(players, "begin", "learn", "watch")
        self.shares = np.array(shares)
        self.mixed = any(share != (0, 1) for share in shares)
        self.lots = self.each(len(players), np.uint64)  # alike for the members of one mixture
        self.playing = self.each(len(players), bool)
        self.playing[:] = True

        #: The phases before which the loop returns to Python.
        self.stops = np.ones(world.n_phases, bool)
        self.selected = self.each(dtype=bool)
        self.selected = True
        self.rounds, self.episodes = self.each(dtype=int), self.each(dtype=int)
        #: `RUN` goes on until a world has played this many rounds, or this many episodes.
        self.quota = np.zeros(2, np.int64)

    def signatures(self, *, exact: bool = False) -> list[Signature]:
        """Of `serve`, for each player."""
        world, rest = self.world.numba_type(exact=exact), signature_of(ACT, False, False)
        return [(player.numba_type(exact=exact), world, *rest) for player in self.players]

    def link(self, *, exact: bool = False) -> None:
        self.code[:] = [serve.address(signature) for signature in self.signatures(exact=exact)]
        self.addresses[:] = [player.address for player in self.players]

    def seed(self, world: int, seed: int) -> None:
        for k, player in enumerate(self.players):
            player.seed(world, seed)
            if self.mixed:
                self.lots[world, k] = derive_seeds(seed, 1, Purpose.MIXTURE, *player.seat.key)[0]

    @kernel
    def draw(self) -> None:
        """Choose who plays this episode, of each mixture."""
        for k in range(len(self.lots) if self.mixed else 0):
            self.lots[k] = successor(self.lots[k])
            lot = (self.lots[k] >> np.uint64(11)) * 2.0**-53
            self.playing[k] = self.shares[k, 0] <= lot < self.shares[k, 1]

    @inlined
    def ask(self, k: int, order: int, terminated: bool, truncated: bool) -> bool:
        arguments = self.world, np.int64(order), terminated, truncated
        return bool(call(self.code[k], self.addresses[k], arguments))

    @inlined
    def check(self) -> bool:
        for k in range(len(self.code)):
            if self.checks[k] and not self.ask(k, CHECK, False, False):
                return False
        return True

    @inlined
    def act(self) -> None:
        for k in range(len(self.code)):
            if self.acts_in[k] == self.world.phase and self.playing[k]:
                self.ask(k, ACT, False, False)

    @inlined
    def tell(self) -> bool:
        """Let the players hear of a reset or a step. Returns whether all are ready for the next."""
        world, ready = self.world, True
        for k in range(len(self.code)):
            if self.listens[k] and self.playing[k]:
                due = self.phases[k] == world.phase or _is_over(world)
                order = (LEARN if world.t else BEGIN) if due else WATCH
                ready &= self.ask(k, order, world.terminated, world.truncated)
        return ready


@entry
def drive(matches: Match, order: int, start: int, stop: int) -> int:
    """Carry out an order on a slice of the worlds, and count those whose episode is then over.

    One entry serves all orders, so that a game's rules are compiled once.
    """
    for w in range(start, start if order == RESET else stop):
        match = matches[w]
        if match.selected and (order == RUN or not _is_over(match.world)) and not match.check():
            return NOT_READY

    n_over, all_ready = 0, True
    for w in range(start, stop):
        match = matches[w]
        world, ready = match.world, True
        restart = order == RESET
        due = match.selected and (restart or (order == STEP and not _is_over(world)))
        while due or (order == RUN and ready and _below_quota(match)):
            if restart or _is_over(world):
                world.episode += 1
                world.t = world.phase = 0
                world.terminated = world.truncated = restart = False
                world.reset()
                match.draw()
            else:
                match.act()
                world.step()
                _tick(match)
            world.observe()
            if world.measured and world.phase == 0 and world.t > 0:
                world.measure()
            ready = match.tell()
            due = not (match.stops[world.phase] or _is_over(world))
        n_over += _is_over(world)
        all_ready &= ready
    return n_over if all_ready or order != RUN else NOT_READY


@kernel
def _is_over(world: World) -> bool:
    return bool(world.terminated or world.truncated)


@kernel
def _below_quota(match: Match) -> bool:
    return bool(match.rounds < match.quota[0] and match.episodes < match.quota[1])


@kernel
def _tick(match: Match) -> None:
    world = match.world
    world.phase += 1
    if world.phase == world.n_phases:
        world.phase = 0
        world.t += 1
        world.truncated = world.t >= world.max_cycles and not world.terminated
        match.rounds += 1
        match.episodes += _is_over(world)
