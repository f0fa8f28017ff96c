"""What `evaluate` reports through wrappers that do something."""

import copy

import gymnasium as gym
import pytest
from numpy.testing import assert_allclose, assert_equal

import gtrl_envs
from gtrl_agents import PerAgent, evaluate, make, train

JAMMING = "gtrl/AntiJamming-v0"
GAME = gtrl_envs.make_game(JAMMING, max_cycles=30)


def third(obs):
    return 3


def returns(policy, env, **options):
    return evaluate(policy, env, 6, regret=False, **options)["return"]


def test_new_spaces_leave_the_episode_and_a_learning_opponent_alone():
    bare = gym.make(JAMMING, opponent="q_learning", max_cycles=300)
    env = gym.wrappers.FlattenObservation(bare)
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    for _ in range(2):
        assert_allclose(returns(third, env), returns(third, bare))
    assert_equal(env.step(0), twin.step(0))
    assert "metrics are left out" in str(evaluate(third, env, 2))


class Settling:
    """Each copy ends on an action of its own."""

    action = 0

    def act(self, obs):
        return self.action

    def update(self, obs, action, reward, next_obs, terminated, truncated, seeds):
        self.action = int(seeds) % 12


@pytest.mark.parametrize("wrap", [gym.Wrapper, gym.wrappers.FlattenObservation])
def test_every_run_of_an_opponent_plays(wrap):
    jammer = make("q_learning", GAME, runs=3, control="jammer", online=False)
    train(jammer, GAME, 300)
    env = gym.make(JAMMING, opponent=jammer, max_cycles=30)
    assert_allclose(returns(third, wrap(env)), returns(PerAgent(third), env))


def test_every_run_of_the_policy_plays():
    env, table, own = (
        gym.make(JAMMING, max_cycles=30),
        make("sarsa", GAME, runs=3),
        PerAgent(Settling()),
    )
    train(table, GAME, 300)
    train(own, gtrl_envs.make_batch(GAME, 3, control="user"), 2)
    assert len({copy.action for copy in own.copies.values()}) > 1
    for policy in (table, own):
        assert_allclose(returns(policy, gym.Wrapper(env)), returns(policy, env))


class Thrice(gym.Wrapper):
    def step(self, action):
        steps = [self.env.step(action)]
        while len(steps) < 3 and not steps[-1][3]:
            steps.append(self.env.step(action))
        return steps[-1][0], sum(step[1] for step in steps), *steps[-1][2:]


@pytest.mark.parametrize("env_id", [JAMMING, "gtrl/SliceHandover-v0"])
def test_metrics_cover_the_rounds_that_a_wrapper_repeats(env_id):
    env = gym.make(env_id, max_cycles=10)
    plain, repeated = (
        evaluate(PerAgent(lambda obs: 1), each, 4, regret=False).episodes
        for each in (env, Thrice(env))
    )
    assert_equal([plain.pop("steps"), repeated.pop("steps")], [[10] * 4, [4] * 4])
    for metric in plain:
        assert_allclose(repeated[metric], plain[metric], atol=1e-12, err_msg=metric)
