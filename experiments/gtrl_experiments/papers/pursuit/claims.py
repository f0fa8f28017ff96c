"""The paper's claims, each with its test. A failed pursuit counts as all of its 400 steps."""

from collections.abc import Callable

from gtrl_envs.core.arrays import Floats
from gtrl_envs.pursuit.config import PursuitConfig
from gtrl_experiments.papers.pursuit.measures import weights_label
from gtrl_experiments.papers.pursuit.sweeps import (
    EVADERS,
    FLEE,
    GAP,
    HARD,
    LEARNER,
    METHOD,
    NAVIGATORS,
    RIVALS,
)
from gtrl_experiments.results import Results
from gtrl_experiments.study import Claim, Data, exceeds, show

AGAINST = {
    GAP: "against `gap`",
    LEARNER: "against the learning evader",
    FLEE: "against `flee`",
    HARD: "against a faster `gap`",
}


def claims(data: Data) -> list[Claim]:
    policies, varied = data["policies"], data["variations"]
    return [
        _least(
            "Table 1, Fig. 5",
            "Its method captures sooner than the three others",
            "Mean steps",
            lambda policy, evader: policies.values("steps", policy=policy, label=evader),
        ),
        _least(
            "Table 1",
            "Its capture time is the most stable",
            "Standard deviation of steps",
            lambda policy, evader: spread(policies.where(policy=policy, label=evader)),
        ),
        _weights(varied),
        _far_weights(varied),
        _obstacles(data["obstacles"]),
        _prediction(varied),
        _narrowing(varied),
        _field(varied, data["field"]),
        _step_helps(varied, "§2.5.4", "Setting speed by force and distance helps", "No speed law"),
        _step_helps(varied, "§2.5.5", "Solving for the Nash equilibrium helps", "No Nash solution"),
        _step_helps(
            varied, "§2.5.6", "Selecting an equilibrium by fictitious play helps", "No selection"
        ),
        _auction(varied),
    ]


def spread(runs: Results) -> Floats:
    """Each seed's standard deviation of steps."""
    deviations: Floats = runs.episodes("steps").std(axis=1, ddof=1)
    return deviations


def delay(varied: Results, label: str) -> Floats:
    """The steps that a variation adds to `game_q`'s."""
    return varied.values(f"steps: {label}") - varied.values("steps")


def _delays(varied: Results, *labels: str) -> str:
    shown = (f"{label}: {show(delay(varied, label), 1, signed=True)} steps" for label in labels)
    return ". ".join(shown)


def _least(source: str, says: str, what: str, measure: Callable[[str, str], Floats]) -> Claim:
    def wins(evader: str) -> bool:
        return all(exceeds(measure(rival, evader), measure(METHOD, evader)) for rival in RIVALS)

    def listed(evader: str) -> str:
        return ", ".join(show(measure(policy, evader)) for policy in (METHOD, *RIVALS))

    names = ", ".join(f"`{policy}`" for policy in (METHOD, *RIVALS))
    return Claim(
        source=source,
        says=says,
        measured=f"{what} of {names}, " + "; ".join(f"{AGAINST[e]}: {listed(e)}" for e in EVADERS),
        test=f"Each of the three exceeds `{METHOD}`, {AGAINST[GAP]}",
        holds=wins(GAP),
        conditions={AGAINST[evader]: wins(evader) for evader in EVADERS[1:]},
    )


def _weights(varied: Results) -> Claim:
    default = PursuitConfig().weights
    rest = 1 - default[2]
    others = {
        "no Kc": (rest, 0, default[2]),
        "equal weights": (1 / 3, 1 / 3, 1 / 3),
        "no Kd": (0, rest, default[2]),
        "no Kv": (default[0] / rest, default[1] / rest, 0),
    }

    def of(metric: str, weights: tuple[float, ...]) -> Floats:
        return varied.values(f"{metric}: {weights_label(weights)}")

    return Claim(
        source="Fig. 6",
        says="The payoff's weights change the capture time greatly",
        measured="Steps and share captured: "
        + "; ".join(
            f"{name} {show(of('steps', weights))}, {of('captured', weights).mean():.0%}"
            for name, weights in {"default": default, **others}.items()
        )
        + ". Which weights are best depends on how we scale the terms",
        test="One of the four takes over 1.5 times the default's steps",
        holds=any(exceeds(of("steps", w), 1.5 * of("steps", default)) for w in others.values()),
    )


