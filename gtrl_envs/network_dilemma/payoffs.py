"""What nodes earn: from a 2×2 game with each partner, or from public goods in each group."""

from typing import NamedTuple

import numpy as np

from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.compiler import inlined
from gtrl_envs.core.game import Game
from gtrl_envs.network_dilemma.config import FACTOR, TEMPTATION, DilemmaConfig, Payoffs
from gtrl_envs.network_dilemma.network import Network
from gtrl_envs.network_dilemma.rules import DEFECT, Population


class Outcomes(NamedTuple):
    """Node `i` with `c` cooperating partners finds its row at `first_row[i] + c`.

    Nodes of one degree share their rows, so there are few, and no round has to raise to a power.
    """

    first_row: Array  # (nodes,)
    payoff: Floats  # (rows, actions)
    reward: Floats  # (rows, actions)

    @classmethod
    def of(cls, matrix: Payoffs, theta: float, degree: Ints) -> "Outcomes":
        degrees = np.flatnonzero(np.bincount(degree))
        starts = np.cumsum(degrees + 1) - (degrees + 1)
        k = np.repeat(degrees, degrees + 1)[:, None]
        c = np.arange(len(k))[:, None] - np.repeat(starts, degrees + 1)[:, None]
        against_cooperator, against_defector = np.reshape(matrix, (2, 2)).T
        payoff = c * against_cooperator + (k - c) * against_defector
        reward = np.sign(payoff) * np.abs(payoff / np.maximum(k, 1)) ** theta
        return cls(starts[np.searchsorted(degrees, degree)].astype(np.uint32), payoff, reward)


class Pairs(Population):
    """One 2×2 game with each partner."""

    def __init__(self, game: Game[DilemmaConfig], n_worlds: int, network: Network) -> None:
        super().__init__(game, n_worlds, network)
        matrix, self.theta = self.tabulated(), game.config.exponent
        self.first_row, self.payoffs, self.rewards = Outcomes.of(matrix, self.theta, self.degree)
        self.pay_range = max(matrix) - min(matrix)

    def tabulated(self) -> Payoffs:
        return self.config.matrix

    @inlined
    def cell(self, i: int, actions: Array, cooperators: Array) -> tuple[int, int]:
        return self.first_row[i] + cooperators[i], actions[i]

    @inlined
    def payoff(self, i: int, actions: Array, cooperators: Array) -> float:
        return float(self.payoffs[self.cell(i, actions, cooperators)])

    @inlined
    def pay(self) -> None:
        for i in range(self.n_nodes):
            self.node.reward[i] = self.rewards[self.cell(i, self.played, self.cooperators)]

    @inlined
    def stake(self, i: int) -> float:
        return float(self.pay_range * self.degree[i])


class VaryingPairs(Pairs):
    """Each world has its own b. All that a defector earns is b times what the tables give at 1."""

    def tabulated(self) -> Payoffs:
        return 1.0, 0.0, 1.0, 0.0

    @inlined
    def payoff(self, i: int, actions: Array, cooperators: Array) -> float:
        scale = self.settings.value[TEMPTATION] if actions[i] == DEFECT else 1.0
        return float(scale * self.payoffs[self.cell(i, actions, cooperators)])

    @inlined
    def pay(self) -> None:
        scale = self.settings.value[TEMPTATION] ** self.theta
        for i in range(self.n_nodes):
            reward = self.rewards[self.cell(i, self.played, self.cooperators)]
            self.node.reward[i] = reward * (scale if self.played[i] == DEFECT else 1.0)

    @inlined
    def stake(self, i: int) -> float:
        return float(self.settings.value[TEMPTATION] * self.degree[i])


class Groups(Population):
    """Public goods. Each node and its neighbours are a group, so a node belongs to k + 1.

    A cooperator puts 1 into each of its groups. The pot grows r-fold, and is shared out evenly.
    """

    def __init__(self, game: Game[DilemmaConfig], n_worlds: int, network: Network) -> None:
        super().__init__(game, n_worlds, network)
        self.theta = game.config.exponent

    @inlined
    def giving(self, centre: int, actions: Array, cooperators: Array) -> float:
        """The share of a group's members that cooperate."""
        return float((cooperators[centre] + 1.0 - actions[centre]) / (self.degree[centre] + 1))

    @inlined
    def payoff(self, i: int, actions: Array, cooperators: Array) -> float:
        shares = self.giving(i, actions, cooperators)
        for arc in range(self.wiring.offsets[i], self.wiring.offsets[i + 1]):
            shares += self.giving(self.wiring.neighbours[arc], actions, cooperators)
        cost = (1.0 - actions[i]) * (self.degree[i] + 1)
        return float(self.settings.value[FACTOR] * shares - cost)

    @inlined
    def pay(self) -> None:
        for i in range(self.n_nodes):
            mean = self.node.info.payoff[i] / (self.degree[i] + 1)
            self.node.reward[i] = (
                mean if self.theta == 1 else np.sign(mean) * abs(mean) ** self.theta
            )

    @inlined
    def stake(self, i: int) -> float:
        return float((self.settings.value[FACTOR] + 1) * (self.degree[i] + 1))
