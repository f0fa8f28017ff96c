"""Moran processes on the network. A node's fitness is 1 − w + w·Π, and a round is n events."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import real
from gtrl_envs.core.game import Seat
from gtrl_envs.network_dilemma.imitation import ImitationParams, Imitator, MutationParams, Reviser
from gtrl_envs.network_dilemma.rules import COOPERATE, DEFECT, Population

#: The time to choose a parent grows with the ratio of the highest mean fitness to the present.
MAX_SPREAD = 10_000


class MoranParams(MutationParams):
    intensity: float = real(0.01, "[0, 1)", "w, the intensity of selection; 0 is neutral drift.")


class DeathBirthParams(MoranParams, ImitationParams):
    pass


def _intensity(world: Population, params: MoranParams) -> float:
    """w, unless it could leave a node with no fitness."""
    n_games = int(world.degree.max()) + world.config.in_groups
    lowest, w = n_games * world.config.pay_bounds[0], params.intensity
    if w * (1 - lowest) >= 1:
        raise ValueError(
            f"intensity must be below {1 / (1 - lowest):.3g} here, got {w:g}: a payoff can be as "
            f"low as {lowest:g}, and fitness must stay above 0"
        )
    return w


@inlined
def fitness(intensity: float, payoff: float) -> float:
    return 1 - intensity + intensity * payoff


class DeathBirth(Imitator[DeathBirthParams]):
    """A random node dies, and its neighbours compete by fitness to fill its place."""

    Params = DeathBirthParams
    defaults: ClassVar[Mapping[str, object]] = {"asynchronous": True}

    def setup(self, seat: Seat[Population], params: DeathBirthParams) -> None:
        super().setup(seat, params)
        self.intensity = _intensity(seat.world, params)

    @inlined
    def imitate(self, world: Population, i: int) -> int:
        total = cooperating = 0.0
        for arc in range(world.wiring.offsets[i], world.wiring.offsets[i + 1]):
            j = world.wiring.neighbours[arc]
            strength = fitness(self.intensity, self.earned(world, j))
            total += strength
            cooperating += strength * (self.stance[j] == COOPERATE)
        return COOPERATE if self.stream.uniform() * total < cooperating else DEFECT


class BirthDeath(Reviser[MoranParams]):
    """A node is chosen by fitness, and its offspring replaces a random neighbour."""

    Params = MoranParams

    def setup(self, seat: Seat[Population], params: MoranParams) -> None:
        super().setup(seat, params)
        self.intensity = _intensity(seat.world, params)
        self.seated = np.bincount(seat.agents, minlength=seat.role.count) > 0
        # A node's ceiling, the most fitness that it can have, is `base` and `per_arc` for each arc.
        config, mean_degree = seat.world.config, seat.world.network.degree.mean()
        extra = config.in_groups or config.self_interaction
        self.per_arc = self.intensity * max(config.pay_bounds[1], 0)
        self.base = 1 - self.intensity + extra * self.per_arc
        floor = 1 - self.intensity * (1 - (mean_degree + extra) * min(config.pay_bounds[0], 0))
        if self.base + mean_degree * self.per_arc > MAX_SPREAD * floor:
            raise ValueError(
                f"intensity={self.intensity:g} lets the mean fitness vary more than "
                f"{MAX_SPREAD:,}-fold here, which is past birth_death's limit; lower it"
            )

    @kernel
    def act(self, world: Population) -> None:
        self.look(world)
        for _ in range(world.n_nodes):
            parent = self.choose_parent(world)
            if world.wiring.count(parent):
                i = self.any_neighbour(world, parent)
                action = self.stream.below(2) if self.mutates() else int(self.stance[parent])
                if action != self.stance[i] and self.seated[i]:
                    self.switch(world, i, action)
        self.commit()

    @inlined
    def choose_parent(self, world: Population) -> int:
        """Propose nodes by their ceilings, and accept one with the chance fitness / ceiling."""
        n, neighbours = world.n_nodes, world.wiring.neighbours
        evenly, by_degree = n * self.base, len(neighbours) * self.per_arc
        while True:
            if self.stream.uniform() * (evenly + by_degree) < evenly:
                i = self.stream.below(n)
            else:
                i = int(neighbours[self.stream.below(len(neighbours))])
            ceiling = self.base + self.per_arc * world.wiring.count(i)
            payoff = world.payoff(i, self.stance, self.cooperators)
            if self.stream.uniform() * ceiling < fitness(self.intensity, payoff):
                return i
