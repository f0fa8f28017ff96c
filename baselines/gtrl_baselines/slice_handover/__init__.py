"""Exact references for slice handover: the optimum where it is in reach, and a bound elsewhere."""

from gtrl_baselines.reference import Reference, Trial
from gtrl_baselines.slice_handover import bound
from gtrl_baselines.slice_handover.assignment import Assignment, is_assignable
from gtrl_baselines.slice_handover.optimum import Optimal, Plan, refusal, solve
from gtrl_envs.slice_handover.game import SliceHandover

__all__ = ["POLICIES", "Assignment", "Optimal", "Plan", "reference", "solve"]

POLICIES = {"user": {"optimal": Optimal, "assignment": Assignment}}


def reference(trial: Trial[SliceHandover]) -> Reference:
    """Regret: what the optimum earns on the same traffic, less what the policy earned."""
    config, earned = trial.game.config, trial.episodes["return"]
    if len(trial.agents) < config.n_users:
        return Reference(notes=["No regret: the optimum is that of a controller of all users."])
    if (reason := refusal(config)) is None:
        return Reference({"regret": trial.replay("optimal")["return"] - earned})
    if is_assignable(config):
        most = trial.replay("assignment", ignore_cost=True)["throughput"]
    elif (obstacle := bound.refusal(config)) is None:
        most = bound.throughput_bounds(trial.game, trial.seeds, trial.options)
    else:
        return Reference(notes=[f"No regret: {reason}; and {obstacle}."])
    note = f"Regret is against an upper bound on the throughput with free handovers: {reason}."
    return Reference({"regret": most - earned}, [note])
