"""`gtrl evaluate`."""

import sys
from argparse import Namespace
from contextlib import redirect_stdout

import gtrl_agents
from gtrl_agents import Evaluation
from gtrl_agents.evaluation import MAX_EPISODES
from gtrl_envs.core.config import count
from gtrl_experiments.commands.common import game_of, opponent_of, policies_of
from gtrl_experiments.commands.printing import as_data, print_result, table
from gtrl_experiments.global_seeds import seed_globals


def _evaluate_all(arguments: Namespace) -> dict[str, Evaluation]:
    game, seed = game_of(arguments), arguments.seed
    episodes = count("--episodes", arguments.episodes, MAX_EPISODES)
    policies = policies_of(arguments, game, arguments.policy)
    opponents: dict[str, object] = {}
    results: dict[str, Evaluation] = {}
    for named in policies:
        # Only a built-in opponent is sure to be unchanged by the last policy's training.
        if named.control not in opponents or any(":" in text for text in arguments.opponent):
            opponents[named.control] = opponent_of(arguments, named)
        opponent = opponents[named.control]
        seed_globals(seed)  # so that no policy's result depends on those before it
        policy = named.ready(seed, opponent, progress=True)
        results[named.text] = gtrl_agents.evaluate(
            policy,
            game,
            episodes,
            seed,
            opponent=opponent,
            control=arguments.control,
            progress=True,
        )
    return results


def run(arguments: Namespace) -> None:
    with redirect_stdout(sys.stderr):  # whatever a user's policy prints stays out of the result
        results = _evaluate_all(arguments)
    data = {"policies": {name: as_data(result) for name, result in results.items()}}
    print_result(arguments, data, table("policy", results), results.values())
