"""The parameters of the network dilemma."""

import math
import os
from pathlib import Path
from typing import Any

from gtrl_envs.core.config import Config, custom, flag, max_cycles, real, whole, within
from gtrl_envs.errors import unknown
from gtrl_envs.network_dilemma.files import read_network
from gtrl_envs.network_dilemma.generators import LATTICES, NAMES
from gtrl_envs.network_dilemma.network import MAX_EDGES, MAX_NODES, Network

Payoffs = tuple[float, float, float, float]


def _network(value: Any) -> str | Network:
    if isinstance(value, Network) or (isinstance(value, str) and value in NAMES):
        return value
    if isinstance(value, str) and value.isalnum() and not Path(value).exists():
        raise unknown("network", value, NAMES)
    if isinstance(value, str | os.PathLike):
        return read_network(Path(value).expanduser())
    if not hasattr(value, "is_directed"):
        raise TypeError
    import networkx as nx

    if not isinstance(value, nx.Graph):
        raise TypeError
    return Network.from_networkx(value)


def _payoffs(value: Any) -> Payoffs:
    if len(value) != 4:
        raise ValueError
    reward, sucker, temptation, punishment = map(within("[-1e9, 1e9]"), value)
    return reward, sucker, temptation, punishment


class DilemmaConfig(Config):
    b: float = real(1.2, "[1, 2]", "Temptation b: a defector's pay from a cooperator.", "paper")
    payoffs: Payoffs | None = custom(
        None,
        "four numbers (R, S, T, P) from -1e9 to 1e9",
        _payoffs,
        "Any symmetric 2×2 game, in place of (1, 0, b, 0).",
        "added",
    )
    theta: float = real(0.5, "(0, 1]", "Exponent θ that turns mean payoff into reward.", "paper")
    network: str | Network = custom(
        "lattice",
        f"one of {', '.join(NAMES)}, a NetworkX graph or a file",
        _network,
        "Who plays whom. A graph or a file also fixes the number of nodes.",
        "paper",
    )
    n_nodes: int = whole(
        100, 9, MAX_NODES, "Nodes of a named network; a square for lattices.", "reconstructed"
    )
    mean_degree: int = whole(
        4, 2, MAX_NODES, "Of ba, er, ws and ring; even, and below n_nodes.", "reconstructed"
    )
    rewire: float = real(0.1, "[0, 1]", "Chance that ws moves an edge.", "reconstructed")
    graph_seed: int = whole(0, 0, 10**19, "Picks the ba, er or ws graph.", "reconstructed")
    initial_cooperation: float = real(
        0.5, "[0, 1]", "Chance that a node starts out as a cooperator.", "paper"
    )
    self_interaction: bool = flag(False, "Each node also plays itself.", "reconstructed")
    background_noise: float = real(
        0.05, "(0, 0.5]", "η, the least chance that `conditional` gives an action.", "reconstructed"
    )
    max_cycles: int = max_cycles(1100, "paper")

    @property
    def matrix(self) -> Payoffs:
        """(R, S, T, P): the pay for C against C, C against D, D against C and D against D."""
        return self.payoffs or (1.0, 0.0, self.b, 0.0)

    def check(self) -> None:
        n, degree = self.n_nodes, self.mean_degree
        if isinstance(self.network, Network):
            return
        if self.network in LATTICES:
            if (side := math.isqrt(n)) ** 2 != n:
                raise ValueError(
                    f"n_nodes must be a square for network={self.network!r}, "
                    f"such as {side**2} or {(side + 1) ** 2}, got {n}"
                )
        elif degree % 2 or degree >= n:
            raise ValueError(f"mean_degree must be even and below n_nodes={n}, got {degree}")
        elif n * degree // 2 > MAX_EDGES:
            raise ValueError(
                f"n_nodes={n:,} and mean_degree={degree:,} make {n * degree // 2:,} edges; "
                f"the limit is {MAX_EDGES:,}"
            )
