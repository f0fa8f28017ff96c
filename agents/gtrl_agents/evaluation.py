"""Evaluation on fresh episodes, each with a seed of its own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from gtrl_agents.agent import make
from gtrl_agents.engine import CompiledEngine, Engine, Lineup, chunks
from gtrl_agents.foreign import Foreign
from gtrl_agents.loops import StepwiseEngine
from gtrl_agents.statistics import Interval, interval, proportion
from gtrl_baselines.catalogue import Reference, Trial, offered
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.config import count
from gtrl_envs.core.player import Strategy
from gtrl_envs.core.streams import Purpose, derive_seeds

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
    agent: Any,
    env: Any,
    episodes: int = 100,
    seed: int = 0,
    *,
    opponent: Any = None,
    control: str | None = None,
    regret: bool = True,
    threads: int = 1,
    progress: bool = False,
) -> Evaluation:
    """Play any policy, frozen. On one seed, all policies meet the same episodes.

    An agent with several runs plays episode `e` with run `e % runs`, and its intervals are over
    the runs. `regret=False` skips the comparison with the exact optimum, and so its solver.
    """
    lineup = Lineup.of([agent], env, control, opponent)
    seeds = derive_seeds(seed, count("episodes", episodes, MAX_EPISODES), Purpose.EVALUATION)
    results = _play(lineup, seeds, threads, progress)
    reference = _compare(lineup, seeds, results, threads) if regret else Reference()
    results |= reference.metrics
    runs = min(len(agent.seeds) if isinstance(agent, Strategy) else 1, len(seeds))
    shares = {name for name, how in lineup.stage.game.metrics.items() if how == "sum"}
    summary = {name: _summarise(values, runs, name in shares) for name, values in results.items()}
    alone = ["One episode gives no interval."] * (len(seeds) == 1)
    unplayed = isinstance(agent, Strategy) and len(agent.seeds) > runs
    partial = [f"Only the first {runs} runs played: give at least one episode a run."] * unplayed
    return Evaluation(results, summary, reference.notes + alone + partial)


def _summarise(values: Floats, runs: int, may_be_share: bool) -> Interval:
    if runs > 1:  # one run's episodes share its luck in training, so are not independent
        return interval([values[run::runs].mean() for run in range(runs)])
    return (proportion if may_be_share and np.isin(values, (0, 1)).all() else interval)(values)


def _play(lineup: Lineup, seeds: list[int], threads: int, progress: bool) -> dict[str, Floats]:
    size = _wave_size(lineup, len(seeds))
    name = getattr(lineup.seats[0][2], "name", "policy")
    bar = tqdm(desc=f"evaluating {name}", total=len(seeds), unit=" episodes", disable=not progress)
    rows: list[Floats] = []
    with bar:
        for first in range(0, len(seeds), size):
            engine: Engine
            if lineup.stage.wrapped is None:
                engine = CompiledEngine(lineup, size, training=False, threads=threads)
            else:
                engine = StepwiseEngine(lineup, training=False)
            wave = seeds[first : first + size]
            engine.seed(wave + wave[:1] * (size - len(wave)))
            engine.episodes[len(wave) :] = 1  # the last wave's spare worlds have nothing to do
            for _ in chunks(engine, episodes=1):
                bar.update(first + int(engine.episodes[: len(wave)].sum()) - bar.n)
            rows += engine.tally.episodes.read()
    return engine.tally.episode_metrics(np.concatenate(rows))


def _wave_size(lineup: Lineup, n_episodes: int) -> int:
    stage = lineup.stage
    if stage.wrapped is not None:
        return 1
    policies = [policy for _, _, policy in [*lineup.seats, *lineup.opponents]]
    built_in = [policy for policy in policies if isinstance(policy, Strategy)]
    n_agents = sum(role.count for role in stage.game.roles.values())
    size = max(min(WAVE_WORLDS, WAVE_AGENTS // n_agents, n_episodes), 1)
    cycle = int(np.lcm.reduce([1, *(len(policy.seeds) for policy in built_in)]))
    if all(isinstance(p, Strategy) or getattr(p, "stateless", False) for p in policies):
        return cycle * max(size // cycle, 1)
    if (
        stage.n_worlds % cycle
    ):  # a Python policy may keep state for just as many worlds as `env` has
        raise ValueError(
            f"an agent with {cycle} runs needs a multiple of {cycle} worlds to meet a Python policy"
        )
    return stage.n_worlds


def _compare(
    lineup: Lineup, seeds: list[int], results: dict[str, Floats], threads: int
) -> Reference:
    game = lineup.stage.game
    compare = offered(
        __package__, game, "reference", offered("gtrl_baselines", game, "reference", None)
    )
    if compare is None or isinstance(game, Foreign):
        return Reference()
    if lineup.stage.wrapped is not None:
        return Reference(notes=["No regret: the exact optimum knows nothing of the wrappers."])
    role, agents, policy = lineup.seats[0]

    def replay(name: str, **parameters: Any) -> dict[str, Floats]:
        other = make(name, game, control=role, **parameters)
        return _play(replace(lineup, seats=[(role, agents, other)]), seeds, threads, False)

    opponents = {role: policy for role, _, policy in lineup.opponents}
    reference: Reference = compare(
        Trial(game, role, agents, policy, opponents, results, replay, seeds)
    )
    return reference
