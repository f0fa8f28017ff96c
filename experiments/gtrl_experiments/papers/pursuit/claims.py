"""The paper's claims, and our ablations. A failed pursuit counts as all of its 400 steps."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.pursuit.config import PursuitConfig
from gtrl_experiments.papers.pursuit.measures import weights_label
from gtrl_experiments.papers.pursuit.sweeps import (
    CONSTANT,
    GAP,
    LEARNER,
    METHOD,
    METHODS,
    RESIST,
    RIVALS,
    SETTINGS,
)
from gtrl_experiments.results import Results
from gtrl_experiments.study import Claim, Data, Reading, exceeds, show

AGAINST = {
    LEARNER: "against the learning evader",
    RESIST: "against `resist`",
    GAP: "against `gap`",
    CONSTANT: "at a constant speed",
}
#: A value for each seed, from a method's name.
Measure = Callable[[str], Floats]

READINGS = (
    Reading("Three pursuers chase one slower evader, and everyone sees all", "from the text"),
    Reading("An agent stays, or takes a full step along one of 72 headings", "from the text"),
    Reading(
        "Speed starts at 2, then follows force and distance, for every method", "from the text"
    ),
    Reading("Speed is 2(α|F| + βd), from 2 to 4, with our α and β near and far", "our own choice"),
    Reading("A step is 20·V in an arena of 720, in one unit", "inferred from the paper's numbers"),
    Reading("Steps are a fifth of that, the evader's V is 1.5, with 8 obstacles", "our own choice"),
    Reading("The evader learns", "from the text"),
    Reading("It does so by Q-learning, first against `greedy` and `som`", "our own choice"),
    Reading("The formulas and weights of Kd, Kc and Kv", "our own choice"),
    Reading("`game`, `route_q` and `som_q` follow its summaries of its rivals", "from the text"),
    Reading("Their tables, their memberships, and how `route_q` closes a ring", "our own choice"),
)


def claims(data: Data) -> list[Claim]:
    methods, varied = data["methods"], data["variations"]
    return [
        _sooner(methods),
        _leads(
            "§0, §4",
            "It is the quickest when both sides go on learning",
            "Steps after learning together",
            _of(methods, "steps together"),
        ),
        _stable(methods),
        _leads(
            "Fig. 5",
            "It is the most efficient in a pursuit's second half",
            "Steps from a mean distance of 150",
            _of(methods, "closing steps"),
        ),
        Claim(
            source="Table 1",
            says="The methods take the times listed",
            measured="Our copy has lost the table",
            test="None is possible",
            holds=None,
        ),
        _weights(varied),
        Claim(
            source="§3",
            says="Speed's weight matters most while the pursuers are far",
            measured=_delays(varied, "More λv while far"),
            test="Raising λv to 0.1 beyond a mean distance of 150 saves steps",
            holds=exceeds(-delay(varied, "More λv while far")),
        ),
        _helps(varied, "§3", "Enclosure's weight matters once they are near", "No λc while near"),
        _scenery(data["obstacles"]),
    ]


def ablations(data: Data) -> list[Claim]:
    varied = data["variations"]
    return [
        _speed_law(data["methods"]),
        _helps(
            varied,
            "§2.5.2",
            "Foreseeing the evader's path helps",
            "No prediction",
            "Constant-velocity prediction",
        ),
        _helps(
            varied,
            "§2.5.2",
            "Keeping only the turns that Q favours helps",
            "No narrowing",
            "Counts in place of Q",
        ),
        _helps(varied, "§2.5.3", "Steering by the potential field helps", "No potential field"),
        _helps(varied, "§2.5.5", "Solving for the Nash equilibrium helps", "No Nash solution"),
        _helps(varied, "§2.5.6", "Selecting among equilibria helps", "No selection"),
        _auction(varied),
        _shorter(data["obstacles"]),
    ]


def summary(data: Data) -> str:
    methods = data["methods"]

    def standing(measure: Measure) -> str:
        best = min(RIVALS, key=lambda rival: measure(rival).mean())
        own, other = measure(METHOD), measure(best)
        how = (
            "fewer than"
            if exceeds(other, own)
            else "more than"
            if exceeds(own, other)
            else "level with"
        )
        return f"{own.mean():.0f} steps, {how} the best rival's {other.mean():.0f} (`{best}`)"

    shares = ", ".join(f"{np.mean(100 * share):.0f}%" for share in _shares(data["obstacles"]))
    counts = ", ".join(map(str, data["obstacles"].levels("obstacles")))
    return (
        f"Against an evader that has learned, the paper's method takes "
        f"{standing(_of(methods, 'steps'))}. Once both sides have gone on learning it takes "
        f"{standing(_of(methods, 'steps together'))}. With {counts} obstacles, {shares} of its "
        "captures need a wall or an obstacle."
    )


def delay(varied: Results, label: str) -> Floats:
    """The steps that a variation adds to `game_q`'s."""
    return varied.values(f"steps: {label}") - varied.values("steps")


def _of(methods: Results, metric: str, setting: str = LEARNER) -> Measure:
    return lambda policy: methods.values(metric, policy=policy, label=setting)


