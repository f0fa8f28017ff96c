import numpy as np
import pettingzoo
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from support import check_episode

import gtrl_envs
from gtrl_envs.pursuit import geometry, scenery
from gtrl_envs.pursuit.config import PursuitConfig
from gtrl_envs.pursuit.game import Pursuit
from gtrl_envs.pursuit.terrain import clearances
from gtrl_envs.views.parallel import ParallelEnv

CENTRE = (360, 360)
FAR = (700, 700)


def place(pursuers, evaders=(CENTRE,), **parameters):
    defaults = {"obstacles": 0, "frame": "world", "continuous_actions": True}
    env = pettingzoo.make(
        "parallel",
        "gtrl/Pursuit-v0",
        n_pursuers=len(pursuers),
        n_evaders=len(evaders),
        **defaults | parameters,
    )
    return env, *env.reset(seed=0, options={"positions": [*pursuers, *evaders]})


def step(env, *moves):
    """Agents with no move given stand still."""
    return env.step(dict(zip(env.agents, [*moves, *[(0, 0)] * 80], strict=False)))


def arena(env):
    return env.simulation.world[0]


def ring(n, radius):
    angles = 2 * np.pi * np.arange(n) / n
    return (CENTRE + radius * np.stack([np.cos(angles), np.sin(angles)], 1)).tolist()


@pytest.mark.parametrize(
    ("pursuers", "evader", "obstacles", "blocked"),
    [
        (ring(3, 23), CENTRE, 0, 72),
        (ring(3, 24), CENTRE, 0, 69),
        (ring(6, 38), CENTRE, 0, 72),
        (ring(6, 42), CENTRE, 0, 66),
        ([(380, 360)], CENTRE, 0, 35),
        ([(380, 360), (340, 360)], CENTRE, 0, 70),
        ([(342, 378), (378, 378)], CENTRE, 0, 39),
        ([(342, 378), (378, 378)], CENTRE, [("rect", 310, 250, 410, 350)], 72),
        ([(28, 28)], (10, 10), 0, 72),
        ([(32, 32)], (10, 10), 0, 70),
        ([(360, 30)], (360, 10), 0, 70),
    ],
)
def test_blocked_headings(pursuers, evader, obstacles, blocked):
    env, _, infos = place(pursuers, [evader], obstacles=obstacles)
    assert infos["evader_0"]["blocked"] == blocked
    _, rewards, terminations, _, _ = step(env)
    assert terminations["pursuer_0"] == (blocked == 72)
    assert (rewards["pursuer_0"] > 0.9) == (rewards["evader_0"] < -0.9) == (blocked == 72)


@pytest.mark.parametrize(("pursuers", "kc"), [(ring(3, 23), 0.9132), ([(380, 360)], 0.5)])
def test_enclosure(pursuers, kc):
    assert place(pursuers)[2]["evader_0"]["kc"] == pytest.approx(kc, abs=5e-5)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("other", "move", "ends"), [(130, -1, [105, 125]), (121, 0.75, [104, 127])]
)
def test_contacts(order, other, move, ends):
    env, *_ = place([(100, 100), (other, 100)][::order])
    step(env, *[(1, 0), (move, 0)][::order])
    assert_allclose(arena(env).position[:2, 0][::order], ends)


def test_a_long_step_stops_at_a_thin_wall():
    env, *_ = place([(100, 100)], dt=1, obstacles=[("rect", 120, 50, 122, 150)])
    step(env, (1, 0))
    assert_allclose(arena(env).position[0], (110, 100))


def test_payoff_and_reward():
    env, *_ = place([(252, 360)])
    _, rewards, _, _, infos = step(env, (1, 0))
    assert_allclose([infos["pursuer_0"][key] for key in ("kd", "kc", "kv")], [5 / 7, 0.5, 1])
    assert arena(env).payoff[0] == pytest.approx(0.590714, abs=1e-6)
    assert rewards["pursuer_0"] == -rewards["evader_0"] == pytest.approx(-0.004093, abs=1e-6)


