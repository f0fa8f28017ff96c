"""Times a workload: a function that does a little work and returns how many units it did.

Run as `python -m benchmarks.timing module:function`, it builds that workload and then prints one
rate for each line it reads. That lets programs in different environments take turns on one core.
It imports nothing of ours, as the peers' environments do not have it.
"""

import importlib
import os
import sys
import time
from collections.abc import Callable

Work = Callable[[], float]


def rate(work: Work, seconds: float, clock: Callable[[], float] = time.process_time) -> float:
    """Units a second of CPU time."""
    units, start = 0.0, clock()
    while (elapsed := clock() - start) < seconds or not units:
        units += work()
    return units / elapsed


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # some peers print
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    module, _, function = sys.argv[1].partition(":")
    workload = getattr(importlib.import_module(f"benchmarks.{module}"), function)()
    workload()  # compiles
    for line in sys.stdin:
        print(rate(workload, float(line)), file=answers, flush=True)
