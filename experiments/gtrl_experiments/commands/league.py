"""`gtrl league`."""

import json
from argparse import Namespace
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator

from gtrl_envs.core.game import Game
from gtrl_envs.play.lineup import place_named
from gtrl_experiments import figures
from gtrl_experiments.commands.common import game_of, policies_of
from gtrl_experiments.league import LEARNER, League, Round
from gtrl_experiments.lookup import Named, read_entrant, role_of, saved_control
from gtrl_experiments.runner import workers
from gtrl_experiments.runs import Run
from gtrl_experiments.store import Store


def _founders(arguments: Namespace, game: Game) -> tuple[list[Named], list[Named]]:
    """By default, each side starts from the game's own opponent for its role."""
    entrants = [read_entrant(text) for text in arguments.policy]
    saved = [saved_control(text, game) for _, text, _ in entrants]
    control = arguments.control or next(filter(None, saved), role_of(game, None))
    place = place_named(game, control)
    role = place.role
    if len(game.roles) == 1:
        if game.roles[role].count == 1:
            raise ValueError(f"there is only one {role}, and a league needs two sides")
        control = f"{role}_{place.agents[0]}"
    entrants = entrants or [(None, game.roles[role].opponent, 1.0)]
    first = [Named(text, game, who or control, {}, weight) for who, text, weight in entrants]
    rival = game.roles[next((other for other in game.roles if other != role), role)]
    texts = arguments.opponent or [f"{rival.name}={rival.opponent}"]
    return first, [Named.opponent(text, first[0]) for text in texts]


def _plot(league: League, rounds: Sequence[Round]) -> dict[str, bytes]:
    numbers, gains = np.arange(len(rounds)), np.array([each.gains for each in rounds[1:]])
    with figures.style():
        figure, (left, right) = figures.panels(2)
        left.plot(numbers[:-1], gains.sum(axis=1), "o-", color="black", label="both sides", ms=4)
        for side, who in enumerate(league.sides):
            figures.band(left, numbers[:-1], [gains[:, side]], who, side)
            figures.band(right, numbers, [[each.values[side] for each in rounds]], who, side)
        left.set(title="Exploitability: what a response gains, at least", ylim=(0, None))
        right.set(title="Return in the equilibrium")
        for axes in (left, right):
            axes.set(xlabel="Round of the league")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        figures.legend(figure)
        return figures.as_files({"league": figure})


def _mixtures(last: Round) -> list[dict[str, float]]:
    sides = zip(last.members, last.weights, strict=True)
    return [dict(zip(members, weights.tolist(), strict=True)) for members, weights in sides]


def _files(league: League, rounds: Sequence[Round]) -> dict[str, bytes]:
    last = rounds[-1]
    data = {
        "sides": league.sides,
        "equilibrium": dict(zip(("policies", "opponents"), _mixtures(last), strict=True)),
        "return": last.returns[0].tolist(),
        "opponent_return": last.returns[1].tolist(),
        "values": [each.values.tolist() for each in rounds],
        "exploitability": [float(each.gains.sum()) for each in rounds[1:]],
    }
    trained = {name: text for side in last.members for name, text in side.items() if name != text}
    files = {f"members/{name}.npz": Path(text).read_bytes() for name, text in trained.items()}
    return files | {"league.json": json.dumps(data, indent=1).encode(), **_plot(league, rounds)}


def run(arguments: Namespace) -> None:
    game = game_of(arguments)
    if game.name == "foreign":
        raise ValueError("a league needs one of our games")
    (learner,) = policies_of(arguments, game, [LEARNER])
    base = Run(
        game=arguments.game,
        parameters=dict(arguments.parameters),
        policy=LEARNER,
        settings=dict(learner.settings),
        seed=arguments.seed,
        steps=arguments.steps,
        episodes=arguments.episodes,
    )
    league = League(base, _founders(arguments, game), arguments.rounds, arguments.anchor)
    members = Path(arguments.out, "members").resolve()
    for named in chain(*league.founders):
        if Path(named.text).is_file() and Path(named.text).resolve().parent == members:
            raise ValueError(f"this league would replace {named.text}; choose another --out")
    store, rounds = Store(arguments.out), list[Round]()
    for each in league.play(store, workers(arguments.workers, arguments.scheduler)):
        if rounds:
            returns = ", ".join(map("{} {:z,.4g}".format, league.sides, rounds[-1].values))
            found = f"exploitability at least {each.gains.sum():,.4g}"
            print(f"Round {len(rounds) - 1}: {returns}; {found}", flush=True)
        rounds.append(each)
    files = _files(league, rounds)
    store.publish([files["league.json"].decode()], files)
    print(f"Wrote league.json, league.png and members/ to {store.folder}. In the last equilibrium:")
    for who, mixture, value in zip(league.sides, _mixtures(each), each.values, strict=True):
        used = ", ".join(f"{name} ({w:.0%})" for name, w in mixture.items() if w >= 0.005)
        print(f"  {who} earns {value:z,.4g}, with {used}")
