"""State that lasts an episode belongs to the seat, and what is learned belongs to the policy."""

import copy
import itertools
import random
import threading
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_equal

import gtrl_envs
from gtrl_agents import PerAgent, evaluate, exploit, load, make, save, train
from gtrl_envs import Mixture
from gtrl_envs.play.tally import Ledger

JAMMING, COMMONS = "gtrl/AntiJamming-v0", "example/Commons-v0"


class Coin:
    def __init__(self, rng):
        self.rng = rng

    def act(self, obs):
        return int(self.rng.random() < 0.5)


class Sweeper:
    def __init__(self):
        self.events = []

    def reset(self):
        self.t = 0
        self.events.append("reset")

    def act(self, obs):
        self.t += 1
        self.events.append("act")
        return np.full(obs.shape[:2], self.t % 12)


@pytest.mark.parametrize("rng", [np.random.default_rng, np.random.RandomState, random.Random])
def test_copies_flip_their_own_coins(rng):
    game = gtrl_envs.make_game("network_dilemma", max_cycles=20)
    first, again, other = (evaluate(PerAgent(Coin(rng(s))), game, 3)["return"] for s in (0, 0, 1))
    assert first.mean() == pytest.approx(
        evaluate(make("random", game), game)["return"].mean(), abs=0.4
    )
    assert len({*first, *other}) == 6
    assert_equal(first, again)


def test_a_users_generator_is_left_as_it_was():
    coin, env = Coin(np.random.default_rng(0)), gym.make(JAMMING, max_cycles=50)
    assert_equal(evaluate(coin, env, 4)["return"], evaluate(coin, env, 4)["return"])
    assert coin.rng.random() == np.random.default_rng(0).random()


class Pupil:
    level = 0

    def act(self, obs):
        return self.level

    def update(self, *step):
        self.level = 1


def test_what_one_world_taught_plays_in_twenty():
    policy, env = PerAgent(Pupil()), gym.make(COMMONS, control="fisher_0", opponent=None)
    train(policy, COMMONS, 3)
    expected = evaluate(lambda obs: obs * 0 + 1, COMMONS, 20)["return"]
    assert_equal(evaluate(policy, gtrl_envs.make_batch(COMMONS, 20), 20)["return"], expected)
    assert len(policy.copies) == 3
    assert_equal(
        evaluate(policy, env, 2)["return"], evaluate(lambda o: o * 0 + 1, env, 2)["return"]
    )
    with pytest.raises(ValueError, match="trained 3 agents, but not number 3"):
        evaluate(policy, gtrl_envs.make_game(COMMONS, n_fishers=4))


def test_a_seated_per_agent_policy_follows_further_training():
    policy = PerAgent(Pupil())
    env = gym.make(COMMONS, control="fisher_0", opponent=policy)
    stocks = []
    for _ in range(2):
        env.reset(seed=0)
        stocks.append(env.step(0)[4]["stock"])
        train(policy, COMMONS, 2)
    assert stocks[1] < stocks[0]


@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper])
@pytest.mark.parametrize("use", [lambda *a: evaluate(*a, 2), lambda *a: train(*a, 30)])
def test_an_environment_is_left_in_its_episode(wrap, use):
    env = gym.make(JAMMING, opponent=Sweeper(), max_cycles=20)
    env.reset(seed=0)
    env.step(0)
    twin = copy.deepcopy(env)
    for each in (env, copy.deepcopy(env)):
        use(make("sarsa", each), wrap(each))
        control = copy.deepcopy(twin)
        assert_equal([each.step(3) for _ in range(9)], [control.step(3) for _ in range(9)])


def test_the_first_environment_plays_the_object_itself():
    policy = Sweeper()
    first, second = (gym.make(JAMMING, opponent=policy) for _ in range(2))
    for env in (first, second):
        env.reset()
        env.step(0)
    assert policy.events == ["reset", "act"]


def test_a_policy_that_cannot_be_copied_says_what_to_do():
    policy = Sweeper()
    policy.lock = threading.Lock()
    with pytest.raises(TypeError, match="stateless = True"):
        gym.make_vec(JAMMING, 2, "sync", opponent=policy).reset()


def test_a_new_python_opponent_is_reset_first(tmp_path):
    agent, opponents = make("sarsa", JAMMING), [Sweeper() for _ in range(3)]
    for opponent in opponents:
        train(agent, JAMMING, 5, opponent=opponent)
        save(agent, tmp_path / "agent")
        agent = load(tmp_path / "agent") if opponent is opponents[1] else agent
    assert [opponent.events for opponent in opponents] == [["reset"] + ["act"] * 5] * 3


@pytest.mark.parametrize("opponent", [Sweeper, lambda: ["sweep", Sweeper(), "q_learning"]])
def test_two_calls_against_one_opponent_equal_one(opponent):
    game = gtrl_envs.make_game(JAMMING, max_cycles=30)
    split, whole, rival = make("sarsa", game), make("sarsa", game), opponent()
    for steps in (100, 200):
        train(split, game, steps, opponent=rival)
    train(whole, game, 300, opponent=opponent())
    assert_equal(split.tables, whole.tables)


