"""Exact solvers for anti-jamming, and the policies that play their solutions."""

from gtrl_baselines.anti_jamming.model import Intractable, fixed_user, random_user
from gtrl_baselines.anti_jamming.policies import Minimax, MinimaxJammer, Optimal
from gtrl_baselines.anti_jamming.solvers import best_response, guarantee, minimax, value

POLICIES = {"user": {"optimal": Optimal, "minimax": Minimax}, "jammer": {"minimax": MinimaxJammer}}

__all__ = [
    "POLICIES",
    "Intractable",
    "best_response",
    "fixed_user",
    "guarantee",
    "minimax",
    "random_user",
    "value",
]
