"""The dilemma's learners: SARSA with ε-greedy (ES), Boltzmann (BS) and max-plus (MS) selection."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from typing_extensions import TypeVar

from gtrl_agents.learners.max_plus import MaxPlus
from gtrl_agents.learners.schedules import value_at
from gtrl_agents.learners.tables import Tables
from gtrl_agents.learners.tabular import FIRST, LAST, RANDOM, Tabular, TabularParams
from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.codec import Codec
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import choice, whole
from gtrl_envs.core.game import Seat
from gtrl_envs.network_dilemma.codecs import STATES, Recall
from gtrl_envs.network_dilemma.rules import Population

TIES = {"random": RANDOM, "cooperate": FIRST, "defect": LAST}


class NodeParams(TabularParams):
    state: str = choice(
        "own",
        STATES,
        "What a node recalls of the last round: its own action, nothing, c, or both.",
        "reconstructed",
    )
    tie_break: str = choice(
        "random", tuple(TIES), "What to do when both actions look as good.", "reconstructed"
    )


class MaxPlusParams(NodeParams):
    sweeps: int = whole(1, 1, 1000, "The most passes of messages, in and out, in a round.")


class SumParams(MaxPlusParams):
    def unused(self) -> Mapping[str, str]:
        return {**super().unused(), "sweeps": "over sums Q_i + Q_j, which one pass settles"}


class EdgeParams(MaxPlusParams):
    def check(self) -> None:
        super().check()
        if self.alpha == "visits" or self.alpha_down is not None:
            raise ValueError("edge tables take neither alpha='visits' nor alpha_down")
        if self.n_steps > 1 or self.shared_table:
            raise ValueError("edge tables need n_steps=1 and shared_table=False")


P = TypeVar("P", bound=NodeParams, default=NodeParams)


class NodeSarsa(Tabular[Population, P]):
    """ES: each node runs ε-greedy SARSA on a table of its own."""

    Params: ClassVar[type[NodeParams]] = NodeParams
    defaults: ClassVar[Mapping[str, object]] = {
        "gamma": 0.8,
        "epsilon": 0.04,
        "temperature": ("exponential", 5.0, 0.9999, 1e-8),
        "random_start": True,
    }
    budget: ClassVar[Mapping[str, int]] = {"steps": 1100}

    @classmethod
    def make_codec(cls, seat: Seat[Population], params: P) -> Codec[Population]:
        return Recall(seat, params.state)

    @classmethod
    def shape(cls, seat: Seat[Population], params: P) -> dict[str, object]:
        return {**super().shape(seat, params), "state": params.state}

    def tie_rule(self, params: P) -> int:
        return TIES[params.tie_break]


class NodeBoltzmann(NodeSarsa):
    """BS: SARSA that draws from a softmax whose temperature is 5·0.9999^t."""

    defaults: ClassVar[Mapping[str, object]] = {**NodeSarsa.defaults, "selection": "boltzmann"}


class NodeSarsaLambda(NodeSarsa):
    """K-step SARSA(λ), with the settings of ES."""

    defaults: ClassVar[Mapping[str, object]] = {**NodeSarsa.defaults, "n_steps": 5}


class NodeQLearning(NodeSarsa):
    """Q-learning, with the settings of ES."""

    off_policy = True


def edges_within(seat: Seat[Population]) -> Ints:
    """The edges between the seat's own nodes, which are numbered as in `seat.agents`."""
    number = np.full(seat.role.count, -1)
    number[seat.agents] = np.arange(len(seat.agents))
    edges: Ints = number[seat.world.network.edges()]
    return edges[(edges >= 0).all(axis=1)]


