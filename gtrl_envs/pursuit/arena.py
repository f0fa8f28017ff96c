"""The state of a pursuit, and the questions that rules and policies ask of it.

Arrays over all agents list the pursuers first, so evader `e` is agent `n_pursuers + e`.

Questions about who is near are answered with a range, whose items `pick` turns into agents. The
answer may hold more than was asked for: here it is everyone, and only a `Crowd` narrows it.
"""

import math

import numpy as np

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.compiler import inlined
from gtrl_envs.core.game import Game, Team, World
from gtrl_envs.jit.struct import Size, Struct, shared
from gtrl_envs.pursuit.config import ASSIGNMENTS, EVADER_SPEED, PURSUER_SPEED, PursuitConfig
from gtrl_envs.pursuit.geometry import BODY, HEADINGS
from gtrl_envs.pursuit.scenery import Scenery
from gtrl_envs.pursuit.terrain import Terrain

#: The target of a pursuer that has none.
IDLE = -1
INFOS = {"target": int, "kd": float, "kc": float, "kv": float, "blocked": int, "captured": int}


class Info(Struct):
    """What each agent is told of its target or, if it is an evader, of itself."""

    target: Ints
    kd: Floats
    kc: Floats
    kv: Floats
    blocked: Ints
    captured: Ints


