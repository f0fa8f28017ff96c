"""The threads among which worlds are shared out."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

MAX_THREADS = 1024
T = TypeVar("T")


def at_once(tasks: Sequence[Callable[[], T]], threads: int) -> list[T]:
    """Each task's result. The calling thread is one of the threads, and takes the first task."""
    if threads == 1:
        return [task() for task in tasks]
    others = list(map(_pool(os.getpid(), threads - 1).submit, tasks[1:]))
    try:
        first = tasks[0]()
    finally:
        wait(others)
    return [first, *(other.result() for other in others)]


@cache
def _pool(_process: int, workers: int) -> ThreadPoolExecutor:
    """A pool for each process: a forked child inherits its parent's pool, but not the threads."""
    return ThreadPoolExecutor(workers, "gtrl")
