"""Wang: Stackelberg pricing for crowdsensing at several levels of accuracy."""

from gtrl_experiments.papers.crowdsensing.charts import charts
from gtrl_experiments.papers.crowdsensing.claims import ablations, claims, summary
from gtrl_experiments.papers.crowdsensing.sweeps import sweeps
from gtrl_experiments.papers.crowdsensing.table import policy_table
from gtrl_experiments.study import Reading, Study

STUDY = Study(
    title="Crowdsensing",
    citation=(
        "Wang Chen (王忱), Nanjing University of Posts and Telecommunications, on Stackelberg "
        "pricing for multi-accuracy crowdsensing; our copy has no title. SPA is its sliding price "
        "algorithm. J is the server's expected reward from the whole pool, and x* the top price "
        "of Theorem 2: the lowest that buys the target U from the M users."
    ),
    sweeps=sweeps,
    claims=claims,
    summary=summary,
    readings=[
        Reading(
            "SPA polls one random user a slide, slides M times, settles and runs on",
            "from the text",
        ),
        Reading("The server earns a report's grade less its pay, and e = 0.1", "from the text"),
        Reading("Optimal prices buy U and admit no fake, by definition", "from the text"),
        Reading(
            "A wrong grade is one level off, which gives the text's P − e/2 and 1 − e/2",
            "inferred from the paper's numbers",
        ),
        Reading(
            "The price falls if its own mean grade reaches U/M. The text's N·U/M, with N the users "
            "tested so far, does not find x*",
            "our own choice",
        ),
        Reading(
            "The paper gives N/M = 0.1, which is not a tenth polled in each round. We leave it "
            "out, and report polls of a tenth as a condition",
            "our own choice",
        ),
        Reading(
            "M = 1,000, P = 3, U = 1,500, costs on [0, 3], and fakes gain up to 0.5",
            "our own choice",
        ),
        Reading("The price intervals are the steps of 0.01 below x*", "our own choice"),
        Reading(
            "SPA slides again, with fresh records, if M rounds at its price miss U/M by two "
            "standard errors",
            "our own choice",
        ),
    ],
    ablations=ablations,
    figures=charts,
    policy_table=policy_table,
)
