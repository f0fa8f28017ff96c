"""Threads, scaling, and memory at a million nodes and over long runs."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np

from benchmarks import crowd, duels, ours
from benchmarks.timing import rate

# VmRSS and VmHWM are the process's present and peak memory.
MEMORY = """
import gymnasium, gtrl_agents, gtrl_envs
def megabytes(kind):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if kind in line) / 1024
"""
MILLION = """
game = gtrl_envs.make_game("network_dilemma", n_nodes=10**6, network="ba")
gtrl_agents.train(gtrl_agents.make("sarsa", game), game, 20)
print(megabytes("VmHWM"))
"""
BATCH = """
from benchmarks import ours, timing
work = ours.pursuit_batch()
print(max(timing.rate(work, 0.5) for _ in range(5)))
"""
WITHOUT_AVX_512 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
SOAK = """
def growth(work, times):
    for _ in range(times // 4):
        work()
    before = megabytes("VmRSS")
    for _ in range(times):
        work()
    return megabytes("VmRSS") - before

def make_render_close():
    with gymnasium.make({0!r}, render_mode="rgb_array") as env:
        env.reset()
        env.render()

vector = gymnasium.make_vec({0!r}, 200, max_cycles=50)
vector.reset(seed=0)
actions = vector.action_space.sample()
print(max(growth(lambda: vector.step(actions), 50_000), growth(make_render_close, 1000)))
"""


def python(code: str, **environment: str) -> str:
    return subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | environment, text=True
    )


def _median_ratio(first: ours.Work, second: ours.Work, clock=time.process_time) -> float:
    first(), second()
    return float(np.median([rate(first, 0.5, clock) / rate(second, 0.5, clock) for _ in range(7)]))


def rows() -> Iterator[list[str]]:
    """What is measured, and the figure."""
    share, peers = np.median(duels.fight(duels.PPO), axis=0)
    what = "Share of PPO's time spent in pursuit (minibatch 1,024, 4 epochs)"
    yield [what, f"{share:.0%}; `mpe2` through SuperSuit {peers:.0%}"]

    two, one = (ours.batch("pursuit", 8192, threads=n) for n in (2, 1))
    gain = _median_ratio(two, one, time.perf_counter)
    yield ["Two threads against one, 8,192 pursuits, by the clock", f"{gain:.2f}×"]

    bare = ours.batch("pursuit")
    cost = _median_ratio(bare, ours.batch("pursuit", opponent="gap"))
    yield ["A pursuit step with `gap` playing, against a bare one", f"{cost:.2f}×"]
    for name in ("game_q", "game", "champion"):
        cost = _median_ratio(bare, ours.planning(name))
        yield [f"The same with `{name}` pursuing", f"{cost:.1f}×"]

    wide, narrow = (float(python(BATCH, **environment)) for environment in ({}, WITHOUT_AVX_512))
    what = "Pursuit's batch of 1,024, compiled for AVX2 and not AVX-512"
    yield [what, f"{duels.brief(narrow)} steps/s, {narrow / wide:.0%} of its rate with it"]

    for game in ours.IDS:
        growth = 10 * _median_ratio(ours.batch(game, 256), ours.batch(game, 2560))
        yield [f"Time for ten times the worlds (256 to 2,560), {game}", f"{growth:.1f}×"]

    growth = 10 * _median_ratio(crowd.batch(), crowd.batch_of_ten_times())
    yield ["Time for ten times the agents (960 to 9,600), pursuit", f"{growth:.1f}×"]

    growth = 10 * _median_ratio(*(ours.runs(n) for n in (100, 1000)))
    yield [
        "Time for ten times the runs (100 to 1,000), training SARSA on jamming",
        f"{growth:.1f}×",
    ]

    peak = float(python(MEMORY + MILLION))
    yield ["Peak memory, training SARSA on a million nodes", f"{peak:,.0f} MB"]

    growth = max(float(python(MEMORY + SOAK.format(env_id))) for env_id in ours.IDS.values())
    what = "Most memory gained by any game in 10 million steps, or 1,000 × make, render and close"
    yield [what, f"{growth:.1f} MB"]


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ", flush=True)
