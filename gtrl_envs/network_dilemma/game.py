"""The network dilemma's roles, spaces and graph."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gymnasium import spaces

from gtrl_envs.core.codec import Codec
from gtrl_envs.core.game import Game, Role, Seat, Total
from gtrl_envs.core.settings import ranges_of
from gtrl_envs.jit.struct import Transient
from gtrl_envs.network_dilemma.codecs import Recall
from gtrl_envs.network_dilemma.config import MAX_B, MAX_FACTOR, DilemmaConfig
from gtrl_envs.network_dilemma.generators import generate
from gtrl_envs.network_dilemma.opponents import SCRIPTED
from gtrl_envs.network_dilemma.payoffs import Groups, Pairs, VaryingPairs
from gtrl_envs.network_dilemma.rules import Population

if TYPE_CHECKING:
    from gtrl_envs.drawing.renderer import Renderer


class NetworkDilemma(Game[DilemmaConfig], Transient):
    """The nodes of a network cooperate with their neighbours, or defect."""

    name = "network_dilemma"
    Config = DilemmaConfig
    control = "node_0"
    options = ("actions",)
    fixed = (
        "network",
        "n_nodes",
        "mean_degree",
        "rewire",
        "graph_seed",
        "self_interaction",
        "until_fixation",
    )
    scripted: ClassVar = {"node": SCRIPTED}
    metrics: Mapping[str, Total] = {"cooperation": "mean", "payoff": "mean"}
    shares = ("cooperation", "fixation", "extinction")
    continuing = True
    render_fps = 12

    def __init__(self, config: DilemmaConfig) -> None:
        recipe = config.n_nodes, config.mean_degree, config.rewire, config.graph_seed
        given = config.network
        self.network = generate(given, *recipe) if isinstance(given, str) else given
        #: Each node's number of partners, k.
        self.degree = self.network.degree + config.self_interaction
        if config.until_fixation:
            self.metrics = {**self.metrics, "fixation": "sum", "extinction": "sum"}
        super().__init__(config)

    @property
    def labels(self) -> Sequence[Hashable]:
        """`labels[i]` is the name in `graph` of the agent `node_i`."""
        return self.network.labels

    @cached_property
    def graph(self) -> Any:
        """The network at a reset, as a NetworkX graph. Changing it does not change the game."""
        return self.network.to_networkx()

    def make_roles(self) -> list[Role]:
        n_counts = int(self.degree.max()) + 1
        node = Role(
            name="node",
            count=self.network.n_nodes,
            observation_space=spaces.MultiDiscrete([2, n_counts, n_counts]),
            action_space=spaces.Discrete(2),
            opponent="conditional",
        )
        return [node]

    def make_state_space(self) -> spaces.Box:
        """Wide enough for `configure` to set any b or r, or other `payoffs` from −2 to 2."""
        n, k, config = self.network.n_nodes, int(self.degree.max()), self.config
        most = k * max(MAX_B, *map(abs, config.matrix))
        least = -most if config.payoffs else 0.0
        if config.in_groups:
            least, most = -(k + 1), MAX_FACTOR * (k + 1)
        low, high = [0.0, least], [1.0, most]
        return spaces.Box(np.repeat(low, n), np.repeat(high, n), dtype=np.float64)

    def make_world(self, n_worlds: int) -> Population:
        pairs = VaryingPairs if "b" in ranges_of(self.config) else Pairs
        return (Groups if self.config.in_groups else pairs)(self, n_worlds, self.network)

    def make_renderer(self) -> "Renderer[Population]":
        from gtrl_envs.network_dilemma.render import DilemmaRenderer

        return DilemmaRenderer(self, self.network)

    def make_codec(self, seat: Seat[Population]) -> Codec[Population]:
        return Recall(seat)

    def check_seat(self, seat: Seat) -> None:
        node = seat.agents[0]
        if len(seat.agents) == 1 and not (self.degree[node] or self.config.in_groups):
            raise ValueError(
                f"node_{node} is isolated, so nothing it does earns anything; control another, "
                f"such as control='node_{np.argmax(self.degree > 0)}', or change the network"
            )
