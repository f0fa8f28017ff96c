"""What a paper's reproduction consists of, and the tests that its verdicts rest on.

Every test is over seeds, at 95%. Pass arrays with one value a seed; two such arrays are paired.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from gtrl_agents.statistics import half_width, interval
from gtrl_experiments.results import Results

T = TypeVar("T")
UNTESTABLE = "cannot be tested from our copy"
#: Each of a study's sweeps, by name.
Data = Mapping[str, Results]


@dataclass(frozen=True)
class Scale:
    """A quick reproduction checks that everything runs. It has too little data to be cited."""

    quick: bool

    def __call__(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    @property
    def seeds(self) -> int:
        return self(20, 3)


@dataclass(frozen=True, kw_only=True)
class Claim:
    #: Where the paper makes it, such as "Fig. 3".
    source: str
    #: What the paper says.
    says: str
    #: What we measure, with figures formatted from the data.
    measured: str
    #: The test behind the verdict, in words.
    test: str
    #: Its outcome under `preset="paper"`. None if it hangs on something that our copy has lost.
    holds: bool | None
    #: Its outcome under other named conditions, each worded to follow "holds only".
    conditions: Mapping[str, bool] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        if self.holds is None:
            return UNTESTABLE
        if self.holds:
            return "holds"
        met = [condition for condition, passed in self.conditions.items() if passed]
        return f"holds only {', or '.join(met)}" if met else "does not hold"


class Reading(NamedTuple):
    """A point of the model that the verdicts rest on, and where we have it from."""

    what: str
    basis: Literal["from the text", "inferred from the paper's numbers", "our own choice"]


class Chart(NamedTuple):
    figure: Figure
    caption: str


@dataclass(frozen=True, kw_only=True)
class Study:
    title: str
    citation: str
    #: Each sweep's keys, as in a TOML file.
    sweeps: Callable[[Scale], Mapping[str, Mapping[str, Any]]]
    #: Only what the paper itself claims.
    claims: Callable[[Data], Sequence[Claim]]
    #: Three plain sentences on what holds, worded from the data.
    summary: Callable[[Data], str]
    readings: Sequence[Reading]
    #: Our own questions, such as whether a step of the method helps. They are not counted.
    ablations: Callable[[Data], Sequence[Claim]]
    #: By file name, without a suffix.
    figures: Callable[[Data], Mapping[str, Chart]]
    #: Markdown for the game's page: every policy against the optimum, and how it was measured.
    policy_table: Callable[[Data], str]


def exceeds(first: ArrayLike, second: ArrayLike = 0.0) -> bool:
    """The interval of the paired difference lies above zero. Either side may be a constant."""
    return interval(np.subtract(first, second)).low > 0


def matches(first: ArrayLike, second: ArrayLike, margin: float) -> bool:
    """The interval of the paired difference lies within ±`margin`."""
    _, low, high = interval(np.subtract(first, second))
    return -margin <= low and high <= margin


def show(samples: ArrayLike, digits: int = 0, *, signed: bool = False) -> str:
    """A mean with the half-width of its interval, such as "88 ± 3"."""
    mean = float(np.mean(np.asarray(samples, float)))
    return f"{mean:{'+' * signed}z,.{digits}f} ± {float(half_width(samples)):,.{digits}f}"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])
