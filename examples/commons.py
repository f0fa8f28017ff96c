"""A sixth game, written outside the package: fishers who share one stock.

Each round every fisher takes nothing, a little or a lot, and what is left regrows.
The episode ends early if the stock is fished out.
"""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from gymnasium import spaces

import gtrl_envs
from gtrl_envs.core.compiler import kernel
from gtrl_envs.core.config import Config, max_cycles, real, whole
from gtrl_envs.core.game import Game, Role, Total, World
from gtrl_envs.core.player import Player
from gtrl_envs.drawing.canvas import Canvas
from gtrl_envs.drawing.renderer import Renderer

LEVELS = 10  # fishers see the stock to the nearest tenth


class CommonsConfig(Config):
    n_fishers: int = whole(3, 1, 100, "Fishers on the lake.")
    growth: float = real(0.5, "(0, 1]", "Logistic growth rate of the stock.")
    max_cycles: int = max_cycles(50)


class Lake(World[CommonsConfig]):
    def __init__(self, game: "Commons", n_worlds: int) -> None:
        super().__init__(game, n_worlds, stock=float)
        self.fisher = self.team("fisher", catch=float)
        self.growth = game.config.growth
        self.stock = self.each()

    @kernel
    def reset(self) -> None:
        self.stock = self.nature.between(0.5, 1.0)
        self.fisher.info.catch[:] = 0.0

    @kernel
    def step(self) -> None:
        fisher = self.fisher
        n = len(fisher.reward)
        wanted = 0.0
        for i in range(n):
            wanted += 0.1 * fisher.choice(i) / n
        share = min(1.0, self.stock / wanted) if wanted else 0.0
        for i in range(n):
            fisher.reward[i] = fisher.info.catch[i] = share * 0.1 * fisher.choice(i) / n
        self.terminated = wanted >= self.stock
        left = max(self.stock - wanted, 0.0)
        self.stock = left + self.growth * left * (1 - left)

    @kernel
    def observe(self) -> None:
        self.fisher.observation[:, 0] = round(self.stock * LEVELS)
        self.info.stock = self.stock

    @kernel
    def write_state(self) -> None:
        self.state[0], self.state[1] = self.stock, min(self.t / self.max_cycles, 1.0)

    @kernel
    def measure(self) -> None:
        self.metrics[0] = self.stock


class Prudent(Player[Lake]):
    """Fish hard only while the stock is above half."""

    @kernel
    def act(self, world: Lake) -> None:
        for i in self.agents:
            self.team.action[i, 0] = 2 if self.team.observation[i, 0] > LEVELS // 2 else 1


class LakeRenderer(Renderer[Lake]):
    size = (320, 240)

    def draw(self, canvas: Canvas, world: Lake) -> None:
        canvas.discs((160, 120), 110 * np.sqrt(world.stock), (0, 114, 178))

    def status(self, world: Lake) -> str:
        return f"round {world.t}   stock {world.stock:.2f}"


class Commons(Game[CommonsConfig]):
    """Fishers share one stock."""

    name = "commons"
    Config = CommonsConfig
    control = "fisher"
    scripted: ClassVar = {"fisher": {"prudent": Prudent}}
    metrics: Mapping[str, Total] = {"stock": "mean"}

    def make_roles(self) -> list[Role]:
        fisher = Role(
            name="fisher",
            count=self.config.n_fishers,
            observation_space=spaces.Discrete(LEVELS + 1),
            action_space=spaces.Discrete(3),
            opponent="prudent",
        )
        return [fisher]

    def make_state_space(self) -> spaces.Box:
        return spaces.Box(0, 1, (2,))

    def make_world(self, n_worlds: int) -> Lake:
        return Lake(self, n_worlds)

    def make_renderer(self) -> LakeRenderer:
        return LakeRenderer(self)


gtrl_envs.register("commons", "example/Commons-v0", Commons)
