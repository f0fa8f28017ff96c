"""Distributed and joint Q-learning."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_equal

import gtrl_agents
import gtrl_envs
from gtrl_agents.stepwise.proxy import Proxy
from gtrl_envs.play.lineup import Place

ID = "gtrl/SliceHandover-v0"
GAPS = {"preset": "small", "radio": [[12, 0], [10, 8]]}


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("q_learning", 0, 2.5),
        ("q_learning", 20, 18.5),
        ("hysteretic_q", 0, 2.5),
        ("hysteretic_q", 20, 19.85),
        ("optimistic_q", 20, 20),
    ],
)
def test_one_update_worked_by_hand(name, before, after):
    """A reward of 8 for staying, and then a state whose best value is 5."""
    game = gtrl_envs.make_game(ID, preset="small")
    agent = gtrl_agents.make(name, game, epsilon=0)
    here, there = [1, 0, 0, 0, 4 / 12, 10 / 12, 10 / 36, 8 / 12], [1, 0, 0, 0, 0, 0, 0, 0]
    q = agent.tables["q"][0, 0].reshape(4, 7, 7, 7, 7, 4)
    q[0, 2, 5, 1, 4, 0], q[0, 0, 0, 0, 0, 2] = before, 5
    learner = Proxy(Place("user", np.array([0]), agent), game.make_world(1), training=True)
    learner.act(np.array(here), {})
    learner.learn({}, 8.0, np.array(there), np.array([False]), np.array([True]))
    assert q[0, 2, 5, 1, 4, 0] == pytest.approx(after)


@pytest.mark.parametrize("name", ["q_learning", "joint_q"])
def test_an_untrained_learner_stays(name):
    game = gtrl_envs.make_game(ID, preset="small")
    assert_equal(gtrl_agents.evaluate(gtrl_agents.make(name, game), game, 10)["handovers"], 0)


@pytest.mark.parametrize(("name", "tried"), [("q_learning", 3), ("joint_q", 9)])
def test_exploration_skips_undeployed_links(name, tried):
    game = gtrl_envs.make_game(ID, **GAPS)
    agent = gtrl_agents.make(name, game, epsilon=1)
    gtrl_agents.train(agent, game, 5000)
    assert np.count_nonzero(agent.tables["q"].any(axis=(0, 1, 2))) == tried


def test_joint_q_approaches_the_optimum_of_a_tiny_game():
    game = gtrl_envs.make_game(ID, n_stations=2, n_slices=1, n_users=2, max_background=1)
    agent = gtrl_agents.make("joint_q", game, alpha=0.05, epsilon=0.5)
    gtrl_agents.train(agent, game, 100_000)
    result = gtrl_agents.evaluate(agent, game)
    assert abs(result["regret"].mean()) < 0.005 * result["return"].mean()


def test_difference_rewards_earn_96_percent_of_the_optimum():
    game = gtrl_envs.make_game(ID, reward_mode="difference")
    agent = gtrl_agents.make("q_learning", game, runs=3, gamma=0.5)
    gtrl_agents.train(agent, game, 1_000_000)
    result = gtrl_agents.evaluate(agent, game, 600)
    assert result["return"].sum() >= 0.96 * (result["return"] + result["regret"]).sum()


def test_training_stops_once_q_has_settled():
    game = gtrl_envs.make_game(ID, preset="small", max_background=0)
    agent = gtrl_agents.make("optimistic_q", game, epsilon=0.5)
    gtrl_agents.train(agent, game, 10**7, settle=1e-3)
    assert agent.steps < 10**6


def test_a_wrapped_environment_teaches_the_same_tables():
    env = gym.make(ID, **GAPS)
    compiled, stepwise = (gtrl_agents.make("q_learning", env) for _ in range(2))
    gtrl_agents.train(compiled, env, 300)
    gtrl_agents.train(stepwise, gym.Wrapper(env), 300)
    assert compiled.tables["q"].any()
    assert_equal(compiled.tables["q"], stepwise.tables["q"])


def test_rate_unit_sets_the_number_of_states():
    assert gtrl_agents.make("q_learning", ID, rate_unit=4).shape["states"] == 4 * 4**4
    with pytest.raises(ValueError, match="states at rate_unit=1e-300"):
        gtrl_agents.make("q_learning", ID, rate_unit=1e-300)


def test_joint_q_refuses_too_many_joint_actions():
    with pytest.raises(ValueError, match=r"16,384 joint actions.*4,096"):
        gtrl_agents.make("joint_q", gtrl_envs.make_game(ID, n_users=7))
