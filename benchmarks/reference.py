"""Rewrites docs/reference-results.md from the folders that `make reference` fills.

python -m benchmarks.reference RESULTS
"""

import shutil
import sys
from itertools import combinations
from pathlib import Path

import pandas as pd

import gtrl_envs
from docs.generate import DOCS, fill
from gtrl_agents import Interval, interval
from gtrl_experiments.benchmark.aggregates import interquartile_mean
from gtrl_experiments.study import markdown_table

BLIND, QMIX = "benchmarks.blind:train", "examples.benchmarl_qmix:train"
LEARNERS = ("ippo", "mappo", "ppo", "paper")
PAGE = DOCS / "reference-results.md"


def shown(score: Interval) -> str:
    return f"{score.mean:z.2f} ± {score.high - score.mean:.2f}"


def apart(first: Interval, second: Interval) -> bool:
    return first.low > second.high or second.low > first.high


def main(results: Path) -> None:
    runs = pd.concat(map(pd.read_csv, results.glob("*/scores.csv")))
    scores = {key: interval(rows.score) for key, rows in runs.groupby(["policy", "task"])}
    tasks, columns = gtrl_envs.tasks(), [*LEARNERS, "rule"]
    rows = [
        [
            f"`{name}`",
            *(shown(scores[policy, name]) for policy in LEARNERS[:-1]),
            f"{shown(scores['paper', name])} `{task.paper}`",
            f"{shown(scores['rule', name])} `{task.rule}`",
        ]
        for name, task in tasks.items()
    ]
    by_task = (runs[runs.policy == p].pivot(index="task", columns="seed") for p in columns)
    overall = [interquartile_mean(each.score.loc[list(tasks)].to_numpy()) for each in by_task]
    rows.append(["**Overall**", *("**{:z.2f}** [{:z.2f}, {:z.2f}]".format(*o) for o in overall)])
    header = ["Task", "`ippo`", "`mappo`", "`ppo`", "The paper's learner", "The best rule"]
    fill(PAGE, "scores", markdown_table(header, rows))

    rows = [[f"`{task}`", shown(score)] for (p, task), score in scores.items() if p == QMIX]
    fill(PAGE, "qmix", markdown_table(["Task", "QMIX"], rows))

    rows, learners = [], [[scores[policy, name] for policy in LEARNERS] for name in tasks]
    for name in tasks:
        blind, sighted = scores[BLIND, name], scores["ippo", name]
        lower = "yes" if blind.high < sighted.low else "**no**"
        rows.append([f"`{name}`", shown(blind), shown(sighted), lower])
    header = ["Task", "Only the clock", "Its observations", "Clearly lower"]
    fill(PAGE, "blind", markdown_table(header, rows))

    hard = sum(max(own).mean < 0.9 for own in learners)
    told = sum(any(apart(*pair) for pair in combinations(own, 2)) for own in learners)
    text = (
        f"The best of the four learners is under 0.9 on {hard} of the {len(tasks)} tasks. "
        f"On {told}, two learners' intervals do not overlap."
    )
    fill(PAGE, "finding", text)
    for name in ("curves", "profiles"):
        shutil.copy(results / "all" / f"{name}.png", DOCS / "images" / f"benchmark_{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
