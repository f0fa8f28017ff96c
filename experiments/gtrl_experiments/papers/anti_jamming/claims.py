"""The paper's claims, each with its test."""

from collections.abc import Callable

import numpy as np

from gtrl_baselines.anti_jamming import best_response
from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.anti_jamming.measures import (
    COMPARED,
    FIXED,
    K_STEP,
    RANDOM,
    TRADITIONAL,
)
from gtrl_experiments.papers.anti_jamming.sweeps import DESCRIBED, LEARNERS, READINGS, earned
from gtrl_experiments.study import Claim, Data, exceeds, matches, show

CONFIG = AntiJammingConfig()
DRIFTING = "drifting_sweep"
#: Whether something holds against the jammer of this name.
Test = Callable[[str], bool]


def gain(first: Floats, second: Floats) -> str:
    return f"{first.mean() / second.mean() - 1:+z.1%}"


def reward(data: Data, user: str, jammer: str) -> Floats:
    return earned(data["one_user"], label=user, opponent=jammer)


def _lead(data: Data, rival: str, jammer: str) -> str:
    return gain(reward(data, K_STEP, jammer), reward(data, rival, jammer))


def _leads(data: Data, stated: dict[str, float]) -> Test:
    """Whether K-step leads each of these users by over half the margin that the paper states."""
    return lambda jammer: all(
        exceeds(reward(data, K_STEP, jammer), (1 + margin / 2) * reward(data, rival, jammer))
        for rival, margin in stated.items()
    )


def _if_drifting(test: Test) -> dict[str, bool]:
    return {f"against `{DRIFTING}`": test(DRIFTING)}


def _other_readings(data: Data, jammer: str, stated: float) -> dict[str, bool]:
    def leads(name: str) -> bool:
        ours, sarsa = (
            earned(data["readings"], label=f"{u} {name}", opponent=jammer) for u in LEARNERS
        )
        return exceeds(ours, (1 + stated / 2) * sarsa)

    return {name: leads(name) for name in READINGS}


def _convergence(data: Data) -> Claim:
    results = data["convergence"]
    steps, _ = results.curve("error", label="K = 1")
    early = len(steps) // 10 - 1

    def at(metric: str, k: int, point: int = early) -> Floats:
        return results.curve(metric, label=f"K = {k}")[1][:, point]

    def twice_as_fast(metric: str) -> bool:
        return exceeds(at(metric, 1, 2 * early + 1), at(metric, 5))

    update, error = (
        f"{at(m, 5).mean():.3f} against {at(m, 1).mean():.3f}" for m in ("update", "error")
    )
    return Claim(
        source="Fig. 2",
        says="K-step returns make the mean deviation of Q converge about twice as fast",
        measured=f"At slot {steps[early]:,.0f}, K = 5 against 1: updates {update}, error {error}",
        test="K = 5's updates are smaller at that slot than K = 1's after twice as many",
        holds=twice_as_fast("update"),
        conditions={"if deviation means the error from the true values": twice_as_fast("error")},
    )


def _only_learners_improve(data: Data) -> Claim:
    def rise(user: str) -> Floats:
        cell = data["one_user"].where(label=user, opponent="random")
        (_, paid), (_, free) = cell.curve("reward"), cell.curve("free")
        tenth = paid.shape[1] // 10
        first, last = (
            paid[:, s].sum(1) / free[:, s].sum(1) for s in (slice(tenth), slice(-tenth, None))
        )
        return np.asarray(last - first)

    ours, fixed, random = map(rise, (K_STEP, FIXED, RANDOM))
    return Claim(
        source="Fig. 3",
        says="Against the random jammer the learner improves, and the two baselines do not",
        measured=(
            f"Over a run it gains {show(ours, 3)}; they gain {show(fixed, 3)} and {show(random, 3)}"
        ),
        test="From the first tenth of a run to the last, K-step gains, and they stay within 0.02",
        holds=exceeds(ours) and matches(fixed, 0, 0.02) and matches(random, 0, 0.02),
    )


def _level(data: Data) -> Claim:
    ours, drifting = (show(reward(data, K_STEP, jammer), 3) for jammer in ("reactive", DRIFTING))
    return Claim(
        source="Fig. 4",
        says="Against the dynamic jammer, K-step's normalised reward settles at 0.755",
        measured=f"On our scale {ours}, or {drifting} against `{DRIFTING}`",
        test="None: the normalisation is in a formula that our copy has lost",
        holds=None,
    )


def _dynamic_over_sarsa(data: Data) -> Claim:
    test = _leads(data, {TRADITIONAL: 0.2})
    return Claim(
        source="Fig. 4",
        says="Against the dynamic jammer, K-step earns about 20% more than traditional SARSA",
        measured=(
            f"{_lead(data, TRADITIONAL, 'reactive')} against `reactive`, and "
            f"{_lead(data, TRADITIONAL, DRIFTING)} against `{DRIFTING}`"
        ),
        test="K-step leads by over half the stated margin",
        holds=test("reactive"),
        conditions=_if_drifting(test) | _other_readings(data, "reactive", 0.2),
    )


def _over_baselines(data: Data, jammer: str) -> str:
    return f"{_lead(data, FIXED, jammer)} and {_lead(data, RANDOM, jammer)}"


def _dynamic_over_baselines(data: Data) -> Claim:
    test = _leads(data, {FIXED: 0.478, RANDOM: 0.906})
    in_order = _leads(data, {FIXED: 0, RANDOM: 0})
    return Claim(
        source="Fig. 4",
        says="Against the dynamic jammer, K-step beats fixed play by 47.8% and random by 90.6%",
        measured=(
            f"{_over_baselines(data, 'reactive')} against `reactive`; "
            f"{_over_baselines(data, DRIFTING)} against `{DRIFTING}`"
        ),
        test="K-step leads each by over half the stated margin",
        holds=test("reactive"),
        conditions=_if_drifting(test) | {"as an ordering": in_order("reactive")},
    )