def _listed(what: str, measure: Measure) -> str:
    return f"{what}: " + ", ".join(f"`{policy}` {show(measure(policy))}" for policy in METHODS)


def _is_least(measure: Measure) -> bool:
    return all(exceeds(measure(rival), measure(METHOD)) for rival in RIVALS)


def _leads(source: str, says: str, what: str, measure: Measure, **conditions: bool) -> Claim:
    return Claim(
        source=source,
        says=says,
        measured=_listed(what, measure),
        test=f"Each of the three rivals exceeds `{METHOD}`, {AGAINST[LEARNER]}",
        holds=_is_least(measure),
        conditions=conditions,
    )


def _sooner(methods: Results) -> Claim:
    elsewhere = {AGAINST[s]: _is_least(_of(methods, "steps", s)) for s in SETTINGS[1:]}
    says = "Its method captures sooner than the three others"
    return _leads("Table 1", says, "Steps", _of(methods, "steps"), **elsewhere)


def _stable(methods: Results) -> Claim:
    def spread(policy: str) -> Floats:
        steps = methods.episodes("steps", policy=policy, label=LEARNER)
        return np.asarray(steps.std(axis=1, ddof=1))

    return Claim(
        source="Table 1",
        says="Its capture time is fairly stable",
        measured=_listed("Standard deviation of steps", spread),
        test=f"The mean of the three rivals' exceeds `{METHOD}`'s",
        holds=exceeds(np.mean([spread(rival) for rival in RIVALS], axis=0), spread(METHOD)),
    )


def _weights(varied: Results) -> Claim:
    default = PursuitConfig().weights
    rest = 1 - default[2]
    others = {
        "no Kc": (rest, 0, default[2]),
        "equal": (1 / 3, 1 / 3, 1 / 3),
        "no Kd": (0, rest, default[2]),
        "no Kv": (default[0] / rest, default[1] / rest, 0),
    }

    def steps(weights: tuple[float, ...]) -> Floats:
        return varied.values(f"steps: {weights_label(weights)}")

    listed = (f"{name} {show(steps(w))}" for name, w in {"ours": default, **others}.items())
    return Claim(
        source="Fig. 6",
        says="The payoff's weights change the capture time greatly",
        measured=f"Steps: {', '.join(listed)}",
        test="One of the four takes over 1.5 times the steps of our weights",
        holds=any(exceeds(steps(w), 1.5 * steps(default)) for w in others.values()),
    )


def _shares(runs: Results) -> list[Floats]:
    return [runs.values("by scenery", obstacles=n) for n in runs.levels("obstacles")]


def _scenery(runs: Results) -> Claim:
    shares = _shares(runs)
    listed = (
        f"{show(100 * s)} with {n}" for n, s in zip(runs.levels("obstacles"), shares, strict=True)
    )
    return Claim(
        source="§2.2, Fig. 4",
        says="The more obstacles, the more captures use them",
        measured=f"Per cent that need scenery, walls included: {', '.join(listed)}",
        test="Each count's share exceeds that of the count before",
        holds=all(exceeds(more, fewer) for fewer, more in pairwise(shares)),
    )


def _delays(varied: Results, *labels: str) -> str:
    shown = (f"{label}: {show(delay(varied, label), 1, signed=True)} steps" for label in labels)
    return ". ".join(shown)


def _helps(varied: Results, source: str, says: str, label: str, *beside: str) -> Claim:
    return Claim(
        source=source,
        says=says,
        measured=_delays(varied, label, *beside),
        test=f"`{METHOD}` takes more steps without it",
        holds=exceeds(delay(varied, label)),
    )


def _speed_law(methods: Results) -> Claim:
    law, constant = (_of(methods, "steps", setting)(METHOD) for setting in (LEARNER, CONSTANT))
    return Claim(
        source="§2.5.4",
        says="Setting speed by force and distance helps",
        measured=f"{show(law)} steps with the law, and {show(constant)} at a constant 2",
        test=f"`{METHOD}` takes more steps at 2. The law is never slower, so this is no surprise",
        holds=exceeds(constant, law),
    )


def _auction(varied: Results) -> Claim:
    auction, drawn, nearest = (
        varied.values(f"steps: {name}") for name in ("auction", "random", "nearest")
    )
    return Claim(
        source="§2.4",
        says="An auction forms good teams",
        measured=f"Nine against three: {show(auction)} steps, {show(drawn)} in random teams, "
        f"{show(nearest)} if each takes its nearest",
        test="Both alternatives take more steps",
        holds=exceeds(drawn, auction) and exceeds(nearest, auction),
    )


def _shorter(runs: Results) -> Claim:
    steps = {n: runs.values("steps", obstacles=n) for n in runs.levels("obstacles")}
    return Claim(
        source="§2.2",
        says="Obstacles shorten a pursuit",
        measured="Steps: " + ", ".join(f"{show(own)} with {n}" for n, own in steps.items()),
        test=f"`{METHOD}` takes more steps with no obstacles than with 8",
        holds=exceeds(steps[0], steps[8]),
    )
