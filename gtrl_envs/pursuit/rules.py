"""The order of a step: move, capture, auction, pay, observe."""

import math

import numpy as np

from gtrl_envs.core.compiler import entry, inlined, kernel, nonnegative
from gtrl_envs.core.config import table
from gtrl_envs.core.game import Options, Team
from gtrl_envs.jit.lanes import scratch
from gtrl_envs.pursuit.arena import IDLE, Arena, Info
from gtrl_envs.pursuit.capture import encircles, survey, weigh_teams
from gtrl_envs.pursuit.geometry import (
    BODY,
    COMPASS,
    HEADINGS,
    RADIUS,
    UX,
    UY,
    nearest_heading,
    norm,
)
from gtrl_envs.pursuit.layout import lay_out
from gtrl_envs.pursuit.manager import PERIOD, assign
from gtrl_envs.pursuit.motion import advance, list_close_pairs, stop_at_contacts, stop_at_scenery
from gtrl_envs.pursuit.senses import sense
from gtrl_envs.pursuit.steering import speed_law
from gtrl_envs.pursuit.terrain import clearances


class Chase(Arena):
    def reconfigured(self) -> None:
        if self.boost.size:
            _renew_speeds(self)

    def set_start(self, options: Options) -> None:
        start = np.zeros((0, 2))
        if options.get("positions") is not None:
            shape = (self.n_pursuers + self.n_evaders, 2)
            start = table("positions", options["positions"], shape, RADIUS, self.size - RADIUS)
            from scipy.spatial import KDTree

            distances, nearest = KDTree(start).query(start, 2)
            for i, j in np.sort(nearest[distances[:, 1] < BODY - 1e-7]):
                raise ValueError(f"positions {i} and {j} overlap: centres must be {BODY:g} apart")
            for i in np.flatnonzero(clearances(self.terrain.obstacles, self.size, start) < -1e-7):
                raise ValueError(f"positions: row {i} overlaps an obstacle")
        self.start = start

    @kernel
    def reset(self) -> None:
        lay_out(self)
        for i in range(len(self.alive)):
            self.velocity[i, 0] = self.velocity[i, 1] = 0.0
            self.heading[i], self.frame[i] = self.nature.below(HEADINGS), 0
            self.alive[i] = True
        for p in range(self.n_pursuers):
            self.energy[p] = self.full_energy[p]
        self.boost[:], self.touched[:], self.n_alive = 1.0, False, self.n_evaders
        self.take_stock()
        self.form_teams()
        weigh_teams(self)

    @kernel
    def step(self) -> None:
        for p in range(self.n_pursuers):
            self.intend(p, self.pursuer, p, self.full_step(p), self.energy[p])
        for e in range(self.n_evaders):
            i = self.n_pursuers + e
            self.intend(i, self.evader, e, self.evader_step() * self.alive[i], math.inf)
        self.move()
        for p in range(self.n_pursuers if self.full_energy[0] < math.inf else 0):
            self.energy[p] = max(
                self.energy[p] - norm(self.velocity[p, 0], self.velocity[p, 1]), 0.0
            )
        self.take_stock()
        weigh_teams(self)
        n_captured = self.capture()
        self.terminated = self.n_alive == 0
        if not self.terminated and (n_captured or (self.t + 1) % PERIOD == 0):
            self.form_teams()
            weigh_teams(self)
        self.pay(n_captured)

    @inlined
    def intend(self, i: int, team: Team, member: int, full_step: float, energy: float) -> None:
        """Turn an action, which is in the agent's frame, into a stride in the world's."""
        frame = self.frame[i]
        if self.continuous:
            ax, ay = team.action[member, 0], team.action[member, 1]
            cos, sin, pace = COMPASS[UX, frame], COMPASS[UY, frame], norm(ax, ay)
            per_pace = 1 / pace if pace > 0 else 0.0
            ux, uy = (ax * cos - ay * sin) * per_pace, (ax * sin + ay * cos) * per_pace
            heading = nearest_heading(ux, uy)
        else:
            level, turn = divmod(nonnegative(team.choice(member) + HEADINGS - 1), HEADINGS)
            heading, pace = nonnegative(frame + turn) % HEADINGS, level / self.speed_levels
            ux, uy = COMPASS[UX, heading], COMPASS[UY, heading]
        length = min(min(pace, 1.0) * full_step, energy)
        self.stride[i, 0], self.stride[i, 1] = ux * length, uy * length
        self.heading[i] = heading if length > 0 else self.heading[i]

    @kernel
    def move(self) -> None:
        stop_at_scenery(self)
        self.collide()
        advance(self)

    @inlined
    def collide(self) -> None:
        n_pairs = list_close_pairs(self)
        if n_pairs:
            stop_at_contacts(self, range(len(self.alive)), n_pairs)

    @inlined
    def form_teams(self) -> None:
        assign(self)

    @kernel
    def take_stock(self) -> None:
        """Measure the distances between agents, and survey each evader."""
        position = self.position
        for i in range(len(position)):
            for j in range(i):
                apart = norm(position[i, 0] - position[j, 0], position[i, 1] - position[j, 1])
                self.distance[i, j] = self.distance[j, i] = apart
        self.survey_evaders()

    @inlined
    def survey_evaders(self) -> None:
        for e in range(self.n_evaders):
            if self.alive[self.n_pursuers + e]:
                survey(self, e, scratch(HEADINGS, COMPASS))

    @inlined
    def capture(self) -> int:
        """Remove the evaders that are captured, start their rewards at −1, and count them."""
        n_captured = 0
        for e in range(self.n_evaders):
            i = self.n_pursuers + e
            captured = self.alive[i] and self.is_captured(e)
            self.evader.reward[e] = -int(captured)
            self.alive[i] &= not captured
            n_captured += captured
        self.n_alive -= n_captured
        return n_captured

    @inlined
    def is_captured(self, e: int) -> bool:
        i = self.n_pursuers + e
        if len(self.touched):
            return bool(self.touched[e])
        reach = BODY + self.escape_length
        if self.blocked[e] == HEADINGS and self.apart(i, self.nearest_opponent(i)) < reach:
            return True
        # A ring of three blocks every heading, so needs no test of its own.
        return self.n_pursuers > 3 and self.is_ringed(e)

    @kernel
    def is_ringed(self, e: int) -> bool:
        self.parity[:] = -1
        for root in range(self.n_pursuers):
            if self.parity[root] < 0 and encircles(self, self.n_pursuers + e, root):
                return True
        return False

    @inlined
    def pay(self, n_captured: int) -> None:
        """Shaping is U − 1 rather than U, which would pay pursuers for stalling."""
        for e in range(self.n_evaders):
            was_at_large = self.alive[self.n_pursuers + e] | (self.evader.reward[e] < 0)
            self.evader.reward[e] += self.shaping * (1 - self.payoff[e]) * was_at_large
        for p in range(self.n_pursuers):
            payoff = 0.0 if self.target[p] == IDLE else self.payoff[self.target[p]]
            self.pursuer.reward[p] = self.shaping * (payoff - 1) + n_captured

    @kernel
    def observe(self) -> None:
        self.perceive(self.pursuer, 0, self.n_pursuers)
        self.perceive(self.evader, self.n_pursuers, self.n_evaders)
        self.set_speeds()  # the force needs this step's clearances

    @inlined
    def set_speeds(self) -> None:
        for p in range(len(self.boost) if self.t else 0):
            self.boost[p] = speed_law(self, p)

    @inlined
    def perceive(self, team: Team[Info], first: int, n_members: int) -> None:
        """Fill the observations and infos of a role, whose agents start at `first`."""
        for member in range(n_members):
            i = nonnegative(first + member)
            if self.alive[i]:
                sense(self, i, team.observation[member])
            else:
                team.observation[member, :] = 0.0
            self.inform(team, member, i)

    @inlined
    def inform(self, team: Team[Info], member: int, i: int) -> None:
        """Tell a pursuer how things stand for its target, and an evader for itself."""
        if i < self.n_pursuers:
            e, target, captured = self.target[i], self.target[i], self.n_evaders - self.n_alive
        else:
            e, target, captured = member, self.nearest_opponent(i), int(not self.alive[i])
        info, known = team.info, e != IDLE
        info.target[member], info.captured[member] = target, captured
        info.kd[member], info.kc[member] = self.kd[e] * known, self.kc[e] * known
        info.kv[member], info.blocked[member] = self.kv[e] * known, self.blocked[e] * known

    @kernel
    def write_state(self) -> None:
        state, agents = self.state, len(self.alive)
        for i in range(agents):
            for axis in range(2):
                state[2 * i + axis] = (2 * self.position[i, axis] / self.size - 1) * self.alive[i]
                pace = self.velocity[i, axis] / self.longest_step  # `configure` may have cut this
                state[2 * (agents + i) + axis] = min(max(pace, -1.0), 1.0) * self.alive[i]
            state[4 * agents + i] = self.alive[i]
        for p in range(self.n_pursuers):
            state[5 * agents + p] = self.target[p] / self.n_evaders
        first = 5 * agents + self.n_pursuers
        for o in range(self.obstacles.shape[1]):
            for row in range(5):
                state[first + 5 * o + row] = min(max(self.obstacles[row, o] / self.size, -1.0), 1.0)
        state[-1] = min(self.t / self.max_cycles, 1.0)

    @kernel
    def measure(self) -> None:
        self.metrics[0] = self.terminated


@entry
def _renew_speeds(chases: Chase) -> None:
    for w in range(chases.n_worlds):
        chases[w].set_speeds()
