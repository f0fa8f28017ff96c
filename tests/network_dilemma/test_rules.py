"""Payoffs, rewards, spaces and parameters."""

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from support import check_episode

import gtrl_envs
from gtrl_envs.network_dilemma.config import VARIABLE, DilemmaConfig
from gtrl_envs.network_dilemma.generators import LATTICES, NAMES
from gtrl_envs.network_dilemma.opponents import SCRIPTED
from gtrl_envs.network_dilemma_v0 import parallel_env

ID = "gtrl/NetworkDilemma-v0"
C, D = 0, 1
HIGHEST = dict(zip(VARIABLE, [2, 1000, 1, 1, 0.5], strict=True))


def play(env, actions):
    """The observations, rewards and payoffs of one round, as arrays."""
    observations, rewards, _, _, infos = env.step(dict(zip(env.agents, actions, strict=True)))
    payoffs = [info["payoff"] for info in infos.values()]
    return np.array([*observations.values()]), np.array([*rewards.values()]), np.array(payoffs)


@st.composite
def settings(draw, **steady):
    """Any accepted parameters. Given some, it keeps those and lets none vary."""
    network = draw(st.sampled_from(NAMES))
    n = draw(st.integers(3, 6)) ** 2 if network in LATTICES else draw(st.integers(9, 30))
    values = {
        "network": network,
        "n_nodes": n,
        "mean_degree": 2 * draw(st.integers(1, (n - 1) // 2)),
        "rewire": draw(st.floats(0, 1)),
        "graph_seed": draw(st.integers(0, 10**19)),
        "b": draw(st.floats(1, 2)),
        "theta": draw(st.floats(0, 1, exclude_min=True)),
        "payoffs": draw(st.none() | st.tuples(*[st.floats(-1e9, 1e9)] * 4)),
        "initial_cooperation": draw(st.floats(0, 1)),
        "self_interaction": draw(st.booleans()),
        "background_noise": draw(st.floats(0, 0.5, exclude_min=True)),
        "edge_turnover": draw(st.just(0) | st.floats(0, 1)),
        "n_cooperators": draw(st.none() | st.integers(0, n)),
        "until_fixation": draw(st.booleans()),
        "max_cycles": draw(st.integers(1, 4)),
    }
    if network == "rg" and n % 2 == 0:
        values["mean_degree"] += draw(st.integers(0, 1))
    if draw(st.booleans()):
        factor = draw(st.floats(0, 1000, exclude_min=True))
        values |= {"public_goods": factor, "payoffs": None, "self_interaction": False}
    values |= steady
    unused = DilemmaConfig(**values).unused()
    values = {name: value for name, value in values.items() if name not in unused}
    for name in () if steady else VARIABLE:
        if values.get(name) and draw(st.booleans()):
            value = values.pop(name)
            values["vary"] = {**values.get("vary", {}), name: sorted([value, HIGHEST[name]])}
    return values


def test_a_path_of_three():
    env = parallel_env(network=nx.path_graph(3))
    env.reset(seed=0)
    observations, rewards, payoffs = play(env, [C, C, D])
    assert_equal(observations, [[C, 1, 1], [C, 1, 2], [D, 1, 1]])
    assert_allclose(payoffs, [1, 1, 1.2])
    assert_allclose(rewards, [1, 0.707107, 1.095445], atol=1e-6)
    assert_allclose(env.state(), [C, C, D, 1, 1, 1.2])


@given(settings(public_goods=None, edge_turnover=0), st.integers(0, 2**32))
def test_payoffs_add_up_one_game_with_each_partner(parameters, seed):
    env = parallel_env(**parameters)
    game = env.unwrapped.game
    env.reset(seed=seed)
    actions = np.random.default_rng(seed).integers(2, size=len(game.graph))
    observations, rewards, payoffs = play(env, actions)
    matrix = np.reshape(game.config.matrix, (2, 2))
    for i in game.graph:
        met = actions[[*game.graph[i], *[i] * parameters["self_interaction"]]]
        assert_equal(observations[i], [actions[i], sum(met == C), len(met)])
        assert payoffs[i] == pytest.approx(matrix[actions[i], met].sum(), abs=1e-4)
        mean = payoffs[i] / max(len(met), 1)
        assert rewards[i] == pytest.approx(np.sign(payoffs[i]) * abs(mean) ** parameters["theta"])


def test_public_goods_on_a_path_of_three():
    """The groups {0, 1}, {0, 1, 2} and {1, 2} pay each member 3, 2 and 1.5."""
    env = parallel_env(network=nx.path_graph(3), public_goods=3)
    env.reset(seed=0)
    _, rewards, payoffs = play(env, [C, C, D])
    assert_allclose(payoffs, [3 + 2 - 2, 3 + 2 + 1.5 - 3, 2 + 1.5])
    assert_allclose(rewards, payoffs / [2, 3, 2])


def test_n_cooperators_are_placed_exactly_and_evenly():
    env = gtrl_envs.make_batch(ID, 4000, n_nodes=9, n_cooperators=2)
    cooperating = env.reset(seed=0)[0]["node"][..., 0] == C
    assert (cooperating.sum(axis=1) == 2).all()
    assert_allclose(cooperating.mean(axis=0), 2 / 9, atol=0.025)


@given(settings(), st.sampled_from(list(SCRIPTED)))
def test_every_accepted_setting_works(parameters, opponent):
    check_episode(parallel_env(**parameters), 0, 6)
    game = gtrl_envs.make_game(ID, **parameters)
    busiest = f"node_{game.degree.argmax()}"
    if "birth" in opponent:
        assume(-3 < min(game.config.pay_bounds) <= max(game.config.pay_bounds) <= 1000)
    check_episode(parallel_env(control=busiest, opponent=opponent, **parameters), 0, 6)


@pytest.mark.parametrize(("theta", "power"), [(None, 1), (0.5, 0.5)])
def test_given_payoffs_are_paid_as_they_are_unless_theta_is_given(theta, power):
    env = parallel_env(network=nx.path_graph(3), payoffs=(0.3, 0, 0.5, 0.1), theta=theta)
    env.reset(seed=0)
    assert_allclose(play(env, [C, C, D])[1], np.array([0.3, 0.15, 0.5]) ** power)


def test_a_reset_may_give_the_first_actions():
    env = parallel_env(network=nx.path_graph(3), initial_cooperation=1)
    _, infos = env.reset(options={"actions": [C, C, D]})
    assert infos["node_2"] == {"payoff": 1.2, "cooperation_rate": 2 / 3}
    for bad in ([C, D], [C, D, 2], [C, D, 0.5]):
        with pytest.raises(ValueError, match="actions must be"):
            env.reset(options={"actions": bad})
    assert env.reset()[1]["node_2"] == {"payoff": 1.0, "cooperation_rate": 1.0}


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_the_start_has_the_given_share_of_cooperators(share):
    _, info = gym.make(ID, n_nodes=10_000, initial_cooperation=share).reset(seed=0)
    assert info["cooperation_rate"] == pytest.approx(share, abs=0.015 * (0 < share < 1))


def test_an_isolated_node_earns_nothing_and_cannot_be_the_one_controlled():
    graph = nx.empty_graph(3)
    graph.add_edge(1, 2)
    env = parallel_env(network=graph)
    env.reset(seed=0)
    assert_equal(play(env, [C, C, C])[1], [0, 1, 1])
    with pytest.raises(ValueError, match=r"node_0 is isolated.*control='node_1'"):
        gym.make(ID, network=graph)
    assert gym.make(ID, network=graph, control="node_1").reset(seed=0)[0][2] == 1


def test_the_tabular_state_is_the_last_action():
    env = gym.make(ID, tabular=True)
    env.reset(seed=0)
    assert env.observation_space == gym.spaces.Discrete(2)
    assert [env.step(action)[0] for action in (D, C, D)] == [D, C, D]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_nodes": 110}, "n_nodes must be a square.*100 or 121"),
        ({"network": "ba", "mean_degree": 3}, "mean_degree must be even"),
        ({"network": "ring", "n_nodes": 10, "mean_degree": 10}, "below n_nodes=10"),
        ({"network": "er", "n_nodes": 10**6, "mean_degree": 100}, "50,000,000 edges; the limit"),
        ({"n_nodes": 10**8}, "n_nodes must be"),
        ({"network": "latice"}, "did you mean 'lattice'"),
        ({"network": [(0, 1)]}, "network must be one of"),
        ({"payoffs": (1, 0, 2)}, "payoffs must be four numbers"),
        ({"payoffs": (1, 0, 2, float("inf"))}, "payoffs must be four numbers"),
        ({"theta": 0}, "theta must be"),
        ({"b": 1.5, "payoffs": (1, 0, 2, 0)}, "b has no effect beside payoffs"),
        ({"network": nx.path_graph(3), "n_nodes": 16}, "n_nodes has no effect"),
        ({"network": nx.path_graph(3), "mean_degree": 2}, "mean_degree has no effect"),
        ({"mean_degree": 6}, "mean_degree has no effect on a lattice"),
        ({"network": "er", "rewire": 0.5}, "rewire has no effect"),
        ({"network": "ring", "graph_seed": 1}, "graph_seed has no effect"),
        ({"network": "ws", "rewire": 0, "graph_seed": 1}, "graph_seed has no effect"),
        ({"network": "rg", "n_nodes": 11, "mean_degree": 3}, "even if n_nodes is odd"),
        ({"network": "rg", "n_nodes": 1000, "mean_degree": 102}, "at most 100"),
        ({"public_goods": 3, "b": 1.5}, "b has no effect beside public_goods"),
        ({"public_goods": 3, "payoffs": (1, 0, 2, 0)}, "or public_goods, not both"),
        ({"public_goods": 3, "self_interaction": True}, "or public_goods, not both"),
        ({"n_cooperators": 101}, "n_cooperators must be at most 100"),
        ({"n_cooperators": 1, "initial_cooperation": 0.1}, "initial_cooperation has no effect"),
        ({"payoffs": (1, 0, 2, 0), "vary": {"b": (1, 2)}}, "b cannot vary"),
        ({"columns": (0, 1)}, "columns has no effect"),
    ],
)
def test_what_cannot_work_is_refused(parameters, message):
    with pytest.raises(ValueError, match=message):
        gtrl_envs.make_game(ID, **parameters)
