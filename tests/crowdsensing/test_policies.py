"""Servers, learning users, and regret."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from gtrl_agents import evaluate, make, train
from gtrl_baselines.crowdsensing import best_linear, clearing_linear, current_pool, solve
from gtrl_baselines.crowdsensing.hindsight import best_fixed
from gtrl_envs import Mixture, make_game
from gtrl_envs.core.streams import Purpose, derive_seeds

ID = "gtrl/Crowdsensing-v0"
PAIR = {"n_users": 2, "n_levels": 2, "target": 3, "error": 0}
COSTS = [[-0.2, 0.1, 1.9], [-0.2, 0.9, 1.4]]


def posted(name, game, costs=None, **parameters):
    """The menus of one episode."""
    env = gym.make(ID, **game)
    agent = make(name, env, **parameters)
    obs, _ = env.reset(seed=0, options={"costs": costs})
    menus = []
    for _ in range(env.unwrapped.max_cycles):
        obs, *_, info = env.step(agent.act(obs))
        menus.append(info["prices"])
    return np.array(menus)


@pytest.mark.parametrize("mode", ["menu", "linear"])
@pytest.mark.parametrize("max_cycles", [200, 201])
def test_spa_climbs_alternates_and_returns_the_clearing_price(mode, max_cycles):
    tops = posted("spa", {**PAIR, "price_mode": mode, "max_cycles": max_cycles}, COSTS)[:, -1]
    assert_equal(tops[:142], np.arange(142) / 100)
    assert_equal(tops[141:199], [1.41, 1.40] * 29)
    assert tops[-1] == 1.41


def test_spas_start_step_and_rounds():
    menus = posted("spa", {**PAIR, "max_cycles": 8}, COSTS, start=1.9, step=0.25, rounds=4)
    assert_equal(menus[:, -1], [1.9, 1.65, 1.4, 1.65, 1.65, 1.65, 1.65, 1.65])


@pytest.mark.parametrize("reading", ["all_prices", "cumulative"])
def test_spas_other_readings_drive_the_price_to_the_ceiling(reading):
    assert_equal(posted("spa", {**PAIR, "max_cycles": 220}, COSTS, reading=reading)[200:219, -1], 2)


def test_spa_stays_in_range_when_the_target_is_out_of_reach_or_nil():
    dear = [[0, 2, 2]] * 2
    assert posted("spa", {**PAIR, "max_cycles": 30}, dear, step=0.3)[-9:, -1].tolist() == [2] * 9
    assert not posted("spa", {**PAIR, "target": 0, "max_cycles": 9})[:, -1].any()


def test_spa_raises_the_fine_until_nobody_fakes():
    costs = [[-1.25, 2, 2], [-2, 2, 2]]
    fines = posted("spa", {**PAIR, "max_cycles": 120}, costs)[:, 0]
    assert_equal(fines, np.maximum(-100 - np.arange(120), -200) / 100)
    assert posted("spa", {**PAIR, "max_cycles": 120}, costs[:1] * 2)[-1, 0] == -1.25


def test_the_papers_spa_slides_m_times_and_then_holds_its_price():
    alike = {"preset": "paper", "n_users": 50, "n_levels": 1, "error": 0, "target": 50}
    tops = posted("spa", {**alike, "max_cycles": 200}, [[0, 0.2]] * 50)[:, -1]
    assert_equal(tops[:22], np.arange(22) / 100)
    assert_equal(tops[22:50], [0.2, 0.21] * 14)
    assert_equal(tops[50:], 0.21)
    once = posted("spa", {**alike, "max_cycles": 200}, [[0, 0.2]] * 50, schedule="once")[:, -1]
    assert_equal(once[150:154], [0.2, 0.21] * 2)


def test_spa_slides_again_once_users_have_left():
    env = gym.make(ID, n_users=4, n_levels=1, error=0, target=2).unwrapped
    agent = make("spa", env, schedule="repeated", rounds=20)
    obs, _ = env.reset(seed=0, options={"costs": [[0, 0.05], [0, 0.1], [0, 0.15], [0, 0.2]]})
    tops = []
    for t in range(120):
        if t == 39:
            env.simulation.world.pool.present[0, 0] = False
        obs, *_, info = env.step(agent.act(obs))
        tops.append(info["prices"][-1])
    assert set(tops[20:61]) == {0.11}  # the stage from 40 to 60 buys 1 of the 2 levels wanted
    assert_equal(tops[61:66], [0.12, 0.13, 0.14, 0.15, 0.16])
    assert set(tops[80:]) == {0.16}


def test_forgetting_helps_spa_when_costs_drift():
    game = make_game(ID, cost_redraw=0.002, max_cycles=4000)
    stubborn, forgetful = (
        evaluate(make("spa", game, forgetting=share), game, 20, regret=False)["value"]
        for share in (1.0, 0.5)
    )
    assert (forgetful > stubborn).mean() > 0.8


def test_spa_ends_within_five_percent_of_the_optimum_on_the_large_preset():
    game = make_game(ID, preset="large")
    result = evaluate(make("spa", game), game, 20)
    assert 0 < (result["final_regret"] / result["optimum"]).mean() < 0.05


@pytest.mark.parametrize(("mode", "rounds"), [("menu", 8), ("linear", 8), ("slide", 250)])
def test_bisection_finds_the_clearing_price(mode, rounds):
    tops = posted("bisection", {**PAIR, "price_mode": mode, "max_cycles": rounds + 2}, COSTS)[:, -1]
    assert set(tops[rounds:]) == ({1.41, 1.42} if mode == "slide" else {1.41})


@pytest.mark.parametrize(
    ("name", "solver"),
    [("optimal", solve), ("linear_price", clearing_linear), ("best_linear", best_linear)],
)
def test_informed_servers_follow_a_drifting_pool(name, solver):
    env = gym.make(ID, preset="small", cost_redraw=0.1, churn=0.1, max_cycles=15)
    agent = make(name, env)
    for seed in range(2):
        obs, _ = env.reset(seed=seed)
        for _ in range(15):
            expected = solver(current_pool(env)).prices
            obs, *_, info = env.step(agent.act(obs))
            assert_equal(info["prices"], expected)


def test_fixed_menus():
    short = {"max_cycles": 2}
    assert_equal(posted("fixed", short, prices=[0.5, 0, 2, 1]), [[0.5, 0, 2, 1]] * 2)
    assert_equal(posted("fixed", short, prices=2.25)[1], [-1, 0.3, 1.3, 2.25])
    assert posted("fixed", {**short, "price_mode": "linear"})[1, -1] == 1.47


@pytest.mark.parametrize(
    ("name", "game", "parameters", "message"),
    [
        ("q_learning", {}, {}, "price_mode='slide'"),
        ("optimal", {"price_mode": "linear"}, {}, "price_mode='menu'.*best_linear"),
        ("fixed", {"price_mode": "slide"}, {"prices": [0, 0, 0, 0]}, "price_mode='menu'"),
        ("fixed", {}, {"prices": [0, 0, 0]}, "prices"),
        ("fixed", {}, {"prices": 3}, r"prices must be a number in \[0, 2.95\]"),
        ("spa", {}, {"start": 3}, "start"),
        ("spa", {"price_mode": "slide"}, {"step": 0.02}, "step"),
    ],
)
def test_a_policy_that_does_not_suit_says_what_to_set(name, game, parameters, message):
    with pytest.raises(ValueError, match=message):
        make(name, make_game(ID, **game), **parameters)


@pytest.mark.parametrize("drift", [{}, {"cost_redraw": 0.2, "churn": 0.2}])
def test_regret_is_zero_for_the_optimum_and_simulation_agrees_with_value(drift):
    game = make_game(ID, preset="small", max_cycles=40, **drift)
    best, *others = (
        evaluate(make(n, game), game, 20) for n in ("optimal", "best_linear", "random")
    )
    assert not np.any([best["regret"], best["final_regret"]])
    assert 0 < others[0]["regret"].mean() < others[1]["regret"].mean()
    for result in (best, *others):
        assert_equal(result["optimum"], best["optimum"])
        assert result["regret"].min() >= 0
        assert result["return"].mean() / 40 == pytest.approx(result["value"].mean(), abs=0.1)


def test_the_best_fixed_menu_has_no_regret_against_itself_but_has_against_a_clairvoyant():
    parameters = {"preset": "small", "cost_redraw": 1, "max_cycles": 30}
    env, pools = gym.make(ID, **parameters), []
    env.reset(seed=derive_seeds(0, 1, Purpose.EVALUATION)[0])
    for _ in range(30):
        pools.append(current_pool(env))
        env.step(env.action_space.low)
    prices, value = best_fixed(pools, [1] * 30)
    fixed, optimal = (
        evaluate(policy, env, 1)
        for policy in (make("fixed", env, prices=prices), make("optimal", env))
    )
    assert_allclose([fixed["value"], fixed["fixed_optimum"]], value)
    assert fixed["fixed_regret"] == 0 < fixed["regret"]
    assert_allclose(optimal["fixed_regret"], -fixed["regret"])
    assert "fixed_regret" not in evaluate(make("spa", ID), make_game(ID, max_cycles=2), 1).episodes


def test_regret_is_for_the_costs_that_were_given():
    game = make_game(ID, **PAIR, max_cycles=3)
    result = evaluate(make("linear_price", game), game, 2, options={"costs": COSTS})
    assert_allclose(result["optimum"], 3 - 0.11 - 1.41)
    assert_allclose(result["regret"], 0.41 - 0.11)


@pytest.mark.parametrize("drift", [0, 0.5])
def test_given_costs_count_toward_the_solvers_limit(drift):
    """Users who gain 2 by faking make a hundred fines worth trying."""
    game = make_game(ID, n_levels=4, cost_redraw=drift, max_cycles=2)
    costs = [[-2, 0, 0, 0, 0]] * 20
    result = evaluate(make("fixed", game), game, 1, options={"costs": costs})
    assert "best_linear" in result.notes[0]


@pytest.mark.parametrize("users", [Mixture(["best_response", "random"]), {"user_3": "random"}])
def test_a_server_has_no_regret_if_any_user_may_play_otherwise(users):
    game = make_game(ID, preset="small", max_cycles=2)
    result = evaluate(make("optimal", game), game, 4, opponent=users)
    assert "regret" not in result.episodes
    assert "best_response alone" in result.notes[0]


def test_users_regret_meets_the_same_draws_of_a_mixed_server():
    game, servers = make_game(ID, **PAIR, max_cycles=5), Mixture(["random", "linear_price"])
    best, careless = (
        evaluate(
            make(name, game, control="user"), game, 20, opponent=servers, options={"costs": COSTS}
        )
        for name in ("best_response", "random")
    )
    assert not best["regret"].any()
    assert_allclose(careless["regret"], (best["return"] - careless["return"]) / 5)


def test_regret_has_one_reference_in_every_price_mode():
    games = [make_game(ID, preset="small", price_mode=mode) for mode in ("menu", "linear")]
    assert_allclose(*[evaluate(make("linear_price", game), game, 5)["regret"] for game in games])


@pytest.mark.parametrize(
    ("game", "opponent", "note"),
    [
        ({"n_levels": 6, "max_cycles": 2}, None, "best_linear"),
        ({"n_levels": 4, "churn": 0.1}, None, "a lower max_cycles"),
        ({"n_levels": 4, "max_cycles": 2}, None, "at most 34 episodes"),
        ({"n_levels": 1, "churn": 0.1, "max_cycles": 2500}, None, "at most 40 episodes"),
        ({"max_cycles": 2}, "random", "best_response"),
    ],
)
def test_missing_regret_is_explained(game, opponent, note):
    game = make_game(ID, **game)
    result = evaluate(make("linear_price", game), game, 50, opponent=opponent)
    assert "regret" not in result.episodes
    assert note in result.notes[0]


def test_the_server_learns_to_slide_up():
    game = make_game(ID, price_mode="slide")
    agent = make("q_learning", game)
    train(agent, game)
    scores = [evaluate(p, game, 20, regret=False)["value"] for p in (agent, make("random", game))]
    assert scores[0].mean() > scores[1].mean() + 10


def test_users_learn_to_respond_well():
    game = make_game(ID)
    agent = make("q_learning", game, control="user")
    before = evaluate(agent, game, 10, opponent="random")["regret"].mean()
    train(agent, game, 20_000, opponent="random")
    assert abs(evaluate(agent, game, 10, opponent="random")["regret"].mean()) < 0.05 * before
