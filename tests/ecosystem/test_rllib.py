"""RLlib's wrappers and its environment pre-check. No Ray cluster is started."""

import pettingzoo
import pytest
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv, PettingZooEnv
from ray.rllib.utils.pre_checks.env import check_multiagent_environments


@pytest.mark.parametrize(
    ("api", "wrapper"), [("parallel", ParallelPettingZooEnv), ("aec", PettingZooEnv)]
)
def test_rllib_plays_two_episodes(env_id, api, wrapper):
    env = wrapper(pettingzoo.make(api, env_id, max_cycles=3))
    check_multiagent_environments(env)
    for seed in range(2):
        observations, _ = env.reset(seed=seed)
        for _ in range(1000):
            actions = {agent: env.action_space[agent].sample() for agent in observations}
            observations, _, terminations, truncations, _ = env.step(actions)
            if terminations["__all__"] or truncations["__all__"]:
                break
        assert truncations["__all__"]
