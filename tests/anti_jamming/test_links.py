"""Independent links, which collide with each other as well as with the jammer."""

import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_allclose, assert_equal
from pytest import approx

import gtrl_envs
from gtrl_agents import evaluate, make, train

ID = "gtrl/AntiJamming-v0"


def played(start, settings, jammer, **parameters):
    """One slot's observations, rewards and infos. A setting is a channel and a level."""
    env = pettingzoo.make("parallel", ID, n_links=len(start), primary_prob=0, **parameters)
    env.reset(seed=0, options={"channels": start})
    actions = [3 * channel + level for channel, level in (*settings, jammer)]
    seen, rewards, _, _, infos = env.step(dict(zip(env.agents, actions, strict=True)))
    return seen, list(rewards.values()), infos


def test_the_worked_slot():
    """Link 0 is alone, links 1 and 2 meet at equal power, and link 3 is jammed."""
    settings = [(3, 0), (1, 0), (1, 0), (2, 0)]
    seen, rewards, infos = played([3, 1, 0, 2], settings, (2, 2), sensing_error=0)
    assert rewards[:4] == approx([1, 0.050146, 0.027947, 0.019878], abs=1e-6)
    assert rewards[4] == approx(-np.mean(rewards[:4]))
    for flag, links in {"collided": [1, 2], "hopped": [2], "jammed": [3]}.items():
        assert [k for k in range(4) if infos[f"user_{k}"][flag]] == links
    assert_equal(seen["user_1"], [1, 2, 2, 1])
    assert_equal(seen["jammer_0"], [1, 3, 1, 1, 2, 2, 2])


def test_a_faint_neighbour_counts_beside_a_loud_link():
    loud = {"powers_dbm": [-140, 0, 60], "noise_dbm": -150, "gains": [1] * 4}
    _, _, infos = played([0, 0], [(0, 2), (0, 0)], (3, 0), **loud)
    assert infos["user_0"]["sinr"] == approx([1e6 / 11e-15])


def test_every_link_sees_the_whole_spectrum():
    spectrum = {"observation": "spectrum", "history": 1, "powers_dbm": [0, 0, 0]}
    seen, _, _ = played([0, 0, 0], [(0, 0), (0, 0), (1, 0)], (3, 0), **spectrum)
    for link in range(3):
        assert seen[f"user_{link}"][0] == approx(np.array([63.0103, 60, 0, 60]) / 66.0206)


def test_two_links_earn_what_a_centre_earns_with_two_radios():
    links, centre = (
        gtrl_envs.make_batch(ID, 50, n_beams=1, **{n: 2}) for n in ("n_links", "n_users")
    )
    links.reset(seed=0)
    centre.reset(seed=0)
    for *users, jammer in np.random.default_rng(0).integers(12, size=(20, 3, 50, 1)):
        apart = links.step({"user": np.hstack(users), "jammer": jammer})[1]
        joint = centre.step({"user": 12 * users[0] + users[1], "jammer": jammer})[1]
        assert_allclose(apart["user"].mean(axis=1), joint["user"][:, 0])
        assert_equal(links.state(), centre.state())


@pytest.mark.parametrize(("n_links", "channels"), [(2, 4), (5, 8), (30, 20)])
def test_links_that_hop_at_random_avoid_each_other_as_often_as_theory_says(n_links, channels):
    game = gtrl_envs.make_game(ID, n_links=n_links, channels=channels)
    result = evaluate(make("random", game), game, 5)
    alone = 1 - np.mean(result["collided"] / result["free"])
    assert alone == approx((1 - 1 / channels) ** (n_links - 1), abs=0.006)


def test_fixed_links_take_the_best_channels_in_turn_and_one_beam_favours_none():
    batch = gtrl_envs.make_batch(
        ID, 200, n_links=5, control="user_0", opponent="reactive", sensing_error=0, primary_prob=0
    )
    batch.reset(seed=0)
    states = []
    for _ in range(11):
        batch.step({"user": np.zeros((200, 1), int)})
        states.append(batch.state())
    states = np.vstack(states[1:])
    assert_equal(np.unique(states[:, 1:6], axis=0), [[0, 2, 1, 0, 3]])
    assert np.bincount(states[:, 6]) / 2000 == approx([0.4, 0.2, 0.2, 0.2], abs=0.03)


def test_learners_spread_out_and_keep_off_the_jammer():
    game = gtrl_envs.make_game(ID, n_links=3, channels=5, observation="own", max_cycles=500)
    train(agent := make("q_learning", game), game, 20_000, opponent="comb")
    result = evaluate(agent, game, 3, opponent="comb")
    assert result["collided"].mean() + result["jammed"].mean() < 0.02


def test_spectra_past_the_limit_are_refused():
    with pytest.raises(ValueError, match="n_links × history × channels must be at most"):
        gtrl_envs.make_game(ID, n_links=10_000, channels=1024, observation="spectrum")
