"""The exact values, against known figures, brute force and simulation."""

import itertools

import numpy as np
import pettingzoo
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import linprog

import gtrl_agents
import gtrl_envs
from gtrl_baselines.anti_jamming import (
    Intractable,
    best_response,
    fixed_user,
    guarantee,
    minimax,
    random_user,
    value,
)
from gtrl_baselines.anti_jamming.solvers import MODELLED
from gtrl_envs.anti_jamming.config import AntiJammingConfig as Config

SMALL = {"channels": 3, "powers_dbm": [0, 7], "jammer_powers_dbm": [-9, 2], "noise_dbm": -5}


@pytest.mark.parametrize(
    ("n_users", "jammer", "expected"),
    [
        (1, "reactive", (0.533781, 0.093737, 0.316318)),
        (1, "random", (0.758784, 0.506206, 0.352477)),
        (2, "reactive", (0.499754, 0.090565, 0.185875)),
        (2, "random", (0.512366, 0.344187, 0.186270)),
    ],
)
def test_exact_values_of_the_optimal_fixed_and_random_users(n_users, jammer, expected):
    config = Config(n_users=n_users)
    others = [value(config, user(config), jammer) for user in (fixed_user, random_user)]
    assert (best_response(config, jammer).value, *others) == approx(expected, abs=5e-7)


def test_exact_minimax_values():
    assert minimax(Config()).value == approx(0.452361, abs=5e-7)
    assert minimax(Config(n_users=2)).value == approx(0.349263, abs=5e-7)
    assert best_response(Config(), "minimax").value == approx(0.488835, abs=5e-7)


@pytest.mark.parametrize(("noise_dbm", "level"), [(-60, 0), (0, 1)])
def test_the_optimal_user_alternates_between_the_best_channels(noise_dbm, level):
    actions = best_response(Config(noise_dbm=noise_dbm)).policy[0].argmax(axis=1)
    assert (actions[2], actions[3]) == (3 * 3 + level, 3 * 2 + level)


def played_rewards(**parameters):
    """`[previous channel, action, jammer's action]`, from stepping the environment itself."""
    env = pettingzoo.make("parallel", "gtrl/AntiJamming-v0", primary_prob=0, **parameters)
    rewards = np.empty((3, 6, 6))
    for channel, user, jammer in np.ndindex(rewards.shape):
        env.reset(seed=0, options={"channels": channel})
        rewards[channel, user, jammer] = env.step({"user_0": user, "jammer_0": jammer})[1]["user_0"]
    return rewards


def cycle_means(step, states):
    """The mean reward of the cycle that each start ends in. `step` gives next state and reward."""
    for state in states:
        path, rewards = [], []
        while state not in path:
            path.append(state)
            state, reward = step(state)
            rewards.append(reward)
        yield np.mean(rewards[path.index(state) :])


