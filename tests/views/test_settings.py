"""Whatever is set on a view takes effect, or is refused by name."""

import json

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_equal
from support import draw

import gtrl_agents
import gtrl_envs
from gtrl_envs.sb3 import make_vec_env

JAMMING, PURSUIT = "gtrl/AntiJamming-v0", "gtrl/Pursuit-v0"


def length(env, action):
    env.reset(seed=0)
    return next(t for t in range(1, 2000) if np.any(env.step(action)[2:4]))


def test_max_episode_steps_may_lengthen_an_episode():
    assert length(gym.make(PURSUIT, max_episode_steps=1000), [0] * 3) == 1000
    assert length(gym.make(PURSUIT, max_episode_steps=9, max_cycles=7), [0] * 3) == 7
    for mode in (None, "sync"):
        assert (
            length(gym.make_vec(PURSUIT, 2, mode, max_episode_steps=450), np.zeros((2, 3))) == 450
        )


def test_a_time_limit_alone_leaves_the_regret():
    env = gym.make(JAMMING, max_episode_steps=20)
    result = gtrl_agents.evaluate(gtrl_agents.make("optimal", env), env, 2)
    assert_equal([result["steps"], result["regret"]], [[20, 20], [0, 0]])


def test_a_batch_resets_only_the_masked_worlds():
    batch = gtrl_envs.make_batch("pursuit", 3)
    batch.reset(seed=0)
    before = batch.state()
    batch.reset(seed=1, options={"reset_mask": np.array([False, True, False])})
    assert (batch.state() != before).any(axis=1).tolist() == [False, True, False]
    turns = gtrl_envs.make_batch("crowdsensing", 2)
    turns.reset(seed=0)
    turns.step({"server": np.zeros((2, 1, 4))})
    with pytest.raises(ValueError, match="round's end"):
        turns.reset(options={"reset_mask": np.array([True, False])})


def test_a_misspelt_option_gets_the_nearest_name():
    with pytest.warns(UserWarning, match="did you mean 'positions'"):
        gym.make(PURSUIT).reset(options={"position": []})
    with pytest.raises(ValueError, match="did you mean 'channels'"):
        gtrl_agents.evaluate(gtrl_agents.make("fixed", JAMMING), JAMMING, options={"chanels": 1})


@pytest.mark.parametrize("make", [gym.make, lambda env_id: gym.make_vec(env_id, 2)])
def test_the_reported_seed_repeats_an_unseeded_reset(make):
    env = make(PURSUIT)
    assert_equal(env.reset(), env.reset(seed=env.np_random_seed))


def test_an_assigned_generator_seeds_the_next_reset():
    env, starts = gym.make(PURSUIT), []
    for seed in (1, 1, 2):
        env.np_random = np.random.default_rng(seed)
        starts.append(env.reset()[0].tolist())
    assert starts[0] == starts[1] != starts[2]


@pytest.mark.parametrize("make", [make_vec_env, gym.make_vec])
def test_set_attr_configures(make):
    env = make(PURSUIT, 2)
    env.reset()
    env.set_attr("evader_speed", 0)
    before = env.simulation.world.position[:, -1].copy()
    env.step(np.zeros((2, 3)))
    assert_equal(env.simulation.world.position[:, -1], before)
    assert list(env.get_attr("evader_speed")) == [0, 0]
    for name, message in {"n_pursuers": "cannot change", "evader_sped": "evader_speed"}.items():
        with pytest.raises(ValueError, match=message):
            env.set_attr(name, 4)


def test_a_wrappers_curriculum_holds_during_and_after_training():
    class Harder(gym.Wrapper):
        def reset(self, **arguments):
            self.unwrapped.max_cycles += 1
            return self.env.reset(**arguments)

    env = Harder(gym.make(JAMMING, max_cycles=3))
    curves = gtrl_agents.train(gtrl_agents.make("sarsa", env), env, episodes=3)
    assert curves.episodes[0]["steps"].tolist() == [4, 5, 6]
    assert env.unwrapped.max_cycles == 6


def test_wrappers_that_a_learner_would_not_see_are_refused():
    env = gym.make(PURSUIT, control="pursuer_0")
    blind = gym.wrappers.TransformObservation(env, np.zeros_like, env.observation_space)
    with pytest.raises(ValueError, match="a wrapper changes the observation"):
        gtrl_agents.train(gtrl_agents.make("sarsa", blind), blind, 5)


@pytest.mark.parametrize(
    ("keyword", "value"),
    [("tabular", True), ("flat_actions", True), ("threads", 2), ("render_mode", "rgb_array")],
)
def test_a_views_keyword_changes_something_or_is_refused(env_id, keyword, value):
    def look(**options):
        env = gym.make(env_id, control=next(iter(gtrl_envs.make_game(env_id).roles)), **options)
        return env.observation_space, env.action_space, env.render_mode

    try:
        changed = look(**{keyword: value})
    except ValueError as error:
        assert keyword in str(error) or "a table" in str(error)
    else:
        already_flat = keyword == "flat_actions" and isinstance(look()[1], gym.spaces.Discrete)
        assert changed != look() or already_flat


def test_rendering_with_no_mode_only_warns():
    env = pettingzoo.make("parallel", JAMMING)
    env.reset()
    with pytest.warns(UserWarning, match="render_mode"):
        assert env.render() is None


def test_wrappers_find_the_time_limit():
    env = gym.wrappers.TimeAwareObservation(gym.make(PURSUIT, max_cycles=8), normalize_time=True)
    env.reset(seed=0)
    assert env.step([0, 0, 0])[0][-1] == 1 / 8


def test_a_spec_with_an_array_is_written_as_json():
    walls = np.pad(np.zeros((8, 8), int), 1, constant_values=1)
    env = gym.make(PURSUIT, obstacles=walls)
    assert json.loads(env.spec.to_json())["kwargs"]["obstacles"] == walls.tolist()
    assert_equal(gym.make(env.spec).reset(seed=0), env.reset(seed=0))


def test_a_reward_function_sees_each_rounds_end(env_id):
    role = list(gtrl_envs.make_game(env_id).roles)[-1]
    plain, changed = (
        gtrl_envs.make_batch(env_id, 2, control=role, max_cycles=3, reward=reward)
        for reward in (None, {role: lambda reward, obs, info: 2 * reward + 1})
    )
    assert_equal(plain.reset(seed=0), changed.reset(seed=0))
    for t in range(5):
        actions = {
            role: draw(plain.action_space(role), np.random.default_rng(t), 2, plain.n_agents(role))
        }
        (obs, reward, *rest), own = plain.step(actions), changed.step(actions)
        assert_equal(own, (obs, {role: 2 * reward[role] + 1}, *rest))


def test_learners_and_evaluations_get_the_users_reward():
    def stillness(reward, obs, info):
        return -1.0 * info["handover"]

    env = gtrl_envs.make_batch("slice_handover", 8, preset="small", reward={"user": stillness})
    result = gtrl_agents.evaluate(gtrl_agents.make("random", env), env, 3)
    assert_equal(result["return"], -result["handovers"] / 2)
    agent = gtrl_agents.make("q_learning", env)
    gtrl_agents.train(agent, env, 50)
    assert agent.tables["q"].min() < agent.tables["q"].max() == 0
    broken = gym.make(JAMMING, reward={"user": lambda reward, obs, info: reward * np.nan})
    broken.reset()
    with pytest.raises(ValueError, match="reward for the user must be finite"):
        broken.step(0)
