"""Carries out the runs that a store lacks, on any `concurrent.futures.Executor`."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from itertools import filterfalse, zip_longest

from gtrl_agents.progress import progress_bar
from gtrl_envs.core.config import count
from gtrl_envs.errors import missing_extra
from gtrl_experiments.notices import announce_compiling
from gtrl_experiments.runs import Job, Record
from gtrl_experiments.store import Store

#: Opens an executor, and says how many runs to keep in flight on it.
Workers = Callable[[], AbstractContextManager[tuple[Executor, int]]]


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    announce_compiling()
    os.dup2(2, 1)  # what a user's code prints must not mix with the command's own output

    def follow_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """Workers inherit these, in time for the libraries that read them as they are imported."""
    names = {f"{each}_NUM_THREADS" for each in ("OMP", "OPENBLAS", "MKL")} - os.environ.keys()
    os.environ.update(dict.fromkeys(names, "1"))
    try:
        yield
    finally:
        for name in names:
            del os.environ[name]


def allowed_cpus() -> int:
    """Fewer than the machine has, under `taskset` or a scheduler such as SLURM."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _processes(n: int) -> Iterator[tuple[Executor, int]]:
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("spawn")
    with _one_thread_each(), ProcessPoolExecutor(n, context, _start_worker) as pool:
        try:
            yield pool, 8 * n
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


@contextmanager
def _dask(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
        from distributed.client import ClosedClientError
    except ImportError as error:
        raise missing_extra("--scheduler", "dask") from error
    with Client(address, set_as_default=False) as client:
        try:
            yield client.get_executor(pure=False), 10_000
        except (CancelledError, ClosedClientError):
            raise ConnectionError(
                f"lost the Dask scheduler at {address}; finished runs are stored, "
                "and the same command runs the rest"
            ) from None


def workers(n: int | None = None, scheduler: str | None = None) -> Workers:
    """Local processes, by default one a core, or the workers of a Dask scheduler."""
    if scheduler is not None:
        return partial(_dask, scheduler)
    return partial(_processes, count("workers", allowed_cpus() if n is None else n, 1024))


@contextmanager
def kept_open(on: Workers) -> Iterator[Workers]:
    """The same workers for many calls of `run_missing`. They start anew only after a failure."""
    opened: list[tuple[Executor, int]] = []

    @contextmanager
    def again() -> Iterator[tuple[Executor, int]]:
        if not opened:
            opened.append(stack.enter_context(on()))
        try:
            yield opened[0]
        except BaseException:
            opened.clear()
            with stack.pop_all():
                raise

    with ExitStack() as stack:
        yield again


def run_missing(
    runs: Mapping[str, Job], store: Store, on: Workers, *, progress: bool = False
) -> dict[str, str]:
    """Store each run's record under its key as it finishes. Returns why the others failed.

    A worker that dies breaks a process pool for every run in flight. Those are tried again one at
    a time, so that only a run that kills its worker by itself is given up.
    """
    missing: dict[str, dict[str, list[str]]] = {}
    for key in filterfalse(store.__contains__, runs):
        missing.setdefault(runs[key].game, {}).setdefault(runs[key].policy, []).append(key)
    # Games and their policies take turns, so that workers on a cold cache compile different things.
    pending = deque(_in_turns(_in_turns(by_policy.values()) for by_policy in missing.values()))
    suspects: set[str] = set()
    failures: dict[str, str] = {}
    done = len(runs) - len(pending)
    with progress_bar(progress, "runs", len(runs), "runs", done) as bar:
        while pending:
            flying: dict[Future[Record], str] = {}
            try:
                with on() as (executor, capacity):
                    while pending or flying:
                        while pending and len(flying) < (1 if suspects else capacity):
                            future = executor.submit(runs[pending[0]].execute)
                            flying[future] = pending.popleft()
                        # The timeout lets Ctrl-C through on every platform.
                        for future in wait(flying, 0.5, FIRST_COMPLETED).done:
                            _settle(future, flying[future], store, failures)
                            suspects.discard(flying.pop(future))
                            bar.update()
            except BrokenExecutor:
                if suspects and flying:
                    (killer,) = flying.values()
                    failures[killer] = "its worker died"
                    suspects.discard(killer)
                    bar.update()
                else:
                    suspects.update(flying.values())
                    pending.extendleft(flying.values())
    return failures


def _in_turns(queues: Iterable[list[str]]) -> list[str]:
    return [key for turn in zip_longest(*queues) for key in turn if key]


def _settle(future: Future[Record], key: str, store: Store, failures: dict[str, str]) -> None:
    try:
        store.add(key, future.result())
    except (BrokenExecutor, CancelledError):
        raise
    except (Exception, SystemExit) as error:
        if os.environ.get("GTRL_DEBUG"):
            traceback.print_exception(error)
        failures[key] = f"{type(error).__name__}: {error}"
