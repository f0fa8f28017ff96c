"""Counts the frames that a learner plays, through whichever views it makes."""

import hashlib
import multiprocessing
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from gtrl_envs.core.arrays import Ints

#: For each simulation that has played, its worlds' live counts of rounds.
_live: WeakValueDictionary[int, Ints] = WeakValueDictionary()


class Meter:
    """Inside `with meter`, every simulation of this process is counted, in any thread."""

    running: "Meter | None" = None

    def __init__(self, budget: int) -> None:
        self.budget, self._total = budget, 0
        #: Each simulation's counts, and their sum when last read.
        self._seen: dict[int, tuple[Ints, int]] = {}

    def __enter__(self) -> None:
        for rounds in list(_live.values()):
            self.read(rounds)
        _marker(os.getpid()).touch()
        Meter.running = self

    def __exit__(self, *_: object) -> None:
        Meter.running = None
        _marker(os.getpid()).unlink(missing_ok=True)

    @contextmanager
    def paused(self) -> Iterator[None]:
        Meter.running = None
        try:
            yield
        finally:
            Meter.running = self

    def read(self, rounds: Ints) -> None:
        now = int(rounds.sum())
        self._total += now - self._seen.get(id(rounds), (rounds, now))[1]
        self._seen[id(rounds)] = rounds, now
        if self._total > self.budget:
            raise RuntimeError(
                f"training played at least {self._total:,} frames, over the budget of "
                f"{self.budget:,}; a frame is one round of one world"
            )

    def frames(self) -> int:
        """The frames so far. Raises if they are over the budget."""
        for rounds, _ in list(self._seen.values()):
            self.read(rounds)
        return self._total


def _marker(process: int) -> Path:
    """It exists while that process counts. A fork server's children would not see a variable.

    Only one program's processes share the key, so a marker that a kill left behind stops no other.
    """
    program = hashlib.sha256(multiprocessing.current_process().authkey).hexdigest()[:16]
    return Path(tempfile.gettempdir(), f"gtrl-counting-frames-{program}-{process}")


def enrol(rounds: Ints) -> None:
    """A simulation, or a copy of one, calls this before it first plays."""
    parent = multiprocessing.parent_process()
    if parent and parent.pid and _marker(parent.pid).exists():
        raise RuntimeError(
            "a task's frames cannot be counted in another process: "
            "use task.make_batch or gym.make_vec(task.id), which are also quicker"
        )
    _live[id(rounds)] = rounds
    note(rounds)


def note(rounds: Ints) -> None:
    """It calls this now and then, so that a learner stops soon after its budget is spent."""
    if Meter.running:
        Meter.running.read(rounds)
