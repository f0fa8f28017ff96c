"""The paper's claims, each with its test."""

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import Any

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.network_dilemma.sweeps import (
    BEST,
    BS,
    ES,
    LEARNERS,
    MS,
    NETWORKS,
    NO_TOSS,
    PROPORTIONAL,
    SHARED,
    TIES,
)
from gtrl_experiments.results import Results
from gtrl_experiments.study import Claim, Data, exceeds, matches, show

#: The other readings of ES, as conditions. The second is only named where the first fails.
READINGS = {TIES: "with C ties", NO_TOSS: "with C ties and no toss"}


def level(results: Results, label: str, **match: Any) -> Floats:
    return results.values("train_cooperation", label=label, **match)


def _under_readings(
    test: Callable[[str], bool], labels: Iterable[str] = READINGS
) -> dict[str, bool]:
    return next(({READINGS[label]: True} for label in labels if test(label)), {})


def _listed(labels: Iterable[str], values: Callable[[str], Floats], *, signed: bool = False) -> str:
    return "; ".join(
        f"{label}: {show(values(label), 3 + signed, signed=signed)}" for label in labels
    )


def _high_cooperation(data: Data) -> Claim:
    runs = data["exploration"].where(epsilon=0.04)
    shared = level(data["sharing"], SHARED, n_nodes=100)
    recalling = level(data["states"], TIES, state="both")
    rounds = data["long_run"].levels("train_steps")[0]
    return Claim(
        source="Fig. 1a",
        says="ES keeps cooperation above 0.9",
        measured=(
            f"{_listed([ES, *READINGS], lambda label: level(runs, label))}, which by round "
            f"{rounds:,} is {show(level(data['long_run'], NO_TOSS), 3)}. "
            f"C ties with a state of both own action and c: {show(recalling, 3)}. "
            f"One table for 100 nodes: {show(shared, 3)}"
        ),
        test="Cooperation exceeds 0.9",
        holds=exceeds(level(runs, ES), 0.9),
        conditions={
            **_under_readings(lambda label: exceeds(level(runs, label), 0.9)),
            "with C ties and a state of both own action and c": exceeds(recalling, 0.9),
            "with one table shared by 100 nodes": exceeds(shared, 0.9),
        },
    )


def _ranking(data: Data) -> Claim:
    runs = data["exploration"].where(epsilon=0.04)
    return Claim(
        source="Fig. 1a",
        says="ES cooperates more than both BS and MS",
        measured=(
            f"{_listed(LEARNERS, lambda label: level(runs, label))}. ES − MS, seed by seed: "
            f"{show(level(runs, ES) - level(runs, MS), 4, signed=True)}"
        ),
        test="ES exceeds each, all under one tie rule",
        holds=all(exceeds(level(runs, ES), level(runs, other)) for other in (BS, MS)),
    )


def _coincidence(data: Data) -> Claim:
    runs = data["exploration"].where(epsilon=0.8)
    return Claim(
        source="Fig. 1b",
        says="At ε = 0.8 the three learners almost coincide",
        measured=(
            f"{_listed(LEARNERS, lambda label: level(runs, label))}. "
            "This ε confines any ε-greedy policy to between 0.4 and 0.6"
        ),
        test="Every pair is within 0.05",
        holds=all(
            matches(level(runs, a), level(runs, b), 0.05) for a, b in combinations(LEARNERS, 2)
        ),
    )


def _collapse(data: Data) -> Claim:
    runs = data["temptation"]

    def collapses(label: str) -> bool:
        above = [level(runs, label, b=b) for b in runs.levels("b") if b > 1.1]
        return exceeds(level(runs, label, b=1.05), 0.05) and all(exceeds(0.05, x) for x in above)

    def at(b: float) -> str:
        return f"At b = {b}, {_listed([BEST, PROPORTIONAL], lambda label: level(runs, label, b=b))}"

    return Claim(
        source="Figs. 1, 3",
        says="Under imitation, cooperation dies out once b passes 1.1",
        measured=f"{at(1.05)}. {at(1.2)}",
        test="Cooperation exceeds 0.05 at b = 1.05, and is below it at every b above 1.1",
        holds=collapses(BEST),
        conditions={"under proportional imitation, not the stated rule": collapses(PROPORTIONAL)},
    )


