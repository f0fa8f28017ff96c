"""What the figures need beyond an evaluation: totals by round, and looks at the tables."""

import numpy as np
from numpy.typing import ArrayLike

import gtrl_agents
from gtrl_agents import Agent, Curves
from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.game import Game
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation
from gtrl_experiments.runs import Run

#: The rounds after which the paper finds Q converged, and the step size at which it does.
PAPER_STEPS, PAPER_ALPHA = 20_000, 0.2
#: Where a learner is examined. The last five are evenly spaced, to show how much it still moves.
CHECKPOINTS = 1000 * np.array([1, 2, 5, 10, 20, 30, 50, 100, 200, 300, 400, *range(600, 1001, 100)])
#: The state whose values are followed: user 0 gets 8 to 10 on link 0, and is offered 4 to 6.
WATCHED = np.ravel_multi_index((0, 4, 2, 2, 2), (4, 7, 7, 7, 7))


def running_totals(run: Run, game: Game, policy: Agent) -> dict[str, ArrayLike]:
    """Totals after each round of the evaluation's own episodes."""
    simulation = Simulation(Lineup.of(game).played_by([policy]), run.episodes)
    simulation.tally.window = 1
    simulation.seed(derive_seeds(run.seed, run.episodes, Purpose.EVALUATION))
    simulation.run(game.max_cycles, 1)
    curves = Curves.of(simulation.tally)
    totals = {f"total_{name}": means.mean(axis=0).cumsum() for name, means in curves.means.items()}
    return {"episode_round": curves.steps, **totals}


def long_training(
    run: Run, game: Game, policy: Agent, checkpoints: Ints = CHECKPOINTS
) -> dict[str, ArrayLike]:
    """Train in stages. After each, play the same episodes greedily and read the tables."""
    rows = []
    for steps in checkpoints:
        curves = gtrl_agents.train(policy, game, steps - policy.steps, window=steps)
        greedy = gtrl_agents.evaluate(policy, game, run.episodes, run.seed, regret=False)
        q = policy.tables["q"][0]
        rows.append(
            {
                "step": steps,
                "training_reward": curves["reward"].item(),
                "greedy_return": greedy["return"].mean(),
                "summed_values": q.max(axis=-1).sum(),
                **{f"q_{action}": value for action, value in enumerate(q[0, WATCHED])},
            }
        )
    return {name: [row[name] for row in rows] for name in rows[0]}


def short_training(run: Run, game: Game, policy: Agent) -> dict[str, ArrayLike]:
    return long_training(run, game, policy, np.array([PAPER_STEPS, 2 * PAPER_STEPS]))


def table_size(run: Run, game: Game, policy: Agent) -> dict[str, ArrayLike]:
    """The action values of all states that training visited."""
    q = policy.tables["q"]
    return {"table_size": np.count_nonzero(q.any(axis=-1)) * q.shape[-1]}
