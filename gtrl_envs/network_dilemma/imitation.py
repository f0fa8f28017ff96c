"""Nodes that see their neighbours' actions and payoffs, and copy them."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from typing_extensions import TypeVar

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config, flag, real
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player
from gtrl_envs.network_dilemma.rules import COOPERATE, Population

#: Payoffs this close are equal: 5 × 1.2 must tie with 6 however it was rounded.
TIE = 1e-9


class MutationParams(Config):
    mutation: float = real(0.0, "[0, 1]", "Chance that a node tosses a coin instead.")


class ImitationParams(MutationParams):
    asynchronous: bool = flag(False, "Revise random nodes one by one, as many times as nodes.")

    def unused(self) -> Mapping[str, str]:
        own = self.parameters().keys() - ImitationParams.parameters().keys()
        return dict.fromkeys(own, "at mutation=1") if self.mutation == 1 else {}


class BestParams(ImitationParams):
    include_self: bool = flag(True, "A node that earned most itself keeps its action.")


class FermiParams(ImitationParams):
    temperature: float = real(0.1, "(0, inf)", "The payoff gap that makes the odds e to 1.")


M = TypeVar("M", bound=MutationParams)
P = TypeVar("P", bound=ImitationParams, default=ImitationParams)


class Reviser(Player[Population, M]):
    """Nodes that revise a picture of the last round.

    `switch` changes the picture, so that later revisions see the payoffs that it would bring about.
    """

    def setup(self, seat: Seat[Population], params: M) -> None:
        self.mutation = params.mutation
        self.stance = self.each(seat.role.count, np.uint8)
        self.cooperators = self.each(seat.role.count, np.uint32)

    @inlined
    def look(self, world: Population) -> None:
        for i in range(world.n_nodes):
            self.stance[i], self.cooperators[i] = world.played[i], world.cooperators[i]

    @inlined
    def commit(self) -> None:
        for i in self.agents:
            self.team.action[i, 0] = self.stance[i]

    @inlined
    def mutates(self) -> bool:
        return self.mutation > 0 and self.stream.uniform() < self.mutation

    @inlined
    def any_neighbour(self, world: Population, i: int) -> int:
        wiring = world.wiring
        return int(wiring.neighbours[wiring.offsets[i] + self.stream.below(wiring.count(i))])

    @kernel
    def switch(self, world: Population, i: int, action: int) -> None:
        gained = 1 if action == COOPERATE else -1
        self.stance[i] = action
        self.cooperators[i] += gained * world.self_interaction
        for arc in range(world.wiring.offsets[i], world.wiring.offsets[i + 1]):
            self.cooperators[world.wiring.neighbours[arc]] += gained


class Imitator(Reviser[P]):
    """Nodes that copy by the rule in `imitate`, all at once or one by one."""

    Params: ClassVar[type[Config]] = ImitationParams

    def setup(self, seat: Seat[Population], params: P) -> None:
        super().setup(seat, params)
        self.asynchronous = params.asynchronous

    @kernel
    def imitate(self, world: Population, i: int) -> int:
        """The next action of node `i`, which has neighbours."""
        raise NotImplementedError

    @kernel
    def act(self, world: Population) -> None:
        self.look(world)
        n = len(self.agents)
        for turn in range(n):
            k = self.stream.below(n) if self.asynchronous else turn
            i = k if n == world.n_nodes else self.agents[k]  # on large networks, a cache miss less
            action = self.revise(world, i)
            if not self.asynchronous:
                self.team.action[i, 0] = action
            elif action != self.stance[i]:
                self.switch(world, i, action)
        if self.asynchronous:
            self.commit()

    @inlined
    def revise(self, world: Population, i: int) -> int:
        if self.mutates():
            return self.stream.below(2)
        return self.imitate(world, i) if world.wiring.count(i) else int(self.stance[i])

    @inlined
    def earned(self, world: Population, i: int) -> float:
        if self.asynchronous:
            return world.payoff(i, self.stance, self.cooperators)
        return float(world.node.info.payoff[i])

    @inlined
    def lead(self, world: Population, j: int, i: int) -> float:
        """How much more `j` earned than `i`."""
        lead = self.earned(world, j) - self.earned(world, i)
        return lead if abs(lead) > TIE else 0.0


class ImitateBest(Imitator[BestParams]):
    """Copy whoever earned most in the neighbourhood (Nowak and May)."""

    Params = BestParams

    def setup(self, seat: Seat[Population], params: BestParams) -> None:
        super().setup(seat, params)
        self.include_self = params.include_self

    @inlined
    def imitate(self, world: Population, i: int) -> int:
        own = self.stance[i]
        best_alike = self.earned(world, i) if self.include_self else -math.inf
        best_unlike = -math.inf
        for arc in range(world.wiring.offsets[i], world.wiring.offsets[i + 1]):
            j = world.wiring.neighbours[arc]
            alike, earned = self.stance[j] == own, self.earned(world, j)
            best_alike = max(best_alike, earned if alike else -math.inf)
            best_unlike = max(best_unlike, -math.inf if alike else earned)
        return int(own != (best_unlike > best_alike + TIE))


class ImitateProportional(Imitator):
    """Copy a random neighbour with a chance in proportion to its lead (Santos and Pacheco)."""

    @inlined
    def imitate(self, world: Population, i: int) -> int:
        j = self.any_neighbour(world, i)
        widest = max(world.stake(i), world.stake(j))
        copies = self.stream.uniform() * widest < self.lead(world, j, i)
        return int(self.stance[j] if copies else self.stance[i])


class ImitateFermi(Imitator[FermiParams]):
    """Copy a random neighbour with a chance that is a logistic function of its lead."""

    Params = FermiParams
    defaults: ClassVar[Mapping[str, object]] = {"asynchronous": True}

    def setup(self, seat: Seat[Population], params: FermiParams) -> None:
        super().setup(seat, params)
        self.temperature = params.temperature

    @inlined
    def imitate(self, world: Population, i: int) -> int:
        j = self.any_neighbour(world, i)
        if self.stance[j] == self.stance[i]:
            return int(self.stance[i])
        chance = 1 / (1 + np.exp(-self.lead(world, j, i) / self.temperature))
        return int(self.stance[j] if self.stream.uniform() < chance else self.stance[i])
