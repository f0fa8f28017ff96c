"""The planners and the learners, in whole episodes."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal

import gtrl_agents
import gtrl_envs
from gtrl_agents.learners.pursuit.som_q import Roles
from gtrl_agents.learners.pursuit.step_t import likeliest
from gtrl_envs.core.game import bounds
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation
from gtrl_envs.pursuit.codecs import SITUATIONS, situation
from gtrl_envs.pursuit.config import PursuitConfig
from gtrl_envs.pursuit.game import Pursuit

MAZE = """
#########################
#.....#.................#
#.....#.................#
#.....#.................#
#.....#...###########...#
#.....#...#.........#...#
#.........#.........#...#
#.........#.........#...#
#.........#...###...#...#
###########...#.#...#...#
#.............#.#.......#
#.............###.......#
#.............#.........#
#...###########.........#
#...#.........#######...#
#...#...............#...#
#...#...............#...#
#...#...#####.......#...#
#.......#...#...#####...#
#.......#...............#
#.......#...............#
#########...............#
#...............#########
#.......................#
#########################
"""


def trained(name, game="pursuit", **parameters):
    agent = gtrl_agents.make(name, game, **parameters)
    if agent.learns:
        gtrl_agents.train(agent, game)
    return agent


def seated(agent, game, opponent=None, *, training=False):
    """A seeded match of one world, and the agent's player in it."""
    simulation = Simulation(Lineup.of(game).played_by([agent], None, opponent), training=training)
    simulation.reset([0])
    return simulation, simulation.players[0]


@pytest.fixture(scope="module")
def tuned():
    return trained("game_q_tuned")


@pytest.mark.parametrize("name", ["game_q", "game", "shared_q", "route_q", "som_q"])
def test_the_papers_methods_capture_gap(name):
    assert gtrl_agents.evaluate(trained(name), "pursuit", 500, 11)["captured"].mean() >= 0.98


def test_the_tuned_method_averages_at_most_78_steps(tuned):
    assert gtrl_agents.evaluate(tuned, "pursuit", 500, 11)["steps"].mean() <= 78


@pytest.mark.parametrize("frame", ["target", "world"])
@pytest.mark.parametrize("continuous", [False, True])
def test_it_clears_several_evaders_in_either_mode_and_frame(tuned, frame, continuous):
    game = gtrl_envs.make_game(
        "pursuit", n_pursuers=8, n_evaders=2, frame=frame, continuous_actions=continuous
    )
    assert gtrl_agents.evaluate(tuned, game, 10)["captured"].all()


def test_only_with_routes_does_it_capture_in_a_maze():
    walls = np.array([[cell == "#" for cell in line] for line in MAZE.split()])
    game = gtrl_envs.make_game("pursuit", obstacles=walls)
    with_routes, without = (
        gtrl_agents.evaluate(gtrl_agents.make("game_q_tuned", game, routes=routes), game, 30)
        for routes in (True, False)
    )
    assert with_routes["captured"].mean() >= 0.9
    assert without["captured"].mean() <= 0.6


@pytest.mark.parametrize(
    "change",
    [
        {"prediction": "none"},
        {"prediction": "velocity"},
        {"horizon": 2},
        {"ranking": "visits"},
        {"n_columns": 12},
        {"min_visits": 10**6},
        {"epsilon": 1},
        {"potential_field": False},
        {"speed_law": False},
        {"elimination": False},
        {"nash": False},
        {"selection": "independent"},
        {"weights": (0.5, 0.5, 0)},
        {"far_weights": (0.4, 0.5, 0.1)},
    ],
    ids=str,
)
def test_every_switch_changes_the_play(tuned, change):
    game = gtrl_envs.make_game("pursuit", continuous_actions=True)
    agents = [gtrl_agents.make("game_q", game, **changes) for changes in ({}, change)]
    for agent in agents:
        agent.memory = tuned.memory
    before, after = (gtrl_agents.evaluate(agent, game, 5)["return"] for agent in agents)
    assert (before != after).any()


