"""Exact references for slice handover: the optimum where it is in reach, and a bound elsewhere."""

from gtrl_baselines.reference import Reference, Trial
from gtrl_baselines.slice_handover.assignment import Assignment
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
    bound = trial.replay("assignment", ignore_cost=True)["throughput"]
    note = f"Regret is against an upper bound, the throughput with free handovers: {reason}."
    return Reference({"regret": bound - earned}, [note])
