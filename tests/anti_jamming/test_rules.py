"""The rules, the spaces, the scripted opponents and the parameters."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_equal
from pytest import approx
from support import check_episode, rollout

import gtrl_envs
from gtrl_envs.anti_jamming.game import AntiJamming

ID = "gtrl/AntiJamming-v0"


def setting(channel, level):
    return 3 * channel + level


def started(start, **parameters):
    env = pettingzoo.make("parallel", ID, **{"primary_prob": 0, **parameters})
    env.reset(seed=0, options={"channels": start})
    return env


def play(env, user, jammer):
    observations, rewards, _, _, infos = env.step({"user_0": user, "jammer_0": jammer})
    assert rewards["jammer_0"] == -rewards["user_0"]
    return observations, rewards["user_0"], infos["user_0"]


@pytest.mark.parametrize(
    ("start", "jammer", "efficiency", "reward", "hopped", "jammed"),
    [
        (3, setting(0, 0), 792.018118, 1.0, False, False),
        (0, setting(0, 0), 441.400912, 0.557312, True, False),
        (3, setting(3, 2), 15.743945, 0.019878, False, True),
    ],
)
def test_worked_examples(start, jammer, efficiency, reward, hopped, jammed):
    _, paid, info = play(started(start), setting(3, 0), jammer)
    assert (paid, *info["efficiency"]) == approx((reward, efficiency), abs=1e-6)
    assert (info["hopped"], info["jammed"], info["band_free"]) == ([hopped], [jammed], True)
    assert info["energy"] == approx([0.02 * 10**0.1 + 0.02 * hopped])


def test_two_users_on_one_channel_interfere():
    _, reward, info = play(started([3, 3], n_users=2), 12 * setting(3, 0) + setting(3, 0), 0)
    assert reward == approx(0.050146, abs=1e-6)
    assert not info["jammed"].any()


def test_the_first_user_and_beam_are_the_leading_digit():
    user, jammer = 12 * setting(1, 0) + setting(2, 1), 12 * setting(2, 2) + setting(0, 1)
    seen, _, info = play(started([1, 0], n_users=2), user, jammer)
    assert_equal(seen["user_0"], [1, 2, 2, 0, 1, 1, 2])
    assert_equal((info["jammed"], info["hopped"]), ([False, True], [False, True]))


def test_beams_on_one_channel_add_up():
    env = started(1, n_beams=3, gains=[1, 0.5, 2, 1], noise_dbm=0, jammer_powers_dbm=[0, 10])
    assert env.action_space("jammer_0") == gym.spaces.MultiDiscrete([8, 8, 8])
    _, _, info = play(env, setting(1, 0), [2, 3, 7])
    assert info["sinr"] == approx([10**0.1 * 0.5 / (1 + 0.5 * (1 + 10))])


def test_the_best_unjammed_slot_earns_one_at_any_noise():
    env = started(1, gains=[1, 3, 2, 1], noise_dbm=10, powers_dbm=[6, -20, 3])
    rewards = [play(env, setting(1, level), 0)[1] for level in range(3)]
    assert rewards[1] == 1 > max(rewards[0], rewards[2])


@pytest.mark.parametrize(
    ("observation", "expected"), [("markov", [1, 1, 2, 3]), ("paper", [1, 1, 2]), ("own", [1, 3])]
)
def test_observations_and_state(observation, expected):
    env = started(0, observation=observation, sensing_error=0)
    seen, _, _ = play(env, setting(3, 0), setting(1, 2))
    assert_equal(seen, {"user_0": expected, "jammer_0": [1, 3, 1, 2]})
    assert_equal(env.state(), [1, 3, 1, 2, 3])


def test_the_spectrum_scrolls():
    """Powers of 0, 10 and 13 dBm are 60, 70 and 73 dB above the noise."""
    env = started(0, observation="spectrum", history=3, powers_dbm=[0, 0, 10])
    play(env, setting(3, 0), setting(1, 2))
    seen, _, _ = play(env, setting(2, 2), setting(2, 2))
    decibels = np.array([[0] * 4, [0, 70, 0, 60], [0, 0, 73.0103, 0]])
    assert seen["user_0"] == approx(decibels / 73.0103)
    seen, _, _ = play(started(0, observation="spectrum", primary_prob=1 - 1e-12), 0, 0)
    assert_equal(seen["user_0"][-2:], [[0] * 4, [1] * 4])


def test_the_user_shows_in_the_spectrum_beside_a_strong_jammer():
    env = started(0, observation="spectrum", jammer_powers_dbm=[30])
    seen, _, _ = play(env, setting(3, 0), 1)
    assert seen["user_0"][-1] == approx(np.array([0, 90, 0, 61]) / 90.0173, rel=1e-5)


def test_an_occupied_slot_pays_nothing_and_changes_no_memory():
    env, occupied = started([0, 1], n_users=2, primary_prob=0.3), 0
    for seed in range(600):
        before = env.state()
        _, rewards, _, _, infos = rollout(env, seed, 1)[0]
        assert infos["user_0"]["band_free"] == before[0]
        if not before[0]:
            occupied += 1
            assert_equal(env.state()[1:], before[1:])
            assert rewards["user_0"] == 0
            assert not any(np.any(value) for value in infos["user_0"].values())
    assert occupied / 600 == approx(0.3, abs=0.06)


def test_sensing_errs_evenly_among_the_other_channels():
    batch = gtrl_envs.make_batch(ID, 4000, sensing_error=0.3)
    sensed = batch.reset(seed=0, options={"channels": [1]})[0]["jammer"][:, 0, 1]
    assert np.bincount(sensed) / 4000 == approx([0.1, 0.7, 0.1, 0.1], abs=0.025)


def test_the_primary_user_is_the_same_whatever_anyone_does():
    first, second = (started(0, primary_prob=0.5, sensing_error=p) for p in (0, 0.5))
    free = [
        [step[4]["user_0"]["band_free"] for step in rollout(env, seed, 50)]
        for seed, env in enumerate((first, second))
    ]
    assert free[0] == free[1]


def beams_under(opponent, slots, **parameters):
    """The jammer's channels, `(slots, beams)`, while the first user hops 1, 2, 1, 2, ..."""
    env = gym.make(ID, opponent=opponent, primary_prob=0, observation="paper", **parameters)
    env.reset(seed=0, options={"channels": [0] * parameters.get("n_users", 1)})
    place = 12 ** (parameters.get("n_users", 1) - 1)
    return np.array([env.step(place * setting(1 + t % 2, 0))[0][1::2] for t in range(slots)])