def _fixed_over_random(data: Data) -> Claim:
    def test(jammer: str) -> bool:
        return exceeds(reward(data, FIXED, jammer), reward(data, RANDOM, jammer))

    def pair(jammer: str) -> str:
        return " and ".join(f"{reward(data, user, jammer).mean():.3f}" for user in (FIXED, RANDOM))

    return Claim(
        source="Fig. 4",
        says="Against the dynamic jammer the fixed user, at 0.511, beats the random one, at 0.396",
        measured=f"{pair('reactive')} against `reactive`; {pair(DRIFTING)} against `{DRIFTING}`",
        test="Fixed leads random",
        holds=test("reactive"),
        conditions=_if_drifting(test),
    )


def _harder_jammer(data: Data) -> Claim:
    def test(jammer: str) -> bool:
        return exceeds(reward(data, K_STEP, jammer), reward(data, K_STEP, "random"))

    reactive, random, drifting = (show(reward(data, K_STEP, j), 3) for j in (*DESCRIBED, DRIFTING))
    return Claim(
        source="Figs. 4 and 5",
        says="The learner does worse against the random jammer than against the dynamic one",
        measured=(
            f"{random} against `random`, {reactive} against `reactive` and "
            f"{drifting} against `{DRIFTING}`"
        ),
        test="K-step earns more against the dynamic jammer",
        holds=test("reactive"),
        conditions=_if_drifting(test),
    )


def _random_over_sarsa(data: Data) -> Claim:
    ours, sarsa = (reward(data, user, "random") for user in LEARNERS)
    return Claim(
        source="Fig. 5",
        says="Against the random jammer, K-step earns 9% more than traditional SARSA",
        measured=f"{show(ours, 3)} against {show(sarsa, 3)}: {gain(ours, sarsa)}",
        test="K-step leads by over half the stated margin",
        holds=_leads(data, {TRADITIONAL: 0.09})("random"),
        conditions=_other_readings(data, "random", 0.09),
    )


def _random_over_baselines(data: Data) -> Claim:
    best = best_response(CONFIG, "random").value / reward(data, FIXED, "random").mean() - 1
    return Claim(
        source="Fig. 5",
        says="Against the random jammer, K-step beats fixed play by 25.5% and random by 61.1%",
        measured=f"{_over_baselines(data, 'random')}. The exact optimum beats fixed by {best:.1%}",
        test="K-step leads each by over half the stated margin",
        holds=_leads(data, {FIXED: 0.255, RANDOM: 0.611})("random"),
        conditions={"as an ordering": _leads(data, {FIXED: 0, RANDOM: 0})("random")},
    )


def _successes(data: Data) -> Claim:
    curves = {user: data["successes"].curve(user) for user in COMPARED}
    share = {user: counts[:, -1] / steps[-1] for user, (steps, counts) in curves.items()}
    ours, sarsa, fixed, random = (f"{share[user].mean():.1%}" for user in COMPARED)
    return Claim(
        source="Fig. 6",
        says="Against the random jammer, learning gives more slots above the median reward",
        measured=f"K-step {ours} of slots, SARSA {sarsa}, fixed {fixed} and random {random}",
        test="Each learner leads each baseline",
        holds=all(exceeds(share[a], share[b]) for a in LEARNERS for b in (FIXED, RANDOM)),
    )


def _two_users(data: Data) -> Claim:
    ours, fixed, random = (earned(data["two_users"], label=u) for u in (K_STEP, FIXED, RANDOM))
    return Claim(
        source="Fig. 7",
        says="With two users and two random beams, K-step earns 47.7% more than random play",
        measured=(
            f"{show(ours, 3)} against {show(random, 3)}: {gain(ours, random)}. "
            f"The fixed user earns {fixed.mean():.3f}"
        ),
        test="K-step leads by over half the stated margin",
        holds=exceeds(ours, (1 + 0.477 / 2) * random),
    )


def claims(data: Data) -> list[Claim]:
    return [
        _convergence(data),
        _only_learners_improve(data),
        _level(data),
        _dynamic_over_sarsa(data),
        _dynamic_over_baselines(data),
        _fixed_over_random(data),
        _harder_jammer(data),
        _random_over_sarsa(data),
        _random_over_baselines(data),
        _successes(data),
        _two_users(data),
    ]


def summary(data: Data) -> str:
    def versus(user: str, rival: str, jammer: str) -> str:
        first, second = reward(data, user, jammer), reward(data, rival, jammer)
        ratio = first.mean() / second.mean()
        return f"{abs(ratio - 1):.0%} {'more' if ratio > 1 else 'less'}"

    return (
        f"Against a random jammer, K-step SARSA(λ) earns {versus(K_STEP, TRADITIONAL, 'random')} "
        f"than traditional SARSA, and {versus(K_STEP, RANDOM, 'random')} than random play. "
        f"Against a jammer that follows the user, as the text describes, it earns "
        f"{versus(K_STEP, TRADITIONAL, 'reactive')} than SARSA, where the paper has 20% more. "
        f"The paper's fixed user earns 29% more than its random one there; ours earns "
        f"{versus(FIXED, RANDOM, 'reactive')}, or {versus(FIXED, RANDOM, DRIFTING)} if the jammer "
        f"sweeps the band instead."
    )