def test_q_averages_the_next_eight_steps_of_a_successful_pursuit():
    game = gtrl_envs.make_game("pursuit")
    agent = gtrl_agents.make("game_q", game)
    simulation, _ = seated(agent, game, training=True)
    world, cells, freedom, over = simulation.world, [], [], False
    while not over:
        assert not agent.tables["visits"].any()
        heading = world.heading[0, 3]
        state = situation(world, world.position[0], 3, heading)
        over = simulation.step()
        cells.append((state, int((world.heading[0, 3] - heading) / 6 + 12.5) % 12))
        freedom.append(1 - world.payoff.item())
    sums, visits = np.zeros((2, SITUATIONS, 12))
    for t, cell in enumerate(cells):
        sums[cell] += sum(freedom[t : t + 8]) / 8
        visits[cell] += 1
    assert_equal(agent.tables["visits"][0], visits)
    assert_allclose(agent.tables["q"][0], sums / np.maximum(visits, 1))


def test_a_failed_pursuit_teaches_nothing():
    game = gtrl_envs.make_game("pursuit", max_cycles=5)
    agent = gtrl_agents.make("game_q", game)
    gtrl_agents.train(agent, game, episodes=3)
    assert not agent.tables["visits"].any()


@pytest.mark.parametrize(("by_visits", "order"), [(False, [11, 5, 3, 0]), (True, [3, 11, 5, 0])])
def test_unseen_turns_come_last_and_ties_go_to_the_smallest(by_visits, order):
    memory, ranked = gtrl_agents.make("game_q", "pursuit").memory, []
    memory.q[0, 7, [3, 5, 11]], memory.visits[0, 7, [3, 5, 11]] = (0, 0.4, 0.4), (9, 2, 2)
    for _ in order:
        ranked.append(likeliest(memory, 7, by_visits, sum(1 << turn for turn in ranked)))
    assert ranked == order


def test_training_resumes_exactly_from_the_middle_of_an_episode(tmp_path):
    whole, halved = (gtrl_agents.make("game_q", "pursuit") for _ in range(2))
    gtrl_agents.train(whole, "pursuit", 600)
    gtrl_agents.train(halved, "pursuit", 250)
    gtrl_agents.save(halved, tmp_path / "half.npz")
    halved = gtrl_agents.load(tmp_path / "half.npz", "pursuit")
    gtrl_agents.train(halved, "pursuit", 350)
    assert whole.tables["visits"].any()
    assert_equal(halved.tables, whole.tables)


def test_a_team_split_between_two_planners_plays_as_one():
    whole = gtrl_agents.make("game", "pursuit")
    part = gtrl_agents.make("game", "pursuit", control="pursuer_1")
    together = gtrl_agents.evaluate(whole, "pursuit", 5)
    apart = gtrl_agents.evaluate(part, "pursuit", 5, opponent={"pursuer": whole})
    assert_equal(apart["steps"], together["steps"])


@pytest.mark.parametrize("name", ["greedy", "som", "game"])
def test_a_pursuer_with_no_task_stands_still(name):
    game = gtrl_envs.make_game("pursuit", energy=[5000, 10, 5000])
    simulation, _ = seated(gtrl_agents.make(name, game), game)
    simulation.step()
    assert simulation.world.velocity[0, :3].any(axis=1).tolist() == [True, False, True]


def test_shared_q_is_paid_for_tightening_its_grip():
    game = gtrl_envs.make_game("pursuit", n_pursuers=1)
    agent = gtrl_agents.make("shared_q", game)
    simulation, _ = seated(agent, game, training=True)
    world = simulation.world
    before = 0.4 * world.kd.item() + 0.59 * world.kc.item()
    simulation.step()
    gain = 0.4 * world.kd.item() + 0.59 * world.kc.item() - before
    assert agent.tables["q"].sum() == pytest.approx(0.03 * (10 * gain - 0.01))


