"""The champions: two `ippo` networks from a league, which `make champions` trains again.

They learned among three pursuers and one evader, with `n_nearest=2` and continuous actions. So that
they can play any other game, each works out from the arena what it would have observed in that one.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np

from gtrl_agents.learners.neural.network import Network
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player
from gtrl_envs.jit.struct import aligned_rows
from gtrl_envs.pursuit.arena import IDLE, Arena
from gtrl_envs.pursuit.geometry import HEADINGS
from gtrl_envs.pursuit.senses import (
    BLOCKED,
    ENCLOSURE,
    OTHERS,
    PER_OTHER,
    POSITION,
    THEIR_VELOCITY,
    VELOCITY,
    sense_other,
    sense_self,
)
from gtrl_envs.pursuit.steering import STAY, bearing, command, take

FOLDER = Path(__file__).with_name("champions")
#: The files' digests. New weights thus change this source, and with it the keys of stored results.
DIGESTS = {"pursuer": "f5d2c2194d3a", "evader": "e6ea280372b0"}
N_INPUTS, WIDTH = OTHERS + 3 * PER_OTHER, 192
#: The league's longest step, which was its unit of velocity, over a pursuer's.
LONGEST_STEP = 1.15
#: They keep this share of the noise that they learned with. With none, they can stick in a corner.
NOISE = 0.5


@cache
def _weights(role: str) -> Array:
    weights = np.load(FOLDER / f"{role}.npy")
    return aligned_rows(weights, len(weights))


class Champion(Player[Arena]):
    """A network from a league, trained against the scripted policies and against its own rivals."""

    def setup(self, seat: Seat[Arena], params: Config) -> None:
        self.first = 0 if seat.role.name == "pursuer" else seat.world.n_pursuers
        self.network = Network(len(self), N_INPUTS, WIDTH, 3, recurrent=False)
        self.weights = _weights(seat.role.name)
        self.deviations = NOISE * np.exp(self.weights[self.network.size :])
        self.seen = self.each(N_INPUTS, np.float32)

    @kernel
    def act(self, world: Arena) -> None:
        for member in self.agents:
            i = nonnegative(self.first + member)
            if not world.alive[i] or (i < world.n_pursuers and world.target[i] == IDLE):
                take(world, self.team, i, STAY)
                continue
            cos, sin = self.look(world, i)
            self.network.forward(self.weights, self.seen, self.seen[:0])
            x, y, step = self.draw(0), self.draw(1), world.full_step(i)
            command(
                world, self.team, member, i, step * (x * cos - y * sin), step * (x * sin + y * cos)
            )

    @inlined
    def draw(self, axis: int) -> float:
        drawn = self.network.outputs[axis] + self.deviations[axis] * self.stream.normal()
        return float(min(max(drawn, -1.0), 1.0))

    @kernel
    def look(self, arena: Arena, i: int) -> tuple[float, float]:
        """Fill `seen`. Returns the cosine and sine of the frame, which points at the target."""
        seen, watched = self.seen, nonnegative(arena.focus(i))
        e, frame = max(i, watched) - arena.n_pursuers, bearing(arena.position, i, watched)
        seen[BLOCKED], seen[ENCLOSURE] = arena.blocked[e] / HEADINGS, arena.kc[e]
        cos, sin = sense_self(arena, i, nonnegative(frame), seen)
        second, third = self.two_nearest(arena, i, watched)
        pace = arena.longest_step / (LONGEST_STEP * arena.pursuer_step())
        self.rescale(POSITION, math.sqrt(2) / (arena.size * arena.position_scale))
        self.rescale(VELOCITY, pace)
        for rank, j in enumerate((watched, second, third)):
            at = OTHERS + PER_OTHER * rank
            sense_other(arena, i, j, cos, sin, seen, at)
            self.rescale(at + THEIR_VELOCITY, pace)
            seen[at + PER_OTHER - 1] = -1.0 if rank and i >= arena.n_pursuers else 1.0
        return cos, sin

    @inlined
    def rescale(self, at: int, factor: float) -> None:
        self.seen[at] *= factor
        self.seen[at + 1] *= factor

    @inlined
    def two_nearest(self, arena: Arena, i: int, watched: int) -> tuple[int, int]:
        """Of a pursuer's team, or of an evader's hunters. Of too few, one counts twice."""
        pursues = i < arena.n_pursuers
        second = third = watched
        least = next_least = math.inf
        near = arena.members(arena.target[i]) if pursues else arena.hunters(i)
        for k in near:
            p = arena.pick(k)
            if p in (i, watched) or (pursues and arena.target[p] != arena.target[i]):
                continue
            distance = arena.apart(i, p)
            if distance < least:
                second, third, least, next_least = p, second, distance, least
            elif distance < next_least:
                third, next_least = p, distance
        return second, third if next_least < math.inf else second
