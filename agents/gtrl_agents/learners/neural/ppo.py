"""One update of proximal policy optimisation (Schulman and others, 2017), in PyTorch.

Samples are cheap here, so the time goes on arithmetic and on PyTorch's cost for each call. Hence
one pass over short rollouts, tensors that share the agent's own arrays, and no distributions.
"""

import math

import numpy as np
import torch
from torch import Tensor

from gtrl_agents.learners.neural.actions import Actions, Weights
from gtrl_agents.learners.neural.network import Network
from gtrl_agents.learners.neural.params import NeuralParams
from gtrl_agents.learners.neural.rollout import Rollout
from gtrl_envs.core.arrays import Array

#: How much of each rollout's returns enters their running mean and deviation.
RETURNS_STEP = 0.05
MASKED = -1e9


class Trainable:
    """A network as tensors over its flat array, whose three rows are weights and two moments."""

    def __init__(self, network: Network, flat: Array) -> None:
        self.network, self.flat = network, flat
        pairs = [(layer[:-1], layer[-1]) for layer in network.layers(flat[0])]
        arrays = [*(array for pair in pairs for array in pair), flat[0, network.size :]]
        self.tensors = [torch.from_numpy(array).requires_grad_() for array in arrays]

    def __call__(self, inputs: Tensor, memory: Tensor, ends: Tensor) -> Tensor:
        """What `Network.forward` gives, for `(sequences, moves, inputs)`, one row a move."""
        w1, b1, w2, b2, w3, b3, _ = self.tensors
        hidden = torch.addmm(b1, inputs.flatten(0, 1), w1).relu_()
        if not self.network.recurrent:
            return torch.addmm(b3, torch.addmm(b2, hidden, w2).relu_(), w3)
        from_hidden, from_memory = w2.chunk(2)
        memories, moves = [], torch.addmm(b2, hidden, from_hidden).unflatten(0, inputs.shape[:2])
        for move, ended in zip(moves.unbind(1), ends.unbind(1), strict=True):
            gate, candidate = torch.addmm(move, memory, from_memory).chunk(2, dim=1)
            memories.append(memory.lerp(candidate.tanh(), gate.sigmoid()))
            memory = memories[-1] * ~ended[:, None]
        return torch.addmm(b3, torch.stack(memories, 1).flatten(0, 1), w3)

    def step(self, size: float, n_steps: int) -> None:
        """Adam, except that the hidden matrices move by their orthogonalised momentum (Muon)."""
        weights, mean, square = torch.from_numpy(self.flat)
        gradient = torch.cat(
            [each.grad.flatten() for each in self.tensors if each.grad is not None]
        )
        for tensor in self.tensors:
            tensor.grad = None
        mean.lerp_(gradient, 0.1)
        square.lerp_(gradient.square_(), 0.01)
        correction = math.sqrt(1 - 0.99**n_steps) / (1 - 0.9**n_steps)
        direction = (mean * correction).div_(square.sqrt().add_(1e-8))
        hidden = zip(
            self.network.layers(direction.numpy())[:2],
            self.network.layers(self.flat[1]),
            strict=False,
        )
        for moves, momentum in hidden:
            moves[:-1] = orthogonalised(momentum[:-1]) * (0.2 * math.sqrt(max(moves.shape)))
        weights.sub_(direction, alpha=size)


def orthogonalised(matrix: Array) -> Array:
    """Its singular values brought near 1 by Newton–Schulz steps, with Muon's coefficients."""
    wide = matrix.T if len(matrix) > matrix.shape[1] else matrix
    x = torch.from_numpy(wide / (np.linalg.norm(wide) + np.float32(1e-12)))
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    result: Array = x.numpy()
    return result if wide is matrix else result.T


