"""Wang: Stackelberg pricing for crowdsensing at several levels of accuracy."""

from gtrl_experiments.papers.crowdsensing.charts import charts
from gtrl_experiments.papers.crowdsensing.claims import claims
from gtrl_experiments.papers.crowdsensing.sweeps import sweeps
from gtrl_experiments.papers.crowdsensing.table import policy_table
from gtrl_experiments.study import Study

STUDY = Study(
    title="Crowdsensing",
    citation=(
        "Wang Chen (王忱), Nanjing University of Posts and Telecommunications, on Stackelberg "
        "pricing for multi-accuracy crowdsensing; our copy has no title. Unless stated, SPA faces "
        "1,000 users and polls a tenth of them in each round. J is the server's expected reward "
        "from the whole pool, and x* the top price of Theorem 2."
    ),
    sweeps=sweeps,
    claims=claims,
    figures=charts,
    policy_table=policy_table,
)
