"""SARSA in the prisoner's dilemma on networks."""

from gtrl_experiments.papers.network_dilemma.charts import charts
from gtrl_experiments.papers.network_dilemma.claims import claims
from gtrl_experiments.papers.network_dilemma.sweeps import sweeps
from gtrl_experiments.papers.network_dilemma.table import policy_table
from gtrl_experiments.study import Study

STUDY = Study(
    title="Network dilemma",
    citation=(
        '"The Study of Cooperative Behaviour in Network Evolutionary Games Based on Reinforcement '
        'Learning", pp. 1073–1085, doi:10.12677/orf.2024.143340. Cooperation is the share of '
        "cooperators over rounds 1,001 to 1,100, on a lattice of 400 nodes with b = 1.2, unless "
        "stated. ES, BS and MS are SARSA with ε-greedy, Boltzmann and max-plus selection. The "
        "paper does not say how ties between values are broken: our default is at random, and "
        '"C ties" gives them to cooperation. "No toss" also drops the fair coin with which the '
        "paper's nodes choose their first action."
    ),
    sweeps=sweeps,
    claims=claims,
    figures=charts,
    policy_table=policy_table,
)
