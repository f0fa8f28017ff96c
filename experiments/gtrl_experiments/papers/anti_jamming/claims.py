"""The paper's claims, each with its test."""

from functools import partial

from gtrl_baselines.anti_jamming import best_response, fixed_user, random_user, value
from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.anti_jamming.measures import USERS
from gtrl_experiments.papers.anti_jamming.sweeps import (
    JAMMERS,
    LEARNERS,
    READINGS,
    earned,
)
from gtrl_experiments.results import Results
from gtrl_experiments.study import Claim, Data, exceeds, show

CONFIG = AntiJammingConfig()


def _gain(first: Floats, second: Floats) -> str:
    return f"{first.mean() / second.mean() - 1:+z.1%}"


def _users(results: Results, jammer: str) -> list[Floats]:
    return [earned(results, policy=user, opponent=jammer) for user in USERS]


def _convergence(data: Data) -> Claim:
    results = data["convergence"]
    steps, _ = results.curve("error", n_steps=1)
    early = len(steps) // 10 - 1

    def at(metric: str, n_steps: int, point: int = early) -> Floats:
        return results.curve(metric, n_steps=n_steps)[1][:, point]

    def twice_as_fast(metric: str) -> bool:
        return exceeds(at(metric, 1, 2 * early + 1), at(metric, 5))

    errors = ", ".join(f"{show(at('error', k), 3)} for K = {k}" for k in results.levels("n_steps"))
    return Claim(
        source="Fig. 2",
        says="K-step returns make the mean deviation of Q converge about twice as fast",
        measured=(
            f"At slot {steps[early]:,.0f} of random play the values' mean error is {errors}. "
            f"An update's size is {show(at('update', 1), 3)} for K = 1 and "
            f"{show(at('update', 5), 3)} for K = 5"
        ),
        test="K = 5's updates are smaller at that slot than K = 1's after twice as many",
        holds=twice_as_fast("update"),
        conditions={"if deviation means the error from the true values": twice_as_fast("error")},
    )


def _over_sarsa(data: Data, jammer: str, stated: float, source: str, says: str) -> Claim:
    ours, sarsa, _, _ = _users(data["one_user"], jammer)
    read = partial(earned, data["readings"], opponent=jammer)
    pairs = {name: [read(label=name, policy=user) for user in LEARNERS] for name in READINGS}
    others = ", ".join(f"{_gain(*pair)} {name}" for name, pair in pairs.items())
    return Claim(
        source=source,
        says=says,
        measured=f"{show(ours, 3)} against {show(sarsa, 3)}: {_gain(ours, sarsa)}. It is {others}",
        test=f"K-step leads by over half the stated {stated:.0%}",
        holds=exceeds(ours, (1 + stated / 2) * sarsa),
        conditions={name: exceeds(k, (1 + stated / 2) * one) for name, (k, one) in pairs.items()},
    )


def _over_baselines(data: Data, jammer: str, source: str, stated: tuple[float, float]) -> Claim:
    ours, _, fixed, random = _users(data["one_user"], jammer)
    return Claim(
        source=source,
        says=(
            f"Against the {jammer} jammer K-step beats fixed by {stated[0]:.1%} "
            f"and random by {stated[1]:.1%}"
        ),
        measured=(
            f"{_gain(ours, fixed)} over fixed and {_gain(ours, random)} over random. No user can "
            f"earn more than {best_response(CONFIG, jammer).value:.3f}"
        ),
        test="K-step leads each by over half the stated margin",
        holds=exceeds(ours, (1 + stated[0] / 2) * fixed)
        and exceeds(ours, (1 + stated[1] / 2) * random),
        conditions={"as an ordering": exceeds(ours, fixed) and exceeds(ours, random)},
    )


def _fixed_over_random(data: Data) -> Claim:
    *_, fixed, random = _users(data["one_user"], "reactive")
    exact = [value(CONFIG, user(CONFIG), "reactive") for user in (fixed_user, random_user)]
    return Claim(
        source="Fig. 4",
        says="Against the reactive jammer the fixed user, at 0.511, beats the random one, at 0.396",
        measured=(
            f"{show(fixed, 3)} against {show(random, 3)}; exactly {exact[0]:.3f} and {exact[1]:.3f}"
        ),
        test="Fixed leads random",
        holds=exceeds(fixed, random),
    )


def _harder_jammer(data: Data) -> Claim:
    reactive, random = (_users(data["one_user"], jammer)[0] for jammer in JAMMERS)
    best = [best_response(CONFIG, jammer).value for jammer in JAMMERS]
    return Claim(
        source="Figs. 4 and 5",
        says="The learner does worse against random jamming than against reactive",
        measured=(
            f"{show(random, 3)} against the random jammer and {show(reactive, 3)} against the "
            f"reactive; the optima are {best[1]:.3f} and {best[0]:.3f}"
        ),
        test="K-step earns more against the reactive jammer",
        holds=exceeds(reactive, random),
    )


def _successes(data: Data) -> Claim:
    curves = {user: data["successes"].curve(user) for user in USERS}
    share = {user: counts[:, -1] / steps[-1] for user, (steps, counts) in curves.items()}
    lead = share["sarsa_lambda"] - share["sarsa"]
    return Claim(
        source="Fig. 6",
        says="Against the random jammer, learning gives more slots above the median reward",
        measured=(
            f"Shares of all slots: {', '.join(f'{u} {show(s, 3)}' for u, s in share.items())}. "
            f"The learners differ by {show(lead, 3, signed=True)}"
        ),
        test="Each learner leads each baseline",
        holds=all(exceeds(share[a], share[b]) for a in LEARNERS for b in ("fixed", "random")),
    )


def _two_users(data: Data) -> Claim:
    ours, sarsa, fixed, random = _users(data["two_users"], "random")
    return Claim(
        source="Fig. 7",
        says="With two users and two random beams, K-step earns 47.7% more than random play",
        measured=(
            f"{show(ours, 3)} against {show(random, 3)}: {_gain(ours, random)}. SARSA earns "
            f"{show(sarsa, 3)}, and the fixed user {show(fixed, 3)}"
        ),
        test="K-step leads by over half the stated 47.7%",
        holds=exceeds(ours, (1 + 0.477 / 2) * random),
    )


def claims(data: Data) -> list[Claim]:
    reactive, random = "Against the reactive jammer K-step", "Against the random jammer K-step"
    return [
        _convergence(data),
        _over_sarsa(data, "reactive", 0.2, "Fig. 4", f"{reactive} earns 0.755, and SARSA 0.626"),
        _over_baselines(data, "reactive", "Fig. 4", (0.478, 0.906)),
        _fixed_over_random(data),
        _over_sarsa(data, "random", 0.09, "Figs. 3 and 5", f"{random} beats SARSA by 9%"),
        _over_baselines(data, "random", "Fig. 5", (0.255, 0.611)),
        _harder_jammer(data),
        _successes(data),
        _two_users(data),
    ]
