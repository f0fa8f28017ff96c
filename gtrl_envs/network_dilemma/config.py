"""The parameters of the network dilemma."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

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
from gtrl_envs.core.settings import Ranges, ranges_of, varying
from gtrl_envs.errors import unknown
from gtrl_envs.network_dilemma.files import read_network
from gtrl_envs.network_dilemma.generators import LATTICES, MAX_REGULAR_DEGREE, NAMES, RANDOM
from gtrl_envs.network_dilemma.network import MAX_EDGES, MAX_NODES, Columns, Network

Payoffs = tuple[float, float, float, float]
MAX_B, MAX_FACTOR = 2.0, 1000
#: What `vary` may name, and where kernels find each in `world.settings.value`.
VARIABLE = "b", "public_goods", "edge_turnover", "initial_cooperation", "background_noise"
TEMPTATION, FACTOR, TURNOVER, SHARE, NOISE = range(len(VARIABLE))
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
    presets: ClassVar = {"paper": {"network": "rg", "n_nodes": 400, "mean_degree": 8}}

    b: float = real(
        1.2, f"[1, {MAX_B:g}]", "Temptation b: a defector's pay from a cooperator.", "paper"
    )
    payoffs: Payoffs | None = custom(
        None,
        "four numbers (R, S, T, P) from -1e9 to 1e9",
        _payoffs,
        "Any symmetric 2×2 game, in place of (1, 0, b, 0).",
        "added",
    )
    public_goods: float | None = real(
        None, f"(0, {MAX_FACTOR}]", "Play public goods with this factor r instead.", "added"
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
        4, 2, MAX_NODES, "Of ba, er, rg, ws and ring; even except for rg.", "reconstructed"
    )
    rewire: float = real(0.1, "[0, 1]", "Chance that ws moves an edge.", "reconstructed")
    graph_seed: int = whole(0, 0, 10**19, "Picks the ba, er, rg or ws graph.", "reconstructed")
    edge_turnover: float = real(
        0.0, "[0, 1]", "Share of the edges picked to trade ends in each round.", "reconstructed"
    )
    initial_cooperation: float = real(
        0.5, "[0, 1]", "Chance that a node starts out as a cooperator.", "paper"
    )
    n_cooperators: int | None = whole(
        None, 0, MAX_NODES, "Exactly so many random nodes start out as cooperators.", "added"
    )
    self_interaction: bool = flag(False, "Each node also plays itself.", "reconstructed")
    background_noise: float = real(
        0.05, "(0, 0.5]", "η, the least chance that `conditional` gives an action.", "reconstructed"
    )
    until_fixation: bool = flag(False, "End the episode once all nodes act alike.", "added")
    max_cycles: int = max_cycles(1100, "paper")
    vary: Ranges | None = varying(*VARIABLE)

    def highest(self, name: str) -> float:
        """The most that a parameter can be in any episode, or 0 if it is not set."""
        return ranges_of(self).get(name, (0, getattr(self, name) or 0))[1]

    @property
    def in_groups(self) -> bool:
        return self.highest("public_goods") > 0

    @property
    def rewires(self) -> bool:
        return self.highest("edge_turnover") > 0

    @property
    def pay_bounds(self) -> tuple[float, float]:
        """On what one game, with a partner or in a group, pays a node in any episode."""
        if self.in_groups:
            return -1.0, self.highest("public_goods")
        return (min(self.payoffs), max(self.payoffs)) if self.payoffs else (0.0, self.highest("b"))

    @property
    def matrix(self) -> Payoffs:
        """(R, S, T, P): the pay for C against C, C against D, D against C and D against D."""
        return self.payoffs or (1.0, 0.0, self.b, 0.0)

    @property
    def exponent(self) -> float:
        """θ. Unless it is given, only the paper's own payoffs are paid as square roots."""
        return self.theta or (1.0 if self.payoffs or self.in_groups else 0.5)

    def describe(self) -> dict[str, Any]:
        """`columns` is left blank, as the network's digest says what was read."""
        return super().describe() | {"theta": self.exponent, "columns": None}

    def unused(self) -> Mapping[str, str]:
        name = self.network if isinstance(self.network, str) else None
        unused = {}
        if self.payoffs:
            unused["b"] = "beside payoffs, whose third entry is the temptation"
        if self.in_groups:
            unused["b"] = "beside public_goods"
        if self.n_cooperators is not None:
            unused["initial_cooperation"] = "beside n_cooperators"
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
        if isinstance(given := vars(self)["network"], Path):
            read = checked(
                "network", str(given), NETWORKS, lambda _: read_network(given, self.columns)
            )
            object.__setattr__(self, "network", read)
        if isinstance(self.network, str):
            self._check_recipe()
        n = self.n_nodes if isinstance(self.network, str) else self.network.n_nodes
        if (self.n_cooperators or 0) > n:
            raise ValueError(f"n_cooperators must be at most {n:,}, got {self.n_cooperators:,}")
        for name in ("payoffs", "self_interaction"):
            if self.in_groups and getattr(self, name):
                raise ValueError(f"{name} is for games in pairs; give it or public_goods, not both")
        for name, reason in self.unused().items():
            if name in ranges_of(self):
                raise ValueError(f"{name} cannot vary, as it has no effect {reason}")

    def _check_recipe(self) -> None:
        n, degree = self.n_nodes, self.mean_degree
        if self.network in LATTICES:
            if (side := math.isqrt(n)) ** 2 != n:
                raise ValueError(
                    f"n_nodes must be a square for network={self.network!r}, "
                    f"such as {side**2} or {(side + 1) ** 2}, got {n}"
                )
        elif self.network == "rg" and (n * degree % 2 or degree > min(n - 1, MAX_REGULAR_DEGREE)):
            raise ValueError(
                f"mean_degree of 'rg' must be at most {min(n - 1, MAX_REGULAR_DEGREE)}, and even "
                f"if n_nodes is odd, got {degree}"
            )
        elif self.network != "rg" and (degree % 2 or degree >= n):
            raise ValueError(f"mean_degree must be even and below n_nodes={n}, got {degree}")
        elif n * degree // 2 > MAX_EDGES:
            raise ValueError(
                f"n_nodes={n:,} and mean_degree={degree:,} make {n * degree // 2:,} edges; "
                f"the limit is {MAX_EDGES:,}"
            )
