"""The benchmark's tasks, budgets, scores and command. Run this file to record a new task."""

import copy
import json
import multiprocessing
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pettingzoo
import pytest
from support import draw

import gtrl_agents
import gtrl_envs
from gtrl_agents import interval
from gtrl_experiments.benchmark import attempt, score
from gtrl_experiments.benchmark.aggregates import interquartile_mean, profile
from gtrl_experiments.benchmark.entries import Entry
from gtrl_experiments.cli import main

RECORDED = Path(__file__).parents[1] / "data" / "tasks"
SWEEP = replace(gtrl_envs.task("jamming-sweep-v0"), frames=1000, episodes=4)
LEARNER = """
import numpy as np

def train(task, seed, channel=3):
    print("chatter")
    return lambda obs: np.full(obs.shape[:2], 3 * channel)

def greedy(task, seed):
    env = task.make_batch(1000)
    env.reset(seed=seed)
    while True:
        env.step({"user": np.zeros((1000, 1))})
"""


@pytest.fixture(params=gtrl_envs.tasks().values(), ids=gtrl_envs.tasks())
def task(request):
    return request.param


def fingerprint(task):
    """What the task declares, and what seeded actions bring about in training and in each test."""
    labels = {"summary", "paper", "rule", "report"}
    declared = {f.name: getattr(task, f.name) for f in fields(task) if f.name not in labels}
    record, role = {"declared": np.array(json.dumps(declared))}, task.options["control"]
    for k, changes in enumerate([{}, *task.tests]):
        env, rng = task.make_batch(4, **changes), np.random.default_rng(0)
        env.reset(seed=0)
        actions = draw(env.action_space(role), rng, 30, 4, env.n_agents(role))
        steps = [env.step({role: each}) for each in actions]
        record[f"rewards{k}"] = np.array([step[1][role].mean(axis=1) for step in steps])
        record[f"observations{k}"] = steps[-1][0][role][0, :4] * 1.0
    return record


def test_a_task_is_as_it_was_recorded(task):
    with np.load(RECORDED / f"{task.name}.npz") as recorded:
        now = fingerprint(task)
        assert now.pop("declared") == recorded["declared"]
        for key, values in now.items():
            np.testing.assert_allclose(values, recorded[key], rtol=1e-4, atol=1e-4, err_msg=key)


def test_a_task_is_registered_and_each_test_differs_from_its_training(task):
    single, parallel = gym.make(task.id), pettingzoo.make("parallel", task.id)
    role, batch = task.options["control"], task.make_batch()
    assert single.unwrapped.game.config == parallel.game.config == batch.game.config
    assert len(parallel.possible_agents) == batch.n_agents(role)
    for changes in task.tests:
        assert {**task.options, **changes} != task.options
        assert task.make_batch(**changes).observation_space(role) == batch.observation_space(role)


