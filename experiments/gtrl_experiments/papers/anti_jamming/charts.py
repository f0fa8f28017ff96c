"""The paper's Figs. 2 to 7, other readings of it, and a jammer that learns."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gtrl_baselines.anti_jamming import best_response, minimax
from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.core.arrays import Floats
from gtrl_experiments.figures import band, bars, legend, panels
from gtrl_experiments.papers.anti_jamming.measures import USERS
from gtrl_experiments.papers.anti_jamming.sweeps import ALL_USERS, JAMMERS, READINGS, RECALL, earned
from gtrl_experiments.results import Results
from gtrl_experiments.study import Chart, Data

NAMES = {"sarsa_lambda": "K-step SARSA(λ)", "sarsa": "SARSA", "q_learning": "Q-learning"}
REWARD = "Reward per free slot"
GUIDE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.0}


def _name(user: str) -> str:
    return NAMES.get(user, user.capitalize())


def _curve(axes: Axes, user: str, steps: Floats, samples: Floats) -> None:
    band(axes, steps, samples, _name(user), USERS.index(user))
    if user == "sarsa":  # it often lies on top of the other learner
        axes.lines[-1].set_dashes((3, 2))


def _running_means(axes: Axes, results: Results, jammer: str, n_users: int = 1) -> None:
    for user in USERS:
        cell = results.where(policy=user, opponent=jammer)
        (steps, reward), (_, free) = cell.curve("reward"), cell.curve("free")
        _curve(axes, user, steps, reward.cumsum(axis=1) / free.cumsum(axis=1))
    optimum = best_response(AntiJammingConfig(n_users=n_users), jammer).value
    axes.axhline(optimum, label="Exact optimum", **GUIDE)
    axes.set(xlabel="Slot", xlim=(0, steps[-1]), title=f"{jammer.capitalize()} jammer")


def _convergence(data: Data) -> Chart:
    figure, axes = panels(2)
    labels = {"error": "Mean |Q − true Q|", "update": "Mean size of an update"}
    for panel, (metric, label) in zip(axes, labels.items(), strict=True):
        for series, k in enumerate(data["convergence"].levels("n_steps")):
            band(panel, *data["convergence"].curve(metric, n_steps=k), f"K = {k}", series)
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


def _single_run(data: Data) -> Chart:
    figure, (axes,) = panels(figsize=(5.2, 3.5))
    results = data["one_user"]
    _running_means(axes, results.where(seed=results.levels("seed")[0]), "random")
    axes.set(ylabel="Mean reward per free slot so far", ylim=(0, None))
    legend(figure, 3)
    return Chart(figure, "Fig. 3. A single run, on the first seed.")


def _both_jammers(results: Results, n_users: int, caption: str) -> Chart:
    figure, axes = panels(2, sharey=True)
    for panel, jammer in zip(axes, JAMMERS, strict=True):
        _running_means(panel, results, jammer, n_users)
    axes[0].set(ylabel="Mean reward per free slot so far", ylim=(0, None))
    legend(figure, 5)
    return Chart(figure, f"{caption}, over {len(results.levels('seed'))} seeds.")


def _successes(data: Data) -> Chart:
    figure, (axes,) = panels(figsize=(5.2, 3.4))
    for user in USERS:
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
    cells = {"as reconstructed": data["one_user"]}
    cells |= {name: data["readings"].where(label=name) for name in READINGS}
    for level, lead, jammer in zip(axes[:2], axes[2:], JAMMERS, strict=True):
        ours, sarsa = (
            {name: earned(cell, policy=user, opponent=jammer) for name, cell in cells.items()}
            for user in USERS[:2]
        )
        bars(level, ours, "K-step's reward per free slot")
        level.axvline(
            best_response(AntiJammingConfig(), jammer).value, label="Exact optimum", **GUIDE
        )
        level.set(title=f"{jammer.capitalize()} jammer")
        bars(
            lead, {name: np.subtract(ours[name], sarsa[name]) for name in cells}, "Lead over SARSA"
        )
    legend(figure)
    return Chart(figure, "Other readings of what the paper leaves open, each changing one thing.")


def _learning_jammer(data: Data) -> Chart:
    figure, axes = panels(2, sharex=True, sharey=True)
    for panel, name in zip(axes, RECALL, strict=True):
        results = data["learning_jammer"].where(label=name)
        rewards = {_name(user): earned(results, policy=user) for user in ALL_USERS}
        bars(panel, {"Alternation": rewards.pop("Optimal"), **rewards}, REWARD)
        panel.axvline(minimax(AntiJammingConfig()).value, label="Minimax value", **GUIDE)
        panel.set(title=f"Jammer's state: {name}")
    legend(figure)
    return Chart(
        figure,
        "Beyond the paper: the last fifth of a run against a Q-learning jammer, with the markov "
        "observation. Alternation is the best response to the reactive jammer.",
    )


def charts(data: Data) -> dict[str, Chart]:
    return {
        "convergence": _convergence(data),
        "single_run": _single_run(data),
        "one_user": _both_jammers(data["one_user"], 1, "Figs. 4 and 5. One user"),
        "successes": _successes(data),
        "two_users": _both_jammers(data["two_users"], 2, "Fig. 7 (right). Two users and two beams"),
        "readings": _readings(data),
        "learning_jammer": _learning_jammer(data),
    }
