"""Crowdsensing's baselines, the paper's lemmas and theorems, and regret."""

from gtrl_baselines.crowdsensing.bayes import Bayes
from gtrl_baselines.crowdsensing.regret import reference
from gtrl_baselines.crowdsensing.servers import BestLinear, Bisection, Optimal
from gtrl_baselines.crowdsensing.theory import (
    current_pool,
    price_interval,
    ranked_pairs,
    single_user_optimum,
)
from gtrl_envs.crowdsensing.ladder import best_linear, clearing_linear
from gtrl_envs.crowdsensing.pool import Outcome, Pool
from gtrl_envs.crowdsensing.solver import solve

POLICIES = {
    "server": {
        "bisection": Bisection,
        "bayes": Bayes,
        "best_linear": BestLinear,
        "optimal": Optimal,
    }
}

__all__ = [
    "POLICIES",
    "Outcome",
    "Pool",
    "best_linear",
    "clearing_linear",
    "current_pool",
    "price_interval",
    "ranked_pairs",
    "reference",
    "single_user_optimum",
    "solve",
]
