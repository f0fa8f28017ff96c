"""What is measured beyond an evaluation: variations on a trained `game_q`, and trajectories."""

import copy
import itertools
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

import gtrl_agents
import gtrl_envs
from gtrl_agents import Agent
from gtrl_envs.core.arrays import Bools, Floats, Ints
from gtrl_envs.core.game import Game
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.codecs import TURNS
from gtrl_envs.pursuit.geometry import HEADINGS
from gtrl_envs.pursuit.steering import FAR_OFF
from gtrl_experiments.runs import Run, named_game, trained_opponent

ABLATIONS: dict[str, dict[str, object]] = {
    "No prediction": {"prediction": "none"},
    "Constant-velocity prediction": {"prediction": "velocity"},
    "No narrowing": {"n_columns": TURNS},
    "Counts in place of Q": {"ranking": "visits"},
    "Counts, no narrowing": {"ranking": "visits", "n_columns": TURNS},
    "No potential field": {"potential_field": False},
    "No elimination": {"elimination": False},
    "No Nash solution": {"nash": False},
    "No selection": {"selection": "independent"},
    "More λv while far": {"far_weights": (0.36, 0.54, 0.1)},
    "No λc while near": {"weights": (0.99, 0.0, 0.01), "far_weights": (0.4, 0.59, 0.01)},
}

#: The weights tried: each λv, with each share of the remainder for λc.
ON_SPEED, ON_ENCLOSURE = (0.0, 0.01, 1 / 3), (0.0, 0.25, 0.5, 59 / 99, 0.8, 1.0)
#: Many of those weights fail, and a failure is slow, so they play a fifth of the episodes.
THINNING = 5
#: The episodes for which both sides go on learning, for each one of evaluation.
TOGETHER = 20
NINE_ON_THREE = {"n_pursuers": 9, "n_evaders": 3}
#: Starts are random, so teams fixed by index are random teams that hold together until a capture.
TEAMS: dict[str, dict[str, object]] = {
    "auction": {},
    "random": {"preferences": np.repeat(1e6 * np.eye(3), 3, axis=0)},
    "nearest": {"assignment": "nearest"},
}


def weights_of(on_speed: float, share: float) -> tuple[float, float, float]:
    return (1 - on_speed) * (1 - share), (1 - on_speed) * share, on_speed


def weights_label(weights: tuple[float, ...]) -> str:
    return "λ = " + "/".join(f"{weight:.2f}" for weight in weights)


def _evader(run: Run) -> Agent:
    """The run's opponent, which all seeds share, trained once in each process."""
    (named,) = run.named()[1]
    return cast(Agent, trained_opponent(run, named))


def variations(run: Run, game: Game, policy: Agent) -> dict[str, float]:
    """Play the evaluation's episodes again with the same learned tables, changing one thing."""
    metrics, evader = {}, _evader(run)

    def play(label: str, game: Game, episodes: int, **changes: object) -> None:
        varied = replace(policy, params=policy.params.replace(**changes))
        result = gtrl_agents.evaluate(varied, game, episodes, run.seed, opponent=evader)
        metrics.update({f"{m}: {label}": float(result[m].mean()) for m in ("steps", "captured")})

    for label, changes in ABLATIONS.items():
        play(label, game, run.episodes, **changes)
    for weights in itertools.starmap(weights_of, itertools.product(ON_SPEED, ON_ENCLOSURE)):
        play(weights_label(weights), game, max(run.episodes // THINNING, 1), weights=weights)
    for label, teams in TEAMS.items():
        play(label, named_game(run.game, run.parameters | NINE_ON_THREE | teams), run.episodes)
    return metrics


class Episodes(NamedTuple):
    obstacles: Floats
    #: `(steps, episodes, agents, 2)`. Those of an episode that is over stay as they were.
    positions: Floats
    steps: Ints
    captured: Bools

    @classmethod
    def of(cls, run: Run, game: Game, policy: Agent) -> "Episodes":
        """Those of the run's evaluation."""
        simulation = Simulation(
            Lineup.of(game).played_by([policy], None, _evader(run)), run.episodes
        )
        simulation.reset(derive_seeds(run.seed, run.episodes, Purpose.EVALUATION))
        arena = cast(Arena, simulation.world)
        positions = [arena.position.copy()]
        while not simulation.over.all():
            simulation.step()
            positions.append(arena.position.copy())
        return cls(arena.obstacles, np.array(positions), simulation.t, simulation.terminated)

    def need_scenery(self, game: Game) -> Bools:
        """Whether each capture's pursuers would leave the evader a heading in the open."""
        size, needs = 3 * np.max(self.positions) + 400, []
        plain = gtrl_envs.make_batch(game.name, arena_size=size, obstacles=0)
        for end in self.positions[-1]:
            info = plain.reset(seed=0, options={"positions": end - end[-1] + size / 2})[1]
            needs.append(info["evader"]["blocked"].item() < HEADINGS)
        return np.array(needs & self.captured)


def scenery(run: Run, game: Game, policy: Agent) -> dict[str, float]:
    episodes = Episodes.of(run, game, policy)
    return {"by scenery": episodes.need_scenery(game).sum() / max(episodes.captured.sum(), 1)}


def course(run: Run, game: Game, policy: Agent) -> dict[str, float | Floats]:
    """The length of a pursuit's second half; and then what follows if both sides go on learning."""
    episodes = Episodes.of(run, game, policy)
    offsets = episodes.positions[..., :-1, :] - episodes.positions[..., -1:, :]
    near = np.linalg.norm(offsets, axis=-1).mean(axis=-1) < FAR_OFF
    closing = (episodes.steps - near.argmax(axis=0))[near.any(axis=0)]

    evader = copy.deepcopy(_evader(run))
    curves = gtrl_agents.train([policy, evader], game, episodes=TOGETHER * run.episodes)
    after = gtrl_agents.evaluate(policy, game, run.episodes, run.seed, opponent=evader)
    return {
        "closing steps": closing.mean(),
        "steps together": after["steps"].mean(),
        "together": curves.episodes[0]["steps"].reshape(TOGETHER, -1).mean(axis=1),
    }


def trails(run: Run, game: Game, policy: Agent) -> dict[str, Floats]:
    """The first episode, the first capture that needed scenery, and the first that did not."""
    episodes, found = Episodes.of(run, game, policy), {}
    needs = episodes.need_scenery(game)
    kinds = {"first": episodes.steps > 0, "scenery": needs, "open": episodes.captured & ~needs}
    for kind, fitting in kinds.items():
        for k in np.flatnonzero(fitting)[:1]:
            found[f"{kind}_obstacles"] = episodes.obstacles[k].ravel()
            found[f"{kind}_positions"] = episodes.positions[: episodes.steps[k] + 1, k].ravel()
    return found
