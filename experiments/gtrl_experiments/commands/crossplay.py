"""`gtrl crossplay`."""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout

import gtrl_agents
from gtrl_agents import CrossPlay
from gtrl_experiments import figures
from gtrl_experiments.commands.common import game_of, policies_of
from gtrl_experiments.commands.printing import as_data, print_result, table
from gtrl_experiments.lookup import Named
from gtrl_experiments.store import Store


def _play(arguments: Namespace) -> CrossPlay:
    game, seed = game_of(arguments), arguments.seed
    if not arguments.opponent:
        raise ValueError("crossplay needs at least one --opponent")
    policies = policies_of(arguments, game, arguments.policy)
    opponents = {text: Named.opponent(text, policies[0]) for text in arguments.opponent}
    for text, named in opponents.items():
        named.describe()
        if not text.endswith(named.text):
            raise ValueError(f"each opponent has a column, so the weight in {text} has no effect")
    for named in (*policies, *opponents.values()):
        if named.needs_training:
            print(f"gtrl: {named.text} trains against the game's usual opponent, not this table's")
    return gtrl_agents.crossplay(
        {named.text: named.ready(seed, progress=True) for named in policies},
        {text: {n.control: n.ready(seed, progress=True)} for text, n in opponents.items()},
        game,
        arguments.episodes,
        seed,
        control=arguments.control,
        progress=True,
    )


def _weighted(weights: dict[str, float]) -> list[str]:
    return [f"{name} ({weight:.0%})" if weight else name for name, weight in weights.items()]


def _heat_maps(result: CrossPlay) -> dict[str, bytes]:
    rows, columns = map(_weighted, result.equilibrium.values())
    size = 3 + 1.5 * len(columns), 1.8 + 0.45 * len(rows)
    with figures.style():
        figure, panels = figures.panels(2, figsize=size, sharey=True)
        for axes, metric in zip(panels, ("return", "opponent_return"), strict=True):
            figure.colorbar(figures.grid(axes, result.means(metric), columns, rows))
            axes.set(title=metric, xlabel="Opponent", ylim=(len(rows) - 0.5, -0.5))
            axes.set_xticks(range(len(columns)), columns, rotation=30, ha="right")
        panels[0].set(ylabel="Policy")
        figure.supxlabel("In brackets, the weights in equilibrium", size=8)
        return figures.as_files({"crossplay": figure})


def run(arguments: Namespace) -> None:
    store = None if arguments.out is None else Store(arguments.out)
    with redirect_stdout(sys.stderr):
        result = _play(arguments)
    rows = result.cells.items()
    cells = {row: {column: as_data(each) for column, each in own.items()} for row, own in rows}
    data = {"cells": cells, "equilibrium": result.equilibrium}
    if store:
        text = json.dumps(data, indent=1)
        store.publish([text], {"crossplay.json": text.encode(), **_heat_maps(result)})
    pairs = {f"{row} v {column}": each for row, own in rows for column, each in own.items()}
    used = [{name: w for name, w in side.items() if w} for side in result.equilibrium.values()]
    mixes = " against ".join(", ".join(_weighted(side)) for side in used)
    print_result(arguments, data, table("pair", pairs), pairs.values(), f"Equilibrium: {mixes}.")