@pytest.mark.parametrize("seed", range(4))
def test_the_best_response_equals_the_best_of_all_deterministic_policies(seed):
    rng = np.random.default_rng(seed)
    drawn = {"gains": rng.uniform(0.1, 1, 3), "hop_cost": rng.uniform(0, 0.05)}
    parameters = SMALL | drawn | {"sensing_error": (error := rng.uniform())}
    sensed = np.where(np.eye(3), 1 - error, error / 2).repeat(2, axis=1) / 2
    rewards = np.einsum("xad,xd->xa", played_rewards(**parameters), sensed)
    best = max(
        max(cycle_means(lambda x, plan=plan: (plan[x] // 2, rewards[x, plan[x]]), range(3)))
        for plan in itertools.product(range(6), repeat=3)
    )
    assert best_response(Config(**parameters)).value == approx(best, abs=1e-9)


@pytest.mark.parametrize("error", [0.05, 0.4, 1])
def test_the_answer_to_the_drifting_sweep_equals_a_linear_programme(error):
    """The programme is over how often each action is taken in each phase and previous channel."""
    played = played_rewards(**SMALL).reshape(3, 6, 3, 2).mean(axis=3)
    drift = np.array(
        [[1 - error if j == (i + 1) % 3 else error / 2 for j in range(3)] for i in range(3)]
    )
    flow = np.zeros((3, 3, 3, 3, 6))
    for phase, x, action in np.ndindex(3, 3, 6):
        flow[phase, x, phase, x, action] += 1
        flow[:, action // 2, phase, x, action] -= drift[phase]
    rewards = np.einsum("pj,xaj->pxa", drift, played).ravel()
    best = -linprog(-rewards, A_eq=[*flow.reshape(9, -1), np.ones(54)], b_eq=np.eye(10)[9]).fun
    config = Config(**SMALL, sensing_error=error)
    assert best_response(config, "drifting_sweep").value == approx(best, abs=1e-8)


def test_users_that_ignore_the_drifting_sweep_earn_what_they_do_against_random():
    earned = [value(Config(), u(Config()), "drifting_sweep") for u in (fixed_user, random_user)]
    assert earned == approx([0.506206, 0.352477], abs=5e-7)


def test_minimax_equals_shapleys_iteration_over_all_the_jammers_actions():
    rewards, values = played_rewards(**SMALL), np.zeros(3)

    def game_value(matrix):
        rows = np.c_[-np.ones(6), matrix]
        return linprog(
            np.eye(7)[0], rows, np.zeros(6), [1 - np.eye(7)[0]], [1], [(None, None)] + [(0, 1)] * 6
        ).fun

    for _ in range(40):
        gain = [game_value(rewards[x] + values.repeat(2)[:, None]) for x in range(3)] - values
        values += gain / 2
    assert gain == approx(minimax(Config(**SMALL)).value, abs=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_the_guarantee_equals_the_worst_cycle_that_a_jammer_can_force(seed):
    """Karp's formula gives the least mean of any cycle."""
    rewards, plan = played_rewards(**SMALL), np.random.default_rng(seed).integers(6, size=(6, 3))
    cost = np.full((18, 18), np.inf)
    for before, x, jammer in np.ndindex(6, 3, 6):
        action = plan[before, x]
        cost[3 * before + x, 3 * jammer + action // 2] = rewards[x, action, jammer]
    walks = [np.zeros(18)]
    for _ in range(18):
        walks.append((cost + walks[-1]).min(axis=1))
    worst = np.max([(walks[18] - walks[k]) / (18 - k) for k in range(18)], axis=0).min()
    assert guarantee(Config(**SMALL), np.eye(6)[plan]) == approx(worst, abs=1e-9)


@given(
    channels=st.integers(2, 4),
    n_users=st.integers(1, 2),
    n_beams=st.integers(1, 2),
    powers_dbm=st.lists(st.floats(-150, 60), min_size=1, max_size=2),
    noise_dbm=st.sampled_from([-150, -60, 0, 60]),
    hop_cost=st.sampled_from([0, 0.02, 5, 1e12]),
    gains=st.lists(st.sampled_from([1e-20, 0.5, 1, 1 + 1e-7, 1e12]), min_size=4, max_size=4),
)
def test_each_solution_attains_its_value_and_neither_side_can_improve(gains, **parameters):
    config = Config(gains=gains[: parameters["channels"]], sensing_error=0, **parameters)
    solution = minimax(config)
    assert guarantee(config, solution.policy) == approx(solution.value, abs=1e-6)
    assert best_response(config, "minimax").value == approx(solution.value, abs=1e-6)
    for jammer in MODELLED:
        response = best_response(config, jammer)
        assert value(config, response.policy, jammer) == approx(response.value, abs=1e-8)
        assert response.value >= solution.value - 1e-6


@given(
    channels=st.integers(2, 4),
    sensing_error=st.sampled_from([1e-300, 0.01, 0.5, 1]),
    hop_cost=st.sampled_from([0, 0.02, 5, 1e12]),
    gains=st.lists(st.sampled_from([1e-20, 0.5, 1, 1 + 1e-7, 1e12]), min_size=4, max_size=4),
)
def test_the_answer_to_the_drifting_sweep_attains_its_value(gains, **parameters):
    config = Config(gains=gains[: parameters["channels"]], **parameters)
    response = best_response(config, "drifting_sweep")
    assert value(config, response.policy, "drifting_sweep") == approx(response.value, abs=1e-7)


def test_a_best_response_whose_cycle_lasts_several_sweeps_of_the_band():
    config = Config(channels=40)
    response = best_response(config, "sweep")
    assert value(config, response.policy, "sweep") == approx(response.value, abs=1e-9)


MATCHES = [("optimal", jammer) for jammer in MODELLED]
MATCHES += [("fixed", "reactive"), ("random", "reactive"), ("minimax", "reactive")]


@pytest.mark.parametrize(("user", "jammer"), MATCHES)
@pytest.mark.parametrize(
    "parameters", [{}, {"n_users": 2}, {**SMALL, "n_users": 2, "n_beams": 3, "observation": "own"}]
)
def test_simulation_agrees(user, jammer, parameters):
    game = gtrl_envs.make_game("anti_jamming", max_cycles=20_000, **parameters)
    config = game.config
    policy = {
        "optimal": best_response(config, jammer).policy,
        "minimax": minimax(config).policy,
        "fixed": fixed_user(config),
        "random": random_user(config),
    }[user]
    agent = gtrl_agents.make(user, game)
    result = gtrl_agents.evaluate(agent, game, 10, opponent=jammer, regret=False)
    earned = result["return"] / (result["free"] * result["steps"])
    assert earned.mean() == approx(value(config, policy, jammer), abs=0.0025)


@pytest.mark.parametrize(
    ("name", "parameters", "size"),
    [
        ("optimal", {"channels": 1024, "n_users": 2}, "9,895,604,649,984 entries"),
        ("optimal", {"channels": 200, "n_beams": 200}, r"[\d,]+ entries"),
        ("minimax", {"channels": 100}, "3,000,000 entries"),
        ("minimax", {"channels": 1024, "n_beams": 1024}, r"about 10\^621 entries"),
    ],
)
def test_too_large_a_problem_is_refused_with_its_size_and_the_alternative(name, parameters, size):
    with pytest.raises(Intractable, match=f"{size}.*sarsa_lambda"):
        gtrl_agents.make(name, gtrl_envs.make_game("anti_jamming", **parameters))


@pytest.mark.parametrize(
    ("parameters", "why"),
    [
        ({"n_links": 2}, "n_links is 2"),
        ({"vary": {"hop_cost": (0, 1)}}, "one value of hop_cost"),
        ({"vary": {"sensing_error": (0, 1)}}, "one value of sensing_error"),
    ],
)
def test_a_game_that_is_not_modelled_is_refused(parameters, why):
    with pytest.raises(Intractable, match=why):
        best_response(Config(**parameters))


@pytest.mark.parametrize("solver", [value, guarantee])
def test_what_is_no_policy_is_refused(solver):
    policy = random_user(Config())
    for bad in (policy[0], policy.repeat(5, axis=0), 2 * policy, policy + np.resize([1, -1], 12)):
        with pytest.raises(ValueError, match="policy must"):
            solver(Config(), bad)


def test_a_cached_solution_cannot_be_edited():
    for solution in (best_response(Config()), minimax(Config())):
        with pytest.raises(ValueError, match="read-only"):
            solution.policy[:] = 0


def test_an_unknown_jammer_is_named():
    with pytest.raises(ValueError, match="did you mean 'sweep'"):
        best_response(Config(), "swep")
