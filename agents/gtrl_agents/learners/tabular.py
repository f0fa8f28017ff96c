"""SARSA, K-step SARSA(λ) and Q-learning: one learner, over any codec's states and actions."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from typing_extensions import TypeVar

from gtrl_agents.learners import schedules, tables
from gtrl_agents.learners.schedules import VISITS, Schedule, schedule, value_at
from gtrl_agents.learners.tables import Tables, sparse_row
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.codec import Codec, codec_for
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config, choice, flag, real, whole
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player, W, check_alike
from gtrl_envs.play.strategy import Kind

TIE_RULES = ("random", "first", "last", "keep")
RANDOM, FIRST, LAST, KEEP = range(4)
#: Below this `exp` gives exactly 0, but is slow about it.
UNDERFLOW = -746.0


class TabularParams(Config):
    aliases: ClassVar[Mapping[str, str]] = {"step_size": "alpha"}

    alpha: Schedule = schedule(0.1, "(0, 1]", "Step size α; also called `step_size`.", visits=True)
    alpha_down: float | None = real(None, "[0, 1]", "Step size for bad news, if not α.")
    gamma: float = real(0.9, "[0, 1]", "Discount γ.")
    n_steps: int = whole(1, 1, 1000, "K, the rewards in a SARSA return.")
    trace_decay: float = real(0.85, "[0, 1]", "λ, which weighs the longer of those returns.")
    switch_after: int | None = whole(None, 1, 10**15, "The round from which K is 1.")
    selection: str = choice("epsilon_greedy", ("epsilon_greedy", "boltzmann"), "How to explore.")
    epsilon: Schedule = schedule(0.1, "[0, 1]", "Chance ε of a uniform action while learning.")
    temperature: Schedule = schedule(1.0, "(0, inf)", "Boltzmann's τ.")
    test_epsilon: float = real(0.0, "[0, 1]", "Chance of a uniform action once frozen.")
    tie_break: str = choice(
        "random",
        TIE_RULES,
        "Which of the best actions; `keep` changes least, then takes the first.",
    )
    random_start: bool = flag(False, "Draw the very first action uniformly.")
    initial_q: float = real(0.0, "(-inf, inf)", "The value of an untried action.")
    shared_table: bool = flag(False, "One table for all agents, updated in their order.")
    table: str = choice("auto", ("auto", "dense", "sparse"), "Storage; it changes no result.")
    online: bool = flag(False, "Go on learning as an opponent and under evaluation.")

    def unused(self) -> Mapping[str, str]:
        boltzmann = self.selection == "boltzmann"
        unused = {"epsilon" if boltzmann else "temperature": f"with selection={self.selection!r}"}
        if self.n_steps == 1:
            unused |= dict.fromkeys(["trace_decay", "switch_after"], "unless n_steps is above 1")
        return unused


P = TypeVar("P", bound=TabularParams, default=TabularParams)


class Tabular(Player[W, P]):
    """Each learner keeps a window of its latest moves, and updates the oldest once K have paid.

    Kernels number the learners by `k`; `self.codec.learners[k]` is the agent.
    """

    Params: ClassVar[type[TabularParams]] = TabularParams
    memory: Tables
    budget: ClassVar[Mapping[str, int]] = {"steps": 100_000}
    #: Bootstrap from the best next action (Q-learning), not from the one chosen (SARSA).
    off_policy: ClassVar[bool] = False
    #: Whether one learner chooses for all the seat's agents.
    joint: ClassVar[bool] = False

    @classmethod
    def make_codec(cls, seat: Seat[W], params: P) -> Codec[W]:
        return codec_for(seat, joint=cls.joint)

    @classmethod
    def shape(cls, seat: Seat[W], params: P) -> dict[str, object]:
        codec = cls.make_codec(seat, params)
        return {"states": codec.n_states, "actions": codec.n_actions}

    @classmethod
    def new_memory(cls, seat: Seat[W], params: P) -> dict[str, Array]:
        codec = cls.make_codec(seat, params)
        n_tables = 1 if params.shared_table or len(codec.learners) == 1 else seat.role.count
        size = n_tables, codec.n_states, codec.n_actions
        return tables.allocate(*size, params.table, params.initial_q, params.alpha == "visits")

    @classmethod
    def check_memory(cls, seat: Seat[W], params: P, arrays: Mapping[str, Array]) -> None:
        codec, blank = cls.make_codec(seat, params), cls.new_memory(seat, params)
        own = {name: rows for name, rows in arrays.items() if name in tables.NAMES}
        tables.check(own, codec.n_states, codec.n_actions, params.alpha == "visits")
        check_alike(*({k: a for k, a in each.items() if k not in own} for each in (arrays, blank)))

    def check_episode(self) -> None:
        n_rows, n_actions = self.memory.q.shape[2], self.codec.n_actions
        limits = {"row": n_rows, "visited": n_rows, "planned": n_actions, "actions": n_actions}
        for name, limit in (limits | {"n_pending": self.n_steps + 1}).items():
            if not 0 <= np.min(getattr(self, name)) <= np.max(getattr(self, name)) < limit:
                raise ValueError(f"{name} lies outside the table")

    def tie_rule(self, params: P) -> int:
        return TIE_RULES.index(params.tie_break)

    def setup(self, seat: Seat[W], params: P) -> None:
        if self.off_policy and params.n_steps > 1:
            raise ValueError(f"n_steps must be 1 for Q-learning, got {params.n_steps}")
        self.codec = self.make_codec(seat, params)
        self.reads_world = self.codec.reads_world
        n, n_tables = len(self.codec.learners), self.memory.q.shape[1]
        if n_tables not in (1, seat.role.count):
            raise ValueError(
                f"the agent has tables for {n_tables} agents, but this game has {seat.role.count}"
            )
        self.table_of = (self.codec.learners * (n_tables > 1)).astype(np.uint32)
        self.sparse = bool(self.memory.used.size)
        self.spare_rows = 4 * (n if n_tables == 1 else 1)
        self.bootstraps_greedily = self.off_policy
        self.alpha, self.epsilon = schedules.pack(params.alpha), schedules.pack(params.epsilon)
        self.temperature = schedules.pack(params.temperature)
        self.alpha_down = -1.0 if params.alpha_down is None else params.alpha_down
        self.gamma, self.trace_decay = params.gamma, params.trace_decay
        self.n_steps, self.switch_after = params.n_steps, params.switch_after or 2**62
        self.boltzmann = params.selection == "boltzmann" and self.learning
        self.test_epsilon, self.random_start = params.test_epsilon, params.random_start
        self.ties = self.tie_rule(params)

        self.row = self.each(n, np.uint32)  # the table row of the present state
        self.planned = self.each(n, np.uint32)  # SARSA's next action, chosen before its last update
        self.starting = self.each(dtype=bool)
        self.crowded = self.each(dtype=bool)
        self.exploration = self.each()  # this round's ε, or τ
        self.n_pending = self.each(dtype=int)  # moves in the window, the same for every learner
        self.visited = self.each((n, self.n_steps + 1), np.uint32)
        self.actions = self.each((n, self.n_steps + 1), np.uint32)
        self.rewards = self.each((n, self.n_steps))
        if self.learning:
            self.prepare()

    def prepare(self) -> None:
        if self.learning:
            tables.make_room(self.memory, self.spare_rows)
            self.crowded = False

    @inlined
    def ready(self, world: W) -> bool:
        return not self.crowded

    def remembers(self) -> bool:
        return False

    @inlined
    def begin(self, world: W) -> None:
        self.starting = True
        self.n_pending = 0

    @inlined
    def act(self, world: W) -> None:
        fresh = self.starting or not self.learning
        if fresh:
            self.look(world)
        if fresh or self.bootstraps_greedily:
            for k in range(len(self.row)):
                self.planned[k] = self.choose(world, k)
        latest = np.uint32(self.n_pending)
        for k in range(len(self.row)):
            self.codec.decode(world, self.codec.learners[k], self.planned[k])
            self.visited[k, latest], self.actions[k, latest] = self.row[k], self.planned[k]
        self.starting = False

    @inlined
    def learn(self, world: W, terminated: bool, truncated: bool) -> None:
        if not self.learning:
            return
        t = self.tick()
        alpha = value_at(self.alpha, t)
        n = self.n_pending + 1
        horizon = self.n_steps if t + 1 < self.switch_after else 1
        n_due = n if terminated or truncated else max(n + 1 - horizon, 0)
        if not terminated:
            self.look(world)
        if n == n_due == 1 and not terminated:  # as constants they remove the inner loops
            self.digest(world, 1, 1, False, alpha)
        else:
            self.digest(world, n, n_due, terminated, alpha)
        self.n_pending = n - n_due

    @inlined
    def digest(self, world: W, n: int, n_due: int, terminated: bool, alpha: float) -> None:
        """Add the round to windows of `n` moves, then update and drop the oldest `n_due`."""
        for k in range(len(self.row)):
            self.rewards[k, n - 1] = self.reward(world, k)
            if not terminated:
                greedy = self.bootstraps_greedily
                self.planned[k] = self.best(world, k, FIRST) if greedy else self.choose(world, k)
            self.visited[k, n], self.actions[k, n] = self.row[k], self.planned[k]
            for move in range(n_due):
                self.update(k, move, self.lambda_return(k, move, n, terminated), alpha)
            for move in range(n - n_due if n_due else 0):
                self.visited[k, move] = self.visited[k, move + n_due]
                self.actions[k, move] = self.actions[k, move + n_due]
                self.rewards[k, move] = self.rewards[k, move + n_due]

    @inlined
    def tick(self) -> int:
        """The number of the round just played, which the clocks then move past."""
        t = int(self.memory.clock[self.table_of[0]])
        for table in self.table_of:
            self.memory.clock[table] = t + 1
        return t

    @inlined
    def reward(self, world: W, k: int) -> float:
        return self.codec.reward(world, self.codec.learners[k])

    @inlined
    def lambda_return(self, k: int, move: int, n: int, terminated: bool) -> float:
        """G ← r + γ((1 − λ)·Q(s′, a′) + λG), from the window's end back to `move`."""
        q = self.memory.q[self.table_of[k]]
        last = 0.0 if terminated else q[self.visited[k, n], self.actions[k, n]]
        target = self.rewards[k, n - 1] + self.gamma * last
        for i in range(n - 2, move - 1, -1):
            successor = q[self.visited[k, i + 1], self.actions[k, i + 1]]
            known = self.rewards[k, i] + self.gamma * (1 - self.trace_decay) * successor
            target = known + self.gamma * self.trace_decay * target
        return float(target)

    @inlined
    def update(self, k: int, move: int, target: float, alpha: float) -> None:
        cell = self.table_of[k], self.visited[k, move], self.actions[k, move]
        if self.alpha[0] == VISITS:
            self.memory.visits[cell] += 1
            alpha = 1.0 / self.memory.visits[cell]
        error = target - self.memory.q[cell]
        self.memory.q[cell] += (self.alpha_down if error < 0 <= self.alpha_down else alpha) * error

    @inlined
    def look(self, world: W) -> None:
        """Find each learner's row, and set this round's exploration."""
        for k in range(len(self.row)):
            row = self.codec.encode(world, self.codec.learners[k])
            if not 0 <= row < self.codec.n_states:
                raise ValueError("an observation lies outside its space, so it has no table row")
            if self.sparse:
                table = self.table_of[k]
                row = sparse_row(self.memory, table, row, self.learning)
                if self.learning and row + self.spare_rows >= self.memory.q.shape[1]:
                    self.crowded = True
            self.row[k] = row
        t = self.memory.clock[self.table_of[0]]
        if not self.learning:
            self.exploration = self.test_epsilon
        elif t == 0 and self.random_start:
            self.exploration = math.inf
        else:
            self.exploration = value_at(self.temperature if self.boltzmann else self.epsilon, t)
        self.deliberate(world)

    @inlined
    def deliberate(self, world: W) -> None:
        """For selection rules under which learners confer before any of them chooses."""

    @inlined
    def worth(self, k: int, action: int) -> float:
        """What selection makes of an action."""
        return float(self.memory.q[self.table_of[k], self.row[k], action])

    @inlined
    def choose(self, world: W, k: int) -> int:
        if self.boltzmann:
            return self.softmax(world, k)
        if self.stream.uniform() >= self.exploration:
            return self.best(world, k, self.ties)
        while True:
            action = self.stream.below(self.codec.n_actions)
            if self.codec.allowed(world, self.codec.learners[k], action):
                return action

    @inlined
    def best(self, world: W, k: int, ties: int) -> int:
        codec, i = self.codec, self.codec.learners[k]
        top = self.worth(k, 0)  # read even if masked, so that the row is found before the loop
        best, top, n_tied = 0, top if codec.allowed(world, i, 0) else -math.inf, 1
        for action in range(1, codec.count_actions()):
            worth = self.worth(k, action) if codec.allowed(world, i, action) else -math.inf
            better = worth > top  # arithmetic, as branches here would be mispredicted
            n_tied = n_tied * (not better) + (worth >= top)
            best += better * (action - best)
            top = max(top, worth)
        return best if n_tied == 1 or ties == FIRST else self.untie(world, k, best, n_tied, ties)

    @kernel
    def untie(self, world: W, k: int, first: int, n_tied: int, ties: int) -> int:
        codec, i = self.codec, self.codec.learners[k]
        skips = self.stream.below(n_tied) if ties == RANDOM else n_tied
        best, top = first, self.worth(k, first)
        for action in range(first + 1, codec.n_actions):
            if skips and self.worth(k, action) == top and codec.allowed(world, i, action):
                skips -= 1
                if ties != KEEP or codec.change(world, i, action) < codec.change(world, i, best):
                    best = action
        return best

    @kernel
    def softmax(self, world: W, k: int) -> int:
        """Draw with p ∝ exp(Q/τ). Weights are relative to the best, so none can overflow."""
        chosen = self.best(world, k, FIRST)
        top, total = self.worth(k, chosen), 0.0
        for action in range(self.codec.count_actions()):
            if self.codec.allowed(world, self.codec.learners[k], action):
                exponent = (self.worth(k, action) - top) / self.exploration
                weight = 0.0 if exponent < UNDERFLOW else np.exp(exponent)
                total += weight
                if self.stream.uniform() * total < weight:
                    chosen = action
        return chosen


class Sarsa(Tabular):
    """One-step SARSA."""


class SarsaLambda(Tabular):
    """K-step SARSA(λ)."""

    defaults: ClassVar[Mapping[str, object]] = {"n_steps": 5}


class SarsaBoltzmann(Tabular):
    """SARSA that explores by a softmax over its values."""

    defaults: ClassVar[Mapping[str, object]] = {"selection": "boltzmann"}


class QLearning(Tabular[W, P]):
    """Q-learning (Watkins, 1989)."""

    off_policy = True


#: Available in every game and environment that a table can describe.
LEARNERS: dict[str, Kind] = {
    "sarsa": Sarsa,
    "sarsa_lambda": SarsaLambda,
    "sarsa_boltzmann": SarsaBoltzmann,
    "q_learning": QLearning,
}
