"""The manual's tables of policies."""

from gtrl_experiments.papers.slice_handover.sweeps import FIXED, training_steps
from gtrl_experiments.results import Results
from gtrl_experiments.study import Data, markdown_table, show

#: Each sweep's heading, and what its regret is against.
TABLES = {
    "default": ("The default game", "optimum"),
    "policies": ('`preset="paper"`', "optimum"),
    "large": ('`preset="large"`', "bound"),
    "city": ('`preset="city"`', "bound"),
}


def _row(runs: Results, label: str) -> dict[str, str]:
    own = runs.where(label=label)
    earned, regret = own.values("return"), own.values("regret")
    row = {
        "Policy": label,
        "Name": f"`{own.levels('policy')[0]}`",
        "Training": f"{steps:,}" if (steps := training_steps(runs, label)) else "",
        "Return": show(earned),
        "Of the {}": f"{earned.sum() / (earned + regret).sum():.1%}",
        "Throughput": show(own.values("throughput")),
        "Handovers": show(own.values("handovers"), 1),
    }
    if "outage" in own.table:
        row["Ping-pongs"] = show(own.values("ping_pongs"), 1)
        row["Outage, %"] = show(100 * own.values("outage"), 1)
        row["Demand met, %"] = show(100 * own.values("demand_met"), 1)
    return row


def policy_table(data: Data) -> str:
    parts = [
        "Means with 95% intervals over seeds. Learners play greedily after the stated rounds of "
        "training, and all are scored on the team reward."
    ]
    for name, (title, best) in TABLES.items():
        if name in data:
            rows = [_row(data[name], label) for label in data[name].levels("label")]
            columns = [column for column in rows[0] if any(row[column] for row in rows)]
            n_seeds, n_episodes = data[name].episodes("return", label=FIXED).shape
            parts.append(f"{title}, over {n_seeds} seeds of {n_episodes} episodes:")
            header = [column.format(best) for column in columns]
            parts.append(markdown_table(header, [[row[c] for c in columns] for row in rows]))
    return "\n\n".join(parts)
