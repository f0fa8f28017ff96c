"""Every node plays one action against all of its neighbours at once."""

from typing import NamedTuple

import numpy as np

from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import table
from gtrl_envs.core.game import Game, Options, Team, World
from gtrl_envs.jit.struct import Struct
from gtrl_envs.network_dilemma.config import DilemmaConfig
from gtrl_envs.network_dilemma.network import Network

COOPERATE, DEFECT = 0, 1
#: The columns of an observation: the node's last action, c and k.
ACTION, COOPERATORS, DEGREE = range(3)


class Outcomes(NamedTuple):
    """Node `i` with `c` cooperating partners finds its row at `first_row[i] + c`.

    Nodes of one degree share their rows, so there are few, and no round has to raise to a power.
    """

    first_row: Array  # (nodes,)
    payoff: Floats  # (rows, actions)
    reward: Floats  # (rows, actions)

    @classmethod
    def of(cls, config: DilemmaConfig, degree: Ints) -> "Outcomes":
        degrees = np.flatnonzero(np.bincount(degree))
        starts = np.cumsum(degrees + 1) - (degrees + 1)
        k = np.repeat(degrees, degrees + 1)[:, None]
        c = np.arange(len(k))[:, None] - np.repeat(starts, degrees + 1)[:, None]
        against_cooperator, against_defector = np.reshape(config.matrix, (2, 2)).T
        payoff = c * against_cooperator + (k - c) * against_defector
        reward = np.sign(payoff) * np.abs(payoff / np.maximum(k, 1)) ** config.exponent
        return cls(starts[np.searchsorted(degrees, degree)].astype(np.uint32), payoff, reward)


class NodeInfo(Struct):
    payoff: Floats  # (nodes,)


class PopulationInfo(Struct):
    cooperation_rate: float


class Population(World[DilemmaConfig]):
    """A node's partners are its neighbours and, under self-interaction, itself."""

    info: PopulationInfo
    node: Team[NodeInfo]

    def __init__(
        self, game: Game[DilemmaConfig], n_worlds: int, network: Network, outcomes: Outcomes
    ) -> None:
        super().__init__(game, n_worlds, cooperation_rate=float)
        self.node = self.team("node", payoff=float)
        self.n_nodes = n = network.n_nodes
        self.offsets, self.neighbours = network.offsets, network.neighbours
        self.network = network
        self.degree = network.degree + game.config.self_interaction  # k, the partners
        self.first_row, self.payoffs, self.rewards = outcomes
        self.self_interaction = int(game.config.self_interaction)
        self.initial_cooperation = game.config.initial_cooperation
        self.played = self.each(n, np.uint8)
        self.switched = self.each(n, bool)
        self.cooperators = self.each(n, np.uint32)  # c, the partners that cooperated
        self.mean_payoff = self.each()
        self.set_start({})

    def set_start(self, options: Options) -> None:
        given, shape = options.get("actions"), (self.n_nodes,)
        self.start = (
            np.zeros(0) if given is None else table("actions", given, shape, 0, 1, integers=True)
        )

    @inlined
    def payoff(self, i: int, action: int, cooperators: int) -> float:
        return float(self.payoffs[self.first_row[i] + cooperators, action])

    @inlined
    def settle(self, paying: bool) -> None:
        """Count each node's cooperating partners, and work out its payoff and any reward."""
        played, neighbours = self.played, self.neighbours
        n_defectors, total = 0, 0.0
        for i in range(self.n_nodes):
            cooperators = self.degree[i] - self.self_interaction * played[i]
            for edge in range(self.offsets[i], self.offsets[i + 1]):
                cooperators -= played[neighbours[edge]]
            self.cooperators[i] = cooperators
            outcome = self.first_row[i] + self.cooperators[i], played[i]
            self.node.info.payoff[i] = payoff = self.payoffs[outcome]
            if paying:
                self.node.reward[i] = self.rewards[outcome]
            n_defectors += played[i]
            total += payoff
        self.mean_payoff = total / self.n_nodes
        self.info.cooperation_rate = (self.n_nodes - n_defectors) / self.n_nodes

    @kernel
    def reset(self) -> None:
        for i in range(self.n_nodes):
            if len(self.start):
                self.played[i] = self.start[i]
            else:
                self.played[i] = self.nature.uniform() >= self.initial_cooperation
        self.switched[:] = False
        self.settle(False)

    @kernel
    def step(self) -> None:
        for i in range(self.n_nodes):
            action = self.node.choice(i)
            self.switched[i] = action != self.played[i]
            self.played[i] = action
        self.settle(True)

    @kernel
    def observe(self) -> None:
        observation = self.node.observation
        for i in range(self.n_nodes):
            observation[i, ACTION] = self.played[i]
            observation[i, COOPERATORS] = self.cooperators[i]
            observation[i, DEGREE] = self.degree[i]

    @kernel
    def write_state(self) -> None:
        for i in range(self.n_nodes):
            self.state[i] = self.played[i]
            self.state[self.n_nodes + i] = self.node.info.payoff[i]

    @kernel
    def measure(self) -> None:
        self.metrics[0] = self.info.cooperation_rate
        self.metrics[1] = self.mean_payoff
