"""`gtrl sweep`."""

from argparse import Namespace

from gtrl_experiments import figures, overview
from gtrl_experiments.commands.common import report
from gtrl_experiments.results import as_csv, run_sweeps
from gtrl_experiments.runner import workers
from gtrl_experiments.store import Store
from gtrl_experiments.sweep import Sweep


def run(arguments: Namespace) -> int:
    sweep = Sweep.read(arguments.file).shifted(arguments.seed)
    store, on = Store(arguments.out), workers(arguments.workers, arguments.scheduler)
    outcome = run_sweeps({"sweep": sweep}, store, on, progress=True)
    results = outcome.results["sweep"]
    if results.records:
        files = {"results.csv": as_csv(results.table)}
        if len(results.curves):
            files["curves.csv"] = as_csv(results.curves)
        try:
            with figures.style():
                files |= figures.as_files(overview.draw(results))
        finally:
            store.publish([*outcome.keys, repr(results.columns)], files)
        print(f"{len(results.records):,} runs. Wrote {', '.join(files)} to {store.folder}")
    return report(outcome.failures)
