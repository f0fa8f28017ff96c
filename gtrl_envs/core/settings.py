"""Parameters that may be drawn anew for each world and episode."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from gtrl_envs.core.compiler import kernel
from gtrl_envs.core.config import Config, custom, within
from gtrl_envs.core.streams import Stream
from gtrl_envs.errors import unknown
from gtrl_envs.jit.struct import Struct, shared

#: The lowest and highest value of each parameter that varies.
Ranges = Mapping[str, tuple[float, float]]


def varying(*names: str) -> Any:
    """Declares a config's parameter `vary`, and which of its real numbers that may name."""

    def read(value: Mapping[str, Any]) -> Ranges | None:
        if not isinstance(value, Mapping):
            raise TypeError
        ranges = {}
        for name, ends in value.items():
            if name not in names:
                raise unknown("parameter that can vary", name, names)
            numbers = list(map(within("(-inf, inf)"), ends))
            if len(numbers) != 2 or numbers[0] > numbers[1]:
                raise ValueError(f"{name} needs its lowest value and then its highest")
            ranges[name] = numbers[0], numbers[1]
        return ranges or None

    allowed = f"a table of (low, high) for any of {', '.join(names)}"
    doc = "Drawn uniformly for each world and episode, and told in the infos."
    return custom(None, allowed, read, doc, "added", names)


def ranges_of(config: Config) -> Ranges:
    return getattr(config, "vary", None) or {}


def check_ranges(config: Config) -> None:
    """Every corner of the ranges must be a valid game."""
    ranges = ranges_of(config)
    for corner in itertools.product(*ranges.values()) if ranges else ():
        try:
            type(config)(**config.values() | dict(zip(ranges, corner, strict=True), vary=None))
        except ValueError as error:
            raise ValueError(f"vary goes too far: {error}") from None


class Settings(Struct):
    """`value[k]` is this episode's value of the k-th of `varying`'s names; NaN for None."""

    def __init__(self, config: Config, n_worlds: int) -> None:
        super().__init__(n_worlds)
        self.names, ranges = config.variable(), ranges_of(config)
        ends = [ranges.get(name, [getattr(config, name)] * 2) for name in self.names]
        self.low, self.high = np.array(ends, float).reshape(-1, 2).T
        self.varies = bool(ranges)
        self.value = self.each(len(ends)) if ranges else shared(self.low.copy())
        self.value[:] = self.low
        self.stream = Stream(n_worlds if ranges else 1)

    def fill_unset(self, number: float) -> None:
        """Give this value to the parameters that are None."""
        for values in (self.low, self.high, self.value):
            np.nan_to_num(values, copy=False, nan=number)

    @kernel
    def draw(self) -> None:
        for k in range(len(self.low)):
            self.value[k] = self.stream.between(self.low[k], self.high[k])