def test_route_q_records_each_leg_of_the_evaders_route():
    game = gtrl_envs.make_game("pursuit", obstacles=0, frame="world", n_pursuers=1)
    agent, east = gtrl_agents.make("route_q", game), lambda obs: np.full(obs.shape[:2], 73)
    options = {"positions": [(20, 20), (430, 610)]}
    gtrl_agents.train(agent, game, 14, opponent=east, options=options)
    q = agent.tables["q"][0].reshape(12, 12, 8, 8)  # two legs, from x = 430 and from x = 472
    assert q[7, 10, 0, 0] >= 0.1
    assert_equal(q[..., 1:], 0)
    assert 0.19 <= q[7, 10].sum() == q.sum() <= 0.205


def test_som_q_gives_a_role_to_the_pursuer_with_the_better_record():
    batch = gtrl_envs.make_batch("pursuit", n_pursuers=2, obstacles=0)
    batch.reset(seed=0, options={"positions": [(500, 350), (500, 380), (360, 360)]})
    world = batch.simulation.world
    roles = Roles(world.seat("pursuer", np.arange(2)))
    roles.credit[:] = 0.5
    Roles.cast(roles, world, 0)
    assert np.sign(roles.neurons.direction[0, :, 1]).tolist() == [-1, 1]  # each keeps its side
    # Against a wall the open headings lie to one side, and both are nearest the same role.
    batch.reset(seed=0, options={"positions": [(40, 500), (70, 500), (10, 360)]})
    taken = []
    for credit in ((0.9, 0.1), (0.1, 0.9)):
        roles.credit[:] = credit
        Roles.cast(roles, world, 0)
        taken.append(roles.neurons.direction[0].copy())
    assert_equal(taken[0], taken[1][::-1])


def test_the_evader_learns_to_last_longer():
    agent = gtrl_agents.make("q_learning", "pursuit", control="evader")
    before = gtrl_agents.evaluate(agent, "pursuit", 200, opponent="mixed")["steps"]
    gtrl_agents.train(agent, "pursuit", episodes=3000)
    after = gtrl_agents.evaluate(agent, "pursuit", 200, opponent="mixed")["steps"]
    assert after.mean() > 1.2 * before.mean()


def test_a_captured_evader_learns_no_more():
    game = gtrl_envs.make_game("pursuit", n_pursuers=6, n_evaders=2)
    agent = gtrl_agents.make("q_learning", game, control="evader")
    gtrl_agents.train(agent, game, episodes=30)
    q = agent.tables["q"][0, 0]
    assert q.min() < -0.04
    assert not q[SITUATIONS].any()


@settings(max_examples=25)
@given(
    st.fixed_dictionaries(
        {
            "arena_size": st.sampled_from([400, 720, 4000]),
            "n_pursuers": st.integers(1, 8) | st.just(64),
            "n_evaders": st.integers(1, 3) | st.just(16),
            "pursuer_speed": st.floats(0.5, 5),
            "evader_speed": st.floats(0, 5),
            "dt": st.floats(0.05, 1),
            "escape_length": st.just(100),
            "obstacles": st.integers(0, 10) | st.just([("rect", 100, 0, 110, 300)]),
            "top_speed": st.sampled_from([None, 5]),
            "frame": st.sampled_from(["target", "world"]),
            "continuous_actions": st.booleans(),
            "speed_levels": st.integers(1, 4),
            "energy": st.none() | st.floats(0, 1000),
        }
    )
)
def test_policies_act_within_their_spaces_in_every_accepted_setting(parameters):
    try:
        game = Pursuit(PursuitConfig(**parameters))  # which lets idle parameters pass
    except ValueError as error:
        assume("too crowded" not in str(error))
        raise
    names = "game_q_tuned", "shared_q", "route_q", "som_q", "som", "random"
    pairs = [(name, "pursuer", "gap") for name in names]
    for name, role, opponent in [
        *pairs,
        ("greedy", "pursuer", "flee"),
        ("searcher", "pursuer", "resist"),
        ("q_learning", "evader", "mixed"),
    ]:
        agent = gtrl_agents.make(name, game, control=role)
        simulation, _ = seated(agent, game, opponent, training=True)
        for _ in range(25):
            simulation.step()
        for team_name, team in simulation.world.teams.items():
            low, high = bounds(game.roles[team_name].action_space)
            assert ((low <= team.action) & (team.action <= high)).all()
        assert all(np.isfinite(table).all() for table in agent.tables.values())
