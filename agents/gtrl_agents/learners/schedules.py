"""Schedules for ε, temperature and step size. `t` counts rounds from 0, across episodes."""

import math
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined
from gtrl_envs.core.config import custom, within

CONSTANT, LOG, GLOBAL, VISITS, EXPONENTIAL, LINEAR = range(6)
_KINDS = ("constant", "log", "global", "visits", "exponential", "linear")

Schedule = float | str | tuple[str, float, float, float]


def schedule(default: Schedule, interval: str, doc: str, *, visits: bool = False) -> Any:
    """A parameter whose values, at every `t`, lie in `interval`."""
    names = ["log", "global", *["visits"] * visits]
    level = within(interval)

    def read(value: Any) -> Schedule:
        match value:
            case str() if value in names:
                return value
            case ["exponential", start, rate, floor]:
                return "exponential", level(start), within("(0, 1]")(rate), level(floor)
            case ["linear", start, end, rounds]:
                return "linear", level(start), level(end), within("[1, inf)")(rounds)
        return float(level(value))

    allowed = (
        f"a number in {interval}, {', '.join(names)}, "
        "(exponential, start, rate, floor) or (linear, start, end, rounds)"
    )
    return custom(default, allowed, read, doc)


def pack(value: Schedule) -> Floats:
    """The kind and up to three numbers, for `value_at`."""
    kind, *numbers = (
        value
        if isinstance(value, tuple)
        else [value]
        if isinstance(value, str)
        else ["constant", value]
    )
    return np.array([_KINDS.index(str(kind)), *numbers, 0, 0, 0][:4], float)


@inlined
def value_at(packed: Floats, t: int) -> float:
    """The value in round `t`. A step size by `visits` is left to the learner."""
    kind, start = packed[0], packed[1]
    if kind == LOG:
        return 1.0 / max(1.0, math.log(t + 1))
    if kind == GLOBAL:
        return 1.0 / (t + 1)
    if kind == EXPONENTIAL:
        return float(max(packed[3], start * packed[2] ** float(t)))
    if kind == LINEAR:
        return float(start + (packed[2] - start) * min(t / packed[3], 1.0))
    return float(start)
