"""The manual's table of policies."""

from gtrl_experiments.study import Data, markdown_table, show


def policy_table(data: Data) -> str:
    results = data["policies"]
    columns = {
        "Return": ("return", 0),
        "J, mean": ("value", 2),
        "J, last round": ("final_value", 2),
        "Regret, mean": ("regret", 2),
        "Regret, last round": ("final_regret", 2),
    }
    rows = []
    for label in results.levels("label"):
        name, comma, mode = label.partition(",")
        cells = [show(results.values(key, label=label), digits) for key, digits in columns.values()]
        rows.append([f"`{name}`{comma}{mode}", *cells])
    n_seeds, n_episodes = results.episodes("value", label="optimal").shape
    return (
        f"{markdown_table(['Server', *columns], rows)}\n\n"
        f"Default parameters and best-responding users; {n_seeds} seeds of {n_episodes} episodes, "
        "the same for every server, with 95% intervals over seeds. Regret is per round. "
        f"Q-learning first trains for {results.levels('train_steps')[-1]:,} rounds.\n"
    )
