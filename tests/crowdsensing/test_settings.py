"""Parameters that change in a running game, or vary by episode."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from support import draw

import gtrl_agents
import gtrl_envs
from gtrl_baselines.crowdsensing import clearing_linear, current_pool, solve

ID = "gtrl/Crowdsensing-v0"
CHANGES = {
    "target": 50,
    "cost_distribution": "gaussian",
    "fake_gain": 1.5,
    "shortfall_penalty": 3,
    "fake_damage": 0,
    "cost_redraw": 0.5,
    "churn": 0.5,
    "max_cycles": 3,
}


def episode(env):
    rng = np.random.default_rng(0)
    env.reset(seed=0)
    steps = [env.step(draw(env.action_space, rng))]
    while not steps[-1][3]:
        steps.append(env.step(draw(env.action_space, rng)))
    return [(*obs, reward) for obs, reward, *_ in steps]


@pytest.mark.parametrize("name", CHANGES)
def test_a_configured_game_equals_a_fresh_one(name):
    env, change = gym.make(ID, max_cycles=9).unwrapped, {name: CHANGES[name]}
    usual, before = episode(env), {name: getattr(env, name)}
    env.configure(**change)
    assert episode(env) == episode(gym.make(ID, **{"max_cycles": 9} | change)) != usual
    env.configure(**before)
    assert episode(env) == usual


def test_the_servers_terms_hold_from_the_next_step():
    env = gym.make(ID, n_users=2, n_levels=1, error=0).unwrapped
    env.reset(seed=0, options={"costs": [[-0.5, 1]] * 2})
    faked = env.game.action_for([0, 0])
    assert env.step(faked)[1] == -1 - 2
    env.configure(target=2, shortfall_penalty=3, fake_damage=5)
    assert env.step(faked)[1] == -2 * 3 - 2 * 5


def test_a_pool_that_starts_to_drift_remembers_the_round_just_played():
    env = gym.make(ID).unwrapped
    env.reset(seed=0)
    before = current_pool(env).costs
    env.configure(cost_redraw=1)
    env.step(env.action_space.low)
    assert_equal(env.simulation.world.played.costs, before)
    assert (current_pool(env).costs != before).any()


@pytest.mark.parametrize("server", ["linear_price", "optimal"])
def test_an_informed_server_solves_again_for_a_new_target(server):
    terms = {"n_users": 2, "n_levels": 1, "target": 1, "control": "user"}
    env = gym.make(ID, opponent=server, **terms).unwrapped
    env.reset(seed=0, options={"costs": [[0, 0.1], [0, 0.6]]})
    posted = [env.simulation.world.prices[0, 1]]
    env.configure(target=2)
    env.step([0, 0])
    assert [*posted, env.simulation.world.prices[0, 1]] == [11, 61]


@pytest.mark.parametrize(
    "change",
    [
        {"error": 0.099},
        {"sample_fraction": 0.5},
        {"poll_size": 1},
        {"n_users": 21},
        {"n_levels": 2},
        {"price_mode": "slide"},
    ],
)
def test_what_cannot_change_is_refused(change):
    with pytest.raises(ValueError, match=f"{next(iter(change))} cannot change"):
        gym.make(ID).unwrapped.configure(**change)


@pytest.mark.parametrize(
    "ranges",
    [
        {
            "target": (10, 60),
            "shortfall_penalty": (0, 5),
            "fake_damage": (2, 5),
            "fake_gain": (0, 2),
        },
        {"cost_redraw": (0.1, 1), "churn": (0.1, 0.9)},
    ],
)
def test_a_varied_episode_is_the_game_of_the_values_drawn(ranges):
    env = gym.make(ID, vary=ranges, max_cycles=9)
    drawn, other = ({k: float(env.reset(seed=s)[1][k]) for k in ranges} for s in (0, 1))
    assert all(drawn[name] != other[name] for name in ranges)
    assert episode(env) == episode(gym.make(ID, max_cycles=9, **drawn))


def test_servers_aim_at_each_worlds_own_target():
    terms = {"n_levels": 2, "error": 0, "vary": {"target": (5, 25)}}
    batch = gtrl_envs.make_batch(ID, 4, control="server", **terms)
    obs, info = batch.reset(seed=0)
    pools = [current_pool(batch, w) for w in range(4)]
    assert_equal([pool.target for pool in pools], np.ravel(info["server"]["target"]))
    info = batch.step(gtrl_agents.make("optimal", batch).act(obs))[4]
    assert_allclose(info["server"]["prices"][:, 0], [solve(pool).prices for pool in pools])
    for name in ("linear_price", "bisection", "spa"):
        server, (obs, _) = gtrl_agents.make(name, batch), batch.reset(seed=0)
        for _ in range(400):
            obs, *_, info = batch.step(server.act(obs))
        totals = info["final_info"]["server"]["total"][:, 0]
        assert_equal(totals, [clearing_linear(pool).total for pool in pools])
