"""Runs the papers' studies, and writes their tables, figures and report."""

import importlib
from collections import Counter
from collections.abc import Mapping, Sequence

from gtrl_envs.errors import unknown
from gtrl_experiments import figures
from gtrl_experiments.results import as_csv, run_sweeps
from gtrl_experiments.runner import Workers
from gtrl_experiments.store import Store
from gtrl_experiments.study import Chart, Claim, Scale, Study, markdown_table
from gtrl_experiments.sweep import Sweep

PAPERS = ("pursuit", "network_dilemma", "slice_handover", "crowdsensing", "anti_jamming")

_PREFACE = """\
# Which of the papers' claims hold

We have no code from any of the papers, and our copies lack most of their formulas and all of their
figures. The formulas and several parameters are therefore our reconstruction, which each game's
page sets out. **A claim that fails here fails under that reading**, which may not be the authors'.

`gtrl reproduce` wrote this report. Each verdict is computed from the data by the test beside it,
over at least {seeds} seeds that all policies share. Intervals (±) and bands are 95%, by Student's t
over seeds, with no correction for the number of tests.
"""
_QUICK = (
    "\n**This is a `--quick` run, with too few seeds and steps for its verdicts to be cited.**\n"
)


def reproduce(
    games: Sequence[str],
    store: Store,
    on: Workers,
    *,
    quick: bool,
    seed: int = 0,
    progress: bool = False,
) -> list[str]:
    """Returns the failures. A study with a failed run is left out of the report."""
    for game in games:
        if game not in PAPERS:
            raise unknown("paper", game, PAPERS)
    studies: dict[str, Study] = {
        game: importlib.import_module(f"gtrl_experiments.papers.{game}").STUDY
        for game in games or PAPERS
    }
    sweeps = {
        f"{game}/{name}": Sweep.of(**keys).shifted(seed)
        for game, study in studies.items()
        for name, keys in study.sweeps(Scale(quick)).items()
    }
    outcome = run_sweeps(sweeps, store, on, progress=progress)
    files: dict[str, bytes] = {}
    claims, sections = {}, []
    for game, study in studies.items():
        own = {name: results for name, results in outcome.results.items() if name.startswith(game)}
        if own.keys() & outcome.incomplete:
            sections.append(f"## {study.title}\n\nSome runs failed, so there are no verdicts.")
            continue
        data = {name.removeprefix(f"{game}/"): results for name, results in own.items()}
        for name, results in own.items():
            files[f"tables/{name}.csv"] = as_csv(results.table)
            if len(results.curves):
                files[f"tables/{name}_curves.csv"] = as_csv(results.curves)
        with figures.style():
            charts = {
                f"figures/{game}_{name}": chart for name, chart in study.figures(data).items()
            }
            files |= figures.as_files({name: chart.figure for name, chart in charts.items()})
        files[f"tables/{game}/policies.md"] = study.policy_table(data).encode()
        claims[study.title] = study.claims(data)
        sections.append(_section(study, claims[study.title], charts))
    preface = _PREFACE.format(seeds=Scale(quick).seeds) + _QUICK * quick
    files["report.md"] = (
        "\n\n".join([preface.rstrip(), _overview(claims), *sections]) + "\n"
    ).encode()
    store.publish(outcome.keys, files)
    return outcome.failures


def _overview(claims: Mapping[str, Sequence[Claim]]) -> str:
    rows = []
    for title, made in claims.items():
        tally = Counter(" ".join(claim.verdict.split()[:2]) for claim in made)
        rows.append([title, tally["holds"], tally["holds only"], tally["does not"]])
    return markdown_table(["Paper", "Hold", "Hold only under a condition", "Do not hold"], rows)


def _section(study: Study, claims: Sequence[Claim], charts: Mapping[str, Chart]) -> str:
    rows = [[f"{c.says} ({c.source})", c.measured, c.test, f"**{c.verdict}**"] for c in claims]
    table = markdown_table(["The paper says", "We measure", "Test", "Verdict"], rows)
    pictures = [
        f"![{name.rpartition('/')[2]}]({name}.png)\n\n*{p.caption}*" for name, p in charts.items()
    ]
    return "\n\n".join([f"## {study.title}", study.citation, table, *pictures])