class Tiring:
    """Its `reset` cannot tell which worlds restart."""

    def reset(self):
        self.t = 0

    def act(self, obs):
        self.t += 1
        return np.full(obs.shape[:2], 1 if self.t < 3 else 2)


def test_one_worlds_restart_leaves_the_others_state():
    options = {"control": "fisher_0", "growth": 0.2}
    native, looped = (
        gym.make_vec(COMMONS, 5, mode, opponent=Tiring(), **options) for mode in (None, "sync")
    )
    assert_equal(native.reset(seed=0)[0], looped.reset(seed=0)[0])
    steps = [[env.step(np.full(5, 2))[:4] for _ in range(40)] for env in (native, looped)]
    assert any(0 < step[2].sum() < 5 for step in steps[0])
    assert_equal(*steps)
    with pytest.raises(ValueError, match="parameter `worlds`"):
        train(Tiring(), gtrl_envs.make_batch(COMMONS, 5, growth=0.2), 40)


def test_update_hears_each_transition_once():
    class Greedy:
        heard = 0

        def act(self, obs):
            return obs * 0 + 2

        def update(self, obs, action, reward, next_obs, terminated, truncated):
            self.heard += len(obs)

    policy = Greedy()
    curves = train(policy, gtrl_envs.make_batch(COMMONS, 5, growth=0.2), episodes=1)
    lengths = [run["steps"].item() for run in curves.episodes]
    assert len(set(lengths)) > 1
    assert policy.heard == sum(lengths)


def test_each_agent_of_a_foreign_environment_has_its_own_copy():
    policy = PerAgent(Pupil())
    train(
        policy,
        pettingzoo.utils.BaseParallelWrapper(pettingzoo.make("parallel", COMMONS, tabular=True)),
        2,
    )
    assert list(policy.copies) == [(0, 0), (0, 1), (0, 2)]


def test_many_runs_return_to_python_no_more_often_than_few(monkeypatch):
    calls, make_room = [], Ledger.make_room
    monkeypatch.setattr(
        Ledger, "make_room", lambda self: calls.append(len(self)) or make_room(self)
    )
    for runs in (256, 1024):  # both start with the smallest ledgers
        train(make("sarsa", JAMMING, runs=runs), JAMMING, 400)
    assert calls.count(1024) == calls.count(256) < 20


@pytest.mark.parametrize("runs", [1, 3])
def test_a_seated_agent_follows_further_training(runs):
    jammer = make("q_learning", JAMMING, runs=runs, control="jammer", online=False)
    early = gym.make(JAMMING, opponent=jammer)
    early.reset(seed=0)
    train(jammer, JAMMING, 2000)
    late = gym.make(JAMMING, opponent=jammer)
    assert_equal(*([env.reset(seed=0), *map(env.step, range(12))] for env in (early, late)))


def test_only_a_flag_makes_a_policy_learn_as_it_plays():
    policy = Pupil()
    policy.online = [0.5, 0.1]  # as a DQN calls one of its networks
    env = gym.make(JAMMING, opponent=policy)
    env.reset(seed=0)
    env.step(0)
    assert policy.level == 0


def test_exploit_leaves_a_policy_that_learns_as_it_was():
    class Eager(Pupil):
        online = True

        def act(self, obs):
            return np.full(obs.shape[:2], self.level)

    policy = Eager()
    exploit(policy, gtrl_envs.make_game(JAMMING, max_cycles=20), 2, steps=500)
    assert policy.level == 0


def test_a_mixture_of_runs_has_the_interval_of_its_runs():
    game = gtrl_envs.make_game(JAMMING, max_cycles=30)
    agent = make("q_learning", game, runs=5)
    train(agent, game, 300)
    alone, mixed = (evaluate(p, game, 50, regret=False) for p in (agent, Mixture([agent])))
    assert mixed.summary == alone.summary


def test_a_round_whose_reward_failed_is_not_continued():
    calls = itertools.count(1)

    def reward(reward, obs, info):
        return reward + (np.nan if next(calls) % 100 == 30 else 0)

    env = gym.make(JAMMING, max_cycles=30, reward={"user": reward})
    agent = make("sarsa", env)
    with pytest.raises(ValueError, match="must be finite, got nan"):
        train(agent, env, 100)
    assert train(agent, env, 90).episodes[0]["steps"].tolist() == [30] * 3
    env.reset(seed=0)
    with pytest.raises(ValueError, match="got nan"):
        list(map(env.step, range(12)))
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


def test_a_policy_with_slots_can_be_copied():
    @dataclass(slots=True)
    class Slotted:
        t: int = 0

        def reset(self):
            self.t = 0

        def act(self, obs):
            self.t += 1
            return self.t

    import torch  # noqa: F401  (a copy then looks for networks to share)

    envs = gym.make_vec(JAMMING, 2, "sync", opponent=Slotted())
    envs.reset(seed=[0, 0])
    assert_equal(*envs.step([0, 0])[0])
