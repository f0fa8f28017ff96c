"""The paper's reference 9, from its summary: pursuers share a table of the evader's past routes."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import real
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Memory, Player
from gtrl_envs.pursuit.arena import IDLE, Arena
from gtrl_envs.pursuit.codecs import sector
from gtrl_envs.pursuit.geometry import HEADINGS, nearest_heading, norm
from gtrl_envs.pursuit.pursuers import FieldParams
from gtrl_envs.pursuit.steering import STAY, Point, along, edge_round, navigate, take, unit

#: A route is made of legs this long, each in one of `WAYS` directions.
LEG, WAYS = 40.0, 8
#: A leg's state is the square that it starts in, of so many a side, and the last leg's direction.
SQUARES = 12
#: The legs of a route that pursuers look along.
LEGS = 6
#: The summary does not say how a capture is completed. From this distance, ours close a ring.
CLOSING = 100.0


class RouteParams(FieldParams):
    alpha: float = real(0.1, "(0, 1]", "Step size α.", "reconstructed")
    gamma: float = real(0.5, "[0, 1)", "Discount γ, for each leg.", "reconstructed")


class RouteTable(Memory):
    """`q[state, way]` is the discounted number of legs for which a route begun so is foreseen."""

    q: Floats


@inlined
def state_at(arena: Arena, x: float, y: float, way: int) -> int:
    column = min(max(int(x / arena.size * SQUARES), 0), SQUARES - 1)
    row = min(max(int(y / arena.size * SQUARES), 0), SQUARES - 1)
    return (column * SQUARES + row) * WAYS + way


class RouteQ(Player[Arena, RouteParams]):
    """Cut the evader off along its usual route, from one shared table (the paper's reference 9)."""

    Params = RouteParams
    memory: RouteTable
    budget: ClassVar[Mapping[str, int]] = {"episodes": 1000}

    @classmethod
    def new_memory(cls, seat: Seat[Arena], params: RouteParams) -> dict[str, Array]:
        return {"q": np.zeros((SQUARES**2 * WAYS, WAYS))}

    def setup(self, seat: Seat[Arena], params: RouteParams) -> None:
        self.reads_reward = False
        self.alpha, self.gamma, self.repelled = params.alpha, params.gamma, params.potential_field
        n = seat.world.n_evaders
        self.origin, self.state = self.each((n, 2)), self.each(n, int)  # of each present leg

    @kernel
    def begin(self, world: Arena) -> None:
        for e in range(world.n_evaders):
            self.start_leg(world, e, sector(world.heading[world.n_pursuers + e], WAYS))

    @inlined
    def start_leg(self, arena: Arena, e: int, way: int) -> None:
        x, y = arena.place(arena.n_pursuers + e)
        self.origin[e, 0], self.origin[e, 1], self.state[e] = x, y, state_at(arena, x, y, way)

    @kernel
    def learn(self, world: Arena, terminated: bool, truncated: bool) -> None:
        """The way that a leg took earns 1 and the best of what follows. The others earn nothing."""
        q = self.memory.q
        for e in range(world.n_evaders if self.learning else 0):
            x, y = world.place(world.n_pursuers + e)
            dx, dy, state = x - self.origin[e, 0], y - self.origin[e, 1], self.state[e]
            if norm(dx, dy) >= LEG:
                taken = sector(nearest_heading(dx, dy), WAYS)
                self.start_leg(world, e, taken)
                worth = 1 + self.gamma * q[self.state[e], self.usual_way(self.state[e])]
                for way in range(WAYS):
                    q[state, way] += self.alpha * (worth * (way == taken) - q[state, way])

    @inlined
    def usual_way(self, state: int) -> int:
        best = 0
        for way in range(WAYS):
            best = way if self.memory.q[state, way] > self.memory.q[state, best] else best
        return best

    @kernel
    def act(self, world: Arena) -> None:
        for p in self.agents:
            i = world.n_pursuers + world.target[p]
            if world.target[p] == IDLE:
                take(world, self.team, p, STAY)
            elif world.apart(p, i) < CLOSING:
                navigate(world, self.team, p, self.post(world, p, i), self.repelled)
            else:
                navigate(world, self.team, p, self.ambush(world, p, i), self.repelled)

    @kernel
    def ambush(self, arena: Arena, p: int, i: int) -> Point:
        """The first point of the evader's best route that the pursuer can reach before it."""
        (x, y), (px, py), way = arena.place(i), arena.place(p), sector(arena.heading[i], WAYS)
        for legs in range(LEGS):
            state = state_at(arena, x, y, way)
            way = self.usual_way(state)
            in_time = norm(x - px, y - py) * arena.evader_step() <= legs * LEG * arena.full_step(p)
            if in_time or self.memory.q[state, way] == 0:
                break
            dx, dy = along(way * (HEADINGS // WAYS), LEG)
            x, y = x + dx, y + dy
        return x, y

    @kernel
    def post(self, arena: Arena, p: int, i: int) -> Point:
        """Some way round the evader, to the side that the teammates leave open."""
        (x, y), (px, py) = arena.place(i), arena.place(p)
        own = unit(px - x, py - y)
        open_x, open_y = 1e-6 * own[0], 1e-6 * own[1]
        for k in arena.members(arena.target[p]):
            q = arena.pick(k)
            if q != p and arena.target[q] == arena.target[p]:
                ux, uy = unit(x - arena.position[q, 0], y - arena.position[q, 1])
                open_x, open_y = open_x + ux, open_y + uy
        dx, dy = edge_round(own, unit(open_x, open_y), arena.apart(p, i))
        return x + arena.velocity[i, 0] + dx, y + arena.velocity[i, 1] + dy
