"""The paper's seven figures, then our ablations and checks."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gtrl_agents.statistics import half_width
from gtrl_experiments import figures
from gtrl_experiments.papers.network_dilemma import sweeps
from gtrl_experiments.papers.network_dilemma.measures import at_high_epsilon
from gtrl_experiments.results import Results
from gtrl_experiments.study import Chart, Data

LEVEL, COOPERATION = "train_cooperation", "Share of cooperators"
SHARES = (-0.02, 1.02)
NETWORKS = {
    "ba": "Scale-free (BA)",
    "er": "Random (ER)",
    "rg": "Random regular (RG)",
    "ws": "Small-world (WS)",
}
#: A method keeps its colour from figure to figure. Those that share one never meet.
SERIES = {
    sweeps.ES: 0,
    sweeps.BS: 1,
    sweeps.MS: 2,
    sweeps.TIES: 3,
    sweeps.NO_TOSS: 4,
    sweeps.IMITATION: 6,
    sweeps.BEST: 7,
    **dict.fromkeys([sweeps.EXPLORING, sweeps.D_TIES, sweeps.EDGES, sweeps.OPTIMISTIC], 5),
    sweeps.SHARED: 1,
}


def _title(axes: Axes, panel: int, words: str) -> None:
    axes.set_title(f"({'abcdef'[panel]}) {words}")


def _uncover_es(axes: Axes) -> None:
    """MS with ε lies exactly on ES, which shows through its dashes."""
    for line in axes.lines:
        if line.get_label() == sweeps.EXPLORING:
            line.set(linestyle=(0, (3, 3)), markerfacecolor="none", markersize=6)


def _over_time(axes: Axes, results: Results, metric: str = "cooperation") -> None:
    for label in results.levels("label"):
        figures.band(axes, *results.curve(metric, label=label), label, SERIES[label])
    axes.set(xlabel="Round", ylabel=COOPERATION if metric == "cooperation" else "Mean payoff")
    axes.set_xlim(0, results.levels("train_steps")[0])
    if metric == "cooperation":
        axes.set_ylim(SHARES)
    _uncover_es(axes)


def _against(axes: Axes, results: Results, x: str, name: str) -> None:
    for label in results.levels("label"):
        figures.trend(axes, results.where(label=label), LEVEL, x, label, SERIES[label])
    axes.set(xlabel=name, ylabel=COOPERATION, ylim=SHARES)


def _finish(figure: Figure, columns: int = 4) -> Figure:
    for axes in figure.axes:
        axes.label_outer()
    figures.legend(figure, columns)
    return figure


def _exploration(data: Data, metric: str) -> Figure:
    figure, (low, high) = figures.panels(2, sharey=True, figsize=(8, 3.5))
    _over_time(low, data["rg"], metric)
    for label in (*sweeps.LEARNERS, sweeps.EXPLORING, sweeps.IMITATION):
        _over_time(high, at_high_epsilon(data, label), metric)
    _title(low, 0, "ε = 0.04")
    _title(high, 1, "ε = 0.8")
    return _finish(figure)


def _networks(data: Data) -> Figure:
    figure, panels = figures.panels(2, 2)
    for k, (network, name) in enumerate(NETWORKS.items()):
        _over_time(panels[k], data[network])
        _title(panels[k], k, name)
    return _finish(figure)


def _temptation(results: Results) -> Figure:
    figure, (axes,) = figures.panels(figsize=(6, 4))
    _against(axes, results, "b", "Temptation b")
    return _finish(figure, 3)


def _learning(results: Results, parameter: str, symbol: str) -> Figure:
    labels = results.levels("label")
    figure, panels = figures.panels(len(labels), figsize=(11, 3), sharey=True)
    for k, (axes, label) in enumerate(zip(panels, labels, strict=True)):
        for series, value in enumerate(results.levels(parameter)):
            runs = results.where(label=label, **{parameter: value})
            figures.trend(axes, runs, LEVEL, "b", f"{symbol} = {value}", series)
        axes.set(xlabel="Temptation b", ylabel=COOPERATION, ylim=SHARES)
        _title(axes, k, label)
    return _finish(figure)


def _theta(results: Results) -> Figure:
    labels = results.levels("label")
    figure, panels = figures.panels(len(labels), figsize=(11, 3))
    for k, (axes, label) in enumerate(zip(panels, labels, strict=True)):
        runs = results.where(label=label)
        image = figures.heat_map(axes, runs, LEVEL, "b", "theta", vmin=0, vmax=1)
        axes.set(xlabel="Temptation b", ylabel="θ")
        axes.label_outer()
        _title(axes, k, label)
    figure.colorbar(image, ax=panels, label=COOPERATION, pad=0.015)
    return figure


def _by_state(axes: Axes, results: Results) -> None:
    states, labels = results.levels("state"), results.levels("label")
    for k, label in enumerate(labels):
        samples = np.transpose([results.values(LEVEL, label=label, state=s) for s in states])
        places = np.arange(len(states)) + 0.1 * (k - (len(labels) - 1) / 2)
        colour, marker = figures.COLOURS[SERIES[label]], figures.MARKERS[SERIES[label]]
        mean, half = samples.mean(axis=0), half_width(samples)
        axes.errorbar(places, mean, half, fmt=marker, color=colour, markersize=4, label=label)
    axes.set_xticks(range(len(states)), states)
    axes.set(xlabel="State", ylabel=COOPERATION, ylim=SHARES)


def _ablations(data: Data) -> Figure:
    figure, (fading, states, sharing, edges) = figures.panels(2, 2, figsize=(8, 6.4))
    _over_time(fading, data["long_run"])
    fading.locator_params(axis="x", nbins=4)
    _by_state(states, data["states"])
    _against(sharing, data["sharing"], "n_nodes", "Nodes")
    sizes = data["sharing"].levels("n_nodes")
    sharing.set_xscale("log")
    sharing.set_xticks(sizes, list(map(str, sizes)))
    sharing.minorticks_off()
    _against(edges, data["edges"], "b", "Temptation b")
    titles = "Ties in the long run", "What a node recalls", "Sharing a table", "Tables on edges"
    for k, (axes, title) in enumerate(zip(figure.axes, titles, strict=True)):
        _title(axes, k, title)
        axes.legend(loc="upper right" if axes is fading else "lower left", ncols=1 + (k == 1))
    return figure


def _classics(data: Data) -> Figure:
    figure, (lattice, hubs) = figures.panels(2, sharey=True)
    cases = [(1.9, True), (1.79, True), (1.9, False)]
    for series, (b, self_interaction) in enumerate(cases):
        curve = data["nowak_may"].curve("cooperation", b=b, self_interaction=self_interaction)
        name = f"b = {b}" + ("" if self_interaction else ", no self-interaction")
        figures.band(lattice, *curve, name, series)
    lattice.axhline(0.318, color="black", linestyle=":", linewidth=1, label="Published: 0.318")
    lattice.set(xlabel="Round", ylabel=COOPERATION, ylim=SHARES, xlim=(0, 400))
    lattice.legend(loc="center right", bbox_to_anchor=(1, 0.53))
    for series, (network, name) in enumerate({"ba": NETWORKS["ba"], "ring": "Ring"}.items()):
        figures.trend(hubs, data[f"santos_pacheco_{network}"], LEVEL, "b", name, series)
    hubs.set(xlabel="Temptation b", ylabel="")
    hubs.legend(loc="center left")
    _title(lattice, 0, "Nowak and May")
    _title(hubs, 1, "Santos and Pacheco")
    return figure


def charts(data: Data) -> dict[str, Chart]:
    return {
        "fig1_exploration": Chart(
            _exploration(data, "cooperation"),
            "Fig. 1. Cooperation at two rates of exploration. MS with ε is dashed, as it lies on "
            "ES. BS, MS and imitation have no ε.",
        ),
        "fig2_networks": Chart(
            _networks(data),
            "Fig. 2. Cooperation on four kinds of network, with a new graph for each seed.",
        ),
        "fig3_temptation": Chart(
            _temptation(data["temptation"]), "Fig. 3. Cooperation against the temptation to defect."
        ),
        "fig4_step_size": Chart(
            _learning(data["alpha"], "alpha", "α"), "Fig. 4. Cooperation under each step size."
        ),
        "fig5_discount": Chart(
            _learning(data["gamma"], "gamma", "γ"), "Fig. 5. Cooperation under each discount."
        ),
        "fig6_theta": Chart(
            _theta(data["theta"]), "Fig. 6. Cooperation over temptation and the reward's exponent."
        ),
        "fig7_payoff": Chart(
            _exploration(data, "payoff"),
            "Fig. 7. A node's mean payoff at two rates of exploration.",
        ),
        "ablations": Chart(
            _ablations(data),
            "Ablations. Rewards are never negative and values start at zero, so a node keeps the "
            "first action that paid until exploration undoes it. Optimistic values start at 5.5.",
        ),
        "classics": Chart(
            _classics(data),
            "Two older results as checks: (a) imitation of the best on a Moore lattice, from one "
            "defector in ten; (b) proportional imitation, over the last 1,000 rounds.",
        ),
    }
