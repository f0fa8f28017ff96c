"""The paper's claims, each with its test."""

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.crowdsensing.measures import NEAR
from gtrl_experiments.results import Results
from gtrl_experiments.study import Claim, Data, exceeds, matches, show


def _percent(shares: Floats, digits: int = 1) -> str:
    return f"{show(100 * shares, digits)}%"


def _equal(results: Results, first: str, second: str) -> Floats:
    return np.isclose(results.values(first), results.values(second)).astype(float)


def _lemma_2(results: Results) -> Claim:
    agree = _equal(results, "lemma_2", "optimum")
    return Claim(
        source="Lemma 2",
        says="A lone user is best paid just above its cost, at the level of greatest surplus",
        measured=f"J equals the exact optimum's for {agree.sum():.0f} of {len(agree)} users",
        test="Equal for every user",
        holds=bool(agree.all()),
    )


def _theorem_2(results: Results) -> Claim:
    small, default, large = (results.where(label=name) for name in ("small", "default", "large"))

    def close(pools: Results) -> bool:
        best = pools.values("equal_total")
        return matches(pools.values("theorem_2"), best, 0.01 * abs(best.mean()))

    shares = [_equal(pools, "theorem_2", "equal_total").mean() for pools in (small, default)]
    loss = 1 - large.values("theorem_2") / large.values("optimum")
    return Claim(
        source="Theorem 2",
        says="The optimal prices are linear in the level",
        measured=(
            f"Among menus that buy the same total, the linear one is best in {shares[0]:.0%} of "
            f"pools of 5 and {shares[1]:.0%} of pools of 20, where J is "
            f"{show(default.values('theorem_2'), 2)} against "
            f"{show(default.values('equal_total'), 2)}. "
            f"With 1,000 users it earns {show(large.values('theorem_2'))} against the optimum's "
            f"{show(large.values('optimum'))}, {_percent(loss)} less. The proof's ranking counts "
            f"some user twice in {default.values('counted_twice').mean():.0%} of pools of 20"
        ),
        test="J is within 1% of the best menu's that buys the same total",
        holds=close(default),
        conditions={"with 1,000 users": close(large)},
    )


def _as_many_rounds_as_intervals(runs: Results) -> bool:
    intervals = runs.values("intervals")
    return matches(runs.values("rounds"), intervals, 0.1 * intervals.mean())


def _rounds(runs: Results) -> str:
    return f"{show(runs.values('rounds'))} rounds for {show(runs.values('intervals'))} intervals"


def _speed(data: Data) -> Claim:
    spa, bisection = (data["spa"].where(label=name) for name in ("uniform", "bisection"))
    sparse = data["polls"].where(n_users=20)
    return Claim(
        source="Fig. 1",
        says="SPA settles in about as many rounds as there are price intervals",
        measured=(
            f"It is within {NEAR} of x* after {_rounds(spa)} below x*. Polling 2 of 20 users, it "
            f"takes {_rounds(sparse)}; a run that never arrives counts its whole length. "
            f"Bisection comes to rest in round {show(bisection.values('rounds_to_rest'), 1)}, "
            f"{show(bisection.values('final_error'), 3)} from x*"
        ),
        test="Rounds are within 10% of the intervals, polling 100 of 1,000 users and 2 of 20",
        holds=_as_many_rounds_as_intervals(spa) and _as_many_rounds_as_intervals(sparse),
        conditions={"when 100 users are polled a round": _as_many_rounds_as_intervals(spa)},
    )


def _settles(runs: Results) -> bool:
    near = exceeds(NEAR, runs.values("final_error"))
    return near and matches(runs.values("final_total"), 1, 0.05)


def _ending(runs: Results) -> str:
    return (
        f"The last price is {show(runs.values('final_error'), 3)} from x*, buys "
        f"{show(runs.values('final_total'), 2)} of the target, and earns "
        f"{_percent(runs.values('final_regret'))} less than the optimum"
    )


def _target(data: Data) -> Claim:
    spa = data["spa"].where(label="uniform")
    errors = [
        show(data["readings"].values("late_error", reading=reading), 2)
        for reading in ("all_prices", "cumulative")
    ]
    return Claim(
        source="Fig. 1",
        says="SPA settles near the wanted mean reward",
        measured=(
            f"{_ending(spa)}. Under two more literal readings of its rule, the late prices are "
            f"{errors[0]} and {errors[1]} from x*"
        ),
        test=f"The last price is within {NEAR} of x*, and buys within 5% of the target",
        holds=_settles(spa),
    )


def _gaussian(runs: Results) -> Claim:
    return Claim(
        source="Fig. 2",
        says="SPA behaves alike under Gaussian costs",
        measured=f"It takes {_rounds(runs)}. {_ending(runs)}",
        test="The two tests above, polling 100 of 1,000 users",
        holds=_as_many_rounds_as_intervals(runs) and _settles(runs),
    )


def _adapts(results: Results) -> Claim:
    errors = {f: results.values("late_error", forgetting=f) for f in (1.0, 0.5)}
    return Claim(
        source="§4",
        says="SPA adapts to changing users",
        measured=(
            "With 20 users, all polled, each redrawing its costs once in 500 rounds, the late "
            f"prices are {show(errors[1.0], 3)} from x*. Halving the records in each round makes "
            f"that {show(errors[0.5], 3)}"
        ),
        test=f"Over the last tenth of the episode, prices are within {NEAR} of x* on average",
        holds=exceeds(NEAR, errors[1.0]),
        conditions={"if it forgets old rounds": exceeds(NEAR, errors[0.5])},
    )


def _deters(results: Results) -> Claim:
    usual, tempted = (results.values("late_fakes", label=name) for name in ("uniform", "tempted"))
    unfined = results.values("unfined_fakes", label="uniform")
    return Claim(
        source="§4",
        says="SPA deters faking",
        measured=(
            f"Late in an episode {_percent(usual)} of users fake, and {_percent(tempted)} when a "
            f"fake gains up to 1.5. Were fakes merely unpaid, not fined, "
            f"{_percent(unfined, 0)} would"
        ),
        test="Nobody fakes in the last tenth of any episode, at either gain",
        holds=not (usual.any() or tempted.any()),
    )


def _excludes_faking(results: Results) -> Claim:
    harmless, harmful = (results.where(fake_damage=damage) for damage in (0, 1))
    return Claim(
        source="§3",
        says="The optimal prices exclude faking",
        measured=(
            "If a fake does no harm, as in the paper's payoff, the optimum admits and fines "
            f"{_percent(harmless.values('fakes'), 0)} of users. J is then "
            f"{show(harmless.values('optimum'))}, against {show(harmless.values('deterring'))} "
            "for the best menu that deters them all"
        ),
        test="No pool's optimum admits a fake",
        holds=not harmless.values("fakes").any(),
        conditions={"if each fake costs the server 1": not harmful.values("fakes").any()},
    )


def claims(data: Data) -> list[Claim]:
    return [
        _lemma_2(data["lemma_2"]),
        _theorem_2(data["theorem_2"]),
        _excludes_faking(data["faking"]),
        _speed(data),
        _target(data),
        _gaussian(data["spa"].where(label="gaussian")),
        _deters(data["spa"]),
        _adapts(data["drift"]),
    ]
