"""The paper's claims and our ablations, each with its test."""

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.crowdsensing.measures import NEAR
from gtrl_experiments.papers.crowdsensing.sweeps import CHANGES
from gtrl_experiments.results import Results
from gtrl_experiments.study import Claim, Data, exceeds, matches, show

_TENTH = "if each slide polls a tenth of the users"
_SETTLES = f"within {NEAR} of x* on average, and buys within 5% of U"


def _percent(shares: Floats, digits: int = 1) -> str:
    return f"{show(100 * shares, digits)}%"


def _intervals() -> Claim:
    return Claim(
        source="Lemma 1, Theorem 1",
        says="Stated ranges of prices make one user, or n users, choose a level",
        measured="The ranges are lost. `price_interval` derives its own",
        test="None: our copy has lost the formulas",
        holds=None,
    )


def _lemma_2(results: Results) -> Claim:
    agree = np.isclose(results.values("lemma_2"), results.values("deterring"))
    return Claim(
        source="Lemma 2",
        says="A lone user is best paid just above its cost, at the level of greatest surplus",
        measured=f"That menu is the exact optimum for {agree.sum()} of {len(agree)} users",
        test="For every user, J equals that of the best menu that admits no fake",
        holds=bool(agree.all()),
    )


def _linear_loss(pools: Results) -> Floats:
    return 1 - pools.values("theorem_2") / pools.values("equal_total")


def _theorem_2(results: Results) -> Claim:
    pools = results.where(n_users=1000)
    twice = pools.values("counted_twice").mean()
    return Claim(
        source="Theorem 2",
        says="The optimal prices are linear in the level",
        measured=(
            f"They earn {_percent(_linear_loss(pools))} less than the best. The proof counts some "
            f"user twice in {twice:.0%} of pools"
        ),
        test="J is within 1% of that of the best menu that buys the same total and admits no fake",
        holds=matches(_linear_loss(pools), 0, 0.01),
    )


def _as_many_rounds_as_intervals(runs: Results) -> bool:
    intervals = runs.values("intervals")
    return matches(runs.values("rounds"), intervals, 0.1 * intervals.mean())


def _rounds(runs: Results) -> str:
    return f"{show(runs.values('rounds'))} rounds for {show(runs.values('intervals'))} intervals"


def _speed(spa: Results, tenth: Results) -> Claim:
    return Claim(
        source="Fig. 1",
        says="SPA settles in about as many rounds as there are price intervals",
        measured=f"{_rounds(spa)}; polling 100 users a slide, {show(tenth.values('rounds'))}",
        test=(
            f"The rounds until it first comes within {NEAR} of x* are within 10% of the intervals. "
            "A run that does not arrive in its M slides counts M"
        ),
        holds=_as_many_rounds_as_intervals(spa),
        conditions={_TENTH: _as_many_rounds_as_intervals(tenth)},
    )


def _settles(runs: Results) -> bool:
    return exceeds(NEAR, runs.values("error")) and matches(runs.values("total"), 1, 0.05)


def _ending(runs: Results) -> str:
    return (
        f"settles {show(runs.values('error'), 3)} from x*, and buys "
        f"{_percent(runs.values('total'))} of U"
    )


def _rises_and_settles(runs: Results) -> bool:
    return _settles(runs) and exceeds(runs.values("settled_reward"), runs.values("first_reward"))


def _target(spa: Results, tenth: Results) -> Claim:
    return Claim(
        source="Fig. 1",
        says="The server's mean reward rises, and settles near what it wanted",
        measured=f"SPA {_ending(spa)}",
        test=(
            f"After M slides the price is {_SETTLES}. The reward is then above that of the first "
            "M/10 rounds"
        ),
        holds=_rises_and_settles(spa),
        conditions={_TENTH: _rises_and_settles(tenth)},
    )


def _gaussian(gaussian: Results, uniform: Results) -> Claim:
    rounds = uniform.values("rounds")
    return Claim(
        source="Fig. 2",
        says="SPA behaves alike under Gaussian costs",
        measured=f"{_rounds(gaussian)}. It {_ending(gaussian)}",
        test="From uniform costs, its rounds differ by under 20%, and its total by under 5% of U",
        holds=matches(gaussian.values("rounds"), rounds, 0.2 * rounds.mean())
        and matches(gaussian.values("total"), uniform.values("total"), 0.05),
    )


def _thrift(spa: Results) -> Claim:
    return Claim(
        source="§4",
        says="SPA saves cost",
        measured=(
            f"Its settled menu earns {_percent(spa.values('waste'))} less than the best that buys "
            "the same total"
        ),
        test="It earns within 5% of that menu. The paper names nothing to compare with",
        holds=exceeds(0.05, spa.values("waste")),
    )


