"""Regret per round, against the exact optimum and against the best fixed menu."""

from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np

from gtrl_baselines.crowdsensing.hindsight import best_fixed
from gtrl_baselines.reference import Reference, Trial
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.game import Options
from gtrl_envs.crowdsensing import solver
from gtrl_envs.crowdsensing.config import MAX_COSTS, TICKS, CrowdsensingConfig
from gtrl_envs.crowdsensing.game import Crowdsensing
from gtrl_envs.crowdsensing.opponents import BestResponse
from gtrl_envs.crowdsensing.pool import Pool
from gtrl_envs.crowdsensing.rules import Market
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation
from gtrl_envs.play.strategy import Strategy

#: Python's part of a solve, however small the pool, in the solver's units of work.
_LEAST_WORK = 10**6


def reference(trial: Trial[Crowdsensing]) -> Reference:
    """The regret that `evaluate` reports, for the server or for the users."""
    return _for_server(trial) if trial.role == "server" else _for_users(trial)


def _for_server(trial: Trial[Crowdsensing]) -> Reference:
    config, value = trial.game.config, trial.episodes["value"]
    if getattr(trial.opponents.get("user"), "kind", None) is not BestResponse:
        why = "the optimum, like `value`, assumes that best_response alone plays the users"
        return Reference(notes=[f"No regret: {why}."])
    try:
        _check_work(config, len(trial.seeds), trial.options or {})
    except ValueError as error:
        return Reference(notes=[f"No regret: {error}."])
    most_rounds = MAX_COSTS // (config.n_users * (config.n_levels + 1))
    hindsight = config.drifts and config.max_cycles <= most_rounds
    mean, last, fixed = np.transpose(list(_optima(trial, hindsight)))
    metrics = {
        "optimum": mean,
        "regret": _gap(mean, value),
        "final_regret": _gap(last, trial.episodes["final_value"]),
    }
    notes = ["Regret is per round: the best menu's `value` less the posted one's, over all users."]
    if hindsight:
        metrics |= {"fixed_optimum": fixed, "fixed_regret": _gap(fixed, value)}
        notes.append(
            "The pool changes: `regret` is against a server that knows each round's costs, "
            "and `fixed_regret` against the one menu that would have done best in the episode."
        )
    elif config.drifts:
        notes.append(f"No fixed_regret: for this pool, max_cycles may be at most {most_rounds:,}.")
    penalised = config.extremes("shortfall_penalty")[1] and config.extremes("target")[1]
    if penalised and config.n_polled < config.n_users:
        notes.append(
            "Only some are polled, and a poll can fall short where all users would not. So a menu "
            "with more regret may earn more, and `optimal` can be beaten: compare returns."
        )
    if config.price_mode != "menu":
        notes.append("Linear menus may not reach the optimum; best_linear is the best of them.")
    return Reference(metrics, notes)


def _check_work(config: CrowdsensingConfig, n_episodes: int, options: Options) -> None:
    """Refuse solves that would together take more than about a minute."""
    if (costs := options.get("costs")) is not None:
        given = config.costs(costs, config.n_users)
        if not config.drifts:  # every episode has this one pool
            solver.check_work(config, Pool.of_ticks(config, given))
            return
        config = config.replace(fake_gain=max(config.fake_gain, -given.min() / TICKS))
    solver.check_work(config)
    n_rounds = config.max_cycles if config.drifts else 1
    affordable = solver.MAX_WORK // (max(solver.work(config), _LEAST_WORK) * n_rounds)
    if affordable < n_episodes:
        remedy = f"at most {affordable:,} episodes" if affordable else "a lower max_cycles"
        raise ValueError(f"{n_episodes * n_rounds:,} solves would take over a minute; use {remedy}")


def _optima(trial: Trial[Crowdsensing], hindsight: bool) -> Iterator[tuple[float, float, float]]:
    """For each episode, max J's mean and last value, and if asked the best fixed menu's mean J."""
    game = trial.game
    # Nobody's play affects the pool.
    simulation = Simulation(Lineup.of(game).played_by([Strategy.named("fixed", game, "server")]))
    for seed in trial.seeds:
        simulation.reset([seed], trial.options)
        pools, values, rounds = [], [], []
        for pool, lasted in _pools(simulation):
            pools += [pool] * hindsight
            values.append(solver.solve(pool).value)
            rounds.append(lasted)
        fixed = best_fixed(pools, rounds)[1] if hindsight else np.nan
        yield float(np.average(values, weights=rounds)), values[-1], fixed


def _pools(simulation: Simulation) -> Iterator[tuple[Pool, int]]:
    """Each pool of the episode that has just begun, and for how many rounds it lasts."""
    world = cast(Market, simulation.world)
    row, n_rounds = world[0], world.max_cycles if world.drifts else 1
    while (start := int(row.t)) < n_rounds:
        pool, revision = world.pool.pick(0), int(row.revision)
        while row.revision == revision and row.t < n_rounds:
            simulation.step()
        yield pool, int(row.t) - start


def _gap(best: Floats, value: Floats) -> Floats:
    """Averaging leaves dust, which would show the optimum a regret of ±1e-15."""
    return np.where(np.isclose(best, value, rtol=1e-10, atol=1e-9), 0.0, best - value)


def _for_users(trial: Trial[Crowdsensing]) -> Reference:
    missed = trial.replay("best_response")["return"] - trial.episodes["return"]
    note = (
        "Regret is per round and user, against best_response on the same episodes. "
        "That is the optimum unless the server reacts to reports."
    )
    regret = {"regret": missed / trial.episodes["steps"]}
    return Reference(regret, [note], partial(_best_server, trial))


def _best_server(trial: Trial[Crowdsensing]) -> str | None:
    """The solver's menu is the best against users who respond best, if all of them are polled."""
    config = trial.game.config
    polls_all = config.n_polled == config.n_users
    if getattr(trial.policy, "kind", None) is not BestResponse or not polls_all:
        return None
    try:
        _check_work(config, len(trial.seeds), trial.options or {})
    except ValueError:
        return None
    return "optimal" if config.price_mode == "menu" else None
