"""MAgent2's `adversarial_pursuit` with 960 agents. A unit is a sample: one agent's step.

It is a game on a grid, with 320 predators and 640 prey, each of which observes a square around it.
"""

import itertools
from typing import Any

import numpy as np

from benchmarks import loops
from benchmarks.timing import Work

MAP_SIZE, EPISODE = 160, 500


def _make() -> Any:
    from magent2.environments import adversarial_pursuit_v4

    return adversarial_pursuit_v4.parallel_env(map_size=MAP_SIZE)


def parallel() -> Work:
    env = _make()
    work = loops.parallel_steps(env)
    return lambda: work() * len(env.possible_agents)


def grid() -> Work:
    """Through its own arrays, beneath the PettingZoo layer. It slows if never reset."""
    env = _make()
    env.reset(seed=0)
    world, rng = env.env, np.random.default_rng(0)

    def draws(team: Any) -> Any:
        shape = loops.DRAWS, world.get_num(team)
        return itertools.cycle(rng.integers(0, world.get_action_space(team)[0], shape, np.int32))

    actions = list(map(draws, env.handles))

    clock = itertools.count(1)

    def work() -> int:
        if next(clock) % EPISODE == 0:
            world.reset()
            env.generate_map()
        for team, supply in zip(env.handles, actions, strict=True):
            world.set_action(team, next(supply))
        world.step()
        for team in env.handles:
            world.get_observation(team), world.get_reward(team)
        world.clear_dead()
        return len(env.possible_agents)

    return work
