"""Steering, the scripted players, and the codecs."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from numpy.testing import assert_allclose, assert_equal

import gtrl_agents
import gtrl_envs
from gtrl_envs.pursuit import codecs, scenery, steering
from gtrl_envs.pursuit.geometry import COMPASS

CENTRE = (360, 360)
U = COMPASS[:2].T


def place(pursuers, evaders=(CENTRE,), **parameters):
    """A batch of one world, and that world."""
    counts = {"n_pursuers": len(pursuers), "n_evaders": len(evaders), "obstacles": 0}
    batch = gtrl_envs.make_batch("pursuit", **counts | parameters)
    batch.reset(seed=0, options={"positions": [*pursuers, *evaders]})
    return batch, batch.simulation.world


@pytest.mark.parametrize("frame", ["target", "world"])
@pytest.mark.parametrize(
    ("continuous", "asked", "made"),
    [
        (True, (3, -4), (3, -4)),
        (True, (-30, 40), (-4.8, 6.4)),
        (True, (0, 0), (0, 0)),
        (False, (0.1, 5), (0, 4)),
        (False, (-50, 1), (-8, 0)),
        (False, (1, 1), (0, 0)),
    ],
)
def test_a_command_makes_the_nearest_move(frame, continuous, asked, made):
    batch, world = place([(100, 200)], frame=frame, continuous_actions=continuous)
    steering.command(world, world.pursuer, 0, 0, *map(float, asked))
    batch.step({role: team.action.copy() for role, team in world.teams.items()})
    assert_allclose(world.velocity[0, 0], made, atol=1e-6)


@pytest.mark.parametrize("levels", [1, 3])
def test_taking_a_heading_is_commanding_a_full_step_along_it(levels):
    _, world = place([(100, 200)], speed_levels=levels)
    action = world.pursuer.action[0, 0]
    for heading, way in [(steering.STAY, (0.0, 0.0)), *enumerate(8 * U)]:
        steering.take(world, world.pursuer, 0, heading)
        taken = action.item()
        steering.command(world, world.pursuer, 0, 0, *map(float, way))
        assert taken == action.item()


@pytest.mark.parametrize(
    ("pursuers", "wish", "previous", "snapped"),
    [
        ([(100, 100)], 7, 0, 7),
        ([(10, 100)], 36, 20, 18),  # along the wall, on the side of the previous heading
        ([(10, 100)], 36, 60, 54),
        ([(340, 360)], 0, 0, 0),  # its target is no obstacle...
        ([(100, 100), (120, 100)], 0, 5, 18),  # ...but a teammate is
        ([(10, 10)], 45, 45, steering.STAY),  # the ways out of a corner are 135° off
    ],
)
def test_snapping(pursuers, wish, previous, snapped):
    world = place(pursuers)[1]
    assert steering.snap(world, world.position[0], 0, wish, previous, 8.0) == snapped


def test_the_field_pushes_round_an_obstacle_in_the_way_and_off_a_teammate():
    box = [("rect", 150, 50, 200, 120)]
    world = place([(100, 100), (100, 70)], obstacles=box)[1]
    # The gap is 40, so w = 1/2; the line passes above the centre; the teammate is 30 below.
    assert_allclose(steering.force(world, 0, 300.0, 100.0, True), (1 - 0.25, 1 + 0.125))
    assert_allclose(steering.force(world, 0, 130.0, 100.0, True), (1, 0.125))
    assert_allclose(steering.force(world, 0, 300.0, 100.0, False), (1, 0))


def gap_scores(world):
    """Without the noise. Obstructed headings are not ruled out."""
    x, free = world.position[0, 3], np.empty(72)
    scenery.scan(world, *x, COMPASS, 200.0, free)
    offsets = world.position[0, :3] - x
    towards = 2 * U @ offsets.T
    r = np.minimum(free, ((offsets**2).sum(axis=1) / np.maximum(towards, 1e-9)).min(axis=1))
    flanks = np.mean([np.roll(r, k) for k in range(-4, 5)], axis=0)
    off_centre = ((x + r[:, None] * U / 2 - CENTRE) ** 2).sum(axis=1) / 360**2
    return (r + flanks) / 400 + 0.1 * U @ U[world.heading[0, 3]] - 0.5 * off_centre


def test_gap_takes_the_best_heading_up_to_its_noise():
    batch, shortfalls = gtrl_envs.make_batch("pursuit", opponent="gap"), []
    world = batch.simulation.world
    for seed in range(100):
        batch.reset(seed=seed)
        scores = gap_scores(world)
        batch.step({"pursuer": np.zeros((1, 3), int)})
        shortfalls.append(scores.max() - scores[world.heading[0, 3]])
        assert np.linalg.norm(world.velocity[0, 3]) == pytest.approx(6)
    assert 0 < max(shortfalls) <= 0.02


def test_random_pursuers_use_the_papers_73_actions():
    batch = gtrl_envs.make_batch("pursuit", 500, control="evader", opponent="random")
    batch.reset(seed=0)
    batch.step({"evader": np.zeros((500, 1), int)})
    assert set(batch.simulation.world.pursuer.action.ravel()) == {0, *range(73, 145)}


@pytest.mark.parametrize(
    ("name", "evader", "low", "high"),
    [
        ("som", "gap", 0.98, 1),
        ("greedy", "gap", 0.05, 0.35),
        ("random", "gap", 0, 0.02),
        ("greedy", "flee", 0.85, 0.98),
        ("greedy", "still", 0.04, 0.15),
    ],
)
def test_capture_rates(name, evader, low, high):
    agent = gtrl_agents.make(name, "pursuit")
    result = gtrl_agents.evaluate(agent, "pursuit", 500, 11, opponent=evader)
    assert low <= result["captured"].mean() < high + 1e-9


def test_mixed_is_greedy_in_some_episodes_and_som_in_the_rest():
    mixed, greedy, som = (
        gtrl_agents.evaluate(gtrl_agents.make(name, "pursuit"), "pursuit", 60)["return"]
        for name in ("mixed", "greedy", "som")
    )
    assert_equal(mixed == greedy, mixed != som)
    assert 15 < np.sum(mixed == som) < 45


def test_resist_breaks_out_through_the_open_side_of_a_ring():
    batch, world = place([(400, 360), (360, 400), (360, 320)], opponent="resist")
    batch.step({"pursuer": np.zeros((1, 3), int)})
    assert_allclose(world.velocity[0, 3], (-6, 0))


def test_an_evaders_situation():
    # Nearest: 50 away to the left. Next: behind. A wall is ahead, but over 60 off the diagonals.
    world = place([(600, 360), (660, 410), (100, 100)], [(660, 360)])[1]
    state = codecs.situation(world, world.position[0], 3, 0)
    assert np.unravel_index(state, (8, 8, 3, 2, 2, 2)) == (2, 4, 1, 0, 1, 0)


def test_a_pursuers_station():
    # It is 50 east of the target, with teammates 90° anticlockwise and 180° round.
    batch, world = place([(410, 360), (360, 500), (200, 360)])
    world.heading[0, 3] = 54
    codec = batch.game.make_codec(batch.simulation.world.seat("pursuer", np.arange(3)))
    state = codecs.Stations.encode(codec, world, 0)
    assert np.unravel_index(state, (5, 4, 4, 12)) == (2, 1, 3, 9)


def test_a_tabular_evader_turns_by_30_degrees():
    env = gym.make("gtrl/Pursuit-v0", control="evader", tabular=True, obstacles=0)
    assert (env.observation_space, env.action_space) == (Discrete(1537), Discrete(12))
    env.reset(seed=0)
    heading = env.unwrapped.simulation.world.heading[0]
    before = heading[3]
    env.step(2)
    assert heading[3] == (before + 12) % 72
