"""Trains the neural learners on every game, and rewrites the tables on the games' pages.

python -m benchmarks.ppo [GAME ...]
"""

import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import Any, NamedTuple

import gtrl_agents
import gtrl_envs
from docs.generate import DOCS, fill
from gtrl_experiments.catalogue import literal
from gtrl_experiments.lookup import Named, learn
from gtrl_experiments.study import markdown_table, show

LEARNERS = ("ippo", "mappo", "ppo")
SEEDS, EVALUATION_SEED = (0, 1, 2), 1


class Setting(NamedTuple):
    game: str
    parameters: dict[str, Any]
    control: str | None = None
    steps: int | None = None


CONTINUOUS = {"continuous_actions": True}
SETTINGS = [
    Setting("pursuit", {}),
    Setting("pursuit", CONTINUOUS),
    Setting("network_dilemma", {}, "node_0"),
    Setting("slice_handover", {}),
    Setting("slice_handover", {"reward_mode": "difference"}),
    Setting("crowdsensing", {}),
    Setting("anti_jamming", {}),
]
#: The episodes, metrics and other policies of each game's table.
TABLES = {
    "pursuit": (500, ["captured", "steps"], ["game_q", "random"]),
    "network_dilemma": (100, ["return"], ["always_cooperate", "random"]),
    "slice_handover": (200, ["return"], ["optimal", "random"]),
    "crowdsensing": (100, ["return"], ["optimal", "random"]),
    "anti_jamming": (20, ["return"], ["optimal", "random"]),
}


def scores(policy: Any, setting: Setting, game: Any) -> list[str]:
    episodes, metrics, _ = TABLES[setting.game]
    result = gtrl_agents.evaluate(
        policy, game, episodes, EVALUATION_SEED, control=setting.control, regret=False
    )
    return [f"{result[m].mean():.1%}" if m == "captured" else show(result[m], 1) for m in metrics]


def options(setting: Setting) -> str:
    words = [f"--set {name}={literal(value)}" for name, value in setting.parameters.items()]
    words += [f"--control {setting.control}"] * bool(setting.control)
    words += [f"--steps {setting.steps}"] * bool(setting.steps)
    return f"`{' '.join(words)}`" if words else "defaults"


def trained_row(setting: Setting, name: str) -> list[str]:
    """Each seed's mean, and the median time."""
    game, seconds, results = gtrl_envs.make_game(setting.game, **setting.parameters), [], []
    named = Named(name, game, setting.control or game.control)
    learn(named.make(0), game, 1)  # compiles
    for seed in SEEDS:
        learner, start = named.make(seed), time.process_time()
        learn(learner, game, setting.steps)
        seconds.append(time.process_time() - start)
        results.append([score.partition(" ±")[0] for score in scores(learner, setting, game)])
    unit = "samples" if name == "ppo" else "rounds"
    training = f"{learner.steps / 1e6:.2g}M {unit}, {median(seconds):.0f} s"
    return [f"`{name}`", options(setting), training, *map(" / ".join, zip(*results, strict=True))]


def baseline_row(setting: Setting, name: str) -> list[str]:
    game = gtrl_envs.make_game(setting.game, **setting.parameters)
    agent = gtrl_agents.make(name, game, control=setting.control)
    if agent.learns:
        gtrl_agents.train(agent, game)
    return [f"`{name}`", options(setting._replace(steps=None)), "", *scores(agent, setting, game)]


def main(games: list[str]) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        jobs = {}
        for game in games:
            settings = [setting for setting in SETTINGS if setting.game == game]
            jobs[game] = [pool.submit(trained_row, s, name) for s in settings for name in LEARNERS]
            jobs[game] += [
                pool.submit(baseline_row, settings[-1], name) for name in TABLES[game][2]
            ]
        for game, rows in jobs.items():
            episodes, metrics, _ = TABLES[game]
            table = markdown_table(
                ["Policy", "Options", "Training", *metrics], [r.result() for r in rows]
            )
            method = (
                "[`ippo`, `mappo`](neural-learners.md) and [Stable-Baselines3's `ppo`]"
                f"(outside-learners.md), trained on one core as `gtrl train {game}` does. Each of "
                f"three seeds samples its actions in {episodes} fresh episodes; ± is a 95% "
                "interval. `make ppo` writes this table."
            )
            fill(DOCS / f"{game}.md", "ppo", f"{method}\n\n{table}")
            print(table, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(TABLES))
