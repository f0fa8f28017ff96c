"""The runs behind the paper's seven figures, our ablations, and two older results."""

from typing import Any

from gtrl_experiments.study import Scale

ES, BS, MS, EDGES = "ES", "BS", "MS", "MS on edges"
TIES, NO_TOSS = "ES, C ties", "ES, C ties, no toss"
D_TIES, SHARED, OPTIMISTIC = "ES, D ties", "ES, shared table", "ES, C ties, optimistic"
BEST, PROPORTIONAL, FERMI = "Imitate best", "Imitate proportionally", "Imitate by Fermi"

_COOPERATIVE = {"tie_break": "cooperate"}
METHODS: dict[str, dict[str, Any]] = {
    ES: {"policy": "sarsa"},
    BS: {"policy": "sarsa_boltzmann"},
    MS: {"policy": "sarsa_max_plus"},
    EDGES: {"policy": "sarsa_max_plus_edges"},
    TIES: {"policy": "sarsa", "with": _COOPERATIVE},
    NO_TOSS: {"policy": "sarsa", "with": {**_COOPERATIVE, "random_start": False}},
    D_TIES: {"policy": "sarsa", "with": {"tie_break": "defect"}},
    SHARED: {"policy": "sarsa", "with": {"shared_table": True}},
    # 5.5 is about the most that a node can expect: √b / (1 − γ).
    OPTIMISTIC: {"policy": "sarsa", "with": {**_COOPERATIVE, "initial_q": 5.5}},
    BEST: {"policy": "imitate_best"},
    PROPORTIONAL: {"policy": "imitate_proportional"},
    FERMI: {"policy": "imitate_fermi"},
}
LEARNERS = ES, BS, MS
NETWORKS = ["ba", "er", "lattice", "ws"]
_LONERS = ["sarsa", "conditional", "imitate_best", "always_cooperate", "always_defect", "random"]
_EVERYONE = [
    *("sarsa", "sarsa_boltzmann", "sarsa_max_plus", "sarsa_max_plus_edges", "sarsa_lambda"),
    *("q_learning", "imitate_best", "imitate_proportional", "imitate_fermi", "conditional"),
    *("always_cooperate", "always_defect", "random"),
]


def sweeps(scale: Scale) -> dict[str, dict[str, Any]]:
    common = {"game": "network_dilemma", "control": "node", "seeds": scale.seeds}
    n_nodes = scale(400, 36)

    def sweep(*labels: str, rounds: int = 1100, last: int = 100, **keys: Any) -> dict[str, Any]:
        """One episode, scored on its `last` rounds."""
        return {
            **common,
            "variants": {label: METHODS[label] for label in labels},
            "steps": rounds,
            "burn_in": rounds - last,
            "points": 1,
            "episodes": 0,
            **keys,
            "set": {"n_nodes": n_nodes, "max_cycles": rounds, **keys.get("set", {})},
        }

    def on_networks(*labels: str, **keys: Any) -> dict[str, Any]:
        return sweep(*labels, vary={"set": {"network": NETWORKS}}, **keys)

    def learning(parameter: str, levels: list[float]) -> dict[str, Any]:
        vary = {"with": {parameter: scale(levels, levels[::2])}, "set": {"b": few_b}}
        return sweep(*LEARNERS, TIES, NO_TOSS, vary=vary)

    few_b = scale([1.0, 1.2, 1.6, 2.0], [1.2, 2.0])
    many_b = scale([1.0, 1.05, 1.1, 1.2, 1.4, 1.6, 1.8, 2.0], [1.0, 1.05, 1.2, 2.0])
    thetas = scale([0.1, 0.3, 0.5, 0.75, 1.0], [0.1, 0.5, 1.0])
    readings = *LEARNERS, TIES, NO_TOSS, BEST, PROPORTIONAL
    states = scale(["none", "own", "c", "both"], ["own", "both"])
    lattice = {"network": "moore", "n_nodes": scale(10_000, 900), "initial_cooperation": 0.9}
    scored = {**common, "episodes": 2, "points": 1, "set": {"max_cycles": scale(1100, 100)}}
    return {
        "exploration": sweep(*readings, points=110, vary={"with": {"epsilon": [0.04, 0.8]}}),
        "networks": on_networks(*readings, points=55),
        "networks_tempted": on_networks(*LEARNERS, BEST, set={"b": 1.9}),
        "temptation": sweep(*readings, FERMI, vary={"set": {"b": many_b}}),
        "alpha": learning("alpha", [0.1, 0.4, 0.8]),
        "gamma": learning("gamma", [0.2, 0.4, 0.8]),
        "theta": sweep(*LEARNERS, TIES, vary={"set": {"b": few_b, "theta": thetas}}),
        "states": sweep(ES, TIES, NO_TOSS, OPTIMISTIC, vary={"with": {"state": states}}),
        "sharing": sweep(ES, SHARED, vary={"set": {"n_nodes": scale([100, 400, 1600], [16, 100])}}),
        "edges": sweep(MS, EDGES, vary={"set": {"b": few_b}}),
        "long_run": sweep(ES, TIES, NO_TOSS, D_TIES, rounds=scale(20_000, 2000), points=200),
        "nowak_may": sweep(
            BEST,
            rounds=400,
            last=200,
            points=100,
            set=lattice,
            vary={"set": {"b": [1.79, 1.9], "self_interaction": [True, False]}},
        ),
        "santos_pacheco": sweep(
            PROPORTIONAL,
            rounds=scale(5000, 1100),
            last=1000,
            set={"n_nodes": scale(1000, 100)},
            vary={"set": {"network": ["ba", "ring"], "b": [1.2, 1.5, 1.9]}},
        ),
        "policies": {**scored, "policy": _EVERYONE},
        "policies_alone": {**scored, "policy": _LONERS, "control": "node_0"},
    }