def judge(
    actions: Actions, outputs: Tensor, log_deviations: Tensor, drawn: Tensor, masks: Tensor
) -> tuple[Tensor, Tensor]:
    """The log chance of each drawn action, as `Actions.draw` has it, and the mean entropy."""
    if actions.continuous:
        noise = (drawn - outputs) * (-log_deviations).exp()
        return (noise * noise) @ torch.full(
            noise.shape[1:], -0.5
        ) - log_deviations.sum(), log_deviations.sum()
    if masks.shape[1]:
        outputs = outputs.masked_fill(~masks, MASKED)
    log_chance = entropy = torch.zeros(())
    for d, logits in enumerate(outputs.split(actions.sizes.tolist(), dim=1)):
        logs = logits.log_softmax(1)
        log_chance = log_chance + logs.gather(1, drawn[:, d, None].long())[:, 0]
        entropy = entropy - (logs.exp() * logs).sum() / len(logs)
    return log_chance, entropy


def value_targets(rollout: Rollout, weights: Weights) -> Array:
    """The returns in units of their running deviation, so that no game's rewards need scaling."""
    returns = rollout.advantages + rollout.values
    if not np.isfinite(returns).all():
        raise FloatingPointError("the learner's values overflowed: lower its learning_rate")
    share = max(RETURNS_STEP, 1 / (weights.updates[0] + 1))
    weights.returns[:] += share * ([returns.mean(), returns.std() + 1e-6] - weights.returns)
    mean, deviation = weights.returns.tolist()
    return np.asarray((returns - mean) / deviation)


def update(
    rollout: Rollout,
    weights: Weights,
    actor_network: Network,
    critic_network: Network | None,
    actions: Actions,
    params: NeuralParams,
    seed: int,
) -> None:
    actor = Trainable(actor_network, weights.actor)
    critic = None if critic_network is None else Trainable(critic_network, weights.critic)
    advantages = rollout.advantages
    columns = [
        rollout.inputs,
        rollout.critic_inputs,
        np.broadcast_to(rollout.ends[:, None], advantages.shape),
        rollout.actions,
        rollout.masks,
        rollout.log_chances,
        (advantages - advantages.mean()) / (advantages.std() + 1e-8),
        value_targets(rollout, weights),
    ]
    # A minibatch is some whole sequences, each one agent's moves in one world. Without a memory
    # to carry along, each move is a sequence of its own.
    n_moves = rollout.horizon if params.recurrent else 1
    n_sequences = advantages.size // n_moves
    columns = [each.reshape(n_sequences, n_moves, *each.shape[3:]) for each in columns]
    memories = rollout.memories.reshape(n_sequences, 2, params.width if params.recurrent else 0)
    rng = np.random.default_rng([seed, weights.updates[0]])
    size = params.learning_rate / (1 + weights.updates[0] / params.half_life)
    n_minibatches = min(max(round(advantages.size / params.minibatch), 1), n_sequences)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # more gain nothing on networks this small, and change the results
    try:
        for _ in range(params.epochs):
            for rows in np.array_split(rng.permutation(n_sequences), n_minibatches):
                batch = [torch.from_numpy(each.take(rows, axis=0)) for each in (memories, *columns)]
                with torch.enable_grad():
                    loss(actor, critic, actions, params, *batch).backward()
                weights.updates[1] += 1
                for network in filter(None, (actor, critic)):
                    network.step(size, int(weights.updates[1]))
    finally:
        torch.set_num_threads(threads)
    weights.updates[0] += 1


def loss(
    actor: Trainable,
    critic: Trainable | None,
    actions: Actions,
    params: NeuralParams,
    memories: Tensor,
    inputs: Tensor,
    critic_inputs: Tensor,
    ends: Tensor,
    *moves: Tensor,
) -> Tensor:
    drawn, masks, log_chance_then, advantage, target = (each.flatten(0, 1) for each in moves)
    outputs = actor(inputs, memories[:, 0], ends)
    n = actions.n_outputs
    choices, value, _ = outputs.split([n, 1, outputs.shape[1] - n - 1], dim=1)
    if critic:
        value = critic(critic_inputs, memories[:, 1], ends)
    log_chance, entropy = judge(actions, choices, actor.tensors[-1], drawn, masks)
    ratio = (log_chance - log_chance_then).exp()
    gain = torch.minimum(
        ratio * advantage, ratio.clamp(1 - params.clip, 1 + params.clip) * advantage
    )
    error = torch.nn.functional.mse_loss(value[:, 0], target)
    return params.value_weight * error - gain.mean() - params.entropy * entropy
