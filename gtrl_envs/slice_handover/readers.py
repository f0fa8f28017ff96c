"""Readers of the parameters that are tables."""

import numpy as np
from numpy.typing import ArrayLike

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.config import Reader, within

MAX_STATIONS = 100_000


def numbers(interval: str, *axes: int) -> Reader:
    """A reader of numbers in an interval, laid out along any one of these counts of axes."""

    def read(value: ArrayLike) -> float | Floats:
        try:
            array = np.asarray(value)
        except ValueError:
            raise ValueError("its rows differ in length") from None
        if array.dtype.kind not in "iuf" or array.ndim not in axes or not array.size:
            raise TypeError
        for extreme in (array.min(), array.max()):
            within(interval)(extreme)
        return array.astype(float) if array.ndim else float(array)

    return read


def read_coverage(value: ArrayLike) -> Ints:
    stations = np.asarray(numbers(f"[0, {MAX_STATIONS})", 2)(value))
    if np.any(stations % 1):
        raise ValueError("stations are whole numbers")
    if np.any(np.diff(np.sort(stations)) == 0):
        raise ValueError("a row repeats a station")
    return stations.astype(np.int64)


def read_turnover(value: object) -> float:
    return float(value if isinstance(value, bool | np.bool_) else within("[0, 1e6]")(value))
