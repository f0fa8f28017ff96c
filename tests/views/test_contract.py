"""What every game promises beyond the checkers: fresh memory, flat infos and clear errors."""

import copy
import itertools

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.error import ResetNeeded
from numpy.testing import assert_equal
from support import arrays_in, check_episode, draw, draw_all, rollout

import gtrl_envs


def test_everything_stays_in_its_space(env_id):
    for preset in [None, *gtrl_envs.make_game(env_id).Config.presets]:
        check_episode(pettingzoo.make("parallel", env_id, preset=preset, max_cycles=6), 0, 20)


def test_no_buffer_is_handed_out_twice(env_id):
    rng = np.random.default_rng(0)
    parallel, batch = pettingzoo.make("parallel", env_id), gtrl_envs.make_batch(env_id, 2)
    single, vector = gym.make(env_id), gym.make_vec(env_id, 2)
    moves = {r: draw(batch.action_space(r), rng, 2, batch.n_agents(r)) for r in batch.roles}
    for env, act in [
        (parallel, lambda: draw_all(parallel, rng)),
        (batch, lambda: moves),
        (single, single.action_space.sample),
        (vector, vector.action_space.sample),
    ]:
        outputs = [env.reset(seed=0), env.step(act()), env.step(act())]
        for first, second in itertools.combinations(outputs, 2):
            owners = {id(a if a.base is None else a.base) for a in arrays_in(first)}
            assert not any(id(a if a.base is None else a.base) in owners for a in arrays_in(second))


def test_infos_keep_their_keys_types_and_shapes(env_id):
    def form(info):
        assert all(np.asarray(value).dtype.kind in "bif" for value in info.values())
        return {key: (type(value), np.shape(value)) for key, value in info.items()}

    env = pettingzoo.make("parallel", env_id, max_cycles=3)
    first = {agent: form(info) for agent, info in env.reset(seed=0)[1].items()}
    for *_, infos in rollout(env, 0, 10):
        assert {agent: form(info) for agent, info in infos.items()} == first


def test_a_reset_forgets_the_last_episode(env_id):
    env = pettingzoo.make("parallel", env_id)
    fresh = env.reset(seed=2), env.state(), rollout(env, 0, 6)
    rollout(env, 1, 7)
    assert_equal((env.reset(seed=2), env.state(), rollout(env, 0, 6)), fresh)


def test_actions_may_come_in_any_numeric_form(env_id):
    env = pettingzoo.make("parallel", env_id)
    env.reset(seed=0)
    actions = draw_all(env, np.random.default_rng(0))
    forms = [np.asarray, lambda a: np.asarray(a).tolist(), lambda a: np.asarray(a, np.float64)]
    for form in forms:
        reformed = {agent: form(action) for agent, action in actions.items()}
        assert_equal(copy.deepcopy(env).step(reformed), copy.deepcopy(env).step(actions))


@pytest.mark.parametrize("fault", ["missing", "nan", "text", "shape", "range", "fraction", "huge"])
def test_a_bad_action_is_named_and_changes_nothing(env_id, fault):
    env, aec = pettingzoo.make("parallel", env_id), pettingzoo.make("aec", env_id)
    env.reset(seed=0)
    aec.reset(seed=0)
    twin, agent = copy.deepcopy(env), aec.agent_selection
    actions = draw_all(env, np.random.default_rng(0))
    good = actions.pop(agent)
    bad = {"nan": good * np.nan, "text": "3", "shape": np.zeros((5, 7)), "missing": None}
    if env.action_space(agent).dtype.kind != "f":
        bad |= {"range": good - 10**6, "fraction": good + 0.5, "huge": 10**400}
    if fault != "missing":
        actions[agent] = bad.get(fault, bad["nan"])
    with pytest.raises((ValueError, TypeError), match=agent):
        env.step(actions)
    with pytest.raises((ValueError, TypeError), match=agent):
        aec.step(actions.get(agent))
    assert aec.agent_selection == agent
    assert_equal(rollout(env, 1, 5), rollout(twin, 1, 5))


@pytest.mark.parametrize("threads", [1, 2])
def test_one_bad_action_in_a_batch_moves_no_world(env_id, threads):
    batch = gtrl_envs.make_batch(env_id, 4, threads=threads)
    batch.reset(seed=0)
    before, rng, role = batch.state(), np.random.default_rng(0), batch.movers[0]
    actions = {r: draw(batch.action_space(r), rng, 4, batch.n_agents(r)) * 1.0 for r in batch.roles}
    actions[role][3, 0] = np.nan
    with pytest.raises(ValueError, match=f"{role}_0 in world 3"):
        batch.step(actions)
    assert_equal(batch.state(), before)


def test_stepping_out_of_order_says_so(env_id):
    env = gym.make(env_id, max_cycles=1)
    with pytest.raises(ResetNeeded, match="before step"):
        env.step(env.action_space.sample())
    with pytest.warns(UserWarning, match="not an option"):
        env.reset(options={"not an option": 1})
    env.step(env.action_space.sample())
    with pytest.raises(ResetNeeded, match="episode is over"):
        env.step(env.action_space.sample())


def test_bad_parameters_are_named(env_id):
    with pytest.raises(ValueError, match="did you mean 'max_cycles'"):
        gym.make(env_id, max_cylces=3)
    for name in gtrl_envs.make_game(env_id).Config.parameters():
        for value in (float("nan"), object()):
            with pytest.raises(ValueError, match=name):
                gtrl_envs.make_game(env_id, **{name: value})


def test_frames_are_fresh_and_show_change(env_id):
    env = pettingzoo.make("parallel", env_id, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    kept = first.copy()
    rollout(env, 0, 4)
    assert not np.array_equal(env.render(), kept)
    assert_equal(first, kept)
    env.close()
    env.close()


def test_a_slip_in_a_views_own_keyword_gets_its_nearest_name():
    with pytest.raises(ValueError, match="did you mean 'opponent'"):
        gym.make("gtrl/Pursuit-v0", oponent="gap")
    with pytest.raises(ValueError, match="did you mean 'num_envs'"):
        gtrl_envs.make_batch("pursuit", n_envs=2)


@pytest.mark.parametrize("game", ["NetworkDilemma", "Crowdsensing"])
def test_an_opponents_bad_action_does_not_outlast_a_reset(game):
    moves = iter([99])
    env = gym.make(f"gtrl/{game}-v0", opponent=lambda obs: np.full(obs.shape[:2], next(moves, 0)))
    env.reset(seed=0)
    with pytest.raises(ValueError, match="got 99"):
        env.step(env.action_space.sample())
    if env.unwrapped.game.n_phases > 1:  # the leader's move has been made
        with pytest.raises(ResetNeeded):
            env.step(env.action_space.sample())
    env.reset()
    assert np.isfinite(env.step(env.action_space.sample())[1])
