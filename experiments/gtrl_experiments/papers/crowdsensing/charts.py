"""The paper's two figures, and those of our ablations."""

import numpy as np
from matplotlib.axes import Axes

from gtrl_envs.crowdsensing.config import TICKS
from gtrl_experiments import figures
from gtrl_experiments.papers.crowdsensing.measures import NEAR
from gtrl_experiments.papers.crowdsensing.sweeps import CHANGES
from gtrl_experiments.results import Results
from gtrl_experiments.study import Chart, Data

_ERROR = "Distance of the top price from x*"
_READINGS = {
    "per_price": "mean at this price (default)",
    "all_prices": "mean over all prices",
    "cumulative": "threshold grows with the polls",
}


def _curve(axes: Axes, runs: Results, metric: str, label: str, series: int, ylabel: str) -> None:
    rounds, samples = runs.curve(metric)
    figures.band(axes, rounds, samples, label, series)
    axes.set(xlabel="Round", ylabel=ylabel, xlim=(0, round(rounds[-1], -2)))


def _level(axes: Axes, value: float, label: str, dashes: str) -> None:
    axes.axhline(value, color="black", linestyle=dashes, linewidth=1, label=label)


def _convergence(runs: Results, caption: str) -> Chart:
    figure, (error, reward, level) = figures.panels(3, figsize=(10, 3.2))
    _curve(error, runs, "price_error", "SPA", 0, _ERROR)
    _curve(reward, runs, "reward", "SPA", 0, "Server's reward per user polled")
    _curve(level, runs, "level", "SPA", 0, "Level bought per user polled")
    _level(level, runs.values("target").mean(), "target U/M", ":")
    figures.legend(figure)
    return Chart(figure, caption)


def _logarithmic(axes: Axes, sizes: list[int], xlabel: str, ylabel: str) -> None:
    axes.set(xscale="log", xlabel=xlabel, ylabel=ylabel, ylim=(0, None))
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()


def _theorem_2(results: Results) -> Chart:
    figure, (axes,) = figures.panels(figsize=(5.2, 3.2))
    sizes = results.levels("n_users")
    gaps = [
        (results.values("equal_total", n_users=m) - results.values("theorem_2", n_users=m)) / m
        for m in sizes
    ]
    figures.band(axes, sizes, np.transpose(gaps), "Theorem 2", 0, marked=True)
    _logarithmic(axes, sizes, "Users in the pool", "Reward lost per user")
    return Chart(figure, "What Theorem 2's linear menu loses to the best that buys the same total.")


def _polls(results: Results) -> Chart:
    figure, (axes,) = figures.panels(figsize=(5.2, 3.5))
    figures.trend(axes, results, "rounds", "poll_size", f"rounds until within {NEAR} of x*", 0)
    figures.trend(axes, results, "intervals", "poll_size", "price intervals below x*", 1)
    _logarithmic(axes, results.levels("poll_size"), "Users polled a slide", "Count")
    figures.legend(figure)
    return Chart(figure, "SPA's speed by the size of its polls. The paper polls one user.")


def _readings(results: Results) -> Chart:
    figure, (axes,) = figures.panels(figsize=(5.2, 3.7))
    for k, (reading, label) in enumerate(_READINGS.items()):
        _curve(axes, results.where(label=reading), "price", label, k, "Top price")
    _level(axes, results.values("intervals", label="per_price").mean() / TICKS, "x*", "--")
    figures.legend(figure, 2)
    return Chart(
        figure,
        "Three readings of the test by which SPA slides down. It settles after 1,000 rounds.",
    )


def _fines(results: Results) -> Chart:
    figure, (fakes, price) = figures.panels(2)
    for k, (name, label) in enumerate((("uniform", "up to 0.5"), ("tempted", "up to 1.5"))):
        runs, label = results.where(label=name), f"a fake gains {label}"
        _curve(fakes, runs, "fakes", label, k, "Share of polled users who fake")
        _curve(price, runs, "fake_price", label, k, "Expected price of a fake")
    figures.legend(figure)
    return Chart(figure, "While it slides, SPA raises the fine after each report graded as a fake.")


def _changes(results: Results) -> Chart:
    figure, panels = figures.panels(3, figsize=(10, 3.2), sharey=True)
    for axes, (name, title) in zip(panels, CHANGES.items(), strict=True):
        for k, size in enumerate(results.levels("poll_size")):
            runs = results.where(label=name, poll_size=size)
            _curve(axes, runs, "price", f"SPA, polling {size}", k, "Top price")
        rounds, goals = runs.curve("goal")
        axes.plot(rounds, goals.mean(axis=0), "k--", linewidth=1, label="x*")
        axes.set(title=title.capitalize(), ylim=(1, 3))
        axes.label_outer()
    figures.legend(figure)
    return Chart(
        figure, "SPA holds its price for M rounds, and slides again if they miss the target."
    )


def charts(data: Data) -> dict[str, Chart]:
    spa = data["spa"]
    return {
        "fig1": _convergence(spa.where(label="uniform"), "The paper's Fig. 1: uniform costs."),
        "fig2": _convergence(spa.where(label="gaussian"), "The paper's Fig. 2: Gaussian costs."),
        "polls": _polls(data["polls"]),
        "changes": _changes(data["changes"]),
        "theorem_2": _theorem_2(data["theorem_2"]),
        "readings": _readings(data["readings"]),
        "fines": _fines(spa),
    }
