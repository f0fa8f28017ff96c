"""The runs behind the paper's figures and our ablations."""

from typing import Any

from gtrl_experiments.papers.slice_handover import measures
from gtrl_experiments.papers.slice_handover.measures import PAPER_ALPHA, PAPER_STEPS
from gtrl_experiments.results import Results
from gtrl_experiments.study import Scale

FIXED, RSS, BW, SAW = BASELINES = "Fixed", "RSS", "BW", "SAW"
#: Distributed Q after the paper's training, after long training, and then with a short horizon.
PAPER_Q, LONG_Q, MYOPIC_Q = "Q", "Q, long", "Q, long, γ = 0.5"
HYSTERETIC, DIFFERENCE, OPTIMUM = "Hysteretic Q", "Q, difference rewards, γ = 0.5", "Optimum"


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
        "policies": common
        | {"variants": policies, "measure": f"{measures.__name__}:running_totals"},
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
            "measure": f"{measures.__name__}:{scale('long_training', 'short_training')}",
        },
        "joint": common
        | {
            "policy": ["q_learning", "joint_q"],
            "steps": scale([20_000, 50_000, 200_000], [2000, 20_000]),
            "set": {"preset": "small", "max_cycles": scale(100, 4)},
            "measure": f"{measures.__name__}:table_size",
        },
    }


def training_steps(runs: Results, label: str) -> int:
    return runs.where(label=label).levels("train_steps")[0] or 0
