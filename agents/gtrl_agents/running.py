"""What training and evaluation share: choosing a loop, and running it in short stretches."""

from collections.abc import Iterator
from time import perf_counter

import numpy as np

from gtrl_agents.environment import Environment
from gtrl_agents.stepwise.loop import StepwiseLoop
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.mixture import Mixture
from gtrl_envs.play.python_policy import PerAgent, declares
from gtrl_envs.play.simulation import FOREVER, Simulation
from gtrl_envs.play.strategy import Strategy

CHUNK_SECONDS = 0.1
Loop = Simulation | StepwiseLoop


def open_loop(
    environment: Environment, lineup: Lineup, n_worlds: int, threads: int, episode: int | None
) -> Loop:
    """Either plays worlds of its own, so that once it is closed the user's are as they were.

    `episode` numbers its first world's episode in an evaluation, and is None in training.
    """
    if environment.wrapped is not None:
        if threads != 1:
            raise ValueError("threads has no effect behind a wrapper, where there is one world")
        if isinstance(lineup.controlled[0].policy, Mixture):
            raise ValueError("behind a wrapper, a Mixture can only be the opponent")
        return StepwiseLoop(environment, lineup, episode)
    training = episode is None
    lineup = lineup if training else lineup.afresh()
    loop = Simulation(lineup, n_worlds, threads, environment.interface(lineup), training=training)
    loop.start_from(environment.options or {})
    return loop


def chunks(loop: Loop, rounds: int = FOREVER, episodes: int = FOREVER) -> Iterator[None]:
    """Run to either total, yielding about ten times a second for progress and Ctrl-C."""
    size = 1
    while (due := (loop.rounds < rounds) & (loop.episodes < episodes)).any():
        started = perf_counter()
        loop.run(min(int(np.min(loop.rounds[due])) + size, rounds), episodes)
        size = max(1, min(4 * size, int(size * CHUNK_SECONDS / (perf_counter() - started))))
        yield


def has_stateful_policy(lineup: Lineup) -> bool:
    """A Python policy may keep state for just as many worlds as `env` has."""
    policies = (place.policy for place in lineup.places)
    return any(
        not isinstance(p, Strategy | PerAgent)
        and hasattr(p, "reset")
        and not declares(p, "stateless")
        for p in policies
    )
