"""The learner of mixed strategies, and the solver of its matrix games."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from pytest import approx

import gtrl_envs
from gtrl_agents import evaluate, load, make, save, train
from gtrl_baselines.anti_jamming.matrix_game import MatrixGame
from gtrl_envs.core.compiler import entry

ID = "gtrl/AntiJamming-v0"
SHORT = gtrl_envs.make_game(ID, max_cycles=500)


@entry
def _solve(games, strategy):
    return games[0].solve(strategy)


def solved(payoffs):
    games, strategy = MatrixGame(1, *np.shape(payoffs)), np.empty(len(payoffs))
    games.payoffs[0] = payoffs
    return _solve(games, strategy), strategy


def test_the_worked_matrix_game():
    value, strategy = solved([[3, -1], [-2, 1], [-3, -3]])
    assert (value, *strategy) == approx((1 / 7, 3 / 7, 4 / 7, 0))


@pytest.mark.parametrize("levels", [1, 2, 3, 10**6])
def test_both_sides_guarantees_meet_so_both_are_optimal(levels):
    """Few levels make many ties, on which a simplex may cycle."""
    rng = np.random.default_rng(levels)
    for _ in range(200):
        payoffs = rng.integers(levels, size=rng.integers(1, 40, 2)) / levels
        (floor, rows), (_, columns) = solved(payoffs), solved(-payoffs.T)
        assert min(*rows, *columns) >= 0
        assert (rows.sum(), columns.sum()) == approx((1, 1))
        assert [(rows @ payoffs).min(), (payoffs @ columns).max()] == approx([floor] * 2, abs=1e-7)


@pytest.mark.parametrize("jammer", [None, "reactive", "q_learning"])
def test_it_learns_a_strategy_that_cannot_be_exploited(jammer):
    agent = make("minimax_q", SHORT, seed=7, runs=3)
    assert evaluate(agent, SHORT, 3)["exploitability"].min() > 0.14
    train(agent, SHORT, opponent=jammer)
    assert evaluate(agent, SHORT, 3)["exploitability"].max() < 0.01
    result = evaluate(agent, ID, 6, opponent="q_learning", regret=False)
    assert np.mean(result["return"] / (result["free"] * result["steps"])) > 0.445


def test_it_learns_from_what_it_is_told():
    plain = gym.make(ID, max_cycles=150)
    envs = plain, gym.Wrapper(plain), gym.wrappers.TransformReward(plain, lambda r: r / 2)
    compiled, stepwise, halved = agents = [make("minimax_q", env, epsilon=1) for env in envs]
    for agent, env in zip(agents, envs, strict=True):
        train(agent, env, 700, opponent="reactive")
    assert_equal(compiled.tables, stepwise.tables)
    seen = compiled.tables["visits"] > 0
    assert compiled.tables["values"].all()
    assert_allclose(halved.tables["rewards"][seen], compiled.tables["rewards"][seen] / 2)


def test_a_loaded_agent_resumes_exactly(tmp_path):
    first, straight = make("minimax_q", SHORT), make("minimax_q", SHORT)
    train(first, SHORT, 777)
    save(first, tmp_path / "agent.npz")
    train(resumed := load(tmp_path / "agent.npz", SHORT), SHORT, 1223)
    train(straight, SHORT, 2000)
    assert_equal(resumed.tables, straight.tables)


@pytest.mark.parametrize(
    ("parameters", "why"),
    [
        ({"n_links": 2}, "n_links must be 1"),
        ({"observation": "own"}, "observation must be 'markov'"),
        ({"channels": 49}, "1,058,841 entries"),
    ],
)
def test_a_game_that_does_not_suit_is_refused(parameters, why):
    with pytest.raises(ValueError, match=why):
        make("minimax_q", gtrl_envs.make_game(ID, **parameters))
