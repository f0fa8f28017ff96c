"""Runs the papers' studies, and writes their tables, figures and report."""

import importlib
from collections import Counter
from collections.abc import Mapping, Sequence

from gtrl_envs.errors import unknown
from gtrl_experiments import figures
from gtrl_experiments.results import as_csv, run_sweeps
from gtrl_experiments.runner import Workers
from gtrl_experiments.store import Store
from gtrl_experiments.study import Chart, Claim, Data, Scale, Study, markdown_table
from gtrl_experiments.sweep import Sweep

PAPERS = ("pursuit", "network_dilemma", "slice_handover", "crowdsensing", "anti_jamming")

_PREFACE = """\
# Which of the papers' claims hold

We have no code from any of the papers, and our copies lack most of their formulas and all of their
figures. Each game's `preset="paper"` is our closest reading of its text, and the verdicts are under
it. **A claim that fails here fails under that reading**, which may not be the authors'.

`gtrl reproduce` wrote this report. Each verdict is computed from the data by the test beneath it,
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
        sections.append(_section(study, data, claims[study.title], charts))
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
        rows.append([title, *(tally[k] for k in ("holds", "holds only", "does not", "cannot be"))])
    header = ["Paper", "Hold", "Hold only under a condition", "Do not hold", "Cannot be tested"]
    return markdown_table(header, rows)


def _verdicts(heading: str, claims: Sequence[Claim]) -> list[str]:
    """A table of short cells, and beneath it, folded away, the test behind each row."""
    rows = [
        [k, f"{c.says} ({c.source})", c.measured, f"**{c.verdict}**"]
        for k, c in enumerate(claims, 1)
    ]
    tests = "\n".join(f"{k}. {claim.test}" for k, claim in enumerate(claims, 1))
    return [markdown_table(["", heading, "We measure", "Verdict"], rows), _folded("Tests", tests)]


def _folded(title: str, text: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{text}\n\n</details>"


def _section(study: Study, data: Data, claims: Sequence[Claim], charts: Mapping[str, Chart]) -> str:
    parts = [f"## {study.title}", study.summary(data), study.citation]
    parts += _verdicts("The paper says", claims)
    parts.append(_folded("How we read it", markdown_table(["Reading", "Basis"], study.readings)))
    if ablations := study.ablations(data):
        parts += ["### Our own ablations", *_verdicts("We ask whether", ablations)]
    parts.append("### Figures")
    parts += [f"![{k.rpartition('/')[2]}]({k}.png)\n\n*{c.caption}*" for k, c in charts.items()]
    return "\n\n".join(parts)
