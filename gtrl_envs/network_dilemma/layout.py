"""Where to draw the nodes of a network: inside the unit disc, and never on top of each other."""

import math
from typing import NamedTuple

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.network_dilemma.network import Network

MAX_ON_CIRCLE = 120
#: Springs cost the square of the nodes.
MAX_SPRUNG = 400
N_LANDMARKS = 16


class Layout(NamedTuple):
    points: Floats  # (nodes, 2)
    #: About the distance between the closest two.
    spacing: float


def along_ring(n: int) -> Layout:
    """A circle or, for more nodes than fit on one, a spiral."""
    if n <= MAX_ON_CIRCLE:
        return Layout(_polar(1.0, np.arange(n) / n), 2 * math.sin(math.pi / n))
    # The turns lie twice as far apart as the nodes along them, so that the eye can follow.
    radius = np.sqrt(np.linspace(0.04, 1, n))
    spacing = math.sqrt(0.96 * math.pi / (2 * n))
    return Layout(_polar(radius, radius / (2 * spacing)), spacing)


def by_closeness(network: Network) -> Layout:
    """Neighbours near each other, as far as an even spread allows."""
    small = network.n_nodes <= MAX_SPRUNG
    return _spread(_by_springs(network) if small else _by_landmarks(network))


def _polar(radius: Floats | float, turns: Floats) -> Floats:
    angle = 2 * math.pi * turns
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)


def _by_springs(network: Network) -> Floats:
    import networkx as nx

    return np.array(list(nx.spring_layout(network.to_networkx(), iterations=100, seed=0).values()))


def _by_landmarks(network: Network) -> Floats:
    """The two main axes of the nodes' distances from a few landmarks."""
    from scipy.sparse.csgraph import dijkstra

    landmarks = np.random.default_rng(0).choice(np.flatnonzero(network.degree), N_LANDMARKS)
    hops = dijkstra(network.adjacency(), indices=landmarks, unweighted=True).T
    hops = np.minimum(hops, hops[np.isfinite(hops)].max() + 1)
    hops -= hops.mean(axis=0)
    remoteness = hops.mean(axis=1, keepdims=True)
    axes, scales, _ = np.linalg.svd(hops - remoteness, full_matrices=False)
    plane = axes[:, :2] * scales[:2]
    # The projection alone would put remote nodes among the hubs.
    radius = np.hypot(*plane.T) / math.sqrt(N_LANDMARKS) + remoteness[:, 0] - remoteness.min()
    return _polar(radius, np.arctan2(plane[:, 1], plane[:, 0]) / (2 * math.pi))


def _spread(points: Floats) -> Layout:
    """Deal the points to evenly filled circles, keeping their order outwards and around."""
    n = len(points)
    x, y = (points - np.median(points, axis=0)).T
    n_circles = max(round(math.sqrt(n / math.pi)), 1)
    cuts = np.round(n * (np.arange(1, n_circles) / n_circles) ** 2).astype(int)
    turns = np.arctan2(y, x) / (2 * math.pi)
    spread = np.empty((n, 2))
    for k, members in enumerate(np.split(np.argsort(np.hypot(x, y), kind="stable"), cuts)):
        members = members[np.argsort(turns[members], kind="stable")]
        even = np.arange(len(members)) / len(members)
        radius = (k + 0.5) / (n_circles - 0.5)
        spread[members] = _polar(radius, even + np.mean(turns[members] - even))
    return Layout(spread, 0.8 / (n_circles - 0.5))
