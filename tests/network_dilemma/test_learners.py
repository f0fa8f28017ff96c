"""ES, BS, MS and max-plus on edges."""

import itertools

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from pettingzoo.utils import BaseParallelWrapper

import gtrl_envs
from gtrl_agents import evaluate, load, make, save, train
from gtrl_agents.learners.max_plus import MaxPlus
from gtrl_envs.network_dilemma_v0 import parallel_env

C, D = 0, 1
GREEDY = {"epsilon": 0, "random_start": False, "tie_break": "cooperate"}


def game(**parameters):
    return gtrl_envs.make_game("network_dilemma", **parameters)


def cooperation(played, rounds=1100, **options):
    agent = make("sarsa", played, runs=4, **options)
    return train(agent, played, rounds, window=100)["cooperation"][:, -1].mean()


def test_one_sarsa_update():
    played = game(initial_cooperation=0)
    agent = make("sarsa", played, **GREEDY)
    agent.tables["q"][0, :, :, C] = 1.0, 0.5
    train(agent, played, 1)
    assert agent.q_table(0)[D][C] == pytest.approx(0.63)


def test_boltzmanns_chance_in_round_1000():
    played = game(n_nodes=250_000)
    agent = make("sarsa_boltzmann", played)
    agent.tables["q"][..., C], agent.tables["clock"][:] = 1.0, 1000
    assert train(agent, played, 1)["cooperation"].item() == pytest.approx(0.555035, abs=0.003)


def test_the_first_action_is_a_fair_coin_and_then_ties_decide():
    played = game(n_nodes=10_000, payoffs=(0, 0, 0, 0))
    for rule, share in [("cooperate", 0.98), ("random", 0.5), ("defect", 0.02)]:
        curve = train(make("sarsa", played, tie_break=rule), played, 2)["cooperation"][0]
        assert_allclose(curve, [0.5, share], atol=0.015)


@pytest.mark.parametrize(("state", "rows"), [("none", 1), ("own", 2), ("c", 5), ("both", 10)])
def test_each_state_has_its_rows_and_all_are_learned(state, rows):
    agent = make("sarsa", game(), state=state, epsilon=0.5)
    train(agent, game())
    assert agent.tables["q"].shape == (1, 100, rows, 2)
    assert agent.tables["q"].any(axis=(0, 1, 3)).all()


def test_high_cooperation_comes_from_ties_or_from_sharing_a_table():
    assert cooperation(game(n_nodes=400)) == pytest.approx(0.473, abs=0.03)
    assert cooperation(game(n_nodes=400), tie_break="cooperate", random_start=False) > 0.94
    assert cooperation(game(), 10_000, shared_table=True) > 0.8


@given(st.integers(2, 7), st.integers(2, 3), st.integers(0, 2**16), st.booleans())
def test_max_plus_equals_brute_force_on_forests(n, n_actions, seed, cut):
    rng = np.random.default_rng(seed)
    edges = np.array(nx.random_labeled_tree(n, seed=seed).edges)
    solver = MaxPlus(1, n, rng.permutation(edges)[cut and n > 2 :], n_actions, sweeps=1)
    solver.tables = rng.normal(size=solver.tables.shape)
    solver.propagate()
    joint = np.array(list(itertools.product(range(n_actions), repeat=n)))
    totals = sum(
        table[joint[:, i], joint[:, j]]
        for table, (i, j) in zip(solver.tables[0], solver.edges, strict=True)
    )
    best_given = [[totals[joint[:, i] == a].max() for a in range(n_actions)] for i in range(n)]
    belief = solver.belief[0]
    assert_allclose(
        belief - belief.max(axis=1, keepdims=True), best_given - totals.max(), atol=1e-9
    )
    assert totals[(joint == belief.argmax(axis=1)).all(axis=1)] == totals.max()


