"""`gtrl train`."""

import json
import zipfile
from argparse import Namespace
from pathlib import Path
from typing import Any

import gtrl_agents
from gtrl_agents import deep
from gtrl_envs.core.game import Game
from gtrl_envs.files import check_writable
from gtrl_experiments.catalogue import literal
from gtrl_experiments.commands.common import game_of, opponent_of, policies_of
from gtrl_experiments.lookup import learn


def run(arguments: Namespace) -> None:
    game = game_of(arguments)
    (named,) = policies_of(arguments, game, [arguments.policy])
    _check_target(arguments.out)
    policy = named.make(arguments.seed)
    if not (isinstance(policy, deep.Model) or getattr(policy, "learns", False)):
        raise ValueError(
            f"{named.text} keeps nothing between episodes, so is not a learner: just evaluate it"
        )
    if not arguments.parameters and not arguments.opponent:
        _check_resumption(policy, game)
    opponent = opponent_of(arguments, named)
    try:
        learn(
            policy,
            game,
            arguments.steps,
            opponent=opponent,
            control=arguments.control,
            progress=True,
        )
    except KeyboardInterrupt:
        if policy.steps:
            _save(policy, arguments.out)
        raise
    _save(policy, arguments.out)


def _check_target(path: str) -> None:
    check_writable(path)
    if Path(path).exists() and Path(path).stat().st_size and not zipfile.is_zipfile(path):
        raise FileExistsError(f"{path} exists and is not a saved agent, so it is not replaced")


def _check_resumption(policy: Any, game: Game) -> None:
    """Options that were left out by mistake would go on training under other rules."""
    if getattr(policy, "checkpoint", None) is None:
        return
    _, _, parameters, (_, *others), _ = json.loads(policy.checkpoint.match)
    usual = json.loads(json.dumps(game.config.describe()))
    options = [f"--set {k}={literal(v)}" for k, v in parameters.items() if usual.get(k, v) != v]
    for role, _, _, *named in others:
        if named[:1] not in ([game.roles[role].opponent], [policy.kind.training_opponent]):
            options.append(f"--opponent {named[0] if named else '...'}")
    if options:
        raise ValueError(f"this agent was trained with {' '.join(options)}; repeat or change that")


def _save(policy: gtrl_agents.Agent | deep.Learner, path: str) -> None:
    if isinstance(policy, deep.Learner):
        policy.save(path)
    else:
        gtrl_agents.save(policy, path)
    print(f"Saved {policy.name}, trained for {policy.steps:,} steps, to {Path(path)}")
