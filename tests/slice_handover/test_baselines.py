"""Scripted users, and both solvers against brute force."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.optimize import linear_sum_assignment
from slice_handover.helpers import in_effect

import gtrl_agents
import gtrl_envs
from gtrl_baselines.slice_handover import solve

ID = "gtrl/SliceHandover-v0"
#: No gain could ever repay this, so the optimum is to stay.
PROHIBITIVE = 1e9


def first_move(name, links=(0, 0), background=(1, 0, 2, 0), **parameters):
    """What a policy plays on the small preset, and what that earns."""
    env = gym.make(ID, preset="small", **parameters)
    state, _ = env.reset(seed=0, options={"links": links, "background": background})
    action = gtrl_agents.make(name, env).act(state)
    return action.tolist(), env.step(action)[1]


def random_parameters(seed, n_stations, n_users, max_background):
    """A network with gaps, with capacities that often tie, and with one station always deployed."""
    rng = np.random.default_rng(seed)
    radio = rng.choice([0, 4, 6, 12, rng.uniform(1, 12)], (n_stations, 2))
    radio[np.arange(n_stations), rng.integers(2, size=n_stations)] = 8
    reach = rng.integers(1, 3)
    parameters = {
        "n_stations": n_stations,
        "n_users": n_users,
        "radio": radio,
        "coverage": [rng.permutation(n_stations)[:reach] for _ in range(n_users)],
        "arrival_rate": rng.uniform(0, 1, n_stations),
        "departure_rate": rng.uniform(0.1, 1, n_stations),
        "max_background": max_background,
        "handover_cost": rng.choice([0, 1, 2, rng.uniform(0, 6)]),
    }
    return in_effect(parameters)


def attachments(config):
    usable = [links[mask] for links, mask in zip(config.candidates, config.deployed, strict=True)]
    return np.array(list(itertools.product(*usable)))


def throughput(config, links, background):
    load = np.bincount(links, minlength=len(background)) + background
    return np.sum(config.capacity[links] / load[links])


def links_of(env):
    world = env.simulation.world[0]
    return world.candidates[np.arange(world.n_users), world.current]


@pytest.mark.parametrize(
    ("name", "cost", "expected"),
    [
        ("fixed", 1, ([0, 0], 8)),
        ("bw", 1, ([1, 1], 8)),
        ("bw", 6, ([1, 1], -2)),
        ("saw", 5.99, ([1, 1], pytest.approx(-1.98))),
        ("saw", 6, ([0, 0], 8)),
    ],
)
def test_greedy_users_herd_unless_the_cost_cancels_the_gain(name, cost, expected):
    assert first_move(name, handover_cost=cost) == expected


def test_ties_keep_the_link_and_then_take_the_lowest():
    assert first_move("bw", (3, 2), (0, 0, 1, 0), radio=6)[0] == [3, 0]


def test_rss_takes_the_strongest_stations_best_offer_if_it_has_one():
    assert first_move("rss", rss_noise_db=0)[0] == [0, 3]
    assert first_move("rss", rss_noise_db=0, radio=[[12, 10], [0, 0]])[0] == [0, 0]


def test_lazy_saw_lies_between_fixed_and_saw():
    def returns(name, **parameters):
        agent = gtrl_agents.make(name, ID, **parameters)
        return gtrl_agents.evaluate(agent, ID, 20, regret=False)["return"]

    assert_equal(returns("lazy_saw", probability=0), returns("fixed"))
    assert_equal(returns("lazy_saw", probability=1), returns("saw"))
    assert returns("lazy_saw").mean() > max(returns("fixed").mean(), returns("saw").mean())


@pytest.mark.parametrize(("cost", "reward", "moves"), [(1, 16, 2), (5, 11, 1), (9, 8, 0)])
def test_assignment_worked_by_hand(cost, reward, moves):
    action, earned = first_move("assignment", handover_cost=cost)
    assert (earned, np.count_nonzero(action)) == (reward, moves)


def play_assignment(parameters, best_reward):
    """Check each round's reward against a reference, from attachments that are far from good."""
    env = gym.make(ID, **parameters)
    agent = gtrl_agents.make("assignment", env)
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(4):
        state = env.step(env.action_space.sample())[0]
        best = best_reward(env.game.config, links_of(env), env.simulation.world.background[0])
        assert env.step(agent.act(state))[1] == pytest.approx(best)


@pytest.mark.parametrize("seed", range(25))
def test_assignment_equals_brute_force(seed):
    def best_reward(config, held, background):
        return max(
            throughput(config, links, background) - config.handover_cost * np.sum(links != held)
            for links in attachments(config)
        )

    play_assignment(random_parameters(seed, 3, 4, 3), best_reward)


