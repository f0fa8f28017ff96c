"""Built-in policies by name."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gtrl_agents.checkpoint import Checkpoint
from gtrl_agents.environment import AnyEnv, Environment
from gtrl_agents.learners import tables
from gtrl_agents.learners.tabular import Tabular
from gtrl_agents.origin import Origin
from gtrl_agents.stepwise.acting import Actor
from gtrl_agents.stepwise.foreign import Foreign, StateIndex
from gtrl_envs.core.arrays import Array, Bools
from gtrl_envs.core.config import count
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.errors import unknown
from gtrl_envs.jit.struct import Transient
from gtrl_envs.play.strategy import Strategy, kind_of, memory_of, policies

MAX_RUNS = 2**16


@dataclass(eq=False)
class Agent(Strategy, Transient):
    """A learner or a baseline. Its `tables` hold what each independent run has learned."""

    #: The role or agent that it was made for.
    control: str | None = None
    #: The game and the opponents that it last trained with.
    trained_in: Origin | None = field(default=None, repr=False)
    #: Where training stopped.
    checkpoint: Checkpoint | None = field(default=None, repr=False)
    state_index: StateIndex | None = field(default=None, repr=False)
    #: The environment that `act` looks at.
    environment: Environment | None = field(default=None, repr=False)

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
        return Actor(self, self.environment, self.control)

    def attach(self, env: AnyEnv = None) -> None:
        """Have `act` play in another environment or, given none, start afresh in the same."""
        if env is not None:
            self.environment = Environment.of(env, self.control, self.state_index)
        vars(self).pop("_actor", None)

    def reset(self, worlds: Bools | None = None) -> None:
        self._actor.proxy.starting |= True if worlds is None else worlds

    def act(self, obs: Any, info: Any = None) -> Any:
        """Act, without learning, in the environment that this agent was made or loaded for.

        `obs` is `(worlds, agents, ...)`, or just what that environment's `step` returned. The
        actions come back in the same form.
        """
        return self._actor.act(obs, info)


def make(
    name: str,
    env: AnyEnv,
    seed: int | Sequence[int] = 0,
    *,
    runs: int | None = None,
    control: str | None = None,
    state_index: StateIndex | None = None,
    **parameters: object,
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
    environment = Environment.of(env, control, state_index)
    game = environment.game
    if isinstance(game, Foreign):
        game.require_tables()
    place = environment.place_of(control)
    if control is None and not kind_of(name, game, place.role):
        place = next(
            (p for p in environment.lineup.controlled if kind_of(name, game, p.role)), place
        )
        control = place.role
    if (kind := kind_of(name, game, role := place.role)) is None:
        raise unknown(f"policy for the {role}", name, policies(game, role))
    if control is None and len(place.agents) == 1 < game.roles[role].count:
        control = f"{role}_{place.agents[0]}"
    agent = Agent(
        name,
        kind,
        kind.parameters(**{**kind.defaults_in(game), **parameters}),
        game.name,
        role,
        control=control,
    )
    agent.state_index, agent.environment = state_index, environment
    if isinstance(seed, Sequence | np.ndarray):
        if runs not in (None, len(seed)) or not len(seed):
            raise ValueError(f"got {len(seed)} seeds for runs={runs}")
        agent.seeds = [derive_seeds(each, 1, Purpose.RUNS)[0] for each in seed]
    else:
        usual = environment.n_worlds if kind.budget and not agent.pooled else 1
        agent.seeds = derive_seeds(
            seed, count("runs", usual if runs is None else runs, MAX_RUNS), Purpose.RUNS
        )
    if agent.pooled and agent.runs > 1:
        raise ValueError(f"{name} has one run; for more seeds, make an agent for each, or sweep")
    seat = game.make_world(1).seat(role, place.agents)
    blank = agent.blank_memory(seat)
    replace(agent, seeds=[0]).player(seat)  # refuses a game that does not suit, now
    agent.memory, agent.shape = memory_of(blank, agent.runs), kind.shape(seat, agent.params)
    for run, own_seed in enumerate(agent.seeds):
        kind.randomise(seat, agent.params, {k: a[run] for k, a in agent.tables.items()}, own_seed)
    return agent
