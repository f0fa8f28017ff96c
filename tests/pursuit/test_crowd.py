"""Crowds, against brute force and against the small game's own code."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal

import gtrl_envs
from gtrl_envs.pursuit.crowd import Crowd
from gtrl_envs.pursuit.game import Pursuit
from gtrl_envs.pursuit.terrain import clearances

ROW = [(50 + 50 * k, 1900) for k in range(16)]  # evaders enough to make a crowd


class SmallCrowd(Pursuit):
    def make_world(self, n_worlds):
        return Crowd(self, n_worlds, self.terrain)


def place(pursuers, evaders, **parameters):
    counts = {"n_pursuers": len(pursuers), "n_evaders": len(evaders), "n_nearest": 2}
    batch = gtrl_envs.make_batch("pursuit", arena_size=2000, obstacles=0, **counts | parameters)
    info = batch.reset(seed=0, options={"positions": [*pursuers, *evaders]})[1]
    return batch, info


def stand(batch):
    return batch.step({role: np.zeros((1, batch.n_agents(role))) for role in batch.roles})


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from(["enclosure", "touch"]))
def test_a_scrum_plays_out_as_in_the_small_game(seed, capture):
    rng = np.random.default_rng(seed)
    posts = [("circle", *centre, 12) for centre in rng.uniform(0, 900, (60, 2))]
    parameters = {"n_pursuers": 50, "n_evaders": 8, "n_nearest": 5, "arena_size": 900}
    parameters |= {"frame": "world", "continuous_actions": True, "capture": capture}
    batches = [
        gtrl_envs.make_batch(game, obstacles=posts, **parameters) for game in (Pursuit, SmallCrowd)
    ]
    small, crowd = (batch.simulation.world for batch in batches)
    batches[0].reset(seed=seed)
    batches[1].reset(seed=seed, options={"positions": small.position[0]})
    while small.t < 60 and small.n_alive > 2:
        crowd.position[:] = small.position  # rounding would otherwise grow
        moves = (450 - small.position) / 60 + rng.normal(0, 0.3, (1, 58, 2))
        seen = [b.step({"pursuer": moves[:, :50], "evader": moves[:, 50:]})[0] for b in batches]
        assert_allclose(crowd.position, small.position, atol=1e-7)
        assert_equal((crowd.alive, crowd.blocked), (small.alive, small.blocked))
        assert_allclose(seen[1]["pursuer"][..., 6:18], seen[0]["pursuer"][..., 6:18], atol=1e-4)
    assert small.t > 3


@pytest.mark.parametrize("sensor_range", [None, 120])
def test_a_thousand_agents_see_their_nearest_and_keep_clear(sensor_range):
    batch = gtrl_envs.make_batch(
        "pursuit",
        n_pursuers=750,
        n_evaders=250,
        n_nearest=4,
        arena_size=7000,
        obstacles=600,
        sensor_range=sensor_range,
        opponent={"pursuer": "som"},
    )
    batch.reset(seed=0)
    world = batch.simulation.world[0]
    for actions in np.random.default_rng(0).integers(145, size=(50, 1, 250)):
        batch.step({"evader": actions})
    assert 0 < world.n_alive < 250
    places = world.position[world.alive]
    apart = np.linalg.norm(places[:, None] - places, axis=-1) + 1e9 * np.eye(len(places))
    assert apart.min() > 20 - 1e-6
    assert clearances(world.obstacles, 7000.0, places).min() > -1e-6
    apart[apart > (sensor_range or 1e6)] = np.inf
    nearness = world.evader.observation[world.alive[750:], 20::6]
    assert_allclose(-np.sort(-nearness)[:, :4], 20 / np.sort(apart[750:])[:, :4], atol=1e-3)
    assert_allclose(nearness[:, 0], 20 / apart[750:, :750].min(axis=1), atol=1e-3)
    sizes = np.bincount(world.target, minlength=250)[world.alive[750:]]
    assert 3 <= sizes.min() <= sizes.max() <= sizes.min() + 1


def test_kc_counts_the_three_nearest_pursuers_and_any_that_can_block():
    three = [(530, 500), (540, 520), (540, 480)]

    def kc(fourth):
        return place([*three, (fourth, 500)], [(500, 500), *ROW])[1]["evader"]["kc"][0, 0]

    assert kc(439) == kc(100) < 0.7 < 0.8 < kc(441)


@pytest.mark.parametrize("missing", [0, 1])
def test_a_ring_captures_those_inside_it(missing):
    angles = np.arange(missing, 16) * np.pi / 8
    ring = 500 + 90 * np.stack([np.cos(angles), np.sin(angles)], 1)
    info = stand(place(ring, [(500, 500), (470, 510), (500, 620), *ROW])[0])[-1]
    assert np.flatnonzero(info["evader"]["captured"]).tolist() == ([] if missing else [0, 1])


def test_the_dutch_auction():
    def targets(xs, **parameters):
        info = place([(x, 100) for x in xs], [(100, 200), (900, 200), *ROW], **parameters)[1]
        return info["pursuer"]["target"][0].tolist()

    assert targets([400, 300, 200, 100, 130, 800]) == [1, 1, 0, 0, 0, 1]
    assert targets([100, 700, 800]) == [0, 0, 0]  # one whole team
    assert targets([100, 130, 160, 190, 800], assignment="nearest") == [0, 0, 0, 0, 1]
    assert targets([100, 500, 800], energy=200) == [0, -1, 1]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_pursuers": 65}, "set n_nearest"),
        ({"n_pursuers": 10_001, "n_nearest": 4}, "from 1 to 10,000"),
        ({"n_nearest": 65}, "from 0 to 64"),
        ({"obstacles": 1001}, "only with more than 64"),
        ({"n_evaders": 17, "n_nearest": 1, "task_rewards": [1] * 17}, "no effect in a crowd"),
    ],
)
def test_the_limits(parameters, message):
    with pytest.raises(ValueError, match=message):
        gtrl_envs.make_game("pursuit", **parameters)


def test_a_crowd_is_told_an_arena_that_holds_it():
    parameters = {"n_pursuers": 720, "n_evaders": 240, "n_nearest": 4}
    with pytest.raises(ValueError, match="set arena_size=") as refusal:
        gtrl_envs.make_game("pursuit", **parameters)
    size = float(str(refusal.value).rpartition("=")[2])
    gtrl_envs.make_batch("pursuit", arena_size=size, **parameters).reset(seed=0)
