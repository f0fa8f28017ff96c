"""The runs behind the paper's two figures, its theorems and our ablations."""

from collections.abc import Sequence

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


def _runs(measure: str, seeds: int, policy: str) -> Keys:
    keys: Keys = {"game": "crowdsensing", "episodes": 0, "seeds": seeds, "policy": policy}
    return keys | _measure(measure)


def _paper(measure: str, seeds: int, policy: str, **parameters: object) -> Keys:
    return _runs(measure, seeds, policy) | {"set": {"preset": "paper", **parameters}}


def _grid(measure: str, seeds: int, policy: str, **levels: Sequence[object]) -> Keys:
    """The paper's preset, at every combination of these parameters' levels."""
    return _runs(measure, seeds, policy) | {"vary": {"set": {"preset": ["paper"], **levels}}}


def sweeps(scale: Scale) -> dict[str, Keys]:
    some, many = scale(40, 3), scale(100, 3)
    servers: dict[str, Keys] = {name: {"policy": name} for name in SERVERS}
    if scale.quick:
        del servers["bayes"]  # which is slow to compile
    servers["q_learning, slide mode"] = {
        "policy": "q_learning",
        "set": {"price_mode": "slide"},
        "steps": scale(1_000_000, 2000),
    }
    costs = {
        "uniform": _measure("thrift"),
        "gaussian": {"set": {"cost_distribution": "gaussian"}},
        "tempted": {"set": {"fake_gain": 1.5}},
    }
    readings = {name: {"with": {"reading": name}} for name in READINGS}
    changes = {name: _measure(name) for name in CHANGES}
    repeated = {"with": {"schedule": "repeated"}}
    short, long = 1200, scale(8000, 1200)
    polls, sizes = [1, 3, 10, 30, 100], scale([5, 20, 100, 300, 1000], [20, 1000])
    return {
        "spa": _paper("settling", many, "spa", max_cycles=short) | {"variants": costs},
        "polls": _grid("settling", some, "spa", max_cycles=[short], poll_size=polls) | repeated,
        "readings": _paper("settling", some, "spa", max_cycles=short) | {"variants": readings},
        "changes": _grid("users_leave", some, "spa", max_cycles=[long], poll_size=[1, 100])
        | {"variants": changes, **repeated},
        "lemma_2": _paper("lemma_2", scale(200, 5), "linear_price", n_users=1),
        "theorem_2": _grid("theorem_2", some, "linear_price", n_users=sizes),
        "faking": _paper("faking", scale.seeds, "linear_price", n_users=50, n_levels=scale(3, 2)),
        "policies": {
            "game": "crowdsensing",
            "seeds": scale.seeds,
            "episodes": scale(10, 1),
            "variants": servers,
        },
    }
