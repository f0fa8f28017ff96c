"""A built-in policy behind the Python contract: the same kernels, called one step at a time."""

import copy
from collections.abc import Mapping

import numpy as np

from gtrl_envs.core.arrays import Array, Bools, Ints
from gtrl_envs.core.compiler import entry
from gtrl_envs.core.game import World
from gtrl_envs.core.player import Player, Seat, Strategy

_BEGIN, _ACT, _LEARN = range(3)


@entry
def _prompt(players: Player, worlds: World, order: int, first: Bools, second: Bools) -> bool:
    """`first` selects the worlds to begin; to learn, the two are `terminated` and `truncated`."""
    for w in range(players.n_worlds):
        if not players[w].ready(worlds[w]):
            return False
    for w in range(players.n_worlds):
        player, world = players[w], worlds[w]
        if order == _LEARN:
            player.learn(world, first[w], second[w])
        elif order == _ACT:
            player.act(world)
        elif first[w]:
            player.begin(world)
    return True


class Stepwise:
    """Plays a stand-in for the team, which holds what it is told, not what the world says."""

    def __init__(
        self, strategy: Strategy, world: World, role: str, agents: Ints, *, training: bool = False
    ) -> None:
        self.seat = Seat(world, world.game.roles[role], agents, copy.deepcopy(world.teams[role]))
        self.player = strategy.player(self.seat, training=training)
        self.online = True  # frozen players may need to hear outcomes too
        self._starting = np.ones(len(world), bool)
        self._compiled = _prompt.compiled_for(self.player, world, 0, self._starting, self._starting)

    def _prompt(self, order: int, first: Bools, second: Bools) -> None:
        while not self._compiled(self.player, self.seat.world, order, first, second):
            self.player.prepare()

    def _show(self, obs: Array, info: Mapping[str, Array] | None) -> None:
        seat = self.seat
        seat.team.observation[:, seat.select] = np.reshape(
            obs, (seat.n_worlds, len(seat.agents), -1)
        )
        told = (info or {}).get("action_mask")
        own = seat.world.teams[seat.role.name].mask[:, seat.select]
        seat.team.mask[:, seat.select] = own if told is None else told

    def reset(self, worlds: Bools | None = None) -> None:
        self._starting |= True if worlds is None else worlds

    def act(self, obs: Array, info: Mapping[str, Array] | None = None) -> Array:
        seat, starting = self.seat, self._starting
        self._show(obs, info)
        if starting.any():
            self._prompt(_BEGIN, starting, starting)
            starting[:] = False
        self.player.decide(~starting)
        self._prompt(_ACT, starting, starting)
        space = seat.role.action_space
        actions = seat.team.action[:, seat.select]
        return np.reshape(actions, actions.shape[:2] + (space.shape or ())).astype(space.dtype)

    def update(
        self,
        obs: Array,
        action: Array,
        reward: Array,
        next_obs: Array,
        terminated: Bools,
        truncated: Bools,
        info: Mapping[str, Array] | None = None,
    ) -> None:
        if not np.isfinite(reward).all():
            raise ValueError(f"a reward must be finite, got {reward}")
        self._show(next_obs, info)
        self.seat.team.reward[:, self.seat.select] = reward
        self._prompt(_LEARN, terminated, truncated)
