"""Our own questions about the paper's methods."""

from gtrl_experiments.papers.network_dilemma.measures import level, listed
from gtrl_experiments.papers.network_dilemma.sweeps import (
    BEST,
    EDGES,
    ES,
    EXPLORING,
    IMITATION,
    NETWORKS,
    NO_TOSS,
    SHARED,
)
from gtrl_experiments.results import Results
from gtrl_experiments.study import Claim, Data, exceeds, matches, show


def _helps(says: str, source: str, runs: Results, label: str, rival: str) -> Claim:
    return Claim(
        source=source,
        says=says,
        measured=listed([label, rival], lambda each: level(runs, each)),
        test="The first exceeds the second.",
        holds=exceeds(level(runs, label), level(runs, rival)),
    )


def _messages(data: Data) -> Claim:
    gaps = {n: level(data[n], EXPLORING) - level(data[n], ES) for n in NETWORKS}
    return Claim(
        source="Eqs. 9 to 12",
        says="Max-plus changes what ES does, at the same ε",
        measured="MS with ε less ES: " + listed(NETWORKS, gaps.__getitem__, signed=True).upper(),
        test="They differ by more than 0.001 on some network.",
        holds=not all(matches(gap, 0, 0.001) for gap in gaps.values()),
    )


def _lasting(data: Data) -> Claim:
    early, late = level(data["rg"], NO_TOSS), level(data["long_run"], NO_TOSS)
    rounds = data["long_run"].levels("train_steps")[0]
    return Claim(
        source="Fig. 1a",
        says="The cooperation that C ties and no toss bring lasts",
        measured=f"{show(early, 3)} by round 1,100; {show(late, 3)} by round {rounds:,}",
        test="The two are within 0.05.",
        holds=matches(early, late, 0.05),
    )


def _degrees(data: Data) -> Claim:
    runs = data["degrees"]
    levels = {
        k: [level(runs, IMITATION, mean_degree=k, b=b) for b in (1.1, 1.15)]
        for k in runs.levels("mean_degree")
    }
    sharp = [k for k, (at, past) in levels.items() if exceeds(at, 0.05) and exceeds(0.05, past)]
    rows = (f"{k}: {at.mean():.2f}, {past.mean():.2f}" for k, (at, past) in levels.items())
    return Claim(
        source="Fig. 3",
        says="Imitation's threshold is the same at any degree",
        measured=f"At b = 1.1 and 1.15, by degree. {'; '.join(rows)}",
        test="Cooperation exceeds 0.05 at b = 1.1, and is below it at 1.15.",
        holds=len(sharp) == len(levels),
        conditions={f"at degree {' and '.join(map(str, sharp))}": bool(sharp)},
    )


def ablations(data: Data) -> list[Claim]:
    edges, tempted = data["edges"].where(b=1.2), data["temptation"].where(b=1.1)
    shared = data["sharing"].where(n_nodes=100)
    return [
        _messages(data),
        _helps("A table on each edge raises cooperation", "Eq. 10", edges, EDGES, ES),
        _helps("One table for all raises cooperation", "100 nodes", shared, SHARED, ES),
        _lasting(data),
        _helps(
            "Imitators cooperate more if they count themselves", "b = 1.1", tempted, BEST, IMITATION
        ),
        _degrees(data),
    ]
