"""The solvers, lemmas and theorems, against brute force in NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_equal

import gtrl_agents
import gtrl_envs
from gtrl_baselines.crowdsensing import (
    Outcome,
    Pool,
    best_linear,
    clearing_linear,
    price_interval,
    ranked_pairs,
    single_user_optimum,
    solve,
)
from gtrl_baselines.crowdsensing.hindsight import best_fixed
from gtrl_envs.crowdsensing import solver
from gtrl_envs.crowdsensing.config import CrowdsensingConfig as Config

PAIR = Pool.of(Config(n_users=2, n_levels=2, target=3), [[-0.2, 0.1, 1.9], [-0.2, 0.9, 1.4]])


def random_pool(seed, n_levels, n_users=None, **fixed):
    """Coarse costs make ties common."""
    rng = np.random.default_rng(seed)
    n_users = n_users or int(rng.integers(1, 6))
    terms = {
        "error": rng.choice([0, 0.1, 0.33]),
        "target": rng.integers(2 * n_levels * n_users + 1) / 2,
        "shortfall_penalty": rng.choice([0, 0.3, 1, 5]),
        "fake_damage": rng.choice([0, 0.2, 1]),
    }
    config = Config(n_users=n_users, n_levels=n_levels, **terms | fixed)
    honest = np.sort(rng.uniform(0, n_levels, (n_users, n_levels)))
    costs = np.column_stack([-rng.uniform(0, rng.choice([0.5, 2]), n_users), honest])
    return Pool.of(config, costs.round(rng.integers(1, 3)))


def brute_force(pool, menus):
    """J, T and each user's action, for every menu of ticks."""
    config, actions = pool.config, []
    value, total = np.zeros(len(menus)), np.zeros(len(menus), int)
    for costs in pool.costs[0]:
        action = np.pad(menus - costs, ((0, 0), (1, 0))).argmax(axis=1)
        level = np.maximum(action - 1, 0)
        profit = config.worth[level] - menus[np.arange(len(menus)), level] / 100
        value += (action > 0) * profit - config.fake_damage * (action == 1)
        total += level
        actions.append(action)
    value -= config.shortfall_penalty * np.maximum(config.wanted - total, 0)
    return value, total, np.array(actions)


def all_menus(low, high):
    axes = np.meshgrid(*map(np.arange, low, high + 1), indexing="ij")
    return np.stack(axes, axis=-1, dtype=np.int16).reshape(-1, len(low))


def assert_first_best(outcome, menus, value):
    assert outcome.value == pytest.approx(value.max())
    assert_equal(outcome.prices, menus[np.argmax(value > value.max() - 1e-9)] / 100)


def test_the_worked_pair():
    linear, best = clearing_linear(PAIR), solve(PAIR)
    assert_equal(linear.prices, [-1, 0.46, 1.41])
    assert_equal(best.prices, [-2, 0.11, 1.41])  # any fine that deters will do, so the lowest
    assert (linear.value, best.value) == pytest.approx((1.08, 1.43))
    assert (linear.total, best.total) == (3, 3)


@pytest.mark.parametrize(("n_levels", "seeds"), [(1, range(60)), (2, range(3))])
def test_the_optimum_over_every_menu(n_levels, seeds):
    for seed in seeds:
        pool = random_pool(seed, n_levels, 3 if n_levels == 2 else None, fake_damage=seed % 3 / 5)
        menus = all_menus(pool.floors, pool.ceilings)
        assert_first_best(solve(pool), menus, brute_force(pool, menus)[0])


