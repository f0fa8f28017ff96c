"""The paper's reference 11, from its summary: a self-organising map, membership, reinforcement.

The map marks out roles, which are sides of the evader. Pursuers take them by degree of membership,
and then learn how to move in them. Each step's result feeds back into the membership.
"""

from collections.abc import Mapping
from typing import ClassVar

from gtrl_agents.learners.pursuit.q_learners import OwnReward, Tightening
from gtrl_agents.learners.tabular import TabularParams
from gtrl_envs.core.codec import Codec
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Seat
from gtrl_envs.pursuit.arena import IDLE, Arena
from gtrl_envs.pursuit.capture import closeness
from gtrl_envs.pursuit.codecs import PURSUER_CUTS, TURNS, band_of, sector, swerve
from gtrl_envs.pursuit.geometry import nearest_heading
from gtrl_envs.pursuit.pursuers import Neurons
from gtrl_envs.pursuit.steering import bearing, place_of, unit

#: How far a step's result moves a pursuer's credit, which starts each episode at a half.
FEEDBACK = 0.1


class Roles(Tightening):
    """A pursuer's state is its distance, and the turns to its role and to the evader's heading."""

    def __init__(self, seat: Seat[Arena]) -> None:
        super().__init__(seat)
        n = seat.role.count
        self.n_states = (len(PURSUER_CUTS) + 1) * TURNS**2
        self.neurons = Neurons(seat)
        self.credit = self.each(n)  # the recent share of its steps that were rewarded
        self.credited = self.each(dtype=int)  # the step that it is up to

    @inlined
    def membership(self, arena: Arena, p: int, role: int) -> float:
        """From 0 to 1: high for one that is on that side already, near, and has done well."""
        i, (nx, ny) = arena.focus(p), place_of(self.neurons.direction, role)
        (x, y), (px, py) = arena.place(i), arena.place(p)
        bx, by = unit(px - x, py - y)
        return float((1 + bx * nx + by * ny) / 2 * closeness(arena.apart(p, i)) * self.credit[p])

    @kernel
    def cast(self, arena: Arena, e: int) -> None:
        """Give out a team's roles, the highest membership first."""
        members, direction = self.neurons.members, self.neurons.direction
        n = self.neurons.organise(arena, e)
        for done in range(n):  # the roles still open are those that `members[done:]` hold
            taker, holder, top = done, members[done], -1.0
            for k in range(done, n):
                for other in members[done:n]:
                    degree = self.membership(arena, members[k], other)
                    if degree > top:
                        taker, holder, top = k, other, degree
            p = members[taker]
            for axis in range(2):
                own = direction[p, axis]
                direction[p, axis], direction[holder, axis] = direction[holder, axis], own
            members[taker], members[done] = members[done], p

    @inlined
    def feed_back(self, arena: Arena) -> None:
        if arena.t == 0:
            self.credit[:] = 0.5
        elif arena.t != self.credited:
            for p in self.learners:
                self.credit[p] += FEEDBACK * ((self.gain(arena, p) > 0) - self.credit[p])
        self.credited = arena.t

    @kernel
    def encode(self, world: Arena, i: int) -> int:
        if i == self.learners[0]:  # the first to be asked in each step
            self.feed_back(world)
            for e in range(world.n_evaders):
                self.cast(world, e)
        evader, (nx, ny) = world.focus(i), place_of(self.neurons.direction, i)
        own = bearing(world.position, evader, i)
        to_role = 0 if world.target[i] == IDLE else sector(nearest_heading(nx, ny) - own, TURNS)
        state = band_of(world, i, evader) * TURNS + to_role
        return state * TURNS + sector(world.heading[evader] - own, TURNS)

    @kernel
    def decode(self, world: Arena, i: int, action: int) -> None:
        self.take_hold(world, i)
        idle = world.target[i] == IDLE
        goal = world.place(world.focus(i)) if idle else self.neurons.goal(world, i)
        swerve(world, self.team, i, goal, action)


class SomQ(OwnReward):
    """Take `som`'s roles by membership, and learn to move in them (the paper's reference 11)."""

    defaults: ClassVar[Mapping[str, object]] = {
        "alpha": 0.03,
        "shared_table": True,
        "tie_break": "first",
    }
    budget: ClassVar[Mapping[str, int]] = {"episodes": 1000}

    @classmethod
    def make_codec(cls, seat: Seat[Arena], params: TabularParams) -> Codec[Arena]:
        return Roles(seat)
