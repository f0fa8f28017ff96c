"""The named networks. They follow NetworkX's models, in a small part of its time and memory."""

import math

import numpy as np

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.compiler import entry, inlined
from gtrl_envs.core.streams import Stream
from gtrl_envs.network_dilemma.network import Network
from gtrl_envs.network_dilemma.wiring import Rewiring

#: Half of a cell's neighbours, as steps down and across. The other half reach the cell.
LATTICES = {"lattice": [(0, 1), (1, 0)], "moore": [(0, 1), (1, 0), (1, 1), (1, -1)]}
RANDOM = ("ba", "er", "rg", "ws")
NAMES = (*RANDOM, *LATTICES, "ring")
#: The time to shuffle a regular graph grows with its degree.
MAX_REGULAR_DEGREE = 100


def generate(name: str, n: int, mean_degree: int, rewire: float, seed: int) -> Network:
    reach = mean_degree // 2
    if name in LATTICES:
        edges = torus(math.isqrt(n), LATTICES[name])
    elif name == "ba":
        edges = barabasi_albert(n, reach, seed)
    elif name == "er":
        edges = erdos_renyi(n, n * reach, seed)
    elif name == "rg":
        edges = random_regular(n, mean_degree, seed)
    elif name == "ws":
        edges = watts_strogatz(n, reach, rewire, seed)
    else:
        edges = chords(n, np.arange(n * reach))
    return Network(range(n), edges)


def torus(side: int, steps: list[tuple[int, int]]) -> Ints:
    cells = np.arange(side * side).reshape(side, side)
    pairs = [np.stack([cells, np.roll(cells, step, (0, 1))], axis=-1) for step in steps]
    return np.reshape(pairs, (-1, 2))


def chords(n: int, numbers: Ints) -> Ints:
    """The pairs with these numbers, when all pairs of nodes on a circle are listed by distance."""
    skipped, node = np.divmod(numbers, n)
    return np.stack([node, (node + skipped + 1) % n], axis=1)


def erdos_renyi(n: int, n_edges: int, seed: int) -> Ints:
    rng = np.random.default_rng(seed)
    return chords(n, rng.choice(math.comb(n, 2), n_edges, replace=False, shuffle=False))


def _stream(seed: int) -> Stream:
    stream = Stream(1)
    stream.seed(0, seed, [])
    return stream


def random_regular(n: int, degree: int, seed: int) -> Ints:
    """A ring whose edges have traded ends about ten times each."""
    across = np.arange(n // 2 * (degree % 2))[:, None] + [0, n // 2]
    ring = Network(range(n), np.concatenate([chords(n, np.arange(n * (degree // 2))), across]))
    wiring = Rewiring(1, ring)
    success = max((1 - degree / n) ** 2, 0.01)  # a trade needs two pairs of strangers
    _shuffle(wiring, 10 / success, _stream(seed))
    return ring.edges(wiring.neighbours[0])


@entry
def _shuffle(wiring: Rewiring, times: float, stream: Stream) -> None:
    wiring.restore()
    wiring.turn_over(times, stream)


def barabasi_albert(n: int, reach: int, seed: int) -> Ints:
    """From a clique of `reach + 1` nodes, each newcomer joins `reach` others, by their degree."""
    clique = np.transpose(np.triu_indices(reach + 1, 1))
    newcomers = np.repeat(np.arange(reach + 1, n), reach)
    edges = np.concatenate([clique, np.stack([newcomers, newcomers], axis=1)])
    _attach(edges.reshape(-1), len(clique), reach, _stream(seed), np.zeros(n, np.int64))
    return edges


@entry
def _attach(ends: Ints, n_founding: int, reach: int, stream: Stream, suitor: Ints) -> None:
    """A uniform draw from the ends of the older edges picks a node in proportion to its degree."""
    for n_older in range(2 * n_founding, len(ends), 2 * reach):
        newcomer = ends[n_older]
        for edge in range(reach):
            chosen = ends[stream.below(n_older)]
            while suitor[chosen] == newcomer:
                chosen = ends[stream.below(n_older)]
            suitor[chosen] = newcomer
            ends[n_older + 2 * edge + 1] = chosen


def watts_strogatz(n: int, reach: int, rewire: float, seed: int) -> Ints:
    """A ring on which each edge, with chance `rewire`, moves its far end to a stranger."""
    edges = chords(n, np.arange(n * reach))
    rng = np.random.default_rng(seed)
    picks = np.where(rng.random(len(edges)) < rewire, rng.random(len(edges)), -1.0)
    _rewire(edges[:, 1], picks, np.arange(n), np.arange(n), np.full(n, -1), np.full(len(edges), -1))
    return edges


@entry
def _rewire(far: Ints, picks: Floats, line: Ints, place: Ints, latest: Ints, earlier: Ints) -> None:
    """Edge `e` runs from node `e % n` to `far[e]`. A pick in [0, 1) says to which stranger.

    A node and its neighbours go to the front of `line`, so that even in a dense graph one draw
    finds a stranger. `latest` and `earlier` chain the edges that have been moved to each node.
    """
    n = len(line)
    for node in range(n):
        n_known = _to_front(line, place, node, 0)
        for distance in range(1, len(far) // n + 1):
            behind = (node - distance) % n
            n_known = _to_front(line, place, far[(distance - 1) * n + node], n_known)
            if far[(distance - 1) * n + behind] == node:
                n_known = _to_front(line, place, behind, n_known)
        edge = latest[node]
        while edge >= 0:
            n_known = _to_front(line, place, edge % n, n_known)
            edge = earlier[edge]
        for edge in range(node, len(far), n):
            if picks[edge] >= 0 and n_known < n:
                stranger = line[n_known + int(picks[edge] * (n - n_known))]
                _swap(line, place, far[edge], stranger)
                far[edge] = stranger
                earlier[edge], latest[stranger] = latest[stranger], edge


@inlined
def _to_front(line: Ints, place: Ints, node: int, n_front: int) -> int:
    _swap(line, place, node, line[n_front])
    return n_front + 1


@inlined
def _swap(line: Ints, place: Ints, first: int, second: int) -> None:
    place[first], place[second] = place[second], place[first]
    line[place[first]], line[place[second]] = first, second
