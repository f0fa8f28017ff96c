"""A sweep's results, as tidy tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.runner import Workers, run_missing
from gtrl_experiments.runs import Record, forget_files, key_of
from gtrl_experiments.store import Store
from gtrl_experiments.sweep import Sweep


@dataclass(frozen=True)
class Results:
    """Runs in the sweep's order, in which the seed changes fastest.

    Methods take columns to match as keywords: `label` (the variant's, or else the policy's name),
    `game`, `policy`, `opponent`, `train_steps`, `seed` and every varied parameter.
    """

    columns: Sequence[Mapping[str, Any]]
    records: Sequence[Record]

    def where(self, **match: Any) -> "Results":
        rows = [
            k
            for k, row in enumerate(self.columns)
            if all(row.get(c) == v for c, v in match.items())
        ]
        if not rows:
            raise LookupError(f"no run has {match}")
        return Results([self.columns[k] for k in rows], [self.records[k] for k in rows])

    def levels(self, column: str) -> list[Any]:
        """The values that a column takes, in order."""
        found: list[Any] = []
        for row in self.columns:
            if column in row and row[column] not in found:
                found.append(row[column])
        return found

    def _one_cell(self, match: Mapping[str, Any]) -> Sequence[Record]:
        cell = self.where(**match)
        if len(cell.levels("seed")) < len(cell.records):
            loose = [c for c in cell.columns[0] if c != "seed" and len(cell.levels(c)) > 1]
            raise LookupError(f"{dict(match)} leaves {loose} open")
        return cell.records

    def values(self, metric: str, **match: Any) -> Floats:
        """One cell's metric, one value a seed. Those of two cells are paired."""
        return np.array([record["metrics"][metric] for record in self._one_cell(match)])

    def episodes(self, metric: str, **match: Any) -> Floats:
        """One cell's evaluation, as `(seeds, episodes)`."""
        return np.array([record["episodes"][metric] for record in self._one_cell(match)])

    def curve(self, metric: str, **match: Any) -> tuple[Floats, Floats]:
        """One cell's steps, and its curves as `(seeds, points)`, cut to the shortest."""
        curves = [record["curves"] for record in self._one_cell(match)]
        n = min(len(each[metric]) for each in curves)
        steps = np.array(curves[0].get("step", range(1, n + 1))[:n], float)
        return steps, np.array([each[metric][:n] for each in curves])

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a run, with its metrics."""
        pairs = zip(self.columns, self.records, strict=True)
        return pd.DataFrame([{**row, **record["metrics"]} for row, record in pairs])

    @cached_property
    def curves(self) -> pd.DataFrame:
        """One row for each point of each run's curves."""
        names = list(dict.fromkeys(name for record in self.records for name in record["curves"]))
        lengths = [max(map(len, record["curves"].values()), default=0) for record in self.records]
        table = np.full((sum(lengths), len(names)), np.nan)
        for record, first in zip(self.records, np.cumsum([0, *lengths]), strict=False):
            for name, values in record["curves"].items():
                table[first : first + len(values), names.index(name)] = values
        runs = pd.DataFrame(self.columns).loc[np.repeat(np.arange(len(lengths)), lengths)]
        return pd.concat([runs.reset_index(drop=True), pd.DataFrame(table, columns=names)], axis=1)


def as_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    safe = table.rename(columns=inert)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(inert)
    return bytes(safe.to_csv(index=False, lineterminator="\n", float_format="%.10g"), "utf-8")


@dataclass(frozen=True)
class Outcome:
    #: Each sweep's finished runs.
    results: dict[str, Results]
    #: A line for each run that failed.
    failures: list[str]
    #: The keys of all the runs asked for.
    keys: list[str]
    #: The sweeps that had a failure.
    incomplete: set[str]


def run_sweeps(
    sweeps: Mapping[str, Sweep], store: Store, on: Workers, *, progress: bool = False
) -> Outcome:
    """Check every run of every sweep, then carry out those that the store lacks."""
    forget_files()
    plans = {
        name: [(key_of(cell.run.identity()), cell) for cell in sweep.cells()]
        for name, sweep in sweeps.items()
    }
    cells = {key: cell for plan in plans.values() for key, cell in plan}
    failed = run_missing(
        {key: cell.run for key, cell in cells.items()}, store, on, progress=progress
    )
    results = {}
    for name, plan in plans.items():
        finished = [(key, cell) for key, cell in plan if key not in failed]
        results[name] = Results(
            [c.columns for _, c in finished], [store[key] for key, _ in finished]
        )
    failures = [
        ", ".join(f"{k}={v}" for k, v in cells[key].columns.items() if v is not None) + f": {why}"
        for key, why in failed.items()
    ]
    incomplete = {name for name, plan in plans.items() if len(results[name].records) < len(plan)}
    return Outcome(results, failures, list(cells), incomplete)
