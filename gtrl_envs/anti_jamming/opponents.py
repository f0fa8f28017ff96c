"""Scripted jammers, and the user that never moves. All draw their powers uniformly."""

import numpy as np

from gtrl_envs.anti_jamming.config import SENSING_ERROR, AntiJammingConfig
from gtrl_envs.anti_jamming.radio import Independent, Transmitters
from gtrl_envs.anti_jamming.rules import SENSED, Band, mistaken
from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player


def best_channels(config: AntiJammingConfig) -> Ints:
    """One for each radio, in falling order of gain, and round again if they run out."""
    return np.resize(np.argsort(-config.channel_gains, kind="stable"), config.radios)


def comb_channels(config: AntiJammingConfig) -> Ints:
    """The middle channel of each of as many equal stretches as there are beams."""
    return (2 * np.arange(config.beams) + 1) * config.channels // (2 * config.beams)


class Tuner(Player[Band]):
    """A policy that sets `self.plan.channel` in `aim`, and leaves the powers to chance."""

    def setup(self, seat: Seat[Band], params: Config) -> None:
        config = seat.world.config
        self.reads_world = False
        self.n_channels, self.n_radios = config.channels, config.radios
        self.plan = self.make_plan(config)

    def make_plan(self, config: AntiJammingConfig) -> Transmitters:
        return Transmitters.of(len(self), config.beams, config.channels, config.jammer_powers)

    @inlined
    def aim(self, world: Band) -> None:
        """Unless overridden, the channels stay as `setup` left them."""

    @inlined
    def act(self, world: Band) -> None:
        self.aim(world)
        for k in range(self.plan.count()):
            self.plan.level[k] = self.stream.below(len(self.plan.powers))
        self.plan.write_action(self.team)


class Reactive(Tuner):
    """Jam the channels on which the users were last sensed: the paper's dynamic jammer.

    Beams are dealt to the users in turn. If they do not go round evenly, chance says who is first.
    """

    def setup(self, seat: Seat[Band], params: Config) -> None:
        super().setup(seat, params)
        self.uneven = seat.world.config.beams % self.n_radios > 0

    @inlined
    def aim(self, world: Band) -> None:
        user = self.stream.below(self.n_radios) if self.uneven else 0
        for beam in range(self.plan.count()):
            self.plan.channel[beam] = self.team.observation[0, SENSED + user]
            user = user + 1 if user + 1 < self.n_radios else 0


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
    def aim(self, world: Band) -> None:
        deck = self.deck
        for beam in range(self.plan.count()):  # the first swaps of a Fisher–Yates shuffle
            pick = beam + self.stream.below(self.n_channels - beam)
            deck[beam], deck[pick] = deck[pick], deck[beam]
            self.plan.channel[beam] = deck[beam]


class Sweep(Tuner):
    """Jam adjacent channels, and move up by one in every free slot, round and round the band."""

    def setup(self, seat: Seat[Band], params: Config) -> None:
        super().setup(seat, params)
        self.drifts = False

    @inlined
    def aim(self, world: Band) -> None:
        first = (self.team.observation[0, SENSED + self.n_radios] + 1) % self.n_channels
        if self.drifts:
            error = world.settings.value[SENSING_ERROR]
            first = mistaken(self.stream, first, self.n_channels, error)
        for beam in range(self.plan.count()):
            self.plan.channel[beam] = (first + beam) % self.n_channels


class DriftingSweep(Sweep):
    """A sweep that, with chance `sensing_error`, goes to any channel but the next."""

    def setup(self, seat: Seat[Band], params: Config) -> None:
        super().setup(seat, params)
        self.drifts = True
        self.reads_world = seat.world.settings.varies


class Comb(Tuner):
    """Hold evenly spaced channels."""

    def setup(self, seat: Seat[Band], params: Config) -> None:
        super().setup(seat, params)
        self.plan.channel[:] = comb_channels(seat.world.config)


class Fixed(Tuner):
    """Stay on the channel with the highest gain; further radios take the next best in turn."""

    def setup(self, seat: Seat[Band], params: Config) -> None:
        super().setup(seat, params)
        config = seat.world.config
        self.home = best_channels(config)[seat.agents if config.n_links > 1 else slice(None)]

    def make_plan(self, config: AntiJammingConfig) -> Transmitters:
        if config.n_links > 1:
            return Independent(len(self), self.agents, config.channels, config.user_powers)
        return Transmitters.of(len(self), config.n_users, config.channels, config.user_powers)

    @inlined
    def aim(self, world: Band) -> None:
        for k in range(self.plan.count()):
            self.plan.channel[k] = self.home[k]
