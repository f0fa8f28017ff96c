"""The manual's table of policies."""

from gtrl_experiments.papers.slice_handover.sweeps import FIXED, training_steps
from gtrl_experiments.results import Results
from gtrl_experiments.study import Data, markdown_table, show


def policy_table(data: Data) -> str:
    def table(runs: Results, best: str) -> str:
        rows = []
        for label in runs.levels("label"):
            own = runs.where(label=label)
            earned, regret = own.values("return"), own.values("regret")
            rows.append(
                [
                    label,
                    f"`{own.levels('policy')[0]}`",
                    f"{steps:,}" if (steps := training_steps(runs, label)) else "",
                    show(earned),
                    f"{earned.sum() / (earned + regret).sum():.1%}",
                    show(regret),
                    show(own.values("throughput")),
                    show(own.values("handovers"), 1),
                ]
            )
        header = "Policy", "Name", "Training", "Return", best, "Regret", "Throughput", "Handovers"
        return markdown_table(header, rows)

    n_seeds, n_episodes = data["policies"].episodes("return", label=FIXED).shape
    return "\n\n".join(
        [
            f"The default preset, over {n_seeds} seeds of {n_episodes} episodes, with 95% "
            "intervals. Learners play greedily after the stated rounds of training, and all are "
            "scored on the team reward.",
            table(data["policies"], "Of the optimum"),
            "The large preset, against the upper bound:",
            table(data["large"], "Of the bound"),
        ]
    )