def test_sliding_along_a_wall_and_past_a_seam_is_free():
    wall = [("rect", 50, 50, 104, 90), ("rect", 104, 50, 200, 90)]
    env, *_ = place([(100, 100), (10, 300)], obstacles=wall)
    step(env, (1, 0), (0, 1))
    assert_allclose(arena(env).position[:2], [(108, 100), (10, 308)])


@pytest.mark.parametrize(("missing", "captured"), [(0, True), (1, False)])
def test_a_wide_ring_captures_only_if_closed(missing, captured):
    env, _, infos = place(ring(16, 90)[missing:])
    assert infos["evader_0"]["blocked"] == 0
    assert step(env)[2]["evader_0"] == captured


def test_a_ring_beside_the_evader_does_not_capture():
    assert not step(place(ring(16, 90), [(100, 360)])[0])[2]["evader_0"]


@pytest.mark.parametrize(("pursuer", "captured"), [(FAR, False), ((65, 20), True)])
def test_scenery_alone_captures_only_with_a_pursuer_near(pursuer, captured):
    cell = [("rect", 36, 0, 38, 38), ("rect", 0, 36, 38, 38)]
    assert step(place([pursuer], [(20, 20)], obstacles=cell)[0])[2]["evader_0"] == captured


def test_a_captured_evader_leaves_and_its_team_moves_on():
    env, *_ = place(ring(3, 23), [CENTRE, FAR])
    _, rewards, terminations, _, infos = step(env)
    assert rewards["evader_0"] < -0.9
    assert not any(terminations.values())
    assert [infos[f"pursuer_{p}"]["target"] for p in range(3)] == [1, 1, 1]
    observations, rewards, *_ = step(env, (-1, 0))
    assert rewards["evader_0"] == 0
    assert not observations["evader_0"].any()
    assert not observations["pursuer_0"][-6:].any()
    assert_allclose(arena(env).velocity[0], (-8, 0))


def test_the_reward_matches_the_infos_when_teams_change():
    env, *_ = place([*ring(3, 23), (100, 100)], [CENTRE, FAR])
    _, rewards, _, _, infos = step(env)
    for agent, info in infos.items():
        slack = 0.01 * (1 - 0.4 * info["kd"] - 0.59 * info["kc"] - 0.01 * info["kv"])
        expected = info["captured"] - slack
        assert rewards[agent] == pytest.approx(expected if "pursuer" in agent else -expected)


@pytest.mark.parametrize(
    ("x", "moves", "captured"),
    [
        (332, [(1, 0)], True),
        (331.9, [(1, 0)], False),
        (339, [(1, 0), (1, 0)], True),  # they touch halfway, and the evader runs on
        (337, [(1, 0), (1, 0)], False),
        (335, [(0, 0), (-1, 0)], True),
    ],
)
def test_a_touch_at_any_time_in_the_step_captures(x, moves, captured):
    env, *_ = place([(x, 360)], capture="touch")
    assert step(env, *moves)[2]["evader_0"] == captured


def test_enclosing_is_not_touching():
    assert not step(place(ring(3, 23), capture="touch")[0])[2]["evader_0"]


def test_speed_starts_at_two_and_then_follows_force_and_distance():
    env, *_ = place([(252, 360), (360, 152), (360, 700)], [(360, 360)], top_speed=4)
    for lengths in ([8, 8, 8], [8 * (1 + 0.002 * 100), 8 * (0.5 + 0.005 * 200), 16]):
        step(env, (1, 0), (0, 1), (0, -1))
        assert_allclose(np.linalg.norm(arena(env).velocity[:3], axis=1), lengths)


def test_observations_and_actions_turn_with_the_target():
    env, seen, _ = place([(360, 260)], frame="target", continuous_actions=False)
    own = [-100 / 360 / 2**0.5, 0, 0, 0, 0, 0.5]
    assert_allclose(seen["pursuer_0"], [*own, *[1] * 12, 1, 0, 0.2, 0, 0, 1], atol=1e-6)
    seen = env.step({"pursuer_0": 73, "evader_0": 1 + 18})[0]
    assert_allclose(arena(env).velocity, [(0, 8), (3, 0)], atol=1e-12)
    assert_allclose(seen["pursuer_0"][[2, 3, 21, 22]], [1, 0, 0, -3 / 8], atol=1e-6)