def _far_weights(varied: Results) -> Claim:
    label = "More λv while far"
    return Claim(
        source="§2.5.4, §3",
        says="Speed should weigh more while the pursuers are far",
        measured=_delays(varied, label),
        test="Raising λv to 0.1 beyond a mean distance of 150 saves steps",
        holds=exceeds(-delay(varied, label)),
    )


def _obstacles(runs: Results) -> Claim:
    counts = runs.levels("obstacles")

    def steps(policy: str, count: int) -> Floats:
        return runs.values("steps", policy=policy, obstacles=count)

    def helps(policy: str) -> bool:
        return exceeds(steps(policy, counts[0]), steps(policy, counts[1]))

    caught = [runs.values("captured", policy="greedy", obstacles=n).mean() for n in counts]
    return Claim(
        source="§2.2, Fig. 4",
        says="Obstacles make capture easier",
        measured=f"With {', '.join(map(str, counts))} obstacles, `{METHOD}` takes "
        f"{', '.join(show(steps(METHOD, n)) for n in counts)} steps, and `greedy` catches "
        f"{', '.join(f'{share:.0%}' for share in caught)}",
        test=f"`{METHOD}` takes more steps with {counts[0]} obstacles than with {counts[1]}",
        holds=helps(METHOD),
        conditions={f"for `{policy}`": helps(policy) for policy in runs.levels("policy")},
    )


def _step_helps(varied: Results, source: str, says: str, label: str, *beside: str) -> Claim:
    return Claim(
        source=source,
        says=says,
        measured=_delays(varied, label, *beside),
        test=f"`{METHOD}` takes more steps without it",
        holds=exceeds(delay(varied, label)),
    )


def _prediction(varied: Results) -> Claim:
    says = "Foreseeing the evader's path by Step-T learning helps"
    return _step_helps(varied, "§2.5.2", says, "No prediction", "Constant-velocity prediction")


def _narrowing(varied: Results) -> Claim:
    labels = "No narrowing", "Counts in place of Q", "Counts, no narrowing"
    whole, counted, whole_counted = (delay(varied, label) for label in labels)
    return Claim(
        source="§2.5.2",
        says="Narrowing the game to the turns that Q favours helps",
        measured=f"{_delays(varied, *labels)}. Q is a turn's value, not its likelihood",
        test=f"`{METHOD}` takes more steps with all 12 columns",
        holds=exceeds(whole),
        conditions={"with counts in place of Q": exceeds(whole_counted, counted)},
    )


def _field(varied: Results, runs: Results) -> Claim:
    delays = {METHOD: delay(varied, "No potential field")}
    for policy in NAVIGATORS:
        off, on = (runs.values("steps", policy=policy, potential_field=f) for f in (False, True))
        delays[policy] = off - on
    return Claim(
        source="§2.5.3",
        says="The improved potential field helps",
        measured="Steps added by attraction and snapping alone: "
        + ", ".join(f"`{name}` {show(added, 1, signed=True)}" for name, added in delays.items()),
        test=f"`{METHOD}` takes more steps without it",
        holds=exceeds(delays[METHOD]),
        conditions={f"for `{policy}`": exceeds(delays[policy]) for policy in NAVIGATORS},
    )


def _auction(varied: Results) -> Claim:
    auction, drawn, nearest = (
        varied.values(f"steps: {name}") for name in ("auction", "random", "nearest")
    )
    return Claim(
        source="§2.4",
        says="An auction forms good teams",
        measured=f"Nine against three: {show(auction)} steps by auction, {show(drawn)} in lasting "
        f"random teams, {show(nearest)} if each takes its nearest evader",
        test="Both alternatives take more steps",
        holds=exceeds(drawn, auction) and exceeds(nearest, auction),
    )
