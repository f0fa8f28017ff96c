"""A band whose users are independent agents, each with one radio and a reward of its own."""

import numpy as np

from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.anti_jamming.radio import Independent, Transmitters
from gtrl_envs.anti_jamming.rules import Band
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Game


class SharedBand(Band):
    flags = (*Band.flags, "collided")

    def __init__(self, game: Game[AntiJammingConfig], n_worlds: int) -> None:
        super().__init__(game, n_worlds)
        self.others = self.each(self.config.n_links)  # each link's crosstalk
        self.load = self.each(self.config.channels)  # zero, except within `add_crosstalk_from`

    def make_radios(self) -> Transmitters:
        config = self.config
        links = np.arange(config.n_links)
        return Independent(len(self), links, config.channels, config.user_powers)

    @inlined
    def add_up_crosstalk(self) -> None:
        """From earlier links, and then from later ones.

        Taking a link's own power from its channel's total would lose a far weaker neighbour.
        """
        n_links = self.radios.count()
        self.others[:] = 0.0
        self.add_crosstalk_from(0, n_links, 1)
        self.add_crosstalk_from(n_links - 1, -1, -1)

    @kernel
    def add_crosstalk_from(self, start: int, stop: int, step: int) -> None:
        """Give each link in this range the power of those before it, on its channel."""
        radios = self.radios
        for user in range(start, stop, step):
            self.others[user] += self.load[radios.channel[user]]
            self.load[radios.channel[user]] += radios.power(user)
        for channel in radios.channel:
            self.load[channel] = 0.0

    @inlined
    def crosstalk(self, user: int) -> float:
        return float(self.others[user])

    @inlined
    def pay_users(self, mean: float) -> None:
        info = self.user.info
        for user in range(self.radios.count()):
            self.user.reward[user] = info.efficiency[user, 0] / self.link.best
            info.collided[user, 0] = self.info.band_free and self.others[user] > 0

    measure_band = Band.measure  # kernels cannot call `super()`

    @inlined
    def measure(self) -> None:
        self.measure_band()
        self.metrics[3] = self.share(self.user.info.collided)
