"""Parameters of a running game: `configure`, assignment and `vary`."""

import copy
import pickle

import gymnasium as gym
import pytest
from numpy.testing import assert_equal

PURSUIT = "gtrl/Pursuit-v0"


def evader_moves(env, step):
    world = env.unwrapped.simulation.world
    before = world.position[:, -1].copy()
    step()
    return (world.position[:, -1] != before).any()


@pytest.mark.parametrize(
    "change",
    [
        lambda env: env.unwrapped.configure(evader_speed=0),
        lambda env: setattr(env.unwrapped, "evader_speed", 0),
        lambda env: env.set_wrapper_attr("evader_speed", 0),
    ],
)
def test_a_change_holds_from_the_next_step(change):
    env = gym.Wrapper(pickle.loads(pickle.dumps(gym.make(PURSUIT))))
    env.reset(seed=0)
    assert evader_moves(env, lambda: env.step([0, 0, 0]))
    change(env)
    assert not evader_moves(env, lambda: env.step([0, 0, 0]))
    assert env.get_wrapper_attr("evader_speed") == 0
    assert not hasattr(gym.make("gtrl/AntiJamming-v0"), "evader_speed")


@pytest.mark.parametrize(
    ("options", "changes", "message"),
    [
        ({}, {"channels": 5}, "channels cannot change"),
        ({}, {"hop_cost": 1, "n_users": 2}, "n_users.* cannot change"),
        ({}, {"opponent": "sweep"}, "opponent cannot change"),
        ({}, {"hop_cots": 1}, "did you mean 'hop_cost'"),
        ({}, {"hop_cost": -1}, "hop_cost must be"),
    ],
)
def test_what_cannot_change_is_refused_by_name(options, changes, message):
    env = gym.make("gtrl/AntiJamming-v0", **options)
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match=message):
        env.configure(**changes)
    assert_equal([env.step(t) for t in range(9)], [twin.step(t) for t in range(9)])


def test_the_spec_follows_and_a_wrappers_time_limit_is_not_passed():
    env = gym.make("gtrl/AntiJamming-v0", max_episode_steps=10).unwrapped
    with pytest.raises(ValueError, match="max_cycles cannot pass 10"):
        env.configure(max_cycles=20)
    env.configure(hop_cost=0.5)
    assert gym.make(env.spec).unwrapped.game.config == env.game.config
