"""Measures each task's `random` and `top`, for a new version of it: python -m benchmarks.anchors"""

import sys
from dataclasses import replace

import numpy as np

import gtrl_agents
import gtrl_envs
from gtrl_envs.anti_jamming.radio import Link
from gtrl_envs.benchmark import Task
from gtrl_experiments.benchmark import score

#: No benchmark has this seed. Each figure rests on so many times a test's episodes.
SEED, TIMES = 999_999, 10


def played(name: str, task: Task) -> float:
    """Test by test, as a solver's policy is for one game."""
    values = []
    for changes in task.tests:
        policy = gtrl_agents.make(name, task.make_batch(**changes), control=task.options["control"])
        longer = replace(task, tests=[changes], episodes=TIMES * task.episodes)
        values.append(score(policy, longer, SEED).value)
    return float(min(values) if task.worst else np.mean(values))


def handover_bound(task: Task) -> float:
    """That which `evaluate` measures regret against: the best throughput, with free handovers."""
    bounds = []
    for changes in task.tests:
        env = task.make_batch(**changes)
        result = gtrl_agents.evaluate(gtrl_agents.make("fixed", env), env, 3 * task.episodes, SEED)
        bounds.append(np.mean((result["return"] + result["regret"]) / result["steps"]))
    return float(np.mean(bounds))


def links_bound(task: Task) -> float:
    """Each link stays on one of the best channels, at its best power, and is never jammed."""
    config = task.make_batch().game.config
    link = Link(config)
    best = [
        max(
            np.log2(1 + power * gain / link.noise) * link.bandwidth / (link.power_cost * power)
            for power in config.user_powers
        )
        for gain in sorted(config.channel_gains)[-config.n_links :]
    ]
    return float((1 - config.primary_prob) * np.mean(best) / link.best)


BOUNDS = {"slice_handover": handover_bound, "anti_jamming": links_bound}

if __name__ == "__main__":
    for each in map(gtrl_envs.task, sys.argv[1:] or gtrl_envs.tasks()):
        top = played(each.top_policy, each) if each.top_policy else BOUNDS[each.game](each)
        print(f"[{each.name}]\nrandom = {played('random', each):.4g}\ntop = {top:.4g}", flush=True)
