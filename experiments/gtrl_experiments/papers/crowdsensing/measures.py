"""Measurements that need an episode's pool of users. Runs on one seed share that pool."""

from typing import Any, NamedTuple

import numpy as np

import gtrl_agents
from gtrl_baselines.crowdsensing import (
    Pool,
    best_linear,
    clearing_linear,
    ranked_pairs,
    single_user_optimum,
    solve,
)
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.crowdsensing.config import TICKS
from gtrl_envs.crowdsensing.game import Crowdsensing
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation
from gtrl_experiments.runs import Run

#: A price this near to x* counts as having reached it.
NEAR = 0.05
#: The share of an episode, at its end, that counts as settled.
LATE = 0.1
#: A curve has this many points, each the mean of as many rounds.
POINTS = 200


class Episode(NamedTuple):
    """One row a round."""

    prices: Floats
    rewards: Floats
    totals: Floats
    fakes: Floats


def _start(run: Run, game: Crowdsensing, policy: Any) -> Any:
    simulation = Simulation(Lineup.of(game).played_by([policy]))
    simulation.reset(derive_seeds(run.seed, 1, Purpose.EVALUATION))
    return simulation


def _pool(run: Run, game: Crowdsensing, policy: Any) -> Pool:
    pool: Pool = _start(run, game, policy).world.pool.pick(0)
    return pool


def _play(run: Run, game: Crowdsensing, policy: Any) -> Episode:
    simulation, rounds = _start(run, game, policy), []
    server, info = simulation.world.server, simulation.world.server.info
    for _ in range(game.max_cycles):
        simulation.step()
        outcome = server.reward.item(), info.total.item(), info.fakes.item()
        rounds.append((info.prices[0, 0].tolist(), *outcome))
    return Episode(*map(np.array, zip(*rounds, strict=True)))


def convergence(run: Run, game: Crowdsensing, policy: Any) -> dict[str, Any]:
    """How a server's price nears x*. Sums are per user polled."""
    return _convergence(run, game, _play(run, game, policy))


def _convergence(run: Run, game: Crowdsensing, played: Episode) -> dict[str, Any]:
    n_polled = game.config.n_polled
    goal = _play(run, game, gtrl_agents.make("linear_price", game)).prices[:, -1]
    error = np.abs(played.prices[:, -1] - goal).round(2)
    late = slice(-round(LATE * game.max_cycles), None)
    curves = {
        "step": np.arange(1, game.max_cycles + 1),
        "price": played.prices[:, -1],
        "fake_price": played.prices[:, 0],
        "price_error": error,
        "reward": played.rewards / n_polled,
        "level": played.totals / n_polled,
        "fakes": played.fakes / n_polled,
    }
    return {
        **{name: curve.reshape(POINTS, -1).mean(axis=1) for name, curve in curves.items()},
        "rounds": 1 + np.argmax(np.append(error[:-1] <= NEAR, True)),
        "intervals": goal[0] * TICKS,
        "rounds_to_rest": 1 + np.flatnonzero(np.diff(played.prices[:, -1], prepend=-1))[-1],
        "final_error": error[-1],
        "late_error": error[late].mean(),
        "late_fakes": played.fakes[late].mean() / n_polled,
    }


def ending(run: Run, game: Crowdsensing, policy: Any) -> dict[str, Any]:
    """`convergence`, and how the last menu compares with the optimum."""
    pool, played, config = _pool(run, game, policy), _play(run, game, policy), game.config
    last = pool.outcome(played.prices[-1])
    return _convergence(run, game, played) | {
        "final_regret": 1 - last.value / solve(pool).value,
        "final_total": last.total / config.wanted,
        "unfined_fakes": pool.outcome([0, *last.prices[1:]]).fakes / config.n_users,
        "optimum": solve(pool).value / config.n_users,
        "target": config.wanted / config.n_users,
    }


def theorem_2(run: Run, game: Crowdsensing, policy: Any) -> dict[str, Any]:
    """J under Theorem 2 and its rivals, and whether the paper's ranking counts a user twice."""
    pool = _pool(run, game, policy)
    linear, users = clearing_linear(pool), ranked_pairs(pool)[:, 0]
    return {
        "theorem_2": linear.value,
        "best_linear": best_linear(pool).value,
        "equal_total": solve(pool, linear.total).value,
        "optimum": solve(pool).value,
        "counted_twice": len(set(users)) < len(users),
    }


def lemma_2(run: Run, game: Crowdsensing, policy: Any) -> dict[str, Any]:
    pool = _pool(run, game, policy)
    return {"lemma_2": single_user_optimum(pool).value, "optimum": solve(pool).value}


def faking(run: Run, game: Crowdsensing, policy: Any) -> dict[str, Any]:
    """The optimum, beside the best of the menus that deter all faking."""
    pool = _pool(run, game, policy)
    wary = Pool.of_ticks(game.config.replace(fake_damage=1e6), pool.costs[0])
    best = solve(pool)
    return {
        "optimum": best.value,
        "deterring": solve(wary).value,
        "fakes": best.fakes / game.config.n_users,
    }
