"""Players of the exact solutions."""

from collections.abc import Collection, Mapping
from typing import ClassVar

import numpy as np

from gtrl_baselines.anti_jamming.model import PAYOFF
from gtrl_baselines.anti_jamming.solvers import MODELLED, best_response, minimax
from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.anti_jamming.game import AntiJamming
from gtrl_envs.anti_jamming.opponents import Tuner
from gtrl_envs.anti_jamming.rules import FREE, SENSED, Band
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config, choice
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import P, Player
from gtrl_envs.core.streams import Stream


def modelled_name(jammer: object) -> str | None:
    """The name under which the solvers know this jammer, if they do."""
    kinds = {**AntiJamming.scripted["jammer"], "minimax": MinimaxJammer}
    return next((n for n, kind in kinds.items() if kind is getattr(jammer, "kind", None)), None)


def _cumulative(chance: Floats) -> Floats:
    """Running totals that end at exactly 1, so that no draw can pass the last."""
    totals = chance.cumsum(axis=-1)
    return np.asarray(totals / totals[..., -1:])


@inlined
def _draw(stream: Stream, cumulative: Floats) -> int:
    return int(np.searchsorted(cumulative, stream.uniform(), side="right"))


class Solved(Player[Band, P]):
    """A user that plays a solver's policy. What its observation leaves out, it remembers."""

    depends_on: ClassVar[Collection[str]] = PAYOFF

    @classmethod
    def policy(cls, config: AntiJammingConfig, params: P, jammer: object) -> Floats:
        """`(phases, states, actions)`, when this jammer is the opponent."""
        raise NotImplementedError

    def setup(self, seat: Seat[Band], params: P) -> None:
        world = seat.world
        policy = self.policy(world.config, params, world.opponents.get("jammer"))
        self.cumulative = _cumulative(policy)
        self.reads_world = not world.sees_own or (len(policy) > 1 and not world.sees_beams)

    @kernel
    def act(self, world: Band) -> None:
        seen, n_users = self.team.observation[0], world.radios.count()
        own, state, phase = len(seen) - n_users, 0, 0
        for user in range(n_users):
            channel = int(seen[own + user]) if world.sees_own else world.radios.channel[user]
            state = state * world.n_channels + channel
        if len(self.cumulative) > 1:
            phase = int(seen[FREE + 1]) if world.sees_beams else world.beams.channel[0]
        self.team.action[0, 0] = _draw(self.stream, self.cumulative[phase, state])


class OptimalParams(Config):
    against: str = choice(
        "opponent",
        ("opponent", *MODELLED),
        "The jammer to answer. `opponent` means `reactive` where the opponent cannot be modelled.",
    )


class Optimal(Solved[OptimalParams]):
    """The exact best response to a scripted or minimax jammer."""

    Params = OptimalParams
    depends_on = (*PAYOFF, "sensing_error")

    @classmethod
    def pinned(cls, params: OptimalParams, opponents: Mapping[str, object]) -> OptimalParams:
        if params.against != "opponent":
            return params
        return params.replace(against=modelled_name(opponents.get("jammer")) or "reactive")

    @classmethod
    def policy(cls, config: AntiJammingConfig, params: OptimalParams, jammer: object) -> Floats:
        return best_response(config, cls.pinned(params, {"jammer": jammer}).against).policy


class Minimax(Solved):
    """The mixed strategy that guarantees the most against any jammer."""

    @classmethod
    def policy(cls, config: AntiJammingConfig, params: Config, jammer: object) -> Floats:
        return minimax(config).policy


class MinimaxJammer(Tuner):
    """The minimax strategy at full power, taking the sensed channels for the true ones."""

    depends_on = PAYOFF

    def setup(self, seat: Seat[Band], params: Config) -> None:
        super().setup(seat, params)
        solution = minimax(seat.world.config)
        self.cumulative, self.placements = _cumulative(solution.jammer_policy), solution.placements
        self.plan.level[:] = self.plan.powers.argmax()

    @kernel
    def act(self, world: Band) -> None:
        state = 0
        for user in range(self.n_radios):
            state = state * self.n_channels + self.team.observation[0, SENSED + user]
        placement = self.placements[_draw(self.stream, self.cumulative[state])]
        for beam in range(len(placement)):
            self.plan.channel[beam] = placement[beam]
        self.plan.write_action(self.team)
