"""One learner on one task and one seed: training under the budget, and then the tests."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import gtrl_agents
from gtrl_agents import Agent, deep
from gtrl_envs.benchmark import Task
from gtrl_envs.play.frames import Meter
from gtrl_experiments.global_seeds import borrowed
from gtrl_experiments.lookup import copy_of

#: Trains a policy, given a task and a seed.
Trainer = Callable[[Task, int], object]
#: A Python policy is tested in up to so many worlds at once.
TEST_WORLDS = 100
#: A point of a learning curve has this share of the test's episodes.
REPORT_SHARE = 0.25


class Result(NamedTuple):
    """A policy's test, after so many frames of training."""

    frames: int
    #: 0 for random play, and 1 for the task's `top`.
    score: float
    #: The task's metric, and the return, over its tests.
    value: float
    mean_return: float


def score(policy: object, task: Task, seed: int = 0) -> Result:
    """Test a policy, however it was trained. Each seed has other episodes."""
    if policy is None:
        raise TypeError("the learner must return a policy, but returned None")
    if hasattr(policy, "predict") and hasattr(policy, "get_vec_normalize_env"):
        greedy = hasattr(policy, "exploration_rate")  # DQN's ε is no part of what it has learned
        policy = deep.Model(
            policy, task.make_batch(), task.options["control"], deterministic=greedy
        )
    values, returns = [], []
    for changes in task.tests:
        env = task.make_batch(min(task.episodes, TEST_WORLDS), **changes)
        with borrowed(seed):
            played = gtrl_agents.evaluate(
                policy, env, task.episodes, seed, control=task.options["control"], regret=False
            )
        steps, earned = played["steps"], played["return"]
        values.append(np.mean(steps if task.metric == "steps" else earned / steps))
        returns.append(earned.mean())
    value = float(min(values) if task.worst else np.mean(values))
    return Result(
        0, (value - task.random) / (task.top - task.random), value, float(np.mean(returns))
    )


def attempt(train: Trainer, task: Task, seed: int = 0) -> list[Result]:
    """Call `train(task, seed)` and test the policy that it returns, which gives the last result.

    The others are from `task.report`. Every frame that this process plays meanwhile is counted, and
    one over the budget raises RuntimeError.
    """
    meter, results = Meter(task.frames), list[Result]()
    shorter = replace(task, episodes=max(round(REPORT_SHARE * task.episodes), 1))

    def report(policy: object) -> None:
        frames = meter.frames()
        if hasattr(policy, "reset") and not isinstance(policy, Agent | deep.Model):
            policy = copy_of(policy, "task.report tests a copy, as it may be in mid-episode")
        with meter.paused():
            results.append(score(policy, shorter, seed)._replace(frames=frames))

    with meter, borrowed(seed):
        policy = train(replace(task, report=report), seed)
    frames = meter.frames()
    return [*results, score(policy, task, seed)._replace(frames=frames)]
