"""The runs behind the paper's table and figures."""

from gtrl_experiments.papers.pursuit import measures
from gtrl_experiments.study import Scale

#: The paper's method, and its references 14, 9 and 11.
METHOD, RIVALS = "game_q", ("game", "route_q", "som_q")
METHODS = (METHOD, *RIVALS)
LEARNER, RESIST, GAP, CONSTANT = SETTINGS = "learner", "resist", "gap", "constant speed"


def sweeps(scale: Scale) -> dict[str, dict[str, object]]:
    def measured(function: str) -> dict[str, object]:
        return {"measure": f"{measures.__name__}:{function}"}

    common: dict[str, object] = {
        "game": "pursuit",
        "seeds": scale.seeds,
        "episodes": scale(50, 2),
        "steps": scale(None, 200),
        "points": 50,
        "regret": False,
    }
    paper = common | {"set": {"preset": "paper"}, "policy": list(METHODS)}
    # An online opponent is not trained beforehand, which a quick run has no time for.
    learner: dict[str, object] = {
        "opponent": "q_learning",
        "opponent_seed": 0,
        "opponent_with": {"online": scale.quick},
    }
    settings = {
        LEARNER: learner | measured("course"),
        RESIST: {"opponent": RESIST},
        GAP: {"opponent": GAP},
        CONSTANT: learner | {"set": {"top_speed": None}},
    }
    counts = {"set": {"preset": ["paper"], "obstacles": [0, 8, 16]}}
    ours = scale(["game_q_tuned", "shared_q", "som", "searcher", "greedy", "random"], [])
    return {
        "methods": paper | {"variants": settings},
        "obstacles": common | learner | measured("scenery") | {"policy": METHOD, "vary": counts},
        "variations": paper | learner | measured("variations") | {"policy": METHOD},
        "trails": paper | learner | measured("trails") | {"seeds": 1},
        "defaults": common | {"policy": [*METHODS, *ours], "opponent": GAP},
    }
