"""The shared core and the users' turnover, by hand and against brute force."""

import itertools
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from slice_handover.helpers import ID, play, rates, started

import gtrl_agents
import gtrl_envs
from gtrl_baselines.slice_handover import solve
from gtrl_baselines.slice_handover.bound import throughput_bounds

#: Two stations, whose links all carry 12. Slice 0 has a core of 12, and slice 1 one of 30.
SHARED = {"n_stations": 2, "radio": 12, "core": [12, 30], "shared_core": True}
#: Every slot changes after every round.
RESTLESS = {"n_stations": 2, "max_background": 0, "user_turnover": 1e6}


def test_a_flow_gets_the_lesser_of_its_shares():
    env, _, infos = started((0, 2, 1), (1, 1, 0, 0), **SHARED)
    # Slice 0 has three flows, and user 0 is already one of them wherever it goes within it.
    assert_equal(infos["user_0"]["offers"], [12 / 3, 12 / 3, 12 / 3, 30 / 3])
    assert_equal(infos["user_2"]["offers"], [12 / 4, 12 / 2, 12 / 4, 12])
    assert [info["rate"] for info in play(env, 0, 2, 1)[1]] == [4, 4, 6]


def test_traffic_on_an_undeployed_link_loads_no_core():
    env, *_ = started((0,), (0, 0, 3, 0), **SHARED | {"radio": [[12, 12], [0, 12]]})
    assert play(env, 0)[0] == [12]


def test_a_difference_reward_counts_the_whole_slice():
    env, *_ = started((0, 2, 1), (1, 1, 0, 0), reward_mode="difference", **SHARED)
    assert play(env, 0, 2, 1)[0] == [8 - 6, 8 - 6, 6]


@pytest.mark.parametrize("seed", range(10))
def test_difference_rewards_follow_their_definition(seed):
    rng = np.random.default_rng(seed)
    links, background = rng.integers(-1, 4, 6), rng.integers(3, size=4)
    parameters = SHARED | {"radio": rng.uniform(2, 20, (2, 2)), "user_turnover": True}
    env, *_ = started(links, background, reward_mode="difference", **parameters)
    without = [np.delete(links, k) for k in range(6)]
    total, *less = (rates(env.game.config, each, background).sum() for each in [links, *without])
    assert_allclose(play(env, *links.clip(min=0))[0], total - np.array(less), atol=1e-12)


def test_users_leave_and_arrive_in_turn():
    env, observations, infos = started((-1, 0, -1), reward_mode="own", **RESTLESS)
    assert not observations["user_0"].any()
    assert_equal(infos["user_0"]["action_mask"], [1, 0, 0, 0])
    rewards, infos = play(env, 3, 0, 0)
    assert rewards == [0, 12, 0]
    assert [info["active"] for info in infos] == [True, False, True]
    assert not any(info["handover"] for info in infos)
    # User 0 arrives while user 1 still has link 0, and user 2 once it has gone.
    assert_equal(env.state()[:12].reshape(3, 4), [[0, 1, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0]])


def test_slots_turn_over_at_their_stations_rates():
    n, arrival, departure = 20_000, np.array([0.1, 0.5, 0.2]), np.array([0.3, 0.1, 0.2])
    traffic = {"arrival_rate": arrival, "departure_rate": departure}
    batch = gtrl_envs.make_batch(ID, n, n_users=3, user_turnover=2, **traffic)
    batch.reset(seed=0)
    active = batch.simulation.world.user.info.active
    before = active.copy()
    batch.step({"user": np.zeros((n, 3), int)})
    arrives, leaves = 1 - np.exp(-2 * arrival), 1 - np.exp(-2 * departure)
    assert_allclose(before.mean(axis=0), arrives / (arrives + leaves), atol=0.012)
    assert_allclose(active.mean(axis=0, where=~before), arrives, atol=0.02)
    assert_allclose(1 - active.mean(axis=0, where=before), leaves, atol=0.02)


def test_a_controllers_table_tells_idle_slots_apart():
    env = gym.make(ID, n_users=2, tabular=True, **RESTLESS)
    state, info = env.reset(options={"links": (-1, 2)})
    assert np.unravel_index(state, (5, 5)) == (4, 2)
    assert_equal(np.flatnonzero(info["action_mask"]), [0, 1, 2, 3])


def test_rss_may_take_any_deployed_slice_of_the_strongest_station():
    network = {"n_stations": 2, "n_slices": 3, "n_users": 1, "radio": [[4, 0, 9], [9, 9, 9]]}
    batch = gtrl_envs.make_batch(ID, 200, rss_noise_db=0, **network)
    agent = gtrl_agents.make("rss", batch, slice="random")
    moves = agent.act(batch.reset(seed=0, options={"links": [3]})[0])
    assert_allclose(np.bincount(moves["user"].ravel()), [100, 0, 100], atol=25)
    assert_equal(agent.act(batch.step(moves)[0]), moves)


