"""`gtrl evaluate`."""

import json
import math
import sys
from argparse import Namespace
from contextlib import redirect_stdout

import gtrl_agents
from gtrl_agents import Evaluation, Interval
from gtrl_agents.evaluation import MAX_EPISODES
from gtrl_envs.core.config import count
from gtrl_experiments.commands.common import aligned, game_of, opponent_of, policies_of


def _evaluate_all(arguments: Namespace) -> dict[str, Evaluation]:
    game, seed = game_of(arguments), arguments.seed
    episodes = count("--episodes", arguments.episodes, MAX_EPISODES)
    policies = policies_of(arguments, game, arguments.policy)
    opponents: dict[str, object] = {}
    results: dict[str, Evaluation] = {}
    for named in policies:
        # Only a built-in opponent is sure to be unchanged by the last policy's training.
        if named.control not in opponents or any(":" in text for text in arguments.opponent):
            opponents[named.control] = opponent_of(arguments, named)
        opponent = opponents[named.control]
        policy = named.ready(seed, opponent, progress=True)
        results[named.text] = gtrl_agents.evaluate(
            policy,
            game,
            episodes,
            seed,
            opponent=opponent,
            control=arguments.control,
            progress=True,
        )
    return results


def run(arguments: Namespace) -> None:
    with redirect_stdout(sys.stderr):  # whatever a user's policy prints stays out of the result
        results = _evaluate_all(arguments)
    if arguments.json:
        summaries = {
            name: {metric: interval._asdict() for metric, interval in result.summary.items()}
            for name, result in results.items()
        }
        print(json.dumps({"policies": summaries}))
    else:
        metrics = list(
            dict.fromkeys(metric for result in results.values() for metric in result.summary)
        )
        rows = [[name, *(_show(r.summary.get(m)) for m in metrics)] for name, r in results.items()]
        print(aligned([["policy", *metrics], *rows]))
        print(f"Means and 95% intervals. Episodes: {arguments.episodes:,}.")
    for note in dict.fromkeys(note for result in results.values() for note in result.notes):
        print(note, file=sys.stderr if arguments.json else sys.stdout)


def _show(interval: Interval | None) -> str:
    """To two significant digits of the interval's width."""
    if interval is None:
        return "-"
    mean, low, high = interval
    if high - low < 1e-9:
        return f"{mean:z.6g}" if abs(mean) > 1e-9 else "0"
    digits = min(max(1 - math.floor(math.log10(high - low)), 0), 6)
    return f"{mean:z.{digits}f} [{low:z.{digits}f}, {high:z.{digits}f}]"
