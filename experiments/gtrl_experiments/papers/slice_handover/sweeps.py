"""The runs behind the paper's figures, our ablations and the manual's tables."""

from gtrl_experiments.papers.slice_handover import measures
from gtrl_experiments.papers.slice_handover.measures import PAPER_ALPHA, PAPER_STEPS
from gtrl_experiments.results import Results
from gtrl_experiments.study import Scale

FIXED, RSS, BW, SAW = BASELINES = "Fixed", "RSS, any slice", "BW", "SAW"
RSS_BEST, LAZY, OPTIMUM = "RSS, best slice", "Lazy SAW", "Optimum"
#: Distributed Q after long training, after the paper's number of rounds, and with a short horizon.
Q, EARLY_Q, MYOPIC_Q = "Q", "Q, early", "Q, γ = 0.5"
OPTIMISTIC, HYSTERETIC = "Optimistic Q", "Hysteretic Q"
DIFFERENCE = "Q, difference rewards, γ = 0.5"
#: The step sizes that are compared, with their labels.
ALPHAS = {alpha: f"α = {alpha}" for alpha in (0.05, PAPER_ALPHA, 0.5)}
#: No gain in one round comes near this cost.
HIGH_COST = 100

Keys = dict[str, object]


def sweeps(scale: Scale) -> dict[str, Keys]:
    paper = {"preset": "paper", "max_cycles": scale(100, 4), "n_users": scale(8, 4)}
    untrained = {"game": "slice_handover", "seeds": scale.seeds, "episodes": scale(50, 5)}
    common = untrained | {"points": 100, "set": paper}
    unregretted = common | {"regret": False}
    long = scale(500_000, 25_000)
    rules: dict[str, Keys] = {
        FIXED: {"policy": "fixed"},
        RSS: {"policy": "rss", "with": {"slice": "random"}},
        RSS_BEST: {"policy": "rss"},
        BW: {"policy": "bw"},
        SAW: {"policy": "saw"},
    }
    q = {"policy": "q_learning", "steps": long}
    early, myopic = q | {"steps": PAPER_STEPS}, q | {"with": {"gamma": 0.5}}
    lazy, optimum = {LAZY: {"policy": "lazy_saw"}}, {OPTIMUM: {"policy": "optimal"}}
    policies = {
        "Random": {"policy": "random"},
        **rules,
        **lazy,
        EARLY_Q: early,
        Q: q,
        MYOPIC_Q: myopic,
        OPTIMISTIC: q | {"policy": "optimistic_q"},
        HYSTERETIC: q | {"policy": "hysteretic_q"},
        DIFFERENCE: myopic | {"set": {"reward_mode": "difference"}},
        **optimum,
    }
    costs = {"handover_cost": scale([0, 2, 4, 6, 10], [0, 10])}
    assignment = {"Assignment": {"policy": "assignment"}}
    study: dict[str, Keys] = {
        "policies": common
        | {"variants": policies, "measure": f"{measures.__name__}:running_totals"},
        "cost": unregretted
        | {
            "variants": {**rules, Q: q, **optimum},
            "set": None,
            "vary": {"set": {name: [value] for name, value in paper.items()} | costs},
        },
        "high_cost": unregretted
        | {
            "variants": {FIXED: rules[FIXED], SAW: rules[SAW], Q: q, MYOPIC_Q: myopic},
            "set": paper | {"handover_cost": HIGH_COST},
        },
        "convergence": unregretted
        | {
            "policy": "q_learning",
            "steps": 0,
            "variants": {label: {"with": {"alpha": alpha}} for alpha, label in ALPHAS.items()},
            "measure": f"{measures.__name__}:{scale('long_training', 'short_training')}",
        },
        "joint": common
        | {
            "policy": ["q_learning", "joint_q"],
            "steps": scale([20_000, 50_000, 200_000], [2000, 20_000]),
            "set": paper | {"n_users": 3, "n_stations": 2},
            "measure": f"{measures.__name__}:table_size",
        },
    }
    if scale.quick:  # the other games would each have to be compiled
        return study
    a3 = {
        f"A3, {hysteresis} dB, {rounds} more round{'s' * (rounds != 1)}": {
            "policy": "a3",
            "with": {"hysteresis": hysteresis, "time_to_trigger": rounds},
        }
        for hysteresis, rounds in [(0, 0), (3, 0), (6, 0), (9, 0), (3, 1), (3, 2), (3, 4)]
    }
    return study | {
        "default": common | {"variants": policies | assignment, "set": {}},
        "large": untrained | {"variants": rules | lazy | assignment, "set": {"preset": "large"}},
        "city": untrained
        | {
            "variants": {FIXED: rules[FIXED], SAW: rules[SAW], **a3},
            "set": {"preset": "city"},
            "episodes": 5,
        },
    }


def training_steps(runs: Results, label: str) -> int:
    return runs.where(label=label).levels("train_steps")[0] or 0
