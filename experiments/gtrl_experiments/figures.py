"""Figures fit for a paper. Bands and whiskers are 95% intervals over seeds.

`panels` makes a figure, and each other function draws one kind of plot on one of its axes. They
take a `Results`, narrowed with `where` until only the columns that they name still vary.
"""

import io
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from gtrl_agents.statistics import half_width
from gtrl_envs.core.arrays import Floats
from gtrl_envs.drawing.palette import SERIES
from gtrl_experiments.results import Results

COLOURS = [to_hex((r / 255, g / 255, b / 255)) for r, g, b in SERIES]
MARKERS = "osD^vP*X"
DASHES = ("-", "--", ":", "-.")
_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 7),
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#e8e8e8",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "text.parse_math": False,  # labels may be users' text
}


def style() -> AbstractContextManager[None]:
    """Build and save figures inside this context."""
    return matplotlib.rc_context(_STYLE)


def panels(columns: int = 1, rows: int = 1, **options: Any) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, row by row. `options`, such as `sharey`, go to `subplots`."""
    size = options.pop("figsize", (1.0 + 3.5 * columns, 0.3 + 2.9 * rows))
    figure = Figure(size, layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).ravel())


def legend(figure: Figure, columns: int = 4, place: Any = "outside lower center") -> None:
    """One legend outside all panels, where it can hide no data."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(entries.values(), entries, loc=place, ncols=columns)


def band(
    axes: Axes, x: ArrayLike, samples: ArrayLike, label: str, series: int, *, marked: bool = False
) -> None:
    """The mean of `(seeds, points)` samples, with its band. `series` picks colour and marker."""
    mean, half = np.mean(np.asarray(samples, float), axis=0), half_width(samples)
    colour = COLOURS[series % len(COLOURS)]
    marker = MARKERS[series % len(MARKERS)] if marked else ""
    dashes: Any = DASHES[series // len(COLOURS) % len(DASHES)]
    axes.plot(x, mean, color=colour, label=label, marker=marker, markersize=4, linestyle=dashes)
    axes.fill_between(x, mean - half, mean + half, color=colour, alpha=0.2, linewidth=0)


def _in_order(levels: list[Any]) -> list[Any]:
    return sorted(levels) if all(isinstance(each, int | float) for each in levels) else levels


def trend(axes: Axes, results: Results, metric: str, x: str, label: str, series: int) -> None:
    """A metric against the parameter `x`."""
    xs = _in_order(results.levels(x))
    samples = [results.values(metric, **{x: each}) for each in xs]
    n_seeds = min(map(len, samples))  # they differ only if a run failed
    places = xs if all(isinstance(each, int | float) for each in xs) else list(map(str, xs))
    band(axes, places, np.transpose([s[:n_seeds] for s in samples]), label, series, marked=True)
    axes.set(xlabel=x, ylabel=metric)


def bars(axes: Axes, samples: Mapping[str, ArrayLike], label: str) -> None:
    """A horizontal bar for each name's mean over seeds, the first at the top."""
    means = [np.mean(np.asarray(values, float)) for values in samples.values()]
    halves = [half_width(values) for values in samples.values()]
    axes.barh(
        list(samples),
        means,
        0.65,
        xerr=halves,
        color=COLOURS[0],
        error_kw={"capsize": 2.5, "lw": 1},
    )
    axes.set(xlabel=label, ylim=(len(samples) - 0.4, -0.6))
    axes.grid(False, axis="y")


def heat_map(axes: Axes, results: Results, metric: str, x: str, y: str, **options: Any) -> Any:
    """A metric's mean over two parameters. Returns the image, for `figure.colorbar`."""
    xs, ys = _in_order(results.levels(x)), _in_order(results.levels(y))
    means = np.full((len(ys), len(xs)), np.nan)  # stays blank where all runs failed
    for row, b in enumerate(ys):
        for a in results.where(**{y: b}).levels(x):
            means[row, xs.index(a)] = results.values(metric, **{x: a, y: b}).mean()
    axes.set(xlabel=x, ylabel=y)
    return grid(axes, means, list(map(str, xs)), list(map(str, ys)), **options)


def grid(axes: Axes, means: Floats, xs: Sequence[str], ys: Sequence[str], **options: Any) -> Any:
    """A labelled table in colour, the first row at the bottom. Returns the image."""
    image: Any = axes.imshow(means, origin="lower", aspect="auto", cmap="viridis", **options)
    axes.set_xticks(range(len(xs)), xs)
    axes.set_yticks(range(len(ys)), ys)
    axes.grid(False)
    if len(xs) <= 7 and len(ys) <= 12:
        for row, column in np.argwhere(np.isfinite(means)).tolist():
            mean = means[row, column]
            ink = "black" if image.norm(mean) > 0.6 else "white"
            words = f"{mean:.3g}" if abs(mean) < 1000 else f"{mean:,.0f}"
            axes.text(column, row, words, color=ink, ha="center", va="center", size=7)
    return image


def as_files(figures: Mapping[str, Figure]) -> dict[str, bytes]:
    files = {}
    for name, figure in figures.items():
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=200, bbox_inches="tight")
        files[f"{name}.png"] = buffer.getvalue()
    return files
