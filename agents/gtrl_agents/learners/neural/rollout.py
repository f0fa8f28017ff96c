"""What a neural learner records between updates, and the advantages that follow from it."""

import numpy as np

from gtrl_envs.core.compiler import entry
from gtrl_envs.jit.struct import Struct


class Rollout(Struct):
    """Each agent's last `horizon` moves, as `(agents, horizon, ...)` in each world."""

    def __init__(self, n_worlds: int, n_agents: int, horizon: int, **widths: int) -> None:
        super().__init__(n_worlds)
        moves, real = (n_agents, horizon), np.float32
        self.horizon = horizon
        self.inputs = self.each((*moves, widths["inputs"]), real)
        self.critic_inputs = self.each((*moves, widths["critic_inputs"]), real)
        self.actions = self.each((*moves, widths["actions"]), real)
        self.masks = self.each((*moves, widths["masks"]), bool)
        self.log_chances, self.rewards = self.each(moves, real), self.each(moves, real)
        self.values, self.advantages = self.each(moves, real), self.each(moves, real)
        #: The value of what followed the move: 0 after a termination, but not after a truncation.
        self.next_values = self.each(moves, real)
        self.ends = self.each(horizon, bool)  # whether the episode ended with the move
        #: The actor's memory before the first move, and the critic's.
        self.memories = self.each((n_agents, 2, widths["memory"]), real)
        self.n = self.each(dtype=int)  # moves whose outcome is in


@entry
def estimate_advantages(rollouts: Rollout, gamma: float, gae_lambda: float) -> None:
    """A = δ + γλA′, where δ = r + γV′ − V, and A′ is 0 past the end of an episode or rollout."""
    for w in range(rollouts.n_worlds):
        r = rollouts[w]
        for k in range(len(r.rewards)):
            advantage = 0.0
            for t in range(r.horizon - 1, -1, -1):
                surprise = r.rewards[k, t] + gamma * r.next_values[k, t] - r.values[k, t]
                advantage = surprise + (0.0 if r.ends[t] else gamma * gae_lambda * advantage)
                r.advantages[k, t] = advantage
