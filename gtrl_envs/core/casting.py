"""Turns the `control` and `opponent` arguments into who plays which agents."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.game import Game
from gtrl_envs.core.player import Player, Random, Strategy
from gtrl_envs.errors import unknown

#: The indices of some agents of each role.
Roster = dict[str, Ints]


def scripted(game: type[Game[Any]] | Game[Any], role: str) -> dict[str, type[Player]]:
    """The policies that `opponent` accepts by name for a role."""
    return {"random": Random, **game.scripted.get(role, {})}


def everyone(game: Game[Any]) -> Roster:
    return {name: np.arange(role.count) for name, role in game.roles.items()}


def controlled(game: Game[Any], control: str | None) -> Roster:
    """The agents that `control`, a role or one agent, names."""
    control = game.control if control is None else control
    if control in game.roles:
        return {control: everyone(game)[control]}
    role, _, index = str(control).rpartition("_")
    if role in game.roles and index.isdecimal() and int(index) < game.roles[role].count:
        return {role: np.array([int(index)])}
    ends = [f"{r.name}_{i}" for r in game.roles.values() for i in (0, r.count - 1)]
    raise unknown("role or agent", control, [*game.roles, *ends])


def left_outside(game: Game[Any], control: str | None, opponent: Any) -> Roster:
    """The agents that a multi-agent view exposes: all of them, unless some are given away."""
    if control is not None:
        return controlled(game, control)
    if opponent is None:
        return everyone(game)
    usual = controlled(game, None)
    if any(_suits(game, role, opponent) for role in remaining(game, usual)):
        return usual
    others = {r: agents for r, agents in everyone(game).items() if not _suits(game, r, opponent)}
    return others or usual


def opponents(game: Game[Any], taken: Roster, opponent: Any) -> list[tuple[str, Ints, Any]]:
    """A policy for all agents that are not taken. Names become strategies.

    `opponent` is one policy or a mapping from roles to policies. One policy plays the rival roles
    that it suits or, failing those, the taken agents' own teammates. The rest get their defaults.
    """
    rest = remaining(game, taken)
    if isinstance(opponent, Mapping):
        chosen = dict(opponent)
        for role in chosen.keys() - rest.keys():
            raise unknown("role for an opponent", role, rest)
    elif opponent is None:
        chosen = {}
    else:
        suited = [role for role in rest if _suits(game, role, opponent)]
        if not suited:
            raise _misfit(game, rest, opponent)
        chosen = dict.fromkeys([role for role in suited if role not in taken] or suited, opponent)
    return [
        (role, agents, _resolve(game, role, chosen.get(role, game.roles[role].opponent)))
        for role, agents in rest.items()
    ]


def remaining(game: Game[Any], taken: Roster) -> Roster:
    rest = {r: np.delete(agents, taken.get(r, [])) for r, agents in everyone(game).items()}
    return {role: agents for role, agents in rest.items() if len(agents)}


def _suits(game: Game[Any], role: str, opponent: Any) -> bool:
    if isinstance(opponent, str):
        return opponent in scripted(game, role)
    if isinstance(opponent, Mapping):
        return role in opponent
    return bool(getattr(opponent, "role", role) == role)


def _misfit(game: Game[Any], rest: Roster, opponent: Any) -> ValueError:
    name = getattr(opponent, "name", opponent)
    for role in game.roles:
        if _suits(game, role, opponent):
            return ValueError(
                f"opponent {name!r} plays the {role}, which is controlled; change `control`"
            )
    if isinstance(opponent, str):
        error = unknown("opponent", name, [n for role in rest for n in scripted(game, role)])
        return ValueError(
            f"{error}. Pass a learner or a solver as an object, from gtrl_agents.make"
        )
    return ValueError(f"opponent {name!r} plays the {opponent.role}; {game.name} has no such role")


def _resolve(game: Game[Any], role: str, policy: Any) -> Any:
    if not isinstance(policy, str):
        return policy
    known = scripted(game, role)
    if policy not in known:
        raise unknown(f"opponent for the {role}", policy, known)
    return Strategy(policy, known[policy], known[policy].parameters(), game.name, role)
