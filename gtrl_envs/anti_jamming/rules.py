"""One slot: both sides transmit at once, the jammer listens, and the primary user may return."""

from typing import ClassVar

import numpy as np

from gtrl_envs.anti_jamming.config import HOP_COST, PRIMARY_PROB, SENSING_ERROR, AntiJammingConfig
from gtrl_envs.anti_jamming.radio import Link, Transmitters, bits
from gtrl_envs.core.arrays import Array, Bools, Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import table
from gtrl_envs.core.game import Game, Options, Team, World
from gtrl_envs.core.streams import Stream
from gtrl_envs.jit.struct import Struct

NOBODY = -1
#: Columns of the discrete observations. The jammer's sensed channels begin at `SENSED`.
FREE, SENSED = 0, 1


@inlined
def mistaken(stream: Stream, channel: int, n_channels: int, error: float) -> int:
    """The channel or, with chance `error`, any one of the others."""
    if stream.uniform() < error:
        return (channel + 1 + stream.below(n_channels - 1)) % n_channels
    return channel


@inlined
def put_channels(row: Array, at: int, channels: Ints, count: int) -> int:
    """Write from column `at`, and return the next column, as `put_beams` does."""
    for k in range(count):
        row[at + k] = channels[k]
    return at + count


@inlined
def put_beams(row: Array, at: int, beams: Transmitters) -> int:
    for k in range(beams.count()):
        row[at + 2 * k], row[at + 2 * k + 1] = beams.channel[k], beams.level[k]
    return at + 2 * beams.count()


class UserInfo(Struct):
    """Each is `(agents, an agent's radios)`."""

    sinr: Floats
    efficiency: Floats
    energy: Floats
    jammed: Bools
    hopped: Bools
    collided: Bools  # only among independent links


class BandInfo(Struct):
    band_free: bool


