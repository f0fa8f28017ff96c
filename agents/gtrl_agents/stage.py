"""Works out, from whatever was passed as `env`, which game it is and how it can be played."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import pettingzoo
from gymnasium import spaces
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from gtrl_agents.foreign import Foreign, StateIndex
from gtrl_envs.core import casting
from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.game import Game, Space
from gtrl_envs.registry import make_game
from gtrl_envs.views.base import View


@dataclass(frozen=True)
class Stage:
    game: Game[Any]
    #: Our environment beneath any wrappers, if there is one.
    view: View | None = None
    #: The environment to step, where the compiled loop cannot stand in for it.
    wrapped: Any = None

    @classmethod
    def of(cls, env: Any, control: str | None = None, index: StateIndex | None = None) -> "Stage":
        if isinstance(env, str | Game):
            return cls(make_game(env))
        while type(env) in (OrderEnforcing, PassiveEnvChecker):
            env = env.env
        if isinstance(env, View) and index is None:
            return cls(env.game, env)
        if not isinstance(env, gymnasium.Env | pettingzoo.ParallelEnv | pettingzoo.AECEnv):
            raise TypeError(
                "env must be a game's name, one of our environments, or a single Gymnasium or "
                f"PettingZoo environment (vector ones only unwrapped), got {type(env).__name__}"
            )
        view = env.unwrapped
        if index is None and isinstance(view, View) and _keeps_spaces(env, view):
            return cls(view.game, view, env)
        return cls(Foreign(env, control, index), None, env)

    @property
    def n_worlds(self) -> int:
        return self.view.simulation.n_worlds if self.view else 1

    @property
    def exposed(self) -> casting.Roster:
        """The agents that a policy may take."""
        if self.view is None:
            return casting.everyone(self.game)
        return {role: port.agents for role, port in self.view.simulation.ports.items()}

    def seat(self, control: str | None) -> tuple[str, Ints]:
        """The role and agents that `control` names; by default, all exposed of the usual role."""
        exposed = self.exposed
        if control is None or isinstance(self.game, Foreign):
            (usual,) = casting.controlled(self.game, None)
            control = usual if usual in exposed else next(iter(exposed))
        ((role, agents),) = casting.controlled(self.game, control).items()
        if role not in exposed or (control != role and agents[0] not in exposed[role]):
            raise ValueError(
                f"an opponent plays {control} here; make the environment with control={control!r}"
            )
        return role, exposed[role] if control == role else agents


def _keeps_spaces(env: Any, view: View) -> bool:
    """Whether wrappers still show each agent what the game's own policies expect."""
    ports = view.simulation.ports
    if any(port.interface.tabular or port.interface.flat_actions for port in ports.values()):
        return False
    for role, port in ports.items():
        if isinstance(env, gymnasium.Env):
            seen, played = env.observation_space, env.action_space
        else:
            agent = f"{role}_{port.agents[0]}"
            seen, played = env.observation_space(agent), env.action_space(agent)
        if played != port.action_space or not _alike(seen, port.observation_space):
            return False
    return True


def _alike(first: Space, second: Space) -> bool:
    boxes = isinstance(first, spaces.Box) and isinstance(second, spaces.Box)
    return bool(first.shape == second.shape if boxes else first == second)