def test_the_reactive_jammer_is_one_slot_behind():
    assert_equal(beams_under("reactive", 4, sensing_error=0), [[0], [1], [2], [1]])
    assert_equal(beams_under("reactive", 3, sensing_error=0, n_users=2), [[0, 0], [1, 0], [2, 0]])


def test_one_reactive_beam_favours_neither_of_two_users():
    beams = beams_under("reactive", 1000, sensing_error=0, n_users=2, n_beams=1)
    assert np.mean(beams == 0) == approx(0.5, abs=0.06)


def test_random_beams_are_distinct_and_uniform():
    beams = beams_under("random", 1000, n_beams=3)
    assert all(len(set(row)) == 3 for row in beams)
    assert np.bincount(beams[:, 2]) / 1000 == approx([0.25] * 4, abs=0.05)


def test_sweep_and_comb():
    beams = beams_under("sweep", 9, n_beams=2)
    assert_equal(beams, (beams[0, 0] + np.arange(9)[:, None] + [0, 1]) % 4)
    assert_equal(beams_under("comb", 2, channels=9, n_beams=3), [[1, 4, 7]] * 2)


def test_the_drifting_sweep_moves_up_or_strays_to_any_other_channel():
    beams = beams_under("drifting_sweep", 3000, n_beams=2, sensing_error=0.3)
    moves = np.bincount(np.diff(beams[:, 0]) % 4) / 2999
    assert moves == approx([0.1, 0.7, 0.1, 0.1], abs=0.025)
    assert_equal(beams[:, 1], (beams[:, 0] + 1) % 4)
    assert_equal(beams_under("drifting_sweep", 9, sensing_error=0), beams_under("sweep", 9))


