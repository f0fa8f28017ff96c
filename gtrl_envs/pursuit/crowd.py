"""Pursuit among thousands, in which grids answer the arena's questions about who is near."""

import math

import numpy as np

from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.core.game import Game
from gtrl_envs.pursuit.arena import IDLE
from gtrl_envs.pursuit.capture import encircles
from gtrl_envs.pursuit.config import PursuitConfig
from gtrl_envs.pursuit.geometry import (
    BODY,
    HALF_X,
    HALF_Y,
    RADIUS,
    ROUNDING,
    X,
    Y,
    norm,
)
from gtrl_envs.pursuit.grid import Grid
from gtrl_envs.pursuit.manager import TEAM, DutchAuction
from gtrl_envs.pursuit.motion import contact_reach, stop_at_contacts
from gtrl_envs.pursuit.sight import PartialChase
from gtrl_envs.pursuit.terrain import Terrain


class Crowd(PartialChase):
    """To keep a step's cost linear, `hunters` and the auction consider only those nearby."""

    def __init__(self, game: Game[PursuitConfig], n_worlds: int, terrain: Terrain) -> None:
        super().__init__(game, n_worlds, terrain)
        agents, n_obstacles = self.n_pursuers + self.n_evaders, self.obstacles.shape[-1]
        self.grid = Grid(n_worlds, max(agents, self.n_drawn), self.size)
        self.auction = DutchAuction(n_worlds, self.n_pursuers, self.n_evaders, self.size)
        #: What `pick` reads: the pursuers by team, and from `n_pursuers` on, the last search.
        self.listed = self.each(self.n_pursuers + max(agents, self.n_drawn) + 1, np.int32)
        self.team_start = self.each(self.n_evaders + 2, np.int32)
        self.closest = self.each(self.n_evaders, int)  # each evader's nearest pursuer
        self.hunted_within = self.each(self.n_evaders)  # like `guess`, for its `hunters`
        self.ringed = self.each(self.n_evaders, bool)
        self.group, self.grouped = self.each(agents, np.int32), self.each(agents, bool)

        self.obstacle_grid = Grid(n_worlds, n_obstacles, self.size)
        self.extent = self.each()  # the farthest that an obstacle stops a disc from its centre
        self.spare, self.standing = self.each(n_obstacles), np.ones(n_obstacles, bool)

    def _allocate_by_size(self) -> None:
        agents, terrain = self.n_pursuers + self.n_evaders, self.terrain
        self.obstacles = self.each((5, self.n_drawn or terrain.obstacles.shape[1]))
        if not self.n_drawn:
            self.obstacles = terrain.obstacles  # a copy a world, as `sort_obstacles` reorders it
        # Discs do not overlap and no step passes `escape_length`, which bounds the close pairs.
        packed = (3 + 4 * self.escape_length / BODY) ** 2
        self.pairs = self.each((agents * math.ceil(packed / 2), 2), np.int16)
        self.parity = self.each(self.n_pursuers, np.int8)
        self.pending = self.each(self.n_pursuers, np.int16)

    @inlined
    def apart(self, i: int, j: int) -> float:
        position = self.position
        return norm(position[i, 0] - position[j, 0], position[i, 1] - position[j, 1])

    @inlined
    def pick(self, k: int) -> int:
        return nonnegative(self.listed[nonnegative(k)])

    @inlined
    def near(self, x: float, y: float, reach: float, low: int, high: int) -> range:
        first = self.n_pursuers
        return range(first, first + self.grid.gather(x, y, reach, low, high, self.listed[first:]))

    @inlined
    def members(self, e: int) -> range:
        return range(np.int64(self.team_start[e]), np.int64(self.team_start[e + 1]))

    @kernel
    def hunters(self, i: int) -> range:
        """An evader's three nearest pursuers, and any others near enough to block a heading."""
        e, blocking = i - self.n_pursuers, BODY + self.escape_length
        covered = self.still_covered(i)
        n = self.rank_listed(i, i, self.n_pursuers, covered)
        if n < TEAM or covered < blocking + 2:
            reach = max(self.hunted_within[e], blocking + 1)
            n = self.rank(i, i, 0, self.n_pursuers, TEAM, reach, False)
        found, n = n, min(n, TEAM)
        while n < found and self.apart(i, self.ranked[n]) < blocking:
            n += 1
        self.closest[e] = self.ranked[0]
        self.hunted_within[e] = self.apart(i, self.ranked[n - 1]) + 2 * self.longest_step
        return self.list_ranked(n)

    @kernel
    def in_mind(self, i: int) -> range:
        """The six nearest that it sees."""
        wanted = 2 * TEAM
        n = self.rank(i, i, 0, self.n_pursuers, wanted, self.guess[i], True)
        return self.list_ranked(min(n, wanted))

    @inlined
    def list_ranked(self, n: int) -> range:
        for k in range(n):
            self.listed[self.n_pursuers + k] = self.ranked[k]
        return range(self.n_pursuers, self.n_pursuers + n)

    @inlined
    def nearest_opponent(self, i: int) -> int:
        if i >= self.n_pursuers:
            return int(self.closest[i - self.n_pursuers])
        n = self.rank(i, i, self.n_pursuers, len(self.alive), 1, self.guess[i], False)
        return int(self.ranked[0]) if n else i

    @inlined
    def strips(self, y: float, reach: float) -> range:
        return self.obstacle_grid.strips(y, reach + self.extent)

    @inlined
    def stretch(self, strip: int, x: float, reach: float) -> tuple[int, int]:
        return self.obstacle_grid.stretch(strip, x, reach + self.extent)

    @inlined
    def forget_places(self) -> None:
        self.covered[:] = 0.0
        self.grid.clear(0)

    @inlined
    def note_place(self, who: int, x: float, y: float) -> None:
        self.grid.append(who, x, y)

    @kernel
    def sort_obstacles(self) -> None:
        obstacles, grid, extent = self.obstacles, self.obstacle_grid, 0.0
        grid.fill(obstacles[X], obstacles[Y], self.standing)
        for row in range(len(obstacles)):
            for o in range(len(self.spare)):
                self.spare[o] = obstacles[row, grid.who[o]]
            for o in range(len(self.spare)):
                obstacles[row, o] = self.spare[o]
        for o in range(len(self.spare)):
            half = max(obstacles[HALF_X, o], obstacles[HALF_Y, o])
            extent = max(extent, half + obstacles[ROUNDING, o])
        self.extent = extent + RADIUS

    @kernel
    def sort_agents(self) -> None:
        """Number them by where they start, so that neighbours in the arena share cache lines."""
        position, before, p, i = self.position, self.stride, 0, self.n_pursuers
        for j in range(len(position)):
            (before[j, 0], before[j, 1]), self.grouped[j] = self.place(j), True
        self.grid.fill(before[:, 0], before[:, 1], self.grouped)
        for j in self.grid.who[: len(position)]:
            own = p if j < self.n_pursuers else i
            position[own, 0], position[own, 1] = before[j, 0], before[j, 1]
            p, i = p + (j < self.n_pursuers), i + (j >= self.n_pursuers)

    @kernel
    def take_stock(self) -> None:
        self.grid.fill(self.position[:, 0], self.position[:, 1], self.alive)
        self.survey_evaders()
        if not len(self.touched):
            self.find_rings()

    @kernel
    def form_teams(self) -> None:
        self.auction.hold(self)
        starts = self.team_start
        starts[:] = 0
        for e in range(self.n_evaders):
            starts[e + 2] = starts[e + 1] + self.team_size[e]
        for p in range(self.n_pursuers):
            if self.target[p] != IDLE:
                self.listed[starts[self.target[p] + 1]] = p
                starts[self.target[p] + 1] += 1

    @kernel
    def link(self, root: int, reach: float, high: int) -> tuple[int, int]:
        """Fill `group` and `pairs` with the agents below `high` that chains of `reach` join."""
        group, n, n_done, n_pairs = self.group, 1, 0, 0
        group[0], self.grouped[root] = root, True
        while n_done < n:
            i, n_done = group[n_done], n_done + 1
            x, y = self.place(i)
            for k in self.near(x, y, reach, 0, high):
                j = self.pick(k)
                if self.alive[j] and self.apart(i, j) < reach:
                    if not self.grouped[j]:
                        group[n], self.grouped[j], n = j, True, n + 1
                    if j < i:
                        self.pairs[n_pairs, 0], self.pairs[n_pairs, 1] = i, j
                        n_pairs += 1
        return n, n_pairs

    @kernel
    def collide(self) -> None:
        """Groups that cannot meet in this step are settled one by one."""
        reach, agents = contact_reach(self), len(self.alive)
        self.grouped[:] = False
        for i in range(agents):
            if self.elbow_room[i] < reach and self.alive[i] and not self.grouped[i]:
                n, n_pairs = self.link(i, reach, agents)
                if n_pairs:
                    stop_at_contacts(self, self.group[:n], n_pairs)

    @kernel
    def find_rings(self) -> None:
        """Only a group with as many links as members has a loop."""
        self.grouped[:], self.ringed[:] = False, False
        for p in range(self.n_pursuers):
            if self.elbow_room[p] < 2 * (BODY + self.longest_step) and not self.grouped[p]:
                n, n_links = self.link(p, 2 * BODY, self.n_pursuers)
                if n_links >= n:
                    self.look_inside(n)

    @kernel
    def look_inside(self, n: int) -> None:
        group, radius = self.group[:n], 0.0
        root = nonnegative(group[0])
        for p in group:
            radius = max(radius, self.apart(root, p))
        (x, y), inside = self.place(root), self.candidates
        for i in inside[: self.grid.gather(x, y, radius, self.n_pursuers, len(self.alive), inside)]:
            for p in group:
                self.parity[p] = -1
            self.ringed[i - self.n_pursuers] |= encircles(self, nonnegative(i), root)

    @inlined
    def is_ringed(self, e: int) -> bool:
        return bool(self.ringed[e])
