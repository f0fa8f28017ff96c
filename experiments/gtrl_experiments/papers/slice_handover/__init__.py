"""Reproduces Qin, Zhao and Feng's experiments on slice handover."""

from gtrl_experiments.papers.slice_handover.claims import claims
from gtrl_experiments.papers.slice_handover.plates import plates, policy_table
from gtrl_experiments.papers.slice_handover.sweeps import sweeps
from gtrl_experiments.study import Study

STUDY = Study(
    title="Slice handover",
    citation=(
        "Qin Shuang, Zhao Guanqun and Feng Gang, “Dynamical Accessing Handoff by Using Multi-Agent "
        "Reinforcement Learning in Slice Based Mobile Networks”, *Journal of University of "
        "Electronic Science and Technology of China*, 2020 (2), 162–168."
    ),
    sweeps=sweeps,
    claims=claims,
    figures=plates,
    policy_table=policy_table,
)
