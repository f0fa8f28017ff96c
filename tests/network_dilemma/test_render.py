"""Every kind of picture shows the nodes' actions."""

import networkx as nx
import numpy as np
import pytest
from scipy.spatial import KDTree

import gtrl_envs
from gtrl_envs.drawing.palette import BLUE, VERMILION
from gtrl_envs.network_dilemma.render import LEFT, SIDE, TOP

DRAWN_AS_DISCS = [
    {"network": nx.path_graph(2)},
    {"network": "ring", "n_nodes": 9},
    {"network": "ws", "n_nodes": 10_000},
    {"network": "ba"},
    {"network": "rg", "edge_turnover": 0.1, "public_goods": 3},
    {"network": "er", "n_nodes": 10_000, "mean_degree": 2},
]
DRAWN_AS_CELLS = [
    {"n_nodes": 9, "payoffs": (0, 0, 0, 0)},
    {"network": "moore", "n_nodes": 10_000},
    {"network": "ba", "n_nodes": 30_000},
]


@pytest.mark.parametrize("parameters", DRAWN_AS_DISCS + DRAWN_AS_CELLS)
def test_the_colours_follow_the_actions(parameters):
    env = gtrl_envs.make_batch("network_dilemma", render_mode="rgb_array", **parameters)
    for action, (shown, absent) in enumerate([(BLUE, VERMILION), (VERMILION, BLUE)]):
        env.reset(options={"actions": np.full(env.n_agents("node"), action)})
        panel = env.render(0)[TOP : TOP + SIDE, LEFT : LEFT + SIDE]
        assert (panel == shown).all(axis=2).sum() >= env.n_agents("node")
        assert not (panel == absent).all(axis=2).any()


@pytest.mark.parametrize("parameters", DRAWN_AS_DISCS)
def test_no_disc_covers_another(parameters):
    discs = gtrl_envs.make_game("network_dilemma", **parameters).make_renderer().nodes
    gaps, nearest = KDTree(discs.centres).query(discs.centres, [2])
    assert (gaps[:, 0] >= 0.99 * (discs.radii + discs.radii[nearest[:, 0]])).all()