def exact_return(game):
    """The optimum by plain recursion over every attachment, background and turn of a slot."""
    config, (transition, stationary) = game.config, game.traffic
    usable = [row[mask] for row, mask in zip(config.candidates, config.deployed, strict=True)]
    stations = np.arange(len(config.capacity)) // config.n_slices
    backgrounds = list(itertools.product(range(config.max_background + 1), repeat=len(stations)))
    arrives, leaves = (
        1 - np.exp(-config.user_turnover * rate[config.reach[:, 0]])
        for rate in (config.arrival_rate, config.departure_rate)
    )

    @cache
    def turned(links, b, left, k, starting):
        """The value as slot k's turn comes."""
        if k == config.n_users or not (starting or config.user_turnover):
            return value(links, b, left)
        options = [(*links[:k], link, *links[k + 1 :]) for link in (*usable[k], -1)]
        if links[k] >= 0:
            other, chance = options[-1], leaves[k]
        else:
            other = max(options[:-1], key=lambda option: rates(config, option, b)[k])
            present = arrives[k] / (arrives[k] + leaves[k]) if config.user_turnover else 1
            chance = present if starting else arrives[k]
        same, changed = (turned(each, b, left, k + 1, starting) for each in (links, other))
        return (1 - chance) * same + chance * changed

    @cache
    def worth(links, b, left):
        return rates(config, links, b).sum() + sum(
            transition[stations, b, after].prod() * turned(links, after, left - 1, 0, False)
            for after in (backgrounds if left > 1 else [])
        )

    def value(links, b, left):
        moves = itertools.product(*[usable[k] if at >= 0 else [-1] for k, at in enumerate(links)])
        cost = config.handover_cost
        return max(worth(to, b, left) - cost * np.not_equal(to, links).sum() for to in moves)

    idle, rounds = (-1,) * config.n_users, config.max_cycles
    return sum(
        stationary[stations, b].prod() * turned(idle, b, rounds, 0, True) for b in backgrounds
    )


def small_game(seed, shared_core, user_turnover, **changes):
    rng = np.random.default_rng(seed)
    parameters = {
        "n_stations": 2,
        "n_users": 3 - seed % 2,
        "max_background": seed % 2,
        "radio": rng.uniform(4, 12, (2, 2)) * [[1, 1], [1, seed % 3 > 0]],
        "core": rng.uniform(8, 14, 2),
        "coverage": [[0]] * (3 - seed % 2) if seed == 1 else None,
        "arrival_rate": rng.uniform(0.2, 1, 2),
        "departure_rate": rng.uniform(0.2, 1, 2),
        "handover_cost": 0.3,
        "max_cycles": 4,
    }
    rules = {"shared_core": shared_core, "user_turnover": user_turnover}
    return gtrl_envs.make_game(ID, **parameters | rules | changes)


@pytest.mark.parametrize(
    "case", [(1, True, 0), (3, True, 0), (0, False, 1), (2, True, 0.5), (1, True, 1), (5, True, 2)]
)
def test_the_optimum_equals_brute_force_and_is_earned(case):
    game = small_game(*case)
    exact = solve(game.config).expected_return
    assert exact == pytest.approx(exact_return(game))
    earned = gtrl_agents.evaluate(gtrl_agents.make("optimal", game), game, 3000, regret=False)
    assert earned["return"].mean() == pytest.approx(exact, abs=earned["return"].std() / 16)


def test_assignment_leaves_idle_slots_out_and_refuses_a_shared_core():
    game = small_game(5, False, 1, handover_cost=0)
    result = gtrl_agents.evaluate(gtrl_agents.make("assignment", game), game, 30)
    assert_allclose(result["regret"], 0, atol=1e-9)
    with pytest.raises(ValueError, match=r"assignment needs.*shared_core"):
        gtrl_agents.make("assignment", small_game(5, True, 1))


def test_the_bound_lies_a_little_above_the_best_throughput():
    game = gtrl_envs.make_game(ID, preset="paper", n_users=6, handover_cost=0, max_cycles=10)
    env, seeds = gym.make(ID, **game.config.values()), range(8)
    agent, best = gtrl_agents.make("optimal", env), np.zeros(8)
    for seed in seeds:
        env.reset(seed=seed)
        best[seed] = sum(env.step(agent.act(env.state()))[1] for _ in range(10))
    bounds = throughput_bounds(game, seeds)
    assert np.all((best <= bounds + 1e-9) & (bounds < 1.2 * best))


def test_regret_past_the_solvers_limit_is_against_the_bound():
    game = gtrl_envs.make_game(ID, preset="large", shared_core=True, max_cycles=5)
    result = gtrl_agents.evaluate(gtrl_agents.make("lazy_saw", game), game, 4)
    assert "upper bound" in result.notes[0]
    assert np.all(result["regret"] > 0)
    crowd = gtrl_envs.make_game(game, n_users=1200)
    assert (
        "32 users a station"
        in gtrl_agents.evaluate(gtrl_agents.make("saw", crowd), crowd, 2).notes[0]
    )
    with pytest.raises(ValueError, match=r"9,765,625 states.*6,710,886.*lazy_saw"):
        gtrl_agents.make("optimal", gtrl_envs.make_game(ID, preset="paper", n_users=10))
