"""`agent.act`, in a loop that the user writes."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_allclose

import gtrl_envs
from gtrl_agents import evaluate, make
from gtrl_envs.core.streams import Purpose, derive_seeds

JAMMING, SENSING = "gtrl/AntiJamming-v0", "gtrl/Crowdsensing-v0"
SEEDS = derive_seeds(0, 3, Purpose.EVALUATION)


def played(agent, env, seed, each_step=lambda t: None):
    (obs, _), rewards = env.reset(seed=seed), []
    for t in range(env.unwrapped.max_cycles):
        each_step(t)
        obs, reward, *_ = env.step(agent.act(obs))
        rewards.append(reward)
    return sum(rewards)


@pytest.mark.parametrize(("env_id", "name"), [(JAMMING, "random"), (SENSING, "bisection")])
def test_it_plays_as_in_evaluate_and_configure_does_not_disturb_it(env_id, name):
    env = gym.make(env_id, max_cycles=30)
    agent = make(name, env)
    expected = evaluate(agent, env, 3, regret=False)["return"]
    assert_allclose([played(agent, env, seed) for seed in SEEDS], expected)

    def fiddle(t):
        env.configure(max_cycles=30 + t % 2)

    assert played(agent, env, SEEDS[0], fiddle) == pytest.approx(expected[0])


def test_starting_afresh_repeats_no_draws():
    env = gym.make(JAMMING)
    agent, (obs, _), actions = make("random", env), env.reset(seed=0), set()
    for _ in range(20):
        agent.attach()  # as each call of `train` does
        actions.add(action := int(agent.act(obs)))
        obs, *_ = env.step(action)
    assert len(actions) > 5


def test_a_policy_with_memory_refuses_another_environment():
    home, abroad = (gym.make(SENSING, max_cycles=30) for _ in range(2))
    home.reset(seed=9)
    agent = make("bisection", home)
    with pytest.raises(ValueError, match="attach"):
        played(agent, abroad, 0)
    agent.attach(abroad)
    assert played(agent, abroad, 0) == played(make("bisection", home), home, 0)


def test_it_takes_one_agents_turn_at_a_time():
    env = pettingzoo.make("aec", "gtrl/Pursuit-v0", max_cycles=20)
    agents = {"pursuer": make("som", env), "evader": make("flee", env)}
    env.reset(seed=SEEDS[0])
    with pytest.raises(ValueError, match="turn of pursuer_0"):
        agents["evader"].act(env.last()[0])
    total = 0.0
    for name in env.agent_iter():
        obs, reward, *_ = env.last()
        total += reward * (name == "evader_0")
        env.step(agents[name.partition("_")[0]].act(obs))
    expected = evaluate(agents["evader"], env, 1, opponent=agents["pursuer"])["return"]
    assert_allclose([total], expected)


def test_every_world_draws_before_any_reset():
    agent = make("random", gtrl_envs.make_batch(JAMMING, 4))
    obs = gtrl_envs.make_batch(JAMMING, 4).reset(seed=0)[0]["user"]
    assert np.ptp([agent.act(obs) for _ in range(9)], axis=0).all()
