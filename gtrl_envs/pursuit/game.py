"""Pursuit as the views see it."""

from typing import TYPE_CHECKING, ClassVar

from gymnasium import spaces

from gtrl_envs.core.codec import Codec
from gtrl_envs.core.game import Game, Metrics, Role, Seat
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.codecs import Situations, Stations
from gtrl_envs.pursuit.config import PursuitConfig
from gtrl_envs.pursuit.evaders import Flee, Gap, Still
from gtrl_envs.pursuit.geometry import HEADINGS
from gtrl_envs.pursuit.layout import is_roomy
from gtrl_envs.pursuit.pursuers import Greedy, Mixed, Som, Wander
from gtrl_envs.pursuit.rules import Chase
from gtrl_envs.pursuit.senses import OTHERS, PER_OTHER
from gtrl_envs.pursuit.terrain import survey_terrain

if TYPE_CHECKING:
    from gtrl_envs.drawing.renderer import Renderer


class Pursuit(Game[PursuitConfig]):
    """Pursuers surround evaders among obstacles."""

    name = "pursuit"
    Config = PursuitConfig
    control = "pursuer"
    options = ("positions",)
    render_fps = 20
    scripted: ClassVar = {
        "pursuer": {"random": Wander, "greedy": Greedy, "som": Som, "mixed": Mixed},
        "evader": {"gap": Gap, "flee": Flee, "still": Still},
    }
    metrics: ClassVar[Metrics] = {"captured": "sum"}

    def __init__(self, config: PursuitConfig) -> None:
        self.terrain = survey_terrain(config.obstacles, config.arena_size)
        super().__init__(config)
        probe = self.make_world(1)
        probe.seed(0, 0)
        if not is_roomy(probe):
            raise ValueError(
                f"an arena_size of {config.arena_size:g} is too crowded to lay out: "
                "reduce obstacles, n_pursuers or n_evaders, or raise arena_size"
            )

    @property
    def n_agents(self) -> int:
        return self.config.n_pursuers + self.config.n_evaders

    def make_roles(self) -> list[Role]:
        config = self.config
        seen = spaces.Box(-1, 1, (OTHERS + PER_OTHER * (self.n_agents - 1),))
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
        return Chase(self, n_worlds, self.terrain)

    def make_codec(self, seat: Seat[Arena]) -> Codec[Arena]:
        return Stations(seat) if seat.role.name == "pursuer" else Situations(seat)

    def make_renderer(self) -> "Renderer[Arena]":
        from gtrl_envs.pursuit.render import PursuitRenderer

        return PursuitRenderer(self)