def test_messages_over_sums_of_values_return_a_nodes_own():
    q = np.random.default_rng(0).normal(size=(4, 2))
    q[0], q[1] = (0.2, 0.6), (0.1, 0.1)
    solver = MaxPlus(1, 4, np.array(nx.complete_graph(4).edges), 2, sweeps=5)
    i, j = solver.edges.T
    solver.tables = q[i, :, None] + q[j, None, :]
    solver.propagate()
    assert_allclose(solver.belief[0, 0], [-0.6, 0.6])
    assert solver.belief[0, 1, C] == solver.belief[0, 1, D]


@pytest.mark.parametrize("network", ["lattice", "ba", "er"])
@pytest.mark.parametrize("tie_break", ["random", "cooperate"])
def test_ms_learns_exactly_what_es_learns(network, tie_break):
    played = game(network=network)
    agents = [make(name, played, tie_break=tie_break) for name in ("sarsa", "sarsa_max_plus")]
    for agent in agents:
        train(agent, played)
    assert_equal(agents[0].tables, agents[1].tables)


def test_more_sweeps_are_refused_where_they_change_nothing():
    with pytest.raises(ValueError, match="sweeps has no effect"):
        make("sarsa_max_plus", game(), sweeps=3)


def test_one_update_of_the_edge_tables():
    played = game(network=nx.path_graph(3))
    agent = make("sarsa_max_plus_edges", played, **GREEDY)
    agent.tables["edge_q"][..., C, C] = 1.0
    train(agent, played, 1)
    updated = 1 + 0.1 * (1 / 1 + 1 / 2 + 0.8 - 1)
    assert_allclose(agent.tables["edge_q"][0], [[[updated, 0], [0, 0]]] * 2)


def test_edge_tables_let_two_nodes_take_unlike_roles():
    played = game(network=nx.path_graph(2), payoffs=(1, 0, 9, 0), theta=1, max_cycles=10)
    agent = make("sarsa_max_plus_edges", played, epsilon=0.3)
    train(agent, played, 5000)
    assert evaluate(agent, played, 2)["return"].tolist() == [45, 45]
    with pytest.raises(ValueError, match="was made for"):
        evaluate(agent, game(network=nx.path_graph(3)), 2)
    with pytest.raises(ValueError, match="n_steps=1"):
        make("sarsa_max_plus_edges", played, n_steps=2)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sarsa", {}),
        ("sarsa", {"shared_table": True, "state": "both", "table": "sparse"}),
        ("sarsa_boltzmann", {}),
        ("sarsa_max_plus", {}),
        ("sarsa_max_plus_edges", {}),
    ],
)
def test_the_compiled_and_the_stepwise_loop_learn_identical_tables(name, options):
    env = parallel_env(network="er", n_nodes=20, max_cycles=30)
    agents = []
    for stage in (env, BaseParallelWrapper(env)):
        agents.append(make(name, stage, seed=3, **options))
        train(agents[-1], stage, 100)
    assert agents[0].tables["q"].any()
    assert_equal(agents[0].tables, agents[1].tables)


def test_a_reward_wrapper_changes_what_one_node_learns():
    env = gym.make("gtrl/NetworkDilemma-v0")
    tables = []
    for scale in (None, 1, -1):
        stage = gym.wrappers.TransformReward(env, lambda r, s=scale: s * r) if scale else env
        agent = make("sarsa", stage)
        train(agent, stage, 300)
        tables.append(agent.tables["q"])
    assert_equal(tables[0], tables[1])
    assert tables[2].max() <= 0 < tables[0].max()


def test_saved_edge_tables_resume_exactly(tmp_path):
    played = game(network="ws")
    whole, halted = (make("sarsa_max_plus_edges", played) for _ in range(2))
    train(whole, played, 60)
    train(halted, played, 25)
    save(halted, tmp_path / "agent.npz")
    train(resumed := load(tmp_path / "agent.npz"), played, 35)
    assert_equal(resumed.tables, whole.tables)
