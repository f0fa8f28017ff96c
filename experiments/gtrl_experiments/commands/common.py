"""What the subcommands make of their shared options."""

import sys
from argparse import Namespace
from collections.abc import Sequence

from gtrl_envs.core.game import Game
from gtrl_experiments.lookup import Named, opponents, refusal, role_of, saved_control
from gtrl_experiments.runs import named_game, seed_globals


def game_of(arguments: Namespace) -> Game:
    seed_globals(arguments.seed)
    return named_game(arguments.game, dict(arguments.parameters))


def control_of(arguments: Namespace, game: Game, text: str) -> str:
    """`--control`; else what a saved agent was trained for; else the game's usual role."""
    return str(arguments.control or saved_control(text, game) or role_of(game, None))


def policies_of(arguments: Namespace, game: Game, texts: Sequence[str]) -> list[Named]:
    """Each policy takes those of the `--with` settings that it has. Mistakes raise now."""
    settings = dict(arguments.settings)
    policies = [Named(text, game, control_of(arguments, game, text)) for text in texts]
    policies = [policy.taking(settings) for policy in policies]
    for name in settings:
        if not any(name in policy.settings for policy in policies):
            raise refusal(name, settings, policies)
    for policy in policies:
        policy.describe()
    return policies


def opponent_of(arguments: Namespace, policy: Named) -> dict[str, object] | None:
    named = [Named.opponent(text, policy, {}) for text in arguments.opponent]
    return opponents(named, lambda each: each.ready(arguments.seed, progress=True))


def report(failures: Sequence[str]) -> int:
    """Print the failed runs, and give the exit status."""
    for failure in failures:
        print(f"gtrl: run failed: {' '.join(failure.split())}", file=sys.stderr)
    return int(bool(failures))


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
