"""An undirected graph in the compact form that kernels read."""

import hashlib
import warnings
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Array, Ints

MAX_NODES = 5_000_000
MAX_EDGES = 20_000_000
ONE_WAY = "the network looks directed, and is read as undirected: both ends of an edge play"
#: Of an edge list, by name or number: the two ends, and perhaps one in which 0 means no edge.
Columns = tuple[int, ...] | tuple[str, ...]


class NetworkWarning(UserWarning):
    """A user's graph holds something that the game leaves out."""


def check_extent(n_nodes: int, n_edges: int) -> None:
    if n_nodes > MAX_NODES or n_edges > MAX_EDGES:
        raise ValueError(
            f"{n_nodes:,} nodes and {n_edges:,} edges are too many; "
            f"the limits are {MAX_NODES:,} and {MAX_EDGES:,}"
        )


def warn(message: str) -> None:
    warnings.warn(message, NetworkWarning, stacklevel=2)


def distinct_arcs(arcs: Ints, n_nodes: int) -> Ints:
    """Each ordered pair once, as the sorted numbers `tail * n_nodes + head`."""
    codes = np.sort(arcs[:, 0] * n_nodes + arcs[:, 1])
    first: Ints = codes[np.diff(codes, prepend=-1) > 0]
    return first


class Network:
    """Node `i` is called `labels[i]`, and is joined to `neighbours[offsets[i]:offsets[i + 1]]`."""

    #: Those that it was read from, if a user chose them.
    columns: Columns | None = None

    def __init__(self, labels: Sequence[Hashable], edges: Ints) -> None:
        """`edges` is `(m, 2)` node numbers. A pair is one edge, however often it is listed."""
        self.labels = labels
        self.n_nodes = n = len(labels)
        if (loops := edges[:, 0] == edges[:, 1]).any():
            warn(
                f"the network's self-loops ({loops.sum():,}) are left out; "
                "self_interaction=True has every node play itself"
            )
            edges = edges[~loops]
        if not len(edges):
            raise ValueError("it has no edges")
        tails, heads = np.divmod(distinct_arcs(np.concatenate([edges, edges[:, ::-1]]), n), n)
        self.n_edges = len(heads) // 2
        check_extent(n, self.n_edges)
        self.degree: Ints = np.bincount(tails, minlength=n)
        # Unsigned indices spare the kernels a test for negative ones.
        self.offsets: Array = np.append(0, self.degree.cumsum()).astype(np.uint32)
        self.neighbours: Array = heads.astype(np.uint32)

    @classmethod
    def from_arcs(cls, labels: Sequence[Hashable], arcs: Ints, *, directed: bool) -> "Network":
        """Warns of arcs with none back, if the file calls them `directed` or others have one."""
        network = cls(labels, arcs)
        n_arcs = len(distinct_arcs(arcs[arcs[:, 0] != arcs[:, 1]], len(labels)))
        if n_arcs < 2 * network.n_edges and (directed or n_arcs > network.n_edges):
            warn(ONE_WAY)
        return network

    @classmethod
    def from_networkx(cls, graph: Any) -> "Network":
        """Keeps the order of the nodes. A directed graph must have every edge both ways."""
        check_extent(len(graph), graph.number_of_edges() // (1 + graph.is_directed()))
        if graph.is_directed():
            for tail, head in graph.edges():
                if not graph.has_edge(head, tail):
                    raise ValueError(
                        f"it is directed ({tail!r} → {head!r} has no edge back), but both ends of "
                        "an edge play; pass a NetworkX graph's to_undirected() to drop directions"
                    )
        if any(weight != 1 for *_, weight in graph.edges(data="weight", default=1)):
            warn("the network's edge weights are ignored: every edge is one game")
        number = {label: i for i, label in enumerate(graph)}
        pairs = [(number[tail], number[head]) for tail, head in graph.edges()]
        if len(set(pairs)) < len(pairs):
            warn("the network's parallel edges are merged: two neighbours play one game")
        return cls(tuple(graph), np.array(pairs, np.int64).reshape(-1, 2))

    def edges(self, rewired: Array | None = None) -> Ints:
        """`(n_edges, 2)` node numbers, the lower one first. `rewired` replaces `neighbours`."""
        heads = self.neighbours if rewired is None else rewired
        tails = np.repeat(np.arange(self.n_nodes), self.degree)
        return np.stack([tails, heads], axis=1)[tails < heads]

    def adjacency(self) -> Any:
        """The adjacency matrix, as a SciPy sparse array."""
        from scipy.sparse import csr_array

        indices = self.neighbours.astype(np.int32), self.offsets.astype(np.int32)
        return csr_array((np.ones(len(self.neighbours)), *indices), (self.n_nodes,) * 2)

    def to_networkx(self) -> Any:
        import networkx as nx

        graph = nx.Graph()
        graph.add_nodes_from(self.labels)
        graph.add_edges_from((self.labels[i], self.labels[j]) for i, j in self.edges().tolist())
        return graph

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self.offsets.tobytes() + self.neighbours.tobytes()).hexdigest()[:16]

    def describe(self) -> str:
        """Equal for networks that join the same node numbers, wherever they came from."""
        return f"{self.n_nodes} nodes, {self.n_edges} edges, {self._digest}"

    def __repr__(self) -> str:
        return f"<network of {self.describe()}>"
