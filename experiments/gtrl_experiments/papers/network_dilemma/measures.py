"""How the study reads and words its results."""

from collections.abc import Callable, Iterable

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.network_dilemma.sweeps import ES, EXPLORING
from gtrl_experiments.results import Results
from gtrl_experiments.study import Data, show

WITH_EPSILON = "if MS has an ε"


def level(results: Results, label: str, **match: object) -> Floats:
    """Cooperation, one value a seed. MS with ε acts exactly as ES, so few sweeps run it."""
    if label == EXPLORING and label not in results.levels("label"):
        label = ES
    return results.values("train_cooperation", label=label, **match)


def at_high_epsilon(data: Data, label: str) -> Results:
    """The runs at ε = 0.8, which for a method with no ε are those at 0.04."""
    high = data["exploration"]
    return (high if label in high.levels("label") else data["rg"]).where(label=label)


def listed(
    labels: Iterable[str], values: Callable[[str], Floats], digits: int = 3, *, signed: bool = False
) -> str:
    return "; ".join(f"{label} {show(values(label), digits, signed=signed)}" for label in labels)
