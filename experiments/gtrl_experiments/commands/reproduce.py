"""`gtrl reproduce`."""

from argparse import Namespace

from gtrl_envs.registry import game_class
from gtrl_experiments.commands.common import report
from gtrl_experiments.report import reproduce
from gtrl_experiments.runner import workers
from gtrl_experiments.store import Store


def run(arguments: Namespace) -> int:
    games = [game_class(game).name for game in arguments.games]
    store, on = Store(arguments.out), workers(arguments.workers, arguments.scheduler)
    failures = reproduce(
        games, store, on, quick=arguments.quick, seed=arguments.seed, progress=True
    )
    print(f"Wrote {store.folder / 'report.md'}")
    return report(failures)
