"""The rules, against values worked by hand and against their definitions."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from scipy import stats
from slice_handover.helpers import in_effect
from support import check_episode, draw_all, rollout

import gtrl_agents
import gtrl_envs
from gtrl_baselines.slice_handover.assignment import is_assignable
from gtrl_baselines.slice_handover.bound import throughput_bounds
from gtrl_baselines.slice_handover.optimum import refusal
from gtrl_envs.core.streams import Purpose, derive_seeds

ID = "gtrl/SliceHandover-v0"
BACKGROUND = (1, 0, 2, 0)


def small(links=(0, 0), **parameters):
    env = pettingzoo.make("parallel", ID, preset="small", **parameters)
    return env, *env.reset(seed=0, options={"links": links, "background": BACKGROUND})


def test_capacity_is_the_tighter_of_radio_and_core():
    assert_equal(gtrl_envs.make_game(ID, preset="small").config.capacity, [12, 10, 10, 8])
    assert_equal(gtrl_envs.make_game(ID).config.capacity, [12, 10, 10, 8, 8, 10])
    assert_equal(gtrl_envs.make_game(ID, radio=5, core=[3, 7]).config.capacity, [3, 5] * 3)


def test_candidates_ascend_even_where_the_ring_closes():
    assert_equal(gtrl_envs.make_game(ID).config.candidates[1:3], [[2, 3, 4, 5], [0, 1, 4, 5]])


def test_users_attach_in_turn_to_their_best_offer():
    env, _, _ = small(links=None)
    assert_equal(env.state(), [0, 1, 0, 0, 0, 0, 0, 1, 0.5, 0, 1, 0])


def test_equal_offers_at_the_start_go_to_the_lowest_link():
    env = gym.make(ID, preset="small", radio=5, max_background=0)
    assert_equal(env.reset(seed=0)[0][:8], [1, 0, 0, 0, 0, 1, 0, 0])


def test_an_offer_counts_the_user_once():
    _, observations, infos = small()
    assert_allclose(infos["user_0"]["offers"], [4, 10, 10 / 3, 8])
    assert_allclose(observations["user_1"], [1, 0, 0, 0, 4 / 12, 10 / 12, 10 / 36, 8 / 12], 1e-6)


def test_tabular_states_are_digits():
    _, observations, _ = small(tabular=True)
    assert np.unravel_index(observations["user_0"], (4, 7, 7, 7, 7)) == (0, 2, 5, 1, 4)
    central = gym.make(ID, preset="small", tabular=True)
    state, _ = central.reset(options={"links": (2, 1), "background": BACKGROUND})
    assert np.unravel_index(state, (4, 4, 3, 3, 3, 3)) == (2, 1, *BACKGROUND)


@pytest.mark.parametrize(
    ("mode", "moves", "rewards", "team"),
    [
        ("team", (1, 1), (8, 8), 8),
        ("own", (1, 1), (4, 4), 8),
        ("difference", (1, 1), (-1, -1), 8),
        ("own", (0, 3), (6, 7), 13),
        ("difference", (0, 0), (2, 2), 8),
    ],
)
def test_rewards(mode, moves, rewards, team):
    env, _, _ = small(reward_mode=mode)
    _, paid, _, _, infos = env.step(dict(zip(env.agents, moves, strict=True)))
    assert tuple(paid.values()) == rewards
    assert infos["user_0"]["team_reward"] == team
    assert infos["user_0"]["throughput"] == sum(info["rate"] for info in infos.values())
    assert [info["handover"] for info in infos.values()] == [move != 0 for move in moves]

    start = {"links": (0, 0), "background": BACKGROUND}
    central = gym.make(ID, preset="small", reward_mode=mode)
    assert_equal(central.reset(options=start)[0], central.state())
    assert central.step(np.array(moves))[1] == team


def test_one_user_among_others_earns_its_own_reward():
    env = gym.make(ID, preset="small", reward_mode="own", control="user_1", opponent="fixed")
    env.reset(options={"links": (0, 0), "background": BACKGROUND})
    assert env.step(3)[1] == 7


def test_a_masked_action_means_stay():
    env, _, infos = small(radio=[[12, 0], [10, 8]])
    assert_equal(infos["user_0"]["action_mask"], [1, 0, 1, 1])
    _, rewards, _, _, infos = env.step({"user_0": 1, "user_1": 0})
    assert rewards["user_0"] == 8
    assert [(i["invalid_action"], i["handover"]) for i in infos.values()] == [(1, 0), (0, 0)]


def test_flat_actions_count_through_joint_actions():
    flat, plain = gym.make(ID, flat_actions=True), gym.make(ID)
    assert flat.action_space.n == 256
    flat.reset(seed=0)
    plain.reset(seed=0)
    assert_equal(flat.step(27)[:2], plain.step(np.array([0, 1, 2, 3]))[:2])
    with pytest.raises(ValueError, match=r"joint actions.*4,096"):
        gym.make(ID, flat_actions=True, n_users=7)


def test_traffic_tables_follow_their_definition():
    arrival, departure, cap = [0.1, 2.5, 0.0], [0.1, 0.4, 3.0], 5
    game = gtrl_envs.make_game(
        ID, arrival_rate=arrival, departure_rate=departure, max_background=cap
    )
    flows = np.arange(cap)
    for station, (transition, stationary) in enumerate(zip(*game.traffic, strict=True)):
        for b in range(cap + 1):
            survivors = stats.binom.pmf(flows, b, np.exp(-departure[station]))
            below = np.convolve(survivors, stats.poisson.pmf(flows, arrival[station]))[:cap]
            assert_allclose(transition[b], [*below, 1 - below.sum()], atol=1e-12)
        assert_allclose(stationary @ transition, stationary, atol=1e-12)
    stationary = gtrl_envs.make_game(ID, preset="small").traffic.stationary
    assert_allclose(stationary, [[0.3803, 0.3993, 0.2204]] * 2, atol=5e-5)


def test_traffic_and_signals_are_sampled_as_stated():
    n = 20_000
    batch = gtrl_envs.make_batch(ID, n, arrival_rate=[0.1, 0.5, 0.9])
    world, traffic = batch.simulation.world, batch.game.traffic
    batch.reset(seed=0)
    before = world.background.copy()
    batch.step({"user": np.zeros((n, 4), int)})
    for link in range(6):
        pairs = np.bincount(4 * before[:, link] + world.background[:, link], minlength=16) / n
        expected = traffic.stationary[link // 2, :, None] * traffic.transition[link // 2]
        assert_allclose(pairs, expected.ravel(), atol=0.012)
    rss = world.user.info.rss_db
    assert_allclose(rss.mean(axis=0), [[0, -6], [0, -6], [-6, 0], [0, -6]], atol=0.06)
    assert_allclose(rss.std(axis=0), 2, atol=0.05)


def test_actions_change_neither_traffic_nor_signals():
    def conditions(seed):
        env, rng = pettingzoo.make("parallel", ID), np.random.default_rng(seed)
        env.reset(seed=5)
        while env.agents:
            yield env.step(draw_all(env, rng))[4]["user_3"]["rss_db"], env.state()[-6:]

    assert_equal(list(conditions(0)), list(conditions(1)))


def test_a_seeded_trajectory_is_kept():
    env = pettingzoo.make("parallel", ID)
    env.reset(seed=0)
    steps = rollout(env, 0, 100)
    assert sum(rewards["user_0"] for _, rewards, *_ in steps) == pytest.approx(1549.7)
    assert_allclose(steps[-1][4]["user_0"]["rss_db"], [-2.035725, -6.165331], atol=1e-6)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_stations": 1}, "n_stations must be"),
        ({"radio": [[1, 2], [3, 4]]}, r"radio has shape \(2, 2\).*n_stations=3 and n_slices=2"),
        ({"radio": [[1, 2], [3]]}, "radio must be.*rows differ"),
        ({"radio": [1, 2]}, "radio must be"),
        ({"radio": -1}, "radio must be"),
        ({"radio": [[1, 1], [0, 0], [0, 0]]}, r"radio is 0.*user_1, stations \[1, 2\]"),
        ({"core": [1, 0]}, "core must be"),
        ({"core": [1, 2, 3]}, "core has shape.*n_slices=2"),
        ({"arrival_rate": [1, 2]}, "arrival_rate has shape.*n_stations=3"),
        ({"arrival_rate": "0.1"}, "arrival_rate must be"),
        ({"departure_rate": [1, np.nan, 1]}, "departure_rate must be"),
        ({"departure_rate": 0}, "departure_rate must be"),
        ({"coverage": [[0, 1]]}, "coverage has shape.*n_users=4"),
        ({"coverage": [[0, 3]] * 4}, "coverage names station 3.*n_stations=3"),
        ({"coverage": [[1, 1]] * 4}, "coverage must be.*repeats"),
        ({"coverage": [[0.5, 1]] * 4}, "coverage must be.*whole"),
        ({"coverage": [[]] * 4}, "coverage must be"),
        ({"n_users": 10**6, "n_slices": 64}, "n_users × n_slices.*128,000,000"),
        ({"n_stations": 100, "max_background": 1000}, "n_stations × .max_background"),
        ({"reward_mode": "selfish"}, "reward_mode must be one of team, own, difference"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        gtrl_envs.make_game(ID, **parameters)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"links": [0, 0, 0, 0]}, r"user_1 link 0; it can use \[2, 3, 4\]"),
        ({"links": [0, 5, 0, 0]}, "user_1 link 5"),
        ({"links": [0, 2]}, "links must be"),
        ({"background": [4] * 6}, "background must be"),
    ],
)
def test_a_bad_start_is_named_and_changes_nothing(options, message):
    env = gym.make(ID, radio=[[9, 9], [9, 9], [9, 0]])
    before, _ = env.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        env.reset(options=options)
    assert_equal(env.state(), before)


@st.composite
def any_game(draw):
    m, n, k = draw(st.integers(2, 6)), draw(st.integers(1, 8)), draw(st.integers(1, 9))

    def number(low, high):
        return (
            st.sampled_from([low, high])
            | st.floats(low, high)
            | st.floats(max(low, 0.01), min(high, 12))
        )

    def row(numbers, size):
        return st.lists(numbers, min_size=size, max_size=size)

    reach = draw(st.integers(1, m))
    stations = st.permutations(range(m)).map(lambda order: order[:reach])
    parameters = {
        "radio": st.none() | row(row(number(0, 1e12), n), m),
        "core": st.none() | number(5e-324, 1e12) | row(number(5e-324, 1e12), n),
        "coverage": st.none() | row(stations, k),
        "arrival_rate": number(0, 1e6) | row(number(0, 1e6), m),
        "departure_rate": number(1e-9, 1e6) | row(number(1e-9, 1e6), m),
        "max_background": st.sampled_from([0, 1, 3, 20, 200]),
        "handover_cost": number(0, 1e12),
        "rss_noise_db": number(0, 1000),
        "reward_mode": st.sampled_from(["team", "own", "difference"]),
        "max_cycles": st.integers(1, 8),
        "shared_core": st.booleans(),
        "user_turnover": st.booleans() | number(0, 1e6),
        "vary": st.none() | st.just({"handover_cost": (0, 1e12)}),
    }
    if draw(st.booleans()):
        parameters |= {
            "speed": number(0, 1e4),
            "stations": st.none() | row(row(st.integers(-3, 3).map(lambda x: 3e7 * x), 2), m),
            "spacing": number(10, 1e6),
            "snr_db": number(-100, 200),
            "path_loss_exponent": number(1, 10),
            "shadowing_db": number(0, 50),
            "shadowing_distance": number(5e-324, 1e9),
            "outage_db": number(-100, 100),
            "demand": st.none() | row(number(5e-324, 1e12), k),
            "delay": st.none() | row(number(0, 1e12), n),
            "delay_limit": st.none() | row(number(0, np.inf), k),
            "ping_pong_rounds": st.integers(1, 10**9),
            "vary": st.none() | st.just({"speed": (0, 1e4)}),
        }
    sizes = {"n_stations": m, "n_slices": n, "n_users": k}
    try:
        return gtrl_envs.make_game(ID, **in_effect(sizes | draw(st.fixed_dictionaries(parameters))))
    except ValueError as error:
        assume(not any(why in str(error) for why in ("radio is 0", "more delay", "m apart")))
        raise


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(any_game())
def test_every_accepted_setting_works(game):
    env = pettingzoo.make("parallel", ID, render_mode="rgb_array", **game.config.values())
    check_episode(env, 0, 12)
    transition, stationary = game.traffic
    assert_allclose(transition.sum(axis=2), 1)
    assert_allclose(np.einsum("mb,mbc->mc", stationary, transition), stationary, atol=1e-9)
    assert env.render().shape == (592, 880, 3)


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:.*on another's spot")
@given(any_game())
def test_the_bound_holds_for_all_policies_in_every_accepted_setting(game):
    def play(name, **parameters):
        agent = gtrl_agents.make(name, game, **parameters)
        return gtrl_agents.evaluate(agent, game, 2, regret=False)["throughput"]

    assume(not game.config.vary)
    if assignable := is_assignable(game.config):
        bound = play("assignment", ignore_cost=True)
    else:
        bound = throughput_bounds(game, derive_seeds(0, 2, Purpose.EVALUATION))
    bound += 1e-9 * game.config.capacity.max()
    # A problem that the solver would accept at 8,000 rounds is quick to solve at 8.
    quick = refusal(game.config.replace(max_cycles=8000)) is None
    for name in ["rss", "saw", "a3", *["assignment"] * assignable, *["optimal"] * quick]:
        assert np.all(play(name) <= bound * (1 + 1e-9) + 1e-300)
