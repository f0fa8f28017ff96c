"""Every parameter takes effect or is refused: at the start, under `configure` and under `vary`."""

import copy

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_allclose, assert_equal
from slice_handover.helpers import ID
from support import rollout

import gtrl_agents
import gtrl_envs
from gtrl_baselines.slice_handover import solve
from gtrl_envs.slice_handover.game import SliceHandover

CROWDED = {"links": (0, 0), "background": (1, 0, 2, 0)}
MOVING = {"speed": 10}
#: For each parameter that may change, a game and another value.
CHANGES = {
    "arrival_rate": ({}, [2, 3, 4]),
    "departure_rate": ({}, 5),
    "handover_cost": ({}, 3),
    "rss_noise_db": ({}, 9),
    "reward_mode": ({}, "difference"),
    "max_cycles": ({}, 1),
    "speed": (MOVING, 0),
    "snr_db": (MOVING, 10),
    "path_loss_exponent": (MOVING, 2),
    "shadowing_db": (MOVING, 2),
    "shadowing_distance": (MOVING, 1),
    "outage_db": (MOVING, 15),
    "ping_pong_rounds": (MOVING | {"n_users": 20}, 1),
    "vary": ({"vary": {"handover_cost": (0, 1)}}, {"handover_cost": (5, 6)}),
}


def test_each_parameter_may_change_or_is_fixed():
    assert sorted([*CHANGES, *SliceHandover.fixed]) == sorted(SliceHandover.Config.parameters())


@pytest.mark.parametrize("name", CHANGES)
def test_a_configured_game_is_the_game_made_so(name):
    parameters, value = CHANGES[name]
    env = pettingzoo.make("parallel", ID, **parameters)
    fresh = pettingzoo.make("parallel", ID, **parameters | {name: value})
    env.reset(seed=0)
    unchanged = copy.deepcopy(env)
    env.configure(**{name: value})
    if name == "vary":  # drawn as an episode starts
        env.reset(), unchanged.reset()
    with pytest.raises(AssertionError):
        assert_equal(rollout(env, 0, 5), rollout(unchanged, 0, 5))
    assert_equal(*[(each.reset(seed=1), rollout(each, 1, 9)) for each in (env, fresh)])


@pytest.mark.parametrize(
    "change", [{"radio": [[12, 0], [10, 8]]}, {"core": 5}, {"max_background": 1}]
)
def test_the_network_cannot_change_under_its_users(change):
    with pytest.raises(ValueError, match=f"{next(iter(change))} cannot change"):
        gym.make(ID, preset="small").configure(**change)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"max_background": 0, "arrival_rate": 1}, "arrival_rate has no effect"),
        ({"max_background": 0, "departure_rate": 1}, "departure_rate has no effect"),
        ({"n_users": 1, "reward_mode": "own"}, "reward_mode has no effect"),
        ({"shadowing_db": 4}, "shadowing_db has no effect unless `speed`"),
        ({"speed": 1, "coverage": [[0, 1]] * 4}, "coverage has no effect"),
        ({"speed": 0, "shadowing_distance": 9}, "shadowing_distance has no effect"),
        ({"speed": 1, "stations": [[0, 0], [99, 0]], "spacing": 99}, "spacing has no effect"),
        ({"n_slices": 1, "coverage": [[0]] * 4, "handover_cost": 2}, "handover_cost has no effect"),
    ],
)
def test_a_parameter_with_no_effect_is_refused(parameters, message):
    with pytest.raises(ValueError, match=message):
        gtrl_envs.make_game(ID, **parameters)


def test_learners_refuse_what_would_do_nothing():
    with pytest.raises(ValueError, match="shared_table has no effect"):
        gtrl_agents.make("joint_q", ID, shared_table=True)
    with pytest.raises(ValueError, match="rate_unit=2 exceeds every offer"):
        gtrl_agents.make("q_learning", gtrl_envs.make_game(ID, radio=0.5))


@pytest.mark.parametrize("name", ["saw", "assignment", "optimal"])
def test_an_attached_policy_heeds_a_new_cost(name):
    env = gym.make(ID, preset="small")
    agent, (state, _) = gtrl_agents.make(name, env), env.reset(seed=0, options=CROWDED)
    assert agent.act(state).any()
    env.configure(handover_cost=1e6)
    assert not agent.act(state).any()


def test_each_world_pays_and_heeds_its_own_cost():
    batch = gtrl_envs.make_batch(ID, 50, preset="small", vary={"handover_cost": (0, 12)})
    obs, _ = batch.reset(seed=0, options=CROWDED)
    cost = batch.simulation.world.infos()["handover_cost"].copy()
    moves = gtrl_agents.make("saw", batch).act(obs)
    assert_equal(moves["user"][:, 0], cost < 10 - 4)
    assert_allclose(batch.step(moves)[1]["user"][:, 0], np.where(cost < 6, 10 - 2 * cost, 8))


def test_the_optimum_refuses_a_cost_that_it_was_not_solved_for():
    with pytest.raises(ValueError, match="handover_cost cannot change while optimal"):
        gym.make(ID, preset="small", opponent={"user_1": "optimal"}).configure(handover_cost=2)
    game = gtrl_envs.make_game(ID, preset="small", vary={"handover_cost": (0, 2)})
    with pytest.raises(ValueError, match="handover_cost cannot vary"):
        gtrl_agents.make("optimal", game)
    with pytest.raises(ValueError, match="leave out `vary`"):
        solve(game.config)
    with pytest.raises(ValueError, match="gamma must be"):
        solve(gtrl_envs.make_game(ID).config, gamma=2)


def test_a_controller_of_some_users_sees_and_moves_only_those():
    options = {"reward_mode": "own", "n_users": 3, "opponent": {"user_1": "fixed"}}
    env = gym.make(ID, preset="small", tabular=True, **options)
    state, _ = env.reset(seed=0, options=CROWDED | {"links": (0, 0, 1)})
    assert np.unravel_index(state, (4, 7, 7, 7, 7) * 2) == (0, 2, 2, 1, 4, 1, 1, 5, 1, 4)
    _, reward, _, _, info = env.step(4 * 3 + 1)
    assert_equal(info["rate"], [8, 10])
    assert reward == (8 - 1 + 10) / 2


def test_joint_q_for_some_users_has_no_regret_and_plays_no_others():
    env = gym.make(ID, preset="small", n_users=3, opponent={"user_1": "saw"})
    agent = gtrl_agents.make("joint_q", env)
    gtrl_agents.train(agent, env, 100)
    result = gtrl_agents.evaluate(agent, env, 2)
    assert "regret" not in result.summary
    assert_allclose(result["return"], result["throughput"] - result["handovers"])
    others = gym.make(ID, preset="small", n_users=3, opponent={"user_0": "saw"})
    with pytest.raises(ValueError, match=r"made for.*\[0, 2\]"):
        gtrl_agents.evaluate(agent, others, 2)
