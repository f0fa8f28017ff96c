"""Pursuers that hunt by their observations alone."""

import math

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.geometry import (
    BODY,
    COMPASS,
    HEADINGS,
    N_RAYS,
    UX,
    UY,
    nearest_heading,
    norm,
    slide_to_disc,
)
from gtrl_envs.pursuit.senses import (
    ALIVE,
    BEARING,
    FIRST_RAY,
    NEARNESS,
    OTHERS,
    PER_OTHER,
    POSITION,
    RAY_CAP,
    THEIR_VELOCITY,
    VELOCITY,
)
from gtrl_envs.pursuit.steering import Point, edge_round, place_of, unit, write_action

PATIENCE = 60  # steps spent on the way to one goal
LOOK_AHEAD = 40.0  # the free run that a heading needs to count as wholly clear
PER_RAY = HEADINGS // N_RAYS


@inlined
def _rotated(point: Point, heading: int) -> Point:
    (x, y), cos, sin = point, COMPASS[UX, heading % HEADINGS], COMPASS[UY, heading % HEADINGS]
    return x * cos - y * sin, x * sin + y * cos


@inlined
def _turn_between(start: Point, end: Point) -> int:
    (x, y), (u, v) = start, end
    return nearest_heading(x * u + y * v, x * v - y * u)


@inlined
def _offset(seen: Array, at: int) -> Point:
    """To the agent whose block starts here."""
    distance = BODY / seen[at + NEARNESS]
    return seen[at + BEARING] * distance, seen[at + BEARING + 1] * distance


