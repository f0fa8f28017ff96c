"""The compiled loop that every view, `train` and `evaluate` run: players move, the rules step."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Bools
from gtrl_envs.core.compiler import entry, kernel
from gtrl_envs.core.game import World
from gtrl_envs.core.player import Player
from gtrl_envs.core.struct import Struct

#: What `drive` is to do with each selected world.
CHECK, RESET, STEP, RUN = range(4)
#: What `drive` returns when a player needs Python first.
NOT_READY = -1


class Pair(Struct):
    """Two players that act as one. Pairs nest to hold any number."""

    def __init__(self, first: Any, second: Any) -> None:
        super().__init__(len(first))
        self.first = first
        self.second = second

    @kernel
    def ready(self, world: Any) -> bool:
        return bool(self.first.ready(world) and self.second.ready(world))

    @kernel
    def move(self, world: Any) -> None:
        self.first.move(world)
        self.second.move(world)

    @kernel
    def notice(self, world: Any) -> None:
        self.first.notice(world)
        self.second.notice(world)


class Match(Struct):
    """Worlds, their players, and the phases before which control returns to Python."""

    def __init__(self, world: World, players: Sequence[Player], stops: Bools) -> None:
        super().__init__(len(world))
        self.world = world
        cast: Any = players[0]
        for player in players[1:]:
            cast = Pair(cast, player)
        self.cast = cast
        self.stops = stops
        self.selected = self.each(dtype=bool)
        self.rounds = self.each(dtype=int)
        self.episodes = self.each(dtype=int)
        #: `RUN` goes on until a world has played this many rounds, or this many episodes.
        self.quota = np.zeros(2, np.int64)
        self.selected = world.truncated = True


@entry
def drive(matches: Match, order: int, start: int, stop: int) -> int:
    """Carry out an order on a slice of the worlds, and count those whose episode is then over.

    One entry serves all orders, so that a game's rules are compiled once.
    """
    for w in range(start, stop if order in (CHECK, STEP) else start):
        match = matches[w]
        if match.selected and not _is_over(match.world) and not match.cast.ready(match.world):
            return NOT_READY

    n_over = 0
    for w in range(start, stop):
        match = matches[w]
        world, cast = match.world, match.cast
        restart = order == RESET
        due = match.selected and (restart or (order == STEP and not _is_over(world)))
        while due or (order == RUN and _below_quota(match)):
            if order == RUN and not due:
                if not cast.ready(world):
                    return NOT_READY
                restart = _is_over(world)
            if restart:
                world.episode += 1
                world.t = world.phase = 0
                world.terminated = world.truncated = restart = False
                world.reset()
            else:
                cast.move(world)
                world.step()
                _tick(match)
            world.observe()
            if world.measured and world.phase == 0 and world.t > 0:
                world.measure()
            cast.notice(world)
            due = not (match.stops[world.phase] or _is_over(world))
        n_over += _is_over(world)
    return n_over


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
