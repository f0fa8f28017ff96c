"""Random streams that live in a struct, and the derivation of seeds."""

import math
from collections.abc import Sequence
from enum import IntEnum
from numbers import Integral

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.jit.struct import Struct


class Purpose(IntEnum):
    """Seeds derived for different purposes have nothing in common."""

    WORLDS = 0
    RUNS = 1
    TRAINING = 2
    EVALUATION = 3
    NATURE = 4
    CHANCE = 5
    PLAYER = 6
    MIXTURE = 7
    SETTINGS = 8


def check_seed(seed: object) -> int:
    if isinstance(seed, bool) or not isinstance(seed, Integral) or int(seed) < 0:
        raise ValueError(f"seed must be a whole number from 0 up, got {seed!r}")
    return int(seed)


def derive_seeds(seed: int | None, count: int, *key: int) -> list[int]:
    """`count` seeds for the purpose that `key` names. `None` draws on the system's entropy."""
    sequence = np.random.SeedSequence(seed if seed is None else check_seed(seed), spawn_key=key)
    seeds: list[int] = sequence.generate_state(count, np.uint64).tolist()
    return seeds


@inlined
def successor(seed: np.uint64) -> np.uint64:
    """The next of a chain of seeds: SplitMix64's step and finaliser."""
    seed += np.uint64(0x9E3779B97F4A7C15)
    seed = (seed ^ (seed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    seed = (seed ^ (seed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return seed ^ (seed >> np.uint64(31))


def _ziggurat() -> Floats:
    """The right edges of 256 layers of equal area that cover exp(−x²/2), from the base up."""
    tail, area = 3.6541528853610088, 0.00492867323399
    edges = [area / math.exp(-(tail**2) / 2), tail]
    while len(edges) < 256:
        edges.append(math.sqrt(-2 * math.log(area / edges[-1] + math.exp(-(edges[-1] ** 2) / 2))))
    return np.array([*edges, 0.0])


_EDGES = _ziggurat()


class Stream(Struct):
    """One SFC64 generator a world (Doty-Humphrey's, which NumPy also ships)."""

    def __init__(self, n_worlds: int) -> None:
        super().__init__(n_worlds)
        self.words = self.each(4, np.uint64)

    def seed(self, world: int, seed: int, key: Sequence[int]) -> None:
        self.words[world] = np.random.SeedSequence(seed, spawn_key=key).generate_state(4, np.uint64)

    @inlined
    def bits(self) -> np.uint64:
        words = self.words
        a, b, c, counter = words[0], words[1], words[2], words[3]
        result: np.uint64 = a + b + counter
        words[0] = b ^ (b >> np.uint64(11))
        words[1] = c + (c << np.uint64(3))
        words[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + result
        words[3] = counter + np.uint64(1)
        return result

    @inlined
    def uniform(self) -> float:
        """Uniform on [0, 1)."""
        return float(np.int64(self.bits() >> np.uint64(11))) * 2.0**-53

    @inlined
    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.uniform()

    @inlined
    def below(self, n: int) -> int:
        """Uniform on 0..n-1."""
        return int(self.uniform() * n)

    @inlined
    def normal(self) -> float:
        """Standard normal, by Marsaglia and Tsang's ziggurat."""
        while True:
            bits = np.int64(self.bits())
            layer = bits & 255
            x = float((bits >> 11) * 2.0**-52 * _EDGES[layer])
            if abs(x) < _EDGES[layer + 1]:
                return x
            if layer == 0:
                return math.copysign(self.normal_tail(), x)
            low, high = math.exp(-(_EDGES[layer] ** 2) / 2), math.exp(-(_EDGES[layer + 1] ** 2) / 2)
            if self.between(low, high) < math.exp(-x * x / 2):
                return x

    @kernel
    def normal_tail(self) -> float:
        while True:
            beyond = -math.log1p(-self.uniform()) / _EDGES[1]
            if beyond * beyond < -2 * math.log1p(-self.uniform()):
                return float(_EDGES[1] + beyond)
