"""Moving users: the radio worked by hand, the walk, the A3 rule and the bound."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from slice_handover.helpers import ID, play, started

import gtrl_agents
import gtrl_envs
from gtrl_baselines.slice_handover.bound import throughput_bounds

#: Two stations 400 m apart with no shadowing, whose signals are 900 at 100 m and 100 at 300 m.
STREET = {
    "stations": [[0, 0], [400, 0]],
    "speed": 0,
    "snr_db": 10 * np.log10(900),
    "path_loss_exponent": 2,
    "shadowing_db": 0,
    "rss_noise_db": 0,
    "max_background": 0,
    "radio": 10,
}
#: The share of the radio's capacity at 100 m along that street.
NEAR = np.log2(1 + 900 / (100 + 1)) / np.log2(1 + 100)


def test_a_rate_follows_from_the_signals_the_load_and_the_demand():
    env, seen, infos = started((0, 1, 0), None, [(100, 0), (100, 0), (0, 0)], **STREET)
    assert_allclose(infos["user_0"]["rss_db"], 10 * np.log10([900, 100]))
    # The far station is at −9.5 dB, in outage. User 2 has the whole radio, but wants only 4.
    assert_allclose(infos["user_0"]["offers"], [10 * NEAR / 2, 10 * NEAR / 2, 0, 0])
    assert_allclose(seen["user_1"], [0, 1, 0, 0, 0, 2 / 4, 0, 0, 1, 1 - np.log10(9) / 4, 2 / 4])
    assert_allclose(env.state()[16:19], [NEAR, 0, (100 + 400 / 3**0.5) / (400 + 800 / 3**0.5)])
    infos = play(env, 0, 3, 0)[1]
    assert_allclose([info["rate"] for info in infos], [10 * NEAR / 2, 0, 4])
    assert [(info["outage"], info["demand_met"]) for info in infos] == [(0, 0), (1, 0), (0, 1)]


@pytest.mark.parametrize(("shared_core", "rate"), [(False, 3), (True, 1.5)])
def test_the_core_caps_what_the_radio_gives(shared_core, rate):
    rules = STREET | {"core": 3, "shared_core": shared_core, "demand": 9}
    env, *_ = started((1, 3), None, [(100, 0), (300, 0)], **rules)
    assert play(env, 1, 3)[0][0] == 2 * rate


def test_a_user_cannot_use_a_slice_that_is_too_slow():
    def masks(**parameters):
        return gtrl_envs.make_game(ID, n_users=2, **STREET | parameters).config.deployed

    assert_equal(masks(), [[1, 1, 1, 1], [0, 1, 0, 1]])
    assert_equal(masks(delay=[5, 20], delay_limit=[19, 20]), [[1, 0, 1, 0], [1, 1, 1, 1]])
    assert_equal(masks(radio=[[9, 0], [9, 0]]), [[1, 0, 1, 0]] * 2)
    with pytest.raises(ValueError, match="more delay than user_1's delay_limit"):
        masks(delay_limit=[10, 9])


def test_a_ping_pong_is_a_prompt_return_to_the_last_station():
    env, *_ = started((0,), ping_pong_rounds=2, **STREET)
    moves = [1, 2, 3, 0, 0, 0, 2, 1]
    assert [play(env, move)[1][0]["ping_pong"] for move in moves] == [0, 0, 0, 1, 0, 0, 0, 1]


def test_the_metrics_count_only_users_that_are_present():
    game = gtrl_envs.make_game(ID, n_users=4, user_turnover=1, max_cycles=1, **STREET)
    start = {"links": (0, 3, -1, 3), "positions": [(0, 0), (0, 0), (0, 0), (400, 0)]}
    agent = gtrl_agents.make("fixed", game)
    result = gtrl_agents.evaluate(agent, game, 2, options=start)
    assert_allclose([result["outage"], result["demand_met"]], [[1 / 3] * 2, [2 / 3] * 2])
    assert_allclose(result["regret"], 2)  # user 1 could have had its demand too
    assert list(gtrl_envs.make_game(ID).metrics) == ["throughput", "handovers"]


def test_users_walk_at_their_worlds_speed_and_shadowing_fades_with_distance():
    n, changes = 4000, {"shadowing_db": 6, "rss_noise_db": 0, "n_users": 1, "spacing": 2000}
    batch = gtrl_envs.make_batch(ID, n, vary={"speed": (20, 30)}, **changes)
    world, sites = batch.simulation.world, batch.game.config.sites

    def look():
        position = world.user.info.position[:, 0].copy()
        distance = np.linalg.norm(position[:, None] - sites, axis=2).clip(min=10)
        return position, world.user.info.rss_db[:, 0] - (30 - 37.6 * np.log10(distance / 100))

    batch.reset(seed=0)
    (start, before), _, (end, after) = look(), batch.step({"user": np.zeros((n, 1), int)}), look()
    walked, speed = np.linalg.norm(end - start, axis=1), world.infos()["speed"]
    assert np.isclose(walked, speed).mean() > 0.999
    assert np.ptp(speed) > 9.9
    assert_allclose([before.std(), after.std()], 6, atol=0.15)
    assert np.mean(before * after) / 36 == pytest.approx(np.exp(-speed / 50).mean(), abs=0.03)


def test_actions_change_neither_places_nor_signals_nor_presence():
    def conditions(seed):
        env = gym.make(ID, speed=90, user_turnover=1)
        env.reset(seed=5)
        env.action_space.seed(seed)
        infos = [env.step(env.action_space.sample())[4] for _ in range(40)]
        return [(info["position"], info["rss_db"], info["active"]) for info in infos]

    assert_equal(conditions(0), conditions(1))


@pytest.mark.parametrize(
    ("hysteresis", "rounds", "moves"),
    [(9.5, 0, [0, 0, 0]), (9.5, 2, [2, 2, 0]), (9.6, 0, [2, 2, 2])],
)
def test_a3_waits_for_its_margin_and_its_time(hysteresis, rounds, moves):
    """The near station is stronger by 9.54 dB."""
    env = gym.make(ID, n_users=1, **STREET)
    agent = gtrl_agents.make("a3", env, hysteresis=hysteresis, time_to_trigger=rounds)
    for _ in range(2):  # each episode starts the clock anew
        env.reset(options={"links": [2], "positions": [(100, 0)]})
        assert [env.step(agent.act(env.state()))[0][:4].argmax() for _ in moves] == moves


@pytest.mark.parametrize(
    ("name", "values"), [("hysteresis", [0, 3, 6, 9]), ("time_to_trigger", [0, 1, 2, 4])]
)
def test_a_more_patient_a3_has_fewer_ping_pongs_and_more_outage(name, values):
    game = gtrl_envs.make_game(ID, preset="city")
    agents = [gtrl_agents.make("a3", game, **{name: value}) for value in values]
    results = [gtrl_agents.evaluate(agent, game, 20, regret=False).summary for agent in agents]
    for hasty, patient in itertools.pairwise(results):
        assert patient["ping_pongs"].high < hasty["ping_pongs"].low
        assert patient["outage"].mean > hasty["outage"].mean


def test_the_bound_lies_a_little_above_the_best_attachment():
    game = gtrl_envs.make_game(ID, speed=30, n_users=5, max_cycles=10)
    env, config = gym.make(ID, **game.config.values()), game.config
    world, users = env.simulation.world[0], np.arange(5)
    links = np.array(list(itertools.product(*map(np.flatnonzero, config.deployed))))
    crowds = (links[:, :, None] == links[:, None]).sum(axis=2)
    best = np.zeros(6)
    for seed in range(6):
        env.reset(seed=seed)
        for _ in range(10):
            radio = world.channel.efficiency[users, links // 2] * config.radio_capacity[links]
            shares = np.minimum(radio, config.capacity[links]) / (crowds + world.background[links])
            best[seed] += np.minimum(shares, config.demands).sum(axis=1).max()
            env.step(links[0])
    bounds = throughput_bounds(game, range(6))
    assert np.all((best <= bounds + 1e-9) & (bounds < 1.02 * best))


def test_a_table_sees_offers_in_halves_of_the_least_demand():
    game = gtrl_envs.make_game(ID, n_users=2, **STREET)
    assert gtrl_agents.make("q_learning", game).shape["states"] == 4 * 5**4
    assert gtrl_agents.make("joint_q", game).shape["states"] == (4 * 5**4) ** 2


@pytest.mark.parametrize("name", ["optimal", "assignment"])
def test_the_exact_solvers_refuse_a_map(name):
    with pytest.raises(ValueError, match=r"speed.*lazy_saw"):
        gtrl_agents.make(name, gtrl_envs.make_game(ID, speed=1))


def test_limits_and_starts_are_refused_by_name():
    with pytest.raises(ValueError, match="200,000,000,000; the limit is 16,777,216"):
        gtrl_envs.make_game(ID, speed=1, n_users=10**6, n_stations=10**5)
    with pytest.raises(ValueError, match="positions must be"):
        started((0,), None, [(5000, 0)], **STREET)
    with pytest.raises(ValueError, match="positions has no effect"):
        started((0,), None, [(0, 0)])
    with pytest.raises(ValueError, match="speed cannot change"):
        gym.make(ID).configure(speed=3)
