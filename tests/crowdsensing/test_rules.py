"""The rules of a round: worked examples, the laws of chance, and every accepted setting."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from support import check_episode, draw

import gtrl_agents
import gtrl_envs
from gtrl_baselines.crowdsensing import current_pool
from gtrl_envs.crowdsensing.config import VARYING, CrowdsensingConfig

ID = "gtrl/Crowdsensing-v0"
PAIR = {"n_users": 2, "n_levels": 2, "target": 3}
COSTS = [[-0.2, 0.1, 1.9], [-0.2, 0.9, 1.4]]


def play(n_worlds, prices, actions, costs=None, **parameters):
    """One round in many worlds: observations, rewards and the server's infos."""
    batch = gtrl_envs.make_batch(ID, n_worlds, **parameters)
    batch.reset(seed=0, options={"costs": costs})
    batch.step({"server": np.tile(batch.game.action_for(prices), (n_worlds, 1, 1))})
    obs, rewards, *_, info = batch.step({"user": np.tile(actions, (n_worlds, 1))})
    return obs, rewards, {key: rows[:, 0] for key, rows in info["server"].items()}


def test_worth_prices_and_payments_of_a_linear_menu():
    env = gym.make(ID, price_mode="linear")
    assert_allclose(env.unwrapped.game.config.worth, [0.05, 1, 2, 2.95])
    assert env.action_space == gym.spaces.Discrete(296)
    env.reset(seed=0)
    info = env.step(225)[4]
    assert_equal(info["prices"], [-1, 0.30, 1.30, 2.25])
    assert_allclose(info["payments"], [-1.0695, 0.3206, 1.2989, 2.3001], atol=5e-5)


@pytest.mark.parametrize(
    ("prices", "total", "fakes", "value"),
    [
        ([-1, 0.46, 1.41], 3, 0, 1.08),
        ([-1, 0.11, 1.41], 3, 0, 1.43),
        ([0, 0.11, 1.41], 0, 2, -4.9),
        ([-1, 0.10, 1.40], 0, 0, -3),
    ],
)
def test_the_worked_pair_earns_its_value_on_average(prices, total, fakes, value):
    batch = gtrl_envs.make_batch(ID, 4000, control="server", **PAIR)
    batch.reset(seed=0, options={"costs": COSTS})
    outcome = current_pool(batch).outcome(prices)
    assert outcome[1:] == (pytest.approx(value), total, fakes)
    _, rewards, *_, info = batch.step({"server": [[batch.game.action_for(prices)]] * 4000})
    assert_equal(info["server"]["total"], total)
    assert_equal(info["server"]["fakes"], fakes)
    earned = rewards["server"]
    assert earned.mean() == pytest.approx(value, abs=1e-9 + 4 * earned.std() / 4000**0.5)


def test_grades_follow_the_confusion_matrix_and_pay_the_posted_price():
    prices, config = [-1.5, 0.4, 1.2, 2.5], CrowdsensingConfig(error=0.3)
    costs = [[-0.1, 0.2, 0.3, 0.4]]
    for level in range(4):
        _, rewards, info = play(5000, prices, [1 + level], costs, n_users=1, error=0.3)
        assert_allclose(info["counts"].mean(axis=0), config.confusion[level], atol=0.025)
        assert_allclose(config.confusion @ info["payments"][0], prices)
        pay = (info["counts"] * info["payments"]).sum(axis=1)
        assert_allclose(rewards["user"][:, 0], pay - costs[0][level])


def test_the_servers_reward_and_observation():
    terms = {"shortfall_penalty": 2.0, "fake_damage": 3.0, "target": 9.5}
    obs, rewards, info = play(50, [0, 0.5, 1, 2], [0, 1, 1, 2, 4], n_users=5, **terms)
    graded, paid = info["counts"] @ np.arange(4), (info["counts"] * info["payments"]).sum(axis=1)
    assert_allclose(rewards["server"][:, 0], graded - paid - 2 * (9.5 - 4) - 3 * 2)
    assert_equal(rewards["user"][:, 0], 0)
    expected = [info["prices"], np.full(50, 0.2), info["counts"] / 5, graded / 15, np.zeros(50)]
    assert_allclose(obs["server"][:, 0], np.column_stack(expected), atol=1e-6)


