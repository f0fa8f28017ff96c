"""Scripted evaders. They see the whole arena, and run at full speed."""

import math

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.core.player import Player
from gtrl_envs.jit.lanes import scratch
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.capture import closeness, cover, enclosure, open_by_scenery
from gtrl_envs.pursuit.geometry import BODY, COMPASS, HEADINGS, UX, UY, nearest_heading, norm
from gtrl_envs.pursuit.scenery import free, scan, shorten
from gtrl_envs.pursuit.steering import STAY, along, head_for, is_unobstructed, place_of, take, unit

#: How far an evader looks.
HORIZON = 200.0
#: A gap is judged with the headings up to 20° to either side of it.
FLANK = 4
#: The safe runs are kept with that many headings repeated at either end.
FLANKED = HEADINGS + 2 * FLANK
#: `resist` weighs every third heading, by where this many steps along it would lead.
SPARSENESS, FORESIGHT = 3, 5
#: The fractions of one uniform draw times these serve as 72 draws, at a fraction of their cost.
_SCATTER = np.random.default_rng(0).uniform(2**20, 2**21, HEADINGS)
#: Scores are compared as whole multiples of 1 / `_FINE`, since only an integer maximum vectorises.
_FINE, _SLOTS = 2.0**20, 128


class Still(Player[Arena]):
    """Stand still."""

    @kernel
    def act(self, world: Arena) -> None:
        for e in self.agents:
            take(world, self.team, world.n_pursuers + e, STAY)


class Flee(Player[Arena]):
    """Veer away from pursuers and scenery, the more so the nearer they are."""

    @kernel
    def act(self, world: Arena) -> None:
        for e in self.agents:
            i = world.n_pursuers + e
            if world.alive[i]:
                head_for(world, self.team, i, self.away(world, i))
            else:
                take(world, self.team, i, STAY)

    @kernel
    def away(self, arena: Arena, i: int) -> int:
        x, y = place_of(arena.position, i)
        fx = fy = 0.0
        for k in arena.hunters(i):
            p = arena.pick(k)
            push = 1 / arena.apart(i, p) ** 2
            fx, fy = fx + push * (x - arena.position[p, 0]), fy + push * (y - arena.position[p, 1])
        scan(arena, x, y, COMPASS, HORIZON, arena.room)
        for k in range(HEADINGS):
            push = (1 / (arena.room[k] + 10) - 1 / (HORIZON + 10)) / 24
            fx, fy = fx - push * COMPASS[UX, k], fy - push * COMPASS[UY, k]
        (ux, uy), previous = unit(fx, fy), arena.heading[i]
        return nearest_heading(COMPASS[UX, previous] + ux, COMPASS[UY, previous] + uy)


class Gap(Player[Arena]):
    """Run for the widest gap that no pursuer can reach first, keeping off the walls."""

    @kernel
    def act(self, world: Arena) -> None:
        room, run = scratch(HEADINGS, COMPASS), scratch(FLANKED, COMPASS)
        for e in self.agents:
            i, heading = nonnegative(world.n_pursuers + e), STAY
            if world.alive[i]:
                self.look(world, i, room, run)
                heading = self.widest(world, i, room, run)
            take(world, self.team, i, heading)

    @inlined
    def look(self, arena: Arena, i: int, room: Floats, run: Floats) -> None:
        """Find how far each heading is unobstructed, and its safe `run`.

        A run ends at scenery, or at d / (2u·b), where a pursuer becomes the nearer of the two.
        """
        position, threat = arena.position, scratch(HEADINGS, COMPASS)
        x, y = place_of(position, i)
        scan(arena, x, y, COMPASS, HORIZON, room)
        for k in range(HEADINGS):
            threat[k] = 1 / HORIZON
        for near in arena.near(x, y, 2 * HORIZON, 0, arena.n_pursuers):
            p = arena.pick(near)
            scale = 2 / arena.apart(i, p) ** 2
            tx, ty = (position[p, 0] - x) * scale, (position[p, 1] - y) * scale
            for k in range(HEADINGS):
                threat[k] = max(threat[k], COMPASS[UX, k] * tx + COMPASS[UY, k] * ty)
        for k in range(HEADINGS):
            run[FLANK + k] = min(room[k], 1 / threat[k])
        for k in range(FLANK):
            run[k], run[FLANK + HEADINGS + k] = run[HEADINGS + k], run[FLANK + k]
        reach = BODY + arena.evader_step()
        for near in arena.near(x, y, reach, 0, len(position)):
            j = arena.pick(near)
            if arena.apart(i, j) < reach and j != i and arena.alive[j]:
                shorten(room, COMPASS, x - position[j, 0], y - position[j, 1], BODY)

    @inlined
    def widest(self, arena: Arena, i: int, room: Floats, run: Floats) -> int:
        step, draw = arena.evader_step(), self.stream.uniform()
        hx, hy = COMPASS[UX, arena.heading[i]], COMPASS[UY, arena.heading[i]]
        half = arena.size / 2
        x, y, per_area = arena.position[i, 0] - half, arena.position[i, 1] - half, 1 / half**2
        best = np.int32(0)
        for k in range(HEADINGS):
            r, ux, uy, flanks = run[FLANK + k], COMPASS[UX, k], COMPASS[UY, k], 0.0
            for side in range(2 * FLANK + 1):
                flanks += run[k + side]
            width = (r + flanks * (1 / (2 * FLANK + 1))) * (0.5 / HORIZON)
            off_centre = ((x + r * ux / 2) ** 2 + (y + r * uy / 2) ** 2) * per_area
            whim = draw * _SCATTER[k] - np.floor(draw * _SCATTER[k])
            score = width + 0.1 * (ux * hx + uy * hy) - 0.5 * off_centre + 0.02 * whim
            # Scores exceed −2, so every rank is positive.
            rank = np.int32(np.int32((score + 2) * _FINE) * _SLOTS + k)
            best = max(best, rank if room[k] >= step else np.int32(0))
        return int(best % _SLOTS) if best else STAY


class Resist(Player[Arena]):
    """Break out along the heading that leaves the least payoff (the paper's reference 14)."""

    @kernel
    def act(self, world: Arena) -> None:
        for e in self.agents:
            i, best, least = world.n_pursuers + e, STAY, math.inf
            for heading in range(0, HEADINGS * world.alive[i], SPARSENESS):
                if is_unobstructed(world, world.position, i, heading, world.evader_step()):
                    payoff = self.foresee(world, i, heading)
                    best, least = (heading, payoff) if payoff < least else (best, least)
            take(world, self.team, i, best)

    @kernel
    def foresee(self, arena: Arena, i: int, heading: int) -> float:
        """λd·Kd + λc·Kc after a short run, with the pursuers where they are."""
        (x, y), (ux, uy) = arena.place(i), along(heading, 1.0)
        run = free(arena, x, y, ux, uy, FORESIGHT * arena.evader_step())
        x, y, kd, n = x + ux * run, y + uy * run, 0.0, 0
        scan(arena, x, y, COMPASS, 2 * arena.escape_length, arena.room)
        open_by_scenery(arena.openness, arena.room, arena.escape_length)
        for k in arena.hunters(i):
            p = arena.pick(k)
            dx, dy = arena.position[p, 0] - x, arena.position[p, 1] - y
            bx, by = unit(dx, dy)
            cover(arena.openness, bx, by)
            kd, n = kd + closeness(max(norm(dx, dy), BODY)), n + 1
        return float(arena.weights[0] * kd / n + arena.weights[1] * enclosure(arena.openness))
