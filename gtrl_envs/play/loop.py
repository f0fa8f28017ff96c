"""The compiled loop: players act, the world steps and observes, and players hear of it.

The loop is compiled once for a game, and `serve` once for each player in it. The loop reaches
players through their addresses, so no code depends on who meets whom.
"""

from collections.abc import Sequence

import numpy as np

from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.compiler import entry, inlined, kernel
from gtrl_envs.core.game import World
from gtrl_envs.core.player import Player
from gtrl_envs.core.streams import Purpose, derive_seeds, successor
from gtrl_envs.jit.background import Job
from gtrl_envs.jit.compiler import signature_of
from gtrl_envs.jit.lowering import call
from gtrl_envs.jit.struct import Struct
from gtrl_envs.play.port import Port
from gtrl_envs.play.tally import Tally

#: What `drive` is to do with each selected world.
# `MOVE` and then `TELL` make a `STEP` of one phase, between which Python may change the rewards.
CHECK, RESET, STEP, RUN, MOVE, TELL = range(6)
#: What a player is asked to do, beside `CHECK`.
BEGIN, ACT, LEARN = range(6, 9)
#: What `drive` returns when a player needs Python first.
NOT_READY = -1


@entry
def serve(player: Player, world: World, order: int, terminated: bool, truncated: bool) -> bool:
    """Returns whether the player is ready for the next step."""
    if order == ACT:
        player.act(world)
        return True
    if order == LEARN:
        player.learn(world, terminated, truncated)
    elif order == BEGIN:
        player.begin(world)
    return player.ready(world)


@entry
def serve_port(ports: Port, matches: "Match", k: int, order: int, start: int, stop: int) -> bool:
    """A port works only as the loop starts and ends, so one call can do a whole slice of worlds."""
    for w in range(start, stop):
        port, match = ports[w], matches[w]
        if match.moving and match.playing[k]:
            if order == LEARN:
                port.present(match.world)
            elif match.world.phase == port.team.phase:
                for row in range(port.inbox.shape[0]):
                    if not port.accepts(row):
                        return False
                port.act(match.world)
    return True


def _having(players: Sequence[Player], *kernels: str) -> Ints:
    """Those that the loop calls for these kernels. It spares the calls that would do nothing."""
    own = [any(getattr(type(p), k) is not getattr(Player, k) for k in kernels) for p in players]
    return np.flatnonzero(np.array(own) & [not isinstance(p, Port) for p in players])


