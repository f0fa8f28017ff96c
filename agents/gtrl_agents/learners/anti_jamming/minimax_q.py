"""A user that learns a mixed strategy, so that a jammer gains nothing from knowing it."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from gtrl_baselines.anti_jamming import model
from gtrl_baselines.anti_jamming.matrix_game import MatrixGame
from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.anti_jamming.rules import FREE, Band
from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.codec import Codec, Digits
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config, flag, real, whole
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Memory, Player

MAX_CELLS = 2**20
#: The most that a slot pays. Assuming it of the untried leads the learner to try them.
UNTRIED = 1.0


class MinimaxQParams(Config):
    gamma: float = real(0.99, "[0, 1)", "Discount γ.")
    epsilon: float = real(0.2, "[0, 1]", "Chance ε of a uniform action while learning.")
    solve_every: int = whole(500, 1, 10**9, "Free slots between solutions of the matrix games.")
    online: bool = flag(False, "Go on learning as an opponent and under evaluation.")


class Experience(Memory):
    """One run's memory. A state is the user's last channels, and a move is the jammer's action."""

    rewards: Floats  # (states, actions, moves): the mean of those seen
    visits: Ints  # (states, actions, moves)
    values: Floats  # (states,)
    policy: Floats  # (states, actions): the chance of each
    clock: Ints  # (1,): free slots learned from


def _sizes(config: AntiJammingConfig) -> tuple[int, int, int]:
    """The numbers of states, actions and moves, in a game that suits the learner."""
    if config.n_links > 1:
        raise ValueError(
            f"minimax_q plays one against one, so n_links must be 1, got {config.n_links}"
        )
    if config.observation != "markov":
        raise ValueError(
            "minimax_q must see the jammer's action and its own channel, so observation must be "
            f"'markov', got {config.observation!r}"
        )
    sizes = *model.sizes(config), config.jammer_actions
    model.check_entries("minimax_q's table", math.prod(sizes), MAX_CELLS)
    return sizes


class MinimaxQ(Player[Band, MinimaxQParams]):
    """Minimax-Q: learns a mixed strategy that is safe against every jammer's move it has seen.

    The user's action alone decides the next state, so Q(s, a, d) = R(s, a, d) + γ·V(a) is kept as
    its two parts. A cell that is seldom visited then never holds a stale V.
    """

    Params = MinimaxQParams
    memory: Experience
    budget: ClassVar[Mapping[str, int]] = {"steps": 200_000}
    training_opponent = "random"  # which shows it every move

    @classmethod
    def shape(cls, seat: Seat[Band], params: MinimaxQParams) -> dict[str, object]:
        return dict(zip(("states", "actions", "moves"), _sizes(seat.world.config), strict=True))

    @classmethod
    def new_memory(cls, seat: Seat[Band], params: MinimaxQParams) -> dict[str, Array]:
        n_states, n_actions, _ = cells = _sizes(seat.world.config)
        return {
            "rewards": np.full(cells, UNTRIED),
            "visits": np.zeros(cells, np.int64),
            "values": np.zeros(n_states),
            "policy": np.full((n_states, n_actions), 1 / n_actions),
            "clock": np.zeros(1, np.int64),
        }

    def setup(self, seat: Seat[Band], params: MinimaxQParams) -> None:
        config = seat.world.config
        n_states, n_actions, n_moves = _sizes(config)
        self.reads_world = False
        own = FREE + 1 + 2 * config.beams
        self.moves: Codec[Band] = Digits(seat, list(range(FREE + 1, own)))
        self.states: Codec[Band] = Digits(seat, list(range(own, own + config.n_users)))
        self.successor = model.successors(config)
        self.gamma, self.solve_every = params.gamma, params.solve_every
        self.epsilon = params.epsilon if self.learning else 0.0
        self.stage = MatrixGame(len(self), n_actions * self.learning, n_moves * self.learning)
        self.new_values = self.each(n_states)

        # The slot being played.
        self.free = self.each(dtype=bool)
        self.state, self.action = self.each(dtype=int), self.each(dtype=int)

    @kernel
    def act(self, world: Band) -> None:
        self.free = self.team.observation[0, FREE] != 0
        self.state = _read(self.states, world)
        if self.stream.uniform() < self.epsilon:
            self.action = self.stream.below(len(self.successor))
        else:
            self.action = self.draw(self.memory.policy[self.state])
        self.team.action[0, 0] = self.action

    @inlined
    def draw(self, chances: Floats) -> int:
        action, left = 0, self.stream.uniform() - chances[0]
        while left >= 0 and action + 1 < len(chances):
            action += 1
            left -= chances[action]
        return action

    @kernel
    def learn(self, world: Band, terminated: bool, truncated: bool) -> None:
        if not (self.learning and self.free):  # an occupied slot pays and changes nothing
            return
        memory, cell = self.memory, (self.state, self.action, _read(self.moves, world))
        memory.visits[cell] += 1
        memory.rewards[cell] += (self.team.reward[0] - memory.rewards[cell]) / memory.visits[cell]
        memory.clock[0] += 1
        if memory.clock[0] % self.solve_every == 0:
            self.solve()

    @kernel
    def solve(self) -> None:
        """One step of Shapley's iteration. All values move at once, to stay comparable."""
        memory, payoffs = self.memory, self.stage.payoffs
        for state in range(len(memory.values)):
            for action in range(len(self.successor)):
                ahead = self.gamma * memory.values[self.successor[action]]
                for move in range(payoffs.shape[1]):
                    payoffs[action, move] = memory.rewards[state, action, move] + ahead
            self.new_values[state] = self.stage.solve(memory.policy[state])
        for state in range(len(memory.values)):
            memory.values[state] = self.new_values[state]


@inlined
def _read(codec: Codec[Band], world: Band) -> int:
    number = codec.encode(world, 0)
    if not 0 <= number < codec.n_states:
        raise ValueError("an observation lies outside its space, so it has no table row")
    return number
