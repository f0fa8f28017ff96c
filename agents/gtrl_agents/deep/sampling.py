"""Asks a model for actions as its `predict` does, but with noise that we supply.

`predict` draws from global generators, for a whole batch at once. An episode would then depend on
which others were played beside it.
"""

import inspect
from typing import Any

import numpy as np
from scipy.special import ndtri

from gtrl_envs.core.arrays import Array, Floats
from gtrl_envs.core.streams import successor

#: Any of the library's algorithms. It may not be installed, so its types cannot be named.
Algorithm = Any
#: A recurrent policy's hidden and cell states, each `(layers, rows, units)`.
Memory = tuple[Array, ...] | None


def uniforms(seeds: Array, n: int) -> Floats:
    """`(seeds, n)` numbers in (0, 1), each row a function of its seed alone."""
    mix = inspect.unwrap(successor)
    bits = mix(mix(seeds.copy())[:, None] + np.arange(n, dtype=np.uint64))
    return np.asarray(((bits >> np.uint64(12)) + 0.5) * 2.0**-52)


def is_masked(model: Algorithm) -> bool:
    return "action_masks" in inspect.signature(model.predict).parameters


def predict(
    model: Algorithm, obs: Array, mask: Array | None, memory: Memory, seeds: Array | None
) -> tuple[Array, Memory]:
    """One action a row, and the next memory. With no `seeds`, the likeliest action."""
    import torch

    policy, space = model.policy, model.action_space
    masks = {} if mask is None else {"action_masks": mask}
    if seeds is None or hasattr(model, "exploration_rate"):
        actions, memory = model.predict(obs, memory, deterministic=True, **masks)
        if seeds is not None:  # DQN explores with a chance ε
            coin, pick = uniforms(seeds, 2).T
            actions = np.where(coin < model.exploration_rate, (pick * space.n).astype(int), actions)
        return actions, memory
    recurrent = hasattr(policy, "lstm_actor")
    if not hasattr(policy, "get_distribution") or (model.use_sde and not recurrent):
        return _one_by_one(model, obs, seeds), None
    policy.set_training_mode(False)
    with torch.no_grad():
        seen = policy.obs_to_tensor(obs)[0]
        if recurrent:
            layers, _, units = policy.lstm_hidden_state_shape
            blank = np.zeros((2, layers, len(obs), units), np.float32)
            states = tuple(torch.as_tensor(part, device=policy.device) for part in memory or blank)
            law, states = policy.get_distribution(seen, states, seen.new_zeros(len(obs)).float())
            memory = tuple(part.cpu().numpy() for part in states)
        else:
            law = policy.get_distribution(seen, **masks)
    parts = getattr(law, "distributions", None) or law.distribution
    if isinstance(parts, torch.distributions.Normal):
        mean, deviation = parts.mean.cpu().numpy(), parts.stddev.cpu().numpy()
        drawn = mean + deviation * ndtri(uniforms(seeds, mean.shape[1]))
        drawn = policy.unscale_action(np.tanh(drawn)) if policy.squash_output else drawn
        return drawn.reshape(-1, *space.shape).clip(space.low, space.high).astype(
            space.dtype
        ), memory
    totals = [
        part.probs.cpu().numpy().cumsum(1)
        for part in (parts if isinstance(parts, list) else [parts])
    ]
    noise = uniforms(seeds, len(totals)).T
    picks = [(t < (u * t[:, -1])[:, None]).sum(1) for t, u in zip(totals, noise, strict=True)]
    return np.stack(picks, 1).reshape(-1, *space.shape), memory


def _one_by_one(model: Algorithm, obs: Array, seeds: Array) -> Array:
    """For the algorithms that keep their distribution to themselves, such as SAC."""
    import torch

    actions = []
    with torch.random.fork_rng(devices=[]):
        for row, seed in zip(obs, seeds.tolist(), strict=True):
            torch.default_generator.manual_seed(seed)
            if getattr(model, "use_sde", False):
                getattr(model.policy, "actor", model.policy).reset_noise()
            actions.append(model.predict(row, deterministic=False)[0])
    return np.array(actions)
