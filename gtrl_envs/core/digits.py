"""Mixed-radix numbers, whose first digit is the most significant."""

import math
from collections.abc import Sequence

import numpy as np

from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.compiler import inlined


def place_values(radices: Sequence[int]) -> Ints:
    """What each digit is worth. A number is its digits times these."""
    return np.array([math.prod(radices[d + 1 :]) for d in range(len(radices))], np.int64)


def all_digits(radices: Sequence[int]) -> Ints:
    """`(numbers, digits)`: the digits of every number, in order."""
    numbers = np.arange(math.prod(radices))[:, None]
    return np.asarray(numbers // place_values(radices) % np.array(radices))


@inlined
def digit_of(number: int, place: int, radix: int) -> int:
    """The digit whose place value is `place`. The usual single digit needs no division."""
    number = number if place == 1 else number // place
    return int(number if number < radix else number % radix)
