"""Figures over all tasks, after Agarwal and others (2021). Scores are `(tasks, seeds)`."""

import math

import numpy as np
from scipy.stats import t, trim_mean

from gtrl_agents import Interval
from gtrl_envs.core.arrays import Floats

RESAMPLES = 4000


def _resampled(scores: Floats) -> Floats:
    """The stratified bootstrap draws each task's seeds anew. Gives `(resamples, tasks · seeds)`."""
    picks = np.random.default_rng(0).integers(scores.shape[1], size=(RESAMPLES, *scores.shape))
    return np.take_along_axis(scores[None], picks, axis=2).reshape(RESAMPLES, -1)


def interquartile_mean(scores: Floats) -> Interval:
    """The mean of the middle half of all scores, with a 95% interval.

    The bootstrap's own percentiles are too close for a few seeds. So its spread is corrected as a
    sample's deviation is, and takes Student's factor, with Satterthwaite's degrees of freedom.
    """
    mean, n = float(trim_mean(scores, 0.25, axis=None)), scores.shape[1]
    if n == 1:
        return Interval(mean, mean, mean)
    error = trim_mean(_resampled(scores), 0.25, axis=1).std() * math.sqrt(n / (n - 1))
    spreads = scores.clip(*np.percentile(scores, [25, 75])).var(axis=1)
    n_tasks = spreads.sum() ** 2 / (spreads**2).sum() if spreads.any() else 1
    half = float(error * t.ppf(0.975, (n - 1) * n_tasks))
    return Interval(mean, mean - half, mean + half)


def profile(scores: Floats, thresholds: Floats) -> tuple[Floats, Floats, Floats]:
    """The share of scores above each threshold, and the middle 95% of its resamples."""
    resampled = _resampled(scores)
    low, high = np.percentile([(resampled > x).mean(1) for x in thresholds], [2.5, 97.5], axis=1)
    return (scores.ravel() > thresholds[:, None]).mean(axis=1), low, high
