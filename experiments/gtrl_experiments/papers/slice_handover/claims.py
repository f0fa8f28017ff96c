"""The paper's claims, each with its test."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.slice_handover.measures import PAPER_ALPHA, PAPER_STEPS
from gtrl_experiments.papers.slice_handover.sweeps import (
    BASELINES,
    BW,
    DIFFERENCE,
    FIXED,
    HYSTERETIC,
    LONG_Q,
    MYOPIC_Q,
    OPTIMUM,
    PAPER_Q,
    RSS,
    SAW,
    training_steps,
)
from gtrl_experiments.results import Results
from gtrl_experiments.study import Claim, Data, exceeds, matches, show

#: Two results count as equal when they lie within this share of one of them.
MARGIN = 0.02
#: The paper's learner stops handing over once Kc passes this.
THRESHOLD = 5


def claims(data: Data) -> list[Claim]:
    return [
        _best(data["policies"], data["settings"]),
        _fewest_handovers(data["policies"]),
        _becomes_fixed(data["cost"], data["high_cost"]),
        _cost_lowers_reward(data["cost"]),
        _cost_lowers_throughput(data["cost"]),
        _converges(data["convergence"]),
        _step_size(data["convergence"]),
        _joint_is_costlier(data["joint"]),
    ]


def _alike(first: Floats, second: Floats) -> bool:
    return matches(first, second, MARGIN * abs(second.mean()))


def _listed(runs: Results, metric: str, labels: Sequence[str], **match: float) -> str:
    digits = int(metric == "handovers")
    shown = [show(runs.values(metric, label=label, **match), digits) for label in labels]
    return "; ".join(f"{label} {value}" for label, value in zip(labels, shown, strict=True))


def _best(runs: Results, settings: Results) -> Claim:
    def wins(learner: Results, seeds: slice = slice(None)) -> bool:
        return all(
            exceeds(learner.values(metric)[seeds], runs.values(metric, label=rival)[seeds])
            for metric in ("return", "throughput")
            for rival in BASELINES
        )

    # The setting is chosen on half of the seeds and tested on the others.
    half = len(settings.levels("seed")) // 2
    gamma, unit = max(
        ((g, u) for g in settings.levels("gamma") for u in settings.levels("rate_unit")),
        key=lambda pair: settings.values("return", gamma=pair[0], rate_unit=pair[1])[:half].mean(),
    )
    tuned = settings.where(gamma=gamma, rate_unit=unit)
    long = training_steps(runs, LONG_Q)
    longer = {
        f"after {long:,} rounds": LONG_Q,
        f"after {long:,} rounds with γ = 0.5": MYOPIC_Q,
        f"after {long:,} rounds of hysteretic updates": HYSTERETIC,
    }
    return Claim(
        source="Figs. 2 and 3",
        says="Distributed Q earns more reward and throughput than Fixed, RSS, BW and SAW",
        measured=(
            f"Return: {_listed(runs, 'return', [PAPER_Q, *BASELINES, *longer.values()])}; "
            f"Q with γ = {gamma} and a rate unit of {unit}, the best of a grid, "
            f"{show(tuned.values('return')[half:])} on held-out seeds"
        ),
        test=f"After {PAPER_STEPS:,} rounds, Q exceeds all four in both",
        holds=wins(runs.where(label=PAPER_Q)),
        conditions={
            f"with γ = {gamma} and a rate unit of {unit}": wins(tuned, slice(half, None)),
            **{when: wins(runs.where(label=label)) for when, label in longer.items()},
        },
    )


def _fewest_handovers(runs: Results) -> Claim:
    def fewer(label: str, rivals: Sequence[str]) -> bool:
        own = runs.values("handovers", label=label)
        return all(exceeds(runs.values("handovers", label=rival), own) for rival in rivals)

    return Claim(
        source="Fig. 4",
        says="Only Fixed hands over less often than distributed Q",
        measured=f"Handovers: {_listed(runs, 'handovers', [PAPER_Q, RSS, BW, SAW, OPTIMUM])}",
        test="RSS, BW and SAW each exceed Q",
        holds=fewer(PAPER_Q, [RSS, BW, SAW]),
        conditions={
            "against BW and SAW": fewer(PAPER_Q, [BW, SAW]),
            "with difference rewards": fewer(DIFFERENCE, [RSS, BW, SAW]),
        },
    )


def _becomes_fixed(usual: Results, high: Results) -> Claim:
    sweeps = {cost: runs for runs in (usual, high) for cost in runs.levels("handover_cost")}

    def stays(label: str, cost: float) -> bool:
        runs = sweeps[cost].where(handover_cost=cost)
        as_fixed = _alike(runs.values("return", label=label), runs.values("return", label=FIXED))
        return as_fixed and exceeds(1, runs.values("handovers", label=label))

    def onset(label: str) -> str:
        costs = [cost for cost in sweeps if all(stays(label, c) for c in sweeps if c >= cost)]
        return f"from Kc = {costs[0]}" if costs else f"at no Kc up to {max(sweeps)}"

    past = [cost for cost in usual.levels("handover_cost") if cost > THRESHOLD]
    labels = [PAPER_Q, MYOPIC_Q, OPTIMUM]
    return Claim(
        source="Fig. 5",
        says=f"Once Kc exceeds {THRESHOLD}, distributed Q stops handing over and equals Fixed",
        measured=(
            f"At Kc = {past[0]}, return: "
            f"{_listed(usual, 'return', [*labels, FIXED], handover_cost=past[0])}. Handovers: "
            f"{_listed(usual, 'handovers', labels, handover_cost=past[0])}. The test is met by SAW "
            f"{onset(SAW)}, by the optimum {onset(OPTIMUM)}, and by Q {onset(PAPER_Q)}. "
            "The threshold scales with the capacities, which are our reconstruction"
        ),
        test=(
            f"At each Kc from {past[0]} to {past[-1]}, Q is within {MARGIN:.0%} of Fixed's return, "
            "with under one handover an episode"
        ),
        holds=all(stays(PAPER_Q, cost) for cost in past),
        conditions={
            "after long training with γ = 0.5": all(stays(MYOPIC_Q, cost) for cost in past),
            f"at Kc = {max(sweeps)}": stays(PAPER_Q, max(sweeps)),
        },
    )


def _ends(runs: Results, metric: str, label: str) -> tuple[Floats, Floats]:
    """A metric at the lowest and at the highest handover cost."""
    low, *_, high = runs.levels("handover_cost")
    first, last = (runs.values(metric, label=label, handover_cost=cost) for cost in (low, high))
    return first, last


def _changes(runs: Results, metric: str, labels: Sequence[str]) -> str:
    low, *_, high = runs.levels("handover_cost")
    changes = {label: -np.subtract(*_ends(runs, metric, label)) for label in labels}
    listed = "; ".join(f"{label} {show(change, signed=True)}" for label, change in changes.items())
    return f"Change in {metric} as Kc goes from {low} to {high}: {listed}"


def _cost_lowers_reward(runs: Results) -> Claim:
    falls = {label: np.subtract(*_ends(runs, "return", label)) for label in (PAPER_Q, RSS, SAW, BW)}
    steepest = all(exceeds(falls[BW], falls[label]) for label in (PAPER_Q, RSS, SAW))
    return Claim(
        source="Fig. 5",
        says="A dearer handover lowers the reward of those who hand over, and BW's most",
        measured=_changes(runs, "return", list(falls)),
        test="The return of each of the four falls, and BW's fall exceeds the others'",
        holds=steepest and all(map(exceeds, falls.values())),
        conditions={
            "with SAW left out": steepest and all(exceeds(falls[p]) for p in (PAPER_Q, RSS, BW))
        },
    )


def _cost_lowers_throughput(runs: Results) -> Claim:
    def falls(label: str) -> bool:
        return exceeds(*_ends(runs, "throughput", label))

    blind = all(_alike(*_ends(runs, "throughput", label)) for label in (FIXED, RSS, BW))
    return Claim(
        source="Fig. 6",
        says="A dearer handover lowers the throughput of Q and SAW, and leaves the others' alone",
        measured=_changes(runs, "throughput", [PAPER_Q, MYOPIC_Q, OPTIMUM, SAW, FIXED, RSS, BW]),
        test=f"Q's and SAW's throughputs fall; those of the other three stay within {MARGIN:.0%}",
        holds=blind and falls(PAPER_Q) and falls(SAW),
        conditions={
            "with SAW left out": blind and falls(PAPER_Q),
            "with SAW left out and Q trained long with γ = 0.5": blind and falls(MYOPIC_Q),
            "with SAW left out and the optimum in Q's place": blind and falls(OPTIMUM),
        },
    )


def _converges(runs: Results) -> Claim:
    def then_and_last(metric: str, alpha: float = PAPER_ALPHA) -> tuple[Floats, Floats]:
        steps, curves = runs.curve(metric, alpha=alpha)
        return curves[:, np.searchsorted(steps, PAPER_STEPS)], curves[:, -1]

    def settled(alpha: float) -> bool:
        return all(_alike(*then_and_last(m, alpha)) for m in ("greedy_return", "summed_values"))

    last = int(runs.curve("greedy_return", alpha=PAPER_ALPHA)[0][-1])
    early, late = then_and_last("greedy_return")
    share = np.divide(*then_and_last("summed_values"))
    others = [alpha for alpha in runs.levels("alpha") if alpha != PAPER_ALPHA]
    return Claim(
        source="Figs. 7 and 8",
        says=f"With α = {PAPER_ALPHA}, reward and Q converge in about {PAPER_STEPS:,} iterations",
        measured=(
            f"Greedy return {show(early)} then, and {show(late)} after {last:,}. The sum of all "
            f"states' values has reached {show(100 * share, 1)}% of its last figure"
        ),
        test=f"Both are within {MARGIN:.0%} of their figures after {last:,} rounds",
        holds=settled(PAPER_ALPHA),
        conditions={f"with α = {alpha}": settled(alpha) for alpha in others},
    )


def _step_size(runs: Results) -> Claim:
    def half_time(alpha: float) -> Floats:
        steps, curves = runs.curve("summed_values", alpha=alpha)
        return np.array([np.interp(c[-1] / 2, np.maximum.accumulate(c), steps) for c in curves])

    def deviations(metric: str) -> list[Floats]:
        return [runs.curve(metric, alpha=a)[1][:, -5:].std(axis=1, ddof=1) for a in alphas]

    def rising(samples: list[Floats]) -> bool:
        return all(exceeds(later, earlier) for earlier, later in pairwise(samples))

    def listed(samples: list[Floats], digits: int = 0) -> str:
        return ", ".join(show(each, digits) for each in samples)

    alphas = runs.levels("alpha")
    times = [half_time(alpha) / 1000 for alpha in alphas]
    returns = [runs.curve("greedy_return", alpha=alpha)[1][:, -1] for alpha in alphas]
    in_return, in_value = deviations("greedy_return"), deviations("q_0")
    faster = rising(times[::-1])
    return Claim(
        source="Fig. 7",
        says="A larger α converges sooner but fluctuates more",
        measured=(
            f"For α = {', '.join(map(str, alphas))}: summed values reach half their last figure "
            f"after {listed(times)} thousand rounds. Over the last five checks, the standard "
            f"deviation of the greedy return is {listed(in_return)}, and that of the plotted "
            f"Q(s, stay) {listed(in_value, 1)}. The last greedy return is {listed(returns)}"
        ),
        test="With each rise in α, that time falls and the return's deviation rises",
        holds=faster and rising(in_return),
        conditions={"for speed": faster},
    )


def _joint_is_costlier(runs: Results) -> Claim:
    steps = runs.levels("train_steps")[-1]
    (joint, distributed), (joint_size, distributed_size) = (
        [runs.values(metric, policy=name, train_steps=steps) for name in ("joint_q", "q_learning")]
        for metric in ("return", "table_size")
    )
    return Claim(
        source="§3.3",
        says="Joint Q-learning costs more than distributed Q",
        measured=(
            f"Small preset after {steps:,} rounds, joint against distributed: {show(joint_size)} "
            f"values in visited states against {show(distributed_size)}; return {show(joint)} "
            f"against {show(distributed)}"
        ),
        test="Joint Q keeps more values, and earns less after equal training",
        holds=exceeds(joint_size, distributed_size) and exceeds(distributed, joint),
        conditions={"for memory": exceeds(joint_size, distributed_size)},
    )
