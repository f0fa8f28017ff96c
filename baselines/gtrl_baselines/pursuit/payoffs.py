"""The moves open to a team's players, and the payoff U that each joint move would earn."""

import numpy as np

from gtrl_baselines.pursuit.equilibrium import MOVES, PLACE
from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.jit.lanes import load, scratch, store, total
from gtrl_envs.jit.struct import Struct
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.capture import closeness, closing, cover, open_by_scenery
from gtrl_envs.pursuit.geometry import BODY, COMPASS, HEADINGS, nearest_heading, norm, slide_to_disc
from gtrl_envs.pursuit.manager import TEAM
from gtrl_envs.pursuit.scenery import scan
from gtrl_envs.pursuit.steering import SWERVES, along, nearest_pace, place_of, snap, unit

HALF_SPEED, STANDING = len(SWERVES), len(SWERVES) + 1
#: Openness is summed in float32, over the headings and enough zeros to fill whole lanes.
LANES, PADDED = 16, 80


@inlined
def _sum_of_lesser(first: Array, second: Array) -> float:
    sums = min(load(first, 0), load(second, 0))
    for k in range(LANES, PADDED, LANES):
        sums = sums + min(load(first, k), load(second, k))
    return float(total(sums))


class Squad(Struct):
    """The players of one evader's game. A player's number is its place in `pursuers`."""

    def __init__(self, n_worlds: int, n_pursuers: int) -> None:
        super().__init__(n_worlds)
        self.pursuers, self.n_players = self.each(TEAM, int), self.each(dtype=int)
        #: The team's other members, taken to stand still. Other teams do not count: they cover
        #: headings in the rules' Kc, but will not stay to close them.
        self.bystander = self.each(n_pursuers, bool)
        self.team_size = self.each(dtype=int)
        self.moves = self.each((TEAM, MOVES, 2))  # displacements
        self.kv = self.each((TEAM, MOVES))

        # For one column: what each move adds to λd·Kd + λv·Kv, and leaves open of each heading.
        self.gain = self.each((TEAM, MOVES))
        self.left_open = self.each((TEAM, MOVES, PADDED), np.float32)

    @kernel
    def offer(self, arena: Arena, player: int, fx: float, fy: float, pace: float) -> None:
        """A player's moves: the force's swerves at this pace, then half speed, then standing."""
        p, wish, (ux, uy) = self.pursuers[player], nearest_heading(fx, fy), unit(fx, fy)
        for move in range(MOVES):
            dx = dy = 0.0
            if move != STANDING:
                turn, share = (0, 0.5) if move == HALF_SPEED else (SWERVES[move], pace)
                length = nearest_pace(arena, share) * arena.full_step(p)
                heading = (wish + turn) % HEADINGS
                dx, dy = along(
                    snap(arena, arena.position, p, heading, arena.heading[p], length), length
                )
            self.moves[player, move, 0], self.moves[player, move, 1] = dx, dy
            self.kv[player, move] = closing(dx, dy, -ux, -uy, arena.top_step())

    @kernel
    def fill(self, arena: Arena, x: float, y: float, weights: Floats, payoff: Floats) -> None:
        """One column: each row's U, were the evader to step to (x, y)."""
        common = self.weigh_the_rest(arena, x, y, weights) + weights[1]
        for player in range(self.n_players):
            self.weigh_moves(arena, player, x, y, weights)
        for player in range(self.n_players, TEAM):  # an empty place has one move, of no effect
            self.gain[player, 0], self.left_open[player, 0, :] = 0.0, 1.0
        gain, left_open, per_opening = self.gain, self.left_open, weights[1] / HEADINGS
        by_two = scratch(PADDED, left_open)
        for pair in range(PLACE[self.n_players - 1]):
            b, c = nonnegative(pair % MOVES), nonnegative(pair // MOVES)
            for k in range(0, PADDED, LANES):
                store(by_two, k, min(load(left_open[1, b], k), load(left_open[2, c], k)))
            of_two = common + gain[1, b] + gain[2, c]
            for a in range(MOVES):
                opening = _sum_of_lesser(by_two, left_open[0, a])
                payoff[nonnegative(MOVES * pair + a)] = of_two + gain[0, a] - per_opening * opening

    @inlined
    def weigh_the_rest(self, arena: Arena, x: float, y: float, weights: Floats) -> float:
        """The bystanders' gain. What they and the scenery leave open goes in `arena.room`."""
        scan(arena, x, y, COMPASS, 2 * arena.escape_length, arena.openness)
        open_by_scenery(arena.room, arena.openness, arena.escape_length)
        gain = 0.0
        for p in range(arena.n_pursuers):
            if self.bystander[p]:
                px, py = place_of(arena.position, p)
                bx, by = unit(px - x, py - y)
                cover(arena.room, bx, by)
                gain += self.share(norm(px - x, py - y), 0.5, weights)
        return gain

    @inlined
    def weigh_moves(self, arena: Arena, player: int, x: float, y: float, weights: Floats) -> None:
        """A move towards the evader ends where it touches, as it would in the arena."""
        (px, py), openness = place_of(arena.position, self.pursuers[player]), arena.openness
        for move in range(MOVES):
            mx, my = place_of(self.moves[player], move)
            ux, uy = unit(mx, my)
            length = min(norm(mx, my), slide_to_disc(px - x, py - y, ux, uy, BODY))
            dx, dy = px + ux * length - x, py + uy * length - y
            self.gain[player, move] = self.share(norm(dx, dy), self.kv[player, move], weights)
            for k in range(HEADINGS):
                openness[k] = arena.room[k]
            bx, by = unit(dx, dy)
            cover(openness, bx, by)
            for k in range(HEADINGS):
                self.left_open[player, move, k] = openness[k]

    @inlined
    def share(self, distance: float, kv: float, weights: Floats) -> float:
        """One member's part of λd·Kd + λv·Kv."""
        kd = closeness(max(distance, BODY))
        return float((weights[0] * kd + weights[2] * kv) / self.team_size)
