"""Turns a network's outputs into actions, and holds what a neural learner has learned."""

import math

import numpy as np
from gymnasium import spaces

from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Space, bounds
from gtrl_envs.core.player import Memory
from gtrl_envs.core.streams import Stream
from gtrl_envs.jit.struct import Struct


class Weights(Memory):
    #: `(3, weights)`: the network's weights, and the optimiser's two moments of their gradients.
    #: Continuous actions' log deviations follow the actor's last layer.
    actor: Array
    critic: Array  # the same; empty where the actor's last output is the value
    returns: Floats  # their running mean and deviation, in which values are measured
    updates: Ints  # of rollouts, and of minibatches


class Actions(Struct):
    """Outputs are the logits of each discrete number in turn, or the means of continuous ones."""

    def __init__(self, space: Space) -> None:
        super().__init__(1)
        self.low, self.high = bounds(space)
        self.continuous = isinstance(space, spaces.Box)
        self.sizes = np.where(self.continuous, 1, self.high - self.low + 1).astype(int)
        self.n_outputs = int(self.sizes.sum())

    @kernel
    def draw(
        self, outputs: Array, log_deviations: Array, stream: Stream, sampled: bool, drawn: Array
    ) -> float:
        """Fill `drawn`, and return its log chance up to a constant. It spends `outputs`."""
        log_chance, first = 0.0, 0
        for d in range(len(self.sizes)):
            if self.continuous:
                noise = stream.normal() if sampled else 0.0
                drawn[d] = outputs[d] + noise * math.exp(log_deviations[d])
                log_chance -= noise * noise / 2 + log_deviations[d]
            else:
                drawn[d], share = _softmax(outputs[first : first + self.sizes[d]], stream, sampled)
                log_chance += math.log(share)
                first += self.sizes[d]
        return log_chance

    @inlined
    def play(self, drawn: Array, action: Floats) -> None:
        for d in range(len(action)):
            if self.continuous:
                share = min(max((drawn[d] + 1.0) / 2, 0.0), 1.0) if drawn[d] == drawn[d] else 0.5
                action[d] = self.low[d] + share * (self.high[d] - self.low[d])
            else:
                action[d] = self.low[d] + drawn[d]


@inlined
def _softmax(logits: Array, stream: Stream, sampled: bool) -> tuple[int, float]:
    """A choice and its chance. The logits become weights relative to the likeliest."""
    choice = 0
    for k in range(len(logits)):
        choice = k if logits[k] > logits[choice] else choice
    top, total = logits[choice], 0.0
    for k in range(len(logits)):
        logits[k] = math.exp(logits[k] - top)
        total += logits[k]
    left = stream.uniform() * total
    for k in range(len(logits) if sampled else 0):
        left -= logits[k]
        if left < 0:
            return k, logits[k] / total
    return choice, logits[choice] / total
