"""One slot: both sides transmit at once, the jammer listens, and the primary user may return."""

import numpy as np

from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.anti_jamming.radio import Link, Transmitters
from gtrl_envs.core.arrays import Array, Bools, Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import table
from gtrl_envs.core.game import Game, Options, Team, World
from gtrl_envs.jit.struct import Struct

NOBODY = -1
#: Columns of the discrete observations. The jammer's sensed channels begin at `SENSED`.
FREE, SENSED = 0, 1


@inlined
def put_channels(row: Array, at: int, channels: Ints, n_users: int) -> int:
    """Write from column `at`, and return the next column, as `put_beams` does."""
    for k in range(n_users):
        row[at + k] = channels[k]
    return at + n_users


@inlined
def put_beams(row: Array, at: int, beams: Transmitters) -> int:
    for k in range(beams.count()):
        row[at + 2 * k], row[at + 2 * k + 1] = beams.channel[k], beams.level[k]
    return at + 2 * beams.count()


class UserInfo(Struct):
    """Each is `(1, radios)`."""

    sinr: Floats
    efficiency: Floats
    energy: Floats
    jammed: Bools
    hopped: Bools


class BandInfo(Struct):
    band_free: bool


class Band(World[AntiJammingConfig]):
    """`radios` and `beams` hold the last free slot's settings, which occupied slots leave alone."""

    info: BandInfo
    user: Team[UserInfo]
    jammer: Team

    def __init__(self, game: Game[AntiJammingConfig], n_worlds: int) -> None:
        super().__init__(game, n_worlds, band_free=bool)
        config = game.config
        numbers, flags = (float, (config.n_users,)), (bool, (config.n_users,))
        self.user = self.team(
            "user", sinr=numbers, efficiency=numbers, energy=numbers, jammed=flags, hopped=flags
        )
        self.jammer = self.team("jammer")
        self.link = Link(config)
        self.radios = Transmitters.of(n_worlds, config.n_users, config.channels, config.user_powers)
        self.beams = Transmitters.of(n_worlds, config.beams, config.channels, config.jammer_powers)
        self.n_channels, self.n_users = config.channels, config.n_users
        self.sensing_error, self.primary_prob = config.sensing_error, config.primary_prob
        self.sees_spectrum = config.observation == "spectrum"
        self.sees_beams = config.observation in ("markov", "paper")
        self.sees_own = config.observation in ("markov", "own")
        self.loudest = float(
            config.n_users * config.user_powers.max() + config.beams * config.jammer_powers.max()
        )
        self.start = np.full(config.n_users, NOBODY)

        self.free = self.each(dtype=bool)  # β, for the slot about to be played
        self.sensed = self.each(config.n_users, int)
        self.before = self.each(config.n_users, int)  # the channels that a hop leaves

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
        self.user.observation[0, :] = 0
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
        total = 0.0
        for user in range(self.radios.count()):
            channel, power = radios.channel[user], radios.power(user)
            jamming = self.beams.power_on(channel, NOBODY)
            hopped = channel != self.before[user]
            sinr = link.sinr(channel, power, jamming + radios.power_on(channel, user))
            energy = link.energy(power, hopped)
            info.sinr[0, user], info.energy[0, user] = sinr, energy
            info.efficiency[0, user] = link.efficiency(sinr, energy)
            info.jammed[0, user], info.hopped[0, user] = jamming > 0, hopped
            total += info.efficiency[0, user]
        self.pay(total / (radios.count() * link.best))

    @inlined
    def fall_silent(self) -> None:
        info = self.user.info
        for user in range(self.radios.count()):
            info.sinr[0, user] = info.energy[0, user] = info.efficiency[0, user] = 0.0
            info.jammed[0, user] = info.hopped[0, user] = False
        self.pay(0.0)

    @inlined
    def pay(self, reward: float) -> None:
        self.user.reward[0] = reward
        self.jammer.reward[0] = 0.0 - reward  # a plain minus would give −0.0

    @inlined
    def sense(self) -> None:
        for user in range(self.radios.count()):
            channel = self.radios.channel[user]
            if self.chance.uniform() < self.sensing_error:
                channel = (channel + 1 + self.chance.below(self.n_channels - 1)) % self.n_channels
            self.sensed[user] = channel

    @inlined
    def draw_primary(self) -> None:
        self.free = self.nature.uniform() >= self.primary_prob

    @kernel
    def scroll_spectrum(self) -> None:
        """Append the slot just played. The primary user fills the band at full scale."""
        spectrum = self.user.observation[0]
        newest = len(spectrum) - self.n_channels
        older = spectrum[self.n_channels :]
        for cell in range(newest):
            spectrum[cell] = older[cell]
        spectrum[newest:] = 0 if self.free else 1
        if self.free:
            self.add_power(spectrum[newest:], self.radios)
            self.add_power(spectrum[newest:], self.beams)

    @kernel
    def add_power(self, row: Array, side: Transmitters) -> None:
        for k in range(side.count()):
            channel = side.channel[k]
            row[channel] = min(row[channel] + side.power(k) / self.loudest, 1.0)

    @inlined
    def observe(self) -> None:
        row, n_users = self.jammer.observation[0], self.radios.count()
        row[FREE] = self.free
        put_beams(row, put_channels(row, SENSED, self.sensed, n_users), self.beams)
        if not self.sees_spectrum:
            seen = self.user.observation[0]
            seen[FREE] = self.free
            at = put_beams(seen, FREE + 1, self.beams) if self.sees_beams else FREE + 1
            if self.sees_own:
                put_channels(seen, at, self.radios.channel, n_users)

    @kernel
    def write_state(self) -> None:
        self.state[FREE] = self.free
        at = put_channels(self.state, FREE + 1, self.radios.channel, self.n_users)
        put_channels(self.state, put_beams(self.state, at, self.beams), self.sensed, self.n_users)

    @inlined
    def measure(self) -> None:
        jammed = hopped = 0
        for user in range(self.radios.count()):
            jammed += self.user.info.jammed[0, user]
            hopped += self.user.info.hopped[0, user]
        self.metrics[0] = self.info.band_free
        self.metrics[1] = jammed / self.radios.count()
        self.metrics[2] = hopped / self.radios.count()
