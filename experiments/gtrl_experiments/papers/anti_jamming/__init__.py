"""Zhu, Ma, Nan and Zhang: K-step SARSA(λ) against a jammer."""

from gtrl_experiments.papers.anti_jamming.ablations import ablations
from gtrl_experiments.papers.anti_jamming.charts import charts
from gtrl_experiments.papers.anti_jamming.claims import claims, summary
from gtrl_experiments.papers.anti_jamming.sweeps import sweeps
from gtrl_experiments.papers.anti_jamming.table import policy_table
from gtrl_experiments.study import Reading, Study

STUDY = Study(
    title="Anti-jamming",
    citation=(
        "Zhu Rui, Ma Yongtao, Nan Yafei and Zhang Yunlei, "
        "融合改进强化学习的认知无线电抗干扰决策算法 "
        "(A cognitive radio anti-jamming decision algorithm with improved reinforcement learning). "
        "A reward is the mean over all free slots of a run, exploration included."
    ),
    summary=summary,
    readings=(
        Reading("The user sees β and the jammer's last action, and not its own", "from the text"),
        Reading(
            "The dynamic jammer, `reactive`, aims where it last sensed the user", "from the text"
        ),
        Reading(
            "`drifting_sweep` is a dynamic jammer that does not follow the user: the paper's fixed "
            "user earns about 1.29 times what its random one does, under both of its jammers",
            "inferred from the paper's numbers",
        ),
        Reading(
            "That this jammer sweeps upwards, and strays at the sensing error", "our own choice"
        ),
        Reading("K = 5, λ = 0.85 (0.8 in Fig. 2), γ = 0.7 and ε = 1/ln t", "from the text"),
        Reading("Traditional SARSA has K = 1 and a fixed ε", "from the text"),
        Reading(
            "That ε is 0.1, the value towards which the paper says its own falls", "our own choice"
        ),
        Reading("The step size is 1/n, with n the visits to a state and action", "our own choice"),
        Reading("K stays 5, as the paper does not say when it falls to 1", "our own choice"),
        Reading("The primary user takes a tenth of the slots", "our own choice"),
        Reading("The fixed user and the jammers draw their powers uniformly", "our own choice"),
        Reading("Rewards are shares of the best unjammed efficiency", "our own choice"),
        Reading(
            "Fig. 2's mean deviation is the size of an update, under random play", "our own choice"
        ),
    ),
    sweeps=sweeps,
    claims=claims,
    ablations=ablations,
    figures=charts,
    policy_table=policy_table,
)
