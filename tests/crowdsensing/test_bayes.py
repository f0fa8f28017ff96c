"""The server that infers costs from grades."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from gtrl_agents import evaluate, make
from gtrl_baselines.crowdsensing.evidence import MAX_MENUS
from gtrl_envs import make_game
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation

ID = "gtrl/Crowdsensing-v0"
PAIR = {"n_users": 2, "n_levels": 2, "target": 3}
COSTS = [[-0.2, 0.1, 1.9], [-0.2, 0.9, 1.4]]


def test_it_halves_the_regret_of_the_best_linear_menu_for_the_worked_pair():
    """The optimum pays 0.11 and 1.41, and the best linear menu 0.46 and 1.41."""
    game = make_game(ID, **PAIR)
    result = evaluate(make("bayes", game), game, 40, options={"costs": COSTS})
    assert result["regret"].mean() < (0.46 - 0.11) / 2


def test_its_regret_in_the_default_game_is_a_fraction_of_bisections():
    game = make_game(ID)
    bayes, bisection = (evaluate(make(n, game), game, 20)["regret"] for n in ("bayes", "bisection"))
    assert bayes.mean() < 0.2 * bisection.mean()


def test_it_knows_only_the_observations_that_it_is_given():
    env, other = gym.make(ID), gym.make(ID)
    at_home, abroad = make("bayes", env), make("bayes", gym.Wrapper(other))
    obs, _ = env.reset(seed=0)
    other.reset(seed=1)
    other.simulation.seeds[0] = 0  # another pool, but the same chance for the policy
    for _ in range(20):
        action = at_home.act(obs)
        assert_equal(abroad.act(obs), action)
        obs = env.step(action)[0]
        other.step(other.action_space.high)


def test_samples_are_uniform_over_the_costs_that_explain_the_evidence():
    """A lone user who takes the one price posted may have any cost below it."""
    terms = {"n_users": 1, "n_levels": 1, "error": 0}
    game = make_game(ID, **terms)
    simulation = Simulation(Lineup.of(game).played_by([make("bayes", game, samples=32)]), 50)
    simulation.reset(list(range(50)), {"costs": [[0, 0]]})
    simulation.run(2)
    posterior = simulation.players[0].posterior
    shares = (posterior.costs[:, :, 0, 1] + 0.5) / posterior.evidence.menus[:, :1, 1]
    assert shares.max() < 1
    assert_allclose(np.quantile(shares, [0.25, 0.5, 0.75]), [0.25, 0.5, 0.75], atol=0.04)


def test_its_running_sums_stay_true_once_old_menus_are_forgotten():
    game = make_game(ID, cost_redraw=0.5, sample_fraction=0.5)
    simulation = Simulation(Lineup.of(game).played_by([make("bayes", game)]))
    simulation.reset([0])
    simulation.run(2 * MAX_MENUS)
    posterior = simulation.players[0].posterior[0]
    evidence = posterior.evidence
    assert evidence.n_menus == MAX_MENUS
    margins = evidence.menus - posterior.costs[:, :, None]
    margins[..., 0] = 0
    assert_equal(posterior.levels, margins.argmax(axis=-1))
    expected = posterior.reach[posterior.levels].sum(axis=1)
    assert_allclose(posterior.excess, expected - evidence.counts, atol=1e-9)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"price_mode": "slide"}, "price_mode='menu'"),
        ({"n_users": 1001}, "n_users up to 1,000"),
        ({"n_levels": 11}, "n_levels up to 10"),
    ],
)
def test_a_game_that_does_not_suit_is_refused(parameters, message):
    with pytest.raises(ValueError, match=message):
        make("bayes", make_game(ID, **parameters))