def test_only_polled_users_report_and_the_target_shrinks_with_the_poll():
    _, rewards, info = play(
        3000, [-2, 0, 0, 0], [2] * 10, n_users=10, sample_fraction=0.25, error=0
    )
    assert_equal(info["counts"], [[0, 3, 0, 0]] * 3000)  # 2.5 rounds up
    assert_allclose(rewards["server"], 3 - (15 * 3 / 10 - 3))
    assert_allclose((rewards["user"] != 0).mean(axis=0), 0.3, atol=0.035)


@pytest.mark.parametrize(
    ("fraction", "n_users", "n"), [(0.01, 20, 1), (0.1, 1000, 100), (0.35, 10, 4), (0.145, 100, 15)]
)
def test_how_many_are_polled(fraction, n_users, n):
    assert CrowdsensingConfig(sample_fraction=fraction, n_users=n_users).n_polled == n


def test_the_papers_server_polls_one_random_user_and_earns_the_grade_less_the_pay():
    _, rewards, info = play(2000, [-2, 0, 0, 2], [4] * 4, preset="paper", n_users=4, error=0)
    assert_equal(info["counts"], [[0, 0, 0, 1]] * 2000)
    assert_allclose(rewards["server"], 3 - 2)
    assert_allclose((rewards["user"] != 0).mean(axis=0), 0.25, atol=0.035)
    _, rewards, _ = play(1, [0, 0, 0, 0], [1] * 4, preset="paper", n_users=4, error=0)
    assert_equal(rewards["server"], 0)  # neither the fake nor the shortfall costs anything


def test_every_price_on_the_grid_can_be_posted():
    batch = gtrl_envs.make_batch(ID, 301, control="server")
    menus = np.minimum(np.arange(301)[:, None] + [-200, 0, 0, 0], [100, 100, 200, 295]) / 100
    batch.reset(seed=0)
    obs, *_, info = batch.step({"server": [[batch.game.action_for(menu)] for menu in menus]})
    assert_equal(info["server"]["prices"][:, 0], menus)
    assert_equal(batch.game.action_for(obs["server"][-1, 0, :4]), 1)


def test_sliding_starts_from_zero_and_stops_at_both_ends():
    env = gym.make(ID, price_mode="slide", tabular=True)
    assert (env.observation_space.n, env.action_space.n) == (296, 2)
    assert env.reset(seed=0)[0] == 0
    states = [env.step(move)[0] for move in [0] + [1] * 297 + [0]]
    assert states == [0, *range(1, 296), 295, 295, 294]


@pytest.mark.parametrize(("law", "deviation"), [("uniform", 0.866), ("gaussian", 0.802)])
def test_costs(law, deviation):
    env = gym.make(ID, n_users=20_000, cost_distribution=law, fake_gain=1.5)
    env.reset(seed=0)
    costs = current_pool(env).costs[0] / 100
    assert (np.diff(costs) >= 0).all()
    assert (costs[:, 0].min(), costs[:, 0].max(), costs.max()) == (-1.5, 0, 3)
    assert_allclose([costs[:, 1:].mean(), costs[:, 1:].std()], [1.5, deviation], atol=0.012)


def test_costs_drift_and_users_come_and_go():
    batch = gtrl_envs.make_batch(ID, 1, control="user", n_users=5000, cost_redraw=0.2, churn=0.3)
    seen = [batch.reset(seed=0)[0]["user"][0]]
    for _ in range(2):
        obs, rewards, *_, info = batch.step({"user": np.full((1, 5000), 4)})
        assert_equal(rewards["user"][0, seen[-1][:, 8] == 0], 0)
        seen.append(obs["user"][0])
        assert_equal(info["user"]["action_mask"][0, :, 1:].T, [seen[-1][:, 8]] * 4)
    redrawn = (seen[0][:, 4:8] != seen[1][:, 4:8]).any(axis=1)
    assert redrawn.mean() == pytest.approx(0.2, abs=0.02)
    assert_allclose([rows[:, 8].mean() for rows in seen], [1, 0.7, 0.7**2 + 0.3**2], atol=0.025)
    assert_equal(batch.state()[0, :20_000], seen[-1][:, 4:8].ravel())


def test_on_one_seed_all_play_meets_the_same_costs_and_polls():
    def conditions(seed, **players):
        drifting = {"sample_fraction": 0.4, "cost_redraw": 0.1, "churn": 0.1, "max_cycles": 5}
        env, rng = gym.make(ID, **drifting, **players), np.random.default_rng(seed)
        env.reset(seed=3)
        states = []
        for _ in range(15):
            if env.step(draw(env.action_space, rng))[3]:
                env.reset()
            states.append(env.unwrapped.state()[:100])
        return states

    first = conditions(0)
    assert_equal(conditions(1, opponent="random", price_mode="slide"), first)
    assert_equal(conditions(2, control="user"), first)


