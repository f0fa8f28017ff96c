"""Training, and the learning curves that it returns."""

import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from gtrl_agents.agent import Agent
from gtrl_agents.checkpoint import Checkpoint
from gtrl_agents.deep import Model
from gtrl_agents.environment import AnyEnv, Environment
from gtrl_agents.running import Loop, chunks, open_loop
from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.config import checked, count, describe, within
from gtrl_envs.core.game import Options
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import FOREVER, Simulation
from gtrl_envs.play.tally import REWARD, ROUNDS, Tally

MAX_STEPS = 10**15
SETTLE_ROUNDS = 10_000


@dataclass(frozen=True)
class Curves:
    """`curves["reward"]`, or any of the game's metrics, is `(runs, windows)`: means per round."""

    #: The rounds played by the end of each window.
    steps: Ints
    means: dict[str, Floats]
    #: For each run, the `return`, `steps` and metrics of every episode that ended.
    episodes: list[dict[str, Floats]]

    def __getitem__(self, metric: str) -> Floats:
        if metric not in self.means:
            raise KeyError(f"the curves are {list(self.means)}; returns are in `episodes`")
        return self.means[metric]

    @classmethod
    def of(cls, tally: Tally) -> "Curves":
        """Runs that played for longer than others, as under `episodes`, are cut to the shortest."""
        runs = [
            np.vstack([closed, open_]) if open_[ROUNDS] else closed
            for closed, open_ in zip(tally.windows.read(), tally.windows.sums, strict=True)
        ]
        sums = np.stack([rows[: min(map(len, runs))] for rows in runs])
        names = ["reward", *tally.metrics]
        means = {name: sums[..., REWARD + k] / sums[..., ROUNDS] for k, name in enumerate(names)}
        steps = sums[..., ROUNDS].min(axis=0).cumsum().astype(np.int64)
        return cls(steps, means, [tally.episode_metrics(rows) for rows in tally.episodes.read()])


def train(
    agent: object,
    env: AnyEnv,
    steps: int | None = None,
    *,
    episodes: int | None = None,
    opponent: object = None,
    control: str | None = None,
    options: Options | None = None,
    seed: int | None = None,
    window: int | None = None,
    settle: float | None = None,
    threads: int = 1,
    progress: bool = False,
) -> Curves:
    """Train any policy in place, or a list of them for different roles; curves are the first's.

    Built-in policies on an unwrapped game run compiled, all their runs at once, and a later call
    continues the same episode. Otherwise each call starts a new episode, and goes step by step.

    steps, episodes: the rounds or episodes for each run. By default, the learner's own budget.
    opponent: who plays the other agents, if not `env`'s own opponent.
    options: given to `reset` for every episode.
    seed: picks the worlds, which otherwise follow from the agent's seed.
    window: the rounds behind each point of the curves. By default, a thousandth of the most.
    settle: stop early once no learned value has moved by this much in 10,000 rounds.
    """
    players = list(agent) if isinstance(agent, list | tuple) else [agent]
    if not players:
        raise ValueError("train() was given no policy")
    if any(isinstance(player, Model) for player in players):
        raise TypeError("a Stable-Baselines3 model trains by its own loop: call its learn()")
    environment, lineup = Environment.seating(players, env, control, opponent, options)
    agents = [player for player in players if isinstance(player, Agent)]
    if lineup.opponent is None and agents == players[:1] == players:
        lineup = environment.seating(players, env, control, agents[0].kind.training_opponent)[1]
    if steps is None and episodes is None:
        budget = agents[0].kind.budget if agents else {}
        if not budget:
            raise ValueError(
                "give steps or episodes: this policy has no training budget of its own"
            )
        steps, episodes = budget.get("steps"), budget.get("episodes")
    n_rounds = FOREVER if steps is None else count("steps", steps, MAX_STEPS)
    n_episodes = FOREVER if episodes is None else count("episodes", episodes, MAX_STEPS)
    if settle is not None:
        settle = checked("settle", settle, "a positive number", within("(0, inf)"))
    usual_window = max(min(n_rounds, n_episodes * lineup.game.max_cycles) // 1000, 1)
    window = usual_window if window is None else count("window", window, MAX_STEPS)

    loop = start_training(environment, lineup, seed, threads)
    loop.tally.window = window
    done, total = (loop.episodes, n_episodes) if steps is None else (loop.rounds, n_rounds)
    name = getattr(players[0], "name", "policy")
    unit = " episodes" if steps is None else " steps"
    bar = tqdm(
        desc=f"training {name}", total=total, unit=unit, unit_scale=True, disable=not progress
    )
    try:
        target = 0
        while target < n_rounds and loop.episodes.min() < n_episodes:
            target = n_rounds if settle is None else min(target + SETTLE_ROUNDS, n_rounds)
            before = _values(agents) if settle else None
            for _ in chunks(loop, target, n_episodes):
                bar.update(int(done.min()) - bar.n)
            if settle and before is not None and _settled(before, _values(agents), settle):
                break
    finally:
        bar.close()
        for learner in agents:
            learner.steps += int(loop.rounds.max())
            learner.attach()
        if isinstance(loop, Simulation) and isinstance(players[0], Agent):
            players[0].checkpoint = Checkpoint.of(loop, _origin(environment, seed))
        loop.close()
    return Curves.of(loop.tally)


def start_training(
    environment: Environment, lineup: Lineup, seed: int | None = None, threads: int = 1
) -> Loop:
    """A loop that is seeded, or set to where the first policy's training last stopped."""
    first = lineup.controlled[0].policy
    agents = [place.policy for place in lineup.controlled if isinstance(place.policy, Agent)]
    n_runs = {agent.runs for agent in agents} or {environment.n_worlds}
    if len(n_runs) > 1:
        raise ValueError(f"agents that train together need as many runs each, got {sorted(n_runs)}")
    (n_worlds,) = n_runs
    own = agents and seed is None
    roots = (
        agents[0].seeds
        if own
        else derive_seeds(0 if seed is None else seed, n_worlds, Purpose.RUNS)
    )
    loop = open_loop(environment, lineup, n_worlds, threads, training=True)
    trained = agents[0].steps if agents else _count_call(first)
    loop.seed([derive_seeds(root, 1, Purpose.TRAINING, trained)[0] for root in roots])
    if isinstance(first, Agent) and first.checkpoint and isinstance(loop, Simulation):
        first.checkpoint.resume(loop, _origin(environment, seed))
    return loop


def _origin(environment: Environment, seed: int | None) -> object:
    """What decides the episodes, beside the game and the players."""
    return [seed, describe(environment.options)] if environment.options else seed


_calls: dict[int, int] = {}


def _count_call(policy: object) -> int:
    """How often a Python policy was trained before, so that each call brings it new episodes."""
    owner = getattr(policy, "__self__", policy)
    if id(owner) not in _calls:
        with suppress(TypeError):  # an object with `__slots__` just keeps its entry
            weakref.finalize(owner, _calls.pop, id(owner))
    _calls[id(owner)] = _calls.get(id(owner), -1) + 1
    return _calls[id(owner)]


def _values(agents: Sequence[Agent]) -> Floats:
    learned = [a.ravel() for agent in agents for a in agent.tables.values() if a.dtype.kind == "f"]
    if not learned:
        raise ValueError("settle needs a built-in learner, whose tables it can watch")
    return np.concatenate(learned)


def _settled(before: Floats, after: Floats, tolerance: float) -> bool:
    return before.shape == after.shape and bool(np.abs(after - before).max() < tolerance)
