"""Parameters that change, vary, or would have no effect."""

import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_allclose, assert_equal
from support import rollout

import gtrl_agents
import gtrl_envs

START = {"n_pursuers": 4, "n_evaders": 2, "top_speed": 3, "sensor_range": 400, "n_nearest": 2}


def make(**parameters):
    env = pettingzoo.make("parallel", "gtrl/Pursuit-v0", **START | parameters)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize(
    "change",
    [
        {"pursuer_speed": 1},
        {"evader_speed": 4},
        {"top_speed": 2.1},
        {"speed_weights": (1, 0, 1, 0)},
        {"dt": 0.1},
        {"escape_length": 100},
        {"weights": (1, 0, 0)},
        {"shaping": 0.5},
        {"sensor_range": 100},
        {"occlusion": True},
        {"assignment": "nearest"},
        {"task_rewards": [900, 0]},
        {"preferences": [[900, 0]] * 4},
        {"max_cycles": 3},
    ],
    ids=str,
)
def test_a_change_acts_at_once_and_then_equals_a_fresh_game(change):
    changed, unchanged, fresh = make(), make(), make(**change)
    for env in (changed, unchanged):
        rollout(env, 0, 2)
    changed.configure(**change)
    steps = 1 if change.keys().isdisjoint(["assignment", "task_rewards", "preferences"]) else 18
    with pytest.raises(AssertionError):
        assert_equal(rollout(changed, 1, steps), rollout(unchanged, 1, steps))
    assert_equal(changed.reset(seed=5), fresh.reset(seed=5))
    assert_equal(rollout(changed, 2, 25), rollout(fresh, 2, 25))


@pytest.mark.parametrize(
    "change", [{"frame": "world"}, {"obstacles": 4}, {"energy": 9}, {"n_nearest": 3}], ids=str
)
def test_what_an_episode_rests_on_cannot_change(change):
    with pytest.raises(ValueError, match=f"{next(iter(change))} cannot change"):
        make().configure(**change)


def test_each_world_moves_at_the_speeds_that_it_drew():
    vary = {"pursuer_speed": (1, 3), "evader_speed": (0.5, 2)}
    batch = gtrl_envs.make_batch("pursuit", 8, vary=vary, opponent={"evader": "gap"})
    info = batch.reset(seed=0)[1]["pursuer"]
    batch.step({"pursuer": np.full((8, 3), 73)})
    steps = np.linalg.norm(batch.simulation.world.velocity, axis=-1)
    assert_allclose(steps[:, :3], 4 * info["pursuer_speed"])
    assert_allclose(steps[:, 3], 4 * info["evader_speed"][:, 0])
    assert len(np.unique(steps[:, 3])) == 8


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("speed_levels", {"speed_levels": 3, "continuous_actions": True}),
        ("speed_weights", {"speed_weights": (1, 1, 1, 1)}),
        ("occlusion", {"occlusion": True, "obstacles": 0}),
        ("assignment", {"assignment": "nearest"}),
        ("task_rewards", {"task_rewards": [5]}),
        ("preferences", {"preferences": [[0, 1]] * 3, "n_evaders": 2, "assignment": "nearest"}),
    ],
)
def test_an_idle_parameter_of_the_game_is_refused(name, parameters):
    with pytest.raises(ValueError, match=f"{name} has no effect"):
        gtrl_envs.make_game("pursuit", **parameters)


@pytest.mark.parametrize(
    "parameters",
    [
        {"far_distance": 9},
        {"elimination": False, "nash": False},
        {"epsilon": 0.5, "nash": False},
        {"min_visits": 1, "n_columns": 12},
    ],
)
def test_an_idle_parameter_of_a_planner_is_refused(parameters):
    with pytest.raises(ValueError, match=f"{next(iter(parameters))} has no effect"):
        gtrl_agents.make("game_q", "pursuit", **parameters)
