"""All views of a game, and all copies of a view, give one trajectory from one seed."""

import copy
import multiprocessing
import pickle
import time

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_equal
from support import draw, draw_all, rollout

import gtrl_envs
from gtrl_envs.play import simulation
from gtrl_envs.sb3 import make_vec_env
from gtrl_experiments.report import PAPERS

CYCLES = 5


def by_role(env, values):
    roles = {agent.rpartition("_")[0] for agent in env.possible_agents}
    return {r: np.array([v for a, v in values.items() if a.startswith(f"{r}_")]) for r in roles}


def test_aec_follows_parallel(env_id):
    parallel, aec = (pettingzoo.make(api, env_id, max_cycles=CYCLES) for api in ("parallel", "aec"))
    observations, infos = parallel.reset(seed=3)
    aec.reset(seed=3)
    rng, roles, phase = np.random.default_rng(0), parallel.game.roles, 0
    while parallel.agents:
        actions = draw_all(parallel, rng)
        for agent in [a for a in actions if roles[a.rpartition("_")[0]].phase == phase]:
            assert aec.agent_selection == agent
            assert_equal(aec.last()[::4], (observations[agent], infos[agent]))
            aec.step(actions[agent])
        observations, *outcome, infos = parallel.step(actions)
        assert_equal([aec.rewards, aec.terminations, aec.truncations], outcome)
        phase = (phase + 1) % parallel.game.n_phases


@pytest.mark.parametrize("threads", [1, 2])
def test_batch_follows_parallel_across_episodes(env_id, threads):
    single = pettingzoo.make("parallel", env_id, max_cycles=CYCLES)
    batch = gtrl_envs.make_batch(env_id, 3, threads=threads, max_cycles=CYCLES)
    expected, _ = single.reset(seed=7)
    observations, _ = batch.reset(seed=[1, 2, 7])
    rng = np.random.default_rng(0)
    for _ in range(5 * CYCLES):
        assert_equal({r: o[2] for r, o in observations.items()}, by_role(single, expected))
        assert_equal(batch.state()[2], single.state())
        actions = draw_all(single, rng)
        expected, paid, ended, cut, _ = single.step(actions)
        tiled = {role: np.stack([a] * 3) for role, a in by_role(single, actions).items()}
        observations, rewards, terminated, truncated, info = batch.step(tiled)
        assert_equal({r: o[2] for r, o in rewards.items()}, by_role(single, paid))
        assert (terminated[2], truncated[2]) == (all(ended.values()), all(cut.values()))
        if not single.agents:
            assert_equal({r: o[2] for r, o in info["final_obs"].items()}, by_role(single, expected))
            assert_equal(info["final_state"][2], single.state())
            expected, _ = single.reset()


@pytest.mark.parametrize("env_id", PAPERS)
def test_a_large_batch_compiled_for_its_sizes_follows_a_small_one(env_id, monkeypatch):
    monkeypatch.setattr(simulation, "MANY_WORLDS", 256)
    control = gtrl_envs.make_game(env_id).control
    small, large = (
        gtrl_envs.make_batch(env_id, n, control=control, max_cycles=20) for n in (8, 256)
    )
    small.reset(seed=0)
    large.reset(seed=0)
    large, rng, (role,) = copy.deepcopy(large), np.random.default_rng(0), small.roles
    for t in range(30):
        while t == 10 and large.simulation._awaited:  # the change of code comes in mid-episode
            time.sleep(0.05)
            large.simulation._try_exact_sizes()
        actions = draw(small.action_space(role), rng, 256, small.n_agents(role))
        few, many = small.step({role: actions[:8]}), large.step({role: actions})
        assert_equal([few[0][role], few[1][role]], [many[0][role][:8], many[1][role][:8]])
    assert large.simulation._compiled is not small.simulation._compiled


def test_gymnasium_follows_parallel_with_the_same_opponent(env_id):
    game = gtrl_envs.make_game(env_id)
    for control in [game.control, *game.roles]:
        central = gym.make(env_id, control=control, max_cycles=CYCLES)
        parallel = pettingzoo.make("parallel", env_id, control=control, max_cycles=CYCLES)
        central.reset(seed=5)
        parallel.reset(seed=5)
        rng = np.random.default_rng(0)
        while parallel.agents:
            actions = draw_all(parallel, rng)
            rewards = parallel.step(actions)[1]
            joint = np.reshape(list(actions.values()), central.action_space.shape)
            assert central.step(joint)[1] == pytest.approx(np.mean(list(rewards.values())))
            assert_equal(central.state(), parallel.state())


