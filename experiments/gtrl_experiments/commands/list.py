"""`gtrl list`."""

import textwrap
from argparse import Namespace

import gtrl_envs
from gtrl_envs.registry import game_class
from gtrl_experiments import catalogue
from gtrl_experiments.catalogue import Table, summary
from gtrl_experiments.commands.printing import aligned
from gtrl_experiments.runs import named_game


def run(arguments: Namespace) -> None:
    if arguments.game is None:
        games = gtrl_envs.games().items()
        print(aligned([[name, env_id, summary(game_class(name))] for name, env_id in games]))
        return
    if arguments.game == "tasks":
        tasks = gtrl_envs.tasks().values()
        print(aligned([[t.name, t.id, f"{t.frames:>9,} frames", t.summary] for t in tasks]))
        return
    game = named_game(arguments.game, {})
    print(f"{game.name}: {summary(type(game))}")
    parameters = [
        [f"{name} = {default}", f"{doc} Takes {allowed}."]
        for name, default, allowed, doc, _ in catalogue.parameters(game.Config())
    ]
    parts = {
        "Parameters (--set)": parameters,
        "Presets (--set preset=NAME)": catalogue.presets(game),
    }
    for role in game.roles:
        parts[f"Policies for the {role}, and their parameters (--with)"] = [
            [name, f"{does} {settings}"] for name, does, settings in catalogue.policies(game, role)
        ]
    for title, rows in parts.items():
        if rows:
            print(f"\n{title}\n{_described(rows)}")


def _described(rows: Table) -> str:
    """Terms, with their descriptions wrapped in a second column."""
    width = max(len(term) for term, _ in rows) + 4
    return "\n".join(
        textwrap.fill(
            text.replace("`", ""),
            max(100, width + 40),
            initial_indent=f"  {term}".ljust(width),
            subsequent_indent=" " * width,
        )
        for term, text in rows
    )
