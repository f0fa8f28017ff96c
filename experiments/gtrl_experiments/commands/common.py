"""What the subcommands make of their shared options."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from gtrl_agents import deep
from gtrl_agents.storage import is_agent
from gtrl_envs.core.game import Game
from gtrl_envs.files import check_writable
from gtrl_experiments.global_seeds import seed_globals
from gtrl_experiments.lookup import Named, opponents, read_entrant, refusal
from gtrl_experiments.runs import named_game


def game_of(arguments: Namespace) -> Game:
    given = getattr(arguments, "policy", None) or []
    entrants = [*([given] if isinstance(given, str) else given), *arguments.opponent]
    seed_globals(arguments.seed, [read_entrant(text)[1] for text in entrants])
    return named_game(arguments.game, dict(arguments.parameters))


def policies_of(arguments: Namespace, game: Game, texts: Sequence[str]) -> list[Named]:
    """Each policy takes those of the `--with` settings that it has. Mistakes raise now."""
    settings = dict(arguments.settings)
    policies = [Named.of(text, game, arguments.control) for text in texts]
    policies = [policy.taking(settings) for policy in policies]
    for name in settings:
        if not any(name in policy.settings for policy in policies):
            raise refusal(name, settings, policies)
    for policy in policies:
        policy.describe()
    return policies


def opponent_of(arguments: Namespace, policy: Named) -> dict[str, object] | None:
    named = [Named.opponent(text, policy) for text in arguments.opponent]
    return opponents(named, lambda each: each.ready(arguments.seed, progress=True))


def holds_policy(path: str, kept: Sequence[str]) -> bool:
    """Whether saving here would replace a policy. Raises if it could not, or must not, be done.

    kept: the policies, as given to the command, that are not its to replace.
    """
    check_writable(path)
    taken = Path(path).exists() and Path(path).stat().st_size > 0
    if taken and not (is_agent(path) or deep.is_model(path)):
        raise FileExistsError(f"{path} exists and is not a saved policy, so it is not replaced")
    for _, text, _ in map(read_entrant, kept if taken else ()):
        if Path(text).is_file() and Path(text).samefile(path):
            raise FileExistsError(f"{path} is one of the players, so it is not replaced")
    return taken


def report(failures: Sequence[str]) -> int:
    """Print the failed runs, and give the exit status."""
    for failure in failures:
        print(f"gtrl: run failed: {' '.join(failure.split())}", file=sys.stderr)
    return int(bool(failures))
