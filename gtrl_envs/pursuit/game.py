"""Pursuit as the views see it."""

import copy
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from gymnasium import spaces

from gtrl_envs.core.codec import Codec
from gtrl_envs.core.game import Game, Role, Seat, Total
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.codecs import Situations, Stations
from gtrl_envs.pursuit.config import MAX_ARENA, PursuitConfig
from gtrl_envs.pursuit.crowd import Crowd
from gtrl_envs.pursuit.evaders import Flee, Gap, Resist, Still
from gtrl_envs.pursuit.geometry import HEADINGS
from gtrl_envs.pursuit.layout import (
    CROWD_PROBES,
    CROWD_SUCCESSES,
    PROBE_SUCCESSES,
    PROBES,
    is_roomy,
)
from gtrl_envs.pursuit.pursuers import Greedy, Mixed, Som, Wander
from gtrl_envs.pursuit.rules import Chase
from gtrl_envs.pursuit.searcher import Searcher
from gtrl_envs.pursuit.senses import OTHERS, PER_OTHER
from gtrl_envs.pursuit.sight import PartialChase
from gtrl_envs.pursuit.terrain import GRIDS, PASSAGE, cells_across, survey_terrain

if TYPE_CHECKING:
    from gtrl_envs.drawing.renderer import Renderer


class Pursuit(Game[PursuitConfig]):
    """Pursuers surround evaders among obstacles."""

    name = "pursuit"
    Config = PursuitConfig
    control = "pursuer"
    options = ("positions",)
    fixed = ("arena_size", "obstacles", "n_pursuers", "n_evaders", "energy", "frame", "capture")
    render_fps = 20
    scripted: ClassVar = {
        "pursuer": {
            "random": Wander,
            "greedy": Greedy,
            "som": Som,
            "mixed": Mixed,
            "searcher": Searcher,
        },
        "evader": {"gap": Gap, "flee": Flee, "resist": Resist, "still": Still},
    }
    metrics: Mapping[str, Total] = {"captured": "sum"}
    shares = ("captured",)

    def __init__(self, config: PursuitConfig) -> None:
        self.terrain = survey_terrain(config.obstacles, config.arena_size)
        super().__init__(config)
        if not self._is_roomy():
            raise ValueError(
                f"an arena_size of {config.arena_size:g} is too crowded to lay out, as an agent is "
                f"20 wide: {self._remedy()}"
            )

    def _is_roomy(self) -> bool:
        if not len(self.terrain.home_cells):
            return False
        probe = self.make_world(1)
        probe.seed(0, 0)
        if self.config.is_crowd:
            return is_roomy(probe, CROWD_PROBES, CROWD_SUCCESSES)
        return is_roomy(probe, PROBES, PROBE_SUCCESSES)

    def _remedy(self) -> str:
        """A size is advised only once it has been tried."""
        obstacles, size, largest = self.config.obstacles, 1.5 * self.config.arena_size, MAX_ARENA
        fewer = "reduce obstacles, n_pursuers or n_evaders"
        if isinstance(obstacles, np.ndarray):
            if obstacles.all():
                return "the map has no room at all, as every cell is wall"
            cell, largest = PASSAGE / cells_across(obstacles), int(math.prod(GRIDS[-1]))
            size = max(size, cell * max(obstacles.shape))
            if size > largest:
                return f"crop the map to at most {int(largest / cell):,} cells a side"
            fewer = "crop the map, or reduce n_pursuers or n_evaders"
        trial = copy.copy(self)
        while trial.config.arena_size < largest:
            trial.config = self.config.replace(arena_size=min(100 * math.ceil(size / 100), largest))
            trial.terrain = survey_terrain(obstacles, trial.config.arena_size)
            if trial._is_roomy():
                return f"{fewer}, or set arena_size={trial.config.arena_size:g}"
            size *= 1.5
        return fewer

    @property
    def n_agents(self) -> int:
        return self.config.n_pursuers + self.config.n_evaders

    def make_roles(self) -> list[Role]:
        config = self.config
        n_blocks = self.n_agents - 1 if config.n_nearest is None else 1 + config.n_nearest
        seen = spaces.Box(-1, 1, (OTHERS + PER_OTHER * n_blocks,))
        discrete = spaces.Discrete(1 + HEADINGS * config.speed_levels)
        played = spaces.Box(-1, 1, (2,)) if config.continuous_actions else discrete
        cast = ("pursuer", config.n_pursuers, "greedy"), ("evader", config.n_evaders, "gap")
        return [
            Role(name=name, count=n, observation_space=seen, action_space=played, opponent=usual)
            for name, n, usual in cast
        ]

    def make_state_space(self) -> spaces.Box:
        n_obstacles = self.terrain.n_drawn + self.terrain.obstacles.shape[1]
        return spaces.Box(
            -1, 1, (5 * self.n_agents + self.config.n_pursuers + 5 * n_obstacles + 1,)
        )

    def make_world(self, n_worlds: int) -> Arena:
        """Each kind of world compiles only the rules that it needs."""
        config = self.config
        partial = config.limits_sight or (config.sensor_range, config.n_nearest) != (None, None)
        kind = Crowd if config.is_crowd else PartialChase if partial else Chase
        return kind(self, n_worlds, self.terrain)

    def hides(self, role: str) -> str | None:
        config, n_nearest = self.config, self.config.n_nearest
        hidden = {
            "beyond sensor_range": config.limits_range,
            "behind obstacles": config.occlusion,
            "past the n_nearest": n_nearest is not None and n_nearest < self.n_agents - 2,
        }
        where = " or ".join(place for place, applies in hidden.items() if applies)
        return f"agents {where}" if where else None

    def make_codec(self, seat: Seat[Arena]) -> Codec[Arena]:
        return Stations(seat) if seat.role.name == "pursuer" else Situations(seat)

    def make_renderer(self) -> "Renderer[Arena]":
        from gtrl_envs.pursuit.render import PursuitRenderer

        return PursuitRenderer(self)
