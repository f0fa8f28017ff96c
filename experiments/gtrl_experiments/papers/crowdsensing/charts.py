"""The paper's two figures, and those of our ablations."""

import numpy as np
from matplotlib.axes import Axes

from gtrl_envs.crowdsensing.config import TICKS
from gtrl_experiments import figures
from gtrl_experiments.papers.crowdsensing.measures import NEAR
from gtrl_experiments.results import Results
from gtrl_experiments.study import Chart, Data

_ERROR = "Distance of the top price from x*"
_RIVALS = {
    "theorem_2": "Theorem 2",
    "best_linear": "best linear menu",
    "equal_total": "best menu with Theorem 2's total",
}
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


def _convergence(series: dict[str, Results], caption: str) -> Chart:
    figure, (error, reward, level) = figures.panels(3, figsize=(10, 3.2))
    for k, (label, runs) in enumerate(series.items()):
        _curve(error, runs, "price_error", label, k, _ERROR)
        _curve(reward, runs, "reward", label, k, "Server's reward per user polled")
        _curve(level, runs, "level", label, k, "Level bought per user polled")
    _level(reward, series["SPA"].values("optimum").mean(), "max J per user", "--")
    _level(level, series["SPA"].values("target").mean(), "target U/M", ":")
    figures.legend(figure)
    return Chart(figure, caption)


def _theorem_2(results: Results) -> Chart:
    figure, (axes,) = figures.panels(figsize=(5.2, 3.5))
    sizes = results.levels("n_users")
    for k, (metric, label) in enumerate(_RIVALS.items()):
        gaps = [
            (results.values("optimum", n_users=m) - results.values(metric, n_users=m)) / m
            for m in sizes
        ]
        figures.band(axes, sizes, np.transpose(gaps), label, k, marked=True)
    _by_size(axes, sizes, "Regret per user")
    figures.legend(figure, 2)
    return Chart(figure, "Linear menus fall short of the optimum, by less as the pool grows.")


def _by_size(axes: Axes, sizes: list[int], ylabel: str) -> None:
    axes.set(xscale="log", xlabel="Users in the pool", ylabel=ylabel, ylim=(0, None))
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()


def _polls(results: Results) -> Chart:
    figure, (axes,) = figures.panels(figsize=(5.2, 3.5))
    figures.trend(axes, results, "rounds", "n_users", f"rounds until within {NEAR} of x*", 0)
    figures.trend(axes, results, "intervals", "n_users", "price intervals below x*", 1)
    _by_size(axes, results.levels("n_users"), "Count")
    figures.legend(figure)
    return Chart(figure, "SPA's speed when it polls a tenth of the pool in each round.")


def _readings(results: Results) -> Chart:
    figure, (axes,) = figures.panels(figsize=(5.2, 3.7))
    for k, (reading, label) in enumerate(_READINGS.items()):
        _curve(axes, results.where(reading=reading), "price", label, k, "Top price")
    _level(axes, results.values("intervals", reading="per_price").mean() / TICKS, "x*", "--")
    figures.legend(figure, 2)
    return Chart(figure, "Three readings of the test by which SPA slides down.")


def _fines(results: Results) -> Chart:
    figure, (fakes, price) = figures.panels(2)
    for k, (name, label) in enumerate((("uniform", "up to 0.5"), ("tempted", "up to 1.5"))):
        runs, label = results.where(label=name), f"a fake gains {label}"
        _curve(fakes, runs, "fakes", label, k, "Share of polled users who fake")
        _curve(price, runs, "fake_price", label, k, "Expected price of a fake")
    for axes in (fakes, price):
        axes.set_xlim(0, 400)
    figures.legend(figure)
    return Chart(
        figure,
        "SPA raises the fine after any report graded as fake. Once level 1 is bought, "
        "misgraded honest reports push the fine to its limit.",
    )


def _drift(results: Results) -> Chart:
    figure, (axes,) = figures.panels(figsize=(5.2, 3.5))
    for k, share in enumerate(results.levels("forgetting")):
        label = f"forgetting = {share:g}" + " (the paper's)" * (share == 1)
        _curve(axes, results.where(forgetting=share), "price_error", label, k, _ERROR)
    axes.set_ylim(0, 0.25)
    figures.legend(figure, 3)
    return Chart(figure, "SPA with 20 users, each of whom redraws its costs once in 500 rounds.")


def charts(data: Data) -> dict[str, Chart]:
    spa = {label: data["spa"].where(label=label) for label in data["spa"].levels("label")}
    return {
        "fig1": _convergence(
            {"SPA": spa["uniform"], "bisection": spa["bisection"]},
            "The paper's Fig. 1: uniform costs. Rewards stay under max J partly because a poll "
            "that falls short of the target is penalised, while one above it earns no credit.",
        ),
        "fig2": _convergence({"SPA": spa["gaussian"]}, "The paper's Fig. 2: Gaussian costs."),
        "theorem_2": _theorem_2(data["pool_sizes"]),
        "polls": _polls(data["polls"]),
        "readings": _readings(data["readings"]),
        "fines": _fines(data["spa"]),
        "drift": _drift(data["drift"]),
    }
