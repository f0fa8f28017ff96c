"""How long a user waits for the compiler, by the clock."""

import tempfile
import time
from collections.abc import Iterator

import numpy as np

from benchmarks import ours
from benchmarks.limits import python

FIRST_STEP = """
import gymnasium, gtrl_envs
env = gymnasium.make({!r})
env.reset(seed=0)
env.step(env.action_space.sample())
"""
PAIRING = """
import time, gtrl_agents, gtrl_envs
for game, policy, opponent in {}:
    agent = gtrl_agents.make(policy, game)
    start = time.perf_counter()
    gtrl_agents.evaluate(agent, game, 1, opponent=opponent, regret=False)
print(time.perf_counter() - start)
"""
NEW_SIZE = """
import time, numpy, gtrl_envs
for n in (3, 5):
    start = time.perf_counter()
    batch = gtrl_envs.make_batch("pursuit", 256, opponent="gap", n_pursuers=n, obstacles=2 * n)
    batch.reset(seed=0)
    batch.step({"pursuer": numpy.zeros((256, n))})
print(time.perf_counter() - start)
"""
REPRODUCE = """
from gtrl_experiments.cli import main
if __name__ == "__main__":
    main(["reproduce", "--quick", "--out", {!r}])
"""


def _seconds(code: str, **environment: str) -> float:
    start = time.perf_counter()
    python(code, **environment)
    return time.perf_counter() - start


def _start_up() -> tuple[float, float]:
    """The slowest game's seconds to its first step, with the cache cold and then warm."""
    times = []
    for env_id in ours.IDS.values():
        with tempfile.TemporaryDirectory() as cache:
            cold, *warm = (
                _seconds(FIRST_STEP.format(env_id), NUMBA_CACHE_DIR=cache) for _ in range(4)
            )
            times.append((cold, np.median(warm)))
    return tuple(np.max(times, axis=0))


def rows() -> Iterator[list[str]]:
    cold, warm = _start_up()
    yield ["Process start to first step, slowest game, on an empty cache", f"{cold:.1f}"]
    yield ["The same, once compiled", f"{warm:.2f}"]
    with tempfile.TemporaryDirectory() as cache:
        met = [("pursuit", "som", "gap"), ("pursuit", "greedy", "flee")]
        python(PAIRING.format(met), NUMBA_CACHE_DIR=cache)
        seconds = float(python(PAIRING.format([("pursuit", "som", "flee")]), NUMBA_CACHE_DIR=cache))
        yield [
            "A new pairing of policies that have each been compiled, in a new process",
            f"{seconds:.2f}",
        ]
        seconds = float(python(NEW_SIZE, NUMBA_CACHE_DIR=cache))
        yield ["Making and stepping 256 pursuits of a new size", f"{seconds:.2f}"]
    with tempfile.TemporaryDirectory() as cache:
        seconds = _seconds(REPRODUCE.format(cache), NUMBA_CACHE_DIR=cache)
        yield ["`gtrl reproduce --quick` on an empty cache", f"{seconds:.0f}"]


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ", flush=True)