def _learning_wins(data: Data) -> Claim:
    runs, tempted = data["networks"], data["networks_tempted"]

    def wins(results: Results, labels: Iterable[str], rival: str = BEST) -> bool:
        return all(
            exceeds(level(results, label, network=network), level(results, rival, network=network))
            for label in labels
            for network in NETWORKS
        )

    def leads(label: str) -> str:
        gaps = {n: level(runs, label, network=n) - level(runs, BEST, network=n) for n in NETWORKS}
        return ", ".join(f"{n} {show(gap, 2, signed=True)}" for n, gap in gaps.items())

    return Claim(
        source="Fig. 2",
        says="Learning raises cooperation above imitation on all four networks",
        measured=f"ES less imitation: {leads(ES)}. With C ties and no toss: {leads(NO_TOSS)}",
        test="Each learner exceeds imitation of the best on each network",
        holds=wins(runs, LEARNERS),
        conditions={
            **{f"for ES {how}": True for how in _under_readings(lambda label: wins(runs, [label]))},
            "at b = 1.9": wins(tempted, LEARNERS),
        },
    )


def _effect(source: str, says: str, runs: Results, name: str, start: float, end: float) -> Claim:
    """That cooperation rises as one parameter goes from `start` to `end`."""

    def gain(label: str, b: float = 1.2) -> Floats:
        before, after = (level(runs, label, **{"b": b, name: value}) for value in (start, end))
        return after - before

    def helped(b: float) -> list[str]:
        return [label for label in LEARNERS if exceeds(gain(label, b))]

    usual, tempted = helped(1.2), helped(2.0)
    conditions = {f"for {' and '.join(usual)}": bool(usual)}
    if ES not in usual:
        readings = _under_readings(lambda label: exceeds(gain(label)))
        conditions |= {f"for ES {how}": True for how in readings}
        conditions[f"for {' and '.join(tempted)} at b = 2"] = bool(tempted)
    changes = _listed([*LEARNERS, *READINGS], gain, signed=True)
    return Claim(
        source=source,
        says=says,
        measured=f"Change from {name} = {start:g} to {end:g}. {changes}",
        test="The change is positive for ES, BS and MS",
        holds=len(usual) == len(LEARNERS),
        conditions=conditions,
    )


def _best_theta(data: Data) -> Claim:
    runs = data["theta"].where(b=1.2)

    def peaks(label: str) -> bool:
        middle = level(runs, label, theta=0.5)
        return all(exceeds(middle, level(runs, label, theta=theta)) for theta in (0.1, 1.0))

    def row(label: str) -> str:
        levels = (show(level(runs, label, theta=theta), 3) for theta in (0.1, 0.5, 1.0))
        return f"{label}: {', '.join(levels)}"

    return Claim(
        source="Fig. 6",
        says="θ = 0.5 gives the most cooperation",
        measured=f"At θ = 0.1, 0.5 and 1. {'; '.join(map(row, (ES, BS, TIES)))}",
        test="θ = 0.5 exceeds both 0.1 and 1, for ES, BS and MS",
        holds=all(map(peaks, LEARNERS)),
        conditions=_under_readings(peaks, [TIES]),
    )


def _payoffs(data: Data) -> list[Claim]:
    def payoff(label: str, epsilon: float = 0.04) -> Floats:
        return data["exploration"].values("train_payoff", label=label, epsilon=epsilon)

    beats_boltzmann = _under_readings(lambda label: exceeds(payoff(label), payoff(BS)))
    most = Claim(
        source="Fig. 7a",
        says="ES earns the highest mean payoff",
        measured=_listed([*LEARNERS, *READINGS], payoff),
        test="ES exceeds BS and MS, all under one tie rule",
        holds=all(exceeds(payoff(ES), payoff(other)) for other in (BS, MS)),
        conditions={f"against BS, and {how}": True for how in beats_boltzmann},
    )
    overtakes = Claim(
        source="Fig. 7b",
        says="At ε = 0.8, MS overtakes ES in payoff",
        measured=_listed([ES, MS], lambda label: payoff(label, 0.8)),
        test="MS exceeds ES",
        holds=exceeds(payoff(MS, 0.8), payoff(ES, 0.8)),
    )
    return [most, overtakes]


def claims(data: Data) -> list[Claim]:
    alpha, gamma = data["alpha"], data["gamma"]
    return [
        _high_cooperation(data),
        _ranking(data),
        _coincidence(data),
        _collapse(data),
        _learning_wins(data),
        _effect("Fig. 3", "Learners cooperate more as b grows", data["temptation"], "b", 1.0, 2.0),
        _effect("Fig. 4", "A low step size raises cooperation", alpha, "alpha", 0.8, 0.1),
        _effect("Fig. 5", "A high discount factor raises cooperation", gamma, "gamma", 0.2, 0.8),
        _best_theta(data),
        *_payoffs(data),
    ]
