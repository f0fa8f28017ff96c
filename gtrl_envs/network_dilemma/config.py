"""The parameters of the network dilemma."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gtrl_envs.core.config import (
    Config,
    between,
    checked,
    custom,
    flag,
    max_cycles,
    real,
    whole,
    within,
)
from gtrl_envs.errors import unknown
from gtrl_envs.network_dilemma.files import read_network
from gtrl_envs.network_dilemma.generators import LATTICES, NAMES, RANDOM
from gtrl_envs.network_dilemma.network import MAX_EDGES, MAX_NODES, Columns, Network

Payoffs = tuple[float, float, float, float]
MAX_B = 2.0
NETWORKS = f"one of {', '.join(NAMES)}, a NetworkX graph or a file"


def _network(value: Any) -> str | Path | Network:
    if isinstance(value, Network) or (isinstance(value, str) and value in NAMES):
        return value
    if isinstance(value, str) and value.isalnum() and not Path(value).exists():
        raise unknown("network", value, NAMES)
    if isinstance(value, str | os.PathLike):
        return Path(value).expanduser()  # read once `columns` is known
    if not hasattr(value, "is_directed"):
        raise TypeError
    import networkx as nx

    if not isinstance(value, nx.Graph):
        raise TypeError
    return Network.from_networkx(value)


def _columns(value: Any) -> Columns:
    if isinstance(value, str) or len(value) not in (2, 3) or len(set(value)) < len(value):
        raise ValueError
    named = all(isinstance(column, str) for column in value)
    return tuple(value if named else map(between(0, 10**6), value))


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
    theta: float | None = real(
        None,
        "(0, 1]",
        "Exponent θ that turns mean payoff into reward: 0.5 with `b`, else 1.",
        "paper",
    )
    network: str | Network = custom(
        "lattice",
        NETWORKS,
        _network,
        "Who plays whom. A graph or a file also fixes the number of nodes.",
        "paper",
    )
    columns: Columns | None = custom(
        None,
        "two or three different columns, all by name or all by number from 0",
        _columns,
        "Of an edge list: the two ends, and then any column in which 0 means no edge.",
        "added",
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

    @property
    def exponent(self) -> float:
        """θ. Unless it is given, only the paper's own payoffs are paid as square roots."""
        return self.theta or (1.0 if self.payoffs else 0.5)

    def describe(self) -> dict[str, Any]:
        """`columns` is left blank, as the network's digest says what was read."""
        return super().describe() | {"theta": self.exponent, "columns": None}

    def unused(self) -> Mapping[str, str]:
        name = self.network if isinstance(self.network, str) else None
        unused = {}
        if self.payoffs:
            unused["b"] = "beside payoffs, whose third entry is the temptation"
        if name is None:
            unused |= dict.fromkeys(["n_nodes", "mean_degree"], "beside a graph or a file")
        elif name in LATTICES:
            unused["mean_degree"] = "on a lattice: 'lattice' has 4 neighbours, and 'moore' 8"
        if name != "ws":
            unused["rewire"] = "unless network='ws'"
        if name not in RANDOM or (name == "ws" and not self.rewire):
            unused["graph_seed"] = f"unless the network is drawn at random: {', '.join(RANDOM)}"
        if not (isinstance(self.network, Network) and self.network.columns == self.columns):
            unused["columns"] = "unless network is the path of an edge list"
        return unused

    def check(self) -> None:
        n, degree, given = self.n_nodes, self.mean_degree, vars(self)["network"]
        if isinstance(given, Path):
            read = checked(
                "network", str(given), NETWORKS, lambda _: read_network(given, self.columns)
            )
            object.__setattr__(self, "network", read)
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
