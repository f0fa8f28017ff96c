"""Scripted nodes: fixed strategies, conditional cooperators and three rules of imitation."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from typing_extensions import TypeVar

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config, flag, real
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player
from gtrl_envs.jit.struct import Struct
from gtrl_envs.network_dilemma.rules import COOPERATE, COOPERATORS, DEFECT, DEGREE, Population

#: Payoffs this close are equal: 5 × 1.2 must tie with 6 however it was rounded.
TIE = 1e-9


class AlwaysCooperate(Player[Population]):
    """Cooperate in every round."""

    plays: ClassVar[int] = COOPERATE

    def setup(self, seat: Seat[Population], params: Config) -> None:
        self.action = self.plays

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
        self.noise = seat.world.config.background_noise

    @kernel
    def act(self, world: Population) -> None:
        observation = self.team.observation
        for i in self.agents:
            c, k = observation[i, COOPERATORS], observation[i, DEGREE]
            chance = self.noise + (1 - 2 * self.noise) * (c / k if k else 0.5)
            self.team.action[i, 0] = COOPERATE if self.stream.uniform() < chance else DEFECT


class ImitationParams(Config):
    mutation: float = real(0.0, "[0, 1]", "Chance that a node tosses a coin instead.")
    asynchronous: bool = flag(False, "Revise random nodes one by one, as many times as nodes.")

    def unused(self) -> Mapping[str, str]:
        own = self.parameters().keys() - ImitationParams.parameters().keys()
        return dict.fromkeys(own, "at mutation=1") if self.mutation == 1 else {}


class FermiParams(ImitationParams):
    temperature: float = real(0.1, "(0, inf)", "The payoff gap that makes the odds e to 1.")


P = TypeVar("P", bound=ImitationParams, default=ImitationParams)


class Imitator(Player[Population, P]):
    """Nodes that see their neighbours' actions and payoffs, and copy by the rule in `imitate`.

    They revise a picture of the last round. Asynchronous revisions change it as they go, so each
    sees the payoffs that the earlier ones would bring about.
    """

    Params: ClassVar[type[Config]] = ImitationParams

    def setup(self, seat: Seat[Population], params: P) -> None:
        self.mutation, self.asynchronous = params.mutation, params.asynchronous
        self.stance = self.each(seat.role.count, np.uint8)
        self.cooperators = self.each(seat.role.count, np.uint32)
        self.payoff = self.each(seat.role.count)

    @kernel
    def imitate(self, world: Population, i: int) -> int:
        """The next action of node `i`, which has neighbours."""
        raise NotImplementedError

    @kernel
    def act(self, world: Population) -> None:
        for i in range(world.n_nodes):
            self.stance[i] = world.played[i]
            self.cooperators[i] = world.cooperators[i]
            self.payoff[i] = world.node.info.payoff[i]
        for i in self.agents:
            self.team.action[i, 0] = self.stance[i]
        for turn in range(len(self.agents)):
            i = self.agents[self.stream.below(len(self.agents)) if self.asynchronous else turn]
            action = self.revise(world, i)
            self.team.action[i, 0] = action
            if self.asynchronous and action != self.stance[i]:
                self.switch(world, i, action)

    @inlined
    def revise(self, world: Population, i: int) -> int:
        if self.mutation and self.stream.uniform() < self.mutation:
            return self.stream.below(2)
        isolated = world.offsets[i] == world.offsets[i + 1]
        return int(self.stance[i]) if isolated else self.imitate(world, i)

    @kernel
    def switch(self, world: Population, i: int, action: int) -> None:
        gained = 1 if action == COOPERATE else -1
        self.stance[i] = action
        self.recount(world, i, gained * world.self_interaction)
        for edge in range(world.offsets[i], world.offsets[i + 1]):
            self.recount(world, world.neighbours[edge], gained)

    @inlined
    def recount(self, world: Population, i: int, gained: int) -> None:
        self.cooperators[i] += gained
        self.payoff[i] = world.payoff(i, self.stance[i], self.cooperators[i])

    @inlined
    def model(self, world: Population, i: int) -> tuple[int, float]:
        """A random neighbour, and how much more it earned."""
        n_neighbours = world.degree[i] - world.self_interaction
        j = world.neighbours[world.offsets[i] + self.stream.below(n_neighbours)]
        lead = self.payoff[j] - self.payoff[i]
        return j, lead if abs(lead) > TIE else 0.0


class ImitateBest(Imitator):
    """Copy whoever earned most in the neighbourhood (Nowak and May)."""

    @inlined
    def imitate(self, world: Population, i: int) -> int:
        own = self.stance[i]
        best_alike, best_unlike = self.payoff[i], -math.inf
        for edge in range(world.offsets[i], world.offsets[i + 1]):
            j = world.neighbours[edge]
            alike = self.stance[j] == own
            best_alike = max(best_alike, self.payoff[j] if alike else -math.inf)
            best_unlike = max(best_unlike, -math.inf if alike else self.payoff[j])
        return int(own != (best_unlike > best_alike + TIE))


class ImitateProportional(Imitator):
    """Copy a random neighbour with a chance in proportion to its lead (Santos and Pacheco)."""

    def setup(self, seat: Seat[Population], params: ImitationParams) -> None:
        super().setup(seat, params)
        self.payoff_range = float(np.ptp(seat.world.config.matrix))

    @inlined
    def imitate(self, world: Population, i: int) -> int:
        j, lead = self.model(world, i)
        scale = self.payoff_range * max(world.degree[i], world.degree[j])
        return int(self.stance[j] if self.stream.uniform() * scale < lead else self.stance[i])


class ImitateFermi(Imitator[FermiParams]):
    """Copy a random neighbour with a chance that is a logistic function of its lead."""

    Params = FermiParams
    defaults: ClassVar[Mapping[str, object]] = {"asynchronous": True}

    def setup(self, seat: Seat[Population], params: FermiParams) -> None:
        super().setup(seat, params)
        self.temperature = params.temperature

    @inlined
    def imitate(self, world: Population, i: int) -> int:
        j, lead = self.model(world, i)
        if self.stance[j] == self.stance[i]:
            return int(self.stance[i])
        chance = 1 / (1 + np.exp(-lead / self.temperature))
        return int(self.stance[j] if self.stream.uniform() < chance else self.stance[i])


SCRIPTED: dict[str, type[Struct]] = {
    "conditional": Conditional,
    "always_cooperate": AlwaysCooperate,
    "always_defect": AlwaysDefect,
    "imitate_best": ImitateBest,
    "imitate_proportional": ImitateProportional,
    "imitate_fermi": ImitateFermi,
}
