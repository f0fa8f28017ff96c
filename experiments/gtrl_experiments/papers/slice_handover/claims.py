"""The paper's claims, each with its test."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.slice_handover.measures import PAPER_ALPHA, PAPER_STEPS
from gtrl_experiments.papers.slice_handover.sweeps import (
    ALPHAS,
    BASELINES,
    BW,
    FIXED,
    HIGH_COST,
    MYOPIC_Q,
    OPTIMISTIC,
    OPTIMUM,
    RSS,
    RSS_BEST,
    SAW,
    Q,
    training_steps,
)
from gtrl_experiments.results import Results
from gtrl_experiments.study import Claim, Data, exceeds, matches, show

#: Two results count as equal when they lie within this share of one of them.
MARGIN = 0.02
#: The paper's learner stops handing over once Kc passes this.
THRESHOLD = 5
#: Other readings of what our copy has lost, and the learner that follows each.
READINGS = {"with γ = 0.5": MYOPIC_Q, "with optimistic updates": OPTIMISTIC}


def claims(data: Data) -> list[Claim]:
    return [
        _best(data),
        _fewest_handovers(data["policies"]),
        _greed_hands_over(data["policies"]),
        _cost_lowers_reward(data["cost"]),
        _becomes_fixed(data["high_cost"]),
        _threshold(data["cost"]),
        _saw_settles(data["high_cost"]),
        _cost_lowers_throughput(data["cost"]),
        _converges(data["convergence"]),
        _step_size(data["convergence"]),
        _joint_is_larger(data["joint"]),
    ]


def _alike(first: Floats, second: Floats) -> bool:
    return matches(first, second, MARGIN * abs(second.mean()))


def listed(runs: Results, metric: str, labels: Sequence[str]) -> str:
    digits = int(metric == "handovers")
    shown = [f"{label} {show(runs.values(metric, label=label), digits)}" for label in labels]
    return f"{metric.capitalize()}: {'; '.join(shown)}"


def above(runs: Results, metric: str, higher: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether each of the first policies exceeds each of the second."""
    values = {label: runs.values(metric, label=label) for label in (*higher, *lower)}
    return all(exceeds(values[high], values[low]) for high in higher for low in lower)


def _best(data: Data) -> Claim:
    def wins(runs: Results, label: str) -> bool:
        return all(above(runs, metric, [label], BASELINES) for metric in ("return", "throughput"))

    runs = data["policies"]
    conditions = {when: wins(runs, label) for when, label in READINGS.items()}
    if "default" in data:
        conditions["in the default game, if RSS takes any slice"] = wins(data["default"], Q)
    return Claim(
        source="Figs. 2 and 3",
        says="Distributed Q earns more reward and throughput than Fixed, RSS, BW and SAW",
        measured=listed(runs, "return", [Q, FIXED, RSS, RSS_BEST, BW, SAW]),
        test=(
            f"After {training_steps(runs, Q):,} rounds, Q exceeds all four in both, where RSS "
            "takes any slice. The default game has background flows, and neither turnover nor a "
            "shared core"
        ),
        holds=wins(runs, Q),
        conditions=conditions,
    )


def _fewest_handovers(runs: Results) -> Claim:
    def fewest(label: str) -> bool:
        return above(runs, "handovers", [RSS, BW, SAW], [label])

    return Claim(
        source="Fig. 4",
        says="Only Fixed hands over less often than distributed Q",
        measured=listed(runs, "handovers", [Q, RSS, BW, SAW, OPTIMUM]),
        test="RSS, BW and SAW each exceed Q",
        holds=fewest(Q),
        conditions={when: fewest(label) for when, label in READINGS.items()},
    )


def _greed_hands_over(runs: Results) -> Claim:
    return Claim(
        source="Fig. 4",
        says="RSS hands over seldom, and BW and SAW often",
        measured=listed(runs, "handovers", [RSS, RSS_BEST, BW, SAW]),
        test="BW and SAW each exceed both readings of RSS",
        holds=above(runs, "handovers", [BW, SAW], [RSS, RSS_BEST]),
    )


def _stays(runs: Results, label: str) -> bool:
    as_fixed = _alike(runs.values("return", label=label), runs.values("return", label=FIXED))
    return as_fixed and exceeds(1, runs.values("handovers", label=label))


def _becomes_fixed(runs: Results) -> Claim:
    return Claim(
        source="Fig. 5",
        says="When handovers are dear enough, distributed Q stops making them and equals Fixed",
        measured=(
            f"At Kc = {HIGH_COST}. {listed(runs, 'return', [Q, FIXED])}. "
            f"{listed(runs, 'handovers', [Q])}"
        ),
        test=f"Q is within {MARGIN:.0%} of Fixed's return, with under one handover an episode",
        holds=_stays(runs, Q),
        conditions={"with γ = 0.5": _stays(runs, MYOPIC_Q)},
    )


def _threshold(runs: Results) -> Claim:
    cost = min(cost for cost in runs.levels("handover_cost") if cost > THRESHOLD)
    past = runs.where(handover_cost=cost)
    return Claim(
        source="Fig. 5",
        says=f"That happens once Kc exceeds {THRESHOLD}",
        measured=f"At Kc = {cost}. {listed(past, 'handovers', [Q, SAW, OPTIMUM])}",
        test="None: the threshold scales with the capacities, which were in the lost Table 1",
        holds=None,
    )


