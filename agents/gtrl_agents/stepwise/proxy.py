"""A policy that is told its observations and rewards, rather than reading them from a world."""

import copy
from dataclasses import replace

import numpy as np

from gtrl_envs.core.arrays import Array, Bools
from gtrl_envs.core.compiler import entry
from gtrl_envs.core.game import World
from gtrl_envs.jit.compiler import signature_of
from gtrl_envs.play.lineup import Place
from gtrl_envs.play.loop import ACT, BEGIN, LEARN, Match
from gtrl_envs.play.port import Port
from gtrl_envs.play.python_policy import Extras
from gtrl_envs.play.strategy import Strategy


@entry
def _prompt(matches: Match, order: int, chosen: Bools, terminated: Bools, truncated: Bools) -> bool:
    """Give the one player, if it is compiled, an order in the chosen worlds, if it is ready."""
    for w in range(matches.n_worlds):
        if order == ACT and not matches[w].ready():
            return False
    for w in range(matches.n_worlds):
        if chosen[w]:
            if order == BEGIN and matches.mixed:
                matches[w].draw()
            if matches[w].playing[0] and not len(matches.ports):
                matches[w].ask(0, order, terminated[w], truncated[w])
    return True


class Proxy:
    """Seats a place's player at a stand-in for its team. Arrays are `(worlds, agents, ...)`."""

    def __init__(
        self, place: Place, world: World, *, training: bool = False, guarded: bool = True
    ) -> None:
        seat = world.seat(place.role, place.agents)
        self.seat = replace(seat, team=copy.deepcopy(seat.team))
        self.player = place.player(self.seat, training=training)
        self.driver = self.player.driver if isinstance(self.player, Port) else None
        #: If `guarded`, the name of a learner: it must not seem to learn from what it never sees.
        self.learner_name = (
            place.policy.name
            if guarded and isinstance(place.policy, Strategy) and place.policy.learns
            else None
        )
        self.match = Match(world, [self.player], [place.share])
        if not self.driver:
            self.match.link()
        self.starting, self._all = np.ones((2, len(world)), bool)
        self._code = _prompt.code(signature_of(self.match, 0, *[self._all] * 3))

    def _prompt(self, order: int, chosen: Bools, *ends: Bools) -> None:
        while not self._code(self.match, order, chosen, *(ends or (chosen, chosen))):
            self.player.prepare()

    def _show(self, obs: Array, extras: Extras) -> None:
        seat = self.seat
        seat.team.observation[:, seat.select] = np.reshape(
            obs, (seat.n_worlds, len(seat.agents), -1)
        )
        if self.learner_name and self.player.reads_world:
            self._require_unchanged("observation")
        if seat.role.masked:
            own = seat.world.teams[seat.role.name].mask[:, seat.select]
            seat.team.mask[:, seat.select] = extras["mask"]() if "mask" in extras else own

    def _require_unchanged(self, what: str) -> None:
        seat, own = self.seat, self.seat.world.teams[self.seat.role.name]
        if not np.allclose(*(getattr(team, what)[:, seat.select] for team in (seat.team, own))):
            raise ValueError(
                f"a wrapper changes the {what}, but {self.learner_name} works out its own: "
                "drop the wrapper, or use ippo, or a table of your own states (state_index)"
            )

    def act(self, obs: Array, extras: Extras) -> Array | None:
        """None in an episode for which a mixture drew another of its members."""
        if not self.driver:
            self._show(obs, extras)
        if self.starting.any():
            self._prompt(BEGIN, self.starting)
            self.starting[:] = False
        if not self.match.playing.any():
            return None
        if self.driver:
            return self.driver.act(obs, self._all, extras, lambda chosen: _read(chosen, obs))
        self.player.decide(self._all)
        self._prompt(ACT, self._all)
        space, actions = self.seat.role.action_space, self.seat.team.action[:, self.seat.select]
        return np.reshape(actions, actions.shape[:2] + (space.shape or ())).astype(space.dtype)

    def learn(
        self, extras: Extras, reward: Array, obs: Array, terminated: Bools, truncated: Bools
    ) -> None:
        """Hear the outcome of the last action, if there was one."""
        if self.driver:
            self.driver.learn(self._all, extras, reward, obs, terminated, truncated)
        else:
            if not np.isfinite(reward).all():
                raise ValueError(f"a reward must be finite, got {reward}")
            self._show(obs, extras)
            self.seat.team.reward[:, self.seat.select] = reward
            if self.learner_name and self.player.learning and not self.player.reads_reward:
                self._require_unchanged("reward")
            self._prompt(LEARN, ~self.starting, terminated, truncated)
        self.starting |= terminated | truncated


def _read(chosen: object, obs: Array) -> Array:
    """As at a port, axes of length one may be left out."""
    actions, lead = np.array(chosen), obs.shape[:2]
    for given in (lead, lead[1:], lead[:1], ()):
        if actions.shape[: len(given)] == given and np.prod(given) == np.prod(lead):
            return actions.reshape(lead + actions.shape[len(given) :])
    raise ValueError(
        f"the policy must return actions of shape {lead}, one row a world and one column an "
        f"agent, got {actions.shape}"
    )