class Searcher(Player[Arena]):
    """Roam until a teammate sees an evader, then surround it. It reads only observations.

    Frames turn, so each pursuer works out how its own lies on the team's chart. One that starts
    turned to an evader has a chart of its own, until it sees a teammate and can match the two.
    """

    def setup(self, seat: Seat[Arena], params: Config) -> None:
        config, n = seat.world.config, seat.role.count
        self.reads_world = False
        #: Teammates' blocks are among those before this index.
        self.last = OTHERS + PER_OTHER * (n if config.n_nearest is None else 1 + config.n_nearest)
        self.place, self.goal = self.each((n, 2)), self.each((n, 2))  # on the chart
        self.turn, self.heading = self.each(n, int), self.each(n, int)  # its +x, and its last move
        self.charted, self.patience = self.each(n, bool), self.each(n, int)

    @kernel
    def begin(self, world: Arena) -> None:
        anyone = False
        for p in self.agents:
            self.place[p, 0], self.place[p, 1] = self.own_place(world, p)
            self.turn[p] = self.heading[p] = self.patience[p] = 0
            self.charted[p] = not (world.turns_to_target and self.sees_evader(p))
            anyone |= self.charted[p]
        self.charted[self.agents[0]] |= not anyone

    @kernel
    def act(self, world: Arena) -> None:
        for p in self.agents:
            self.reckon(world, p)
        for p in self.agents:
            if not self.charted[p]:
                self.match_charts(world, p)
            if self.sees_evader(p):
                dx, dy = _rotated(_offset(self.team.observation[p], OTHERS), self.turn[p])
                self.aim(p, (self.place[p, 0] + dx, self.place[p, 1] + dy))
        for p in self.agents:
            self.steer(
                world, p, self.surround(world, p) if self.sees_evader(p) else self.seek(world, p)
            )

    @inlined
    def sees_evader(self, p: int) -> bool:
        return bool(self.team.observation[p, OTHERS + NEARNESS] > 0)

    @inlined
    def own_place(self, arena: Arena, p: int) -> Point:
        """From the arena's centre, in its own frame."""
        seen = self.team.observation[p]
        return seen[POSITION] / arena.position_scale, seen[POSITION + 1] / arena.position_scale

    @inlined
    def aim(self, p: int, goal: Point) -> None:
        self.goal[p, 0], self.goal[p, 1] = goal
        self.patience[p] = PATIENCE

    @kernel
    def reckon(self, arena: Arena, p: int) -> None:
        """Where it was a step ago is known both in its frame and on the chart."""
        (x, y), seen, step = self.own_place(arena, p), self.team.observation[p], arena.longest_step
        before = x - seen[VELOCITY] * step, y - seen[VELOCITY + 1] * step
        self.turn[p] = _turn_between(before, place_of(self.place, p))
        self.place[p, 0], self.place[p, 1] = _rotated((x, y), self.turn[p])

    @kernel
    def match_charts(self, arena: Arena, p: int) -> None:
        """Find the turn that puts a teammate it sees just where a charted one is."""
        (x, y), seen = self.own_place(arena, p), self.team.observation[p]
        for at in range(OTHERS + PER_OTHER, self.last, PER_OTHER):
            dx, dy = _offset(seen, at)
            for q in self.agents[: len(self.agents) * (seen[at + ALIVE] > 0)]:
                turn = _turn_between((x + dx, y + dy), place_of(self.place, q))
                u, v = _rotated((x + dx, y + dy), turn)
                if self.charted[q] and norm(u - self.place[q, 0], v - self.place[q, 1]) < 0.05:
                    self.turn[p], self.charted[p], self.patience[p] = turn, True, 0
                    self.place[p, 0], self.place[p, 1] = _rotated((x, y), turn)
                    return

    @kernel
    def seek(self, arena: Arena, p: int) -> Point:
        """The way to the nearest sighting, or else to the last, or else to a random place."""
        (x, y), least, half = place_of(self.place, p), math.inf, arena.size / 2 - BODY
        self.patience[p] -= 1
        for q in self.agents:
            if self.charted[p] and self.charted[q] and self.sees_evader(q):
                distance = norm(self.goal[q, 0] - x, self.goal[q, 1] - y)
                if distance < least:
                    least = distance
                    self.aim(p, place_of(self.goal, q))
        if self.patience[p] <= 0 or norm(self.goal[p, 0] - x, self.goal[p, 1] - y) < BODY:
            self.aim(p, (self.stream.between(-half, half), self.stream.between(-half, half)))
        return _rotated((self.goal[p, 0] - x, self.goal[p, 1] - y), -self.turn[p])

    @kernel
    def surround(self, arena: Arena, p: int) -> Point:
        """The way round the evader, to the side that the teammates in sight leave open."""
        seen, open_x, open_y = self.team.observation[p], 0.0, 0.0
        x, y = _offset(seen, OTHERS)
        for at in range(OTHERS + PER_OTHER, self.last, PER_OTHER):
            if seen[at + ALIVE] > 0:
                dx, dy = _offset(seen, at)
                ux, uy = unit(x - dx, y - dy)
                open_x, open_y = open_x + ux, open_y + uy
        dx, dy = edge_round(unit(-x, -y), unit(open_x - 1e-6 * x, open_y - 1e-6 * y), norm(x, y))
        vx, vy = seen[OTHERS + THEIR_VELOCITY], seen[OTHERS + THEIR_VELOCITY + 1]
        return x + vx * arena.longest_step + dx, y + vy * arena.longest_step + dy

    @kernel
    def steer(self, arena: Arena, p: int, way: Point) -> None:
        """Take the heading that best combines this way, a clear run and its last heading."""
        (wx, wy), previous = unit(way[0], way[1]), self.heading[p] - self.turn[p]
        needed = min(max(norm(way[0], way[1]), arena.longest_step), LOOK_AHEAD)
        inertia, best, top = 0.1 if self.sees_evader(p) else 0.6, 0, -math.inf
        for k in range(HEADINGS):
            score = COMPASS[UX, k] * wx + COMPASS[UY, k] * wy
            score += inertia * COMPASS[UX, (k - previous) % HEADINGS]
            score += 3 * min(self.free_run(p, k) / needed, 1.0)
            best, top = (k, score) if score > top else (best, top)
        self.heading[p] = best + self.turn[p]
        write_action(arena, self.team, p, 0, (COMPASS[UX, best], COMPASS[UY, best]), 1.0)

    @inlined
    def free_run(self, p: int, heading: int) -> float:
        """The shorter of the rays to either side, cut short by any teammate."""
        seen, right = self.team.observation[p], heading // PER_RAY
        left = (heading + PER_RAY - 1) // PER_RAY % N_RAYS
        run = RAY_CAP * min(seen[FIRST_RAY + right], seen[FIRST_RAY + left])
        for at in range(OTHERS + PER_OTHER, self.last, PER_OTHER):
            if seen[at + ALIVE] > 0:
                dx, dy = _offset(seen, at)
                run = min(
                    run, slide_to_disc(-dx, -dy, COMPASS[UX, heading], COMPASS[UY, heading], BODY)
                )
        return float(run)
