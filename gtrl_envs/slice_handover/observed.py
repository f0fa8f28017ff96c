"""Reads a user's observation, for policies that act on nothing else."""

import numpy as np

from gtrl_envs.core.compiler import inlined
from gtrl_envs.core.game import Team


@inlined
def current_of(team: Team, k: int) -> int:
    """The candidate that a user's observation marks as its own."""
    current = 0
    for candidate in range(team.mask.shape[1]):
        current = candidate if team.observation[k, candidate] > 0.5 else current
    return current


@inlined
def offer_of(team: Team, k: int, candidate: int) -> float:
    """An offer in a user's observation, as a share of `top_rate`."""
    return float(np.float64(team.observation[k, team.mask.shape[1] + candidate]))
