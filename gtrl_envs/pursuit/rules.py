"""The order of a step: move, capture, pay, auction, observe."""

import math

import numpy as np

from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.core.config import table
from gtrl_envs.core.game import Options, Team
from gtrl_envs.jit.lanes import scratch
from gtrl_envs.pursuit.arena import Arena, Info
from gtrl_envs.pursuit.capture import is_captured, survey, weigh_teams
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
from gtrl_envs.pursuit.manager import IDLE, PERIOD, form_teams, nearest_opponent
from gtrl_envs.pursuit.motion import move
from gtrl_envs.pursuit.senses import sense
from gtrl_envs.pursuit.terrain import clearances


class Chase(Arena):
    def set_start(self, options: Options) -> None:
        start = np.zeros((0, 2))
        if options.get("positions") is not None:
            shape = (self.n_pursuers + self.n_evaders, 2)
            start = table("positions", options["positions"], shape, RADIUS, self.size - RADIUS)
            apart = np.linalg.norm(start[:, None] - start, axis=-1) + BODY * np.eye(len(start))
            for i, j in np.argwhere(apart < BODY - 1e-7):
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
        self.n_alive = self.n_evaders
        self.take_stock()
        form_teams(self)
        weigh_teams(self)

    @kernel
    def step(self) -> None:
        for p in range(self.n_pursuers):
            self.intend(p, self.pursuer, p, self.pursuer_step, self.energy[p])
        for e in range(self.n_evaders):
            i = self.n_pursuers + e
            self.intend(i, self.evader, e, self.evader_step * self.alive[i], math.inf)
        move(self)
        for p in range(self.n_pursuers if self.full_energy[0] < math.inf else 0):
            self.energy[p] = max(
                self.energy[p] - norm(self.velocity[p, 0], self.velocity[p, 1]), 0.0
            )
        self.take_stock()
        weigh_teams(self)
        n_captured = self.pay()
        self.terminated = self.n_alive == 0
        if not self.terminated and (n_captured or (self.t + 1) % PERIOD == 0):
            form_teams(self)
            weigh_teams(self)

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
    def take_stock(self) -> None:
        """Measure the distances between agents, and survey each evader."""
        position = self.position
        for i in range(len(position)):
            for j in range(i):
                apart = norm(position[i, 0] - position[j, 0], position[i, 1] - position[j, 1])
                self.distance[i, j] = self.distance[j, i] = apart
        for e in range(self.n_evaders):
            if self.alive[self.n_pursuers + e]:
                survey(self, e, scratch(HEADINGS, COMPASS))

    @inlined
    def pay(self) -> int:
        """Write the rewards, remove the evaders that are captured, and count them.

        Shaping is U − 1 rather than U, which would pay pursuers for stalling.
        """
        n_captured = 0
        for e in range(self.n_evaders):
            i = self.n_pursuers + e
            captured = self.alive[i] and is_captured(self, e)
            self.evader.reward[e] = self.shaping * (1 - self.payoff[e]) * self.alive[i] - captured
            self.alive[i] &= not captured
            n_captured += captured
        for p in range(self.n_pursuers):
            payoff = 0.0 if self.target[p] == IDLE else self.payoff[self.target[p]]
            self.pursuer.reward[p] = self.shaping * (payoff - 1) + n_captured
        self.n_alive -= n_captured
        return n_captured

    @kernel
    def observe(self) -> None:
        for p in range(self.n_pursuers):
            sense(self, p, self.pursuer.observation[p])
            self.inform(
                self.pursuer, p, self.target[p], self.target[p], self.n_evaders - self.n_alive
            )
        for e in range(self.n_evaders):
            i = self.n_pursuers + e
            if self.alive[i]:
                sense(self, i, self.evader.observation[e])
            else:
                self.evader.observation[e, :] = 0.0
            self.inform(self.evader, e, e, nearest_opponent(self, i), int(not self.alive[i]))

    @inlined
    def inform(self, team: Team[Info], member: int, e: int, target: int, captured: int) -> None:
        """Tell an agent how things stand for evader `e`."""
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
                state[2 * (agents + i) + axis] = (
                    self.velocity[i, axis] / self.longest_step * self.alive[i]
                )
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
