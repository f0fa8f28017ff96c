"""The chances with which background flows and users come and go.

The rules sample from these tables and the solver takes expectations over them.
"""

from typing import NamedTuple

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined
from gtrl_envs.slice_handover.config import SliceHandoverConfig


@inlined
def quantile(cumulative: Floats, uniform: float) -> int:
    """Invert a distribution. Counting, unlike searching, has no branch to mispredict."""
    value = 0
    for below in range(len(cumulative) - 1):
        value += cumulative[below] <= uniform
    return value


class Traffic(NamedTuple):
    """On each link, b′ = min(B, Binomial(b, exp(−μ)) + Poisson(λ))."""

    #: `(stations, b, b′)`
    transition: Floats
    #: `(stations, b)`
    stationary: Floats

    @classmethod
    def of(cls, config: SliceHandoverConfig) -> "Traffic":
        arrival, departure = _rates(config)[..., None]
        stays, leaves = np.exp(-departure), -np.expm1(-departure)
        rows = [_capped_poisson(arrival, config.max_background)]
        for _ in range(config.max_background):  # each row has one more flow that may stay
            rows.append(leaves * rows[-1] + stays * _one_more(rows[-1]))
        transition = np.stack(rows, axis=1)
        return cls(transition, _stationary(transition))


class Turnover(NamedTuple):
    """For a user's slot, by station. With no turnover, every user is present and stays."""

    #: The chance that an idle slot is filled after a round.
    arrives: Floats
    #: The chance that its user leaves.
    leaves: Floats
    #: The long-run chance that it has a user.
    present: Floats

    @classmethod
    def of(cls, config: SliceHandoverConfig) -> "Turnover":
        arrives, leaves = -np.expm1(-config.user_turnover * _rates(config))
        present = np.divide(arrives, arrives + leaves, out=np.ones_like(leaves), where=leaves > 0)
        return cls(arrives, leaves, present)


def _rates(config: SliceHandoverConfig) -> Floats:
    """Each station's λ, above each station's μ."""
    rates = config.arrival_rate, config.departure_rate
    return np.array([np.broadcast_to(rate, config.n_stations) for rate in rates])


def _capped_poisson(mean: Floats, cap: int) -> Floats:
    """The distribution of min(cap, Poisson(mean)). Logarithms keep large means finite."""
    with np.errstate(divide="ignore"):
        log_ratios = np.log(mean / np.arange(1, cap + 1))
    chances = np.exp(np.hstack([-mean, log_ratios]).cumsum(axis=1))
    chances[:, -1] = np.maximum(chances[:, -1], 1 - chances[:, :-1].sum(axis=1))
    return np.asarray(chances)


def _one_more(chances: Floats) -> Floats:
    """The distribution of min(cap, b + 1), given that of b."""
    shifted = np.pad(chances[:, :-1], ((0, 0), (1, 0)))
    shifted[:, -1] += chances[:, -1]
    return shifted


def _stationary(transition: Floats) -> Floats:
    """Solve π(P − I) = 0, with one of its equations replaced by Σπ = 1."""
    identity = np.eye(transition.shape[1])
    balance = transition * (1 - identity)
    balance -= identity * balance.sum(axis=2, keepdims=True)  # P − I cancels at slow rates
    balance[..., 0] = 1
    chances = np.linalg.solve(balance.swapaxes(1, 2), identity[0]).clip(min=0)
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