def test_random_play_scores_0_and_the_top_policy_1(task):
    """On other episodes than those that the two figures were measured on."""
    for name, expected in {"random": 0, task.top_policy: 1}.items():
        if name is None:  # the top is a bound
            continue
        values = []
        for changes in task.tests:
            env = task.make_batch(**changes)
            one = replace(task, tests=[changes], episodes=max(task.episodes // 2, 20))
            values.append(score(gtrl_agents.make(name, env), one, seed=3).score)
        assert (min if task.worst else np.mean)(values) == pytest.approx(expected, abs=0.12), name


def stepped(env, n):
    for _ in range(n):
        env.step(env.action_space.sample())
    return env


def started(env):
    env.reset(seed=0)
    return env


SPENDERS = {
    "gym.make": lambda task: stepped(started(gym.make(task.id)), 60),
    "vector": lambda task: stepped(started(gym.make_vec(task.id, 6)), 10),
    "copies": lambda task: [
        stepped(copy.deepcopy(env), 20) for env in [stepped(started(gym.make(task.id)), 20)] * 2
    ],
    "train": lambda task: gtrl_agents.train(
        gtrl_agents.make("sarsa", task.game, runs=3), task.game, 20
    ),
    "evaluate": lambda task: gtrl_agents.evaluate(
        gtrl_agents.make("fixed", task.game), task.make_batch(max_cycles=30), 2, regret=False
    ),
}


@pytest.mark.parametrize("spend", SPENDERS.values(), ids=SPENDERS)
def test_frames_are_counted_however_they_are_played(spend):
    def train(task, seed):
        task.report(policy := gtrl_agents.make("fixed", task.game))
        spend(task)
        return policy

    assert [result.frames for result in attempt(train, replace(SWEEP, frames=60))] == [0, 60]
    with pytest.raises(RuntimeError, match="60 frames, over the budget of 59"):
        attempt(train, replace(SWEEP, frames=59))


def test_an_environment_from_before_the_attempt_is_counted_and_a_report_changes_nothing():
    env = stepped(started(gym.make(SWEEP.id)), 7)

    class Counting:
        t = 3

        def reset(self):
            self.t = 0

        def act(self, obs):
            return np.zeros(obs.shape[:2])

    def train(task, seed):
        stepped(env, 20)
        task.report(policy := Counting())
        assert policy.t == 3
        return policy

    assert attempt(train, SWEEP)[-1].frames == 20


def test_a_learner_that_swallows_the_error_is_still_over_budget():
    def train(task, seed):
        with suppress(RuntimeError):
            gtrl_agents.train(agent := gtrl_agents.make("sarsa", task.game), task.game, 5000)
        return agent

    with pytest.raises(RuntimeError, match="over the budget"):
        attempt(train, SWEEP)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
@pytest.mark.parametrize("method", ["fork", "forkserver"])
def test_frames_in_a_child_process_are_refused_only_while_they_count(method):
    with multiprocessing.get_context(method).Pool(1) as pool:

        def train(task, seed):
            pool.apply(gtrl_agents.evaluate, (gtrl_agents.make("fixed", task.game), task.game, 1))

        with pytest.raises(RuntimeError, match="cannot be counted in another process"):
            attempt(train, SWEEP)
        train(SWEEP, 0)


def test_a_learner_must_return_its_policy():
    with pytest.raises(TypeError, match="returned None"):
        attempt(lambda task, seed: None, SWEEP)


@pytest.mark.parametrize("policy", ["ippo", "ppo", "paper"])
def test_a_built_in_learner_spends_nearly_all_its_budget(policy):
    entry = Entry(task_name=SWEEP.name, policy=policy, quick=True)
    frames = entry.execute()["curves"]["frames"]
    assert frames == pytest.approx(np.arange(1, 6) * entry.task.frames / 5, abs=400)


def test_the_interquartile_mean_and_its_stratified_interval():
    steady = np.repeat([[-9.0], [0.2], [0.4], [9.0]], 5, axis=1)
    assert interquartile_mean(steady) == pytest.approx((0.3, 0.3, 0.3))  # no task is resampled
    truths = np.linspace(0, 1, 12)[:, None]
    draws = truths + np.random.default_rng(0).normal(0, 0.1, (200, 12, 2))
    assert np.mean([low < 0.5 < high for _, low, high in map(interquartile_mean, draws)]) > 0.93
    assert interquartile_mean(draws[0, :1]) == pytest.approx(interval(draws[0, 0]), abs=0.02)
    assert profile(steady, np.array([0.0, 0.3]))[0].tolist() == [0.75, 0.5]


def test_the_command_scores_a_users_learner_and_names_one_that_overspends(
    tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    Path("my_learner.py").write_text(LEARNER)
    words = f"benchmark {SWEEP.id} jamming-worst-v0 --quick --json --out out --workers 1"
    words += (
        " --policy my_learner:train --policy my_learner:greedy --policy random --with channel=2"
    )
    assert main(words.split()) == 1
    printed = capfd.readouterr()
    assert printed.err.count("over the budget") == 4
    policies = json.loads(printed.out)["policies"]
    assert list(policies) == ["my_learner:train", "random"]
    assert policies["random"]["iqm"]["mean"] == pytest.approx(0, abs=0.1)

    quick = Entry(task_name=SWEEP.name, policy="random", quick=True).task
    scores = [score(lambda obs: np.full(obs.shape[:2], 6), quick, seed).score for seed in (0, 1)]
    assert policies["my_learner:train"]["tasks"][SWEEP.name] == pytest.approx(
        gtrl_agents.interval(scores)._asdict()
    )
    assert pd.read_csv("out/scores.csv").score[:2].tolist() == pytest.approx(scores)
    run = json.loads(Path("out/marl_eval.json").read_text())["gtrl"][SWEEP.name]["my_learner:train"]
    assert run["seed_1"]["absolute_metrics"]["score"] == [scores[1]]
    assert run["seed_1"]["step_5"]["step_count"] == quick.frames
    assert all(Path("out", name).exists() for name in ("table.md", "curves.png", "profiles.png"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("jamming-sweep --policy ippo", "did you mean 'jamming-sweep-v0'"),
        ("--policy som", "on pursuit-evader-v0: som plays the pursuer"),
        ("--policy ippo --with gama=0.5", "did you mean 'gamma'"),
        ("--policy os:getcwd", "must take a task and a seed"),
        ("--policy ippo --seeds 0", "--seeds must be"),
        (f"--policy {__file__}", "trained outside the budget"),
    ],
)
def test_a_mistake_is_named_before_any_work(words, message, tmp_path, capsys):
    assert main(["benchmark", "--out", str(tmp_path / "out"), *words.split()]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


if __name__ == "__main__":
    for each in gtrl_envs.tasks().values():
        if not (path := RECORDED / f"{each.name}.npz").exists():
            np.savez_compressed(path, **fingerprint(each))


def test_reports_and_earlier_attempts_do_not_change_a_score():
    def noisy(obs):
        return np.random.randint(12, size=obs.shape[:2])  # noqa: NPY002

    def train(task, seed, reports=0):
        for _ in range(reports):
            task.report(noisy)
        share = np.random.rand()  # noqa: NPY002
        return lambda obs: (noisy(obs) * share).astype(int)

    assert len({attempt(partial(train, reports=n), SWEEP)[-1] for n in (0, 0, 2)}) == 1