def edged(low, high):
    return st.sampled_from([low, high]) | st.floats(low, high)


@st.composite
def settings(draw):
    ranges = {
        "n_users": st.integers(1, 12),
        "n_levels": st.integers(1, 6) | st.just(100),
        "error": edged(0, np.nextafter(0.5, 0)),
        "sample_fraction": edged(1e-300, 1),
        "cost_distribution": st.sampled_from(["uniform", "gaussian"]),
        "fake_gain": edged(0, 2),
        "shortfall_penalty": edged(0, 1e6),
        "fake_damage": edged(0, 1e6),
        "cost_redraw": edged(0, 1),
        "churn": edged(0, np.nextafter(1, 0)),
        "price_mode": st.sampled_from(["menu", "linear", "slide"]),
        "max_cycles": st.integers(1, 5),
    }
    parameters, share = draw(st.fixed_dictionaries(ranges)), draw(st.none() | edged(0, 1))
    most = parameters["n_users"] * parameters["n_levels"] * (1 - 1e-12)
    parameters["target"] = share and share * most
    if parameters["target"] == 0:
        del parameters["shortfall_penalty"]
    if draw(st.booleans()):
        del parameters["sample_fraction"]
        parameters["poll_size"] = draw(st.integers(1, parameters["n_users"]))
    varied = draw(st.sets(st.sampled_from(VARYING))) & parameters.keys()
    if parameters["target"] is None or parameters["target"] == 0:
        varied -= {"target"}
    tops = {name: parameters.pop(name) for name in sorted(varied)}
    return {**parameters, "vary": {name: (top * 0.75, top) for name, top in tops.items()}}


@given(settings(), st.sampled_from(["spa", "bisection", "best_linear", "bayes"]))
def test_servers_post_a_price_in_range_in_every_accepted_setting(parameters, name):
    if name == "bayes" and parameters["n_levels"] == 100:
        name = "spa"
    elif name == "bayes":
        parameters["price_mode"] = "menu"
    game = gtrl_envs.make_game(ID, **parameters)
    result = gtrl_agents.evaluate(gtrl_agents.make(name, game), game, 2, regret=False)
    assert np.isfinite(result["return"]).all()
    assert np.all((result["price"] >= 0) & (result["price"] <= game.config.worth[-1] + 1e-9))


@given(settings(), st.sampled_from([None, "server", "user"]))
def test_every_accepted_setting_works(parameters, control):
    env = pettingzoo.make("parallel", ID, control=control, render_mode="rgb_array", **parameters)
    check_episode(env, 0, 12)
    assert env.render().std() > 0


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"error": 0.5}, "error"),
        ({"target": 60.5}, "target must be at most n_levels × n_users = 60"),
        ({"sample_fraction": 0}, "sample_fraction"),
        ({"churn": 1}, "churn"),
        ({"poll_size": 21}, "poll_size must be at most n_users = 20"),
        ({"preset": "paper", "sample_fraction": 0.1}, "no effect unless poll_size=None"),
        ({"target": 0, "shortfall_penalty": 2}, "shortfall_penalty has no effect"),
        ({"vary": {"target": (10, 61)}}, "target must be at most"),
        ({"vary": {"error": (0, 0.2)}}, "can vary"),
        ({"n_users": 10**6, "n_levels": 20}, r"n_users × \(n_levels \+ 1\)"),
        ({"tabular": True}, "price_mode='slide'"),
        ({"tabular": True, "control": "user_0", "n_levels": 30}, "states"),
    ],
)
def test_what_cannot_work_is_refused(parameters, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, **parameters)


@pytest.mark.parametrize("costs", [COSTS[:1], [[0.1, 1, 1]] * 2, [[0, np.nan, 1]] * 2, "cheap"])
def test_bad_costs_are_named_and_leave_the_episode_alone(costs):
    env = gym.make(ID, **PAIR).unwrapped
    env.reset(options={"costs": COSTS})
    with pytest.raises(ValueError, match="costs must be"):
        env.reset(options={"costs": costs})
    assert_allclose(env.state()[:6], np.ravel(COSTS))
    env.reset(seed=0)
    assert not np.allclose(env.state()[:6], np.ravel(COSTS))
