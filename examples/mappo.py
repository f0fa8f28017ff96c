"""MAPPO on the batch view: pursuers share an actor, and a critic sees the whole team and state.

    python examples/mappo.py

After Yu et al., "The Surprising Effectiveness of PPO in Cooperative Multi-Agent Games" (2022).
"""

import numpy as np
import torch
from torch import Tensor, nn

import gtrl_agents
import gtrl_envs

WORLDS, HORIZON, EPOCHS, MINIBATCHES = 128, 32, 4, 8
GAMMA, LAMBDA, CLIP = 0.99, 0.9, 0.2
GAME = gtrl_envs.make_game("pursuit", continuous_actions=True)


def network(inputs: int, outputs: int) -> nn.Module:
    layers = nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh()
    return nn.Sequential(*layers, nn.Linear(64, outputs))


class Actor(nn.Module):
    stateless = True  # lets `evaluate` play many episodes at once

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.mean = network(inputs, 2)
        self.log_std = nn.Parameter(torch.full((2,), -0.5))

    def forward(self, obs: Tensor) -> torch.distributions.Normal:
        return torch.distributions.Normal(self.mean(obs), self.log_std.exp())

    @torch.no_grad()
    def act(self, obs: np.ndarray) -> np.ndarray:
        return self.mean(torch.from_numpy(obs)).numpy()


def central(obs: np.ndarray, state: np.ndarray) -> Tensor:
    """What the critic sees of each world."""
    return torch.from_numpy(np.hstack([obs.reshape(len(obs), -1), state]))


def train(updates: int = 250, seed: int = 0) -> Actor:
    torch.manual_seed(seed)
    env = gtrl_envs.make_batch(GAME, WORLDS, opponent="gap")
    obs = env.reset(seed=seed)[0]["pursuer"]
    actor, critic = Actor(obs.shape[-1]), network(central(obs, env.state()).shape[1], 1)
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 1e-3)

    for _ in range(updates):
        steps = []
        with torch.no_grad():
            for _ in range(HORIZON):
                seen, whole = torch.from_numpy(obs), central(obs, env.state())
                policy = actor(seen)
                action = policy.sample()
                observations, rewards, terminated, truncated, info = env.step(
                    {"pursuer": action.numpy()}
                )
                obs, done = observations["pursuer"], terminated | truncated
                # A finished world has already reset, so value the end of its old episode instead.
                after = central(obs, env.state())
                after[done] = central(info["final_obs"]["pursuer"], info["final_state"])[done]
                value, future = (
                    critic(whole)[:, 0],
                    critic(after)[:, 0] * torch.from_numpy(~terminated),
                )
                error = (
                    torch.from_numpy(rewards["pursuer"].mean(1)).float() + GAMMA * future - value
                )
                log_p = policy.log_prob(action).sum(-1)
                steps.append((seen, whole, action, log_p, value, error, torch.from_numpy(~done)))
        *columns, value, advantage, goes_on = map(torch.stack, zip(*steps, strict=True))
        for t in reversed(range(HORIZON - 1)):
            advantage[t] += GAMMA * LAMBDA * goes_on[t] * advantage[t + 1]
        columns += [value + advantage, (advantage - advantage.mean()) / advantage.std()]
        seen, whole, action, log_p, target, advantage = (c.flatten(0, 1) for c in columns)

        for _ in range(EPOCHS):
            for rows in torch.randperm(len(seen)).chunk(MINIBATCHES):
                ratio = (actor(seen[rows]).log_prob(action[rows]).sum(-1) - log_p[rows]).exp()
                gain = advantage[rows, None]
                surrogate = torch.min(ratio * gain, ratio.clamp(1 - CLIP, 1 + CLIP) * gain)
                loss = (critic(whole[rows])[:, 0] - target[rows]).square().mean() - surrogate.mean()
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
    return actor


def capture_rate(actor: Actor, episodes: int = 500) -> float:
    return gtrl_agents.evaluate(actor, GAME, episodes, seed=1).summary["captured"].mean


if __name__ == "__main__":
    print(f"captured {capture_rate(train()):.0%} of fresh episodes")
