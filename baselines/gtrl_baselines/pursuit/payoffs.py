"""The moves open to a team's players, and the payoff U that each joint move would earn.

U needs the least openness that any player leaves along each heading. One step hardly turns a
player's bearing, so along most headings the same player leaves the least, whatever the moves. Only
the few contested headings are therefore worked out for pairs of moves, and fewer still for triples.
That is four times as quick as all 72 for each of the 729 rows.
"""

import numpy as np

from gtrl_baselines.pursuit.equilibrium import MOVES, PLACE
from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.jit.lanes import LANES, WIDTH, Reals, least, load, store
from gtrl_envs.jit.struct import Struct
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.capture import closeness, closing, cover, left_open, open_by_scenery
from gtrl_envs.pursuit.geometry import (
    BODY,
    COMPASS,
    HEADINGS,
    UX,
    UY,
    nearest_heading,
    norm,
    slide_to_disc,
)
from gtrl_envs.pursuit.manager import TEAM
from gtrl_envs.pursuit.scenery import scan
from gtrl_envs.pursuit.steering import SWERVES, along, nearest_pace, place_of, snap, unit

HALF_SPEED, STANDING = len(SWERVES), len(SWERVES) + 1
#: The rows of `Squad.moves`.
MOVE_X, MOVE_Y, LENGTH, KV = range(4)
#: In `Squad.contenders`, one bit a player.
FIRST, SECOND, THIRD = 1, 2, 4