def test_far_agents_read_as_zeros():
    seen = place([(100, 100), (130, 100)], sensor_range=50)[1]["pursuer_0"]
    assert not seen[18:24].any()
    assert_allclose(seen[24:], [1, 0, 2 / 3, 0, 0, 1])


def targets(pursuers, **parameters):
    infos = place([(x, 100) for x in pursuers], [(100, 300), (600, 300)], **parameters)[2]
    return [infos[f"pursuer_{p}"]["target"] for p in range(len(pursuers))]


def test_the_auction():
    crowd = [100, 130, 160, 190, 220, 250]
    assert targets(crowd) == [0, 0, 0, 1, 1, 1]
    assert targets(crowd, assignment="nearest") == [0] * 6
    assert targets([*crowd, 280, 310]) == [0, 0, 0, 0, 1, 1, 1, 1]
    assert targets([100, 550, 580, 640]) == [0, 0, 0, 1]  # the started team is filled first
    assert targets([100, 550, 580, 640], task_rewards=[0, 50]) == [0, 1, 1, 1]
    assert targets(crowd, preferences=[[0, 900]] + [[0, 0]] * 5) == [1, 0, 0, 0, 1, 1]
    assert targets([100, 550, 580], energy=[300, 300, 10]) == [0, 1, -1]  # seat by seat


def test_moving_spends_energy():
    env, *_ = place([(100, 100)], energy=10)
    for _ in range(3):
        step(env, (1, 0))
    assert_allclose(arena(env).position[0], (110, 100))


def test_nearest_heading_agrees_with_atan2():
    for angle in np.arange(0.01, 360, 0.7):
        u = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        assert geometry.nearest_heading(*u) == round(angle / 5) % 72


@given(st.integers(0, 10**6))
def test_a_slide_ends_at_its_first_touch(seed):
    batch = gtrl_envs.make_batch("pursuit", obstacles=12)
    batch.reset(seed=seed)
    world, room = batch.simulation.world, np.empty(72)
    start, obstacles = world.position[0, 0], world.obstacles[0]
    scenery.scan(world, *start, geometry.COMPASS, 2000.0, room)
    for u, length in zip(geometry.COMPASS[:2].T, room, strict=True):
        assert scenery.free(world, *start, *u, 2000.0) == pytest.approx(length)
        gaps = clearances(obstacles, 720.0, start + np.linspace(0, length, 200)[:, None] * u)
        assert gaps.min() > -1e-7
        assert gaps[-1] < 1e-7


@given(st.integers(0, 10**6), st.sampled_from([0.2, 1.0]))
def test_a_scrum_never_overlaps_or_tunnels(seed, dt):
    thin = [("rect", 200, 0, 200.5, 190), ("circle", 120, 250, 25), ("rect", 260, 230, 320, 300)]
    settings = {"arena_size": 400, "n_pursuers": 12, "continuous_actions": True, "dt": dt}
    batch = gtrl_envs.make_batch("pursuit", 4, obstacles=thin, frame="world", **settings)
    batch.reset(seed=seed)
    world, rng = batch.simulation.world, np.random.default_rng(seed)
    goal = rng.uniform(0, 400, 2)
    for _ in range(40):
        before = world.position.copy()
        moves = (goal - before) / 30 + rng.normal(0, 0.3, before.shape)
        _, _, ended, *_ = batch.step({"pursuer": moves[:, :12], "evader": moves[:, 12:]})
        old, new = before[~ended], world.position[~ended]
        assert (
            np.linalg.norm(new[:, :, None] - new[:, None], axis=-1) + 20 * np.eye(13) > 20 - 1e-6
        ).all()
        swept = np.linspace(old, new, 9).reshape(-1, 2)
        assert (clearances(world.obstacles[0], 400.0, swept) > -1e-6).all()


