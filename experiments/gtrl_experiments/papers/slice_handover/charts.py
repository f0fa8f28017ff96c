"""The paper's figures redrawn from our runs."""

from gtrl_experiments import figures
from gtrl_experiments.papers.slice_handover.measures import PAPER_ALPHA, PAPER_STEPS
from gtrl_experiments.papers.slice_handover.sweeps import (
    ALPHAS,
    BASELINES,
    EARLY_Q,
    OPTIMUM,
    RSS_BEST,
    Q,
    training_steps,
)
from gtrl_experiments.results import Results
from gtrl_experiments.study import Chart, Data

#: The policies of the paper's comparisons, in the order of their colours.
COMPARED = (Q, *BASELINES, RSS_BEST, OPTIMUM)


def charts(data: Data) -> dict[str, Chart]:
    return {
        "totals": _totals(data["policies"]),
        "cost": _cost(data["cost"]),
        "convergence": _convergence(data["convergence"]),
        "policies": _policies(data["policies"]),
        "joint": _joint(data["joint"]),
    }


def _training(runs: Results) -> str:
    return f"Q is distributed Q after {training_steps(runs, Q):,} rounds of training."


def _totals(runs: Results) -> Chart:
    figure, axes = figures.panels(3)
    for panel, metric in zip(axes, ("reward", "throughput", "handovers"), strict=True):
        for series, label in enumerate(COMPARED):
            rounds = runs.curve("episode_round", label=label)[1][0]
            figures.band(
                panel, rounds, runs.curve(f"total_{metric}", label=label)[1], label, series
            )
        panel.set(
            xlabel="Round of the episode", ylabel=f"Cumulative {metric}", xlim=(0, rounds[-1])
        )
    figures.legend(figure, len(COMPARED))
    return Chart(figure, f"Figs. 2 to 4: totals over an episode. {_training(runs)}")


def _cost(runs: Results) -> Chart:
    figure, axes = figures.panels(3)
    for panel, metric in zip(axes, ("return", "throughput", "handovers"), strict=True):
        for series, label in enumerate(COMPARED):
            figures.trend(panel, runs.where(label=label), metric, "handover_cost", label, series)
        panel.set(xlabel="Handover cost Kc", ylabel=f"{metric.capitalize()} in an episode")
    figures.legend(figure, len(COMPARED))
    return Chart(figure, f"Figs. 5 and 6: the effect of the handover cost. {_training(runs)}")


def _convergence(runs: Results) -> Chart:
    figure, axes = figures.panels(3)
    training, greedy, values = axes
    for series, label in enumerate(ALPHAS.values()):
        for panel, metric in ((training, "training_reward"), (greedy, "greedy_return")):
            figures.band(panel, *runs.curve(metric, label=label), label, series)
    for link in range(4):
        label = f"move to link {link}" if link else "stay on link 0"
        figures.band(values, *runs.curve(f"q_{link}", label=ALPHAS[PAPER_ALPHA]), label, 3 + link)
    names = "Reward a round while training", "Return of the greedy policy", "Q(s, a)"
    for panel, name in zip(axes, names, strict=True):
        panel.axvline(PAPER_STEPS, color="grey", linestyle=":", linewidth=1)
        panel.set(xscale="log", xlabel="Rounds of training", ylabel=name)
        panel.xaxis.set_major_formatter(lambda rounds, _: f"{rounds:,.0f}")
        panel.tick_params("x", which="minor", labelbottom=False)
        panel.margins(x=0)
    figures.legend(figure, 7)
    return Chart(
        figure,
        "Figs. 7 and 8: distributed Q as it learns. The dotted line is where the paper finds it "
        f"converged. On the right α = {PAPER_ALPHA}, and s is the state in which user 0 gets "
        "from 8 to 10 on link 0, and its other offers are from 4 to 6.",
    )


def _policies(runs: Results) -> Chart:
    figure, axes = figures.panels(2, sharey=True, figsize=(8.0, 4.2))
    labels = sorted(runs.levels("label"), key=lambda p: runs.values("regret", label=p).mean())
    for panel, metric in zip(axes, ("regret", "handovers"), strict=True):
        samples = {label: runs.values(metric, label=label) for label in labels}
        figures.bars(panel, samples, f"{metric.capitalize()} in an episode")
    return Chart(
        figure,
        "Every policy against the exact optimum, scored on the team reward. "
        f"Learners train for {training_steps(runs, Q):,} rounds, "
        f"and “early” for {training_steps(runs, EARLY_Q):,}.",
    )


def _joint(runs: Results) -> Chart:
    figure, axes = figures.panels(2)
    names = {"regret": "Regret in an episode", "table_size": "Action values in visited states"}
    for panel, (metric, name) in zip(axes, names.items(), strict=True):
        for series, policy in enumerate(runs.levels("policy")):
            label = "Joint Q" if policy == "joint_q" else "Distributed Q"
            figures.trend(panel, runs.where(policy=policy), metric, "train_steps", label, series)
        panel.set(xlabel="Rounds of training", ylabel=name, xlim=(0, None), ylim=(0, None))
        panel.locator_params("x", nbins=5)
        panel.xaxis.set_major_formatter("{x:,.0f}")
    figures.legend(figure)
    return Chart(figure, "§3.3: joint against distributed Q with two stations and three slots.")
