"""A network's inputs, the layout of its weights, and its forward pass in compiled form."""

import math

import numpy as np
from gymnasium import spaces

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.core.game import Space, bounds
from gtrl_envs.jit.lanes import LANES, load, store
from gtrl_envs.jit.struct import Struct

#: A discrete number with more values than this is scaled, rather than given an input for each.
MAX_ONE_HOT = 1024


def padded(n: int, multiple: int) -> int:
    return -(-n // multiple) * multiple


class Inputs(Struct):
    """Writes a value of a space as inputs: one-hot if discrete, and otherwise scaled to ±1."""

    def __init__(self, space: Space, first: int = 0) -> None:
        super().__init__(1)
        low, high = bounds(space)
        finite = np.isfinite(low) & np.isfinite(high)  # other numbers go in as they are
        self.low, high = np.where(finite, low, -1), np.where(finite, high, 1)
        self.one_hot = (high - self.low < MAX_ONE_HOT) & (not isinstance(space, spaces.Box))
        sizes = np.where(self.one_hot, high - self.low + 1, 1).astype(int)
        self.first, self.stop = first, first + int(sizes.sum())
        self.at, self.last = first + sizes.cumsum() - sizes, sizes - 1
        self.discrete = bool(self.one_hot.any())
        self.scale = (2 / np.where(high > self.low, high - self.low, np.inf)).astype(np.float32)
        self.middle = ((self.low + high) / 2).astype(np.float32)

    @inlined
    def write(self, value: Array, inputs: Array) -> None:
        own = inputs[self.first : self.stop]
        if not self.discrete:
            for d in range(len(value)):
                own[d] = (value[d] - self.middle[d]) * self.scale[d]
            return
        own[:] = 0.0
        for d in range(len(value)):
            if self.one_hot[d]:
                inputs[self.at[d] + min(max(int(value[d] - self.low[d]), 0), self.last[d])] = 1.0
            else:
                inputs[self.at[d]] = (value[d] - self.middle[d]) * self.scale[d]


class Network(Struct):
    """Two hidden layers and a head. Each is a matrix `(inputs + 1, outputs)`, the bias last.

    If `recurrent`, the second layer takes the first's output and the memory h, and gives a gate z
    and a candidate c. The new memory is h + sigmoid(z)·(tanh(c) − h), and the head reads that.
    """

    def __init__(self, n_worlds: int, n_inputs: int, width: int, n_outputs: int, recurrent: bool):
        super().__init__(n_worlds)
        self.width, self.recurrent, middle = width, recurrent, width * (1 + recurrent)
        # `_dense` takes inputs in fours, and outputs in whole lanes.
        self.n_inputs, self.n_outputs = padded(n_inputs, 4), padded(n_outputs, LANES)
        self.shapes = [
            (self.n_inputs + 1, width),
            (middle + 1, middle),
            (width + 1, self.n_outputs),
        ]
        self.starts = np.cumsum([0, *map(math.prod, self.shapes)])
        self.size = int(self.starts[-1])
        self.first, self.second = self.each(middle, np.float32), self.each(middle, np.float32)
        self.outputs = self.each(self.n_outputs, np.float32)

    def layers(self, weights: Array) -> list[Array]:
        """Views of a flat array of weights."""
        parts = np.split(weights[: self.size], self.starts[1:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def randomise(self, weights: Array, rng: np.random.Generator) -> None:
        """He's initialisation, with a head so faint that the first policy is all but uniform."""
        for layer, gain in zip(self.layers(weights), (1.0, 1.0, 0.01), strict=True):
            layer[:-1] = gain * math.sqrt(2 / len(layer)) * rng.standard_normal(layer[:-1].shape)

    @kernel
    def forward(self, weights: Array, inputs: Array, memory: Array) -> None:
        """Fill `outputs`. The next memory is left in `second`, for `remember`."""
        first, second, width = self.first, self.second, self.width
        _dense(weights, inputs, first[:width], 0.0)
        for unit in range(len(memory)):
            first[width + unit] = memory[unit]
        _dense(weights[self.starts[1] :], first, second, -math.inf if self.recurrent else 0.0)
        for unit in range(len(memory)):
            gate = 1 / (1 + math.exp(-second[unit]))
            second[unit] = memory[unit] + gate * (math.tanh(second[width + unit]) - memory[unit])
        _dense(weights[self.starts[2] :], second[:width], self.outputs, -math.inf)

    @inlined
    def remember(self, memory: Array) -> None:
        for unit in range(len(memory)):
            memory[unit] = self.second[unit]


@kernel
def _dense(weights: Array, inputs: Array, outputs: Array, floor: float) -> None:
    """max(inputs·W + b, floor). Four sums run side by side, so that none waits for the last."""
    n = len(outputs)
    for o in range(0, n, LANES):
        a = load(weights, len(inputs) * n + o)
        b = c = d = a - a
        for quad in range(len(inputs) // 4):
            i, at = nonnegative(4 * quad), 4 * quad * n + o
            a = a + load(weights, at) * inputs[i]
            b = b + load(weights, at + n) * inputs[i + 1]
            c = c + load(weights, at + 2 * n) * inputs[i + 2]
            d = d + load(weights, at + 3 * n) * inputs[i + 3]
        store(outputs, o, max((a + b) + (c + d), floor))
