"""Scripted pursuers. They see the whole arena. One that won no task saves its energy."""

import math

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config, flag
from gtrl_envs.core.game import Seat, Team
from gtrl_envs.core.player import Player
from gtrl_envs.jit.struct import Struct
from gtrl_envs.pursuit.arena import IDLE, Arena
from gtrl_envs.pursuit.geometry import COMPASS, HEADINGS, UX, UY
from gtrl_envs.pursuit.scenery import scan
from gtrl_envs.pursuit.steering import STAY, edge_round, navigate, place_of, take, unit

EPOCHS = 5


class Wander(Player[Arena]):
    """Take one of the paper's 73 actions at random: a full step along a heading, or none."""

    @kernel
    def act(self, world: Arena) -> None:
        for p in self.agents:
            take(world, self.team, p, STAY + self.stream.below(1 + HEADINGS))


class Neurons(Struct):
    """A self-organising map, which shares out an evader's open headings among its team."""

    def __init__(self, seat: Seat[Arena]) -> None:
        super().__init__(seat.n_worlds)
        n = seat.world.config.n_pursuers
        self.members = self.each(n, int)  # of the team last organised
        self.direction = self.each((n, 2))  # a unit vector from its target, for each pursuer
        self.won = self.each((n, 2))  # the sum of the headings that are nearest to it

    @kernel
    def organise(self, arena: Arena, e: int) -> int:
        """Start each member's neuron at its bearing, train in batches, and count them."""
        x, y = place_of(arena.position, arena.n_pursuers + e)
        direction, won, n = self.direction, self.won, 0
        for k in arena.members(e):
            p = arena.pick(k)
            if arena.target[p] == e:
                self.members[n], n = p, n + 1
                px, py = place_of(arena.position, p)
                direction[p, 0], direction[p, 1] = unit(px - x, py - y)
        scan(arena, x, y, COMPASS, arena.escape_length, arena.room)
        for epoch in range(EPOCHS if n else 0):
            all_x, all_y = self.compete(arena, n)
            spill = 0.1 * 0.5**epoch
            for p in self.members[:n]:
                sum_x = won[p, 0] + spill * (all_x - won[p, 0])
                sum_y = won[p, 1] + spill * (all_y - won[p, 1])
                if abs(sum_x) + abs(sum_y) > 1e-9:  # headings all round cancel, and teach nothing
                    direction[p, 0], direction[p, 1] = unit(sum_x, sum_y)
        return n

    @inlined
    def compete(self, arena: Arena, n: int) -> tuple[float, float]:
        """Give each open heading to the nearest neuron. Returns the sum of them all."""
        direction, won, members = self.direction, self.won, self.members[:n]
        for p in members:
            won[p, 0] = won[p, 1] = 0.0
        all_x = all_y = 0.0
        for k in range(HEADINGS):
            if arena.room[k] >= arena.escape_length:
                ux, uy, winner, top = COMPASS[UX, k], COMPASS[UY, k], 0, -math.inf
                for p in members:
                    match = ux * direction[p, 0] + uy * direction[p, 1]
                    winner, top = (p, match) if match > top else (winner, top)
                won[winner, 0], won[winner, 1] = won[winner, 0] + ux, won[winner, 1] + uy
                all_x, all_y = all_x + ux, all_y + uy
        return all_x, all_y

    @kernel
    def goal(self, arena: Arena, p: int) -> tuple[float, float]:
        """A point nearer the target's next position, and some way round towards the neuron."""
        i = arena.n_pursuers + arena.target[p]
        (x, y), (px, py) = place_of(arena.position, i), place_of(arena.position, p)
        dx, dy = edge_round(unit(px - x, py - y), place_of(self.direction, p), arena.apart(i, p))
        return x + arena.velocity[i, 0] + dx, y + arena.velocity[i, 1] + dy


class FieldParams(Config):
    potential_field: bool = flag(
        True, "Obstacles and teammates push; otherwise only the goal pulls.", "paper"
    )


@kernel
def chase(arena: Arena, team: Team, p: int, repelled: bool) -> None:
    """Navigate to the target, or stay if there is none."""
    if arena.target[p] == IDLE:
        take(arena, team, p, STAY)
    else:
        goal = place_of(arena.position, arena.n_pursuers + arena.target[p])
        navigate(arena, team, p, goal, repelled)


class Greedy(Player[Arena, FieldParams]):
    """Make straight for the evader, round whatever is in the way."""

    Params = FieldParams

    def setup(self, seat: Seat[Arena], params: FieldParams) -> None:
        self.repelled = params.potential_field

    @kernel
    def act(self, world: Arena) -> None:
        for p in self.agents:
            chase(world, self.team, p, self.repelled)


class Som(Greedy):
    """Close in from the sides that a self-organising map shares out."""

    def setup(self, seat: Seat[Arena], params: FieldParams) -> None:
        super().setup(seat, params)
        self.neurons = Neurons(seat)
        self.surrounding = self.each(dtype=bool)
        self.surrounding = True

    @kernel
    def act(self, world: Arena) -> None:
        for e in range(world.n_evaders if self.surrounding else 0):
            self.neurons.organise(world, e)
        for p in self.agents:
            if self.surrounding and world.target[p] != IDLE:
                navigate(world, self.team, p, self.neurons.goal(world, p), self.repelled)
            else:
                chase(world, self.team, p, self.repelled)


class Mixed(Som):
    """Play `greedy` or `som`, by a coin tossed for each episode. Learning evaders train on it."""

    @kernel
    def begin(self, world: Arena) -> None:
        self.surrounding = self.stream.uniform() < 0.5
