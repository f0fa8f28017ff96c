"""`gtrl train`."""

from argparse import Namespace
from pathlib import Path

import gtrl_agents
from gtrl_agents import deep
from gtrl_envs.files import check_writable
from gtrl_experiments.commands.common import game_of, opponent_of, policies_of
from gtrl_experiments.lookup import learn


def run(arguments: Namespace) -> None:
    game = game_of(arguments)
    (named,) = policies_of(arguments, game, [arguments.policy])
    check_writable(arguments.out)
    policy = named.make(arguments.seed)
    if not (isinstance(policy, deep.Learner) or getattr(policy, "learns", False)):
        raise ValueError(f"{named.text} is not a learner that gtrl can train and save")
    opponent = opponent_of(arguments, named)
    try:
        learn(
            policy, game, arguments.steps, opponent=opponent, control=named.control, progress=True
        )
    except KeyboardInterrupt:
        if policy.steps:
            _save(policy, arguments.out)
        raise
    _save(policy, arguments.out)


def _save(policy: gtrl_agents.Agent | deep.Learner, path: str) -> None:
    if isinstance(policy, deep.Learner):
        policy.save(path)
    else:
        gtrl_agents.save(policy, path)
    print(f"Saved {policy.name}, trained for {policy.steps:,} steps, to {Path(path)}")
