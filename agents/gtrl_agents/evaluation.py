"""Evaluation on fresh episodes, each with a seed of its own."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np

from gtrl_agents.agent import make
from gtrl_agents.environment import AnyEnv, Environment
from gtrl_agents.origin import Origin
from gtrl_agents.progress import progress_bar
from gtrl_agents.running import chunks, open_loop
from gtrl_agents.statistics import Interval, interval, proportion
from gtrl_agents.stepwise.foreign import Foreign
from gtrl_baselines import Reference, Trial
from gtrl_envs import registry
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.config import count
from gtrl_envs.core.game import Game, Options
from gtrl_envs.core.settings import ranges_of
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.mixture import members
from gtrl_envs.play.python_policy import PerAgent, declares
from gtrl_envs.play.simulation import FOREVER
from gtrl_envs.play.strategy import Strategy
from gtrl_envs.views.base import View

MAX_EPISODES = 10**7
MAX_FOREIGN_STEPS = 10_000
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
    max_steps: int | None = None,
    regret: bool = True,
    threads: int = 1,
    progress: bool = False,
) -> Evaluation:
    """Play any policy, frozen. On one seed, all policies meet the same episodes.

    An agent with several runs plays episode `e` with run `e % runs`, and its intervals are over
    the runs. `regret=False` skips the comparison with the exact optimum, and so its solver.
    `options` are given to `reset` for every episode. `max_steps` cuts an episode short; by default
    after 10,000 steps, and only in a foreign environment that states no time limit.
    """
    environment, lineup = Environment.seating([agent], env, control, opponent, options)
    return assess(
        environment,
        lineup,
        episodes,
        seed,
        max_steps=max_steps,
        regret=regret,
        threads=threads,
        progress=progress,
    )[0]


def assess(
    environment: Environment,
    lineup: Lineup,
    episodes: int,
    seed: int,
    *,
    max_steps: int | None = None,
    regret: bool = False,
    threads: int = 1,
    progress: bool = False,
) -> tuple[Evaluation, Reference]:
    """`evaluate`, once all are seated."""
    seeds = derive_seeds(seed, count("episodes", episodes, MAX_EPISODES), Purpose.EVALUATION)
    endless = isinstance(lineup.game, Foreign) and not lineup.game.has_time_limit
    usual = MAX_FOREIGN_STEPS if endless else FOREVER
    cap = usual if max_steps is None else count("max_steps", max_steps, FOREVER)
    play = partial(_play, environment, seeds=seeds, cap=cap, threads=threads)
    results, n_cut = play(lineup, progress=progress)
    notes, reference = _notes(lineup, len(seeds)), Reference()
    if n_cut:
        notes.append(f"{n_cut:,} episodes were cut short at max_steps={cap:,}, so have no regret.")
    elif regret:
        reference = _compare(environment, lineup, seeds, results, lambda other: play(other)[0])
    results |= reference.metrics
    runs = min(_runs_of(lineup.controlled[0].policy), len(seeds))
    summary = {name: _summarise(lineup.game, name, each, runs) for name, each in results.items()}
    return Evaluation(results, summary, reference.notes + notes), reference


def _notes(lineup: Lineup, n_episodes: int) -> list[str]:
    game, notes = lineup.game, []
    if isinstance(game, Foreign) and isinstance(game.env.unwrapped, View):
        notes.append("The game's own metrics are left out, as its spaces or states were changed.")
    if n_episodes == 1:
        notes.append("One episode gives no interval.")
    if _runs_of(lineup.controlled[0].policy) > n_episodes:
        notes.append(f"Only the first {n_episodes} runs played: give at least one episode a run.")
    for place in lineup.places:
        policy = place.policy
        if isinstance(origin := getattr(policy, "trained_in", None), Origin):
            notes += origin.note(getattr(policy, "name", "The policy"), game)
        if isinstance(policy, Strategy) and (hidden := game.hides(place.role)):
            seat = game.make_world(1).seat(place.role, place.agents)
            if policy.player(seat).reads_world:
                notes.append(f"{policy.name} sees what its agents cannot: {hidden}.")
    return notes


def _summarise(game: Game, metric: str, values: Floats, runs: int) -> Interval:
    # One run's episodes share its luck in training, so are not independent.
    spread = interval([values[run::runs].mean() for run in range(runs)] if runs > 1 else values)
    if metric in game.shares and game.metrics.get(metric) == "sum":
        _, low, high = pooled = proportion(values)
        spread = Interval(spread.mean, min(spread.low, low), max(spread.high, high))
        spread = spread if runs > 1 else pooled
    elif metric not in game.shares:
        return spread
    return Interval(spread.mean, max(spread.low, 0.0), min(spread.high, 1.0))


def _runs_of(policy: object) -> int:
    """For a mixture, the fewest of those members that have several."""
    runs = [
        p.runs for p, weight in members(policy) if weight and isinstance(p, Strategy | PerAgent)
    ]
    return min((n for n in runs if n > 1), default=1)


def _play(
    environment: Environment,
    lineup: Lineup,
    *,
    seeds: list[int],
    cap: int,
    threads: int,
    progress: bool = False,
) -> tuple[dict[str, Floats], int]:
    """Each episode's metrics, and how many episodes met the cap on their rounds.

    Each wave of episodes has new worlds and new players, so none learns from an earlier one.
    """
    size = _wave_size(environment, lineup, len(seeds))
    name = getattr(lineup.controlled[0].policy, "name", "policy")
    rows, n_cut = list[Floats](), 0
    with progress_bar(progress, f"evaluating {name}", len(seeds), "episodes") as bar:
        for first in range(0, len(seeds), size):
            with closing(open_loop(environment, lineup, size, threads, first)) as loop:
                wave = seeds[first : first + size]
                loop.seed(wave + wave[:1] * (size - len(wave)))
                loop.episodes[len(wave) :] = 1  # the last wave's spare worlds have nothing to do
                for _ in chunks(loop, cap, 1):
                    bar.update(first + int(loop.episodes[: len(wave)].sum()) - bar.n)
            ledger = loop.tally.episodes
            for ended, unended in zip(ledger.read()[: len(wave)], ledger.sums, strict=False):
                rows.append(np.array(ended[0] if len(ended) else unended))
                n_cut += not len(ended)
    return loop.tally.episode_metrics(np.array(rows)), n_cut


def _wave_size(environment: Environment, lineup: Lineup, n_episodes: int) -> int:
    policies = [place.policy for place in lineup.places]
    cycle, n_worlds = math.lcm(*map(_runs_of, policies)), environment.n_worlds
    if environment.wrapped is not None:
        return 1
    python = [p for p in policies if not (isinstance(p, Strategy) or declares(p, "stateless"))]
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
    play: Callable[[Lineup], dict[str, Floats]],
) -> Reference:
    game, (place,) = lineup.game, lineup.controlled
    if (compare := registry.reference(game)) is None:
        return Reference()
    if ranges_of(game.config):
        return Reference(notes=["No regret: the exact optimum is for parameters that do not vary."])
    if environment.wrapped is not None or lineup.rewards:
        return Reference(notes=["No regret: the optimum knows nothing of wrappers or of `reward`."])

    def replay(name: str, **parameters: Any) -> dict[str, Floats]:
        other = replace(place, policy=make(name, game, control=place.role, **parameters))
        return play(replace(lineup, controlled=(other,)))

    trial = Trial(
        game,
        place.role,
        place.agents,
        place.policy,
        lineup.sole_opponents,
        results,
        replay,
        seeds,
        environment.options,
    )
    return cast(Reference, compare(trial))
