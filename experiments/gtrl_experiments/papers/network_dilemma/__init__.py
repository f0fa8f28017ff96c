"""SARSA in the prisoner's dilemma on networks."""

from gtrl_experiments.papers.network_dilemma.ablations import ablations
from gtrl_experiments.papers.network_dilemma.charts import charts
from gtrl_experiments.papers.network_dilemma.claims import claims, summary
from gtrl_experiments.papers.network_dilemma.sweeps import TURNOVER, sweeps
from gtrl_experiments.papers.network_dilemma.table import policy_table
from gtrl_experiments.study import Reading, Study

READINGS = [
    Reading(
        "Payoffs (1, 0, b, 0), rewards (Π/k)^θ, and a coin for the first action", "from the text"
    ),
    Reading("An imitator copies its best neighbour, and does not count itself", "from the text"),
    Reading("MS takes the best action and has no ε (Eq. 12)", "from the text"),
    Reading("BS has the temperature 5·0.9999^t, and ES has ε = 0.04", "from the text"),
    Reading("ER's edges move during play", "from the text"),
    Reading(
        "MS with ε, as Fig. 1b has all three meet at ε = 0.8", "inferred from the paper's numbers"
    ),
    Reading(
        "Degree 8, at which imitation fails just past b = 1.1", "inferred from the paper's numbers"
    ),
    Reading(
        "b = 1.2, θ = 0.5 and γ = 0.8, its best values for ES", "inferred from the paper's numbers"
    ),
    Reading("RG is a random regular graph, and is used wherever none is named", "our own choice"),
    Reading(
        f"{TURNOVER:.0%} of ER's edges trade ends in a round, keeping degrees", "our own choice"
    ),
    Reading("400 nodes, α = 0.1, and WS moves a tenth of its edges", "our own choice"),
    Reading(
        "The state is a node's last action; values start at 0; ties fall at random",
        "our own choice",
    ),
]

STUDY = Study(
    title="Network dilemma",
    citation=(
        '"The Study of Cooperative Behaviour in Network Evolutionary Games Based on Reinforcement '
        'Learning", pp. 1073–1085, doi:10.12677/orf.2024.143340. Cooperation is the share of '
        "cooperators over rounds 1,001 to 1,100, on a random regular graph (RG) of 400 nodes and "
        "degree 8 with b = 1.2, unless stated. ES, BS and MS are SARSA with ε-greedy, Boltzmann "
        'and max-plus selection. "C ties" gives ties between values to cooperation, and "no toss" '
        "also drops the coin that chooses the first action."
    ),
    sweeps=sweeps,
    claims=claims,
    summary=summary,
    readings=READINGS,
    ablations=ablations,
    figures=charts,
    policy_table=policy_table,
)
