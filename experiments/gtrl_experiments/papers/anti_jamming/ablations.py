"""Our own questions: which of the paper's changes matter, and which jammer fits its figures."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.anti_jamming.claims import DRIFTING, gain, reward
from gtrl_experiments.papers.anti_jamming.measures import COMPARED, K_STEP, ONE_STEP, TRADITIONAL
from gtrl_experiments.papers.anti_jamming.sweeps import DESCRIBED, JAMMERS, earned
from gtrl_experiments.study import Claim, Data, exceeds


def _helps(
    says: str, pair: Callable[[str], tuple[Floats, Floats]], jammers: Sequence[str]
) -> Claim:
    """`pair` gives the rewards against a jammer, with the change and without it."""
    pairs = {f"against `{jammer}`": pair(jammer) for jammer in jammers}
    leads = {against: exceeds(*rewards) for against, rewards in pairs.items()}
    return Claim(
        source="§3",
        says=says,
        measured=", ".join(f"{gain(*rewards)} {against}" for against, rewards in pairs.items()),
        test="The change raises the reward against each of these jammers",
        holds=all(leads.values()),
        conditions=leads,
    )


def _order(data: Data) -> Claim:
    rewards = [reward(data, user, DRIFTING) for user in COMPARED]
    return Claim(
        source="Fig. 4",
        says=f"`{DRIFTING}` ranks K-step, SARSA, fixed and random in the paper's order",
        measured=(
            f"{', '.join(f'{each.mean():.3f}' for each in rewards)}. With ε = 1/ln t, SARSA earns "
            f"{reward(data, ONE_STEP, DRIFTING).mean():.3f}"
        ),
        test="Each leads the next",
        holds=all(exceeds(*pair) for pair in pairwise(rewards)),
    )


def ablations(data: Data) -> list[Claim]:
    def seeing(jammer: str) -> Floats:
        label = f"{K_STEP} with the markov observation"
        return earned(data["readings"], label=label, opponent=jammer)

    return [
        _helps(
            "K-step returns help, when exploration is the same",
            lambda jammer: (reward(data, K_STEP, jammer), reward(data, ONE_STEP, jammer)),
            JAMMERS,
        ),
        _helps(
            "ε = 1/ln t serves one-step SARSA better than a fixed 0.1",
            lambda jammer: (reward(data, ONE_STEP, jammer), reward(data, TRADITIONAL, jammer)),
            JAMMERS,
        ),
        _helps(
            "K-step gains from seeing its own last channel, which the paper's state leaves out",
            lambda jammer: (seeing(jammer), reward(data, K_STEP, jammer)),
            DESCRIBED,
        ),
        _order(data),
    ]