def test_episodes_are_as_long_as_the_papers_runs():
    assert gym.make(ID).unwrapped.max_cycles == 10_000
    assert gym.make(ID, preset="two_users").unwrapped.max_cycles == 50_000


def test_the_tabular_form():
    env = gym.make(ID, tabular=True)
    assert (env.observation_space.n, env.action_space.n) == (96, 12)
    with pytest.raises(ValueError, match="discrete spaces"):
        gym.make(ID, tabular=True, observation="spectrum")


@pytest.mark.parametrize(
    "bad",
    [
        {"channels": 1},
        {"powers_dbm": []},
        {"powers_dbm": [1, 61]},
        {"powers_dbm": [[1, 3]]},
        {"jammer_powers_dbm": "1, 3"},
        {"gains": [1, 2, 3]},
        {"gains": [1, 2, 3, 0]},
        {"n_beams": 5},
        {"n_users": 3},
        {"n_users": 2, "n_links": 2},
        {"n_links": 10_001},
        {"power_cost": 0},
        {"primary_prob": 1},
        {"observation": "all"},
    ],
    ids=str,
)
def test_bad_parameters_are_refused_by_name(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} must"):
        gtrl_envs.make_game(ID, **bad)


@pytest.mark.parametrize("channels", [4, -1, 0.5, [0, 1], "first"])
def test_a_bad_start_is_refused(channels):
    with pytest.raises(ValueError, match="channels must be"):
        started(channels)


def edged(low, high, kind=st.floats):
    return st.sampled_from([low, high]) | kind(low, high)


RANGES = {"sensing_error": (0, 1), "hop_cost": (0, 1e12), "primary_prob": (0, 0.99)}


@st.composite
def settings(draw):
    channels = draw(st.integers(2, 5) | edged(2, 1024, st.integers))
    positive, powers = edged(1e-20, 1e12), st.lists(edged(-150.0, 60.0), min_size=1, max_size=4)
    optional = {
        "powers_dbm": powers,
        "jammer_powers_dbm": powers,
        "gain_step": positive,
        "gains": st.tuples(positive, positive).map(lambda two: np.resize(two, channels)),
        "bandwidth": positive,
        "noise_dbm": edged(-150.0, 60.0),
        "power_cost": positive,
        "hop_cost": edged(0.0, 1e12),
        "sensing_error": edged(0.0, 1.0),
        "n_users": st.integers(1, 2),
        "n_beams": edged(1, channels, st.integers),
        "primary_prob": edged(0.0, 1 - 1e-16),
        "observation": st.sampled_from(["markov", "paper", "own", "spectrum"]),
        "history": edged(1, 1024, st.integers),
        "max_cycles": st.integers(1, 8),
        "n_links": st.integers(1, 6),
        "vary": st.fixed_dictionaries({}, optional={k: st.just(v) for k, v in RANGES.items()}),
    }
    drawn = {"channels": channels, **draw(st.fixed_dictionaries({}, optional=optional))}
    clashing = {
        "gain_step": "gains" in drawn,
        "history": drawn.get("observation") != "spectrum",
        "n_users": drawn.get("n_links", 1) > 1,
        **dict.fromkeys(drawn.get("vary", ()), True),
    }
    return {name: value for name, value in drawn.items() if not clashing.get(name)}


@given(settings(), st.sampled_from([None, "fixed", *AntiJamming.scripted["jammer"]]))
def test_every_accepted_setting_works(parameters, opponent):
    env = pettingzoo.make("parallel", ID, opponent=opponent, render_mode="rgb_array", **parameters)
    check_episode(env, 0, 12)
    assert env.render().shape == (528, 800, 3)
    steps = [step for step in rollout(env, 1, 12) if len(step) == 5]
    assert all(abs(reward) <= 1 for step in steps for reward in step[1].values())
