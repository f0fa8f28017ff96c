"""Evaluation on fresh episodes, each with a seed of its own."""

import math
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from tqdm import tqdm

from gtrl_agents.agent import make
from gtrl_agents.environment import AnyEnv, Environment
from gtrl_agents.running import chunks, open_loop
from gtrl_agents.statistics import Interval, interval, proportion
from gtrl_baselines import Reference, Trial
from gtrl_envs import registry
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.config import count
from gtrl_envs.core.game import Options
from gtrl_envs.core.settings import ranges_of
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.python_policy import PerAgent
from gtrl_envs.play.strategy import Strategy

MAX_EPISODES = 10**7
#: Episodes played side by side, unless the game has so many agents that fewer must do.
WAVE_WORLDS, WAVE_AGENTS = 128, 2**16


@dataclass(frozen=True)
class Evaluation:
    """`evaluation["return"]` has each episode's value, and `summary` each metric's 95% interval."""

    episodes: dict[str, Floats]
    summary: dict[str, Interval]
    #: Why a metric such as `regret` is missing, or what it is measured against.
    notes: list[str]

    def __getitem__(self, metric: str) -> Floats:
        return self.episodes[metric]

    def __repr__(self) -> str:
        pad = max(map(len, self.summary))
        rows = [
            f"{name:<{pad}}  {mean:z,.5g}  [{low:z,.5g}, {high:z,.5g}]"
            for name, (mean, low, high) in self.summary.items()
        ]
        return "\n".join([*rows, *self.notes])


def evaluate(
    agent: object,
    env: AnyEnv,
    episodes: int = 100,
    seed: int = 0,
    *,
    opponent: object = None,
    control: str | None = None,
    options: Options | None = None,
    regret: bool = True,
    threads: int = 1,
    progress: bool = False,
) -> Evaluation:
    """Play any policy, frozen. On one seed, all policies meet the same episodes.

    An agent with several runs plays episode `e` with run `e % runs`, and its intervals are over
    the runs. `regret=False` skips the comparison with the exact optimum, and so its solver.
    `options` are given to `reset` for every episode.
    """
    environment, lineup = Environment.seating([agent], env, control, opponent, options)
    seeds = derive_seeds(seed, count("episodes", episodes, MAX_EPISODES), Purpose.EVALUATION)
    results = _play(environment, lineup, seeds, threads, progress)
    reference = _compare(environment, lineup, seeds, results, threads) if regret else Reference()
    results |= reference.metrics
    runs = min(_runs_of(agent), len(seeds))
    shares = {name for name, how in lineup.game.metrics.items() if how == "sum"}
    summary = {name: _summarise(values, runs, name in shares) for name, values in results.items()}
    alone = ["One episode gives no interval."] * (len(seeds) == 1)
    unplayed = _runs_of(agent) > runs
    partial = [f"Only the first {runs} runs played: give at least one episode a run."] * unplayed
    return Evaluation(results, summary, reference.notes + alone + partial)


def _summarise(values: Floats, runs: int, may_be_share: bool) -> Interval:
    if runs > 1:  # one run's episodes share its luck in training, so are not independent
        return interval([values[run::runs].mean() for run in range(runs)])
    return (proportion if may_be_share and np.isin(values, (0, 1)).all() else interval)(values)


def _runs_of(policy: object) -> int:
    return max(policy.runs, 1) if isinstance(policy, Strategy | PerAgent) else 1


def _play(
    environment: Environment, lineup: Lineup, seeds: list[int], threads: int, progress: bool
) -> dict[str, Floats]:
    """Each wave of episodes has new worlds and new players, so none learns from an earlier one."""
    size = _wave_size(environment, lineup, len(seeds))
    name = getattr(lineup.controlled[0].policy, "name", "policy")
    bar = tqdm(desc=f"evaluating {name}", total=len(seeds), unit=" episodes", disable=not progress)
    rows: list[Floats] = []
    with bar:
        for first in range(0, len(seeds), size):
            with closing(open_loop(environment, lineup.afresh(), size, threads)) as loop:
                wave = seeds[first : first + size]
                loop.seed(wave + wave[:1] * (size - len(wave)))
                loop.episodes[len(wave) :] = 1  # the last wave's spare worlds have nothing to do
                for _ in chunks(loop, episodes=1):
                    bar.update(first + int(loop.episodes[: len(wave)].sum()) - bar.n)
            rows += loop.tally.episodes.read()
    return loop.tally.episode_metrics(np.concatenate(rows))


def _wave_size(environment: Environment, lineup: Lineup, n_episodes: int) -> int:
    policies = [place.policy for place in lineup.places]
    cycle, n_worlds = math.lcm(*map(_runs_of, policies)), environment.n_worlds
    if environment.wrapped is not None:
        return 1
    python = [
        p for p in policies if not (isinstance(p, Strategy) or getattr(p, "stateless", False))
    ]
    if not python:
        n_agents = sum(role.count for role in lineup.game.roles.values())
        n_worlds = min(WAVE_WORLDS, WAVE_AGENTS // n_agents, n_episodes)
    elif n_worlds % cycle and not all(isinstance(policy, PerAgent) for policy in python):
        # A Python policy may keep state for just as many worlds as `env` has.
        raise ValueError(
            f"an agent with {cycle} runs needs a multiple of {cycle} worlds to meet a Python policy"
        )
    return cycle * max(n_worlds // cycle, 1)


def _compare(
    environment: Environment,
    lineup: Lineup,
    seeds: list[int],
    results: dict[str, Floats],
    threads: int,
) -> Reference:
    game, (place,) = lineup.game, lineup.controlled
    if (compare := registry.reference(game)) is None:
        return Reference()
    if ranges_of(game.config):
        return Reference(notes=["No regret: the exact optimum is for parameters that do not vary."])
    if environment.wrapped is not None:
        return Reference(notes=["No regret: the exact optimum knows nothing of the wrappers."])

    def replay(name: str, **parameters: Any) -> dict[str, Floats]:
        other = replace(place, policy=make(name, game, control=place.role, **parameters))
        return _play(environment, replace(lineup, controlled=(other,)), seeds, threads, False)

    trial = Trial(
        game,
        place.role,
        place.agents,
        place.policy,
        lineup.rivals,
        results,
        replay,
        seeds,
        environment.options,
    )
    return cast(Reference, compare(trial))