def _deters(spa: Results, tempted: Results) -> Claim:
    usual, more = spa.values("fakers"), tempted.values("fakers")
    return Claim(
        source="§4",
        says="SPA deters faking",
        measured=(
            f"At its settled menu {_percent(usual)} of users fake, and {_percent(more)} if a fake "
            "gains up to 1.5"
        ),
        test="Under 1% of users would fake at the menu after M slides, at either gain",
        holds=exceeds(0.01, usual) and exceeds(0.01, more),
        conditions={"if its first fine outweighs every gain": exceeds(0.01, usual)},
    )


def _adapts_to_all(runs: Results) -> bool:
    return all(_settles(runs.where(label=name)) for name in CHANGES)


def _adapts(changes: Results) -> Claim:
    one = changes.where(poll_size=1)
    left, joined, dearer = (show(one.values("error", label=name), 2) for name in CHANGES)
    return Claim(
        source="§4",
        says="SPA adapts as the number of users and their costs change",
        measured=(
            f"It ends {left} from x* after users leave, {joined} after they join, and {dearer} "
            "after costs double"
        ),
        test=(
            f"Each change comes after a quarter of the episode ({'; '.join(CHANGES.values())}). "
            f"After each, the price of the last tenth is {_SETTLES}"
        ),
        holds=_adapts_to_all(one),
        conditions={_TENTH: _adapts_to_all(changes.where(poll_size=100))},
    )


def claims(data: Data) -> list[Claim]:
    spa, gaussian, tempted = (
        data["spa"].where(label=name) for name in ("uniform", "gaussian", "tempted")
    )
    tenth = data["polls"].where(poll_size=100)
    return [
        _intervals(),
        _lemma_2(data["lemma_2"]),
        _theorem_2(data["theorem_2"]),
        _speed(spa, tenth),
        _target(spa, tenth),
        _gaussian(gaussian, spa),
        _adapts(data["changes"]),
        _thrift(spa),
        _deters(spa, tempted),
    ]


def summary(data: Data) -> str:
    spa, one = data["spa"].where(label="uniform"), data["changes"].where(poll_size=1)
    lone = "is" if _lemma_2(data["lemma_2"]).holds else "is not always"
    loss = _linear_loss(data["theorem_2"].where(n_users=1000)).mean()
    rounds, intervals, total = (spa.values(k).mean() for k in ("rounds", "intervals", "total"))
    after, unadapted = (_over_changes(one, k).mean() for k in ("error", "unadapted_error"))
    return (
        f"The paper's price for a lone user {lone} optimal, and its linear menu for a crowd earns "
        f"{loss:.1%} less than the best. Polling one user a slide, its sliding algorithm comes to "
        f"buy {total:.0%} of the target, and takes {rounds / intervals:.1f} rounds for each step "
        f"in price where the paper says about one. When the pool changes, sliding again takes its "
        f"price from {unadapted:.2f} off the right one to {after:.2f} off."
    )


def _over_changes(runs: Results, metric: str) -> Floats:
    means: Floats = np.mean([runs.values(metric, label=name) for name in CHANGES], axis=0)
    return means


def _sliding_again(runs: Results) -> Claim:
    after, unadapted = (_over_changes(runs, metric) for metric in ("error", "unadapted_error"))
    return Claim(
        source="§4, stage 3",
        says="Sliding again after a change beats keeping the price",
        measured=f"It ends {show(after, 2)} from x*, against {show(unadapted, 2)}",
        test="Averaged over the three changes, its late price is nearer to x* than its old one",
        holds=exceeds(unadapted, after),
    )


def _literal_readings(results: Results) -> Claim:
    pooled, growing = (results.where(label=name) for name in ("all_prices", "cumulative"))
    return Claim(
        source="§4, step 2",
        says="SPA settles under a more literal reading of its test",
        measured=(
            f"It ends {show(pooled.values('error'), 2)} from x* with the mean over all prices, "
            f"and {show(growing.values('error'), 2)} with a growing threshold"
        ),
        test=f"Under either, after M slides the price is {_SETTLES}",
        holds=_settles(pooled) or _settles(growing),
    )


def _deterring_pays(results: Results) -> Claim:
    return Claim(
        source="§3",
        says="Deterring every fake also earns the server most",
        measured=(
            f"Among 50 users, fining {_percent(results.values('fakers'), 0)} as fakers earns "
            f"{show(results.values('optimum'), 1)}, against {show(results.values('deterring'), 1)}"
        ),
        test="Under the paper's payoff, no pool's best menu admits a fake",
        holds=not results.values("fakers").any(),
    )


def ablations(data: Data) -> list[Claim]:
    return [
        _sliding_again(data["changes"].where(poll_size=1)),
        _literal_readings(data["readings"]),
        _deterring_pays(data["faking"]),
    ]
