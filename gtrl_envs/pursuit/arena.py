"""The state of a pursuit.

Arrays over all agents list the pursuers first, so evader `e` is agent `n_pursuers + e`.
"""

import math

import numpy as np

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.game import Game, Team, World
from gtrl_envs.jit.struct import Size, Struct, shared
from gtrl_envs.pursuit.config import ASSIGNMENTS, PursuitConfig
from gtrl_envs.pursuit.geometry import HEADINGS
from gtrl_envs.pursuit.terrain import Terrain

INFOS = {"target": int, "kd": float, "kc": float, "kv": float, "blocked": int, "captured": int}


class Info(Struct):
    """What each agent is told of its target or, if it is an evader, of itself."""

    target: Ints
    kd: Floats
    kc: Floats
    kv: Floats
    blocked: Ints
    captured: Ints


class Arena(World[PursuitConfig]):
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

        # Derived from the positions, once a step.
        self.distance = self.each((agents, agents))
        self.clearance = self.each(agents)
        self.blocked = self.each(evaders, int)
        self.kd, self.kc, self.kv = self.each(evaders), self.each(evaders), self.each(evaders)
        self.payoff = self.each(evaders)  # U

        # Scratch space.
        self.stride = self.each((agents, 2))  # the displacement attempted
        self.stop, self.contact = self.each(agents), self.each(agents)  # times within the step
        self.pairs = self.each((agents * (agents - 1) // 2, 2), np.int8)
        self.room, self.openness = self.each(HEADINGS), self.each(HEADINGS)  # for policies
        self.parity, self.pending = self.each(pursuers, np.int8), self.each(pursuers, np.int8)
        self.team_size = self.each(evaders, int)

    def _take_parameters(self, config: PursuitConfig, terrain: Terrain) -> None:
        self.n_pursuers: int = Size(config.n_pursuers)
        self.n_evaders: int = Size(config.n_evaders)
        self.size, self.escape_length = config.arena_size, config.escape_length
        self.pursuer_step, self.evader_step = config.pursuer_step, config.evader_step
        self.longest_step = max(self.pursuer_step, self.evader_step)
        self.continuous, self.speed_levels = config.continuous_actions, config.speed_levels
        self.weights, self.shaping = np.array(config.weights), config.shaping
        self.sensor_range = config.sensor_range or math.inf
        self.turns_to_target = config.frame == "target"
        # A turned position stays within [-1, 1] only if it is shrunk by √2.
        self.position_scale = 2 / self.size / (math.sqrt(2) if self.turns_to_target else 1)
        self.assignment = ASSIGNMENTS.index(config.assignment)
        energy = math.inf if config.energy is None else config.energy
        self.full_energy = np.full(self.n_pursuers, energy, float)
        self.task_worth = np.zeros((self.n_pursuers, self.n_evaders))
        for worth in (config.task_rewards, config.preferences):
            self.task_worth += 0 if worth is None else worth
        self.terrain, self.n_drawn = terrain, terrain.n_drawn
        self.obstacles = self.each((5, self.n_drawn)) if self.n_drawn else shared(terrain.obstacles)
        self.home_cells, self.cell_size = terrain.home_cells, terrain.cell_size
        self.start_clearance = terrain.start_clearance
        self.start = np.zeros((0, 2))
