"""Means with 95% intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from gtrl_envs.core.arrays import Floats


class Interval(NamedTuple):
    """A mean, and the ends of its 95% interval."""

    mean: float
    low: float
    high: float


def half_width(samples: ArrayLike) -> Floats:
    """Half of Student's 95% interval for the mean along the first axis; zero for one sample."""
    values = np.asarray(samples, float)
    if (n := len(values)) < 2:
        return np.zeros(values.shape[1:])
    return np.asarray(stdtrit(n - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(n))


def interval(samples: ArrayLike) -> Interval:
    """Student's interval for the mean of independent samples."""
    mean, half = float(np.mean(np.asarray(samples, float))), float(half_width(samples))
    return Interval(mean, mean - half, mean + half)


def proportion(successes: ArrayLike) -> Interval:
    """Wilson's interval, which unlike Student's keeps its width when all trials agree."""
    trials = np.asarray(successes, float)
    n, p, z = len(trials), float(trials.mean()), float(ndtri(0.975))
    centre = (p + z * z / (2 * n)) / (1 + z * z / n)
    half = z * (p * (1 - p) / n + z * z / (4 * n * n)) ** 0.5 / (1 + z * z / n)
    return Interval(p, min(max(centre - half, 0.0), p), max(min(centre + half, 1.0), p))
