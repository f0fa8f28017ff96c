"""The runs behind the paper's two figures, its theorems and our ablations."""

from typing import Any

from gtrl_agents.learners.crowdsensing import READINGS
from gtrl_experiments.papers.crowdsensing import measures
from gtrl_experiments.study import Scale

SERVERS = ["optimal", "best_linear", "linear_price", "spa", "bisection", "fixed", "random"]


def sweeps(scale: Scale) -> dict[str, dict[str, Any]]:
    large = {"preset": "large", "max_cycles": scale(1000, 400)}
    many = scale(200, 5)

    def measured(measure: str, seeds: int, policy: str, **keys: Any) -> dict[str, Any]:
        common = {
            "game": "crowdsensing",
            "episodes": 0,
            "measure": f"{measures.__name__}:{measure}",
        }
        return {**common, "seeds": seeds, "policy": policy, **keys}

    def sliding(measure: str, **keys: Any) -> dict[str, Any]:
        return measured(measure, scale(40, 3), "spa", **keys)

    def theory(measure: str, seeds: int, **keys: Any) -> dict[str, Any]:
        return measured(measure, seeds, "linear_price", **keys)

    servers: dict[str, Any] = {name: {"policy": name} for name in SERVERS}
    servers["q_learning, slide mode"] = {
        "policy": "q_learning",
        "set": {"price_mode": "slide"},
        "steps": scale(1_000_000, 2000),
    }
    return {
        "spa": sliding(
            "ending",
            set=large,
            variants={
                "uniform": {},
                "gaussian": {"set": {"cost_distribution": "gaussian"}},
                "tempted": {
                    "set": {"fake_gain": 1.5},
                    "measure": f"{measures.__name__}:convergence",
                },
                "bisection": {"policy": "bisection"},
            },
        ),
        "polls": sliding(
            "convergence",
            set={"sample_fraction": 0.1, "max_cycles": large["max_cycles"]},
            vary={"set": {"n_users": scale([20, 50, 100, 300, 1000], [20, 100])}},
        ),
        "readings": sliding("convergence", set=large, vary={"with": {"reading": READINGS}}),
        "drift": sliding(
            "convergence",
            set={"cost_redraw": 0.002, "max_cycles": scale(3000, 400)},
            vary={"with": {"forgetting": [1.0, 0.5]}},
        ),
        "lemma_2": theory("lemma_2", many, set={"n_users": 1, "target": 0}),
        "theorem_2": theory(
            "theorem_2",
            many,
            variants={
                "small": {"set": {"preset": "small"}},
                "default": {},
                "large": {"set": {"preset": "large"}, "seeds": scale.seeds},
            },
        ),
        "pool_sizes": theory(
            "theorem_2",
            scale(40, 3),
            vary={"set": {"n_users": scale([5, 10, 20, 50, 100, 300, 1000], [5, 20])}},
        ),
        "faking": theory(
            "faking",
            scale.seeds,
            set={"n_users": 1000, "n_levels": scale(3, 2)},
            vary={"set": {"fake_damage": [0, 1]}},
        ),
        "policies": {
            "game": "crowdsensing",
            "seeds": scale.seeds,
            "episodes": scale(10, 1),
            "variants": servers,
        },
    }
