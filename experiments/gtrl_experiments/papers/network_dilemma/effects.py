"""The claims of the paper's Figs. 3 to 6, on what b, α, γ and θ do, each with its test."""

from collections.abc import Callable

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.network_dilemma.measures import WITH_EPSILON, level, listed
from gtrl_experiments.papers.network_dilemma.sweeps import (
    BS,
    ES,
    EXPLORING,
    IMITATION,
    LEARNERS,
    MS,
    TIES,
)
from gtrl_experiments.results import Results
from gtrl_experiments.study import Claim, Data, exceeds, matches, show

BEST_B = {ES: 1.2, BS: 1.5, MS: 1.9}


def _over(runs: Results, label: str, name: str) -> Floats:
    """Cooperation as `(levels of the parameter, seeds)`."""
    return np.array([level(runs, label, **{name: value}) for value in runs.levels(name)])


def _swing(runs: Results, label: str, name: str) -> Floats:
    """From the parameter's level with the least mean cooperation to that with the most."""
    levels = _over(runs, label, name)
    means = levels.mean(axis=1)
    return np.asarray(levels[means.argmax()] - levels[means.argmin()])


def _for_each(source: str, says: str, measured: str, test: str, ok: Callable[[str], bool]) -> Claim:
    """A claim about all three learners."""
    passed = [label for label in LEARNERS if ok(label)]
    conditions = {f"for {' and '.join(passed)}": bool(passed)}
    if ok(ES) and ok(BS) and ok(EXPLORING):
        conditions = {WITH_EPSILON: True}
    elif not ok(ES):
        conditions["for ES with C ties"] = ok(TIES)
    return Claim(
        source=source,
        says=says,
        measured=measured,
        test=f"{test}, for ES, BS and MS.",
        holds=len(passed) == len(LEARNERS),
        conditions=conditions,
    )


def _rise(source: str, says: str, runs: Results, name: str, start: float, end: float) -> Claim:
    def gain(label: str) -> Floats:
        return level(runs, label, **{name: end}) - level(runs, label, **{name: start})

    measured = f"From {start:g} to {end:g}: {listed(LEARNERS, gain, 4, signed=True)}"
    test = "The change is positive"
    return _for_each(source, says, measured, test, lambda label: exceeds(gain(label)))


def _swings_most(source: str, says: str, runs: Results, name: str, most: str) -> Claim:
    def swing(label: str) -> Floats:
        return _swing(runs, label, name)

    return Claim(
        source=source,
        says=says,
        measured=f"Range: {listed(LEARNERS, swing)}",
        test=f"The range of {most} exceeds those of the other two. MS with ε has that of ES.",
        holds=all(exceeds(swing(most), swing(other)) for other in LEARNERS if other != most),
    )


def _collapse(runs: Results) -> Claim:
    beyond = [b for b in runs.levels("b") if b > 1.1]
    before, after = (level(runs, IMITATION, b=b) for b in (1.1, beyond[0]))
    return Claim(
        source="Fig. 3",
        says="Under imitation, cooperation dies out once b passes 1.1",
        measured=f"{show(before, 2)} at b = 1.1; {show(after, 2)} at {beyond[0]}",
        test=(
            "Cooperation exceeds 0.05 at b = 1.1, and is below it at every higher b. We inferred "
            "the degree from this threshold, so it is no independent test."
        ),
        holds=exceeds(before, 0.05)
        and all(exceeds(0.05, level(runs, IMITATION, b=b)) for b in beyond),
    )


def _spans(runs: Results, labels: tuple[str, ...], name: str) -> str:
    means = {label: _over(runs, label, name).mean(axis=1) for label in labels}
    return "; ".join(f"{label} {m.min():.2f} to {m.max():.2f}" for label, m in means.items())