@pytest.mark.parametrize("seed", range(25))
def test_assignment_equals_scipys_on_larger_networks(seed):
    def best_reward(config, held, background):
        link, x = (grid.ravel() for grid in np.indices((len(background), config.n_users)))
        carried = [
            config.capacity[link] * n / np.maximum(n + background[link], 1) for n in (x, x + 1)
        ]
        worth = carried[1] - carried[0] - config.handover_cost * (link != held[:, None])
        covered = (config.candidates[:, :, None] == link).any(axis=1) & (config.capacity[link] > 0)
        return worth[linear_sum_assignment(np.where(covered, -worth, np.inf))].sum()

    play_assignment(random_parameters(seed, 4 + seed // 2, 30, 3), best_reward)


def brute_force(game, gamma, sweeps):
    """Q[a, b, a′] after each sweep, from the full transition and cost matrices."""
    config, options = game.config, attachments(game.config)
    levels = [range(config.max_background + 1)] * len(config.capacity)
    backgrounds = np.array(list(itertools.product(*levels)))
    transition, chances = np.ones((1, 1)), np.ones(1)
    for station in np.arange(len(config.capacity)) // config.n_slices:
        transition = np.kron(transition, game.traffic.transition[station])
        chances = np.kron(chances, game.traffic.stationary[station])
    earned = np.array([[throughput(config, a, b) for a in options] for b in backgrounds])
    costs = config.handover_cost * (options[:, None] != options).sum(axis=2)
    q = [np.zeros((len(options), len(backgrounds), 1))]
    for _ in range(sweeps):
        q.append(earned + gamma * transition @ q[-1].max(axis=2).T - costs[:, None])
    return options.tolist(), backgrounds.tolist(), chances, q


@pytest.mark.parametrize("gamma", [1, 0.6])
@pytest.mark.parametrize("seed", range(8))
def test_dynamic_programming_equals_brute_force(seed, gamma):
    n_stations, max_background = [(2, 2), (3, 1), (3, 1), (3, 0)][seed % 4]
    env = gym.make(ID, max_cycles=6, **random_parameters(seed, n_stations, 3, max_background))
    options, backgrounds, chances, q = brute_force(env.game, gamma, 6 if gamma == 1 else 60)
    agent, world = gtrl_agents.make("optimal", env, gamma=gamma), env.simulation.world
    env.reset(seed=seed)
    values = []
    for b, background in enumerate(backgrounds):
        env.reset(options={"background": background})
        values.append(q[-1][options.index(links_of(env).tolist()), b].max())
    assert solve(env.game.config, gamma).expected_return == pytest.approx(chances @ values, 1e-5)

    for start in options:
        state, _ = env.reset(options={"links": start})
        for left in range(6, 0, -1):
            a = options.index(links_of(env).tolist())
            worth = q[left if gamma == 1 else -1][
                a, backgrounds.index(world.background[0].tolist())
            ]
            state = env.step(agent.act(state))[0]
            assert worth[options.index(links_of(env).tolist())] == pytest.approx(worth.max())


@pytest.mark.parametrize(
    ("preset", "optimum", "fixed"), [("small", 1694.763, 1311.952), ("default", 2918.813, 2175.550)]
)
def test_exact_returns_and_simulation_agree(preset, optimum, fixed):
    game = gtrl_envs.make_game(ID, preset=preset)
    stuck = game.config.replace(handover_cost=PROHIBITIVE)
    for name, config, exact in [("optimal", game.config, optimum), ("fixed", stuck, fixed)]:
        assert solve(config).expected_return == pytest.approx(exact, abs=5e-4)
        returns = gtrl_agents.evaluate(gtrl_agents.make(name, game), game, 4000, regret=False)
        assert returns["return"].mean() == pytest.approx(exact, abs=returns["return"].std() / 20)


def test_the_plan_follows_a_later_max_cycles():
    def final_reward(env, length):
        env.max_cycles = length
        env.reset(seed=0, options={"links": [0, 1], "background": [2, 2, 2, 0]})
        return env.step(agent.act(env.state()))[1]

    env = gym.make(ID, preset="small", handover_cost=6, max_cycles=1)
    agent = gtrl_agents.make("optimal", env)
    assert final_reward(env, 1) == pytest.approx(12 / 3 + 10 / 3)
    assert final_reward(env, 50) == pytest.approx(12 / 3 + 8 - 6)


@pytest.mark.parametrize(
    ("parameters", "gamma", "message"),
    [
        ({"preset": "large"}, 1, r"about 10\^40 states"),
        ({"n_users": 7}, 1, "67,108,864 states"),
        ({"max_cycles": 10**9}, 1, "max_cycles calls for 1,000,000,000 sweeps"),
        ({}, 0.99999, "gamma calls for"),
    ],
)
def test_too_large_a_problem_is_refused_with_an_alternative(parameters, gamma, message):
    with pytest.raises(ValueError, match=f"{message}.*assignment"):
        gtrl_agents.make("optimal", gtrl_envs.make_game(ID, **parameters), gamma=gamma)


def test_regret_is_against_the_optimum_on_the_same_traffic():
    game = gtrl_envs.make_game(ID, preset="small", reward_mode="own")
    best, fixed = (
        gtrl_agents.evaluate(gtrl_agents.make(n, game), game) for n in ("optimal", "fixed")
    )
    assert_equal(best["regret"], 0)
    assert_allclose(best["return"], best["throughput"] - best["handovers"])
    assert_allclose(fixed["regret"], best["return"] - fixed["return"])
    assert not fixed.notes


def test_regret_falls_back_on_a_bound_that_no_episode_beats():
    game = gtrl_envs.make_game(ID, preset="large")
    result = gtrl_agents.evaluate(gtrl_agents.make("assignment", game), game, 10)
    assert np.all((result["regret"] > 0) & (result["regret"] < 0.04 * result["return"]))
    assert "upper bound" in result.notes[0]


def test_one_user_can_play_its_part_of_the_optimum_but_has_no_regret():
    game = gtrl_envs.make_game(ID, preset="small")
    team, one = (gtrl_agents.make("optimal", game, control=c) for c in ("user", "user_1"))
    result = gtrl_agents.evaluate(one, game, 10, opponent=team)
    assert_equal(result["return"], gtrl_agents.evaluate(team, game, 10)["return"])
    assert "regret" not in result.summary
    assert "all users" in result.notes[0]
