"""Questions of our own, which the paper does not raise."""

from gtrl_experiments.papers.slice_handover.claims import above, joint_and_distributed, listed
from gtrl_experiments.papers.slice_handover.sweeps import (
    DIFFERENCE,
    EARLY_Q,
    HYSTERETIC,
    LAZY,
    MYOPIC_Q,
    OPTIMUM,
    RSS,
    RSS_BEST,
    SAW,
    Q,
)
from gtrl_experiments.study import Claim, Data, exceeds, show

#: Each question, the policy that must earn more for a yes, and the one beside it.
PAIRS = {
    "RSS gains by taking its station's best slice": (RSS_BEST, RSS),
    "SAW gains if users make only half its moves": (LAZY, SAW),
    "Q gains by training for longer than the paper's": (Q, EARLY_Q),
    "Q gains by a shorter horizon": (MYOPIC_Q, Q),
    "Q gains by heeding bad news slowly": (HYSTERETIC, Q),
    "Q gains if each user is paid what it adds": (DIFFERENCE, MYOPIC_Q),
}


def ablations(data: Data) -> list[Claim]:
    runs = data["policies"]
    found = [
        Claim(
            source="the paper's preset",
            says=question,
            measured=listed(runs, "return", [first, second, OPTIMUM]),
            test="The first return exceeds the second",
            holds=above(runs, "return", [first], [second]),
        )
        for question, (first, second) in PAIRS.items()
    ]
    joint, distributed = joint_and_distributed(data["joint"], "return")
    learns_more = Claim(
        source="two stations, three slots",
        says="Distributed Q earns more than joint Q after equal training",
        measured=f"Return: {show(distributed)} against {show(joint)}",
        test="The first return exceeds the second",
        holds=exceeds(distributed, joint),
    )
    return [*found, learns_more]
