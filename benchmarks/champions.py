"""Measures pursuit's champions, and rewrites their table in docs/exploitability.md.

python -m benchmarks.champions [FILE ...]    first takes the weights from these members of a league
"""

import hashlib
import sys

import numpy as np

import gtrl_agents
import gtrl_envs
from docs.generate import DOCS, fill
from gtrl_agents import Evaluation
from gtrl_agents.learners.pursuit.champion import FOLDER
from gtrl_experiments.study import markdown_table, show

#: Neither training nor any choice of settings saw this seed.
SEED, EPISODES = 2027, 2000


def install(member: str) -> None:
    agent = gtrl_agents.load(member)
    np.save(path := FOLDER / f"{agent.role}.npy", agent.tables["actor"][0, 0])
    digest = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
    print(f"Set DIGESTS[{agent.role!r}] to {digest!r}, in champion.py")


def cell(result: Evaluation) -> str:
    return f"{show(result['steps'], 1)} ({result['captured'].mean():.1%})"


def row(label: str, evader: str | None, **parameters: object) -> list[str]:
    """With no evader, each team meets the best response that `exploit` learns."""
    game, cells = gtrl_envs.make_game("pursuit", **parameters), []
    for team in (gtrl_agents.make(name, game) for name in ("champion", "som")):
        if evader is None:
            cells.append(gtrl_agents.exploit(team, game, EPISODES, SEED).exploited)
        else:
            cells.append(gtrl_agents.evaluate(team, game, EPISODES, SEED, opponent=evader))
    return [label, *map(cell, cells)]


if __name__ == "__main__":
    for file in sys.argv[1:]:
        install(file)
    rows = [row(f"`{name}`", name) for name in ("gap", "flee", "resist", "still", "champion")]
    rows.append(row("`gap` at `evader_speed=2.4`", "gap", evader_speed=2.4))
    rows.append(row("A fresh best response", None))
    print(table := markdown_table(["Evader", "`champion` team", "`som`"], rows))
    fill(DOCS / "exploitability.md", "champions", table)
