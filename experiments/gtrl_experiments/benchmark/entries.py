"""An attempt as a job for the runner, by a built-in policy or by "module:function"."""

import inspect
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path

import gtrl_agents
import gtrl_envs
from gtrl_agents import Agent, deep
from gtrl_envs.benchmark import Task
from gtrl_experiments.benchmark.attempts import Result, attempt
from gtrl_experiments.digests import code_digest
from gtrl_experiments.global_seeds import sole_use
from gtrl_experiments.lookup import Named, import_object
from gtrl_experiments.runs import Record, named_game, record_of

#: A built-in learner's curve has so many points.
POINTS = 5
#: A quick benchmark divides the frames by the first, and the episodes by the second.
QUICK = 10, 4


@dataclass(frozen=True, kw_only=True)
class Entry:
    task_name: str
    #: A built-in name, "module:function", or `paper` or `rule` for the task's own choice.
    policy: str
    settings: dict[str, object] = field(default_factory=dict)
    seed: int = 0
    quick: bool = False

    @property
    def task(self) -> Task:
        task = gtrl_envs.task(self.task_name)
        frames, episodes = QUICK if self.quick else (1, 1)
        return replace(task, frames=task.frames // frames, episodes=task.episodes // episodes)

    @property
    def game(self) -> str:
        return self.task.game

    @property
    def named(self) -> Named:
        task, text = self.task, self.policy
        text = {"paper": task.paper, "rule": task.rule}.get(text, text)
        parameters = {k: v for k, v in task.options.items() if k not in ("control", "opponent")}
        return Named(
            text, named_game(task.game, parameters), task.options["control"], self.settings
        )

    def identity(self) -> Record:
        task, named = self.task, self.named
        if named.kind is None:
            _check_trainer(named.text)
        declared = {f.name: getattr(task, f.name) for f in fields(task) if f.compare}
        game = named.game
        rivals = [kind for role in game.roles for kind in gtrl_agents.policies(game, role).values()]
        modules = sorted({each.__module__ for each in (Entry, type(game), *rivals)})
        return {
            "task": declared,
            "policy": named.describe(),
            "seed": self.seed,
            "code": list(map(code_digest, modules)),
        }

    def execute(self) -> Record:
        named = self.named
        # This also keeps a worker's other threads from the meter.
        with sole_use(self.seed, [named.text]):
            train = named.make(self.seed) if named.kind is None else partial(_train, named)
            results = attempt(train, self.task, self.seed)
        curves = dict(zip(Result._fields, zip(*results, strict=True), strict=True))
        return record_of(self, results[-1]._asdict(), {"curves": curves, "episodes": {}})


def _check_trainer(text: str) -> None:
    if Path(text).is_file():
        raise ValueError(
            f"{text} was trained outside the budget: name a learner, or module:function"
        )
    try:
        inspect.signature(import_object(text)).bind_partial("task", "seed")
    except TypeError:
        raise ValueError(f"{text} must take a task and a seed, and return a policy") from None


def _train(named: Named, task: Task, seed: int) -> object:
    greedy = {"deterministic": True} if named.kind is deep.Dqn else {}
    policy = replace(named, settings={**greedy, **named.settings}).make(seed)
    if isinstance(policy, deep.Learner):
        _train_model(policy, task)
    elif named.needs_training:
        train_agent(policy, task)
    return policy


def train_agent(agent: Agent, task: Task) -> None:
    """Spend the budget, but for what would not make a round of all the agent's worlds."""
    env = task.make_batch()
    n_worlds = agent.kind.pooled_worlds(agent.params, env.n_agents(agent.role), 1) or 1
    for point in range(1, POINTS + 1):
        total = task.frames * point // POINTS // n_worlds * n_worlds
        if total > agent.steps:
            gtrl_agents.train(agent, env, total - agent.steps)
        if point < POINTS:
            task.report(agent)


def _train_model(learner: deep.Learner, task: Task) -> None:
    """The library would finish its rollout, past the budget, so a callback stops it."""
    n_agents = task.make_batch().n_agents(learner.role)
    n_worlds = learner.worlds_for(n_agents)
    n_rounds = task.frames // n_worlds
    if not n_rounds:
        raise ValueError(f"one round of {n_worlds:,} worlds is over the budget: lower n_slots")
    marks = {task.frames * point // POINTS // n_worlds for point in range(1, POINTS)}

    def within_budget(*_: object) -> bool:
        played = learner.steps // (n_worlds * n_agents)
        if played in marks:
            task.report(learner)
        return played < n_rounds

    samples = n_rounds * n_worlds * n_agents
    learner.learn(samples, task.options.get("opponent"), callback=within_budget)
