"""Reproduces Zheng, Fan, Han and Tao's experiments on collaborative pursuit."""

from gtrl_experiments.papers.pursuit.charts import charts, policy_table
from gtrl_experiments.papers.pursuit.claims import READINGS, ablations, claims, summary
from gtrl_experiments.papers.pursuit.sweeps import sweeps
from gtrl_experiments.study import Study

STUDY = Study(
    title="Pursuit",
    citation=(
        "Zheng Yanbin, Fan Wenxin, Han Mengyun and Tao Xueli, “Multi-agent collaborative pursuit "
        "algorithm based on game theory and Q-learning”, *Journal of Computer Applications* "
        "40 (6), 2020, doi:10.11772/j.issn.1001-9081.2019101783."
    ),
    sweeps=sweeps,
    claims=claims,
    summary=summary,
    readings=READINGS,
    ablations=ablations,
    figures=charts,
    policy_table=policy_table,
)