class Band(World[AntiJammingConfig]):
    """`radios` and `beams` hold the last free slot's settings, which occupied slots leave alone."""

    info: BandInfo
    user: Team[UserInfo]
    jammer: Team
    #: The fields of `UserInfo` that are true or false.
    flags: ClassVar[tuple[str, ...]] = ("jammed", "hopped")

    def __init__(self, game: Game[AntiJammingConfig], n_worlds: int) -> None:
        super().__init__(game, n_worlds, band_free=bool)
        config = game.config
        numbers = dict.fromkeys(("sinr", "efficiency", "energy"), (float, (config.n_users,)))
        flags = dict.fromkeys(self.flags, (bool, (config.n_users,)))
        self.user = self.team("user", **numbers, **flags)
        self.jammer = self.team("jammer")
        self.link = Link(config)
        self.radios = self.make_radios()
        self.beams = Transmitters.of(n_worlds, config.beams, config.channels, config.jammer_powers)
        self.n_channels = config.channels
        self.sees_spectrum = config.observation == "spectrum"
        self.sees_beams = config.observation in ("markov", "paper")
        self.sees_own = config.observation in ("markov", "own")
        loudest = (
            config.radios * config.user_powers.max() + config.beams * config.jammer_powers.max()
        )
        self.full_scale = float(np.log1p(loudest / self.link.noise) / np.log(2))  # in bits
        self.start = np.full(config.radios, NOBODY)

        self.free = self.each(dtype=bool)  # β, for the slot about to be played
        self.sensed = self.each(config.radios, int)
        self.before = self.each(config.radios, int)  # the channels that a hop leaves

    def make_radios(self) -> Transmitters:
        config = self.config
        return Transmitters.of(len(self), config.n_users, config.channels, config.user_powers)

    def set_start(self, options: Options) -> None:
        channels = options.get("channels")
        if channels is None:
            self.start[:] = NOBODY
        else:
            given = [channels] if np.isscalar(channels) else channels
            last = self.n_channels - 1
            self.start[:] = table("channels", given, self.start.shape, 0, last, integers=True)

    @kernel
    def reset(self) -> None:
        for user in range(self.radios.count()):
            drawn = self.nature.below(self.n_channels)
            self.radios.channel[user] = drawn if self.start[user] == NOBODY else self.start[user]
            self.radios.level[user] = 0
        for beam in range(self.beams.count()):
            self.beams.tune(beam, self.nature.below(self.beams.n_settings))
        for agent in range(self.radios.n_agents()):
            self.user.observation[agent, :] = 0
        self.info.band_free = False
        self.fall_silent()
        self.sense()
        self.draw_primary()

    @inlined
    def step(self) -> None:
        self.info.band_free = self.free
        if self.free:
            self.transmit()
            self.sense()
        else:
            self.fall_silent()
        if self.sees_spectrum:
            self.scroll_spectrum()
        self.draw_primary()

    @inlined
    def transmit(self) -> None:
        link, radios, info = self.link, self.radios, self.user.info
        put_channels(self.before, 0, radios.channel, radios.count())
        radios.read_action(self.user)
        self.beams.read_action(self.jammer)
        self.add_up_crosstalk()
        total = 0.0
        for user in range(radios.count()):
            channel, power, at = radios.channel[user], radios.power(user), radios.place(user)
            jamming = self.beams.power_on(channel, NOBODY)
            hopped = channel != self.before[user]
            sinr = link.sinr(channel, power, jamming + self.crosstalk(user))
            energy = link.energy(power, self.settings.value[HOP_COST] * hopped)
            info.sinr[at], info.energy[at] = sinr, energy
            info.efficiency[at] = link.efficiency(sinr, energy)
            info.jammed[at], info.hopped[at] = jamming > 0, hopped
            total += info.efficiency[at]
        self.pay(total / (radios.count() * link.best))

    @inlined
    def add_up_crosstalk(self) -> None:
        """For a band with too many radios to compare them in pairs."""

    @inlined
    def crosstalk(self, user: int) -> float:
        """The power of the other radios on this one's channel."""
        return self.radios.power_on(self.radios.channel[user], user)

    @inlined
    def fall_silent(self) -> None:
        info = self.user.info
        for user in range(self.radios.count()):
            at = self.radios.place(user)
            info.sinr[at] = info.energy[at] = info.efficiency[at] = 0.0
            info.jammed[at] = info.hopped[at] = False
        self.pay(0.0)

    @inlined
    def pay(self, mean: float) -> None:
        self.pay_users(mean)
        self.jammer.reward[0] = 0.0 - mean  # a plain minus would give −0.0

    @inlined
    def pay_users(self, mean: float) -> None:
        self.user.reward[0] = mean

    @inlined
    def sense(self) -> None:
        radios, error = self.radios, self.settings.value[SENSING_ERROR]
        for user in range(radios.count()):
            self.sensed[user] = mistaken(self.chance, radios.channel[user], self.n_channels, error)

    @inlined
    def draw_primary(self) -> None:
        self.free = self.nature.uniform() >= self.settings.value[PRIMARY_PROB]

    @kernel
    def scroll_spectrum(self) -> None:
        """Append the slot just played. The primary user fills the band at full scale."""
        spectra = self.user.observation
        spectrum = spectra[0]
        newest = len(spectrum) - self.n_channels
        older = spectrum[self.n_channels :]
        for cell in range(newest):
            spectrum[cell] = older[cell]
        spectrum[newest:] = 0 if self.free else 1
        if self.free:
            self.read_levels(spectrum[newest:])
        for agent in range(1, self.radios.n_agents()):
            for cell in range(len(spectrum)):
                spectra[agent, cell] = spectrum[cell]

    @inlined
    def read_levels(self, row: Array) -> None:
        """Each channel's decibels above the noise, as a share of the most that there can be."""
        for user in range(self.radios.count()):
            row[self.radios.channel[user]] += self.radios.power(user)
        for beam in range(self.beams.count()):
            row[self.beams.channel[beam]] += self.beams.power(beam)
        for channel in range(len(row)):
            if row[channel] > 0:
                row[channel] = min(bits(row[channel] / self.link.noise) / self.full_scale, 1.0)

    @inlined
    def observe(self) -> None:
        row, radios = self.jammer.observation[0], self.radios
        row[FREE] = self.free
        put_beams(row, put_channels(row, SENSED, self.sensed, radios.count()), self.beams)
        if self.sees_spectrum:
            return
        n_own = radios.count() // radios.n_agents()
        for agent in range(radios.n_agents()):
            seen = self.user.observation[agent]
            seen[FREE] = self.free
            at = put_beams(seen, FREE + 1, self.beams) if self.sees_beams else FREE + 1
            for k in range(n_own if self.sees_own else 0):
                seen[at + k] = radios.channel[agent + k]

    @kernel
    def write_state(self) -> None:
        state, n_radios = self.state, self.radios.count()
        state[FREE] = self.free
        at = put_channels(state, FREE + 1, self.radios.channel, n_radios)
        put_channels(state, put_beams(state, at, self.beams), self.sensed, n_radios)

    @inlined
    def share(self, flags: Bools) -> float:
        """Of all the radios."""
        count = 0
        for user in range(self.radios.count()):
            count += flags[self.radios.place(user)]
        return count / self.radios.count()

    @inlined
    def measure(self) -> None:
        self.metrics[0] = self.info.band_free
        self.metrics[1] = self.share(self.user.info.jammed)
        self.metrics[2] = self.share(self.user.info.hopped)
