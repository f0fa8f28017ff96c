"""Every node plays one action against all of its neighbours at once."""

import numpy as np

from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import table
from gtrl_envs.core.game import Game, Options, Team, World
from gtrl_envs.jit.struct import Struct
from gtrl_envs.network_dilemma.config import SHARE, TURNOVER, DilemmaConfig
from gtrl_envs.network_dilemma.network import Network
from gtrl_envs.network_dilemma.wiring import Rewiring, Wiring

COOPERATE, DEFECT = 0, 1
#: The columns of an observation: the node's last action, c and k.
ACTION, COOPERATORS, DEGREE = range(3)


class NodeInfo(Struct):
    payoff: Floats  # (nodes,)


class PopulationInfo(Struct):
    cooperation_rate: float


class Population(World[DilemmaConfig]):
    """A node's partners are its neighbours and, under self-interaction, itself.

    The subclasses in `payoffs` say what they earn.
    """

    info: PopulationInfo
    node: Team[NodeInfo]

    def __init__(self, game: Game[DilemmaConfig], n_worlds: int, network: Network) -> None:
        super().__init__(game, n_worlds, cooperation_rate=float)
        config = game.config
        self.settings.fill_unset(0.0)  # `public_goods` may be None
        self.node = self.team("node", payoff=float)
        self.n_nodes = n = network.n_nodes
        self.network = network
        self.wiring = (Rewiring if config.rewires else Wiring)(n_worlds, network)
        self.degree = network.degree + config.self_interaction  # k, the partners
        self.self_interaction = int(config.self_interaction)
        self.n_cooperators = -1 if config.n_cooperators is None else config.n_cooperators
        self.until_fixation = config.until_fixation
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

    @kernel
    def payoff(self, i: int, actions: Array, cooperators: Array) -> float:
        """Π of node `i`, given every node's action and its count of cooperating partners."""
        raise NotImplementedError

    @kernel
    def pay(self) -> None:
        """Turn the payoffs into rewards."""
        raise NotImplementedError

    @kernel
    def stake(self, i: int) -> float:
        """The node's number of games, times the range of what one can pay."""
        raise NotImplementedError

    @inlined
    def settle(self) -> None:
        """Count each node's cooperating partners, and work out its payoff."""
        played, wiring = self.played, self.wiring
        for i in range(self.n_nodes):
            cooperators = self.degree[i] - self.self_interaction * played[i]
            for arc in range(wiring.offsets[i], wiring.offsets[i + 1]):
                cooperators -= played[wiring.neighbours[arc]]
            self.cooperators[i] = cooperators
        n_defectors, total = 0, 0.0
        for i in range(self.n_nodes):
            self.node.info.payoff[i] = payoff = self.payoff(i, played, self.cooperators)
            n_defectors += played[i]
            total += payoff
        self.mean_payoff = total / self.n_nodes
        self.info.cooperation_rate = (self.n_nodes - n_defectors) / self.n_nodes

    @kernel
    def reset(self) -> None:
        unplaced = self.n_cooperators
        for i in range(self.n_nodes):
            if len(self.start):
                self.played[i] = self.start[i]
            elif self.n_cooperators >= 0:
                self.played[i] = self.nature.below(self.n_nodes - i) >= unplaced
                unplaced -= self.played[i] == COOPERATE
            else:
                self.played[i] = self.nature.uniform() >= self.settings.value[SHARE]
        self.switched[:] = False
        self.wiring.restore()
        self.settle()

    @kernel
    def step(self) -> None:
        for i in range(self.n_nodes):
            action = self.node.choice(i)
            self.switched[i] = action != self.played[i]
            self.played[i] = action
        self.wiring.turn_over(self.settings.value[TURNOVER], self.nature)
        self.settle()
        self.pay()
        self.terminated = self.until_fixation and not 0 < self.info.cooperation_rate < 1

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
        if self.until_fixation:
            self.metrics[2] = self.info.cooperation_rate == 1
            self.metrics[3] = self.info.cooperation_rate == 0
