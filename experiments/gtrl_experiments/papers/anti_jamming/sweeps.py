"""The runs behind the study, and how to read a reward from them."""

from collections.abc import Mapping
from typing import Any

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.anti_jamming import measures
from gtrl_experiments.papers.anti_jamming.measures import COMPARED, K_STEP, TRADITIONAL, USERS
from gtrl_experiments.results import Results
from gtrl_experiments.study import Scale

#: The jammers that the paper's text describes, and with them the one that its numbers suggest.
DESCRIBED = ("reactive", "random")
JAMMERS = ("reactive", "drifting_sweep", "random")
LEARNERS = (K_STEP, TRADITIONAL)
#: The values of K in Fig. 2.
HORIZONS = (1, 2, 5, 10)
#: The rows of the manual's table.
ALL_USERS = (
    "optimal",
    "minimax",
    "minimax_q",
    "sarsa_lambda",
    "sarsa",
    "q_learning",
    "fixed",
    "random",
)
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


def _variant(user: str, reading: str | None = None) -> dict[str, Any]:
    changes = READINGS[reading] if reading else {}
    settings = {**USERS[user].settings, **changes.get("with", {})}
    if user != K_STEP:
        settings.pop("switch_after", None)  # its K is 1 throughout
    return {**changes, "policy": USERS[user].policy, "with": settings}


def sweeps(scale: Scale) -> dict[str, dict[str, Any]]:
    short, long = scale(10_000, 1000), scale(50_000, 5000)
    paper = {"preset": "paper", "max_cycles": short}
    base = {"game": "anti_jamming", "seeds": scale.seeds, "episodes": 0, "points": 100}
    # The learners differ by a hundredth or so, which takes many seeds to tell.
    one_user = base | {"steps": short, "set": paper, "seeds": scale(100, 2)}
    measured = base | {"policy": "sarsa_lambda", "opponent": "random", "steps": 0}
    table = base | {
        "steps": long,
        "seeds": scale(scale.seeds, 2),
        "policy": scale(ALL_USERS, ("optimal", "sarsa", "fixed")),
    }
    return {
        "convergence": measured
        | {
            "set": paper | {"primary_prob": 0},
            "with": {"epsilon": 1},
            "variants": {
                f"K = {k}": {"with": {"n_steps": k, **({"trace_decay": 0.8} if k > 1 else {})}}
                for k in HORIZONS
            },
            "measure": f"{measures.__name__}:convergence",
        },
        "one_user": one_user
        | {"opponent": JAMMERS, "variants": {user: _variant(user) for user in USERS}},
        "readings": one_user
        | {
            "opponent": DESCRIBED,
            "points": 1,
            "variants": {f"{u} {name}": _variant(u, name) for name in READINGS for u in LEARNERS},
        },
        "successes": measured | {"set": paper, "measure": f"{measures.__name__}:successes"},
        "two_users": base
        | {
            "opponent": "random",
            "steps": long,
            "set": paper | {"n_users": 2, "max_cycles": long},
            "variants": {user: _variant(user) for user in COMPARED},
        },
        "frozen": table | {"opponent": JAMMERS, "episodes": scale(5, 1)},
        "learning_jammer": table
        | {
            "opponent": "q_learning",
            "burn_in": long * 4 // 5,
            "set": {"max_cycles": long},
            "variants": {name: {"opponent_with": {"recall": on}} for name, on in RECALL.items()},
        },
    }


def earned(results: Results, **match: object) -> Floats:
    """Each seed's reward for a free slot of training, after any burn-in."""
    return results.values("train_reward", **match) / results.values("train_free", **match)
