"""The paper's learning users, and a jammer that learns too."""

from collections.abc import Mapping
from typing import ClassVar

from gtrl_agents.learners.tabular import P, Tabular, TabularParams
from gtrl_envs.anti_jamming.game import SlotCodec
from gtrl_envs.anti_jamming.rules import SENSED, Band
from gtrl_envs.core.codec import Codec
from gtrl_envs.core.config import flag
from gtrl_envs.core.game import Seat

PAPER = {"gamma": 0.7, "alpha": "visits", "epsilon": "log", "random_start": True}


class Sarsa(Tabular[Band, P]):
    """One-step SARSA. With `epsilon=0.1` it is the paper's traditional algorithm."""

    defaults: ClassVar[Mapping[str, object]] = PAPER
    budget: ClassVar[Mapping[str, int]] = {"steps": 50_000}


class SarsaLambda(Sarsa):
    """K-step SARSA(λ): the paper's improved algorithm."""

    defaults: ClassVar[Mapping[str, object]] = PAPER | {"n_steps": 5, "trace_decay": 0.85}


class QLearning(Sarsa[P]):
    """Q-learning with the paper's discount, step size and exploration."""

    off_policy = True


class JammerParams(TabularParams):
    recall: bool = flag(True, "Whether its state holds its own previous action.")


class LearningJammer(QLearning[JammerParams]):
    """Q-learning on the jammer's own observation. It goes on learning wherever it plays."""

    Params = JammerParams
    defaults: ClassVar[Mapping[str, object]] = PAPER | {"alpha": 0.1, "online": True}

    @classmethod
    def make_codec(cls, seat: Seat[Band], params: JammerParams) -> Codec[Band]:
        readings = list(range(SENSED + seat.world.config.radios))
        return SlotCodec(seat, None if params.recall else readings)