class NodeMaxPlus(NodeSarsa[MaxPlusParams]):
    """MS: SARSA that chooses by max-plus over Q_i + Q_j, which ranks actions just as ES does."""

    Params: ClassVar[type[MaxPlusParams]] = SumParams

    def setup(self, seat: Seat[Population], params: MaxPlusParams) -> None:
        super().setup(seat, params)
        edges, n = edges_within(seat), len(seat.agents)
        self.council = MaxPlus(len(self), n, edges, 2, params.sweeps)
        self.alone = np.bincount(edges.ravel(), minlength=n) == 0

    @inlined
    def own_worth(self, k: int, action: int) -> float:
        return float(self.memory.q[self.table_of[k], self.row[k], action])

    @inlined
    def edge_worth(self, edge: int, a_i: int, a_j: int) -> float:
        i, j = self.council.edges[edge, 0], self.council.edges[edge, 1]
        return self.own_worth(i, a_i) + self.own_worth(j, a_j)

    @kernel
    def deliberate(self, world: Population) -> None:
        tables = self.council.tables
        for edge in range(len(tables)):
            for a_i in range(2):
                for a_j in range(2):
                    tables[edge, a_i, a_j] = self.edge_worth(edge, a_i, a_j)
        self.council.propagate()

    @inlined
    def worth(self, k: int, action: int) -> float:
        return self.own_worth(k, action) if self.alone[k] else float(self.council.belief[k, action])


#: Kernels cannot call `super()`.
_learn_own_tables = Tabular[Population, MaxPlusParams].learn


class EdgeTables(Tables):
    edge_q: Floats  # (edges, 2, 2)


class EdgeMaxPlus(NodeMaxPlus):
    """Max-plus over one 2×2 table an edge, learned by SARSA from r_i/k_i + r_j/k_j.

    Here the messages carry something that a node does not know. Only a node with no neighbour in
    the seat acts on its own table.
    """

    Params = EdgeParams
    memory: EdgeTables
    defaults: ClassVar[Mapping[str, object]] = {**NodeSarsa.defaults, "sweeps": 4}

    @classmethod
    def new_memory(cls, seat: Seat[Population], params: MaxPlusParams) -> dict[str, Array]:
        edge_q = np.full((len(edges_within(seat)), 2, 2), params.initial_q)
        return {**super().new_memory(seat, params), "edge_q": edge_q}

    @classmethod
    def shape(cls, seat: Seat[Population], params: MaxPlusParams) -> dict[str, object]:
        graph = {"network": seat.world.network.describe(), "nodes": len(seat.agents)}
        return super().shape(seat, params) | graph

    def setup(self, seat: Seat[Population], params: MaxPlusParams) -> None:
        if seat.world.config.rewires:
            raise ValueError("edge tables need edges that last, so edge_turnover must be 0")
        super().setup(seat, params)
        self.played = self.each(len(seat.agents), np.uint8)
        self.share = self.each(len(seat.agents))  # r/k, what a node brings to each of its edges

    @inlined
    def edge_worth(self, edge: int, a_i: int, a_j: int) -> float:
        return float(self.memory.edge_q[edge, a_i, a_j])

    @kernel
    def learn(self, world: Population, terminated: bool, truncated: bool) -> None:
        if not self.learning:
            return
        alpha = value_at(self.alpha, self.memory.clock[self.table_of[0]])
        for k in range(len(self.agents)):
            self.played[k] = self.planned[k]
            self.share[k] = self.reward(world, k) / max(world.degree[self.agents[k]], 1)
        _learn_own_tables(self, world, terminated, truncated)  # which also plans the next actions
        q, edges = self.memory.edge_q, self.council.edges
        for edge in range(len(edges)):
            i, j = edges[edge, 0], edges[edge, 1]
            successor = 0.0 if terminated else q[edge, self.planned[i], self.planned[j]]
            target = self.share[i] + self.share[j] + self.gamma * successor
            cell = edge, self.played[i], self.played[j]
            q[cell] += alpha * (target - q[cell])


POLICIES = {
    "node": {
        "sarsa": NodeSarsa,
        "sarsa_boltzmann": NodeBoltzmann,
        "sarsa_max_plus": NodeMaxPlus,
        "sarsa_max_plus_edges": EdgeMaxPlus,
        "sarsa_lambda": NodeSarsaLambda,
        "q_learning": NodeQLearning,
    }
}
