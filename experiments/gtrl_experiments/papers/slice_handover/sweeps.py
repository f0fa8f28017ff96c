"""The runs behind the paper's figures, and what is measured in them."""

from typing import Any

import numpy as np

import gtrl_agents
from gtrl_agents import Agent, Curves
from gtrl_agents.engine import CompiledEngine, Lineup
from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_experiments.runs import Run
from gtrl_experiments.study import Scale

FIXED, RSS, BW, SAW = BASELINES = "Fixed", "RSS", "BW", "SAW"
#: Distributed Q after the paper's training, after long training, and then with a short horizon.
PAPER_Q, LONG_Q, MYOPIC_Q = "Q", "Q, long", "Q, long, γ = 0.5"
HYSTERETIC, DIFFERENCE, OPTIMUM = "Hysteretic Q", "Q, difference rewards, γ = 0.5", "Optimum"

#: The rounds after which the paper finds Q converged, and the step size at which it does.
PAPER_STEPS, PAPER_ALPHA = 20_000, 0.2
#: Where a learner is examined. The last five are evenly spaced, to show how much it still moves.
CHECKPOINTS = 1000 * np.array([1, 2, 5, 10, 20, 30, 50, 100, 200, 300, 400, *range(600, 1001, 100)])
#: The state whose values are followed: user 0 has link 0 to itself, and other offers are 4 to 6.
WATCHED = np.ravel_multi_index((0, 6, 2, 2, 2), (4, 7, 7, 7, 7))


def sweeps(scale: Scale) -> dict[str, dict[str, Any]]:
    common = {
        "game": "slice_handover",
        "seeds": scale.seeds,
        "episodes": scale(50, 5),
        "points": 100,
        "set": {"max_cycles": scale(100, 4)},
    }
    long, gamma = scale(500_000, 25_000), scale(0.9, 0.01)
    rules = {
        FIXED: {"policy": "fixed"},
        RSS: {"policy": "rss"},
        BW: {"policy": "bw"},
        SAW: {"policy": "saw"},
    }
    added = {"Lazy SAW": {"policy": "lazy_saw"}, "Assignment": {"policy": "assignment"}}
    paper_q = {"policy": "q_learning", "steps": PAPER_STEPS}
    myopic = {"policy": "q_learning", "steps": long, "with": {"gamma": 0.5}}
    optimum = {OPTIMUM: {"policy": "optimal"}}
    policies = {
        "Random": {"policy": "random"},
        **rules,
        PAPER_Q: paper_q,
        LONG_Q: {"policy": "q_learning", "steps": long},
        MYOPIC_Q: myopic,
        "Optimistic Q": {"policy": "optimistic_q", "steps": long},
        HYSTERETIC: {"policy": "hysteretic_q", "steps": long},
        "Q, own rewards, γ = 0.5": myopic | {"set": {"reward_mode": "own"}},
        DIFFERENCE: myopic | {"set": {"reward_mode": "difference"}},
        **added,
        f"Optimum for γ = {gamma}": {"policy": "optimal", "with": {"gamma": gamma}},
        **optimum,
    }
    unregretted = common | {"regret": False}
    return {
        "policies": common | {"variants": policies, "measure": f"{__name__}:running_totals"},
        "large": common
        | {"variants": rules | added, "set": {"preset": "large", "max_cycles": scale(100, 4)}},
        "cost": unregretted
        | {
            "variants": {**rules, PAPER_Q: paper_q, MYOPIC_Q: myopic, **optimum},
            "vary": {"set": {"handover_cost": scale([0, 2, 4, 6, 8, 10], [0, 10])}},
        },
        "high_cost": unregretted
        | {
            "variants": {FIXED: rules[FIXED], SAW: rules[SAW], PAPER_Q: paper_q, **optimum},
            "vary": {"set": {"handover_cost": scale([20, 50, 100], [100])}},
        },
        "settings": unregretted
        | paper_q
        | {
            "vary": {
                "with": {
                    "gamma": scale([0, 0.3, 0.6, 0.9], [0.9]),
                    "rate_unit": scale([2, 4, 6], [2, 6]),
                }
            }
        },
        "convergence": unregretted
        | {
            "policy": "q_learning",
            "steps": 0,
            "vary": {"with": {"alpha": [0.05, PAPER_ALPHA, 0.5]}},
            "measure": f"{__name__}:{scale('long_training', 'short_training')}",
        },
        "joint": common
        | {
            "policy": ["q_learning", "joint_q"],
            "steps": scale([20_000, 50_000, 200_000], [2000, 20_000]),
            "set": {"preset": "small", "max_cycles": scale(100, 4)},
            "measure": f"{__name__}:table_size",
        },
    }


def running_totals(run: Run, game: Any, policy: Agent) -> dict[str, Any]:
    """Totals after each round of the evaluation's own episodes."""
    engine = CompiledEngine(Lineup.of([policy], game, None, None), run.episodes, training=False)
    engine.tally.window = 1
    engine.seed(derive_seeds(run.seed, run.episodes, Purpose.EVALUATION))
    engine.run(game.max_cycles, 1)
    curves = Curves.of(engine.tally)
    totals = {f"total_{name}": means.mean(axis=0).cumsum() for name, means in curves.means.items()}
    return {"episode_round": curves.steps, **totals}


def long_training(
    run: Run, game: Any, policy: Agent, checkpoints: Ints = CHECKPOINTS
) -> dict[str, Any]:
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


def short_training(run: Run, game: Any, policy: Agent) -> dict[str, Any]:
    return long_training(run, game, policy, np.array([PAPER_STEPS, 2 * PAPER_STEPS]))


def table_size(run: Run, game: Any, policy: Agent) -> dict[str, Any]:
    """The action values of all states that training visited."""
    q = policy.tables["q"]
    return {"table_size": np.count_nonzero(q.any(axis=-1)) * q.shape[-1]}
