"""SuperSuit, TorchRL and Gymnasium's wrappers, on every game."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import supersuit
from support import draw
from torchrl.envs import PettingZooWrapper, check_env_specs

import gtrl_envs


def test_supersuit_vector_route(env_id):
    for role in gtrl_envs.make_game(env_id).roles:
        env = pettingzoo.make("parallel", env_id, control=role, max_cycles=3)
        vector = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 2)
        observations, _ = vector.reset(seed=0)
        assert len(observations) == 2 * len(env.possible_agents)
        rng = np.random.default_rng(0)
        ends = [vector.step(draw(vector.action_space, rng, vector.num_envs))[3] for _ in range(6)]
        assert [end.all() for end in ends] == [False, False, True] * 2


def test_supersuit_skips_frames(env_id):
    env = supersuit.frame_skip_v0(
        pettingzoo.make("parallel", env_id, control=gtrl_envs.make_game(env_id).control), 3
    )
    env.reset(seed=0)
    env.step({agent: env.action_space(agent).sample() for agent in env.agents})
    assert env.unwrapped.simulation.t[0] == 3


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("api", ["parallel", "aec"])
def test_torchrl(env_id, api):
    few = {"gtrl/NetworkDilemma-v0": {"n_nodes": 9}, "gtrl/Crowdsensing-v0": {"preset": "small"}}
    raw = pettingzoo.make(api, env_id, max_cycles=2, **few.get(env_id, {}))
    env = PettingZooWrapper(raw, use_mask=api == "aec", return_state=True, seed=0)
    check_env_specs(env)
    length = 2 * (raw.game.n_phases if api == "parallel" else raw.max_num_agents)
    rollout = env.rollout(2 * length + 1, break_when_any_done=False)
    assert rollout["next", "done"].sum() == 2


def test_gymnasium_wrappers(env_id, tmp_path):
    env = gym.make(env_id, max_cycles=4, render_mode="rgb_array")
    env = gym.wrappers.RecordEpisodeStatistics(gym.wrappers.RecordVideo(env, str(tmp_path)))
    statistics = env
    env = gym.wrappers.NormalizeObservation(gym.wrappers.FlattenObservation(env))
    env = gym.wrappers.NormalizeReward(env)
    env.reset(seed=0)
    steps = [env.step(env.action_space.sample()) for _ in range(4)]
    env.close()
    assert all(np.isfinite(obs).all() and np.isfinite(reward) for obs, reward, *_ in steps)
    assert steps[-1][4]["episode"]["l"] == statistics.length_queue[0] == 4
    assert next(tmp_path.glob("*.mp4")).stat().st_size > 1000


def test_gymnasium_vector_wrappers(env_id):
    env = gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec(env_id, 3, max_cycles=2))
    env = gym.wrappers.vector.DictInfoToList(gym.wrappers.vector.NormalizeReward(env))
    env.reset(seed=0)
    infos = [env.step(env.action_space.sample())[4] for _ in range(5)]
    assert [info[2].get("episode", {}).get("l") for info in infos] == [None, 2, None, None, 2]
