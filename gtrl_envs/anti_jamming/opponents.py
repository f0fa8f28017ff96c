"""Scripted jammers, and the user that never moves. All draw their powers uniformly."""

import numpy as np

from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.anti_jamming.radio import Transmitters
from gtrl_envs.anti_jamming.rules import SENSED, Band
from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player


def best_channels(config: AntiJammingConfig) -> Ints:
    """One for each user, in falling order of gain."""
    return np.argsort(-config.channel_gains, kind="stable")[: config.n_users]


def comb_channels(config: AntiJammingConfig) -> Ints:
    """The middle channel of each of as many equal stretches as there are beams."""
    return (2 * np.arange(config.beams) + 1) * config.channels // (2 * config.beams)


class Tuner(Player[Band]):
    """A policy that sets `self.plan.channel` in `aim`, and leaves the powers to chance."""

    def setup(self, seat: Seat[Band], params: Config) -> None:
        config = seat.world.config
        self.n_channels, self.n_users = config.channels, config.n_users
        if seat.role.name == "user":
            count, powers = config.n_users, config.user_powers
        else:
            count, powers = config.beams, config.jammer_powers
        self.plan = Transmitters.of(len(self), count, config.channels, powers)

    @inlined
    def aim(self) -> None:
        """Unless overridden, the channels stay as `setup` left them."""

    @inlined
    def act(self, world: Band) -> None:
        self.aim()
        for k in range(self.plan.count()):
            self.plan.level[k] = self.stream.below(len(self.plan.powers))
        self.plan.write_action(self.team)


class Reactive(Tuner):
    """Jam the channels on which the users were last sensed: the paper's dynamic jammer.

    Beams are dealt to the users in turn. If they do not go round evenly, chance says who is first.
    """

    def setup(self, seat: Seat[Band], params: Config) -> None:
        super().setup(seat, params)
        self.uneven = seat.world.config.beams % self.n_users > 0

    @inlined
    def aim(self) -> None:
        user = self.stream.below(self.n_users) if self.uneven else 0
        for beam in range(self.plan.count()):
            self.plan.channel[beam] = self.team.observation[0, SENSED + user]
            user = self.n_users - 1 - user  # the other one, if there are two


class RandomJammer(Tuner):
    """Jam distinct channels, drawn afresh in every slot."""

    def setup(self, seat: Seat[Band], params: Config) -> None:
        super().setup(seat, params)
        self.deck = self.each(self.n_channels, np.int16)

    @kernel
    def begin(self, world: Band) -> None:
        for channel in range(self.n_channels):
            self.deck[channel] = channel

    @inlined
    def aim(self) -> None:
        deck = self.deck
        for beam in range(self.plan.count()):  # the first swaps of a Fisher–Yates shuffle
            pick = beam + self.stream.below(self.n_channels - beam)
            deck[beam], deck[pick] = deck[pick], deck[beam]
            self.plan.channel[beam] = deck[beam]


class Sweep(Tuner):
    """Jam adjacent channels, and move up by one in every free slot, round and round the band."""

    @inlined
    def aim(self) -> None:
        previous = self.team.observation[0, SENSED + self.n_users]
        for beam in range(self.plan.count()):
            self.plan.channel[beam] = (previous + 1 + beam) % self.n_channels


class Comb(Tuner):
    """Hold evenly spaced channels."""

    def setup(self, seat: Seat[Band], params: Config) -> None:
        super().setup(seat, params)
        self.plan.channel[:] = comb_channels(seat.world.config)


class Fixed(Tuner):
    """Stay on the channel with the highest gain; two users take the best two."""

    def setup(self, seat: Seat[Band], params: Config) -> None:
        super().setup(seat, params)
        self.plan.channel[:] = best_channels(seat.world.config)
