"""The manual's table of policies."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gtrl_baselines.anti_jamming import best_response, minimax
from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.anti_jamming.claims import CONFIG
from gtrl_experiments.papers.anti_jamming.sweeps import JAMMERS, RECALL, earned
from gtrl_experiments.study import Data, markdown_table, show


def policy_table(data: Data) -> str:
    frozen, learning = data["frozen"], data["learning_jammer"].where(label=next(iter(RECALL)))

    def row(user: str) -> list[str]:
        cells = []
        for jammer in JAMMERS:
            metric: Callable[[str], Floats] = partial(frozen.values, policy=user, opponent=jammer)
            cells.append(metric("return") / (metric("free") * metric("steps")))
        exposed = frozen.values("exploitability", policy=user, opponent="reactive")
        return [
            f"`{user}`",
            *(show(c, 3) for c in (*cells, earned(learning, policy=user), exposed)),
        ]

    header = ["User", *(f"`{jammer}`" for jammer in (*JAMMERS, "q_learning")), "Exploitability"]
    optima = [f"{best_response(CONFIG, jammer).value:.6f}" for jammer in JAMMERS]
    exact = ["Exact optimum", *optima, f"at least {minimax(CONFIG).value:.6f}", "0"]
    (steps,), n_seeds = frozen.levels("train_steps"), len(frozen.levels("seed"))
    n_episodes = np.shape(frozen.episodes("return", policy="fixed", opponent="random"))[1]
    return (
        f"{markdown_table(header, [exact, *map(row, frozen.levels('policy'))])}\n\n"
        f"Reward for each free slot against four jammers, in the default game, with 95% intervals "
        f"over {n_seeds} seeds (`gtrl reproduce anti_jamming`). Learners train for {steps:,} "
        f"slots. Against the scripted jammers they then play {n_episodes} episodes without "
        f"exploring. Against `q_learning` both sides go on learning, the figure covers the last "
        f"fifth of the slots, and `optimal` is the best response to `reactive`. Exploitability is "
        f"that of the policy in the `reactive` column.\n"
    )
