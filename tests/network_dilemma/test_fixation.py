"""Moran processes, against their exact Markov chains."""

import itertools

import networkx as nx
import numpy as np
import pytest

import gtrl_envs
from gtrl_agents import evaluate, make, train
from gtrl_agents.statistics import proportion

C, D = 0, 1
KITE = nx.Graph([(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (4, 5)])


def donation(b, c=1):
    return b - c, -c, b, 0


def invaded(network, **parameters):
    return gtrl_envs.make_game(
        "network_dilemma", network=network, until_fixation=True, **parameters
    )


def payoffs_of(joined, actions, payoffs=None, public_goods=None):
    if payoffs:
        return (joined * np.reshape(payoffs, (2, 2))[np.ix_(actions, actions)]).sum(axis=1)
    groups, gives = joined + np.eye(len(joined)), actions == C
    return groups @ (public_goods * (groups @ gives) / groups.sum(1)) - gives * groups.sum(1)


def exact_fixation(graph, rule, intensity, **stakes):
    """The chance that cooperators take over, from each start. Its axes are the nodes' actions."""
    joined, n = nx.to_numpy_array(graph), len(graph)
    flow = np.zeros((2**n, 2**n))
    for state, actions in enumerate(np.array(list(itertools.product((C, D), repeat=n)))):
        fitness = 1 - intensity + intensity * payoffs_of(joined, actions, **stakes)
        rate = joined * fitness[:, None]  # at which the row's offspring replaces the column
        rate /= rate.sum(axis=0) if rule == "death_birth" else joined.sum(axis=1)[:, None]
        flips = (rate * (actions[:, None] != actions)).sum(axis=0)
        flow[state, state ^ (1 << np.arange(n)[::-1])], flow[state, state] = flips, -flips.sum()
    flow[0, 0] = flow[-1, -1] = 1
    return np.linalg.solve(flow, np.eye(2**n)[0]).reshape((2,) * n)


def of_one_mutant(chances):
    return np.mean([chances[tuple(start)] for start in 1 - np.eye(chances.ndim, dtype=int)])


def estimate(rule, game, intensity, episodes):
    curves = train(make(rule, game, intensity=intensity), game, episodes=episodes)
    return proportion(curves.episodes[0]["fixation"])


@pytest.mark.parametrize("rule", ["death_birth", "birth_death"])
@pytest.mark.parametrize("stakes", [{"payoffs": donation(4)}, {"public_goods": 2.5}])
def test_the_estimate_agrees_with_the_markov_chain(rule, stakes):
    exact = of_one_mutant(exact_fixation(KITE, rule, 0.15, **stakes))
    mean, low, high = estimate(rule, invaded(KITE, n_cooperators=1, **stakes), 0.15, 200_000)
    assert mean == pytest.approx(exact, abs=high - low)
    assert high - low < abs(exact - 1 / 6) / 4  # so that drift alone would fail


def test_evaluate_gives_the_chance_of_fixation_from_a_given_start():
    game, start = invaded(KITE, payoffs=donation(4)), [D, D, C, D, D, D]
    agent = make("death_birth", game, intensity=0.15)
    result = evaluate(agent, game, 2000, options={"actions": start})
    exact = exact_fixation(KITE, "death_birth", 0.15, payoffs=donation(4))[tuple(start)]
    _, low, high = result.summary["fixation"]
    assert low < exact < high < low + 0.05
    assert (result["fixation"] + result["extinction"] == 1).all()


def test_train_starts_every_episode_as_the_options_say():
    game = invaded(KITE)
    curves = train(make("birth_death", game), game, episodes=20, options={"actions": [C] * 6})
    assert (
        curves.episodes[0]["fixation"].tolist() == curves.episodes[0]["steps"].tolist() == [1] * 20
    )


def test_death_birth_favours_cooperators_above_8_thirds_on_a_ring_of_ten():
    """Ohtsuki and others (2006): b/c > (N − 2)/(N/k − 2) under weak selection."""
    ring = nx.cycle_graph(10)
    for b, favoured in [(8 / 3 - 0.01, False), (8 / 3 + 0.01, True)]:
        chances = exact_fixation(ring, "death_birth", 1e-5, payoffs=donation(b))
        assert (of_one_mutant(chances) > 0.1) == favoured
    below, above, by_birth = (
        estimate(rule, invaded(ring, payoffs=donation(b), n_cooperators=1), 0.02, 300_000)
        for rule, b in [("death_birth", 2), ("death_birth", 3.4), ("birth_death", 3.4)]
    )
    assert max(below.high, by_birth.high) < 0.1 < above.low


def test_a_note_counts_the_episodes_that_stayed_mixed():
    game = invaded(nx.union(nx.path_graph(2), nx.empty_graph([2])), max_cycles=5)
    result = evaluate(make("death_birth", game), game, 3, options={"actions": [C, C, D]})
    assert "3 episodes were still mixed" in " ".join(result.notes)
    assert result["steps"].tolist() == [5] * 3


@pytest.mark.parametrize("rule", ["death_birth", "birth_death"])
def test_offspring_replace_only_the_nodes_that_the_policy_plays(rule):
    env = gtrl_envs.make_batch(
        "network_dilemma", 4000, network=nx.path_graph(2), control="node_0", opponent=rule
    )
    env.reset(seed=0, options={"actions": [C, D]})
    observations = env.step({"node": np.full((4000, 1), C)})[0]["node"]
    fitter = 0.99 + 0.01 * 1.2
    converted = 1 if rule == "death_birth" else 1 - (fitter / (fitter + 0.99)) ** 2
    assert observations[:, 0, 1].mean() == pytest.approx(converted, abs=0.02)


@pytest.mark.parametrize("rule", ["death_birth", "birth_death"])
def test_selection_that_could_leave_no_fitness_is_refused(rule):
    with pytest.raises(ValueError, match=r"intensity must be below 0\.25 here"):
        make(rule, invaded(KITE, payoffs=donation(4)), intensity=0.25)


def test_birth_death_refuses_a_spread_of_fitness_that_would_stall_it():
    with pytest.raises(ValueError, match="past birth_death's limit"):
        make("birth_death", invaded(KITE, payoffs=(1, 0, 1e9, 0)))
