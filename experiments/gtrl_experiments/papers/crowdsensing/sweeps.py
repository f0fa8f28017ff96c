"""The runs behind the paper's two figures, its theorems and our ablations."""

from gtrl_agents.learners.crowdsensing import READINGS
from gtrl_experiments.papers.crowdsensing import measures
from gtrl_experiments.study import Scale

SERVERS = ["optimal", "bayes", "best_linear", "linear_price", "spa", "bisection", "fixed", "random"]
#: How the pool may change in mid-episode, by the name of its measure.
CHANGES = {
    "users_leave": "a quarter of the users leave",
    "users_join": "a missing quarter joins",
    "costs_double": "costs double",
}

Keys = dict[str, object]


def _measure(name: str) -> Keys:
    return {"measure": f"{measures.__name__}:{name}"}


def _paper(measure: str, seeds: int, policy: str, **parameters: object) -> Keys:
    keys = {"game": "crowdsensing", "episodes": 0, "seeds": seeds, "policy": policy}
    return keys | _measure(measure) | {"set": {"preset": "paper", **parameters}}


def sweeps(scale: Scale) -> dict[str, Keys]:
    some, many = scale(40, 3), scale(100, 3)

    def sliding(seeds: int) -> Keys:
        return _paper("settling", seeds, "spa", max_cycles=1200)

    servers: dict[str, Keys] = {name: {"policy": name} for name in SERVERS}
    if scale.quick:
        del servers["bayes"]  # which is slow to compile
    servers["q_learning, slide mode"] = {
        "policy": "q_learning",
        "set": {"price_mode": "slide"},
        "steps": scale(1_000_000, 2000),
    }
    repeated = {"with": {"schedule": "repeated"}}
    return {
        "spa": sliding(many)
        | {
            "variants": {
                "uniform": _measure("thrift"),
                "gaussian": {"set": {"cost_distribution": "gaussian"}},
                "tempted": {"set": {"fake_gain": 1.5}},
            }
        },
        "polls": sliding(some) | repeated | {"vary": {"set": {"poll_size": [1, 3, 10, 30, 100]}}},
        "readings": sliding(scale.seeds) | {"vary": {"with": {"reading": READINGS}}},
        "changes": _paper("users_leave", scale.seeds, "spa", max_cycles=scale(8000, 1200))
        | repeated
        | {
            "variants": {name: _measure(name) for name in CHANGES},
            "vary": {"set": {"poll_size": [1, 100]}},
        },
        "lemma_2": _paper("lemma_2", scale(200, 5), "linear_price", n_users=1),
        "theorem_2": _paper("theorem_2", some, "linear_price")
        | {"vary": {"set": {"n_users": scale([5, 20, 100, 300, 1000], [20, 1000])}}},
        "faking": _paper("faking", scale.seeds, "linear_price", n_users=50, n_levels=scale(3, 2)),
        "policies": {
            "game": "crowdsensing",
            "seeds": scale.seeds,
            "episodes": scale(10, 1),
            "variants": servers,
        },
    }