class Arena(World[PursuitConfig], Scenery):
    pursuer: Team[Info]
    evader: Team[Info]

    def __init__(self, game: Game[PursuitConfig], n_worlds: int, terrain: Terrain) -> None:
        super().__init__(game, n_worlds)
        self.pursuer, self.evader = self.team("pursuer", **INFOS), self.team("evader", **INFOS)
        self._take_parameters(game.config, terrain)
        pursuers, evaders = self.n_pursuers, self.n_evaders
        agents = pursuers + evaders

        self.position = self.each((agents, 2))
        self.velocity = self.each((agents, 2))  # the last displacement
        self.heading = self.each(agents, int)  # nearest to the last move attempted
        self.frame = self.each(agents, int)  # the heading of the agent's own +x
        self.alive = self.each(agents, bool)
        self.n_alive = self.each(dtype=int)  # evaders
        self.energy = self.each(pursuers)
        self.target = self.each(pursuers, int)  # an evader's index, or IDLE
        #: Under `top_speed`, the multiple of its first speed that the law gives each pursuer.
        self.boost = self.each(pursuers if game.config.top_speed else 0)
        self.touched = self.each(evaders if game.config.capture == "touch" else 0, bool)

        # Derived from the positions, once a step.
        self.clearance = self.each(agents)
        self.blocked = self.each(evaders, int)
        self.kd, self.kc, self.kv = self.each(evaders), self.each(evaders), self.each(evaders)
        self.payoff = self.each(evaders)  # U

        # Scratch space.
        self.stride = self.each((agents, 2))  # the displacement attempted
        self.stop, self.contact = self.each(agents), self.each(agents)  # times within the step
        self.room, self.openness = self.each(HEADINGS), self.each(HEADINGS)  # for policies
        self.team_size = self.each(evaders, int)
        self._allocate_by_size()

    def _allocate_by_size(self) -> None:
        """The arrays that suit only a few agents."""
        pursuers, agents, drawn = self.n_pursuers, self.n_pursuers + self.n_evaders, self.n_drawn
        self.obstacles = self.each((5, drawn)) if drawn else shared(self.terrain.obstacles)
        self.distance = self.each((agents, agents))
        self.pairs = self.each((agents * (agents - 1) // 2, 2), np.int8)
        self.parity, self.pending = self.each(pursuers, np.int8), self.each(pursuers, np.int8)
        self.task_worth = np.zeros((pursuers, self.n_evaders))
        for worth in (self.config.task_rewards, self.config.preferences):
            self.task_worth += 0 if worth is None else worth

    def _take_parameters(self, config: PursuitConfig, terrain: Terrain) -> None:
        self.n_pursuers: int = Size(config.n_pursuers)
        self.n_evaders: int = Size(config.n_evaders)
        self.size, self.escape_length = config.arena_size, config.escape_length
        self.dt, self.longest_step = config.dt, config.longest_step
        self.boosted_step = BODY * (config.top_speed or 0.0) * config.dt
        self.speed_weights = np.reshape(config.speed_weights, (2, 2))
        self.continuous, self.speed_levels = config.continuous_actions, config.speed_levels
        self.weights, self.shaping = np.array(config.weights), config.shaping
        self.turns_to_target = config.frame == "target"
        # A turned position stays within [-1, 1] only if it is shrunk by √2.
        self.position_scale = 2 / self.size / (math.sqrt(2) if self.turns_to_target else 1)
        self.assignment = ASSIGNMENTS.index(config.assignment)
        energy = math.inf if config.energy is None else config.energy
        self.full_energy = np.full(self.n_pursuers, energy, float)
        self.terrain, self.n_drawn = terrain, terrain.n_drawn
        self.home_cells, self.cell_size = terrain.home_cells, terrain.cell_size
        self.start_clearance = terrain.start_clearance
        self.start = np.zeros((0, 2))

    @inlined
    def pursuer_step(self) -> float:
        return float(BODY * self.settings.value[PURSUER_SPEED] * self.dt)

    @inlined
    def evader_step(self) -> float:
        return float(BODY * self.settings.value[EVADER_SPEED] * self.dt)

    @inlined
    def top_step(self) -> float:
        """The longest step that any pursuer can come to have."""
        return max(self.pursuer_step(), self.boosted_step)

    @inlined
    def full_step(self, i: int) -> float:
        """The longest step that an agent can take now."""
        if i >= self.n_pursuers:
            return self.evader_step()
        step = self.pursuer_step()
        return float(min(step * self.boost[i], self.boosted_step)) if len(self.boost) else step

    @inlined
    def place(self, i: int) -> tuple[float, float]:
        return self.position[i, 0], self.position[i, 1]

    @inlined
    def apart(self, i: int, j: int) -> float:
        return float(self.distance[i, j])

    @inlined
    def sees(self, i: int, j: int) -> bool:
        return True

    @inlined
    def pick(self, k: int) -> int:
        return k

    @inlined
    def near(self, x: float, y: float, reach: float, low: int, high: int) -> range:
        """Those of `range(low, high)` within reach. It holds until the next such question."""
        return range(low, high)

    @inlined
    def hunters(self, i: int) -> range:
        """The pursuers that count towards an evader's Kc."""
        return range(self.n_pursuers)

    @inlined
    def members(self, e: int) -> range:
        """The pursuers whose target is this evader."""
        return range(self.n_pursuers)

    @inlined
    def in_mind(self, i: int) -> range:
        """The pursuers that an agent's tabular state may depend on, if it sees them."""
        return range(self.n_pursuers)

    @inlined
    def is_teammate(self, p: int, q: int) -> bool:
        """As far as `p` can tell."""
        return bool(self.target[p] == self.target[q])

    @inlined
    def opponents_of(self, i: int) -> tuple[int, int]:
        """The first agent of the other role, and the one after its last."""
        n = self.n_pursuers
        return (n, len(self.alive)) if i < n else (0, n)

    @inlined
    def nearest_opponent(self, i: int) -> int:
        """The nearest living agent of the other role; `i` if there is none."""
        (low, high), nearest, least = self.opponents_of(i), i, math.inf
        for j in range(low, high):
            distance = self.distance[i, j] if self.alive[j] else math.inf
            nearest = j if distance < least else nearest
            least = min(least, distance)
        return nearest

    @inlined
    def focus(self, i: int) -> int:
        """An agent's target, or else its nearest opponent."""
        if i < self.n_pursuers and self.target[i] != IDLE:
            return int(self.n_pursuers + self.target[i])
        return self.nearest_opponent(i)

    @inlined
    def watched(self, i: int) -> int:
        """The opponent that an agent's observation is about; `i` if there is none."""
        return self.focus(i)

    @inlined
    def forget_places(self) -> None:
        """While laying out, `near` must know what has been placed since this call."""

    @inlined
    def note_place(self, who: int, x: float, y: float) -> None:
        """An obstacle or an agent has been placed."""

    @inlined
    def sort_obstacles(self) -> None:
        """All are placed, and `strips` must know of them."""

    @inlined
    def sort_agents(self) -> None:
        """All are placed at random, so those of a role may exchange their places."""
