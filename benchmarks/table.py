"""Every game through every view and policy, at three sizes. `python -m benchmarks.table [GAME]`."""

import itertools
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import gtrl_agents
import gtrl_envs
from benchmarks import ours
from benchmarks.timing import Work, rate
from gtrl_agents.learners.common import LEARNERS
from gtrl_agents.learners.tabular import Tabular
from gtrl_experiments.study import markdown_table

MAZE = np.kron(np.random.default_rng(7).random((12, 12)) < 0.22, np.ones((2, 2))).astype(int)
#: A small size, the default, ten times the default, and any others.
SIZES: dict[str, dict[str, dict[str, Any]]] = {
    "pursuit": {
        "1 v 1, open": {"n_pursuers": 1, "obstacles": 0},
        "3 v 1, 8 obstacles": {},
        "30 v 10, 80 obstacles": {
            "n_pursuers": 30,
            "n_evaders": 10,
            "obstacles": 80,
            "arena_size": 2280,
        },
        "3 v 1, a map": {"obstacles": MAZE},
        "12 v 4, occlusion, nearest 4": {
            "n_pursuers": 12,
            "n_evaders": 4,
            "occlusion": True,
            "n_nearest": 4,
        },
    },
    "network_dilemma": {
        "9 nodes": {"n_nodes": 9},
        "100 nodes": {},
        "1,024 nodes": {"n_nodes": 1024},
        "1,000 nodes, scale-free": {"n_nodes": 1000, "network": "ba"},
        "400 nodes, goods, turnover": {"n_nodes": 400, "public_goods": 4, "edge_turnover": 0.01},
    },
    "slice_handover": {
        "2 users": {"preset": "small"},
        "4 users": {},
        "40 users": {"n_users": 40, "n_stations": 30},
        "21 moving users": {"preset": "city"},
    },
    "crowdsensing": {"5 users": {"preset": "small"}, "20 users": {}, "200 users": {"n_users": 200}},
    "anti_jamming": {
        "2 channels": {"channels": 2},
        "4 channels": {},
        "40 channels": {"channels": 40},
        "10 links": {"n_links": 10, "channels": 16},
    },
}
#: A parameter to nudge before each solve, so that no solver can answer from its cache.
NUDGED = {
    "slice_handover": "handover_cost",
    "crowdsensing": "fake_damage",
    "anti_jamming": "hop_cost",
}
_nudges = itertools.count(1)


def playing(game: str, name: str, role: str, **parameters: Any) -> Work:
    """Rounds of play, in calls that grow until the cost of a call itself is negligible."""
    env = gtrl_envs.make_game(game, **parameters)
    agent, size = gtrl_agents.make(name, env, control=role), 16

    def work() -> int:
        nonlocal size
        played, start = size, time.process_time()
        gtrl_agents.train(agent, env, size)
        size *= 4 if time.process_time() - start < 0.03 else 1
        return played

    return work


def rewarded(game: str, n: int, **parameters: Any) -> Work:
    role = next(iter(gtrl_envs.make_game(game).roles))
    return ours.batch(game, n, reward={role: lambda reward, obs, info: 2 * reward}, **parameters)


def neural(game: str, **parameters: Any) -> Work:
    """Enough rounds for a few updates."""
    env = gtrl_envs.make_game(game, **parameters)
    role = next(iter(env.roles.values()))
    agent, steps = gtrl_agents.make("ippo", env, control=role.name), 50_000 // role.count

    def work() -> int:
        gtrl_agents.train(agent, env, steps)
        return steps

    return work


def solving(game: str, **parameters: Any) -> Work:
    base, name = gtrl_envs.make_game(game, **parameters), NUDGED[game]
    gtrl_agents.make("optimal", base)

    def work() -> int:
        env = gtrl_envs.make_game(base, **{name: getattr(base.config, name) + 1e-9 * next(_nudges)})
        gtrl_agents.evaluate(gtrl_agents.make("optimal", env), env, 1, regret=False)
        return 1

    return work


def workloads(game: str) -> Iterator[tuple[str, Callable[..., Work]]]:
    def arrays(view: Callable[..., Work], **parameters: Any) -> Work:
        roles = gtrl_envs.make_game(game, **parameters).roles.values()
        return view(game, min(1024, 2**17 // sum(role.count for role in roles)), **parameters)

    yield "parallel", partial(ours.parallel, game)
    yield "AEC", partial(ours.aec, game)
    yield "Gymnasium", partial(ours.gymnasium, game)
    yield "vector", partial(arrays, ours.vector)
    yield "batch", partial(arrays, ours.batch)
    yield "Stable-Baselines3", partial(arrays, ours.stable_baselines)
    yield "batch, with `reward=`", partial(arrays, rewarded)
    yield "a reset", partial(ours.resets, game)
    yield "a frame", partial(ours.frames, game)
    sample = gtrl_envs.make_game(game)
    for role in sample.roles:
        for name, kind in gtrl_agents.policies(sample, role).items():
            if kind not in LEARNERS.values():
                verb = "training " if issubclass(kind, Tabular) else ""
                yield f"{role}: {verb}`{name}`", partial(playing, game, name, role)
    yield f"{next(iter(sample.roles))}: training `ippo`", partial(neural, game)
    if game in NUDGED:
        yield "solving, and one episode, for `optimal`", partial(solving, game)


def measure(build: Callable[[], Work]) -> str:
    try:
        work = build()
        work()  # compiles
    except ValueError:  # a table or a solver too large for this size, or a policy for another mode
        return "refused"
    rate(work, 0.15)  # lets calls grow
    seconds = 1 / max(rate(work, 0.08) for _ in range(2))
    del work
    tracemalloc.start()
    build()()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    unit, scale = next(
        (u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)) if seconds >= s
    )
    return f"{seconds / (scale or 1e-9):.3g} {unit} ({peak / 2**20:.1f} MB)"


def tables(games: list[str]) -> Iterator[str]:
    for game in games:
        rows = [
            [name, *(measure(partial(build, **size)) for size in SIZES[game].values())]
            for name, build in workloads(game)
        ]
        yield f"### {game}\n\n{markdown_table(['', *SIZES[game]], rows)}"


if __name__ == "__main__":
    for table in tables(sys.argv[1:] or list(SIZES)):
        print(table, flush=True)