class Squad(Struct):
    """The players of one evader's game. A player's number is its place in `pursuers`.

    Where an array's last axis is `LANES`, it has a lane for each move. The spare ones stand still.
    """

    def __init__(self, n_worlds: int, n_pursuers: int) -> None:
        super().__init__(n_worlds)
        real = np.float32
        self.pursuers, self.n_players = self.each(TEAM, int), self.each(dtype=int)
        #: The team's other members, taken to stand still. Other teams do not count: they cover
        #: headings in the rules' Kc, but will not stay to close them.
        self.bystander = self.each(n_pursuers, bool)
        self.team_size = self.each(dtype=int)
        self.headings = self.each((TEAM, MOVES), int)
        self.lengths = self.each((TEAM, MOVES))
        self.moves = self.each((TEAM, 4, LANES), real)  # unit vector, length and Kv

        # The rest are for one column.
        self.gain = self.each((TEAM, LANES), real)  # to U, of each move by itself
        self.bearings = self.each((TEAM, 2, LANES), real)  # from the evader, after each move
        #: Along each heading: the least that a player may leave open, and who may leave the least.
        self.floor, self.contenders = self.each((TEAM, HEADINGS)), self.each(HEADINGS, np.int8)
        #: The openness that two players decide, by the player left out, and the later one's move.
        self.by_two = self.each((TEAM, MOVES, LANES), real)
        self.by_three = self.each((HEADINGS, TEAM, LANES), real)  # of headings that all contest

    @kernel
    def offer(self, arena: Arena, player: int, fx: float, fy: float, pace: float) -> None:
        """A player's moves: the force's swerves at this pace, then half speed, then standing."""
        p, wish, (ux, uy) = self.pursuers[player], nearest_heading(fx, fy), unit(fx, fy)
        step, moves, free = arena.full_step(p), self.moves[player], self.has_room(arena, player)
        swerving, halved = nearest_pace(arena, pace) * step, nearest_pace(arena, 0.5) * step
        for move in range(STANDING):
            turn, length = (0, halved) if move == HALF_SPEED else (SWERVES[move], swerving)
            heading = nonnegative(wish + turn + HEADINGS) % HEADINGS
            if not free:
                heading = snap(arena, arena.position, p, heading, arena.heading[p], length)
            self.headings[player, move], self.lengths[player, move] = heading, length
            moves[MOVE_X, move], moves[MOVE_Y, move] = along(heading, 1.0)
            moves[LENGTH, move] = length
        length = load(moves[LENGTH], 0)
        dx, dy = load(moves[MOVE_X], 0) * length, load(moves[MOVE_Y], 0) * length
        store(moves[KV], 0, closing(dx, dy, -ux, -uy, arena.top_step()))

    @inlined
    def has_room(self, arena: Arena, player: int) -> bool:
        """Whether nothing is within a step, so that no heading needs snapping."""
        p = self.pursuers[player]
        (x, y), step = arena.place(p), arena.full_step(p)
        for k in arena.near(x, y, BODY + step, 0, len(arena.alive)):
            j = arena.pick(k)
            if (
                j != p
                and j != arena.n_pursuers + arena.target[p]
                and arena.apart(p, j) < BODY + step
            ):
                return False
        return bool(arena.clearance[p] > step)

    @inlined
    def displacement(self, player: int, move: int) -> tuple[float, float]:
        return along(self.headings[player, move], self.lengths[player, move])

    @kernel
    def fill(self, arena: Arena, x: float, y: float, weights: Floats, payoff: Array) -> None:
        """One column: each row's U, were the evader to step to (x, y)."""
        common = self.weigh_the_rest(arena, x, y, weights) + weights[1]
        self.gain[:] = 0.0
        for player in range(self.n_players):
            self.weigh_moves(arena, player, x, y, weights)
        self.find_contenders(arena.room)
        per_opening = weights[1] / HEADINGS
        n_contested = self.share_out(arena.room, per_opening)
        gain, by_two, by_three = self.gain, self.by_two, self.by_three
        for pair in range(PLACE[self.n_players - 1]):
            b, c = nonnegative(pair % MOVES), nonnegative(pair // MOVES)
            opening = load(by_two[2, b], 0) + load(by_two[1, c], 0) + by_two[0, c, b]
            for k in range(n_contested):
                opening = opening + min(
                    load(by_three[k, 0], 0), min(by_three[k, 1, b], by_three[k, 2, c])
                )
            # The spare lanes land on the next pair's rows, which are written next.
            rest = np.float32(common) + gain[1, b] + gain[2, c]
            store(payoff, MOVES * pair, load(gain[0], 0) + rest - opening * per_opening)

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
        """Fill `gain`, `bearings` and `floor`, and lower `arena.room` to the most left open.

        A move towards the evader ends where it touches, as it would in the arena.
        """
        (px, py), moves = place_of(arena.position, self.pursuers[player]), self.moves[player]
        ux, uy = load(moves[MOVE_X], 0), load(moves[MOVE_Y], 0)
        length = min(load(moves[LENGTH], 0), slide_to_disc(px - x, py - y, ux, uy, BODY))
        dx, dy = ux * length + (px - x), uy * length + (py - y)
        distance = max(norm(dx, dy), 1e-9)
        store(self.gain[player], 0, self.share(distance, load(moves[KV], 0), weights))
        bx, by = dx / distance, dy / distance
        store(self.bearings[player, 0], 0, bx)
        store(self.bearings[player, 1], 0, by)
        now_x, now_y = self.bearings[player, 0, STANDING], self.bearings[player, 1, STANDING]
        slack = -least(-norm(bx - now_x, by - now_y)) / 2
        for k in range(0, HEADINGS, WIDTH):
            now = left_open(load(COMPASS[UX], k), load(COMPASS[UY], k), now_x, now_y)
            store(self.floor[player], k, now - slack)
            store(arena.room, k, min(load(arena.room, k), now + slack))

    @inlined
    def share(self, distance: Reals, kv: Reals, weights: Floats) -> Reals:
        """One member's part of λd·Kd + λv·Kv."""
        return (weights[0] * closeness(max(distance, BODY)) + weights[2] * kv) / self.team_size

    @inlined
    def find_contenders(self, most: Floats) -> None:
        self.contenders[:] = 0
        for player in range(self.n_players):
            for k in range(HEADINGS):
                self.contenders[k] |= (self.floor[player, k] < most[k]) << player

    @inlined
    def opening(self, player: int, k: int, most: Floats) -> Reals:
        """What each of a player's moves leaves open along a heading."""
        bx, by = load(self.bearings[player, 0], 0), load(self.bearings[player, 1], 0)
        return min(left_open(bx, by, COMPASS[UX, k], COMPASS[UY, k]), most[k])

    @inlined
    def share_out(self, most: Floats, per_opening: float) -> int:
        """Add each heading's openness to `gain`, `by_two` or `by_three`. Counts the last."""
        by_two, by_three, n = self.by_two, self.by_three, 0
        by_two[:] = 0.0
        first = second = third = load(by_two[0, 0], 0)
        for k in range(HEADINGS):
            who = self.contenders[k]
            if who == 0:
                first = first + most[k]
            elif who == FIRST:
                first = first + self.opening(0, k, most)
            elif who == SECOND:
                second = second + self.opening(1, k, most)
            elif who == THIRD:
                third = third + self.opening(2, k, most)
            elif who == FIRST | SECOND | THIRD:
                for player in range(TEAM):
                    store(by_three[n, player], 0, self.opening(player, k, most))
                n += 1
            else:
                earlier, later = int(not who & FIRST), 1 + int(who & THIRD > 0)
                own, table = self.opening(earlier, k, most), by_two[TEAM - earlier - later]
                store(by_three[n, 0], 0, self.opening(later, k, most))  # a row not yet in use
                for move in range(MOVES):
                    store(table[move], 0, load(table[move], 0) + min(own, by_three[n, 0, move]))
        for player, alone in enumerate((first, second, third)):
            store(self.gain[player], 0, load(self.gain[player], 0) - alone * per_opening)
        return n
