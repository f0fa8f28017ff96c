"""What is measured beyond an evaluation: variations on a trained `game_q`, and trajectories."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

import gtrl_agents
import gtrl_envs
from gtrl_agents import Agent
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation
from gtrl_envs.pursuit.codecs import TURNS
from gtrl_envs.pursuit.geometry import HEADINGS
from gtrl_experiments.runs import Run, named_game

ABLATIONS: dict[str, dict[str, Any]] = {
    "No prediction": {"prediction": "none"},
    "Constant-velocity prediction": {"prediction": "velocity"},
    "No narrowing": {"n_columns": TURNS},
    "Counts in place of Q": {"ranking": "visits"},
    "Counts, no narrowing": {"ranking": "visits", "n_columns": TURNS},
    "No potential field": {"potential_field": False},
    "No speed law": {"speed_law": False},
    "No elimination": {"elimination": False},
    "No Nash solution": {"nash": False},
    "No selection": {"selection": "independent"},
    "More λv while far": {"far_weights": (0.36, 0.54, 0.1)},
}

#: The weights tried: each λv, with each share of the remainder for λc.
ON_SPEED, ON_ENCLOSURE = (0.0, 0.01, 1 / 3), (0.0, 0.25, 0.5, 59 / 99, 0.8, 1.0)
#: Many of those weights fail, and a failure is slow, so they play a fifth of the episodes.
THINNING = 5
CROWD = {"n_pursuers": 9, "n_evaders": 3}
#: Starts are random, so teams fixed by index are random teams that hold together until a capture.
TEAMS: dict[str, dict[str, Any]] = {
    "auction": {},
    "random": {"preferences": np.repeat(1e6 * np.eye(3), 3, axis=0)},
    "nearest": {"assignment": "nearest"},
}


def weights_of(on_speed: float, share: float) -> tuple[float, float, float]:
    return (1 - on_speed) * (1 - share), (1 - on_speed) * share, on_speed


def weights_label(weights: tuple[float, ...]) -> str:
    return "λ = " + "/".join(f"{weight:.2f}" for weight in weights)


def variations(run: Run, game: Any, policy: Agent) -> dict[str, float]:
    """Play the evaluation's episodes again with the same learned tables, changing one thing."""
    metrics = {}

    def play(label: str, game: Any, episodes: int, **changes: Any) -> None:
        varied = replace(policy, params=policy.params.replace(**changes))
        result = gtrl_agents.evaluate(varied, game, episodes, run.seed, regret=False)
        metrics.update({f"{m}: {label}": float(result[m].mean()) for m in ("steps", "captured")})

    for label, changes in ABLATIONS.items():
        play(label, game, run.episodes, **changes)
    for weights in itertools.starmap(weights_of, itertools.product(ON_SPEED, ON_ENCLOSURE)):
        play(weights_label(weights), game, max(run.episodes // THINNING, 1), weights=weights)
    for label, teams in TEAMS.items():
        play(label, named_game(run.game, CROWD | teams), run.episodes)
    return metrics


def _episodes(run: Run, game: Any, policy: Agent) -> Iterator[tuple[Floats, Floats, bool]]:
    """The evaluation's episodes: obstacles, everyone's positions, and whether it was a capture."""
    for seed in derive_seeds(run.seed, run.episodes, Purpose.EVALUATION):
        simulation = Simulation(Lineup.of(game).played_by([policy]))
        arena: Any = simulation.world[0]
        simulation.reset([seed])
        positions = [arena.position.copy()]
        while not simulation.step():
            positions.append(arena.position.copy())
        yield arena.obstacles, np.array([*positions, arena.position]), bool(arena.terminated)


def _needs_scenery(game: Any, positions: Floats) -> bool:
    """Whether pursuers so placed would leave the evader a heading in the middle of nowhere."""
    size = 3 * game.config.arena_size
    plain = gtrl_envs.make_batch(game.name, arena_size=size, obstacles=0)
    plain.reset(seed=0, options={"positions": positions - positions[-1] + size / 2})
    return bool(plain.simulation.world.blocked.item() < HEADINGS)  # type: ignore[attr-defined]


def trails(run: Run, game: Any, policy: Agent) -> dict[str, Any]:
    """The first episode, the first capture that needed scenery, and the first that did not."""
    found: dict[str, tuple[Floats, Floats]] = {}
    for obstacles, positions, captured in _episodes(run, game, policy):
        found.setdefault("first", (obstacles, positions))
        if captured:
            kind = "scenery" if _needs_scenery(game, positions[-1]) else "open"
            found.setdefault(kind, (obstacles, positions))
        if len(found) == 3:
            break
    return {
        f"{kind}_{name}": array.ravel()
        for kind, arrays in found.items()
        for name, array in zip(("obstacles", "positions"), arrays, strict=True)
    }
