"""Step-T learning: what an evader's turns were worth to it over the T steps that followed."""

import math

import numpy as np

from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Memory
from gtrl_envs.jit.struct import Struct
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.codecs import SITUATIONS, TURNS, sector, situation

#: The turns from the smallest to the largest, which is the order in which ties are broken.
BY_SIZE = np.array([0, 1, 11, 2, 10, 3, 9, 4, 8, 5, 7, 6])


class Turns(Memory):
    """Each is `(situations, turns)`."""

    q: Floats
    visits: Ints


def blank_tables() -> dict[str, Array]:
    return {"q": np.zeros((SITUATIONS, TURNS)), "visits": np.zeros((SITUATIONS, TURNS), np.int64)}


class Chronicle(Struct):
    """One episode's trajectories, kept as sums by situation and turn, so of a fixed size."""

    def __init__(self, seat: Seat[Arena], horizon: int, learning: bool) -> None:
        super().__init__(seat.n_worlds)
        n_evaders, shape = seat.world.config.n_evaders, (SITUATIONS * learning, TURNS)
        self.horizon = horizon
        self.returns, self.visits = self.each(shape), self.each(shape, int)
        # Each evader's last T situations and turns; step t is at t mod T.
        self.situations = self.each((n_evaders, horizon), int)
        self.turns = self.each((n_evaders, horizon), int)
        self.heading = self.each(n_evaders, int)
        self.moving = self.each(n_evaders, bool)
        self.t = self.each(dtype=int)

    @inlined
    def open(self) -> None:
        self.returns[:], self.visits[:], self.t = 0.0, 0, 0

    @kernel
    def before_step(self, arena: Arena) -> None:
        for e in range(arena.n_evaders):
            i = arena.n_pursuers + e
            self.moving[e], self.heading[e] = arena.alive[i], arena.heading[i]
            state = situation(arena, arena.position, i, arena.heading[i])
            self.situations[e, self.t % self.horizon] = state

    @kernel
    def after_step(self, arena: Arena) -> None:
        """Note each evader's turn, and credit its last T turns with this step's 1 − U."""
        for e in range(arena.n_evaders):
            if self.moving[e]:
                situations, turns, now = self.situations[e], self.turns[e], self.t % self.horizon
                turns[now] = sector(arena.heading[arena.n_pursuers + e] - self.heading[e], TURNS)
                self.visits[situations[now], turns[now]] += 1
                for k in range(min(self.t + 1, self.horizon)):
                    self.returns[situations[k], turns[k]] += (1 - arena.payoff[e]) / self.horizon
        self.t += 1

    @kernel
    def teach(self, memory: Turns) -> None:
        """Bring this episode's returns into the running means Q."""
        for state in range(SITUATIONS):
            for turn in range(TURNS):
                n = self.visits[state, turn]
                if n:
                    memory.visits[state, turn] += n
                    surprise = self.returns[state, turn] - n * memory.q[state, turn]
                    memory.q[state, turn] += surprise / memory.visits[state, turn]


@kernel
def likeliest(memory: Turns, state: int, by_visits: bool, excluded: int) -> int:
    """The best turn whose bit is not set in `excluded`. Turns never seen come last."""
    best, top = 0, -math.inf
    for turn in BY_SIZE:
        visits = memory.visits[state, turn]
        merit = float(visits) if by_visits else memory.q[state, turn] if visits else -1.0
        if merit > top and not excluded >> turn & 1:
            best, top = turn, merit
    return best
