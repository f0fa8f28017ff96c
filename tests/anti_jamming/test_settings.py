"""Every parameter takes effect or is refused: at the start, under `configure` and under `vary`."""

import copy

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_allclose, assert_equal
from pytest import approx
from support import rollout

import gtrl_envs

ID = "gtrl/AntiJamming-v0"
CHANGES = {
    "powers_dbm": [9, 2, 4],
    "jammer_powers_dbm": [-20, 0, 20],
    "gain_step": 0.5,
    "gains": [4, 3, 2, 1],
    "bandwidth": 2,
    "noise_dbm": -10,
    "power_cost": 0.1,
    "hop_cost": 0.5,
    "sensing_error": 0.9,
    "primary_prob": 0.6,
    "max_cycles": 5,
}


@pytest.mark.parametrize("idle", [{"history": 3}, {"gain_step": 1, "gains": [1, 2, 3, 4]}])
def test_a_parameter_with_no_effect_is_refused(idle):
    with pytest.raises(ValueError, match=f"^{next(iter(idle))} has no effect"):
        gtrl_envs.make_game(ID, **idle)


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize(
    "options",
    [
        {"opponent": "drifting_sweep", "observation": "spectrum"},
        {"n_links": 3},
    ],
    ids=str,
)
def test_a_change_acts_in_mid_episode_and_then_as_in_a_fresh_game(name, options):
    change = {name: CHANGES[name]}
    env = pettingzoo.make("parallel", ID, **options)
    env.reset(seed=0)
    rollout(env, 0, 2)
    unchanged = copy.deepcopy(env)
    env.unwrapped.configure(**change)
    changed, usual = (repr(rollout(each, 1, 12)) for each in (env, unchanged))
    assert changed != usual
    fresh = pettingzoo.make("parallel", ID, **options, **change)
    assert_equal(*[(each.reset(seed=3), rollout(each, 2, 4)) for each in (env, fresh)])


def test_the_fixed_user_moves_to_the_new_best_channel_at_once():
    env = gym.make(ID, control="jammer", primary_prob=0, sensing_error=0)
    env.reset(seed=0)
    assert env.step(0)[0][1] == 3
    env.unwrapped.configure(gains=[1, 9, 1, 1])
    assert env.step(0)[0][1] == 1


def test_an_observation_cannot_give_way_to_another_with_the_same_space():
    env = gym.make(ID, observation="own", n_users=2, n_beams=1, jammer_powers_dbm=[1, 2, 3, 4])
    with pytest.raises(ValueError, match="observation cannot change"):
        env.unwrapped.configure(observation="paper")


@pytest.mark.parametrize(
    ("control", "solver", "name", "allowed"),
    [
        ("jammer", "optimal", "sensing_error", False),
        ("jammer", "optimal", "primary_prob", True),
        ("jammer", "minimax", "hop_cost", False),
        ("jammer", "minimax", "sensing_error", True),
        ("user", "minimax", "hop_cost", False),
        ("user", "minimax", "sensing_error", True),
    ],
)
def test_only_what_a_solver_was_not_solved_for_may_change_or_vary(control, solver, name, allowed):
    seating = {"control": control, "opponent": solver}
    env, vary = gym.make(ID, **seating), {name: (0.3, 0.3)}
    if allowed:
        env.unwrapped.configure(**{name: 0.3})
        assert getattr(env.unwrapped, name) == 0.3
        assert gym.make(ID, **seating, vary=vary).reset(seed=0)[1][name] == 0.3
    else:
        with pytest.raises(ValueError, match=f"{name} cannot change while {solver}"):
            env.unwrapped.configure(**{name: 0.3})
        with pytest.raises(ValueError, match=f"{name} cannot vary while {solver}"):
            gym.make(ID, **seating, vary=vary)


def test_each_world_plays_by_the_values_that_it_drew():
    vary = {"sensing_error": (0, 1), "hop_cost": (0, 1), "primary_prob": (0, 0.5)}
    batch = gtrl_envs.make_batch(ID, 8, opponent="drifting_sweep", vary=vary)
    batch.reset(seed=0)
    drawn = batch.simulation.world.infos()
    states, energies = [batch.state()], []
    for t in range(3000):
        batch.step({"user": np.full((8, 1), 3 * (t % 4))})
        states.append(batch.state())
        energies.append(batch.simulation.world.user.info.energy[:, 0, 0].copy())
    free, channel, beam, _, sensed = np.array(states).T
    assert np.ptp(drawn["sensing_error"]) > 0.5
    assert 1 - free.mean(axis=1) == approx(drawn["primary_prob"], abs=0.03)
    assert (sensed != channel).mean(axis=1) == approx(drawn["sensing_error"], abs=0.05)
    strayed = np.average(np.diff(beam) % 4 != 1, axis=1, weights=free[:, :-1])
    assert strayed == approx(drawn["sensing_error"], abs=0.04)
    assert_allclose(np.max(energies, axis=0), 0.02 * 10**0.1 + drawn["hop_cost"])
