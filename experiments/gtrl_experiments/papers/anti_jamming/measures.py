"""What the paper's Figs. 2 and 6 plot, which needs a look at every slot."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import gtrl_agents
from gtrl_agents.environment import Environment
from gtrl_agents.training import start_training
from gtrl_baselines.anti_jamming.solvers import expected_rewards
from gtrl_envs.anti_jamming.game import AntiJamming
from gtrl_experiments.runs import Run


class User(NamedTuple):
    policy: str
    settings: Mapping[str, Any] = {}


K_STEP, TRADITIONAL, ONE_STEP = "K-step SARSA(λ)", "SARSA, ε = 0.1", "SARSA, ε = 1/ln t"
FIXED, RANDOM = "Fixed", "Random"
USERS = {
    K_STEP: User("sarsa_lambda"),
    TRADITIONAL: User("sarsa", {"epsilon": 0.1}),
    FIXED: User("fixed"),
    RANDOM: User("random"),
    ONE_STEP: User("sarsa"),
}
#: Those that the paper compares, from its best to its worst. `ONE_STEP` parts its two changes.
COMPARED = (K_STEP, TRADITIONAL, FIXED, RANDOM)
POINTS = 100


def convergence(run: Run, game: AntiJamming, agent: gtrl_agents.Agent) -> dict[str, ArrayLike]:
    """One episode of learning under random play: the values' error, and the size of the updates.

    Random play leaves the previous channel uniform whatever the jammer did, so every state has the
    same true values: an action's mean reward, plus the discounted mean of all rewards to come.
    """
    rewards = expected_rewards(game.config, "random")[0].mean(axis=0)
    gamma = agent.params.values()["gamma"]
    truth = rewards + gamma / (1 - gamma) * rewards.mean()
    _, q = np.split(agent.tables["q"][0, 0], 2)  # a live view of the free slots' rows
    loop = start_training(*Environment.seating([agent], game, None, "random"))
    window = game.max_cycles // POINTS
    ends = window * np.arange(1, POINTS + 1)
    errors, updates = [], []
    for end in ends:
        tables = [q.copy()]
        for slot in range(end - window, end):
            loop.run(slot + 1, 1)
            tables.append(q.copy())
        errors.append(np.abs(q - truth).mean())
        updates.append(np.abs(np.diff(tables, axis=0)).sum() / window)
    return {"step": ends, "error": errors, "update": updates}


def successes(run: Run, game: AntiJamming, _: object) -> dict[str, ArrayLike]:
    """Each user's running count of slots above the median of all four users' rewards."""
    rewards = []
    for name in COMPARED:
        agent = gtrl_agents.make(USERS[name].policy, game, run.seed, **USERS[name].settings)
        curves = gtrl_agents.train(agent, game, game.max_cycles, opponent=run.opponent, window=1)
        rewards.append(curves["reward"][0])
    ends = game.max_cycles // POINTS * np.arange(1, POINTS + 1)
    counts = np.cumsum(np.array(rewards) > np.median(rewards), axis=1)[:, ends - 1]
    return {"step": ends, **dict(zip(COMPARED, counts, strict=True))}
