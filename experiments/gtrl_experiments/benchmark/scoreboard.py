"""Several policies' results on the same tasks and seeds, as tables, figures and JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from gtrl_agents import Interval, interval
from gtrl_envs.benchmark import Task
from gtrl_envs.core.arrays import Floats
from gtrl_experiments import figures
from gtrl_experiments.benchmark.aggregates import interquartile_mean, profile
from gtrl_experiments.benchmark.attempts import Result
from gtrl_experiments.benchmark.entries import POINTS
from gtrl_experiments.results import as_csv
from gtrl_experiments.study import markdown_table

OVERALL = "interquartile mean"


@dataclass(frozen=True)
class Scoreboard:
    policies: Sequence[str]
    tasks: Sequence[Task]
    seeds: Sequence[int]
    #: By policy, task's name and seed: the learning curve, which ends in the final result.
    results: Mapping[tuple[str, str, int], Sequence[Result]]

    def scores(self, policy: str) -> Floats:
        """`(tasks, seeds)`."""
        return np.array(
            [[self.results[policy, t.name, s][-1].score for s in self.seeds] for t in self.tasks]
        )

    @cached_property
    def summary(self) -> dict[str, dict[str, Interval]]:
        """Each policy's interval on each task, and then over them all."""
        return {
            policy: {
                **{
                    t.name: interval(s)
                    for t, s in zip(self.tasks, self.scores(policy), strict=True)
                },
                OVERALL: interquartile_mean(self.scores(policy)),
            }
            for policy in self.policies
        }

    def rows(self) -> list[list[str]]:
        """A header, a row for each task, and one for the overall figure."""
        shown = "{:z.2f} [{:z.2f}, {:z.2f}]" if len(self.seeds) > 1 else "{:z.2f}"
        return [["task", *self.policies]] + [
            [name, *(shown.format(*self.summary[policy][name]) for policy in self.policies)]
            for name in [*(task.name for task in self.tasks), OVERALL]
        ]

    def as_data(self) -> dict[str, object]:
        own = {
            policy: {
                "tasks": {task.name: intervals[task.name]._asdict() for task in self.tasks},
                "iqm": intervals[OVERALL]._asdict(),
            }
            for policy, intervals in self.summary.items()
        }
        return {"policies": own}

    def _by_then(self, policy: str, task: Task, seed: int, point: int) -> Result | None:
        """The last result within so many fifths of the budget."""
        within = task.frames * point / POINTS
        curve = reversed(self.results[policy, task.name, seed])
        return next((result for result in curve if result.frames <= within), None)

    def _points(self, policies: Sequence[str], tasks: Sequence[Task]) -> list[int]:
        """The fifths by which all these runs have a result."""
        runs = list(product(policies, tasks, self.seeds))
        return [k for k in range(1, POINTS + 1) if all(self._by_then(*run, k) for run in runs)]

    def marl_eval(self) -> dict[str, object]:
        """Its layout needs the same steps of every run."""

        def metrics(policy: str, task: Task, seed: int, point: int) -> dict[str, object]:
            result = self._by_then(policy, task, seed, point)
            assert result is not None
            return {"score": [result.score], "return": [result.mean_return]}

        def run(policy: str, task: Task, seed: int) -> dict[str, object]:
            steps = {
                f"step_{n}": {"step_count": task.frames * k // POINTS}
                | metrics(policy, task, seed, k)
                for n, k in enumerate(points, 1)
            }
            return {**steps, "absolute_metrics": metrics(policy, task, seed, POINTS)}

        points = self._points(self.policies, self.tasks)
        by_task = {
            task.name: {
                p: {f"seed_{s}": run(p, task, s) for s in self.seeds} for p in self.policies
            }
            for task in self.tasks
        }
        return {"gtrl": by_task}

    def _curves(self) -> Figure:
        columns = min(len(self.tasks), 4)
        rows = math.ceil(len(self.tasks) / columns)
        figure, panels = figures.panels(
            columns, rows, figsize=(1 + 2.7 * columns, 0.8 + 2.1 * rows)
        )
        for axes, task in zip(panels, self.tasks, strict=False):
            for series, policy in enumerate(self.policies):
                points = self._points([policy], [task])
                found = [[self._by_then(policy, task, s, k) for k in points] for s in self.seeds]
                scores = [[result.score for result in row if result] for row in found]
                frames = [task.frames * k / POINTS for k in points]
                figures.band(axes, frames, scores, policy, series, marked=True)
            axes.update_datalim([(0, 0), (task.frames, 1)])
            axes.autoscale_view()
            axes.set(title=task.name)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        for axes in panels[len(self.tasks) :]:
            axes.remove()
        figure.supxlabel("Frames")
        figure.supylabel("Score")
        figures.legend(figure, min(columns + 1, 6), "outside upper center")
        return figure

    def _profiles(self) -> Figure:
        figure, (left, right) = figures.panels(2)
        thresholds = np.linspace(-0.25, 1.15, 141)
        for series, policy in enumerate(self.policies):
            colour = figures.COLOURS[series % len(figures.COLOURS)]
            share, low, high = profile(self.scores(policy), thresholds)
            left.plot(thresholds, share, color=colour)
            left.fill_between(thresholds, low, high, color=colour, alpha=0.2, linewidth=0)
            mean, *ends = self.summary[policy][OVERALL]
            right.plot(
                ends, [series] * 2, color=colour, linewidth=6, alpha=0.4, solid_capstyle="butt"
            )
            right.plot(mean, series, "o", color=colour)
        left.set(title="Performance profiles", xlabel="Score", ylabel="Share of runs above it")
        right.set(title="Interquartile mean", xlabel="Score", ylim=(len(self.policies) - 0.5, -0.5))
        right.set_yticks(range(len(self.policies)), self.policies)
        return figure

    def files(self, caption: str) -> dict[str, bytes]:
        points = [
            {"policy": policy, "task": task, "seed": seed, **result._asdict()}
            for (policy, task, seed), curve in self.results.items()
            for result in curve
        ]
        curves, (header, *rows) = pd.DataFrame(points), self.rows()
        with figures.style():
            drawn = figures.as_files({"curves": self._curves(), "profiles": self._profiles()})
        return drawn | {
            "table.md": f"{markdown_table(header, rows)}\n\n    {caption}\n".encode(),
            "scores.csv": as_csv(curves.drop_duplicates(["policy", "task", "seed"], keep="last")),
            "curves.csv": as_csv(curves),
            "marl_eval.json": json.dumps(self.marl_eval(), indent=1).encode(),
        }
