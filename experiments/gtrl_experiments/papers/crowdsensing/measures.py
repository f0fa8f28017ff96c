"""Measurements that need an episode's pool of users. Runs on one seed share that pool."""

from collections.abc import Callable
from typing import cast

import numpy as np

from gtrl_baselines.crowdsensing import (
    Pool,
    clearing_linear,
    ranked_pairs,
    single_user_optimum,
    solve,
)
from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.crowdsensing.config import TICKS
from gtrl_envs.crowdsensing.game import Crowdsensing
from gtrl_envs.crowdsensing.rules import Market
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.reconfiguring import reconfigure
from gtrl_envs.play.simulation import Simulation
from gtrl_experiments.runs import Run

#: A price this near to x* counts as having reached it.
NEAR = 0.05
#: The share of an episode, at its end, that counts as late.
LATE = 0.1
#: A curve has this many points, each the mean of as many rounds.
POINTS = 100

Measures = dict[str, float | Array]


class Episode:
    """Plays the run's episode, and keeps each round's menu, and its outcome per user polled."""

    def __init__(self, run: Run, game: Crowdsensing, policy: object) -> None:
        self.simulation = Simulation(Lineup.of(game).played_by([policy]))
        self.simulation.reset(derive_seeds(run.seed, 1, Purpose.EVALUATION))
        self.world = cast(Market, self.simulation.world)
        self.menus: list[list[float]] = []
        self.outcomes: list[tuple[float, int, int]] = []

    @property
    def pool(self) -> Pool:
        return self.world.pool.pick(0)

    @property
    def goal(self) -> float:
        """x* for the users now present."""
        return float(clearing_linear(self.pool).prices[-1])

    def play(self, until: int) -> None:
        server, info = self.world.server, self.world.server.info
        while len(self.menus) < until:
            self.simulation.step()
            self.menus.append(info.prices[0, 0].tolist())
            self.outcomes.append((server.reward.item(), info.total.item(), info.fakes.item()))

    def series(self, goals: Floats | float) -> dict[str, Floats]:
        menus = np.array(self.menus)
        reward, level, fakes = np.transpose(self.outcomes) / self.world.n_polled
        return {
            "step": np.arange(1.0, len(menus) + 1),
            "price": menus[:, -1],
            "goal": np.broadcast_to(goals, len(menus)),
            "price_error": np.abs(menus[:, -1] - goals).round(2),
            "fake_price": menus[:, 0],
            "reward": reward,
            "level": level,
            "fakes": fakes,
        }


def _curves(series: dict[str, Floats]) -> Measures:
    return {name: values.reshape(POINTS, -1).mean(axis=1) for name, values in series.items()}


def _settling(episode: Episode) -> Measures:
    config, goal = episode.world.config, episode.goal
    episode.play(config.max_cycles)
    series, n_slides = episode.series(goal), config.n_users
    error, settled = series["price_error"], episode.pool.outcome(episode.menus[n_slides])
    return _curves(series) | {
        "intervals": goal * TICKS,
        "rounds": float(1 + np.argmax(np.append(error[: n_slides - 1] <= NEAR, True))),
        "error": error[n_slides],
        "total": settled.total / config.wanted,
        "target": config.wanted / config.n_users,
        "fakers": settled.fakes / config.n_users,
        "first_reward": series["reward"][: n_slides // 10].mean(),
        "settled_reward": series["reward"][n_slides:].mean(),
    }


def settling(run: Run, game: Crowdsensing, policy: object) -> Measures:
    """How a server's price nears x*, and what its menu buys after M rounds."""
    return _settling(Episode(run, game, policy))


def thrift(run: Run, game: Crowdsensing, policy: object) -> Measures:
    """`settling`, and how far that menu earns less than the best that buys the same total."""
    episode = Episode(run, game, policy)
    measures, pool = _settling(episode), episode.pool
    settled = pool.outcome(episode.menus[game.config.n_users])
    return measures | {"waste": 1 - settled.value / solve(pool, settled.total).value}


def _adapting(episode: Episode, change: Callable[[], None]) -> Measures:
    """The pool changes after a quarter of the episode."""
    n_rounds, old_goal = episode.world.max_cycles, episode.goal
    episode.play(n_rounds // 4)
    old_price = episode.menus[-1][-1]
    change()
    goals = np.where(np.arange(n_rounds) < len(episode.menus), old_goal, episode.goal)
    episode.play(n_rounds)
    series, late = episode.series(goals), slice(-round(LATE * n_rounds), None)
    last = episode.pool.outcome(episode.menus[-1])
    return _curves(series) | {
        "error": series["price_error"][late].mean(),
        "total": last.total / episode.world.config.wanted,
        "unadapted_error": abs(old_price - goals[-1]),
    }


def users_leave(run: Run, game: Crowdsensing, policy: object) -> Measures:
    episode = Episode(run, game, policy)
    quarter = episode.world.pool.present[0, ::4]
    return _adapting(episode, lambda: quarter.fill(False))


def users_join(run: Run, game: Crowdsensing, policy: object) -> Measures:
    episode = Episode(run, game, policy)
    quarter = episode.world.pool.present[0, ::4]
    quarter.fill(False)
    return _adapting(episode, lambda: quarter.fill(True))


def costs_double(run: Run, game: Crowdsensing, policy: object) -> Measures:
    """Users start with half the usual costs, and then all draw usual ones."""
    episode = Episode(run, game, policy)
    episode.simulation.reset(options={"costs": episode.pool.costs[0] / TICKS / 2})

    def redraw() -> None:
        reconfigure(episode.simulation, {"cost_redraw": 1})
        episode.play(len(episode.menus) + 1)
        reconfigure(episode.simulation, {"cost_redraw": 0})

    return _adapting(episode, redraw)


def _deterring(pool: Pool) -> float:
    """J of the best menu that admits no fake."""
    return solve(Pool.of_ticks(pool.config.replace(fake_damage=1e6), pool.costs[0])).value


def theorem_2(run: Run, game: Crowdsensing, policy: object) -> Measures:
    """J under Theorem 2 and at best, and whether the paper's ranking counts a user twice."""
    pool = Episode(run, game, policy).pool
    linear, users = clearing_linear(pool), ranked_pairs(pool)[:, 0]
    return {
        "theorem_2": linear.value,
        "equal_total": solve(pool, linear.total).value,
        "counted_twice": len(set(users)) < len(users),
    }


def lemma_2(run: Run, game: Crowdsensing, policy: object) -> Measures:
    pool = Episode(run, game, policy).pool
    return {"lemma_2": single_user_optimum(pool).value, "deterring": _deterring(pool)}


def faking(run: Run, game: Crowdsensing, policy: object) -> Measures:
    """The best of all menus, beside the best of those that deter faking."""
    pool = Episode(run, game, policy).pool
    best = solve(pool)
    return {
        "optimum": best.value,
        "deterring": _deterring(pool),
        "fakers": best.fakes / game.config.n_users,
    }
