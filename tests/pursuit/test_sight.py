"""What is hidden, the nearest others, and the searcher."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal

import gtrl_agents
import gtrl_envs
from gtrl_envs.pursuit.terrain import clearances

WALL = [("rect", 350, 200, 360, 360), ("rect", 350, 360, 360, 520)]


def told(pursuers, evaders, moves=0, **parameters):
    """The batch, and each agent's observation and infos in a row, after all stand for `moves`."""
    counts = {"n_pursuers": len(pursuers), "n_evaders": len(evaders), "obstacles": WALL}
    batch = gtrl_envs.make_batch("pursuit", **counts | parameters)
    seen, info = batch.reset(seed=0, options={"positions": [*pursuers, *evaders]})
    for _ in range(moves):
        seen, *_, info = batch.step({r: np.zeros((1, batch.n_agents(r))) for r in batch.roles})
    rows = [
        np.column_stack([seen[r][0], *(values[0] for values in info[r].values())])
        for r in batch.roles
    ]
    return batch, np.vstack(rows)


@pytest.mark.parametrize(
    ("evader", "visible"),
    [((410, 360), False), ((410, 675), False), ((410, 690), True), ((200, 100), True)],
)
def test_an_obstacle_hides_whom_the_line_between_centres_meets(evader, visible):
    """The first line runs along the wall's seam, and the third just past its corner."""
    rows = told([(300, 380 if evader[1] > 600 else 360)], [evader], occlusion=True)[1]
    assert_equal(rows[:, 23], visible)
    assert_equal(rows[:, 24], 0 if visible else -1)  # the info `target`


def test_the_terms_count_only_the_pursuers_in_sight():
    pursuers, evaders = [(100, 100), (300, 100)], [(200, 100)]
    batch, rows = told(pursuers, evaders, sensor_range=150)
    assert batch.simulation.world.kc.item() > 0.8
    assert_allclose(rows[:2, 5], 0.5)
    assert_allclose(rows[2], told(pursuers, evaders)[1][2], atol=1e-12)


@pytest.mark.parametrize(
    "parameters",
    [
        {"sensor_range": 250},
        {"occlusion": True, "preset": "paper"},
        {"occlusion": True, "sensor_range": 300, "n_nearest": 2},
    ],
    ids=str,
)
@given(seed=st.integers(0, 10**6), moved=st.integers(0, 5))
def test_moving_a_hidden_agent_changes_nothing_for_those_that_cannot_see_it(
    parameters, seed, moved
):
    spots = np.mgrid[40:700:30, 40:700:30].reshape(2, -1).T
    spots = np.random.default_rng(seed).permutation(spots[abs(spots[:, 0] - 355) > 20])
    before, after = spots[:6].copy(), spots[:6].copy()
    after[moved] = spots[6]
    blind, rows = np.arange(6) != moved, []
    for places in (before, after):
        batch, own = told(places[:4], places[4:], 1, **parameters)
        world = batch.simulation.world
        assume(world.alive.all())
        line = np.linspace(places[moved], places, 1500).reshape(-1, 2)
        walled = (clearances(world.obstacles[0], 1e6, line) <= -10).reshape(-1, 6).any(axis=0)
        far = np.linalg.norm(places - places[moved], axis=1) > parameters.get("sensor_range", 1e9)
        blind &= far | (walled & parameters.get("occlusion", False))
        rows.append(np.column_stack([own, np.append(np.resize(world.boost, 4), [0, 0])]))
    assert_equal(rows[0][blind], rows[1][blind])


@pytest.mark.parametrize("tabular", [False, True])
def test_an_unseen_evader_turns_no_frame_and_sets_no_state(tabular):
    results = []
    for evader in ((600, 100), (100, 600)):
        batch = gtrl_envs.make_batch("pursuit", obstacles=0, sensor_range=150, tabular=tabular)
        batch.reset(seed=0, options={"positions": [(100, 100), (150, 100), (100, 150), evader]})
        seen, *_, info = batch.step({"pursuer": [[3, 3, 3]], "evader": [[0]]})
        results.append((seen["pursuer"], info["pursuer"], batch.simulation.world.position[0, :3]))
    assert_equal(*results)


def test_the_nearest_others_follow_the_target_and_opponents_are_negative():
    pursuers, evaders = [(100, 100), (100, 180), (60, 100), (600, 600)], [(150, 100), (100, 40)]
    teams = {"preferences": [[900, 0]] * 3 + [[0, 0]], "frame": "world"}
    blocks = told(pursuers, evaders, n_nearest=2, **teams)[1][0, 18:36].reshape(3, 6)
    assert_allclose(blocks, [[1, 0, 0.4, 0, 0, 1], [-1, 0, 0.5, 0, 0, 1], [0, -1, 1 / 3, 0, 0, -1]])
    assert not told(pursuers, evaders, n_nearest=6)[1][:, 48:60].any()


def test_n_nearest_changes_only_the_blocks_of_the_others():
    def play(**parameters):
        batch = gtrl_envs.make_batch("pursuit", 4, n_pursuers=6, n_evaders=2, **parameters)
        batch.reset(seed=0)
        for actions in np.random.default_rng(0).integers(145, size=(30, 4, 8)):
            seen, *rest, info = batch.step({"pursuer": actions[:, :6], "evader": actions[:, 6:]})
        return [seen[role][..., :24] for role in seen], rest, info["pursuer"], info["evader"]

    assert_equal(play(n_nearest=3), play())


def test_the_game_says_what_it_hides():
    def hides(**parameters):
        return gtrl_envs.make_game("pursuit", **parameters).hides("pursuer")

    assert hides() is hides(n_nearest=2) is hides(sensor_range=np.inf) is None
    assert hides(n_nearest=1) == "agents past the n_nearest"
    assert hides(sensor_range=9, occlusion=True) == "agents beyond sensor_range or behind obstacles"


def test_the_searcher_finds_and_captures_a_hidden_evader():
    game = gtrl_envs.make_game("pursuit", occlusion=True, sensor_range=200)
    assert gtrl_agents.evaluate(gtrl_agents.make("searcher", game), game)["captured"].mean() > 0.9


def test_searchers_head_for_a_teammates_sighting_though_their_frames_differ():
    """The first sees the evader, and of the others only the second, which sees neither."""
    batch = gtrl_envs.make_batch(
        "pursuit", obstacles=0, sensor_range=150, opponent={"pursuer": "searcher"}
    )
    batch.reset(seed=0, options={"positions": [(200, 200), (80, 160), (600, 320), (200, 320)]})
    world = batch.simulation.world
    batch.step({"evader": [[0]]})
    assert world.frame[0, :3].tolist() == [19, 0, 0]
    for _ in range(10):
        batch.step({"evader": [[0]]})
    assert_allclose(world.velocity[0, 2], (-8, 0), atol=1.5)


def test_the_picture_darkens_what_no_pursuer_sees():
    batch, _ = told([(300, 360)], [(600, 100)], occlusion=True, render_mode="rgb_array")
    frame = batch.render().sum(axis=2)
    assert frame[360, 500] < frame[360, 100] - 60
