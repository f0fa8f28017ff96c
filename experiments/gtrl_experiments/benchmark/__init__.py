"""Scores learners on the benchmark's tasks."""

from gtrl_experiments.benchmark.attempts import Result, attempt, score

__all__ = ["Result", "attempt", "score"]