def _band(runs: Results) -> Claim:
    def stable(label: str) -> bool:
        alive = all(exceeds(each, 0.05) for each in _over(runs, label, "b"))
        return alive and exceeds(0.1, _swing(runs, label, "b"))

    says = "Whatever b is, learners' cooperation stays in a stable band"
    test = "From b = 1 to 2 it exceeds 0.05, and spans less than 0.1, the width of Fig. 4's band"
    return _for_each("Fig. 3", says, _spans(runs, LEARNERS, "b"), test, stable)


def _best_b(runs: Results) -> Claim:
    def best(label: str) -> float:
        return float(runs.levels("b")[_over(runs, label, "b").mean(axis=1).argmax()])

    def peaks(label: str) -> bool:
        b = BEST_B[{EXPLORING: MS, TIES: ES}.get(label, label)]
        others = (level(runs, label, b=other) for other in runs.levels("b") if other != b)
        return all(exceeds(level(runs, label, b=b), other) for other in others)

    says = "The best b is 1.2 for ES, 1.5 for BS and 1.9 for MS"
    measured = "; ".join(f"{label} {best(label):g}" for label in LEARNERS)
    return _for_each("Fig. 3", says, measured, "That b exceeds every other", peaks)


def _alpha_range(runs: Results) -> Claim:
    inside = (matches(each, 0.65, 0.05) for m in (ES, BS) for each in _over(runs, m, "alpha"))
    return Claim(
        source="Fig. 4",
        says="As α changes, ES and BS stay between 0.6 and 0.7",
        measured=_spans(runs, (ES, BS, TIES), "alpha"),
        test="Both lie in that range at every α.",
        holds=all(inside),
    )


def _alpha_sharpens_b(runs: Results) -> Claim:
    def loss(label: str, alpha: float) -> Floats:
        return level(runs, label, alpha=alpha, b=1.2) - level(runs, label, alpha=alpha, b=2.0)

    def extra(label: str) -> Floats:
        return loss(label, 0.8) - loss(label, 0.1)

    says = "A high step size makes cooperation fall faster with b"
    measured = f"Further fall: {listed(LEARNERS, extra, 4, signed=True)}"
    test = "From b = 1.2 to 2 it falls further at α = 0.8 than at 0.1"
    return _for_each("Fig. 4", says, measured, test, lambda label: exceeds(extra(label)))


def _best_theta(runs: Results) -> Claim:
    def peaks(label: str) -> bool:
        middle = level(runs, label, theta=0.5)
        return all(exceeds(middle, level(runs, label, theta=theta)) for theta in (0.1, 1.0))

    def row(label: str) -> str:
        return ", ".join(f"{level(runs, label, theta=theta).mean():.3f}" for theta in (0.1, 0.5, 1))

    peaking = [label for label in LEARNERS if peaks(label)]
    return Claim(
        source="Fig. 6",
        says="θ = 0.5 gives the most cooperation",
        measured="At 0.1, 0.5 and 1: " + "; ".join(f"{label} {row(label)}" for label in LEARNERS),
        test="θ = 0.5 exceeds both 0.1 and 1, for ES, BS and MS.",
        holds=len(peaking) == len(LEARNERS),
        conditions={f"for {' and '.join(peaking)}": bool(peaking)},
    )


def claims(data: Data) -> list[Claim]:
    b = data["temptation"]
    alpha, gamma, theta = (data[name].where(b=1.2) for name in ("alpha", "gamma", "theta"))
    return [
        _collapse(b),
        _band(b),
        _rise("Fig. 3", "Learners cooperate more as b grows", b, "b", 1.0, 2.0),
        _swings_most("Fig. 3", "ES varies most with b", b, "b", ES),
        _best_b(b),
        _alpha_range(alpha),
        _swings_most("Fig. 4", "MS varies most with α", alpha, "alpha", MS),
        _rise("Fig. 4", "A low step size α raises cooperation", alpha, "alpha", 0.8, 0.1),
        _alpha_sharpens_b(data["alpha"]),
        _rise("Fig. 5", "A high discount γ raises cooperation", gamma, "gamma", 0.2, 0.8),
        _best_theta(theta),
    ]
