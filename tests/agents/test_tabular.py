"""The tabular learner, on environments that nobody here wrote."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from numpy.testing import assert_allclose, assert_equal
from pettingzoo import AECEnv

import gtrl_agents
import gtrl_envs
from gtrl_agents import make, train
from gtrl_agents.learners import schedules


class Loop(gym.Env):
    """One state, which pays each action its own amount and ends the episode at once."""

    observation_space = spaces.Discrete(1)

    def __init__(self, pays=(1.0,), terminates=True, mask=None):
        self.pays, self.terminates, self.played = pays, terminates, []
        self.info = {} if mask is None else {"action_mask": np.array(mask)}
        self.action_space = spaces.Discrete(len(pays))

    def reset(self, *, seed=None, options=None):
        return 0, self.info

    def step(self, action):
        self.played.append(action)
        return 0, self.pays[action], self.terminates, not self.terminates, self.info


def trained(name, env, steps, **parameters):
    agent = gtrl_agents.make(name, env, **parameters)
    gtrl_agents.train(agent, env, steps)
    return agent


def test_cliff_walking():
    """Sutton and Barto's Example 6.6."""
    env, earned, agents = gym.make("CliffWalking-v1"), {}, {}
    for name in ("q_learning", "sarsa"):
        agents[name] = gtrl_agents.make(name, env, seed=0, alpha=0.5, gamma=1.0, epsilon=0.1)
        curves = gtrl_agents.train(agents[name], env, episodes=400)
        earned[name] = curves.episodes[0]["return"][100:].mean()
    assert gtrl_agents.evaluate(agents["q_learning"], env, 2)["return"].tolist() == [-13, -13]
    assert earned["sarsa"] > earned["q_learning"] + 10
    assert agents["q_learning"].act(env.reset()[0]) == 0  # up, off the start


@pytest.mark.parametrize("name", ["sarsa", "sarsa_lambda", "q_learning"])
@pytest.mark.parametrize(("terminates", "value"), [(True, 1), (False, 2)])
def test_only_truncation_bootstraps(name, terminates, value):
    agent = trained(name, Loop(terminates=terminates), 100, alpha=0.5, gamma=0.5)
    assert agent.q_table()[0] == pytest.approx([value])


@pytest.mark.parametrize(
    ("rule", "expected"), [("first", {0}), ("last", {2}), ("random", {0, 1, 2})]
)
def test_tie_rules(rule, expected):
    env = Loop((0, 0, 0, 0), mask=(1, 1, 1, 0))
    trained("q_learning", env, 60, epsilon=0, tie_break=rule)
    assert set(env.played) == expected


@pytest.mark.parametrize("exploring", [{"epsilon": 1}, {"selection": "boltzmann"}])
def test_exploration_keeps_to_the_mask(exploring):
    env = Loop((0, 9, 0), mask=(1, 0, 1))
    trained("sarsa", env, 60, **exploring)
    assert set(env.played) == {0, 2}


@pytest.mark.parametrize(("pays", "tau", "share"), [((1, 0), 1, 0.731), ((1e6, 0), 1e-8, 1)])
def test_boltzmann_follows_the_softmax_and_cannot_overflow(pays, tau, share):
    env = Loop(pays)
    trained("sarsa_boltzmann", env, 3000, alpha=1, temperature=tau)
    assert 1 - np.mean(env.played[50:]) == pytest.approx(share, abs=0.025)


def test_a_step_size_by_visits_averages():
    env = Loop()
    agent = trained("sarsa", env, 3, step_size="visits")
    env.pays = (5.0,)
    gtrl_agents.train(agent, env, 1)
    assert agent.q_table()[0] == pytest.approx([2])


@pytest.mark.parametrize(
    ("schedule", "values"),
    [
        (0.3, [0.3, 0.3, 0.3]),
        ("log", [1, 1 / np.log(10), 1 / np.log(100)]),
        ("global", [1, 0.1, 0.01]),
        (("exponential", 5, 0.9, 0.1), [5, 5 * 0.9**9, 0.1]),
        (("linear", 1, 0, 18), [1, 0.5, 0]),
    ],
)
def test_schedules(schedule, values):
    assert_allclose([schedules.value_at(schedules.pack(schedule), t) for t in (0, 9, 99)], values)


def test_sparse_and_dense_tables_learn_alike():
    env = gym.make("Taxi-v4" if "Taxi-v4" in gym.registry else "Taxi-v3")
    dense, sparse = (
        trained("sarsa_lambda", env, 3000, table=t).q_table() for t in ("dense", "sparse")
    )
    assert 64 < len(sparse) < len(dense)
    assert_equal({s: q for s, q in dense.items() if s in sparse or q.any()}, sparse)


def test_a_state_index_opens_continuous_spaces():
    env = gym.make("CartPole-v1")
    with pytest.raises(ValueError, match="state_index"):
        gtrl_agents.make("q_learning", env)

    def leaning(obs):
        return int(np.digitize(obs[2], [-0.05, 0, 0.05]) * 4 + np.digitize(obs[3], [-0.5, 0, 0.5]))

    agent = trained(
        "q_learning", env, 8000, state_index=leaning, gamma=0.95, epsilon=0.4, alpha="visits"
    )
    assert gtrl_agents.evaluate(agent, env, 5)["return"].mean() > 80


class Nim(AECEnv):
    """Take one or two of seven sticks in turn. Whoever takes the last one wins."""

    possible_agents = ("first", "second")

    def observation_space(self, agent):
        return spaces.Dict(sticks=spaces.Discrete(8), action_mask=spaces.MultiBinary(2))

    def action_space(self, agent):
        return spaces.Discrete(2, start=1)

    def observe(self, agent):
        return {"sticks": self.sticks, "action_mask": np.array([1, self.sticks > 1], np.int8)}

    def reset(self, seed=None, options=None):
        self.agents, self.sticks, self.agent_selection = list(self.possible_agents), 7, "first"
        self.rewards, self._cumulative_rewards, self.terminations, self.truncations = (
            dict.fromkeys(self.agents, 0) for _ in range(4)
        )
        self.infos = {agent: {} for agent in self.agents}

    def step(self, action):
        mover = self.agent_selection
        if self.terminations[mover]:
            return self._was_dead_step(action)
        self.sticks -= action
        assert self.sticks >= 0
        self.agent_selection = "second" if mover == "first" else "first"
        if not self.sticks:
            self._cumulative_rewards = {mover: 1, self.agent_selection: -1}
            self.terminations = dict.fromkeys(self.agents, True)
        return None


def test_a_turn_based_game_is_learned_against_a_random_rival():
    agent = trained("q_learning", Nim(), 3000, control="first", epsilon=0.3)
    assert (gtrl_agents.evaluate(agent, Nim(), 30)["return"] == 1).all()


def test_a_followers_sparse_table_grows_in_time():
    game = gtrl_envs.make_game("crowdsensing", max_cycles=20)
    agents = [make("q_learning", game, control="user", table=kind) for kind in ("dense", "sparse")]
    for agent in agents:
        train(agent, game, 600, opponent="random")
    dense, sparse = (agent.q_table() for agent in agents)
    assert len(sparse) > 256
    assert_equal(sparse, {state: dense[state] for state in sparse})
