"""The `gtrl` command. Each subcommand's module is imported only when it runs."""

import argparse
import ast
import importlib
import io
import os
import sys
import tomllib
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from gtrl_envs.errors import unknown
from gtrl_experiments.notices import announce_compiling

POLICY_HELP = "a name, a saved agent, a Stable-Baselines3 model or module:callable"
#: What several opponents mean, where they form no mixture.
SEVERAL = {"crossplay": "each has a column", "league": "those to start from"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def _assignment(text: str) -> tuple[str, Any]:
    """`name=value`, where the value is TOML, a Python literal, or else plain text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected name=value, got {text!r}")
    with suppress(ValueError):
        return name.strip(), tomllib.loads(f"value = {value}")["value"]
    with suppress(ValueError, SyntaxError):
        return name.strip(), ast.literal_eval(value)
    return name.strip(), value


def _count(text: str) -> int:
    """A whole number from 0, which may be written like 1e6."""
    with suppress(ValueError):
        if (number := float(text)) >= 0 and number.is_integer():
            return int(text) if text.isdecimal() else int(number)
    raise argparse.ArgumentTypeError(f"expected a whole number, got {text!r}")


def _add_assignments(sub: argparse.ArgumentParser, flag: str, dest: str, whose: str) -> None:
    sub.add_argument(
        flag,
        dest=dest,
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"a parameter of the {whose}; repeatable",
    )


def _parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = _Parser(prog="gtrl", description="Game-theoretic reinforcement-learning environments.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, does: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=does, description=f"{does.capitalize()}.")
        if name != "list":
            sub.add_argument("--seed", type=_count, default=0, metavar="N", help="default: 0")
        return sub

    def game_command(name: str, does: str) -> argparse.ArgumentParser:
        sub = command(name, does)
        sub.add_argument("game", help="a short name, a registered id, or module:id")
        sub.add_argument("--control", metavar="WHO", help="the role, or one agent, to play")
        sub.add_argument(
            "--opponent",
            action="append",
            default=[],
            metavar="[WHO=]P[@WEIGHT]",
            help=f"who plays the other agents; {SEVERAL.get(name, 'several form a mixture')}",
        )
        _add_assignments(sub, "--set", "parameters", "game")
        _add_assignments(sub, "--with", "settings", "policy")
        return sub

    def scoring_command(name: str, does: str) -> argparse.ArgumentParser:
        sub = game_command(name, does)
        sub.add_argument("--policy", required=True, action="append", metavar="P", help=POLICY_HELP)
        sub.add_argument("--episodes", type=_count, default=100, metavar="N", help="default: 100")
        sub.add_argument("--json", action="store_true", help="print only JSON")
        return sub

    def with_runner(sub: argparse.ArgumentParser) -> argparse.ArgumentParser:
        sub.add_argument("--out", required=True, metavar="DIR", help="runs stored here are reused")
        where = sub.add_mutually_exclusive_group()
        where.add_argument("--workers", type=_count, metavar="N", help="default: one a core")
        where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler")
        return sub

    sub = command("list", "list the games, one game's parameters and policies, or the tasks")
    sub.add_argument("game", nargs="?", metavar="GAME|tasks")

    sub = game_command("watch", "watch a policy play")
    sub.add_argument("--policy", metavar="P", help=POLICY_HELP)
    sub.add_argument("--learn", action="store_true", help="watch it learn, from scratch")
    sub.add_argument(
        "--record", nargs="?", const="", metavar="FILE", help="a .gif or .mp4; no window"
    )
    sub.add_argument("--episodes", type=_count, metavar="N", help="stop after this many")
    sub.add_argument("--steps", type=_count, metavar="N", help="stop after this many rounds")

    game_command("play", "steer the evader, or one pursuer, by keyboard or mouse")

    sub = game_command("train", "train a learner and save it")
    sub.add_argument("--policy", required=True, metavar="P", help="a name, or an agent to resume")
    sub.add_argument(
        "--steps",
        type=_count,
        metavar="N",
        help="rounds, or samples for ppo and dqn; default: its budget",
    )
    sub.add_argument("--out", required=True, metavar="FILE")
    sub.add_argument("--tensorboard", metavar="DIR", help="log the curves there")

    scoring_command("evaluate", "score policies on the same fresh episodes")

    sub = scoring_command("crossplay", "play every policy against every opponent")
    sub.add_argument("--out", metavar="DIR", help="write the table and a heat map there")

    sub = scoring_command("exploit", "score a policy against the best response to it")
    sub.add_argument("--learned", action="store_true", help="even where a solver applies")
    sub.add_argument(
        "--steps", type=_count, metavar="N", help="to learn it; default: ippo's budget"
    )
    sub.add_argument("--out", metavar="FILE", help="save the best response")

    sub = with_runner(game_command("league", "train best responses to each other, round by round"))
    sub.add_argument(
        "--policy", action="append", default=[], metavar="P[@WEIGHT]", help="one to start from"
    )
    sub.add_argument("--rounds", type=_count, default=12, metavar="N", help="default: 12")
    sub.add_argument("--steps", type=_count, metavar="N", help="of a response; default: ippo's")
    sub.add_argument("--episodes", type=_count, default=100, metavar="N", help="default: 100")
    sub.add_argument(
        "--anchor",
        type=float,
        default=0.0,
        metavar="SHARE",
        help="of training, against the policies that the league starts from; default: 0",
    )

    sub = with_runner(command("benchmark", "train and score learners on the benchmark's tasks"))
    sub.add_argument("tasks", nargs="*", metavar="TASK", help="default: all of `gtrl list tasks`")
    sub.add_argument(
        "--policy",
        required=True,
        action="append",
        metavar="P",
        help="a name, paper, rule, or module:function from a task and a seed to a policy",
    )
    _add_assignments(sub, "--with", "settings", "policy")
    sub.add_argument("--seeds", type=_count, metavar="N", help="default: 5, or 2 if quick")
    sub.add_argument("--quick", action="store_true", help="a tenth of each budget")
    sub.add_argument("--json", action="store_true", help="print only JSON")

    sub = with_runner(command("reproduce", "rerun the papers' experiments and test their claims"))
    sub.add_argument("games", nargs="*", metavar="GAME", help="default: all five")
    sub.add_argument("--quick", action="store_true", help="a few seeds and short runs")

    sub = with_runner(command("sweep", "run a grid of experiments from a TOML file"))
    sub.add_argument("file", metavar="FILE.toml")
    return parser, list(commands.choices)


def main(argv: Sequence[str] | None = None) -> int:
    """Errors are one line. Set GTRL_DEBUG=1 for the traceback."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser, commands = _parser()
    warnings.formatwarning = lambda message, *_, **__: f"gtrl: warning: {message}\n"
    announce_compiling()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows may not take Greek letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if words and not words[0].startswith("-") and words[0] not in commands:
            raise unknown("command", words[0], commands)
        arguments = parser.parse_args(words)
        module = importlib.import_module(f"gtrl_experiments.commands.{arguments.command}")
        return int(module.run(arguments) or 0)
    except KeyboardInterrupt:
        print("gtrl: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        return 1
    except Exception as error:
        if os.environ.get("GTRL_DEBUG"):
            raise
        ours = isinstance(error, ValueError | OSError | ImportError)
        kind = [] if ours else [f"{type(error).__name__}:"]
        print("gtrl: error:", *kind, *str(error).split(), file=sys.stderr)
        return 1
