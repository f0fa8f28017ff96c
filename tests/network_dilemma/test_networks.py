"""Named networks, and users' NetworkX graphs."""

import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gtrl_envs
from gtrl_envs.network_dilemma.network import NetworkWarning


def game(network, **parameters):
    return gtrl_envs.make_game("network_dilemma", network=network, **parameters)


def pairs(graph):
    return set(map(frozenset, graph.edges))


def test_regular_networks_are_those_of_networkx():
    grid = nx.grid_2d_graph(5, 5, periodic=True)
    king = nx.strong_product(nx.cycle_graph(5), nx.cycle_graph(5))
    for name, graph in [("lattice", grid), ("moore", king)]:
        expected = nx.relabel_nodes(graph, lambda cell: 5 * cell[0] + cell[1])
        assert pairs(game(name, n_nodes=25).graph) == pairs(expected)
    ring = pairs(nx.circulant_graph(11, [1, 2, 3]))
    assert pairs(game("ring", n_nodes=11, mean_degree=6).graph) == ring
    assert pairs(game("ws", n_nodes=11, mean_degree=6, rewire=0).graph) == ring


@pytest.mark.filterwarnings("error")
@given(st.integers(9, 40), st.floats(0, 1), st.floats(0, 1, exclude_min=True), st.integers(0, 100))
def test_random_networks_have_exactly_their_edges(n, density, rewire, seed):
    reach = 1 + int(density * ((n - 1) // 2 - 1))
    common = {"n_nodes": n, "mean_degree": 2 * reach, "graph_seed": seed}
    assert game("er", **common).network.n_edges == n * reach
    assert game("ws", rewire=rewire, **common).network.n_edges == n * reach
    assert game("ba", **common).network.n_edges == n * reach - reach * (reach + 1) // 2


@pytest.mark.parametrize(("n", "degree"), [(9, 2), (9, 8), (10, 3), (10, 9), (30, 25), (400, 8)])
def test_all_nodes_of_a_random_regular_graph_have_its_degree(n, degree):
    assert game("rg", n_nodes=n, mean_degree=degree).degree.tolist() == [degree] * n


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("ba", lambda: nx.barabasi_albert_graph(5000, 2, 0, nx.complete_graph(3))),
        ("er", lambda: nx.gnm_random_graph(5000, 10_000, 0)),
        ("rg", lambda: nx.random_regular_graph(4, 5000, 0)),
        ("ws", lambda: nx.watts_strogatz_graph(5000, 4, 0.3, 0)),
    ],
)
def test_random_networks_resemble_those_of_networkx(name, model):
    ours, theirs = game(name, n_nodes=5000, rewire=0.3 if name == "ws" else 0.1).graph, model()
    shares = [np.bincount([k for _, k in g.degree], minlength=9)[:9] / 5000 for g in (ours, theirs)]
    np.testing.assert_allclose(*shares, atol=0.025)
    assert nx.average_clustering(ours) == pytest.approx(nx.average_clustering(theirs), abs=0.02)


@pytest.mark.parametrize("name", ["ba", "er", "rg", "ws"])
def test_the_graph_seed_picks_the_graph(name):
    first, again, other = (pairs(game(name, graph_seed=seed).graph) for seed in (1, 1, 2))
    assert first == again != other


def test_a_graph_keeps_its_order_and_labels():
    graph = nx.Graph([("z", (1, 2)), ((1, 2), "a")])
    graph.add_node("loner")
    made = pickle.loads(pickle.dumps(game(graph)))
    assert list(made.labels) == list(made.graph) == ["z", (1, 2), "a", "loner"]
    assert pairs(made.graph) == pairs(graph)
    assert made.degree.tolist() == [1, 2, 1, 0]


def test_configs_compare_by_the_graphs_content():
    path, again, star = (game(g).config for g in (*map(nx.path_graph, (4, 4)), nx.star_graph(3)))
    assert path == again == path.replace(b=1.2) != star
    assert hash(path) == hash(again)


def test_a_directed_graph_is_refused_unless_every_edge_runs_both_ways():
    with pytest.raises(ValueError, match=r"directed \('a' → 'b'.*to_undirected"):
        game(nx.DiGraph([("a", "b")]))
    assert game(nx.path_graph(3).to_directed()).config == game(nx.path_graph(3)).config


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.Graph([(0, 1, {"weight": 2}), (1, 2)]), "weights are ignored"),
        (nx.MultiGraph([(0, 1), (1, 0), (1, 2)]), "parallel edges are merged"),
        (nx.Graph([(0, 1), (1, 1), (1, 2)]), "self-loops"),
    ],
)
def test_what_the_game_leaves_out_is_announced(graph, message):
    with pytest.warns(NetworkWarning, match=message):
        assert game(graph).config == game(nx.path_graph(3)).config


@pytest.mark.parametrize("n", [0, 3])
def test_a_graph_with_no_edges_is_refused(n):
    with pytest.raises(ValueError, match="no edges"):
        game(nx.empty_graph(n))
