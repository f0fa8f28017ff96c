"""How far a user falls short of the exact solutions: its regret, and who exploits it best."""

from functools import partial
from typing import cast

import numpy as np

from gtrl_agents.agent import Agent, make
from gtrl_agents.learners import tables, tabular
from gtrl_agents.learners.anti_jamming.minimax_q import MinimaxQ
from gtrl_baselines.anti_jamming import model, solvers
from gtrl_baselines.anti_jamming.model import Intractable
from gtrl_baselines.anti_jamming.policies import Optimal, OptimalParams, Solved, modelled_name
from gtrl_baselines.reference import Reference, Trial
from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.anti_jamming.game import AntiJamming
from gtrl_envs.anti_jamming.opponents import Fixed
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.player import Random
from gtrl_envs.play.strategy import Strategy


def frozen_policy(config: AntiJammingConfig, learner: Strategy, run: int = 0) -> Floats:
    """How one run of a table plays free slots: `(jammer's actions or 1, states, actions)`."""
    params = cast(tabular.TabularParams, learner.params)
    n_states, n_actions = model.sizes(config)
    n_seen = 1 if config.observation == "own" else solvers.count_jammer_actions(config)
    n_own = 1 if config.observation == "paper" else n_states
    model.check_entries("the user's policy", n_seen * n_states * n_actions)
    n_rows = n_seen * n_own
    q = np.full((n_rows, n_actions), params.initial_q)
    for state, values in tables.as_dict(learner.memory, run, 0).items():
        if state >= n_rows:  # β is the leading digit, so free slots fill the table's second half
            q[state - n_rows] = values
    best = q == q.max(axis=1, keepdims=True)
    if params.tie_break != "random":
        best &= best.cumsum(axis=1) == (best.sum(1)[:, None] if params.tie_break == "last" else 1)
    greedy = best / best.sum(axis=1, keepdims=True)
    policy = (1 - params.test_epsilon) * greedy + params.test_epsilon / n_actions
    return np.broadcast_to(policy.reshape(n_seen, n_own, -1), (n_seen, n_states, n_actions))


def _known_policy(trial: Trial[AntiJamming], run: int) -> Floats | None:
    """The user's policy in the form that `guarantee` takes, if it can be read."""
    config, user = trial.game.config, trial.policy
    if not isinstance(user, Strategy) or user.online:
        return None
    if issubclass(user.kind, tabular.Tabular):
        return frozen_policy(config, user, run)
    if issubclass(user.kind, MinimaxQ):
        return user.memory.rows()["policy"][run : run + 1]
    if issubclass(user.kind, Solved):
        return user.kind.policy(config, user.params, trial.opponents.get("jammer"))
    scripted = {Fixed: model.fixed_user, Random: model.random_user}
    return scripted[user.kind](config) if user.kind in scripted else None


def _exploitability(trial: Trial[AntiJamming]) -> Reference:
    config, n_episodes = trial.game.config, len(trial.episodes["return"])
    user = trial.policy
    runs = user.runs if isinstance(user, Strategy) and user.learns else 1
    floors = []
    for run in range(min(runs, n_episodes)):
        if (policy := _known_policy(trial, run)) is None:
            return Reference(notes=["No exploitability: it needs a built-in user that is frozen."])
        level = solvers.minimax(config).value
        floors.append(solvers.guarantee(config, policy))
    shortfall = np.maximum(level - np.array(floors), 0).round(9)
    note = f"Exploitability is per free slot, below the minimax value of {level:.6f}."
    return Reference({"exploitability": np.resize(shortfall, n_episodes)}, [note])


def _regret(trial: Trial[AntiJamming]) -> Reference:
    if (jammer := modelled_name(trial.opponents.get("jammer"))) is None:
        known = ", ".join(solvers.MODELLED)
        notes = [f"No regret: the solver models only these jammers, and no mixture: {known}."]
        user = trial.policy
        if isinstance(user, Strategy) and (user.kind, user.params) == (Optimal, OptimalParams()):
            notes.append("So `optimal` is not optimal here: it plays its answer to reactive.")
        return Reference(notes=notes)
    optimum = solvers.best_response(trial.game.config, jammer).value
    regret = trial.replay("optimal", against=jammer)["return"] - trial.episodes["return"]
    note = f"Regret is against the best response to {jammer}, worth {optimum:.6f} a free slot."
    return Reference({"regret": regret}, [note])


def _best_jammer(trial: Trial[AntiJamming]) -> Agent | None:
    """A frozen `q_learning` jammer whose table is the exact solution, run by run."""
    config, user = trial.game.config, trial.policy
    if config.sensing_error or not isinstance(user, Strategy):  # the solution needs true readings
        return None
    values = []
    for run in range(user.runs):
        if (policy := _known_policy(trial, run)) is None:
            return None
        try:
            values.append(solvers.worst_case(config, policy)[1])
        except Intractable:
            return None
    jammer = make(
        "q_learning", trial.game, runs=user.runs, control="jammer", online=False, table="dense"
    )
    table = jammer.tables["q"][:, 0]  # its digits are β, the user's channels, its own last action
    free = table[:, table.shape[1] // 2 :]
    free[:] = np.swapaxes(values, 1, 2).reshape(free.shape)
    return jammer


def _best_user(trial: Trial[AntiJamming]) -> Agent | None:
    if (jammer := modelled_name(trial.policy)) is None:
        return None
    try:
        return make("optimal", trial.game, against=jammer)
    except Intractable:
        return None


def reference(trial: Trial[AntiJamming]) -> Reference:
    """A user's `regret` on the same episodes, and its `exploitability`."""
    if trial.role != "user":
        note = "No regret: the exact best response is the user's."
        return Reference(notes=[note], attacker=partial(_best_user, trial))
    if trial.game.config.n_links > 1:
        return Reference(notes=["No regret or exploitability: the solvers model one user agent."])
    metrics, notes = {}, []
    for name, measure in (("regret", _regret), ("exploitability", _exploitability)):
        try:
            part = measure(trial)
        except Intractable as error:
            part = Reference(notes=[f"No {name}: {error}."])
        metrics.update(part.metrics)
        notes += part.notes
    return Reference(metrics, notes, partial(_best_jammer, trial))
