"""The runs behind the paper's seven figures, our ablations, and two older results."""

from typing import Any

from gtrl_experiments.study import Scale

ES, BS, MS, EXPLORING = "ES", "BS", "MS", "MS with ε"
TIES, NO_TOSS, D_TIES = "ES, C ties", "ES, C ties, no toss", "ES, D ties"
EDGES, SHARED, OPTIMISTIC = "MS on edges", "ES, shared table", "ES, C ties, optimistic"
IMITATION, BEST, PROPORTIONAL = "Imitation", "Imitation, self included", "Proportional imitation"

_COOPERATIVE = {"tie_break": "cooperate"}
METHODS: dict[str, dict[str, Any]] = {
    ES: {"policy": "sarsa"},
    BS: {"policy": "sarsa_boltzmann"},
    MS: {"policy": "sarsa_max_plus", "with": {"epsilon": 0.0}},
    EXPLORING: {"policy": "sarsa_max_plus"},
    EDGES: {"policy": "sarsa_max_plus_edges"},
    TIES: {"policy": "sarsa", "with": _COOPERATIVE},
    NO_TOSS: {"policy": "sarsa", "with": {**_COOPERATIVE, "random_start": False}},
    D_TIES: {"policy": "sarsa", "with": {"tie_break": "defect"}},
    SHARED: {"policy": "sarsa", "with": {"shared_table": True}},
    # 5.5 is about the most that a node can expect: √b / (1 − γ).
    OPTIMISTIC: {"policy": "sarsa", "with": {**_COOPERATIVE, "initial_q": 5.5}},
    IMITATION: {"policy": "imitate_best", "with": {"include_self": False}},
    BEST: {"policy": "imitate_best"},
    PROPORTIONAL: {"policy": "imitate_proportional"},
}
LEARNERS = ES, BS, MS
NETWORKS = ["ba", "er", "rg", "ws"]
#: The share of ER's edges that move in a round. The paper gives no value.
TURNOVER = 0.01
_LONERS = ["sarsa", "conditional", "imitate_best", "always_cooperate", "always_defect", "random"]
_EVERYONE = [
    *("sarsa", "sarsa_boltzmann", "sarsa_max_plus", "sarsa_max_plus_edges", "sarsa_lambda"),
    *("q_learning", "imitate_best", "imitate_proportional", "imitate_fermi", "death_birth"),
    *("birth_death", "conditional", "always_cooperate", "always_defect", "random"),
]


def sweeps(scale: Scale) -> dict[str, dict[str, Any]]:
    common = {"game": "network_dilemma", "control": "node", "seeds": scale.seeds}
    paper = {"preset": "paper", **scale({}, {"n_nodes": 36})}

    def sweep(*labels: str, rounds: int = 1100, last: int = 100, **keys: Any) -> dict[str, Any]:
        """One episode on a new graph for each seed, scored on its `last` rounds."""
        return {
            **common,
            "variants": {label: METHODS[label] for label in labels},
            "steps": rounds,
            "burn_in": rounds - last,
            "points": 1,
            "episodes": 0,
            "seeded": "graph_seed",
            **keys,
            "set": {**paper, "max_cycles": rounds, **keys.get("set", {})},
        }

    def on(network: str, *labels: str, b: float = 1.2) -> dict[str, Any]:
        # A quick run keeps ER's edges still, as moving ones would compile every policy again.
        moving = scale({"edge_turnover": TURNOVER}, {}) if network == "er" else {}
        return sweep(*labels, points=55, set={"network": network, "b": b, **moving})

    def learning(parameter: str, levels: list[float]) -> dict[str, Any]:
        vary = {"with": {parameter: scale(levels, levels[::2])}, "set": {"b": few_b}}
        return sweep(*LEARNERS, TIES, vary=vary)

    def santos_pacheco(network: str, **keys: Any) -> dict[str, Any]:
        graph = {"network": network, "n_nodes": scale(1000, 100), "mean_degree": 4}
        vary = {"set": {"b": [1.2, 1.5, 1.9]}}
        rounds = scale(5000, 1100)
        return sweep(PROPORTIONAL, rounds=rounds, last=1000, set=graph, vary=vary, **keys)

    few_b = scale([1.0, 1.2, 1.6, 2.0], [1.2, 2.0])
    many_b = scale([1.0, 1.05, 1.1, 1.15, 1.2, 1.5, 1.7, 1.9, 2.0], [1.0, 1.1, 1.2, 1.5, 1.9, 2.0])
    thetas = scale([0.1, 0.3, 0.5, 0.75, 1.0], [0.1, 0.5, 1.0])
    readings = *LEARNERS, EXPLORING, TIES, NO_TOSS, IMITATION
    states = scale(["none", "own", "c", "both"], ["own", "both"])
    thresholds = {"mean_degree": scale([4, 6, 8, 10], [4, 8]), "b": [1.1, 1.15]}
    lattice = {"network": "moore", "n_nodes": scale(10_000, 900), "initial_cooperation": 0.9}
    scored = {**common, "episodes": 2, "points": 1, "set": {"max_cycles": scale(1100, 100)}}
    return {
        **{network: on(network, *readings) for network in NETWORKS},
        **{f"{name}_tempted": on(name, *LEARNERS, IMITATION, b=1.9) for name in NETWORKS},
        "exploration": sweep(
            ES,
            EXPLORING,
            points=55,
        )
        | {"with": {"epsilon": 0.8}},
        "temptation": sweep(*LEARNERS, TIES, IMITATION, BEST, vary={"set": {"b": many_b}}),
        "degrees": sweep(IMITATION, vary={"set": thresholds}),
        "alpha": learning("alpha", [0.1, 0.4, 0.8]),
        "gamma": learning("gamma", [0.2, 0.4, 0.8]),
        "theta": sweep(*LEARNERS, vary={"set": {"b": few_b, "theta": thetas}}),
        "states": sweep(ES, TIES, NO_TOSS, OPTIMISTIC, vary={"with": {"state": states}}),
        "sharing": sweep(ES, SHARED, vary={"set": {"n_nodes": scale([100, 400, 1600], [16, 100])}}),
        "edges": sweep(ES, EDGES, vary={"set": {"b": few_b}}),
        "long_run": sweep(ES, TIES, NO_TOSS, D_TIES, rounds=scale(20_000, 2000), points=200),
        "nowak_may": sweep(
            BEST,
            rounds=400,
            last=200,
            points=100,
            seeded=None,
            set=lattice,
            vary={"set": {"b": [1.79, 1.9], "self_interaction": [True, False]}},
        ),
        "santos_pacheco_ba": santos_pacheco("ba"),
        "santos_pacheco_ring": santos_pacheco("ring", seeded=None),
        "policies": {**scored, "policy": scale(_EVERYONE, _LONERS)},
        "policies_alone": {**scored, "policy": _LONERS, "control": "node_0"},
    }
