"""Zhu, Ma, Nan and Zhang: K-step SARSA(λ) against a jammer."""

from gtrl_experiments.papers.anti_jamming.charts import charts
from gtrl_experiments.papers.anti_jamming.claims import claims
from gtrl_experiments.papers.anti_jamming.sweeps import sweeps
from gtrl_experiments.papers.anti_jamming.table import policy_table
from gtrl_experiments.study import Study

STUDY = Study(
    title="Anti-jamming",
    citation=(
        "Zhu Rui, Ma Yongtao, Nan Yafei and Zhang Yunlei, "
        "融合改进强化学习的认知无线电抗干扰决策算法 "
        "(A cognitive radio anti-jamming decision algorithm with improved reinforcement learning). "
        "Unless stated, users have the paper's observation, and a reward is the mean over all free "
        "slots of a run, exploration included."
    ),
    sweeps=sweeps,
    claims=claims,
    figures=charts,
    policy_table=policy_table,
)
