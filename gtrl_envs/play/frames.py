"""Counts the frames that a learner plays, through whichever views it makes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from gtrl_envs.core.arrays import Ints

#: The counting process's id. Its children inherit it, and so know that they are not counted.
_COUNTER = "GTRL_COUNTING_FRAMES"


class Meter:
    def __init__(self, budget: int, process: str | None = None) -> None:
        self.budget, self._total, self.process = budget, 0, process or str(os.getpid())
        #: For each simulation, its worlds' live counts of rounds, and their sum when last read.
        self._seen: dict[int, tuple[Ints, int]] = {}

    def read(self, rounds: Ints) -> None:
        if self.process != str(os.getpid()):
            raise RuntimeError(
                "a task's frames cannot be counted in another process: "
                "use task.make_batch or gym.make_vec(task.id), which are also quicker"
            )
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


_meter = Meter(0, os.environ[_COUNTER]) if os.environ.get(_COUNTER) else None


@contextmanager
def counted_by(meter: Meter | None) -> Iterator[None]:
    """Every simulation that plays meanwhile, in any thread, is read by this meter or by none."""
    outer = _meter
    _switch(meter)
    try:
        yield
    finally:
        _switch(outer)


def _switch(meter: Meter | None) -> None:
    global _meter
    _meter, os.environ[_COUNTER] = meter, meter.process if meter else ""


def note(rounds: Ints) -> None:
    """A simulation calls this before it first plays, and then at each reset or stretch of a run."""
    if _meter:
        _meter.read(rounds)
