"""The user's own reward functions, which replace a role's rewards as each round ends."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from gtrl_envs.core.arrays import Array, Bools, Floats
from gtrl_envs.core.game import Game, World
from gtrl_envs.errors import unknown

#: From a role's rewards, observations and infos, each `(worlds, agents, ...)`, to new rewards.
Rewards = Mapping[str, Callable[[Floats, Array, dict[str, Array]], ArrayLike]]


def check_rewards(game: Game, rewards: Rewards | None) -> Rewards:
    if not isinstance(rewards or {}, Mapping) or not all(map(callable, (rewards or {}).values())):
        raise TypeError(f"reward must be a dict from roles to functions, got {rewards!r}")
    for role in (rewards or {}).keys() - game.roles.keys():
        raise unknown("role for a reward", role, game.roles)
    return dict(rewards or {})


def pay(rewards: Rewards, world: World, ended: Bools) -> None:
    """The functions see live arrays of all the worlds, which they cannot write to."""
    for role, function in rewards.items():
        team, space = world.teams[role], world.game.roles[role].observation_space
        shape = team.reward.shape
        info = {key: _sealed(rows[:, None]) for key, rows in world.infos().items()}
        info |= {key: _sealed(rows) for key, rows in team.info.rows().items()}
        obs = _sealed(team.observation.reshape(*shape, *(space.shape or ())))
        paid = np.asarray(function(team.reward.copy(), obs, info))
        if paid.shape != shape or paid.dtype.kind not in "biuf":
            raise ValueError(
                f"the reward for the {role} must be numbers of shape {shape}, "
                f"got {paid.dtype} of shape {paid.shape}"
            )
        if not (finite := np.isfinite(paid)).all():
            raise ValueError(f"the reward for the {role} must be finite, got {paid[~finite][0]}")
        np.copyto(team.reward, paid, where=ended[:, None])


def _sealed(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
