"""Qin, Zhao and Feng: distributed Q-learning for handover among network slices."""

from gtrl_experiments.papers.slice_handover.ablations import ablations
from gtrl_experiments.papers.slice_handover.charts import charts
from gtrl_experiments.papers.slice_handover.claims import claims
from gtrl_experiments.papers.slice_handover.summary import READINGS, summary
from gtrl_experiments.papers.slice_handover.sweeps import sweeps
from gtrl_experiments.papers.slice_handover.table import policy_table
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
    summary=summary,
    readings=READINGS,
    ablations=ablations,
    figures=charts,
    policy_table=policy_table,
)
