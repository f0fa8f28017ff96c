"""What may change while a game runs: its edges, and its parameters."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import gtrl_agents
import gtrl_envs

C, D = 0, 1


def batch(worlds=1, **parameters):
    return gtrl_envs.make_batch("network_dilemma", worlds, **parameters)


def play(env, actions, rounds=1):
    """The last round's observations and rewards."""
    shape = env.simulation.n_worlds, env.n_agents("node")
    steps = [env.step({"node": np.broadcast_to(actions, shape)}) for _ in range(rounds)]
    return steps[-1][0]["node"].copy(), steps[-1][1]["node"].copy()


def graph_of(env):
    return nx.MultiGraph(env.game.network.edges(env.simulation.world.wiring.neighbours[0]).tolist())


def test_two_edges_trade_ends():
    """Node 0 alone cooperates. One trade is tried, and gives it to 2 or to 3 with chance 1/4."""
    env = batch(4000, network=nx.Graph([(0, 1), (2, 3)]), edge_turnover=1)
    env.reset(seed=0)
    observations, rewards = play(env, [C, D, D, D])
    assert_allclose(observations[..., 1].mean(axis=0), [0, 0.5, 0.25, 0.25], atol=0.025)
    assert_allclose(rewards, observations[..., 1] * 1.2**0.5)


@pytest.mark.parametrize("network", ["er", "ba"])
def test_turnover_moves_its_share_keeps_degrees_and_is_undone_by_a_reset(network):
    env = batch(network=network, n_nodes=2000, edge_turnover=0.1)
    given = env.game.graph
    for rounds, moved in [(1, 1 - np.exp(-0.1)), (100, 1), (0, 0)]:
        env.reset(seed=0)
        if rounds:
            play(env, C, rounds)
        graph = graph_of(env)
        assert dict(graph.degree) == {i: k for i, k in given.degree if k}
        assert len(nx.Graph(graph).edges) == len(given.edges)
        kept = np.mean([graph.has_edge(*edge) for edge in given.edges])
        assert 1 - kept == pytest.approx(moved, abs=0.02)


def test_edge_tables_refuse_edges_that_move():
    with pytest.raises(ValueError, match="edge_turnover must be 0"):
        gtrl_agents.make("sarsa_max_plus_edges", batch(edge_turnover=0.1))


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ({}, {"b": 2.0}),
        ({}, {"theta": 1.0}),
        ({}, {"initial_cooperation": 0.9}),
        ({}, {"n_cooperators": 3}),
        ({"control": "node_0"}, {"background_noise": 0.5}),
        ({"control": "node_0", "opponent": "imitate_proportional"}, {"b": 2.0}),
        ({"payoffs": (1, 0, 1.5, 0)}, {"payoffs": (1, -1, 2, 0)}),
        ({"public_goods": 3}, {"public_goods": 5}),
        ({"edge_turnover": 0.1}, {"edge_turnover": 0.9}),
        ({"vary": {"b": (1, 1.2)}}, {"vary": {"b": (1.8, 2)}}),
    ],
)
def test_configure_acts_from_the_next_step_and_then_equals_a_fresh_game(before, change):
    changed, unchanged, fresh = (
        batch(16, **before),
        batch(16, **before),
        batch(16, **before | change),
    )
    actions = np.arange(changed.n_agents("node")) % 3 % 2
    for env in (changed, unchanged):
        env.reset(seed=0)
    changed.configure(**change)
    from_the_next_reset = change.keys() & {"initial_cooperation", "n_cooperators", "vary"}
    for env in (changed, unchanged):
        play(env, actions)
    assert np.array_equal(changed.state(), unchanged.state()) == bool(
        from_the_next_reset or "theta" in change
    )
    results = [
        (env.reset(seed=1)[0]["node"].copy(), *play(env, actions, 3))
        for env in (changed, fresh, unchanged)
    ]
    assert_equal(results[0], results[1])
    assert not all(map(np.array_equal, results[0], results[2]))


@pytest.mark.parametrize(
    "change",
    [
        {"graph_seed": 1},
        {"network": "ws"},
        {"public_goods": 3},
        {"edge_turnover": 0.1},
        {"until_fixation": True},
    ],
)
def test_configure_refuses_another_kind_of_game(change):
    with pytest.raises(ValueError, match=rf"{next(iter(change))}.* cannot change"):
        batch(network="rg").configure(**change)


@pytest.mark.parametrize(
    ("name", "ends", "others"),
    [
        ("b", (1, 2), {}),
        ("b", (1, 2), {"control": "node_0", "opponent": "imitate_proportional"}),
        ("public_goods", (2, 6), {}),
        ("edge_turnover", (0, 1), {}),
        ("initial_cooperation", (0, 1), {}),
        ("background_noise", (0.01, 0.5), {"control": "node_0"}),
    ],
)
def test_a_world_plays_as_a_fixed_game_with_the_value_that_it_drew(name, ends, others):
    varied = batch(3, vary={name: ends}, **others)
    actions = np.arange(varied.n_agents("node")) % 3 % 2
    drawn = varied.reset(seed=0)[1]["node"][name].reshape(3, -1)[:, 0].copy()
    starts, results = varied.state().copy(), play(varied, actions, 3)
    assert len(set(drawn)) == 3
    for world, value in enumerate(drawn):
        fixed = batch(3, **{name: value}, **others)
        fixed.reset(seed=0)
        assert_allclose(fixed.state()[world], starts[world])
        assert_allclose(play(fixed, actions, 3)[1][world], results[1][world])
        assert_allclose(fixed.state()[world], varied.state()[world])