def _saw_settles(runs: Results) -> Claim:
    return Claim(
        source="Fig. 5",
        says="SAW too seldom makes a dear handover, so its reward levels off",
        measured=(
            f"At Kc = {HIGH_COST}. {listed(runs, 'return', [SAW, FIXED])}. "
            f"{listed(runs, 'handovers', [SAW])}"
        ),
        test=f"SAW is within {MARGIN:.0%} of Fixed's return, with under one handover an episode",
        holds=_stays(runs, SAW),
    )


def _ends(runs: Results, metric: str, label: str) -> tuple[Floats, Floats]:
    """A metric at the lowest and at the highest handover cost."""
    low, *_, high = runs.levels("handover_cost")
    first, last = (runs.values(metric, label=label, handover_cost=cost) for cost in (low, high))
    return first, last


def _changes(runs: Results, metric: str, labels: Sequence[str]) -> str:
    low, *_, high = runs.levels("handover_cost")
    changes = {label: -np.subtract(*_ends(runs, metric, label)) for label in labels}
    shown = "; ".join(f"{label} {show(change, signed=True)}" for label, change in changes.items())
    return f"From Kc = {low} to {high}: {shown}"


def _cost_lowers_reward(runs: Results) -> Claim:
    falls = {label: np.subtract(*_ends(runs, "return", label)) for label in (Q, RSS, SAW, BW)}
    steepest = all(exceeds(falls[BW], falls[label]) for label in (Q, RSS, SAW))
    return Claim(
        source="Fig. 5",
        says="A dearer handover lowers the reward of those who hand over, and BW's most",
        measured=_changes(runs, "return", list(falls)),
        test="The return of each of the four falls, and BW's fall exceeds the others'",
        holds=steepest and all(map(exceeds, falls.values())),
        conditions={"with SAW left out": steepest and all(exceeds(falls[p]) for p in (Q, RSS, BW))},
    )


def _cost_lowers_throughput(runs: Results) -> Claim:
    def falls(label: str) -> bool:
        return exceeds(*_ends(runs, "throughput", label))

    blind = all(_alike(*_ends(runs, "throughput", label)) for label in (FIXED, RSS, BW))
    return Claim(
        source="Fig. 6",
        says="A dearer handover lowers the throughput of Q and SAW, and leaves the others' alone",
        measured=_changes(runs, "throughput", [Q, SAW, BW, OPTIMUM]),
        test=f"Q's and SAW's throughputs fall; those of the other three stay within {MARGIN:.0%}",
        holds=blind and falls(Q) and falls(SAW),
        conditions={
            "with SAW left out": blind and falls(Q),
            "with Q left out": blind and falls(SAW),
        },
    )


def _converges(runs: Results) -> Claim:
    steps, returns = runs.curve("greedy_return", label=ALPHAS[PAPER_ALPHA])
    then = np.searchsorted(steps, PAPER_STEPS)
    return Claim(
        source="Figs. 7 and 8",
        says=f"With α = {PAPER_ALPHA}, reward and Q converge in about {PAPER_STEPS:,} iterations",
        measured=(
            f"Greedy return {show(returns[:, then])} then, and {show(returns[:, -1])} after "
            f"{steps[-1]:,.0f}"
        ),
        test="None: the time depends on the number of states, and so on the lost Table 1",
        holds=None,
    )


def _step_size(runs: Results) -> Claim:
    def half_time(label: str) -> Floats:
        steps, curves = runs.curve("summed_values", label=label)
        return np.array([np.interp(c[-1] / 2, np.maximum.accumulate(c), steps) for c in curves])

    def rising(samples: list[Floats]) -> bool:
        return all(exceeds(later, earlier) for earlier, later in pairwise(samples))

    times = [half_time(label) / 1000 for label in ALPHAS.values()]
    returns = [runs.curve("greedy_return", label=label)[1] for label in ALPHAS.values()]
    spreads = [each[:, -5:].std(axis=1, ddof=1) for each in returns]
    faster = rising(times[::-1])
    return Claim(
        source="Fig. 7",
        says="A larger α converges sooner but fluctuates more",
        measured=(
            f"α = {', '.join(map(str, ALPHAS))}: half way after {', '.join(map(show, times))} "
            f"thousand rounds; spread {', '.join(map(show, spreads))}"
        ),
        test=(
            "With each rise in α, the summed values reach half their last figure sooner, and the "
            "greedy return's standard deviation over the last five checks rises"
        ),
        holds=faster and rising(spreads),
        conditions={"for speed": faster},
    )


def joint_and_distributed(runs: Results, metric: str) -> tuple[Floats, Floats]:
    """A metric of both learners after the longest training."""
    last = runs.where(train_steps=runs.levels("train_steps")[-1])
    return last.values(metric, policy="joint_q"), last.values(metric, policy="q_learning")


def _joint_is_larger(runs: Results) -> Claim:
    joint, distributed = joint_and_distributed(runs, "table_size")
    return Claim(
        source="§3.3",
        says="Joint Q-learning needs larger tables than distributed Q",
        measured=f"Values in visited states: {show(joint)} against {show(distributed)}",
        test="With two stations and three slots, joint Q keeps more values",
        holds=exceeds(joint, distributed),
    )
