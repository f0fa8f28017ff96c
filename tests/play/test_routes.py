"""However a policy reaches a game, it plays the same episodes."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gtrl_agents
import gtrl_envs
from gtrl_agents import PerAgent
from gtrl_envs import Mixture
from gtrl_envs.core.game import bounds
from gtrl_envs.core.streams import Purpose, derive_seeds

EPISODES, CYCLES = 3, 12
SEEDS = derive_seeds(0, EPISODES, Purpose.EVALUATION)


def action_at(space, share):
    """The action this far through the space, for an array of shares."""
    low, high = bounds(space)
    values = low + np.asarray(share)[..., None] % 1 * (high - low)
    values = values if space.dtype.kind == "f" else values.round()
    return values.astype(space.dtype).reshape(np.shape(share) + space.shape)


class Counting:
    """Stateful, and written as if there were one world."""

    def __init__(self, space):
        self.space = space

    def reset(self):
        self.t = 0

    def act(self, obs):
        self.t += 1
        return action_at(self.space, np.full(obs.shape[:2], 0.37 * self.t))


class Learning:
    """For one agent: it explores with a generator, and its rewards move what it plays."""

    online = True

    def __init__(self, space):
        self.space, self.rng, self.share = space, np.random.default_rng(0), 0.0

    def act(self, obs):
        return action_at(self.space, self.share + 0.5 * self.rng.random())

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        self.share += 0.21 + reward


OPPONENTS = {
    "stateful": Counting,
    "learning": lambda space: PerAgent(Learning(space)),
    "mixture": lambda space: Mixture([Counting(space), "random", PerAgent(Learning(space))]),
}


def stepped(env, action, seed):
    env.reset(seed=seed)
    total, over = 0.0, False
    while not over:
        _, reward, terminated, truncated, _ = env.step(action)
        total, over = total + reward, terminated or truncated
    return total


def stepped_together(envs, action):
    envs.reset(seed=SEEDS)
    totals, over = np.zeros(EPISODES), np.zeros(EPISODES, bool)
    while not over.all():
        _, rewards, terminated, truncated, _ = envs.step(np.array([action] * EPISODES))
        totals, over = totals + rewards * ~over, over | terminated | truncated
    envs.close()
    return totals


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
@pytest.mark.parametrize("kind", OPPONENTS)
def test_every_route_gives_the_same_returns(env_id, kind):
    roles = list(gtrl_envs.make_game(env_id).roles.values())
    own, other = roles[0], roles[-1]
    parameters = {"max_cycles": CYCLES} | ({"growth": 0.05} if "Commons" in env_id else {})
    action = action_at(own.action_space, 0.6)

    def constant(obs):
        return np.broadcast_to(action, obs.shape[:2] + action.shape)

    def options():
        opponent = {other.name: OPPONENTS[kind](other.action_space)}
        return {"control": f"{own.name}_0", "opponent": opponent, **parameters}

    expected = [stepped(gym.make(env_id, **options()), action, seed) for seed in SEEDS]
    env, routes = gym.make(env_id, **options()), {}
    for name, each in {"evaluate": env, "wrapper": gym.Wrapper(env), "again": env}.items():
        routes[name] = gtrl_agents.evaluate(constant, each, EPISODES, regret=False)["return"]
    for mode in ("sync", "async", "vector_entry_point"):
        routes[mode] = stepped_together(gym.make_vec(env_id, EPISODES, mode, **options()), action)
    for name, returns in routes.items():
        assert_allclose(returns, expected, err_msg=name)
    usual = gym.make(env_id, control=f"{own.name}_0", **parameters)
    assert not np.allclose([stepped(usual, action, seed) for seed in SEEDS], expected)


@pytest.mark.parametrize("opponent", ["q_learning", "minimax", Mixture(["sweep", "q_learning"])])
def test_a_wrapper_changes_nothing_for_a_built_in_opponent(opponent):
    env = gym.make("gtrl/AntiJamming-v0", opponent=opponent, max_cycles=300)
    agent = gtrl_agents.make("optimal", env)
    plain, first, second = (
        gtrl_agents.evaluate(agent, each, 6, regret=False)["return"]
        for each in (env, gym.Wrapper(env), gym.Wrapper(env))
    )
    assert_allclose([first, second], [plain, plain])
