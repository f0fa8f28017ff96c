"""K-step SARSA(λ), the learning jammer, regret and exploitability."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from pytest import approx

import gtrl_envs
from gtrl_agents import evaluate, make, train
from gtrl_agents.learners.anti_jamming import frozen_policy
from gtrl_baselines.anti_jamming import fixed_user, guarantee, value

ID = "gtrl/AntiJamming-v0"
MINIMAX = 0.452361


def game(**parameters):
    return gtrl_envs.make_game(ID, **parameters)


class Recorder(gym.Wrapper):
    """Keeps each episode's states, actions and rewards."""

    def __init__(self, env):
        super().__init__(env)
        self.episodes = []

    def state(self, obs):
        return np.ravel_multi_index(obs, self.observation_space.nvec)

    def reset(self, **options):
        obs, info = super().reset(**options)
        self.episodes.append(([self.state(obs)], [], []))
        return obs, info

    def step(self, action):
        obs, reward, *rest = super().step(action)
        for log, entry in zip(self.episodes[-1], (self.state(obs), action, reward), strict=True):
            log.append(entry)
        return obs, reward, *rest


def backward_return(q, states, actions, rewards, first, last):
    target = q[states[last], actions[last]]
    for i in reversed(range(first, last)):
        target = rewards[i] + 0.7 * (0.15 * q[states[i + 1], actions[i + 1]] + 0.85 * target)
    return target


@pytest.mark.parametrize("step_size", ["visits", "global", 0.3])
@pytest.mark.parametrize(("n_steps", "switch_after"), [(1, None), (5, None), (5, 120)])
def test_the_learner_follows_the_algorithm(n_steps, switch_after, step_size):
    env = Recorder(gym.make(ID, observation="own"))
    agent = make(
        "sarsa_lambda", env, n_steps=n_steps, switch_after=switch_after, step_size=step_size
    )
    train(agent, env, 300)
    learned = agent.tables["q"][0, 0].copy()
    (log,) = env.episodes
    # The last action chosen has not been played, so it is one of twelve.
    candidates = []
    for last in range(12):
        states, actions, rewards = log[0], [*log[1], last], log[2]
        q, visits, oldest = np.zeros((8, 12)), np.zeros((8, 12)), 0
        for played in range(1, 301):
            horizon = 1 if switch_after and played >= switch_after else n_steps
            while oldest + horizon <= played:
                cell = states[oldest], actions[oldest]
                visits[cell] += 1
                alpha = {"visits": 1 / visits[cell], "global": 1 / played}.get(step_size, step_size)
                q[cell] += alpha * (
                    backward_return(q, states, actions, rewards, oldest, played) - q[cell]
                )
                oldest += 1
        candidates.append(np.abs(q - learned).max())
    assert min(candidates) < 1e-12
    assert not any(action for state, action in zip(*log[:2], strict=False) if state < 4)


def test_the_worked_return():
    """Rewards 1 then 0.5, and successors worth 0.2 then 0.4."""
    paid, seen = iter([1, 0.5]), iter([[1, 0], [1, 1], [1, 2]])
    env = gym.wrappers.TransformReward(gym.make(ID, observation="own"), lambda _: next(paid))
    env = gym.wrappers.TransformObservation(env, lambda _: np.array(next(seen)), None)
    agent = make("sarsa_lambda", env, n_steps=2)
    q = agent.tables["q"][0, 0]
    q[5], q[6] = 0.2, 0.4
    train(agent, env, 2)
    assert q[4].sum() == approx(1.4851)


def test_truncation_flushes_every_pending_move():
    agent = make("sarsa_lambda", short := game(max_cycles=7))
    train(agent, short, 7 + 6)
    assert agent.tables["visits"].sum() == 7 + 2


def test_exploration_falls_as_one_over_the_logarithm():
    env = Recorder(gym.make(ID, observation="own", primary_prob=0, max_cycles=500))
    agent = make("sarsa", env, step_size=1e-9)
    agent.tables["q"][..., 0] = 1
    train(agent, env, 4000)
    explored = sum(np.count_nonzero(actions) for _, actions, _ in env.episodes)
    expected = 11 / 12 * np.sum(1 / np.maximum(1, np.log(np.arange(1, 4001))))
    assert explored == approx(expected, rel=0.12)


@pytest.mark.parametrize("n_users", [1, 2])
@pytest.mark.parametrize("name", ["sarsa", "sarsa_lambda", "q_learning"])
def test_compiled_and_stepwise_loops_learn_identical_tables(name, n_users):
    plain = gym.make(ID, n_users=n_users, max_cycles=150)
    agents = []
    for env in (plain, gym.Wrapper(plain)):
        agents.append(make(name, env, seed=3))
        train(agents[-1], env, 500)
    assert agents[0].tables["q"].any()
    assert_equal(agents[0].tables, agents[1].tables)


