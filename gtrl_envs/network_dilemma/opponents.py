"""Scripted nodes: fixed strategies and conditional cooperators, and the names of them all."""

from typing import ClassVar

from gtrl_envs.core.compiler import kernel
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player
from gtrl_envs.core.settings import ranges_of
from gtrl_envs.jit.struct import Struct
from gtrl_envs.network_dilemma.config import NOISE
from gtrl_envs.network_dilemma.imitation import ImitateBest, ImitateFermi, ImitateProportional
from gtrl_envs.network_dilemma.moran import BirthDeath, DeathBirth
from gtrl_envs.network_dilemma.rules import COOPERATE, COOPERATORS, DEFECT, DEGREE, Population


class AlwaysCooperate(Player[Population]):
    """Cooperate in every round."""

    plays: ClassVar[int] = COOPERATE

    def setup(self, seat: Seat[Population], params: Config) -> None:
        self.action, self.reads_world = self.plays, False

    @kernel
    def act(self, world: Population) -> None:
        for i in self.agents:
            self.team.action[i, 0] = self.action


class AlwaysDefect(AlwaysCooperate):
    """Defect in every round."""

    plays = DEFECT


class Conditional(Player[Population]):
    """Cooperate with chance η + (1 − 2η)·c/k, following the partners' last round."""

    def setup(self, seat: Seat[Population], params: Config) -> None:
        self.reads_world = "background_noise" in ranges_of(seat.world.config)

    @kernel
    def act(self, world: Population) -> None:
        observation, noise = self.team.observation, world.settings.value[NOISE]
        for i in self.agents:
            c, k = observation[i, COOPERATORS], observation[i, DEGREE]
            chance = noise + (1 - 2 * noise) * (c / k if k else 0.5)
            self.team.action[i, 0] = COOPERATE if self.stream.uniform() < chance else DEFECT


SCRIPTED: dict[str, type[Struct]] = {
    "conditional": Conditional,
    "always_cooperate": AlwaysCooperate,
    "always_defect": AlwaysDefect,
    "imitate_best": ImitateBest,
    "imitate_proportional": ImitateProportional,
    "imitate_fermi": ImitateFermi,
    "death_birth": DeathBirth,
    "birth_death": BirthDeath,
}