@pytest.mark.parametrize("mode", list(gym.vector.AutoresetMode))
def test_native_vector_follows_gymnasiums_loop(env_id, mode):
    native = gym.make_vec(env_id, 3, autoreset_mode=mode, max_cycles=CYCLES)
    looped = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, max_cycles=CYCLES)
    assert not isinstance(native, gym.vector.SyncVectorEnv)
    assert_equal(native.reset(seed=4), looped.reset(seed=4))
    rng = np.random.default_rng(0)
    for step in range(3 * CYCLES):
        actions = draw(native.single_action_space, rng, 3)
        ours, theirs = native.step(actions), looped.step(actions)
        assert_equal(ours[:4], theirs[:4])
        assert ours[4].keys() == theirs[4].keys()
        for key in ours[4].keys() - {"final_info"}:
            assert_equal(list(ours[4][key]), list(theirs[4][key]))
        mask = ours[2] | ours[3] | (np.arange(3) == step)
        if mode == gym.vector.AutoresetMode.DISABLED and mask.any():
            resets = [env.reset(options={"reset_mask": mask})[0] for env in (native, looped)]
            assert_equal(*resets)


def test_stable_baselines_follows_gymnasium(env_id):
    vec = make_vec_env(env_id, 2, seed=10, max_cycles=CYCLES)
    single = gym.make(env_id, max_cycles=CYCLES)
    assert_equal(vec.reset()[1], single.reset(seed=11)[0])
    rng = np.random.default_rng(0)
    for _ in range(2 * CYCLES):
        actions = draw(vec.action_space, rng, 2)
        observations, rewards, dones, infos = vec.step(actions)
        expected, reward, terminated, truncated, info = single.step(actions[1])
        assert (rewards[1], dones[1]) == (np.float32(reward), terminated or truncated)
        assert infos[1]["TimeLimit.truncated"] is truncated
        assert_equal({key: infos[1][key] for key in info}, info)
        if dones[1]:
            assert_equal(infos[1]["terminal_observation"], expected)
            expected, _ = single.reset()
        assert_equal(observations[1], expected)


def test_shared_slots_follow_the_batch(env_id):
    for role in gtrl_envs.make_game(env_id).roles:
        vec = make_vec_env(env_id, 2, seed=10, control=role, shared=True, max_cycles=CYCLES)
        batch = gtrl_envs.make_batch(env_id, 2, control=role, max_cycles=CYCLES)
        assert_equal(vec.reset(), np.concatenate(batch.reset(seed=[10, 11])[0][role]))
        rng = np.random.default_rng(0)
        for _ in range(2 * CYCLES):
            actions = draw(vec.action_space, rng, 2, batch.n_agents(role))
            observations, rewards, *_ = batch.step({role: actions})
            expected = np.concatenate(observations[role]), rewards[role].ravel().astype("f")
            assert_equal(vec.step(np.concatenate(actions))[:2], expected)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_episode_continues_identically(env_id, duplicate):
    control = gtrl_envs.make_game(env_id).control
    env = pettingzoo.make(
        "parallel", env_id, control=control, max_cycles=8, render_mode="rgb_array"
    )
    env.reset(seed=1)
    rollout(env, 0, 3)
    env.render()
    twin = duplicate(env)
    assert_equal(rollout(twin, 1, 20), rollout(env, 1, 20))


def test_copies_made_before_the_first_reset_differ(env_id):
    env = gtrl_envs.make_batch(env_id, 16)
    twin = copy.deepcopy(env)
    env.reset()
    twin.reset()
    assert not np.array_equal(env.state(), twin.state())


def step_batch(batch):
    rng = np.random.default_rng(0)
    actions = {r: draw(batch.action_space(r), rng, 4, batch.n_agents(r)) for r in batch.roles}
    return batch.step(actions)[:4]


def step_in_child(batches, pipe):
    pipe.send(list(map(step_batch, batches)))


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_stepping_in_a_child_process(method):
    """One child takes every game, as it is slow to start."""
    batches = [gtrl_envs.make_batch(game, 4, threads=2) for game in gtrl_envs.games()]
    for batch in batches:
        batch.reset(seed=0)
        step_batch(batch)
    context = multiprocessing.get_context(method)
    ours, theirs = context.Pipe()
    child = context.Process(target=step_in_child, args=(batches, theirs))
    child.start()
    theirs.close()
    assert_equal(ours.recv(), list(map(step_batch, batches)))
    child.join()