def test_a_reward_wrapper_changes_what_is_learned():
    plain = gym.make(ID, observation="own")
    jammed = []
    for env in (plain, gym.wrappers.TransformReward(plain, lambda reward: -reward)):
        train(agent := make("sarsa_lambda", env), env, 3000)
        jammed.append(evaluate(agent, plain, 2, regret=False)["jammed"].mean())
    assert jammed[0] < 0.1 < 0.6 < jammed[1]


@pytest.mark.parametrize(("recall", "alternation"), [(True, 0.076), (False, 0.087)])
def test_the_learning_jammer_ruins_alternation_but_not_minimax(recall, alternation):
    long, earned = game(max_cycles=50_000), {}
    for name in ("optimal", "minimax"):
        jammer = make("q_learning", long, control="jammer", recall=recall)
        curves = train(make(name, long, runs=10), long, 50_000, opponent=jammer, window=10_000)
        earned[name] = np.mean(curves["reward"][:, -1] / curves["free"][:, -1])
    assert earned == approx({"optimal": alternation, "minimax": 0.455}, abs=0.004)


@pytest.mark.parametrize("jammer", ["reactive", "sweep", "drifting_sweep"])
def test_the_optimal_user_answers_its_opponent_and_has_no_regret(jammer):
    env = gym.make(ID, opponent=jammer, max_cycles=200)
    result = evaluate(make("optimal", env), env, 4)
    assert_equal(result["regret"], 0)
    assert np.all(result["exploitability"] > 0.4)


def test_against_a_mixture_optimal_says_what_it_answers():
    short = game(max_cycles=50)
    mixed = evaluate(make("optimal", short), short, 4, opponent=["sweep", "random"])
    assert "regret" not in mixed.episodes
    assert "no mixture" in mixed.notes[0]
    assert "answer to reactive" in mixed.notes[1]
    plain = evaluate(make("optimal", short), short, 4)
    assert_equal(mixed["exploitability"], plain["exploitability"])
    alone = gtrl_envs.Mixture(["sweep", "random"], [1, 0])
    assert_equal(evaluate(make("optimal", short), short, 4, opponent=alone)["regret"], 0)


def test_regret_and_exploitability_of_the_baselines():
    fixed = evaluate(make("fixed", ID), ID, 10)
    assert fixed["regret"].mean() / 9000 == approx(0.533781 - 0.093737, abs=0.005)
    config = game().config
    assert_allclose(fixed["exploitability"], MINIMAX - guarantee(config, fixed_user(config)), 1e-5)
    assert_equal(evaluate(make("minimax", ID), ID, 2)["exploitability"], 0)


@pytest.mark.parametrize("observation", ["markov", "paper", "own"])
def test_each_run_of_a_trained_user_has_its_own_exploitability(observation):
    played = game(observation=observation, max_cycles=100)
    train(agent := make("sarsa", played, runs=3, test_epsilon=0.5), played, 300)
    shortfall = evaluate(agent, played, 6)["exploitability"]
    assert_equal(shortfall[:3], shortfall[3:])
    assert len(set(shortfall)) == 3
    assert np.all((shortfall > 0) & (shortfall < MINIMAX))


@pytest.mark.parametrize("table", ["dense", "sparse"])
@pytest.mark.parametrize("tie_break", ["random", "first", "last", "keep"])
def test_the_policy_read_from_a_table_is_the_one_played(tie_break, table):
    own = game(observation="own", n_users=2)
    agent = make("sarsa", own, tie_break=tie_break, table=table, test_epsilon=0.2)
    train(agent, own, 25)
    result = evaluate(agent, own, 4, regret=False)
    earned = np.mean(result["return"] / (result["free"] * result["steps"]))
    assert earned == approx(value(own.config, frozen_policy(own.config, agent)), abs=0.004)


def test_the_policy_read_from_a_table_has_the_jammers_action_first():
    agent = make("sarsa", ID)
    agent.tables["q"][0, 0, np.ravel_multi_index((1, 2, 1, 3), (2, 4, 3, 4)), 5] = 1
    assert_equal(np.argwhere(frozen_policy(game().config, agent) == 1), [[3 * 2 + 1, 3, 5]])


@pytest.mark.parametrize(
    ("user", "options", "parameters", "missing", "why"),
    [
        ("fixed", {"opponent": "q_learning"}, {}, {"regret"}, "models only"),
        (None, {}, {}, {"exploitability"}, "built-in user"),
        ("fixed", {}, {"channels": 1024, "n_users": 2}, {"regret", "exploitability"}, "the limit"),
        ("fixed", {}, {"n_links": 2}, {"regret", "exploitability"}, "one user agent"),
        ("sweep", {}, {}, {"regret", "exploitability"}, "is the user's"),
    ],
)
def test_a_missing_figure_is_explained(user, options, parameters, missing, why):
    played = game(max_cycles=5, **parameters)
    policy = make(user, played) if user else lambda obs: np.zeros(obs.shape[:2], int)
    result = evaluate(policy, played, 2, **options)
    assert {"regret", "exploitability"} - result.episodes.keys() == missing
    assert any(why in note for note in result.notes)
