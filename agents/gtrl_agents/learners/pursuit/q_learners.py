"""Q-learners for both roles. Each works out its own reward from the game's payoff."""

from collections.abc import Mapping
from typing import ClassVar

from gtrl_agents.learners.tabular import QLearning, TabularParams
from gtrl_envs.core.codec import Codec
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Seat
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.codecs import Situations, Stations


@inlined
def grip(arena: Arena, e: int) -> float:
    """λd·Kd + λc·Kc: the part of the payoff that depends on positions alone."""
    return float(arena.weights[0] * arena.kd[e] + arena.weights[1] * arena.kc[e])


class Tightening(Stations):
    """Pays a pursuer 10 times its gain in grip, and then 1 for a capture or else −0.01."""

    def __init__(self, seat: Seat[Arena]) -> None:
        super().__init__(seat)
        self.quarry, self.before = self.each(seat.role.count, int), self.each(seat.role.count)

    @kernel
    def decode(self, world: Arena, i: int, action: int) -> None:
        self.take_hold(world, i)
        self.veer(world, i, action)

    @inlined
    def take_hold(self, arena: Arena, p: int) -> None:
        self.quarry[p] = arena.focus(p) - arena.n_pursuers
        self.before[p] = grip(arena, self.quarry[p])

    @kernel
    def reward(self, world: Arena, i: int) -> float:
        return self.gain(world, i)

    @inlined
    def gain(self, arena: Arena, p: int) -> float:
        e = self.quarry[p]
        outcome = -0.01 if arena.alive[arena.n_pursuers + e] else 1.0
        return float(10 * (grip(arena, e) - self.before[p]) + outcome)


class OwnReward(QLearning[Arena]):
    """Q-learning from the reward that its codec works out."""

    def setup(self, seat: Seat[Arena], params: TabularParams) -> None:
        super().setup(seat, params)
        self.reads_reward = False


class SharedQ(OwnReward):
    """All pursuers learn one table over their places in the ring."""

    defaults: ClassVar[Mapping[str, object]] = {"alpha": 0.03, "shared_table": True}
    budget: ClassVar[Mapping[str, int]] = {"episodes": 3000}

    @classmethod
    def make_codec(cls, seat: Seat[Arena], params: TabularParams) -> Codec[Arena]:
        return Tightening(seat)


class Freedom(Situations):
    """Pays an evader 0.1(1 − U) for each step that it begins at large, less 1 if captured."""

    def __init__(self, seat: Seat[Arena]) -> None:
        super().__init__(seat)
        self.at_large = self.each(seat.role.count, bool)

    @kernel
    def decode(self, world: Arena, i: int, action: int) -> None:
        self.at_large[i] = world.alive[world.n_pursuers + i]
        self.veer(world, i, action)

    @kernel
    def reward(self, world: Arena, i: int) -> float:
        captured = not world.alive[world.n_pursuers + i]
        return float(0.1 * (1 - world.payoff[i]) - captured) if self.at_large[i] else 0.0


class LearningEvader(OwnReward):
    """Q-learning over the evader's situations, by default against `greedy` and `som`."""

    defaults: ClassVar[Mapping[str, object]] = {
        "alpha": 0.05,
        "gamma": 0.95,
        "test_epsilon": 0.02,
        "shared_table": True,
    }
    budget: ClassVar[Mapping[str, int]] = {"episodes": 10_000}
    training_opponent = "mixed"

    @classmethod
    def make_codec(cls, seat: Seat[Arena], params: TabularParams) -> Codec[Arena]:
        return Freedom(seat)
