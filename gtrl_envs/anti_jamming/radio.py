"""The physics of a link, and the transmitters on either side. Powers are in milliwatts."""

import math

import numpy as np

from gtrl_envs.anti_jamming.config import AntiJammingConfig, milliwatts
from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.compiler import entry, inlined
from gtrl_envs.core.game import Team
from gtrl_envs.jit.struct import Struct


@inlined
def bits(ratio: float) -> float:
    """log2(1 + ratio). The slower log1p is needed only where adding 1 would lose its digits."""
    return math.log2(1 + ratio) if ratio > 0.01 else math.log1p(ratio) / math.log(2.0)


class Link(Struct):
    """What a transmission achieves and costs."""

    def __init__(self, config: AntiJammingConfig) -> None:
        super().__init__(1)
        self.gains = config.channel_gains
        self.noise = float(milliwatts(config.noise_dbm))
        self.bandwidth = config.bandwidth
        self.power_cost = config.power_cost
        #: The efficiency that earns a reward of 1.
        self.best = 0.0  # the compiled call below needs the field to exist
        self.best = _best_efficiency(self, int(self.gains.argmax()), config.user_powers)

    @inlined
    def sinr(self, channel: int, power: float, interference: float) -> float:
        gain = self.gains[channel]
        return float(power * gain / (self.noise + interference * gain))

    @inlined
    def energy(self, power: float, spent_on_hop: float) -> float:
        return self.power_cost * power + spent_on_hop

    @inlined
    def efficiency(self, sinr: float, energy: float) -> float:
        """Shannon's rate for each unit of energy."""
        return bits(sinr) * (self.bandwidth / energy)


@entry
def _best_efficiency(link: Link, channel: int, powers: Floats) -> float:
    best = 0.0
    for power in powers:
        best = max(best, link.efficiency(link.sinr(channel, power, 0.0), link.energy(power, 0.0)))
    return best


class Transmitters(Struct):
    """The radios of the users, or the beams of the jammer, each on a channel at a power level.

    One transmitter's *setting* is `channel · levels + level`. An action is one setting, two
    settings as the digits of one number, or a vector of more.
    """

    def __init__(self, n_worlds: int, count: int, n_channels: int, powers: Floats) -> None:
        super().__init__(n_worlds)
        self.powers = powers
        self.n_settings = n_channels * len(powers)
        # Looking a setting up is quicker than dividing.
        self.channel_of, self.level_of = np.divmod(np.arange(self.n_settings), len(powers))
        self.channel = self.each(count, int)
        self.level = self.each(count, int)

    @staticmethod
    def of(n_worlds: int, count: int, n_channels: int, powers: Floats) -> "Transmitters":
        return (Single if count == 1 else Transmitters)(n_worlds, count, n_channels, powers)

    @inlined
    def count(self) -> int:
        return len(self.channel)

    @inlined
    def n_agents(self) -> int:
        return 1

    @inlined
    def place(self, k: int) -> tuple[int, int]:
        """The agent that tunes transmitter `k`, and which of that agent's it is."""
        return 0, k

    @inlined
    def power(self, k: int) -> float:
        return float(self.powers[self.level[k]])

    @inlined
    def power_on(self, channel: int, apart_from: int) -> float:
        total = 0.0
        for k in range(self.count()):
            total += self.power(k) * (self.channel[k] == channel and k != apart_from)
        return total

    @inlined
    def tune(self, k: int, setting: int) -> None:
        self.channel[k], self.level[k] = self.channel_of[setting], self.level_of[setting]

    @inlined
    def setting(self, k: int) -> int:
        return int(self.channel[k] * len(self.powers) + self.level[k])

    @inlined
    def read_action(self, team: Team) -> None:
        if self.count() == 2:
            first, second = divmod(team.choice(0), self.n_settings)
            self.tune(0, first)
            self.tune(1, second)
        else:
            for k in range(self.count()):
                self.tune(k, int(team.action[0, k]))

    @inlined
    def write_action(self, team: Team) -> None:
        if self.count() == 2:
            team.action[0, 0] = self.setting(0) * self.n_settings + self.setting(1)
        else:
            for k in range(self.count()):
                team.action[0, k] = self.setting(k)


class Single(Transmitters):
    """The usual case. Told the count, the compiler drops the loops: training gains a tenth."""

    @inlined
    def count(self) -> int:
        return 1


class Independent(Transmitters):
    """One radio for each of these agents, whose action is its setting."""

    def __init__(self, n_worlds: int, agents: Ints, n_channels: int, powers: Floats) -> None:
        super().__init__(n_worlds, len(agents), n_channels, powers)
        self.agents = agents

    @inlined
    def n_agents(self) -> int:
        return self.count()

    @inlined
    def place(self, k: int) -> tuple[int, int]:
        return int(self.agents[k]), 0

    @inlined
    def read_action(self, team: Team) -> None:
        for k in range(self.count()):
            self.tune(k, team.choice(self.agents[k]))

    @inlined
    def write_action(self, team: Team) -> None:
        for k in range(self.count()):
            team.action[self.agents[k], 0] = self.setting(k)
