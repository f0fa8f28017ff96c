"""Training."""

import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial

import numpy as np

from gtrl_agents.agent import Agent
from gtrl_agents.checkpoint import Checkpoint
from gtrl_agents.curves import Curves
from gtrl_agents.deep import Model
from gtrl_agents.environment import AnyEnv, Environment
from gtrl_agents.origin import Origin
from gtrl_agents.progress import progress_bar
from gtrl_agents.running import Loop, chunks, has_stateful_policy, open_loop
from gtrl_agents.tensorboard import Board
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.config import Unused, checked, count, describe, within
from gtrl_envs.core.game import Options
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.mixture import Mixture
from gtrl_envs.play.simulation import FOREVER, Simulation

MAX_STEPS = 10**15
SETTLE_ROUNDS = 10_000
POOLED_ROUNDS = 16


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
    tensorboard: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> Curves:
    """Train any policy in place, or a list of them for different roles; curves are the first's.

    Built-in policies on an unwrapped game run compiled, all their runs at once, and a later call
    continues the same episode. Otherwise each call starts a new episode, and goes step by step.

    steps, episodes: the rounds or episodes for each run. By default, the learner's own budget.
        A neural learner has one run, and they are summed over its worlds.
    opponent: who plays the other agents, if not `env`'s own opponent.
    options: given to `reset` for every episode.
    seed: picks the worlds, which otherwise follow from the agent's seed.
    window: the rounds behind each point of the curves. By default, a thousandth of the most.
    settle: stop early once no learned value has moved by this much in 10,000 rounds.
    tensorboard: a folder to log the curves to.
    """
    players = list(agent) if isinstance(agent, list | tuple) else [agent]
    if not players:
        raise ValueError("train() was given no policy")
    if any(isinstance(player, Model) for player in players):
        raise TypeError("a Stable-Baselines3 model trains by its own loop: call its learn()")
    if any(isinstance(player, Mixture) for player in players):
        raise TypeError("a Mixture can be evaluated, or be the opponent; train its members singly")
    environment, lineup = Environment.seating(players, env, control, opponent, options)
    agents = [player for player in players if isinstance(player, Agent)]
    if lineup.opponent is None and len(players) == len(agents) == 1:
        lineup = environment.seating(players, env, control, agents[0].kind.training_opponent)[1]
    if steps is None and episodes is None:
        budget = agents[0].kind.budget_in(lineup.game) if agents else {}
        if not budget:
            raise ValueError(
                "give steps or episodes: this policy has no training budget of its own"
            )
        steps, episodes = budget.get("steps"), budget.get("episodes")
    n_steps = FOREVER if steps is None else count("steps", steps, MAX_STEPS)
    n_episodes = FOREVER if episodes is None else count("episodes", episodes, MAX_STEPS)
    if settle is not None:
        settle = checked("settle", settle, "a positive number", within("(0, inf)"))
        _values(agents)  # raises now if there are no tables to watch
    usual_window = max(min(n_steps, n_episodes * lineup.game.max_cycles) // 1000, 1)
    window = usual_window if window is None else count("window", window, MAX_STEPS)

    with ExitStack() as stack:
        loop = stack.enter_context(closing(start_training(environment, lineup, seed, threads)))
        pooled, trained = any(each.pooled for each in agents), agents[0].steps if agents else 0
        # One run may have many worlds. An earlier call then played a few of this one's steps.
        per_round = len(loop.rounds) if pooled else 1
        before, after = (-(-n // per_round) for n in (trained, trained + n_steps))  # rounded up
        n_rounds = after - before
        loop.tally.window = max(window // per_round, 1)
        curves = (
            partial(Curves.pooled, loop.tally, per_round)
            if pooled
            else partial(Curves.of, loop.tally)
        )
        board = None if tensorboard is None else Board(tensorboard, curves, trained)
        name, unit = getattr(players[0], "name", "policy"), "steps" if steps else "episodes"
        bar = progress_bar(progress, f"training {name}", n_steps if steps else n_episodes, unit)
        try:
            for _ in _stretches(loop, agents, n_rounds, n_episodes, settle):
                done = loop.rounds if steps else loop.episodes
                bar.update(min(int(done.sum() if pooled else done.min()), bar.total) - bar.n)
                if board:
                    board.update()
        finally:
            bar.close()
            played = int(loop.rounds.max())
            for learner in agents:
                learner.steps += n_steps if played == n_rounds else played * per_round
                learner.trained_in = Origin.of(lineup)
                learner.attach()
            _keep_checkpoints(loop, players, _origin(environment, seed))
            if board:
                board.close()
    return curves()


def _stretches(
    loop: Loop, agents: Sequence[Agent], rounds: int, episodes: int, settle: float | None
) -> Iterator[None]:
    """Run to the end of training, yielding now and then."""
    if episodes < FOREVER and any(agent.pooled for agent in agents):
        # The worlds must stay in step, so they go on together until they have enough between them.
        while loop.episodes.sum() < episodes and loop.rounds[0] < rounds:
            yield from chunks(loop, min(int(loop.rounds[0]) + POOLED_ROUNDS, rounds))
        return
    target = 0
    while target < rounds and loop.episodes.min() < episodes:
        target = rounds if settle is None else min(target + SETTLE_ROUNDS, rounds)
        before = _values(agents) if settle else None
        yield from chunks(loop, target, episodes)
        if settle and before is not None and _settled(before, _values(agents), settle):
            return


def start_training(
    environment: Environment, lineup: Lineup, seed: int | None = None, threads: int = 1
) -> Loop:
    """A loop that is seeded, or set to where the first policy's training last stopped."""
    first = lineup.controlled[0]
    agents = [place.policy for place in lineup.controlled if isinstance(place.policy, Agent)]
    n_runs = {agent.runs for agent in agents} or {environment.n_worlds}
    if len(n_runs) > 1:
        raise ValueError(f"agents that train together need as many runs each, got {sorted(n_runs)}")
    (n_roots,), per_root = n_runs, _worlds_per_run(environment, lineup)
    own = agents and seed is None
    roots = (
        agents[0].seeds if own else derive_seeds(0 if seed is None else seed, n_roots, Purpose.RUNS)
    )
    loop = open_loop(environment, lineup, n_roots * per_root, threads, None)
    trained = agents[0].steps if agents else _count_call(first.policy)
    seeds = [s for root in roots for s in derive_seeds(root, per_root, Purpose.TRAINING, trained)]
    saved = first.policy.checkpoint if isinstance(first.policy, Agent) else None
    if saved and isinstance(loop, Simulation) and saved.fits(loop, _origin(environment, seed)):
        if loop.drivers:  # a checkpoint has all random streams but those of Python policies
            loop.seed(seeds)
        saved.resume(loop)
    else:
        loop.seed(seeds)
        for place, player in zip(lineup.controlled, loop.players, strict=False):
            if isinstance(place.policy, Agent) and place.policy.checkpoint:
                place.policy.checkpoint.hand_to(player)
    return loop


def _worlds_per_run(environment: Environment, lineup: Lineup) -> int:
    """Many, if only neural learners train: those that they ask for, or the fewest that suit any."""
    places = [(p.policy, len(p.agents)) for p in lineup.controlled if isinstance(p.policy, Agent)]
    asked = {n for agent, _ in places if (n := getattr(agent.params, "n_worlds", None))}
    usual = [agent.kind.pooled_worlds(agent.params, n, environment.n_worlds) for agent, n in places]
    if not usual or not all(usual) or environment.wrapped is not None:
        n_worlds, reason = 1, "behind a wrapper, or beside a tabular learner, a run has one world"
    elif has_stateful_policy(lineup):
        n_worlds, reason = environment.n_worlds, "a Python policy with reset() meets env's worlds"
    else:
        n_worlds, reason = min(asked or usual), "learners that train together share their worlds"
    for n in asked - {n_worlds}:
        raise Unused(f"n_worlds={n}", f"here: {reason}")
    return n_worlds


def _keep_checkpoints(loop: Loop, policies: Sequence[object], origin: object) -> None:
    """The first policy keeps the episode. Any neural learner keeps its rollout."""
    for policy, player in zip(policies, loop.players, strict=False):
        if not isinstance(policy, Agent):
            continue
        if isinstance(loop, Simulation) and policy is policies[0]:
            policy.checkpoint = None if loop.unpaid else Checkpoint.of(loop, origin)
        elif policy.pooled:
            policy.checkpoint = Checkpoint.of_player(player)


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
