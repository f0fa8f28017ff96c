"""Training and evaluating, on the toy game where any game would do."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_allclose, assert_equal
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

import gtrl_agents
import gtrl_envs
from gtrl_agents import evaluate, make, train
from gtrl_agents.statistics import interval, proportion

GAME = "example/Commons-v0"
WRAPPED = {
    "gymnasium": lambda: gym.wrappers.RecordEpisodeStatistics(gym.make(GAME)),
    "parallel": lambda: BaseParallelWrapper(pettingzoo.make("parallel", GAME)),
    "aec": lambda: BaseWrapper(pettingzoo.make("aec", GAME)),
}


def learned(env, *steps, name="sarsa_lambda", seed=0, **parameters):
    agent = make(name, env, seed, **parameters)
    return agent, [train(agent, env, n, window=50) for n in steps][-1]


@pytest.mark.parametrize("api", WRAPPED)
@pytest.mark.parametrize("name", ["sarsa_lambda", "q_learning"])
def test_compiled_and_stepwise_loops_agree(api, name):
    (compiled, fast), (stepwise, slow) = (
        learned(e, 600, name=name) for e in (GAME, WRAPPED[api]())
    )
    assert_equal(stepwise.tables, compiled.tables)
    assert_allclose(slow["reward"], fast["reward"])
    assert_allclose(*(evaluate(compiled, env, 5)["return"] for env in (GAME, WRAPPED[api]())))


def test_a_reward_wrapper_changes_what_is_learned():
    env = gym.wrappers.TransformReward(gym.make(GAME, n_fishers=1), lambda reward: -reward)
    agent, _ = learned(env, 600)
    assert agent.tables["q"].max() <= 0 < learned(env.unwrapped, 600)[0].tables["q"].max()


def test_many_seeds_at_once_equal_each_alone():
    together = make("sarsa_lambda", GAME, [3, 4])
    curves = train(together, GAME, 500, window=50, threads=2)
    alone, own = learned(GAME, 500, seed=4)
    assert_equal(together.tables["q"][1], alone.tables["q"][0])
    assert_equal(curves["stock"][1], own["stock"][0])
    assert curves.steps.tolist() == list(range(50, 501, 50))
    assert make("sarsa", gtrl_envs.make_batch(GAME, 6)).runs == 6


def test_training_in_two_calls_equals_one():
    assert_equal(learned(GAME, 333, 667)[0].tables, learned(GAME, 1000)[0].tables)


def test_training_stops_once_settled():
    agent = make("sarsa_lambda", GAME, alpha="visits")
    train(agent, GAME, 10**9, settle=0.01)
    assert 10_000 < agent.steps < 10**7


def test_evaluation_is_paired_and_changes_nothing():
    agent, _ = learned(GAME, 500, online=True)
    before = {name: rows.copy() for name, rows in agent.tables.items()}
    many, few = evaluate(agent, GAME, 200, seed=1), evaluate(agent, GAME, 3, seed=1)
    assert_equal(agent.tables, before)
    assert_equal(many["return"][:3], few["return"])
    assert many.summary["return"].low < many["return"].mean() < many.summary["return"].high


def prudent(obs):
    return np.where(obs > 5, 2, 1)


@pytest.mark.parametrize("policy", [prudent, gtrl_agents.PerAgent(lambda obs: 2 if obs > 5 else 1)])
def test_a_python_policy_scores_as_its_compiled_equal(policy):
    expected = evaluate(make("prudent", GAME), GAME, 7).episodes
    for env in (GAME, gtrl_envs.make_batch(GAME, 4), WRAPPED["parallel"]()):
        assert_equal(evaluate(policy, env, 7).episodes, expected)


def test_a_python_opponent_plays_as_its_compiled_equal():
    steps = []
    for opponent in (prudent, "prudent", make("prudent", GAME)):
        env = gym.make(GAME, control="fisher_1", opponent=opponent)
        env.reset(seed=0)
        steps.append([env.step(2) for _ in range(5)])
    assert_equal(steps[0], steps[1])
    assert_equal(steps[0], steps[2])


class Diary:
    def __init__(self):
        self.events = []

    def reset(self):
        self.events.append("reset")

    def act(self, obs, state, info):
        assert state.shape == (2,)
        assert info.keys() == {"catch", "stock"}
        return 1

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.events.append((action, round(reward, 3), truncated))


def test_one_agent_code_hears_its_own_episodes():
    policy = gtrl_agents.PerAgent(Diary())
    train(policy, gtrl_envs.make_batch(GAME, 2, n_fishers=2, max_cycles=2), 3)
    episode = ["reset", (1, 0.05, False), (1, 0.05, True)]
    assert [copy.events for copy in policy.copies.values()] == [episode + episode[:2]] * 4


def test_an_agent_acts_in_the_users_own_loop():
    single, batch = gym.make(GAME), gtrl_envs.make_batch(GAME, 2)
    obs = single.reset(seed=0)[0]
    assert_equal(make("prudent", single).act(obs), prudent(obs))
    obs = batch.reset(seed=0)[0]["fisher"]
    assert_equal(make("prudent", batch).act(obs), prudent(obs))


def test_tabular_views_number_states_and_actions():
    plain, tabular = gym.make(GAME), gym.make(GAME, tabular=True)
    assert (tabular.observation_space.n, tabular.action_space.n) == (11**3, 3**3)
    plain.reset(seed=0)
    tabular.reset(seed=0)
    obs, reward, *_ = plain.step([2, 0, 1])
    assert tabular.step(2 * 9 + 1)[:2] == (np.ravel_multi_index(obs, [11] * 3), reward)
    with pytest.raises(ValueError, match="19,683 joint actions"):
        gym.make(GAME, tabular=True, n_fishers=9)


def test_misspellings_get_the_nearest_name():
    with pytest.raises(ValueError, match="did you mean 'sarsa'"):
        make("sarsaa", GAME)
    with pytest.raises(ValueError, match="did you mean 'gamma'"):
        make("sarsa", GAME, gama=1)
    with pytest.raises(ValueError, match="did you mean 'pursuit'"):
        make("sarsa", "persuit")


def test_intervals_match_the_tables():
    assert interval([1, 2, 3]) == pytest.approx((2, 2 - 2.4841, 2 + 2.4841), abs=1e-4)
    assert proportion([1] * 10) == pytest.approx((1, 0.7225, 1), abs=1e-4)


def test_each_call_brings_a_python_policy_new_episodes():
    def policy(obs):
        return prudent(obs)

    first, second = (train(policy, GAME, 20)["stock"] for _ in range(2))
    assert not np.array_equal(first, second)


def test_act_follows_further_training():
    env = gym.make(GAME, n_fishers=1)
    agent = make("q_learning", env, runs=3, tie_break="first")
    assert agent.act(env.reset(seed=0)[0]) == 0
    train(agent, env, 5000)
    best = [values.argmax() for values in agent.q_table().values()]
    assert any(best)
    assert [agent.act(np.int64(state)) for state in range(11)] == best


def test_act_refuses_another_environments_observation():
    first, second = (pettingzoo.make("parallel", GAME) for _ in range(2))
    agent = make("prudent", first)
    obs = second.reset(seed=0)[0]
    with pytest.raises(ValueError, match="attach"):
        agent.act(obs)
    agent.attach(second)
    assert agent.act(obs) == {name: prudent(seen) for name, seen in obs.items()}


def test_a_python_policy_sees_a_tabular_views_own_numbers():
    env, seen = gym.make(GAME, tabular=True), []
    result = evaluate(lambda obs: seen.append(obs) or np.full((1, 1), 26), env, 1)
    assert seen[0].shape == (1, 1)
    assert_equal(result.episodes, evaluate(lambda obs: obs * 0 + 2, GAME, 1).episodes)


def test_one_agent_code_plays_foreign_environments():
    assert (
        evaluate(gtrl_agents.PerAgent(lambda obs: 1), gym.make("CartPole-v1"), 2)["steps"].max()
        < 15
    )


def test_a_preset_applies_to_a_game_object():
    game = gtrl_envs.make_game("pursuit", n_pursuers=4)
    config = gtrl_envs.make_game(game, preset="hard").config
    assert (config.evader_speed, config.n_pursuers) == (1.75, 4)


@pytest.mark.parametrize("api", ["parallel", "aec"])
def test_a_wrapped_follower_is_counted_round_by_round(api):
    env = pettingzoo.make(
        api, "gtrl/Crowdsensing-v0", control="user", opponent="random", max_cycles=6
    )
    agent, wrapped = (
        make("best_response", env),
        (BaseWrapper if api == "aec" else BaseParallelWrapper)(env),
    )
    plain, stepwise = (evaluate(agent, each, 2, regret=False).episodes for each in (env, wrapped))
    assert plain.keys() == stepwise.keys()
    assert_allclose(list(stepwise.values()), list(plain.values()))


def test_two_python_policies_take_a_role_each():
    shapes = {}
    players = [lambda obs, k=k: shapes.update({k: obs.shape}) or obs[..., 0] * 0 for k in range(2)]
    train(players, "anti_jamming", 2)
    roles = gtrl_envs.make_game("anti_jamming").roles.values()
    assert [shapes[k][2:] for k in range(2)] == [role.observation_space.shape for role in roles]


def test_a_share_keeps_within_its_range_and_its_episodes():
    game = gtrl_envs.make_game("pursuit")
    for name in ("som", "greedy"):
        agent = make(name, game, runs=5)
        result = evaluate(agent, game, 15)
        (_, low, high), pooled = result.summary["captured"], proportion(result["captured"])
        assert 0 <= low <= pooled.low < pooled.high <= high <= 1


def test_an_endless_episode_is_cut_short_and_counted():
    cliff = gym.make("CliffWalking-v1")
    result = evaluate(lambda obs: obs * 0, cliff, 2)
    assert result["steps"].tolist() == [10_000] * 2
    assert "2 episodes were cut short at max_steps=10,000" in result.notes[0]
    assert evaluate(prudent, GAME, 3, max_steps=4)["steps"].tolist() == [4] * 3


def test_options_start_every_episode():
    env, options = gym.make("gtrl/AntiJamming-v0", max_cycles=1, primary_prob=0), {"channels": 3}
    for each in (env, gym.Wrapper(env)):
        agent = make("fixed", each)
        assert not train(agent, each, 20, options=options)["hopped"].any()
        assert not evaluate(agent, each, 20, options=options, regret=False)["hopped"].any()
        assert evaluate(agent, each, 20, regret=False)["hopped"].any()


def test_a_count_that_happens_to_be_zero_is_not_taken_for_a_share():
    game = gtrl_envs.make_game("slice_handover", preset="small")
    assert evaluate(make("fixed", game), game, 20, regret=False).summary["handovers"] == (0, 0, 0)
