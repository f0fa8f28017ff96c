"""`gtrl train`."""

import signal
import sys
from argparse import Namespace
from pathlib import Path

import gtrl_agents
from gtrl_agents import Agent, deep
from gtrl_agents.environment import Environment
from gtrl_agents.origin import Origin
from gtrl_envs.core.game import Game
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.files import unused_name
from gtrl_experiments.catalogue import literal
from gtrl_experiments.commands.common import game_of, holds_policy, opponent_of, policies_of
from gtrl_experiments.lookup import learn

Trainable = Agent | deep.Learner


def run(arguments: Namespace) -> None:
    game, out = game_of(arguments), Path(arguments.out)
    (named,) = policies_of(arguments, game, [arguments.policy])
    taken = holds_policy(arguments.out, [text for text in arguments.opponent if text != named.text])
    policy = named.make(arguments.seed)
    if not isinstance(policy, Trainable) or (isinstance(policy, Agent) and not policy.learns):
        raise ValueError(
            f"{named.text} is not a learner that can be trained here and saved: just evaluate it"
        )
    _check_resumption(policy, game, arguments)
    options = {"opponent": opponent_of(arguments, named), "control": arguments.control}
    if named.kind is None and arguments.seed:
        options |= _reseed(policy, arguments.seed)
    before, usual = policy.steps, signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        learn(
            policy,
            game,
            arguments.steps,
            tensorboard=arguments.tensorboard,
            progress=True,
            **options,
        )
    except KeyboardInterrupt:
        if policy.steps > before:
            resumed = named.kind is None and taken and out.samefile(named.text)
            aside = unused_name(out.with_stem(f"{out.stem}-interrupted"))
            _save(policy, aside if taken and not resumed else out)
        raise
    finally:
        signal.signal(signal.SIGTERM, usual)
    _save(policy, out)


def _reseed(policy: Trainable, seed: int) -> dict[str, int]:
    """The seed that a policy was made with continues its training. Another picks other worlds."""
    if isinstance(policy, deep.Learner):
        policy.seed = seed % 2**32
    elif list(policy.seeds) != derive_seeds(seed, policy.runs, Purpose.RUNS):
        return {"seed": seed}
    return {}


def _check_resumption(policy: Trainable, game: Game, arguments: Namespace) -> None:
    """Options that were left out by mistake would go on training under other rules."""
    if (origin := policy.trained_in) is None:
        return
    given = dict(arguments.parameters)
    stated = {*given, *game.Config.presets.get(str(given.get("preset")), ())}
    stated |= {"env"} if given else set()  # a foreign environment's arguments go together
    omitted = {k: v for k, v in origin.differences(game).items() if k not in stated}
    options = [f"--set {name}={literal(value)}" for name, value in omitted.items()]
    if not arguments.opponent:
        usual = policy.kind.training_opponent if isinstance(policy, Agent) else None
        _, lineup = Environment.seating([policy], game, arguments.control, usual)
        if Origin.of(lineup).opponents != origin.opponents:
            options += [f"--opponent {name}" for name in origin.opponents]
    if options:
        raise ValueError(f"this policy was trained with {' '.join(options)}; repeat or change that")
    for note in origin.note(policy.name, game):
        print(f"gtrl: {note}", file=sys.stderr)


def _save(policy: Trainable, path: Path) -> None:
    if isinstance(policy, deep.Learner):
        policy.save(path)
    else:
        gtrl_agents.save(policy, path)
    print(f"Saved {policy.name}, trained for {policy.steps:,} steps, to {path}")
