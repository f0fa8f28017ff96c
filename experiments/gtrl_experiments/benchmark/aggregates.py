"""Figures over all tasks, after Agarwal and others (2021). Scores are `(tasks, seeds)`."""

import numpy as np
from scipy.stats import trim_mean

from gtrl_agents import Interval
from gtrl_envs.core.arrays import Floats

RESAMPLES = 4000


def _resampled(scores: Floats) -> Floats:
    """The stratified bootstrap draws each task's seeds anew. Gives `(resamples, tasks · seeds)`."""
    picks = np.random.default_rng(0).integers(scores.shape[1], size=(RESAMPLES, *scores.shape))
    return np.take_along_axis(scores[None], picks, axis=2).reshape(RESAMPLES, -1)


def interquartile_mean(scores: Floats) -> Interval:
    """The mean of the middle half of all scores, with a 95% interval."""
    low, high = np.percentile(trim_mean(_resampled(scores), 0.25, axis=1), [2.5, 97.5])
    return Interval(float(trim_mean(scores, 0.25, axis=None)), float(low), float(high))


def profile(scores: Floats, thresholds: Floats) -> tuple[Floats, Floats, Floats]:
    """The share of scores above each threshold, and the ends of its 95% interval."""
    resampled = _resampled(scores)
    low, high = np.percentile([(resampled > t).mean(1) for t in thresholds], [2.5, 97.5], axis=1)
    return (scores.ravel() > thresholds[:, None]).mean(axis=1), low, high
