"""The runs behind the paper's table and figures."""

from typing import Any

from gtrl_experiments.papers.pursuit import measures
from gtrl_experiments.study import Scale

#: The paper's method, and the three that it is compared with.
METHOD, RIVALS = "game_q", ("game", "shared_q", "som")
GAP, LEARNER, FLEE, HARD = EVADERS = "gap", "q_learning", "flee", "gap, hard preset"
#: The policies that also navigate by the potential field.
NAVIGATORS = ("game", "som", "greedy")


def sweeps(scale: Scale) -> dict[str, dict[str, Any]]:
    common = {
        "game": "pursuit",
        "opponent": "gap",
        "seeds": scale.seeds,
        "episodes": scale(50, 2),
        "steps": scale(None, 200),
        "points": 50,
        "regret": False,
    }
    evaders = {
        GAP: {},
        # An online opponent is not trained beforehand, which a quick run has no time for.
        LEARNER: {
            "opponent": LEARNER,
            "opponent_seed": 0,
            "opponent_with": {"online": scale.quick},
        },
        FLEE: {"opponent": FLEE},
        HARD: {"set": {"preset": "hard"}},
    }
    return {
        "policies": common
        | {"policy": [METHOD, "game_q_tuned", *RIVALS, "greedy", "random"], "variants": evaders},
        "obstacles": common
        | {"policy": [METHOD, "som", "greedy"], "vary": {"set": {"obstacles": [0, 8, 16]}}},
        "field": common
        | {"policy": list(NAVIGATORS), "vary": {"with": {"potential_field": [True, False]}}},
        "variations": common | {"policy": METHOD, "measure": f"{measures.__name__}:variations"},
        "trails": common
        | {"policy": [*RIVALS, METHOD], "seeds": 1, "measure": f"{measures.__name__}:trails"},
    }
