"""Our workloads, all through the public interface."""

import itertools
import time
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import pettingzoo

import gtrl_agents
import gtrl_envs
from benchmarks import loops
from benchmarks.timing import Work
from gtrl_envs.jit import background

IDS = gtrl_envs.games()


def draws(space: gym.Space, *leading: int) -> Any:
    """An endless supply of arrays of actions."""
    many = gym.vector.utils.batch_space(space, int(np.prod(leading)))
    many.seed(0)
    n = np.clip(2**18 // np.prod(many.shape), 4, loops.DRAWS)  # about 2 MB of them
    return itertools.cycle([many.sample().reshape(*leading, *space.shape) for _ in range(n)])


def parallel(game: str, **parameters: Any) -> Work:
    return loops.parallel_steps(pettingzoo.make("parallel", IDS[game], **parameters))


def aec(game: str, **parameters: Any) -> Work:
    return loops.aec_cycles(pettingzoo.make("aec", IDS[game], **parameters))


def gymnasium(game: str, **parameters: Any) -> Work:
    return loops.gymnasium_steps(gym.make(IDS[game], **parameters))


def frames(game: str, **parameters: Any) -> Work:
    return loops.frames(
        pettingzoo.make("parallel", IDS[game], render_mode="rgb_array", **parameters)
    )


def settled(work: Work) -> Work:
    """A large view, once it has moved to the code for its exact sizes."""
    work()
    while background.busy():
        time.sleep(0.05)
    return work


def batch(game: str, n: int = 1024, **parameters: Any) -> Work:
    env = gtrl_envs.make_batch(game, n, **parameters)
    env.reset(seed=0)
    actions = {role: draws(env.action_space(role), n, env.n_agents(role)) for role in env.roles}

    def work() -> int:
        env.step({role: next(supply) for role, supply in actions.items()})
        return n

    return settled(work)


def _array_steps(env: Any, space: gym.Space, n_worlds: int) -> Work:
    env.reset()
    actions = draws(space, env.num_envs)

    def work() -> int:
        env.step(next(actions))
        return n_worlds

    return settled(work)


def vector(game: str, n: int = 1024, **parameters: Any) -> Work:
    env = gym.make_vec(IDS[game], n, **parameters)
    return _array_steps(env, env.single_action_space, n)


def stable_baselines(game: str, n: int = 1024, **parameters: Any) -> Work:
    from gtrl_envs.sb3 import make_vec_env

    env = make_vec_env(game, n, seed=0, **parameters)
    return _array_steps(env, env.action_space, n)


def resets(game: str, **parameters: Any) -> Work:
    env = gym.make(IDS[game], **parameters)
    env.reset(seed=0)
    return lambda: len([env.reset() for _ in range(16)])


def training(
    game: str, policy: str, steps: int, control: str | None = None, **parameters: Any
) -> Work:
    """A unit is one agent's update."""
    env = gtrl_envs.make_game(game, **parameters)
    agent = gtrl_agents.make(policy, env, control=control)

    def work() -> int:
        gtrl_agents.train(agent, env, steps)
        return steps * env.roles[agent.role].count

    return work


def planning(policy: str) -> Work:
    """Rounds of pursuit, played by a policy that has had whatever training it needs."""
    agent = gtrl_agents.make(policy, "pursuit")
    if agent.learns:
        gtrl_agents.train(agent, "pursuit")
    return batch("pursuit", 128, control="evader", opponent=agent)


def runs(n: int) -> Work:
    agent = gtrl_agents.make("sarsa", "anti_jamming", runs=n)
    return lambda: gtrl_agents.train(agent, "anti_jamming", 2000)["reward"].size


def pursuit_ppo_share() -> Work:
    from gtrl_envs.sb3 import make_vec_env

    return loops.ppo_share(make_vec_env("pursuit", 128, shared=True, continuous_actions=True))


pursuit_parallel = partial(parallel, "pursuit")
pursuit_aec = partial(aec, "pursuit")
pursuit_batch = partial(batch, "pursuit")
pursuit_frames = partial(frames, "pursuit")
handover_gymnasium = partial(gymnasium, "slice_handover")
jamming_gymnasium = partial(gymnasium, "anti_jamming")
crowdsensing_gymnasium = partial(gymnasium, "crowdsensing")
dilemma_parallel = partial(parallel, "network_dilemma")
dilemma_training = partial(training, "network_dilemma", "sarsa", 1100, n_nodes=2500)
jamming_training = partial(training, "anti_jamming", "sarsa_lambda", 2_000_000)
handover_training = partial(training, "slice_handover", "q_learning", 1_000_000)
