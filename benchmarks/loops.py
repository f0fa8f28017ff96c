"""The loops that drive ours and the peers alike. Actions are drawn beforehand; resets count."""

import itertools
import time
from typing import Any

from benchmarks.timing import Work

DRAWS = 64


def gymnasium_steps(env: Any, n: int = 256) -> Work:
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = itertools.cycle([env.action_space.sample() for _ in range(DRAWS)])

    def work() -> int:
        for action in itertools.islice(actions, n):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return n

    return work


def _joint_actions(env: Any) -> list[dict[str, Any]]:
    for seed, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(seed)
    return [{a: env.action_space(a).sample() for a in env.possible_agents} for _ in range(DRAWS)]


def parallel_steps(env: Any, n: int = 32) -> Work:
    env.reset(seed=0)
    actions = itertools.cycle(_joint_actions(env))

    def work() -> int:
        for joint in itertools.islice(actions, n):
            env.step(joint)
            if not env.agents:
                env.reset()
        return n

    return work


def aec_cycles(env: Any, n: int = 32) -> Work:
    """A unit is one move by every agent, each after a call of `last`."""
    env.reset(seed=0)
    actions = itertools.cycle(_joint_actions(env))
    n_agents = len(env.possible_agents)

    def work() -> float:
        moves = 0
        for joint in itertools.islice(actions, n):
            for agent in env.agent_iter(n_agents):
                _, _, terminated, truncated, _ = env.last()
                env.step(None if terminated or truncated else joint[agent])
                moves += not (terminated or truncated)
            if not env.agents:
                env.reset()
        return moves / n_agents

    return work


def frames(env: Any) -> Work:
    """A step and a frame, so that no picture is drawn twice."""
    step = parallel_steps(env, 1)

    def work() -> int:
        step()
        env.render()
        return 1

    return work


def ppo_share(env: Any) -> Work:
    """A unit is a second spent in the environment, so the rate is its share of PPO's time."""
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecEnvWrapper

    class Timed(VecEnvWrapper):
        seconds = 0.0

        def reset(self) -> Any:
            return self.venv.reset()

        def step_wait(self) -> Any:
            return self.venv.step_wait()

        def step(self, actions: Any) -> Any:
            start = time.process_time()
            result = self.venv.step(actions)
            self.seconds += time.process_time() - start
            return result

    timed = Timed(env)
    model = PPO("MlpPolicy", timed, n_steps=32, batch_size=1024, n_epochs=4, device="cpu")

    def work() -> float:
        before = timed.seconds
        model.learn(32 * env.num_envs, reset_num_timesteps=False)
        return timed.seconds - before

    return work
