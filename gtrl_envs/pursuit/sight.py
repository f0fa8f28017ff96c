"""Pursuit in which an agent observes only some others: those near, in view, or both."""

import math

import numpy as np

from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.core.game import Game, Team
from gtrl_envs.jit.lanes import WIDTH, count, load, scratch
from gtrl_envs.pursuit.arena import IDLE, Info
from gtrl_envs.pursuit.capture import approach, count_blocked, enclosure, open_up, press
from gtrl_envs.pursuit.config import SENSOR_RANGE, PursuitConfig
from gtrl_envs.pursuit.geometry import BODY, COMPASS, HEADINGS, NEVER, UX, UY
from gtrl_envs.pursuit.rules import Chase
from gtrl_envs.pursuit.scenery import in_view
from gtrl_envs.pursuit.senses import (
    ALIVE,
    BLOCKED,
    ENCLOSURE,
    OTHERS,
    PER_OTHER,
    sense_all,
    sense_other,
    sense_self,
    turn_to,
)
from gtrl_envs.pursuit.terrain import Terrain

#: A sorting key is a squared distance in whole 64ths, and then an agent's index. Floats hold it.
FINE, INDICES = 64.0, 2.0**15
#: A shortlist has more than this many places beyond `n_nearest`.
SPARE = 3


