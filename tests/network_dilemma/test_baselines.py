"""Scripted nodes and exact references, against worked examples and published results."""

import itertools

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gtrl_agents
import gtrl_envs
from gtrl_baselines.network_dilemma import background_cooperation, long_run_reward, social_optimum
from gtrl_envs.network_dilemma.generators import RANDOM

C, D = 0, 1
NEIGHBOURS = {"include_self": False}
NOWAK_MAY = {"network": "moore", "n_nodes": 10_000, "self_interaction": True, "b": 1.9}


def game(**parameters):
    return gtrl_envs.make_game("network_dilemma", **parameters)


def follow(policy, start, rounds=1, worlds=1, options=None, **parameters):
    """The actions, `(rounds, worlds, nodes)`, that a policy takes from a given start."""
    env = gtrl_envs.make_batch("network_dilemma", worlds, **parameters)
    agent = gtrl_agents.make(policy, env, **(options or {}))
    observations, _ = env.reset(seed=0, options={"actions": start})
    history = []
    for _ in range(rounds):
        history.append(agent.act(observations["node"]))
        observations, *_ = env.step({"node": history[-1]})
    return np.array(history)


def late_cooperation(policy, rounds, last, seeds=(0,), options=None, **parameters):
    levels = []
    for seed in seeds:
        drawn = {"graph_seed": seed} if parameters.get("network") in RANDOM else {}
        played = game(max_cycles=rounds, **drawn, **parameters)
        curves = gtrl_agents.train(
            gtrl_agents.make(policy, played, seed, **options or {}), played, rounds, window=last
        )
        levels.append(curves["cooperation"][0, -1])
    return np.mean(levels)


def test_the_best_earner_is_copied():
    assert follow("imitate_best", [C, C, D], network=nx.path_graph(3)).ravel().tolist() == [C, D, D]


def test_without_itself_even_the_top_earner_copies_a_neighbour():
    after = follow("imitate_best", [C, C, D], options=NEIGHBOURS, network=nx.path_graph(3))
    assert after.ravel().tolist() == [C, D, C]


def test_copying_the_best_neighbour_fails_between_1_1_and_1_15_at_degree_8():
    run = "imitate_best", 300, 100, range(8), NEIGHBOURS
    assert late_cooperation(*run, preset="paper", network="rg", b=1.1) > 0.3
    assert late_cooperation(*run, preset="paper", network="rg", b=1.15) < 0.02


@pytest.mark.parametrize(
    ("r", "low", "high"), [(3.6, 0, 0), (3.9, 0.2, 0.5), (5.2, 0.9, 0.99), (6, 1, 1)]
)
def test_public_goods_on_the_lattice_has_szolnoki_perc_and_szabos_phases(r, low, high):
    run = "imitate_fermi", 2000, 100, [0], {"temperature": 0.5}
    assert low <= late_cooperation(*run, n_nodes=3600, public_goods=r) <= high


def test_a_tie_between_the_actions_changes_nothing():
    rounded = (0.3, 0.0, 0.1 + 0.2, 0.0)
    after = follow("imitate_best", [C, C, D], network=nx.path_graph(3), payoffs=rounded)
    assert after.ravel().tolist() == [C, C, D]


def test_one_defector_grows_into_nowak_and_mays_kaleidoscope():
    history = follow("imitate_best", np.arange(10_000) == 5050, 8, **NOWAK_MAY)
    assert history.sum(axis=(1, 2)).tolist() == [9, 25, 41, 81, 81, 109, 185, 289]


def test_nowak_and_mays_share_of_cooperators():
    level = late_cooperation(
        "imitate_best", 400, 200, range(3), initial_cooperation=0.9, **NOWAK_MAY
    )
    assert level == pytest.approx(0.318, abs=0.01)


def test_asynchronous_updating_ends_that_coexistence():
    """Huberman and Glance's objection to Nowak and May."""
    start, options = np.arange(10_000) == 5050, {"asynchronous": True}
    assert follow("imitate_best", start, 150, options=options, **NOWAK_MAY)[-1].mean() > 0.99


def test_fermi_imitation_is_asynchronous_and_so_survives_at_b_1_03():
    level = late_cooperation("imitate_fermi", 1000, 500, n_nodes=10_000, b=1.03)
    assert level == pytest.approx(0.24, abs=0.05)


def test_scale_free_networks_sustain_cooperation_where_the_ring_does_not():
    run = "imitate_proportional", 5000, 1000, range(4)
    assert late_cooperation(*run, network="ba", n_nodes=1000, b=1.5) > 0.7
    assert late_cooperation(*run, network="ring", n_nodes=1000, b=1.5) == 0


