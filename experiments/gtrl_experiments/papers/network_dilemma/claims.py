"""The claims of the paper's Figs. 1, 2 and 7, which compare methods, each with its test."""

from itertools import combinations

from gtrl_envs.core.arrays import Floats
from gtrl_experiments.papers.network_dilemma import effects
from gtrl_experiments.papers.network_dilemma.measures import (
    WITH_EPSILON,
    at_high_epsilon,
    level,
    listed,
)
from gtrl_experiments.papers.network_dilemma.sweeps import (
    BS,
    ES,
    EXPLORING,
    IMITATION,
    LEARNERS,
    MS,
    NETWORKS,
    NO_TOSS,
    TIES,
)
from gtrl_experiments.study import Claim, Data, exceeds, matches, show


def _high_cooperation(data: Data) -> Claim:
    runs = data["rg"]
    recalling = level(data["states"], TIES, state="both")
    return Claim(
        source="Fig. 1a",
        says="ES keeps cooperation above 0.9",
        measured=listed([ES, TIES, NO_TOSS], lambda label: level(runs, label)),
        test="Cooperation exceeds 0.9.",
        holds=exceeds(level(runs, ES), 0.9),
        conditions={
            "with C ties and no toss": exceeds(level(runs, NO_TOSS), 0.9),
            "with C ties and a richer state": exceeds(recalling, 0.9),
        },
    )


def _ranking(data: Data) -> Claim:
    def leads(label: str) -> bool:
        return all(
            exceeds(level(data[network], label), level(data[network], other))
            for network in NETWORKS
            for other in (BS, MS)
        )

    return Claim(
        source="Figs. 1a, 2",
        says="ES cooperates more than BS and MS",
        measured="On RG: " + listed(LEARNERS, lambda label: level(data["rg"], label)),
        test="ES exceeds each on all four networks. It cannot exceed MS with ε, which equals it.",
        holds=leads(ES),
        conditions={"if ES alone has C ties": leads(TIES)},
    )


def _coincidence(data: Data) -> Claim:
    def high(label: str) -> Floats:
        return level(at_high_epsilon(data, label), label)

    def coincide(ms: str) -> bool:
        return all(matches(high(a), high(b), 0.05) for a, b in combinations((ES, BS, ms), 2))

    return Claim(
        source="Fig. 1b",
        says="At ε = 0.8 the three learners almost coincide",
        measured=listed([*LEARNERS, EXPLORING], high),
        test="Every pair is within 0.05. This ε confines an ε-greedy policy to 0.4 to 0.6.",
        holds=coincide(MS),
        conditions={WITH_EPSILON: coincide(EXPLORING)},
    )


def _learning_wins(data: Data) -> Claim:
    def lead(network: str, label: str = ES) -> Floats:
        return level(data[network], label) - level(data[network], IMITATION)

    def wins(sweep: str) -> bool:
        return all(exceeds(lead(sweep, label)) for label in LEARNERS)

    won = list(filter(wins, NETWORKS))
    return Claim(
        source="Figs. 1, 2",
        says="Learning raises cooperation above imitation on all four networks",
        measured="ES less imitation: " + listed(NETWORKS, lead, 2, signed=True).upper(),
        test="ES, BS and MS exceed imitation on each network.",
        holds=won == NETWORKS,
        conditions={
            f"on {' and '.join(map(str.upper, won))}": bool(won),
            "at b = 1.9": all(wins(f"{network}_tempted") for network in NETWORKS),
        },
    )


def _max_plus_leads(data: Data) -> Claim:
    def lead(network: str, ms: str = MS) -> Floats:
        return level(data[network], ms) - level(data[network], BS)

    def ordered(ms: str) -> bool:
        return all(exceeds(lead(n, ms) * (-1 if n == "er" else 1)) for n in NETWORKS)

    return Claim(
        source="Fig. 2",
        says="MS cooperates more than BS, except on ER",
        measured="MS less BS: " + listed(NETWORKS, lead, signed=True).upper(),
        test="MS exceeds BS on BA, RG and WS, and BS exceeds MS on ER.",
        holds=ordered(MS),
        conditions={WITH_EPSILON: ordered(EXPLORING)},
    )


def _boltzmann_likes_hubs(data: Data) -> Claim:
    def on(network: str) -> Floats:
        return level(data[network], BS)

    return Claim(
        source="Fig. 2",
        says="BS does best on BA",
        measured=listed(NETWORKS, on).upper(),
        test="BS on BA exceeds BS on each other network.",
        holds=all(exceeds(on("ba"), on(network)) for network in NETWORKS if network != "ba"),
    )


def _payoffs(data: Data) -> list[Claim]:
    def low(label: str) -> Floats:
        return data["rg"].values("train_payoff", label=label)

    def high(label: str) -> Floats:
        return at_high_epsilon(data, label).values("train_payoff")

    def richest(label: str) -> bool:
        return all(exceeds(low(label), low(other)) for other in (BS, MS))

    most = Claim(
        source="Fig. 7a",
        says="ES earns the highest mean payoff",
        measured=listed(LEARNERS, low, 2),
        test="ES exceeds BS and MS.",
        holds=richest(ES),
        conditions={"if ES alone has C ties": richest(TIES)},
    )
    falls = Claim(
        source="Fig. 7",
        says="ES earns less at a high ε",
        measured=f"{show(low(ES), 2)} at ε = 0.04; {show(high(ES), 2)} at 0.8",
        test="The first exceeds the second.",
        holds=exceeds(low(ES), high(ES)),
    )
    overtakes = Claim(
        source="Fig. 7b",
        says="At ε = 0.8, MS earns the most",
        measured=listed([*LEARNERS, EXPLORING], high, 2),
        test="MS exceeds ES and BS.",
        holds=all(exceeds(high(MS), high(other)) for other in (ES, BS)),
        conditions={"against ES": exceeds(high(MS), high(ES))},
    )
    return [most, falls, overtakes]


def claims(data: Data) -> list[Claim]:
    return [
        _high_cooperation(data),
        _ranking(data),
        _coincidence(data),
        _learning_wins(data),
        _max_plus_leads(data),
        _boltzmann_likes_hubs(data),
        *effects.claims(data),
        *_payoffs(data),
    ]


def summary(data: Data) -> str:
    def mean(label: str) -> str:
        return f"{level(data['rg'], label).mean():.2f}"

    made = claims(data)
    return (
        f"At b = 1.2 the learners keep cooperation at {mean(ES)} (ES), {mean(BS)} (BS) and "
        f"{mean(MS)} (MS), where imitation keeps {mean(IMITATION)} and a coin would give 0.5. "
        f"The paper has ES above 0.9, and ours is at {mean(NO_TOSS)} if every node starts by "
        f"cooperating and breaks ties that way. Of its {len(made)} claims, "
        f"{sum(bool(claim.holds) for claim in made)} hold as we read it."
    )
