"""The paper's Figs. 2 to 7, other readings of it, and a jammer that learns."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gtrl_baselines.anti_jamming import best_response, minimax
from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.core.arrays import Floats
from gtrl_experiments.figures import band, bars, legend, panels
from gtrl_experiments.papers.anti_jamming.measures import COMPARED, ONE_STEP, USERS
from gtrl_experiments.papers.anti_jamming.sweeps import (
    DESCRIBED,
    JAMMERS,
    LEARNERS,
    READINGS,
    RECALL,
    earned,
)
from gtrl_experiments.results import Results
from gtrl_experiments.study import Chart, Data

REWARD = "Reward per free slot"
GUIDE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.0}


def _curve(axes: Axes, user: str, steps: Floats, samples: Floats) -> None:
    band(axes, steps, samples, user, list(USERS).index(user))
    if user == ONE_STEP:  # it often lies on top of another learner
        axes.lines[-1].set_dashes((3, 2))


def _running_means(axes: Axes, results: Results, jammer: str, n_users: int = 1) -> None:
    for user in results.levels("label"):
        cell = results.where(label=user, opponent=jammer)
        (steps, reward), (_, free) = cell.curve("reward"), cell.curve("free")
        _curve(axes, user, steps, reward.cumsum(axis=1) / free.cumsum(axis=1))
    optimum = best_response(AntiJammingConfig(n_users=n_users), jammer).value
    axes.axhline(optimum, label="Exact optimum", **GUIDE)
    axes.set(xlabel="Slot", xlim=(0, steps[-1]), title=f"Jammer: {jammer}")


def _convergence(data: Data) -> Chart:
    figure, axes = panels(2)
    labels = {"error": "Mean |Q − true Q|", "update": "Mean size of an update"}
    for panel, (metric, label) in zip(axes, labels.items(), strict=True):
        for series, k in enumerate(data["convergence"].levels("label")):
            band(panel, *data["convergence"].curve(metric, label=k), k, series)
        panel.set(xlabel="Slot", ylabel=label, xscale="log", ylim=(0, None))
        panel.xaxis.set_major_formatter("{x:,.0f}")
        panel.xaxis.set_minor_formatter("")
        panel.margins(x=0)
    legend(figure)
    return Chart(
        figure,
        "Fig. 2. Learning the values of random play against the random jammer, with λ = 0.8 and no "
        "primary user: their error, and how far each slot moves them.",
    )


def _single_panel(results: Results, n_users: int, caption: str) -> Chart:
    figure, (axes,) = panels(figsize=(5.6, 3.6))
    _running_means(axes, results, "random", n_users)
    axes.set(ylabel="Mean reward per free slot so far", ylim=(0, None))
    legend(figure, 3)
    return Chart(figure, caption)


def _each_jammer(results: Results) -> Chart:
    figure, axes = panels(len(JAMMERS), sharey=True, figsize=(10, 3.4))
    for panel, jammer in zip(axes, JAMMERS, strict=True):
        _running_means(panel, results, jammer)
    axes[0].set(ylabel="Mean reward per free slot so far", ylim=(0, None))
    legend(figure, 6)
    return Chart(
        figure,
        "Fig. 4, under both readings of the dynamic jammer, and Fig. 5. One user, over "
        f"{len(results.levels('seed'))} seeds.",
    )


def _successes(data: Data) -> Chart:
    figure, (axes,) = panels(figsize=(5.2, 3.4))
    for user in COMPARED:
        _curve(axes, user, *data["successes"].curve(user))
    axes.set(xlabel="Slot", ylabel="Slots above the median so far", xlim=0, ylim=0)
    legend(figure)
    return Chart(
        figure,
        "Fig. 6. Successes against the random jammer. The threshold is the median of the four "
        "users' rewards on a seed.",
    )


def _readings(data: Data) -> Chart:
    figure, axes = panels(2, 2, sharey=True, sharex="row", figsize=(8, 5))
    for level, lead, jammer in zip(axes[:2], axes[2:], DESCRIBED, strict=True):
        ours, sarsa = (
            {"as we read it": earned(data["one_user"], label=user, opponent=jammer)}
            | {k: earned(data["readings"], label=f"{user} {k}", opponent=jammer) for k in READINGS}
            for user in LEARNERS
        )
        bars(level, ours, "K-step's reward per free slot")
        level.axvline(
            best_response(AntiJammingConfig(), jammer).value, label="Exact optimum", **GUIDE
        )
        level.set(title=f"Jammer: {jammer}")
        bars(lead, {k: np.subtract(ours[k], sarsa[k]) for k in ours}, "Lead over traditional SARSA")
    legend(figure)
    return Chart(figure, "Other readings of what the paper leaves open, each changing one thing.")


def _learning_jammer(data: Data) -> Chart:
    figure, axes = panels(2, sharex=True, sharey=True)
    for panel, name in zip(axes, RECALL, strict=True):
        results = data["learning_jammer"].where(label=name)
        rewards = {user: earned(results, policy=user) for user in results.levels("policy")}
        bars(panel, {"alternation": rewards.pop("optimal"), **rewards}, REWARD)
        panel.axvline(minimax(AntiJammingConfig()).value, label="Minimax value", **GUIDE)
        panel.set(title=f"Jammer's state: {name}")
    legend(figure)
    return Chart(
        figure,
        "Beyond the paper: the last fifth of a run against a Q-learning jammer, with the markov "
        "observation. Alternation is the best response to the reactive jammer.",
    )


def charts(data: Data) -> dict[str, Chart]:
    first = data["one_user"].where(seed=data["one_user"].levels("seed")[0])
    return {
        "convergence": _convergence(data),
        "single_run": _single_panel(first, 1, "Fig. 3. A single run, on the first seed."),
        "one_user": _each_jammer(data["one_user"]),
        "successes": _successes(data),
        "two_users": _single_panel(data["two_users"], 2, "Fig. 7. Two users and two beams."),
        "readings": _readings(data),
        "learning_jammer": _learning_jammer(data),
    }
