"""Adds up rewards and a game's metrics, by episode and by window of rounds."""

from typing import Any

import numpy as np

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined
from gtrl_envs.core.player import Player, Seat
from gtrl_envs.core.struct import Struct

ROUNDS, REWARD, METRICS = range(3)


class Ledger(Struct):
    """Running sums of rounds, reward and metrics. Closed rows wait in `closed` for Python."""

    def __init__(self, n_worlds: int, n_columns: int, capacity: int) -> None:
        super().__init__(n_worlds)
        self.sums = self.each(n_columns)
        self.closed = self.each((capacity, n_columns))
        self.n_closed = self.each(dtype=int)
        self.kept: list[list[Floats]] = [[] for _ in range(n_worlds)]

    @inlined
    def full(self) -> bool:
        return bool(self.n_closed == len(self.closed))

    @inlined
    def add(self, reward: float, metrics: Floats, close: bool) -> None:
        sums = self.sums
        sums[ROUNDS] += 1
        sums[REWARD] += reward
        for m in range(len(metrics)):
            sums[METRICS + m] += metrics[m]
        if close:
            for column in range(len(sums)):
                self.closed[self.n_closed, column] = sums[column]
                sums[column] = 0.0
            self.n_closed += 1

    def drain(self) -> None:
        for world, kept in enumerate(self.kept):
            kept.append(self.closed[world, : self.n_closed[world]].copy())
        self.n_closed = 0

    def read(self) -> list[Floats]:
        """Each world's closed rows."""
        self.drain()
        return [np.concatenate(kept) for kept in self.kept]


class Tally(Player):
    """Watches a seat without playing it."""

    def setup(self, seat: Seat, params: Any) -> None:
        self.window = 2**62
        seat.world.measured = True
        size = len(self), METRICS + len(seat.game.metrics), max(4096 // len(self), 16)
        self.episodes, self.windows = Ledger(*size), Ledger(*size)

    def seed(self, world: int, seed: int) -> None:
        """It draws nothing."""

    def prepare(self) -> None:
        self.episodes.drain()
        self.windows.drain()

    @inlined
    def ready(self, world: Any) -> bool:
        return not (self.episodes.full() or self.windows.full())

    @inlined
    def notice(self, world: Any) -> None:
        if world.phase == 0 and world.t > 0:
            reward = world.team_reward(self.team, self.agents)
            self.record(world, reward, world.terminated or world.truncated)

    @inlined
    def record(self, world: Any, reward: float, over: bool) -> None:
        self.episodes.add(reward, world.metrics, over)
        self.windows.add(reward, world.metrics, self.windows.sums[ROUNDS] + 1 >= self.window)

    def episode_metrics(self, rows: Floats) -> dict[str, Floats]:
        """Name the columns of episodes' rows."""
        named = {"return": rows[:, REWARD], "steps": rows[:, ROUNDS]}
        for m, (name, how) in enumerate(self.seat.game.metrics.items()):
            named[name] = rows[:, METRICS + m] / (rows[:, ROUNDS] if how == "mean" else 1)
        return named
