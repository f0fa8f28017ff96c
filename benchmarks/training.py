"""The time to a trained team, and each bridge to another library beside the route without it."""

import subprocess
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pettingzoo

import gtrl_agents
import gtrl_envs
from benchmarks import duels, ours
from benchmarks.timing import Work, rate
from gtrl_agents import deep

GAME = {"continuous_actions": True}
SEEDS, WORLDS = (0, 1, 2), 128
#: A team is trained once it captures this share of so many episodes, in a mean of so many steps.
SHARE, EPISODES, STEPS = 0.99, 500, 85
STAGE = 50_000


def _is_trained(policy: object, game: Any) -> bool:
    result = gtrl_agents.evaluate(policy, game, EPISODES, seed=1)
    return result["captured"].mean() >= SHARE and result["steps"].mean() <= STEPS


def _ippo(game: Any, seed: int) -> tuple[float, int]:
    """Seconds of training, and samples."""
    agent, seconds = gtrl_agents.make("ippo", game, seed), 0.0
    while not (agent.steps and _is_trained(agent, game)):
        start = time.process_time()
        gtrl_agents.train(agent, game, STAGE)
        seconds += time.process_time() - start
    return seconds, 3 * agent.steps


def _ppo(game: Any) -> tuple[float, int, str]:
    learner = deep.Ppo(game)
    start = time.process_time()
    learner.learn()
    seconds, result = time.process_time() - start, gtrl_agents.evaluate(learner, game, EPISODES, 1)
    return (
        seconds,
        learner.steps,
        f"{result['captured'].mean():.1%} in {result['steps'].mean():.0f} steps",
    )


def _rollouts(env: Any, n_worlds: int) -> Work:
    return lambda: env.rollout(100, break_when_any_done=False).shape[-1] * n_worlds


def _scans() -> Work:
    import jax

    env = gtrl_envs.jax.make_env("pursuit", WORLDS, opponent="gap")
    actions = np.random.default_rng(0).integers(145, size=(200, WORLDS, 3))

    def step(handle: Any, moves: Any) -> Any:
        handle, obs, reward, *_ = env.step(handle, {"pursuer": moves})
        return handle, (obs, reward)

    play = jax.jit(lambda handle: jax.lax.scan(step, handle, actions))
    handles = [env.reset(0)[0]]

    def work() -> int:
        handles[0], _ = jax.block_until_ready(play(handles[0]))
        return len(actions) * WORLDS

    return work


def _in_turns(first: Work, second: Work) -> np.ndarray:
    first(), second()
    return np.median([(rate(first, 0.5), rate(second, 0.5)) for _ in range(5)], axis=0)


def rows() -> Iterator[list[str]]:
    """Our path, its figure, what it stands beside, that one's figure, and the ratio."""
    from torchrl.envs import PettingZooWrapper

    game = gtrl_envs.make_game("pursuit", **GAME)
    gtrl_agents.train(gtrl_agents.make("ippo", game), game, 10_000)  # compiles
    deep.Ppo(game).learn(1)
    seconds, samples = np.transpose([_ippo(game, seed) for seed in SEEDS])
    slow, n_samples, reached = _ppo(game)
    times = ", ".join(f"{each:.1f}" for each in seconds)
    peer = f"`gtrl train --policy ppo`, which reached {reached}"
    yield [
        "`ippo`, to a trained team",
        f"{times} s",
        peer,
        f"{slow:.1f} s",
        f"{slow / seconds.max():.1f}×",
    ]

    plain = pettingzoo.make("parallel", "gtrl/Pursuit-v0", opponent="gap")
    bridge = gtrl_envs.torchrl.make_env("pursuit", WORLDS, opponent="gap")
    command = [duels.interpreter("benchmarl"), "-m", "benchmarks.benchmarl"]
    printed = subprocess.check_output(command, cwd=duels.ROOT, stderr=subprocess.DEVNULL)
    for path, unit, peer, (own, theirs) in [
        ("`ippo`", "samples", "that `ppo`", (samples.sum() / seconds.sum(), n_samples / slow)),
        (
            "TorchRL rollout, 128 pursuits",
            "frames",
            "`PettingZooWrapper`",
            _in_turns(_rollouts(bridge, WORLDS), _rollouts(PettingZooWrapper(plain), 1)),
        ),
        (
            "BenchMARL's MAPPO",
            "frames",
            "the same through `PettingZooWrapper`",
            map(float, printed.split()[-2:]),
        ),
        (
            "JAX `scan`, 128 pursuits",
            "frames",
            "our batch view",
            _in_turns(_scans(), ours.batch("pursuit", WORLDS, opponent="gap")),
        ),
    ]:
        yield [
            path,
            f"{duels.brief(own)} {unit}/s",
            peer,
            duels.brief(theirs),
            f"{own / theirs:.3g}×",
        ]


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ", flush=True)