@given(st.permutations(range(7)), st.integers(0, 10**6))
def test_agent_order_gives_no_advantage(order, seed):
    rng = np.random.default_rng(seed)
    starts = np.array([CENTRE, *ring(6, rng.choice([20, 24]))])
    moves = np.round((CENTRE - starts) / 20 + rng.normal(0, 0.5, (7, 2)), rng.choice([0, 9]))
    ends = []
    for rows in (list(range(7)), order):
        env, *_ = place(starts[rows], [FAR])
        step(env, *moves[rows])
        ends.append(arena(env).position[:7])
    assert_equal(ends[0][order], ends[1])


def test_starts_keep_their_distances():
    batch = gtrl_envs.make_batch("pursuit", 200, obstacles=16)
    batch.reset(seed=0)
    world = batch.simulation.world
    assert world.distance[:, 3, :3].min() >= 150
    assert world.distance[:, [0, 0, 1], [1, 2, 2]].min() >= 40
    assert (world.clearance >= (20, 20, 20, 40)).all()
    assert 0.45 < np.mean(world.obstacles[:, geometry.ROUNDING] > 0) < 0.55


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"arena_size": 400}, "too crowded.*obstacles"),
        ({"top_speed": 1}, "top_speed must be at least pursuer_speed"),
        ({"vary": {"evader_speed": (1, 5)}, "dt": 1}, "the longest step, 100"),
        ({"dt": 1, "pursuer_speed": 3}, "escape_length must be at least"),
        ({"weights": (1, 1, 1)}, "weights must be three numbers"),
        ({"energy": [1, 2]}, "energy.*shape"),
        ({"obstacles": [("square", 1, 2)]}, "obstacles.*square"),
    ],
)
def test_what_cannot_work_is_refused_at_construction(parameters, message):
    with pytest.raises(ValueError, match=message):
        gtrl_envs.make_game("pursuit", **parameters)


@pytest.mark.parametrize("bad", [[(5, 100), FAR], [(100, 100), (110, 100)], [(50, 50), FAR], [FAR]])
def test_bad_positions_leave_the_episode_alone(bad):
    env, *_ = place([(200, 200)], obstacles=[("circle", 50, 50, 10)])
    before = env.state()
    with pytest.raises(ValueError, match="positions"):
        env.reset(seed=1, options={"positions": bad})
    assert_equal(env.state(), before)


@given(
    st.fixed_dictionaries(
        {
            "arena_size": st.sampled_from([400, 720, 4000]) | st.floats(400, 4000),
            "n_pursuers": st.integers(1, 80),
            "n_evaders": st.integers(1, 20),
            "n_nearest": st.integers(0, 64) | st.none(),
            "occlusion": st.booleans(),
            "capture": st.sampled_from(["enclosure", "touch"]),
            "top_speed": st.sampled_from([None, 5]),
            "vary": st.sampled_from([None, {"evader_speed": (0, 5), "sensor_range": (1, 900)}]),
            "pursuer_speed": st.floats(0.5, 5),
            "evader_speed": st.floats(0, 5),
            "dt": st.floats(0.05, 1),
            "escape_length": st.just(100) | st.floats(20, 100),
            "obstacles": st.integers(0, 20),
            "weights": st.sampled_from([(1, 0, 0), (0, 1, 0), (0, 0, 1)]),
            "shaping": st.floats(0, 1),
            "frame": st.sampled_from(["target", "world"]),
            "continuous_actions": st.booleans(),
            "speed_levels": st.integers(1, 4),
            "sensor_range": st.none() | st.floats(1e-9, 1e4),
            "assignment": st.sampled_from(["auction", "nearest"]),
            "energy": st.none() | st.floats(0, 1000),
            "max_cycles": st.integers(1, 25),
        }
    )
)
def test_every_accepted_setting_works(parameters):
    try:
        game = Pursuit(PursuitConfig(**parameters))  # which lets idle parameters pass
    except ValueError as error:
        assume(
            not any(cause in str(error) for cause in ("too crowded", "longest step", "n_nearest"))
        )
        raise
    check_episode(ParallelEnv(game), 0, 6)