class PartialChase(Chase):
    """Under `limited` sight, all that an agent is told is worked out from what it sees."""

    def __init__(self, game: Game[PursuitConfig], n_worlds: int, terrain: Terrain) -> None:
        super().__init__(game, n_worlds, terrain)
        config, agents = game.config, self.n_pursuers + self.n_evaders
        self.limited, self.occlusion = config.limits_sight, config.occlusion
        self.n_nearest = -1 if config.n_nearest is None else config.n_nearest
        # These save searches, and change no result: the radius that last held an agent's nearest,
        # a few more than its nearest, and the distance within which nobody else can have come.
        self.guess = self.each(agents)
        length = WIDTH * ((self.n_nearest + SPARE) // WIDTH + 1)
        self.shortlist = self.each((agents, length), np.int16)
        self.covered = self.each(agents)
        #: No living agent is nearer than this to each.
        self.elbow_room = self.each(agents)
        # The opponent that each agent's observation is about, and the others in it.
        self.watching, self.n_others = self.each(agents, np.int16), self.each(agents, np.int16)
        width = agents if config.n_nearest is None else config.n_nearest
        self.others = self.each((agents, width), np.int16)
        self.keys = self.each(max(agents + WIDTH, length))
        self.candidates, self.ranked = self.each(agents, np.int32), self.each(agents, np.int32)

    @inlined
    def forget_places(self) -> None:
        self.covered[:] = 0.0

    @inlined
    def sensor_range(self) -> float:
        reach = self.settings.value[SENSOR_RANGE]
        return float(reach) if reach < math.inf else math.inf  # it is NaN if not given

    @inlined
    def sees(self, i: int, j: int) -> bool:
        return not self.limited or self.makes_out(min(i, j), max(i, j))

    @kernel
    def makes_out(self, i: int, j: int) -> bool:
        if self.apart(i, j) > self.sensor_range():
            return False
        return not self.occlusion or in_view(self, self.place(i), self.place(j))

    @inlined
    def is_teammate(self, p: int, q: int) -> bool:
        return self.sees(p, q) if self.limited else bool(self.target[p] == self.target[q])

    @inlined
    def watched(self, i: int) -> int:
        """The auction knows where everyone is, so its choice would tell of hidden agents."""
        return self.nearest_opponent_in_sight(i) if self.limited else self.focus(i)

    @kernel
    def nearest_opponent_in_sight(self, i: int) -> int:
        low, high = self.opponents_of(i)
        n = self.rank(i, i, low, high, 1, self.guess[i], True)
        return int(self.ranked[0]) if n else i

    @kernel
    def rank(
        self, i: int, skipped: int, low: int, high: int, wanted: int, reach: float, by_sight: bool
    ) -> int:
        """Put in `ranked` the living agents of `range(low, high)` near `i`, nearest first.

        The search widens from `reach` until it has as many as are wanted. Returns their number.
        """
        (x, y), keys, candidates = self.place(i), self.keys, self.candidates
        by_sight &= self.limited
        farthest = min(2 * self.size, self.sensor_range() + 1 if by_sight else math.inf)
        reach, n = min(max(reach, 2 * BODY), farthest), 0
        while True:
            n, bound = 0, np.floor(reach * reach * FINE) * INDICES
            for k in self.near(x, y, reach, low, high):
                j = self.pick(k)
                key = self.key(x, y, j)
                keys[nonnegative(n)], candidates[nonnegative(n)] = key, j
                counts = (key < bound) & self.alive[j] & (j != i) & (j != skipped)
                n += self.sees(i, j) if by_sight and counts else counts
            if n >= wanted or reach >= farthest:
                break
            reach = min(1.5 * reach, farthest)
        for lane in range(WIDTH):
            keys[nonnegative(n + lane)] = math.inf
        self.sort(keys, candidates, n)
        return n

    @inlined
    def key(self, x: float, y: float, j: int) -> float:
        dx, dy = self.position[j, 0] - x, self.position[j, 1] - y
        return float(np.floor((dx * dx + dy * dy) * FINE) * INDICES + j)

    @inlined
    def sort(self, keys: Floats, agents: Array, n: int) -> None:
        """Counting each key's lessers has no branch to mispredict, as an insertion sort would."""
        for k in range(n):
            place = count(load(keys, 0) < keys[k])
            for first in range(WIDTH, n, WIDTH):
                place += count(load(keys, first) < keys[k])
            self.ranked[nonnegative(place)] = agents[k]

    @inlined
    def rank_listed(self, i: int, skipped: int, high: int, covered: float) -> int:
        """As `rank`, from `i`'s shortlist alone, which holds everyone within `covered`."""
        (x, y), keys, listed, n = self.place(i), self.keys, self.shortlist[i], 0
        bound = max(covered - 1, 0.0) ** 2 * (FINE * INDICES)
        for k in range(len(listed)):
            j = nonnegative(listed[k])
            left_out = (j == skipped) | (j >= high) | (not self.alive[j])
            keys[k] = key = self.key(x, y, j) + left_out * NEVER
            n += key < bound
        if n:
            self.sort(keys, listed, len(listed))
        return n

    @inlined
    def rank_nearest(self, i: int, watched: int) -> int:
        """As `rank`, for the `n_nearest`. Using the shortlist halves its cost in a crowd."""
        wanted, agents = self.n_nearest, len(self.alive)
        if self.limited:
            self.covered[i] = 0.0
            return min(self.rank(i, watched, 0, agents, wanted, self.guess[i], True), wanted)
        self.covered[i] = covered = self.still_covered(i)
        enough = self.rank_listed(i, watched, agents, covered) >= wanted
        return wanted if enough else self.renew_shortlist(i, watched)

    @inlined
    def still_covered(self, i: int) -> float:
        """What an agent's shortlist is sure to cover a step on."""
        return float(self.covered[i] - 2 * self.longest_step)

    @kernel
    def renew_shortlist(self, i: int, watched: int) -> int:
        listed, ranked, n_kept = self.shortlist[i], self.ranked, 0
        n = self.rank(i, i, 0, len(self.alive), len(listed) + 1, 1.6 * self.guess[i], True)
        self.covered[i] = self.apart(i, ranked[len(listed)]) if n > len(listed) else 0.0
        for k in range(min(n, len(listed))):
            listed[k] = ranked[n_kept] = ranked[k]
            n_kept += listed[k] != watched
        return min(n_kept, self.n_nearest)

    @kernel
    def perceive(self, team: Team[Info], first: int, n_members: int) -> None:
        """In short passes, as the processor then overlaps one agent's work with the next's."""
        info = team.info
        for member in range(n_members):
            i = nonnegative(first + member)
            self.inform(team, member, i)
            if self.limited:
                info.kd[member] = info.kc[member] = info.kv[member] = 0.0
                info.target[member], info.blocked[member] = IDLE, 0
            self.watching[i] = watched = nonnegative(self.watched(i)) if self.alive[i] else i
            if watched != i:  # with nobody to turn to, the frame stays as it was
                turn_to(self, i, watched)
        for member in range(n_members):
            i = nonnegative(first + member)
            sense_self(self, i, nonnegative(self.frame[i]), team.observation[member])
        for i in range(first, first + n_members):
            if self.alive[i]:
                self.choose_others(nonnegative(i))
        for member in range(n_members):
            if self.alive[first + member]:
                self.sense_rest(info, member, nonnegative(first + member), team.observation[member])
            else:
                team.observation[member, :] = 0.0

    @inlined
    def choose_others(self, i: int) -> None:
        """Fill an agent's row of `others`."""
        watched, others = nonnegative(self.watching[i]), self.others[i]
        if self.n_nearest < 0:
            n = self.rank(i, watched, 0, len(self.alive), 0, math.inf, True)
        else:
            n = self.rank_nearest(i, watched)
        for k in range(n):
            others[k] = self.ranked[k]
        self.n_others[i] = n

    @inlined
    def sense_rest(self, info: Info, member: int, i: int, seen: Array) -> None:
        watched, frame = nonnegative(self.watching[i]), nonnegative(self.frame[i])
        cos, sin = COMPASS[UX, frame], COMPASS[UY, frame]
        if self.n_nearest < 0:  # with no opponent in sight, the first stands in, as zeros
            sense_all(self, i, watched if watched != i else self.opponents_of(i)[0], cos, sin, seen)
        else:
            self.sense_nearest(i, watched, cos, sin, seen)
        e = max(i, watched) - self.n_pursuers
        seen[BLOCKED] = seen[ENCLOSURE] = 0.0
        if e >= 0 and self.limited:
            self.appraise(info, member, i, watched)
            seen[BLOCKED], seen[ENCLOSURE] = info.blocked[member] / HEADINGS, info.kc[member]
        elif e >= 0:
            seen[BLOCKED], seen[ENCLOSURE] = self.blocked[e] / HEADINGS, self.kc[e]

    @inlined
    def sense_nearest(self, i: int, watched: int, cos: float, sin: float, seen: Array) -> None:
        """The watched agent's block, and then the nearest others', in which an opponent is −1."""
        pursues, distance, least = i < self.n_pursuers, 0.0, math.inf
        if watched != i and self.alive[watched]:
            least = sense_other(self, i, watched, cos, sin, seen, OTHERS)
        else:
            seen[OTHERS : OTHERS + PER_OTHER] = 0.0
        n = self.n_others[i]
        for k in range(n):
            j, at = nonnegative(self.others[i, k]), OTHERS + PER_OTHER * (1 + k)
            distance = sense_other(self, i, j, cos, sin, seen, at)
            seen[at + ALIVE] = 2 * (pursues == (j < self.n_pursuers)) - 1
            least = min(least, distance)
        for at in range(OTHERS + PER_OTHER * (1 + n), len(seen)):
            seen[at] = 0.0
        self.guess[i] = distance + 2 * self.longest_step
        self.elbow_room[i] = 0.0 if self.limited or n == 0 else least - 1

    @kernel
    def appraise(self, info: Info, member: int, i: int, watched: int) -> None:
        """The payoff's terms, were there no pursuers but those in `i`'s observation, and itself."""
        evader, pursuer = max(i, watched), min(i, watched)
        room, openness = scratch(HEADINGS, COMPASS), scratch(HEADINGS, COMPASS)
        open_up(self, evader, room, openness)
        kd, kv, n = 0.0, 0.0, 0
        for k in range(self.n_others[i] + 1):
            p = self.others[i, k] if k < self.n_others[i] else pursuer
            if p < self.n_pursuers:
                press(self, evader, p, room, openness)
                own_kd, own_kv = approach(self, evader, p)
                kd, kv, n = kd + own_kd, kv + own_kv, n + 1
        info.kd[member], info.kv[member] = kd / max(n, 1), kv / max(n, 1)
        info.kc[member], info.blocked[member] = enclosure(openness), count_blocked(self, room)
        if watched != i:
            info.target[member] = watched - self.opponents_of(i)[0]
