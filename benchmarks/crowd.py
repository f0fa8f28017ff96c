"""Our workloads for crowds. A unit is a sample: one agent's step."""

import math
from functools import partial
from typing import Any

from benchmarks import ours
from benchmarks.timing import Work

#: As many as `magent` has.
AGENTS = 960


def crowd(n_agents: int) -> dict[str, Any]:
    """The default game's three pursuers an evader and area an agent.

    Obstacles cover 3% of the arena, as walls do of the peer's.
    """
    teams = n_agents // 4
    return {
        "n_pursuers": 3 * teams,
        "n_evaders": teams,
        "n_nearest": 4,
        "arena_size": 720 * math.sqrt(teams),
        "obstacles": round(3.75 * teams),
    }


def batch(n_agents: int = AGENTS, n_worlds: int = 4) -> Work:
    work = ours.batch("pursuit", n_worlds, **crowd(n_agents))
    return lambda: work() * n_agents


def parallel(n_agents: int = AGENTS) -> Work:
    work = ours.parallel("pursuit", **crowd(n_agents))
    return lambda: work() * n_agents


batch_of_ten_times = partial(batch, 10 * AGENTS)
