"""Built-in policies by name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

import gtrl_baselines
from gtrl_agents import tables
from gtrl_agents.acting import Actor
from gtrl_agents.foreign import Foreign, StateIndex
from gtrl_agents.stage import Stage
from gtrl_agents.tabular import LEARNERS, Tabular
from gtrl_baselines.catalogue import offered
from gtrl_envs.core.arrays import Array, Bools
from gtrl_envs.core.config import count
from gtrl_envs.core.game import Game
from gtrl_envs.core.player import Player, Seat, Strategy
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.core.struct import Fields, PerWorld, Transient, check_size
from gtrl_envs.errors import unknown

MAX_RUNS = 2**16


def policies(game: Game[Any] | type[Game[Any]], role: str) -> dict[str, type[Player]]:
    """Every learner and baseline for a role, by name."""
    learners = offered(__package__, game, "POLICIES", {}).get(role, {})
    return {**gtrl_baselines.policies(game, role), **LEARNERS, **learners}


@dataclass(eq=False)
class Agent(Strategy, Transient):
    """A learner or a baseline. Its `tables` hold what each independent run has learned."""

    #: The role or agent that it was made for.
    control: str | None = None
    #: Rounds trained, in the longest run.
    steps: int = 0
    #: Where training stopped: a description of the match, and its arrays.
    bookmark: tuple[str, dict[str, Array]] | None = field(default=None, repr=False)
    state_index: StateIndex | None = field(default=None, repr=False)
    #: The environment that `act` looks at.
    stage: Stage | None = field(default=None, repr=False)

    @property
    def runs(self) -> int:
        return len(self.seeds)

    @property
    def learns(self) -> bool:
        return bool(self.kind.budget)

    @property
    def tables(self) -> dict[str, Array]:
        """The learned arrays, live, with the run as first axis."""
        return self.memory.rows()

    def q_table(self, agent: int = 0, run: int = 0) -> dict[int, Array]:
        """A tabular learner's action values by state, whether stored densely or sparsely."""
        if not issubclass(self.kind, Tabular):
            raise ValueError(f"{self.name} has no Q table; anything it learns is in `tables`")
        return tables.as_dict(self.memory, run, agent)

    def __repr__(self) -> str:
        return f"<{self.name} for the {self.role} of {self.game}, {self.steps:,} steps trained>"

    @cached_property
    def _actor(self) -> Actor:
        return Actor(self, self.stage, self.control)

    def attach(self, env: Any = None) -> None:
        """Have `act` play in another environment or, given none, start afresh in the same."""
        if env is not None:
            self.stage = Stage.of(env, self.control, self.state_index)
        vars(self).pop("_actor", None)

    def reset(self, worlds: Bools | None = None) -> None:
        self._actor.stepwise.reset(worlds)

    def act(self, obs: Any, info: Any = None) -> Any:
        """Act, without learning, in the environment that this agent was made or loaded for.

        `obs` is `(worlds, agents, ...)`, or just what that environment's `step` returned. The
        actions come back in the same form.
        """
        return self._actor.act(obs, info)


def make(
    name: str,
    env: Any,
    seed: int | Sequence[int] = 0,
    *,
    runs: int | None = None,
    control: str | None = None,
    state_index: StateIndex | None = None,
    **parameters: Any,
) -> Agent:
    """The learner or baseline of this name, with these parameters.

    env: a game's name, any of our environments, or anyone's Gymnasium or PettingZoo environment.
    seed, runs: a learner holds `runs` independent runs, by default one for each of `env`'s worlds.
        A list of seeds gives runs equal to single agents with those seeds.
    control: the role or agent to play, if not the one that `env` controls by default.
    state_index: numbers the observations of an environment whose spaces are not discrete.
    """
    if name in ("ppo", "dqn"):
        raise ValueError(f"make {name} with gtrl_agents.deep.{name.title()}(env)")
    stage = Stage.of(env, control, state_index)
    game = stage.game
    if isinstance(game, Foreign):
        game.require_tables()
    role, agents = stage.seat(control)
    if control is None and name not in policies(game, role):
        control = next((other for other in stage.exposed if name in policies(game, other)), None)
        role, agents = stage.seat(control)
    if name not in (known := policies(game, role)):
        raise unknown(f"policy for the {role}", name, known)
    if control is None and len(agents) < game.roles[role].count:
        control = f"{role}_{agents[0]}"
    kind = known[name]
    params = kind.parameters(**parameters)
    world = game.make_world(1)
    seat = Seat(world, game.roles[role], agents, world.teams[role])
    if isinstance(seed, Sequence | np.ndarray):
        if runs not in (None, len(seed)) or not len(seed):
            raise ValueError(f"got {len(seed)} seeds for runs={runs}")
        seeds = [derive_seeds(each, 1, Purpose.RUNS)[0] for each in seed]
    else:
        usual = stage.n_worlds if kind.budget else 1
        seeds = derive_seeds(
            seed, count("runs", usual if runs is None else runs, MAX_RUNS), Purpose.RUNS
        )
    first = kind.new_memory(seat, params)
    kind(
        seat, params, _memory(first, 1)
    )  # refuses a game that does not suit, now rather than later
    memory, shape = _memory(first, len(seeds)), kind.shape(seat, params)
    strategy = name, kind, params, game.name, role, seeds, memory, shape
    return Agent(*strategy, control=control, state_index=state_index, stage=stage)


def _memory(first: dict[str, Array], runs: int) -> Fields:
    check_size(f"{runs:,} runs' tables", runs * sum(array.nbytes for array in first.values()))
    return Fields(runs, **{k: PerWorld(np.repeat(a[None], runs, 0)) for k, a in first.items()})
