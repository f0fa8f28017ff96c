"""The ecosystem's own checkers, over every registered game. A warning not listed here fails."""

from functools import partial
from types import SimpleNamespace

import gymnasium as gym
import pettingzoo
import pettingzoo.test as pz
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test.seed_test import parallel_seed_test
from stable_baselines3.common.env_checker import check_env as check_sb3_env

import gtrl_envs

ALLOWED = {
    "Agents have different observation space sizes": "roles see different things",
    "Observations are different shapes": "roles see different things",
    "Observations have different number of dimensions": "roles see different things",
    "Observation space for each agent probably should be": "MultiDiscrete suits tables",
    "Action space for each agent probably should be": "several beams make a MultiDiscrete",
    "State space for each environment probably should be": "channel numbers are MultiDiscrete",
    "The class of action spaces is different": "a server posts prices, and users pick a level",
    "Agents have different action space sizes": "roles do different things",
    "Observation is a single number": "a Discrete observation is one",
    "Observation numpy array is all zeros": "zero is a valid observation",
    "State numpy array is all zeros": "zero is a valid state",
}
pytestmark = pytest.mark.filterwarnings("error", *(f"ignore:{text}" for text in ALLOWED))


def makers(env_id):
    return SimpleNamespace(
        env=partial(pettingzoo.make, "aec", env_id),
        parallel_env=partial(pettingzoo.make, "parallel", env_id),
    )


def test_gymnasium_checker(env_id):
    game = gtrl_envs.make_game(env_id)
    for control in [None, *game.roles]:
        check_env(gym.make(env_id, control=control), skip_render_check=control is not None)


def test_stable_baselines_checker(env_id):
    check_sb3_env(gym.make(env_id, render_mode="rgb_array"), skip_render_check=False)


def test_pettingzoo_apis(env_id):
    make = makers(env_id)
    pz.api_test(make.env(max_cycles=12), num_cycles=30)
    pz.parallel_api_test(make.parallel_env(max_cycles=12), num_cycles=30)
    pz.state_test(make.env(), make.parallel_env())


def test_pettingzoo_seeding(env_id):
    make = makers(env_id)
    pz.seed_test(make.env, num_cycles=10)
    parallel_seed_test(make.parallel_env, num_cycles=10)


def test_pettingzoo_rendering(env_id):
    def unpaced(render_mode):
        env = makers(env_id).env(render_mode=render_mode)
        env.unwrapped.metadata["render_fps"] = 1000
        return env

    pz.render_test(unpaced)


def test_max_cycles(env_id):
    make = makers(env_id)
    n_phases = gtrl_envs.make_game(env_id).n_phases
    if n_phases == 1:
        pz.max_cycles_test(make)
    env = make.parallel_env()
    env.max_cycles = 3
    env.reset(seed=0)
    steps = 0
    while env.agents:
        truncations = env.step({a: env.action_space(a).sample() for a in env.agents})[3]
        steps += 1
    assert steps == 3 * n_phases
    assert all(truncations.values())