@pytest.mark.parametrize(("n_levels", "seeds"), [(2, range(40)), (3, range(1))])
def test_the_optimum_where_fakes_never_pay_and_at_a_given_total(n_levels, seeds):
    for seed in seeds:
        pool = random_pool(seed, n_levels, fake_damage=2.2)
        menus = all_menus(pool.floors, np.array([-200, *pool.ceilings[1:]]))
        value, total, _ = brute_force(pool, menus)
        assert_first_best(solve(pool), menus, value)
        equal = total == total[len(total) // 3]
        assert_first_best(solve(pool, total[equal][0]), menus[equal], value[equal])


@pytest.mark.parametrize(("n_levels", "seeds"), [(1, range(30)), (2, range(6))])
def test_the_best_fixed_menu_for_several_pools(n_levels, seeds):
    for seed in seeds:
        everyone = random_pool(seed, n_levels, 7, fake_damage=seed % 3 / 5 if n_levels == 1 else 3)
        config = everyone.config.replace(target=everyone.target / 3)
        pools = [Pool.of_ticks(config, part) for part in np.split(everyone.costs[0], [3, 3])]
        fine = everyone.ceilings[0] if n_levels == 1 else -200
        menus = all_menus(everyone.floors, np.array([fine, *everyone.ceilings[1:]]))
        value = np.average([brute_force(pool, menus)[0] for pool in pools], 0, [5, 1, 2])
        prices, best = best_fixed(pools, [5, 1, 2])
        assert_first_best(Outcome(prices, best, 0, 0), menus, value)


def test_a_search_in_many_calls_finds_the_same_menu(monkeypatch):
    pool = random_pool(0, 2, fake_damage=0)
    whole = solve(pool)
    solver._solve.cache_clear()
    monkeypatch.setattr(solver, "_WORK_A_CALL", 1)
    assert_equal(solve(pool), whole)


def test_an_empty_pool_and_a_total_out_of_reach():
    assert solve(Pool.of(PAIR.config, np.zeros((0, 3)))).value == -3
    with pytest.raises(ValueError, match="no menu buys a total of exactly 5"):
        solve(PAIR, total=5)


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_linear_menus(seed, n_levels):
    pool = random_pool(seed, n_levels)
    worth = pool.config.worth
    tops = np.arange(pool.ceilings[-1] + 1)[:, None]
    menus = np.floor(tops - 100 * (worth[-1] - worth) + 1e-9).clip(0).astype(int)
    menus[:, 0] = -100
    value, total, _ = brute_force(pool, menus)
    assert_first_best(best_linear(pool), menus, value)
    meeting = menus[total >= pool.target]
    assert_equal(clearing_linear(pool).prices, (meeting[0] if len(meeting) else menus[-1]) / 100)


@given(st.integers(0, 10**6), st.integers(0, 3), st.integers(1, 3))
def test_lemma_1_and_theorem_1(seed, level, n):
    pool = random_pool(seed, 3)
    others = np.random.default_rng(seed).integers(pool.floors, pool.ceilings // 2) // 10 * 10
    low, high = others.copy(), others.copy()
    low[level], high[level] = pool.floors[level], pool.ceilings[level]
    menus = all_menus(low, high)
    enough = menus[(brute_force(pool, menus)[2] == 1 + level).sum(axis=0) >= n, level] / 100
    expected = (enough[0], enough[-1]) if len(enough) else None
    assert price_interval(pool, others / 100, level, n) == expected


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_lemma_2(seed, n_levels):
    pool = random_pool(seed, n_levels, 1, target=0, fake_damage=2.2)
    assert single_user_optimum(pool).value == pytest.approx(solve(pool).value)


def test_the_papers_ranking_can_count_a_user_twice():
    assert_equal(ranked_pairs(PAIR), [[0, 1], [1, 2]])
    cheap = Pool.of(PAIR.config, [[0, 0.1, 0.2], [0, 0.9, 1.9]])
    assert_equal(ranked_pairs(cheap), [[0, 2], [0, 1]])


def test_a_problem_too_large_is_refused_with_its_size_and_the_alternative():
    game = gtrl_envs.make_game("crowdsensing", n_levels=5)
    message = r"n_levels=5 and n_users=20 takes about 10\^12.* best_linear"
    with pytest.raises(ValueError, match=message):
        gtrl_agents.make("optimal", game)
    with pytest.raises(ValueError, match=message):
        solve(Pool.of(game.config, np.zeros((20, 6))))


def test_bad_arguments_are_named():
    for call, name in [
        (lambda: PAIR.outcome([0, 0, 1.96]), "prices"),
        (lambda: PAIR.linear_menu(-0.01), "price"),
        (lambda: price_interval(PAIR, [0, 0, 0], 3), "level"),
        (lambda: single_user_optimum(PAIR), "one user"),
        (lambda: solve(PAIR, -1), "total"),
        (lambda: solve(PAIR, 2.5), "total"),
        (lambda: Pool.of(Config(vary={"target": (1, 2)}), [[0] * 4]), "do not vary"),
        (lambda: Pool.of(PAIR.config, [0, 1, 2]), "costs"),
    ]:
        with pytest.raises(ValueError, match=name):
            call()
