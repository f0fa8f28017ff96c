"""One step's matrix: its entries against the rules, and its solution against a linear program."""

import numpy as np
import pytest
from scipy.optimize import linprog

import gtrl_agents
import gtrl_envs
from gtrl_baselines.pursuit.equilibrium import MatrixGame
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation
from gtrl_envs.pursuit.geometry import COMPASS

APART = [(300, 360), (360, 290), (350, 440), (100, 100), (600, 200)]
#: Nearly in line with the evader, so that all three contest many headings.
BUNCHED = [(318, 360), (280, 366), (240, 352)]


@pytest.mark.parametrize("positions", [APART[:1], APART[:2], APART[:3], APART, BUNCHED])
def test_entries_are_the_payoffs_that_the_rules_would_give(positions):
    n_pursuers = len(positions)
    settings = {
        "n_pursuers": n_pursuers,
        "obstacles": [("circle", 400, 400, 20)],
        "weights": (0.6, 0.4, 0),
        "frame": "world",
        "continuous_actions": True,
    }
    start = {"positions": [*positions, (360, 360)]}
    game = gtrl_envs.make_game("pursuit", **settings)
    simulation = Simulation(Lineup.of(game).played_by([gtrl_agents.make("game", game)]))
    planner = simulation.players[0][0]
    simulation.reset([0], start)
    heading = simulation.world.heading[0, -1]
    simulation.step()

    batch, rng = gtrl_envs.make_batch("pursuit", **settings), np.random.default_rng(0)
    n_players = min(n_pursuers, 3)
    for _ in range(40):
        row, column = rng.integers(9**n_players), rng.integers(12)
        moves = np.zeros((n_pursuers, 2))
        for player in range(n_players):
            x, y, length, _ = planner.squad.moves[player, :, row // 9**player % 9]
            moves[planner.squad.pursuers[player]] = x * length / 8, y * length / 8
        batch.reset(seed=0, options=start)
        batch.step({"pursuer": moves, "evader": COMPASS[:2, (heading + 6 * column) % 72]})
        paid = batch.simulation.world.payoff.item()
        assert planner.matrix.payoff[column, row] == pytest.approx(paid, abs=1e-6)


def pose(payoff):
    """`payoff` is (columns, 729). The prior is uniform."""
    matrix = MatrixGame(1)
    MatrixGame.pose(matrix, 3, len(payoff))
    matrix.payoff[0, : len(payoff), :729], matrix.mix = payoff, 1 / 12
    return matrix


def live_rows(matrix):
    return np.flatnonzero(matrix.live_rows[:, None] >> np.arange(16) & 1)


def value_of(payoff):
    """The least that the evader can hold every row to."""
    n, m = payoff.shape
    rows, total = np.c_[payoff.T, -np.ones(m)], [[1] * n + [0]]
    bounds = [(0, 1)] * n + [(None, None)]
    return linprog([0] * n + [1], rows, np.zeros(m), total, [1], bounds).fun


def random_payoff(seed):
    """Some rows and columns are poor throughout, as in a real step."""
    rng = np.random.default_rng(seed)
    return rng.random((6, 729)) + rng.random(729) + 1.5 * rng.random((6, 1))


@pytest.mark.parametrize("seed", range(10))
def test_elimination_keeps_the_games_value(seed):
    matrix = pose(payoff := random_payoff(seed))
    MatrixGame.eliminate(matrix)
    left = matrix[0]
    rows, columns = live_rows(left), left.live_columns[: left.n_columns]
    assert len(rows) < 729
    assert value_of(payoff[np.ix_(columns, rows)]) == pytest.approx(value_of(payoff))


def test_elimination_is_iterated_and_strict():
    payoff = np.zeros((3, 729))
    payoff[:, :3] = [[2, 1, 2], [3, 9, 3], [2, 1.5, 2]]
    matrix = pose(payoff)
    MatrixGame.eliminate(matrix)
    left = matrix[0]
    assert live_rows(left).tolist() == [0, 2]
    assert left.live_columns[: left.n_columns].tolist() == [0, 2]


@pytest.mark.parametrize("seed", range(10))
def test_fictitious_play_nears_the_games_value(seed):
    matrix = pose(payoff := random_payoff(seed))
    MatrixGame.play_fictitiously(matrix)
    mix = matrix.mix[0, :6] / matrix.mix[0, :6].sum()
    assert value_of(payoff) - 1e-9 <= (mix @ payoff).max() < value_of(payoff) + 0.05


def test_the_manager_picks_the_better_of_two_equilibria():
    payoff = np.zeros((1, 729))
    lesser, better = 1 + 9 + 81, 4 * (1 + 9 + 81)
    payoff[0, [lesser, better]] = 0.5, 1
    matrix = pose(payoff)
    MatrixGame.appraise(matrix)
    # From one move away, Algorithm 2 settles on whichever equilibrium is near.
    assert MatrixGame.coordinate(matrix, lesser + 1) == lesser
    assert MatrixGame.coordinate(matrix, better + 1) == better
    matrix.played[0, :3], matrix.n_played = (lesser + 1, better + 1, lesser), 3
    assert MatrixGame.select(matrix) == better
