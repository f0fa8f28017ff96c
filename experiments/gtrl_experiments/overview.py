"""The figures of a user's sweep, chosen by what varies in it."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from gtrl_experiments import figures
from gtrl_experiments.results import Results

MAX_LINES, MAX_PANELS = 8, 12
_WHO = ("game", "opponent", "label", "policy")


def draw(results: Results) -> dict[str, Figure]:
    """For each metric: bars, a trend over one parameter, or heat maps over two; and any curves."""
    results = _spread_out(results)
    columns = dict.fromkeys(name for row in results.columns for name in row)
    varied = [name for name in columns if name != "seed" and len(results.levels(name)) > 1]
    if all(
        len(results.where(label=label).levels("policy")) == 1 for label in results.levels("label")
    ):
        varied = [name for name in varied if name != "policy"]
    axes = [name for name in varied if name not in _WHO][:2]
    others = [name for name in varied if name not in axes]
    drawn = {}
    for metric in dict.fromkeys(name for record in results.records for name in record["metrics"]):
        groups = dict(_groups(_having(results, "metrics", metric), others))
        drawn[_file_name(metric)] = _summary(groups, metric, axes)
    for metric in dict.fromkeys(name for record in results.records for name in record["curves"]):
        if metric != "step":
            drawn[_file_name(f"curve_{metric}")] = _curves(
                _having(results, "curves", metric), metric, varied
            )
    return drawn


def _spread_out(results: Results) -> Results:
    """Where lists differ in one or two entries, such as S and T in `payoffs`, each is an axis."""
    rows = [dict(row) for row in results.columns]
    for name in dict.fromkeys(name for row in rows for name in row):
        lists = results.levels(name)
        if all(isinstance(each, list | tuple) and len(each) == len(lists[0]) for each in lists):
            moving = [
                k for k, entry in enumerate(lists[0]) if any(each[k] != entry for each in lists)
            ]
            for row in rows if len(moving) <= 2 else ():
                if moving and name in row:
                    entries = row.pop(name)
                    row.update({f"{name}[{k}]": entries[k] for k in moving})
    return Results(rows, results.records)


def _file_name(text: str) -> str:
    return re.sub(r"\W", "_", text)


def _having(results: Results, part: str, metric: str) -> Results:
    rows = [k for k, record in enumerate(results.records) if metric in record[part]]
    return Results([results.columns[k] for k in rows], [results.records[k] for k in rows])


def _groups(results: Results, columns: Sequence[str]) -> Iterator[tuple[str, Results]]:
    """Each combination of these columns that occurs, with a name for it."""
    combinations = {
        repr(key): key for key in ([row.get(c) for c in columns] for row in results.columns)
    }
    for key in combinations.values():
        match: dict[str, Any] = dict(zip(columns, key, strict=True))
        words = [f"{v}" if c in _WHO else f"{c} = {v}" for c, v in match.items() if v is not None]
        yield ", ".join(words) or str(results.columns[0]["label"]), results.where(**match)


def _summary(groups: dict[str, Results], metric: str, axes: list[str]) -> Figure:
    if not axes or not all(group.levels(axis) for group in groups.values() for axis in axes):
        cells = {
            f"{name}, {cell}" if axes else name: runs.values(metric)
            for name, group in groups.items()
            for cell, runs in _groups(group, axes)
        }
        figure, (panel,) = figures.panels(figsize=(5.5, min(1 + 0.3 * len(cells), 30)))
        figures.bars(panel, cells, metric)
    elif len(axes) == 1:
        figure, (panel,) = figures.panels()
        for series, (name, group) in enumerate(groups.items()):
            figures.trend(panel, group, metric, axes[0], name, series)
        levels = [level for group in groups.values() for level in group.levels(axes[0])]
        if all(isinstance(x, int | float) for x in levels) and 0 < 100 * min(levels) <= max(levels):
            panel.set_xscale("log")
            panel.xaxis.set_major_formatter("{x:g}")
        figures.legend(figure, 2)
    else:
        shown = dict(itertools.islice(groups.items(), MAX_PANELS))
        figure, panels = _grid(len(shown))
        images = []
        for panel, (name, group) in zip(panels, shown.items(), strict=True):
            images.append(
                figures.heat_map(
                    panel, group, metric, *axes, norm=_shared_scale(shown, metric, axes)
                )
            )
            panel.set_title(name)
        figure.colorbar(images[0], ax=panels, label=metric)
    return figure


def _shared_scale(groups: dict[str, Results], metric: str, axes: list[str]) -> Normalize:
    means = [
        runs.values(metric).mean() for group in groups.values() for _, runs in _groups(group, axes)
    ]
    return Normalize(min(means), max(means))


def _grid(n: int, **options: Any) -> tuple[Figure, list[Any]]:
    figure, panels = figures.panels(min(n, 3), -(-n // 3), **options)
    for spare in panels[n:]:
        spare.remove()
    return figure, panels[:n]


def _curves(results: Results, metric: str, varied: list[str]) -> Figure:
    """A line for each cell; if those are many, a panel for each policy."""
    crowded = len(dict(_groups(results, varied))) > len(figures.COLOURS)
    apart = [name for name in varied if crowded and name in _WHO]
    groups = dict(itertools.islice(_groups(results, apart), MAX_PANELS))
    figure, panels = _grid(len(groups), sharey=True)
    series: dict[str, int] = {}  # a name has one colour in all panels, which share their legend
    for panel, (title, group) in zip(panels, groups.items(), strict=True):
        lines = list(_groups(group, [name for name in varied if name not in apart]))
        for name, cell in lines[:: -(-len(lines) // MAX_LINES)]:
            figures.band(panel, *cell.curve(metric), name, series.setdefault(name, len(series)))
        panel.set(xlabel="Round", ylabel=metric, title=title if apart else "")
    figures.legend(figure, 2 * min(len(groups), 3))
    return figure
