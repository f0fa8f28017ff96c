"""What the verdicts rest on, and what they come to."""

from gtrl_experiments.papers.slice_handover.claims import above, claims
from gtrl_experiments.papers.slice_handover.sweeps import BASELINES, OPTIMUM, RSS_BEST, Q
from gtrl_experiments.study import Data, Reading

READINGS = (
    Reading(
        "A flow gets the lesser of its shares of the link and of the core (§1)", "from the text"
    ),
    Reading("Every flow is a user, and users arrive and leave (§1, §4)", "from the text"),
    Reading("Q starts at 0 (§3.2), which at a high Kc favours untried moves", "from the text"),
    Reading("Users do not move, and all are paid the team's reward (§2.2, §4)", "from the text"),
    Reading(
        "Q's state is the user's link and its rounded offers; α = 0.2 (§2.2, §4)", "from the text"
    ),
    Reading(
        "Three stations, two slices, radio capacities of 8 to 12 and cores of 24", "our own choice"
    ),
    Reading("Eight slots, each filled at λ = 0.3 and emptied at μ = 0.1", "our own choice"),
    Reading("An arriving user takes its best offer, free of charge", "our own choice"),
    Reading("Ordinary Q-learning, with γ = 0.9, ε = 0.1 and a rate unit of 2", "our own choice"),
    Reading("Q is judged after long training, as our game may be the larger", "our own choice"),
    Reading(
        "RSS takes any slice of its station; the best slice is shown beside it", "our own choice"
    ),
)


def summary(data: Data) -> str:
    runs, rivals = data["policies"], [*BASELINES, RSS_BEST]
    earned = {label: runs.values("return", label=label).mean() for label in (Q, OPTIMUM, *rivals)}
    best = max(rivals, key=earned.__getitem__)
    beaten = sum(above(runs, "return", [Q], [rival]) for rival in BASELINES)
    made = claims(data)
    verdicts = [claim.holds for claim in made]
    conditional = sum(claim.verdict.startswith("holds only") for claim in made)
    return (
        f"Distributed Q earns {earned[Q] / earned[OPTIMUM]:.0%} of the exact optimum, and beats "
        f"{beaten} of the paper's {len(BASELINES)} baselines. The best of them, {best}, earns "
        f"{earned[best] / earned[OPTIMUM]:.0%}. Of {len(verdicts)} claims, {verdicts.count(True)} "
        f"hold as stated, {conditional} only under a condition, and {verdicts.count(None)} hang on "
        "a table that our copy has lost."
    )
