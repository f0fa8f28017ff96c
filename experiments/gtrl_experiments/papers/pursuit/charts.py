"""The paper's figures redrawn from our runs, and the table of policies."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle

from gtrl_envs.pursuit.config import PursuitConfig
from gtrl_envs.pursuit.geometry import RADIUS
from gtrl_experiments import figures
from gtrl_experiments.papers.pursuit.claims import AGAINST, delay
from gtrl_experiments.papers.pursuit.measures import (
    ABLATIONS,
    ON_ENCLOSURE,
    ON_SPEED,
    TOGETHER,
    weights_label,
    weights_of,
)
from gtrl_experiments.papers.pursuit.sweeps import GAP, LEARNER, METHOD, METHODS, SETTINGS
from gtrl_experiments.results import Results
from gtrl_experiments.study import Chart, Data, markdown_table, show

DEFAULT = PursuitConfig()
STEPS = "Steps to capture"


def charts(data: Data) -> dict[str, Chart]:
    return {
        "capture_times": _capture_times(data["methods"]),
        "together": _together(data["methods"]),
        "captures": _captures(data["trails"]),
        "trails": _trails(data["trails"]),
        "weights": _weights(data["variations"]),
        "obstacles": _obstacles(data["obstacles"]),
        "ablations": _ablations(data["variations"]),
    }


def _capture_times(runs: Results) -> Chart:
    figure, axes = figures.panels(2, 2, sharex=True, sharey=True)
    times = np.arange(0, DEFAULT.max_cycles // 2 + 1, 2)
    for panel, setting in zip(axes, SETTINGS, strict=True):
        for series, policy in enumerate(METHODS):
            own = runs.where(label=setting, policy=policy)
            steps = np.where(own.episodes("captured"), own.episodes("steps"), np.inf)
            figures.band(panel, times, (steps[..., None] <= times).mean(axis=1), policy, series)
        title = AGAINST[setting].replace("`", "").capitalize()
        panel.set(title=title, xlabel="Step", ylabel="Share captured", xlim=(0, times[-1]))
        panel.set_ylim(0, 1.02)
        panel.label_outer()
    figures.legend(figure, 4)
    return Chart(figure, "Table 1, as distributions: the share of pursuits over by each step.")


def _together(runs: Results) -> Chart:
    figure, (panel,) = figures.panels(figsize=(6.0, 3.4))
    block = runs.episodes("steps", policy=METHOD, label=LEARNER).shape[1]
    for series, policy in enumerate(METHODS):
        curves = runs.curve("together", policy=policy, label=LEARNER)[1]
        figures.band(panel, block * np.arange(1, TOGETHER + 1), curves, policy, series)
    panel.set(xlabel="Episodes in which both sides learn", ylabel=STEPS, ylim=(0, None))
    figures.legend(figure, 4)
    return Chart(
        figure, "§0: both sides go on learning and exploring. `game` has nothing to learn."
    )


def _draw_episode(panel: Axes, run: Results, kind: str, title: str) -> None:
    curves = run.records[0]["curves"]
    panel.set(xlim=(0, DEFAULT.arena_size), ylim=(0, DEFAULT.arena_size), aspect="equal")
    panel.set(xticks=[], yticks=[])
    panel.spines[:].set_visible(True)
    if f"{kind}_positions" not in curves:
        panel.set_title(f"{title}: none")
        return
    for x, y, half_x, half_y, radius in np.reshape(curves[f"{kind}_obstacles"], (5, -1)).T:
        box = Rectangle((x - half_x, y - half_y), 2 * half_x, 2 * half_y)
        panel.add_patch(Circle((x, y), radius) if radius else box).set_color("#d0d0d0")
    positions = np.reshape(curves[f"{kind}_positions"], (-1, DEFAULT.n_pursuers + 1, 2))
    for agent, path in enumerate(positions.swapaxes(0, 1)):
        evading = agent == DEFAULT.n_pursuers
        colour = figures.COLOURS[evading]
        panel.plot(*path.T, color=colour, lw=1, label="Evader" if evading else "Pursuers")
        panel.plot(*path[0], "o", color=colour, markerfacecolor="white", markersize=4)
        panel.add_patch(Circle(path[-1], RADIUS, color=colour, linewidth=0, zorder=3))
    panel.set_title(f"{title}: {len(positions) - 1} steps")


def _captures(runs: Results) -> Chart:
    figure, axes = figures.panels(2, figsize=(7.0, 3.9))
    titles = {"scenery": "(a) Against scenery", "open": "(b) In the open"}
    for panel, (kind, title) in zip(axes, titles.items(), strict=True):
        _draw_episode(panel, runs.where(policy=METHOD), kind, title)
    figures.legend(figure)
    return Chart(
        figure,
        f"Fig. 4: the first capture by `{METHOD}` that needed a wall or an obstacle, and the first "
        "that did not. Rings mark the starts.",
    )


def _trails(runs: Results) -> Chart:
    figure, axes = figures.panels(2, 2, figsize=(7.0, 7.5))
    for panel, letter, policy in zip(axes, "abcd", (*METHODS[1:], METHOD), strict=True):
        _draw_episode(panel, runs.where(policy=policy), "first", f"({letter}) {policy}")
    figures.legend(figure)
    return Chart(figure, "Fig. 5: the four methods in the first episode of the first seed.")


def _weights(varied: Results) -> Chart:
    figure, axes = figures.panels(2)
    names = {"steps": STEPS, "captured": "Share captured"}
    for panel, (metric, name) in zip(axes, names.items(), strict=True):
        for series, on_speed in enumerate(ON_SPEED):
            labels = [weights_label(weights_of(on_speed, share)) for share in ON_ENCLOSURE]
            samples = np.transpose([varied.values(f"{metric}: {label}") for label in labels])
            figures.band(panel, ON_ENCLOSURE, samples, f"λv = {on_speed:.2g}", series, marked=True)
        panel.set(xlabel="λc / (λd + λc)", ylabel=name, ylim=(0, None))
    figures.legend(figure)
    default = weights_label(DEFAULT.weights)
    return Chart(figure, f"Fig. 6: `{METHOD}` under other weights. The default is {default}.")


def _obstacles(runs: Results) -> Chart:
    figure, axes = figures.panels(2)
    names = {"by scenery": "Share of captures that need scenery", "steps": STEPS}
    for panel, (metric, name) in zip(axes, names.items(), strict=True):
        figures.trend(panel, runs, metric, "obstacles", METHOD, 0)
        panel.set(xlabel="Obstacles", ylabel=name, xticks=runs.levels("obstacles"), ylim=(0, None))
    return Chart(figure, f"§2.2: what obstacles do for `{METHOD}`. Walls count as scenery.")


def _ablations(varied: Results) -> Chart:
    figure, (panel,) = figures.panels(figsize=(6.0, 3.6))
    delays = {label: delay(varied, label) for label in ABLATIONS if "λ" not in label}
    figures.bars(panel, delays, f"Steps added to {METHOD}'s {varied.values('steps').mean():.0f}")
    panel.axvline(0, color="black", linewidth=0.8)
    return Chart(
        figure,
        f"§2.5: `{METHOD}` with one step changed. Each seed's variations share the tables that the "
        "whole method learned, and play the same episodes.",
    )


def policy_table(data: Data) -> str:
    def cell(runs: Results, **match: str) -> str:
        own = runs.where(**match)
        return f"{show(own.values('steps'))} ({own.values('captured').mean():.1%})"

    defaults, methods = data["defaults"], data["methods"]
    usual = [[f"`{p}`", cell(defaults, policy=p)] for p in defaults.levels("policy")]
    paper = [[f"`{p}`", *(cell(methods, policy=p, label=s) for s in SETTINGS)] for p in METHODS]
    n_seeds, n_episodes = defaults.episodes("steps", policy=METHOD).shape
    return "\n\n".join(
        [
            f"Mean steps with 95% intervals, and the share captured, over {n_seeds} seeds of "
            f"{n_episodes} episodes. A failure counts as {DEFAULT.max_cycles} steps. Learners "
            "train for their own budget against the evader that they then meet.",
            markdown_table(["Pursuers", f"The default game, {AGAINST[GAP]}"], usual),
            'Under `preset="paper"`. The last column has no `top_speed`, and a learning evader. '
            "All seeds of a column meet one trained evader.",
            markdown_table(["Pursuers", *AGAINST.values()], paper),
        ]
    )