@pytest.mark.parametrize(
    ("policy", "options", "payoffs", "chances"),
    [
        ("imitate_proportional", {}, None, [0, 0.2 / (1.2 * 2) / 2, 1]),
        ("imitate_proportional", {}, (3, -1, 5, 0), [0, 3 / (6 * 2) / 2, 1]),
        (
            "imitate_fermi",
            {"asynchronous": False},
            None,
            [0, 0.5 / (1 + np.exp(-2)), 1 / (1 + np.exp(-2))],
        ),
        ("imitate_fermi", {"asynchronous": False, "temperature": 1e-300}, None, [0, 0.5, 1]),
        ("imitate_best", {"mutation": 0.2}, None, [0.1, 0.9, 0.9]),
        ("conditional", {}, None, [0.05, 0.5, 0.05]),
    ],
)
def test_chances_of_defecting_on_a_path(policy, options, payoffs, chances):
    after = follow(policy, [C, C, D], 1, 4000, options, network=nx.path_graph(3), payoffs=payoffs)
    assert_allclose(after[0].mean(axis=0), chances, atol=0.02)


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("policy", ["imitate_best", "imitate_proportional", "imitate_fermi"])
def test_an_isolated_imitator_keeps_its_action(policy, asynchronous):
    graph = nx.union(nx.path_graph(2), nx.empty_graph([2, 3]))
    history = follow(policy, [C, D, C, D], 20, 1, {"asynchronous": asynchronous}, network=graph)
    assert (history[:, 0, 2:] == [C, D]).all()


def test_the_exact_long_run_rewards():
    assert long_run_reward(game(theta=1), 1) == pytest.approx(0.673424, abs=5e-7)
    assert long_run_reward(game(theta=1), 0) == pytest.approx(0.391891, abs=5e-7)
    with pytest.raises(ValueError, match="needs theta=1"):
        long_run_reward(game(), 1)


@pytest.mark.parametrize("self_interaction", [False, True])
def test_the_background_solves_its_equation(self_interaction):
    played = game(network="er", mean_degree=2, self_interaction=self_interaction)
    x = background_cooperation(played, 0.9, node=7)
    partners = nx.to_numpy_array(played.graph) + self_interaction * np.eye(100)
    seen = np.divide(partners @ x, played.degree, out=np.full(100, 0.5), where=played.degree > 0)
    assert_allclose(x, np.where(np.arange(100) == 7, 0.9, 0.05 + 0.9 * seen), atol=1e-10)


@pytest.mark.parametrize(
    "parameters", [{}, {"network": "ba", "self_interaction": True, "payoffs": (3, -1, 5, 0)}]
)
@pytest.mark.parametrize(
    ("policy", "chance"), [("always_cooperate", 1), ("random", 0.5), ("always_defect", 0)]
)
def test_simulation_agrees_with_the_long_run_reward(parameters, policy, chance):
    env = gym.make("gtrl/NetworkDilemma-v0", theta=1, max_cycles=20_000, **parameters)
    result = gtrl_agents.evaluate(gtrl_agents.make(policy, env), env, episodes=10)
    exact = long_run_reward(env.unwrapped.game, chance)
    assert result["return"].mean() / 20_000 == pytest.approx(exact, rel=0.02)
    assert "No regret" in result.notes[0]


@pytest.mark.parametrize(
    "parameters",
    [
        {"b": 2},
        {"public_goods": 3},
        {"public_goods": 0.5},
        {"payoffs": (3, 0, 5, 1), "self_interaction": True},
        {"payoffs": (1, 0, 3, 2), "network": "ring"},
        {"payoffs": (-1, -3, 0, -2), "theta": 1},
    ],
)
def test_the_social_optimum_equals_brute_force(parameters):
    env = gtrl_envs.make_batch("network_dilemma", 2**9, n_nodes=9, **parameters)
    env.reset(seed=0)
    rewards = env.step({"node": list(itertools.product((C, D), repeat=9))})[1]["node"]
    assert social_optimum(env.game) == pytest.approx(rewards.mean(axis=1).max())


@pytest.mark.parametrize(("policy", "regret"), [("always_cooperate", 0), ("always_defect", 10)])
def test_a_whole_population_has_regret(policy, regret):
    played = game(max_cycles=10)
    result = gtrl_agents.evaluate(gtrl_agents.make(policy, played), played, episodes=2)
    assert result["regret"].tolist() == [regret] * 2


@pytest.mark.parametrize(
    "parameters",
    [{"network": "ba"}, {"payoffs": (1, 2, 3, 0)}, {"payoffs": (1, -1, 2, 0), "theta": 0.5}],
)
def test_a_note_says_why_there_is_no_regret(parameters):
    played = game(max_cycles=2, **parameters)
    result = gtrl_agents.evaluate(gtrl_agents.make("always_defect", played), played, episodes=2)
    assert "regret" not in result.episodes
    assert result.notes[0].startswith("No regret: the best joint action")
