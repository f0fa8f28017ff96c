"""The runs behind the study, and how to read a reward from them."""

from collections.abc import Mapping
from typing import Any

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.anti_jamming import measures
from gtrl_experiments.papers.anti_jamming.measures import USERS
from gtrl_experiments.results import Results
from gtrl_experiments.study import Scale

JAMMERS = ("reactive", "random")
LEARNERS = USERS[:2]
ALL_USERS = ("optimal", "minimax", "sarsa_lambda", "sarsa", "q_learning", "fixed", "random")
#: Other readings of the paper, each worded to follow "holds only".
READINGS: Mapping[str, Mapping[str, Any]] = {
    "with the markov observation": {"set": {"observation": "markov"}},
    "with the own observation": {"set": {"observation": "own"}},
    "with optimistic values": {"with": {"initial_q": 1 / (1 - 0.7)}},
    "with step size 1/t": {"with": {"step_size": "global"}},
    "with step size 0.1": {"with": {"step_size": 0.1}},
    "with K = 1 from slot 2,000": {"with": {"switch_after": 2000}},
}
#: What the learning jammer's table tells apart.
RECALL = {"readings and own last action": True, "readings only": False}


def sweeps(scale: Scale) -> dict[str, dict[str, Any]]:
    short, long = scale(10_000, 1000), scale(50_000, 5000)
    paper = {"observation": "paper", "max_cycles": short}
    # The learners differ by a hundredth or so, which takes many seeds to tell.
    many = scale(100, 2)
    base = {"game": "anti_jamming", "seeds": scale.seeds, "episodes": 0, "points": 100}
    one_user = base | {"opponent": JAMMERS, "steps": short, "set": paper, "seeds": many}
    measured = base | {"policy": "sarsa_lambda", "opponent": "random", "steps": 0}
    return {
        "convergence": measured
        | {
            "set": paper | {"primary_prob": 0},
            "with": {"epsilon": 1, "trace_decay": 0.8},
            "vary": {"with": {"n_steps": [1, 2, 5, 10]}},
            "measure": f"{measures.__name__}:convergence",
        },
        "one_user": one_user | {"policy": USERS},
        "readings": one_user | {"policy": LEARNERS, "variants": READINGS},
        "successes": measured | {"set": paper, "measure": f"{measures.__name__}:successes"},
        "two_users": base
        | {
            "policy": USERS,
            "opponent": JAMMERS,
            "steps": long,
            "set": paper | {"n_users": 2, "max_cycles": long},
        },
        "frozen": base
        | {"policy": ALL_USERS, "opponent": JAMMERS, "steps": long, "episodes": scale(5, 1)},
        "learning_jammer": base
        | {
            "policy": ALL_USERS,
            "opponent": "q_learning",
            "steps": long,
            "burn_in": long * 4 // 5,
            "set": {"max_cycles": long},
            "variants": {name: {"opponent_with": {"recall": on}} for name, on in RECALL.items()},
        },
    }


def earned(results: Results, **match: Any) -> Floats:
    """Each seed's reward for a free slot of training, after any burn-in."""
    return results.values("train_reward", **match) / results.values("train_free", **match)