class Match(Struct):
    """Worlds and their players. Call `link` before it is played, and again on a copy."""

    def __init__(
        self,
        world: World,
        players: Sequence[Player],
        shares: Sequence[tuple[float, float]],
        tally: Tally | None = None,
    ) -> None:
        super().__init__(len(world))
        self.world, self.players = world, players
        self.tally = tally or Tally(1, players[0].seat)
        self.counted = tally is not None
        self.code = np.zeros(len(players), np.int64)
        self.addresses = np.zeros(len(players), np.int64)
        self.phases = np.array([player.team.phase for player in players])
        self.ports = np.flatnonzero([isinstance(player, Port) for player in players])
        self.actors, self.waiters = _having(players, "act"), _having(players, "ready")
        self.listeners = _having(players, "begin", "learn")
        self.shares = np.array(shares, float)
        self.mixed = any(share != (0, 1) for share in shares)
        self.lots = self.each(len(players), np.uint64)  # alike for the members of one mixture
        self.playing = self.each(len(players), bool)
        self.playing[:] = True

        #: The phases before which the loop returns to Python.
        self.stops = np.ones(world.n_phases, bool)
        self.selected = self.each(dtype=bool)
        self.selected = True
        self.moving = self.each(dtype=bool)  # selected, and not over unless it is to restart
        self.rounds, self.episodes = self.each(dtype=int), self.each(dtype=int)
        #: `RUN` goes on until a world has played this many rounds, or this many episodes.
        self.quota = np.zeros(2, np.int64)

    def jobs(self, *, exact: bool = False) -> list[Job]:
        """The entry through which the loop calls each player, and its signature."""
        at_port = self.numba_type(exact=exact), *signature_of(0, ACT, 0, 0)
        elsewhere = self.world.numba_type(exact=exact), *signature_of(ACT, False, False)
        return [
            (serve_port, (player.numba_type(exact=exact), *at_port))
            if isinstance(player, Port)
            else (serve, (player.numba_type(exact=exact), *elsewhere))
            for player in self.players
        ]

    def link(self, *, exact: bool = False) -> None:
        self.code[:] = [function.address(types) for function, types in self.jobs(exact=exact)]
        self.addresses[:] = [player.address for player in self.players]

    def seed(self, world: int, seed: int) -> None:
        for k, player in enumerate(self.players):
            player.seed(world, seed)
            if self.mixed:
                self.lots[world, k] = derive_seeds(seed, 1, Purpose.MIXTURE, *player.seat.key)[0]

    @kernel
    def draw(self) -> None:
        """Choose who plays this episode, of each mixture."""
        for k in range(len(self.lots)):
            self.lots[k] = successor(self.lots[k])
            lot = (self.lots[k] >> np.uint64(11)) * 2.0**-53
            self.playing[k] = self.shares[k, 0] <= lot < self.shares[k, 1]

    @inlined
    def ask(self, k: int, order: int, terminated: bool, truncated: bool) -> bool:
        arguments = self.world, np.int64(order), terminated, truncated
        return bool(call(self.code[k], self.addresses[k], arguments))

    @kernel
    def ask_ports(self, order: int, start: int, stop: int) -> bool:
        for k in self.ports:
            if not call(self.code[k], self.addresses[k], (self, k, np.int64(order), start, stop)):
                return False
        return True

    @inlined
    def ready(self) -> bool:
        for k in self.waiters:
            if not self.ask(k, CHECK, False, False):
                return False
        return not self.counted or self.tally.ready()

    @inlined
    def act(self) -> None:
        for k in self.actors:
            if self.phases[k] == self.world.phase and self.playing[k]:
                self.ask(k, ACT, False, False)

    @inlined
    def tell(self) -> bool:
        """Let the players hear of a reset or a step. Returns whether all are ready for the next."""
        world, ready = self.world, True
        if self.counted and world.phase == 0 and world.t > 0:
            world.measure()
            self.tally.record(world, self.tally.earned(world), _is_over(world))
            ready = self.tally.ready()
        for k in self.listeners:
            if (self.phases[k] == world.phase or _is_over(world)) and self.playing[k]:
                ready &= self.ask(k, LEARN if world.t else BEGIN, world.terminated, world.truncated)
        return ready


@entry
def drive(matches: Match, order: int, start: int, stop: int) -> int:
    """Carry out an order on a slice of the worlds, and count those whose episode is then over.

    One entry serves all orders, so that a game's rules are compiled once.
    """
    for w in range(start, stop):
        match = matches[w]
        if order != TELL:
            match.moving = match.selected & ((order == RESET) | (not _is_over(match.world)))
    # A world that must wait holds up all the others, except under `RUN`.
    may_wait = order not in (RUN, TELL) and (matches.counted or len(matches.waiters) > 0)
    for w in range(start, stop if may_wait else start):
        if matches[w].moving and not matches[w].ready():
            return NOT_READY
    if order not in (RESET, TELL) and not matches.ask_ports(ACT, start, stop):
        return NOT_READY

    n_over, all_ready = 0, True
    for w in range(start, start if order == CHECK else stop):
        match = matches[w]
        world, ready = match.world, order != RUN or match.ready()
        restart, due = order == RESET, match.moving and order != RUN
        while due or (order == RUN and ready and _below_quota(match)):
            if order == TELL:
                pass
            elif restart or _is_over(world):
                world.episode += 1
                world.t = world.phase = 0
                world.terminated = world.truncated = restart = False
                if world.settings.varies:
                    world.settings.draw()
                world.reset()
                if match.mixed:
                    match.draw()
            else:
                match.act()
                world.step()
                _tick(match)
            if order != TELL:
                world.observe()
            if order == MOVE:
                break
            ready = match.tell()
            due = not (order == RUN or match.stops[world.phase] or _is_over(world))
        n_over += _is_over(world)
        all_ready &= ready or not _below_quota(match)
    if order not in (CHECK, MOVE):
        matches.ask_ports(LEARN, start, stop)
    return n_over if all_ready or order != RUN else NOT_READY


@kernel
def _is_over(world: World) -> bool:
    return bool(world.terminated | world.truncated)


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
