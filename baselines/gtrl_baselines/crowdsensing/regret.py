"""Regret against the exact optimum, per round."""

from typing import cast

import numpy as np

from gtrl_baselines.reference import Reference, Trial
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.game import Options
from gtrl_envs.crowdsensing import solver
from gtrl_envs.crowdsensing.game import Crowdsensing
from gtrl_envs.crowdsensing.opponents import BestResponse
from gtrl_envs.crowdsensing.rules import Market
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation
from gtrl_envs.play.strategy import Strategy


def reference(trial: Trial[Crowdsensing]) -> Reference:
    return _for_server(trial) if trial.role == "server" else _for_users(trial)


def best_values(game: Crowdsensing, seeds: list[int], options: Options | None = None) -> Floats:
    """max J in each round of these episodes, or in their first if the pool never changes."""
    # Nobody's play affects the pool.
    simulation = Simulation(Lineup.of(game).played_by([Strategy.named("fixed", game, "server")]))
    world = cast(Market, simulation.world)
    values = np.empty((len(seeds), _n_solves(game)))
    for episode, seed in enumerate(seeds):
        simulation.reset([seed], options)
        for t in range(values.shape[1]):
            values[episode, t] = solver.solve(world.pool.pick(0)).value
            simulation.step()
    return values


def _n_solves(game: Crowdsensing) -> int:
    return game.max_cycles if game.config.drifts else 1


def _for_server(trial: Trial[Crowdsensing]) -> Reference:
    game, config = trial.game, trial.game.config
    if getattr(trial.opponents.get("user"), "kind", None) is not BestResponse:
        return Reference(notes=["No regret: the optimum, like `value`, assumes best_response."])
    try:
        solver.check_work(config)
    except ValueError as error:
        return Reference(notes=[f"No regret: {error}."])
    affordable = solver.MAX_WORK // (solver.work(config) * _n_solves(game))
    if affordable < len(trial.seeds):
        remedy = f"at most {affordable:,} episodes" if affordable else "a lower max_cycles"
        n_solves = len(trial.seeds) * _n_solves(game)
        return Reference(
            notes=[f"No regret: {n_solves:,} solves would take over a minute; use {remedy}."]
        )
    best = best_values(game, trial.seeds, trial.options)
    metrics = {
        "optimum": best.mean(axis=1),
        "regret": _gap(best.mean(axis=1), trial.episodes["value"]),
        "final_regret": _gap(best[:, -1], trial.episodes["final_value"]),
    }
    notes = ["Regret is per round: the best menu's `value` less the posted one's, over all users."]
    if config.price_mode != "menu":
        notes.append("Linear menus may not reach the optimum; best_linear is the best of them.")
    return Reference(metrics, notes)


def _gap(best: Floats, value: Floats) -> Floats:
    """Averaging leaves dust, which would show the optimum a regret of ±1e-15."""
    return np.where(np.isclose(best, value, rtol=1e-10, atol=1e-9), 0.0, best - value)


def _for_users(trial: Trial[Crowdsensing]) -> Reference:
    missed = trial.replay("best_response")["return"] - trial.episodes["return"]
    note = (
        "Regret is per round and user, against best_response on the same episodes. "
        "That is the optimum unless the server reacts to reports."
    )
    return Reference({"regret": missed / trial.episodes["steps"]}, [note])
