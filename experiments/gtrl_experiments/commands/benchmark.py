"""`gtrl benchmark`."""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import replace

import gtrl_envs
from gtrl_envs.core.config import count
from gtrl_experiments.benchmark.attempts import Result
from gtrl_experiments.benchmark.entries import Entry
from gtrl_experiments.benchmark.scoreboard import Scoreboard
from gtrl_experiments.commands.common import report
from gtrl_experiments.commands.printing import aligned
from gtrl_experiments.lookup import refusal
from gtrl_experiments.runner import run_missing, workers
from gtrl_experiments.runs import Record, forget_files, key_of
from gtrl_experiments.store import Store
from gtrl_experiments.sweep import MAX_RUNS

MAX_SEEDS = 100


def _entries(arguments: Namespace) -> list[Entry]:
    """Each policy takes those of the `--with` settings that it has. Mistakes raise now."""
    names = [gtrl_envs.task(name).name for name in arguments.tasks] or gtrl_envs.tasks()
    usual = 2 if arguments.quick else 5
    n_seeds = count("--seeds", usual if arguments.seeds is None else arguments.seeds, MAX_SEEDS)
    settings, entries = dict(arguments.settings), list[Entry]()
    for name in dict.fromkeys(names):
        for policy in dict.fromkeys(arguments.policy):
            entry = Entry(task_name=name, policy=policy, quick=arguments.quick)
            try:
                entries.append(replace(entry, settings=dict(entry.named.taking(settings).settings)))
                entries[-1].identity()
            except ValueError as error:
                raise ValueError(f"on {name}: {error}") from None
    for name in settings.keys() - {key for entry in entries for key in entry.settings}:
        raise refusal(name, settings, [entry.named for entry in entries])
    first = MAX_RUNS * arguments.seed
    return [replace(entry, seed=first + k) for entry in entries for k in range(n_seeds)]


def _results(record: Record) -> list[Result]:
    return list(map(Result, *(record["curves"][name] for name in Result._fields)))


def run(arguments: Namespace) -> int:
    forget_files()
    with redirect_stdout(sys.stderr):
        entries = [(key_of(entry.identity()), entry) for entry in _entries(arguments)]
    store, on = Store(arguments.out), workers(arguments.workers, arguments.scheduler)
    failed = run_missing(dict(entries), store, on, progress=True)
    # A policy with a run missing has no overall figure that could be compared.
    dropped = {entry.policy for key, entry in entries if key in failed}
    finished = [(key, entry) for key, entry in entries if entry.policy not in dropped]
    if finished:
        board = Scoreboard(
            list(dict.fromkeys(entry.policy for _, entry in finished)),
            list({entry.task_name: entry.task for _, entry in finished}.values()),
            sorted({entry.seed for _, entry in finished}),
            {
                (entry.policy, entry.task_name, entry.seed): _results(store[key])
                for key, entry in finished
            },
        )
        caption = f"Scores and 95% intervals. Seeds: {len(board.seeds)}."
        caption += "".join(f" With {name}={value!r}." for name, value in arguments.settings)
        caption += " A quick run only checks that all works: do not cite it." * arguments.quick
        store.publish([key + entry.policy for key, entry in finished], board.files(caption))
        print(json.dumps(board.as_data()) if arguments.json else aligned(board.rows()))
        print(f"{caption} Wrote {store.folder}.", file=sys.stderr if arguments.json else sys.stdout)
    return report(
        [
            f"{e.policy} on {e.task_name}, seed {e.seed}: {failed[k]}"
            for k, e in entries
            if k in failed
        ]
    )
