"""The paper's learning users, and a jammer that learns too."""

from collections.abc import Mapping
from typing import Any, ClassVar

from gtrl_agents import tabular
from gtrl_envs.anti_jamming.game import SlotCodec
from gtrl_envs.anti_jamming.rules import SENSED
from gtrl_envs.core.codec import Codec
from gtrl_envs.core.config import flag
from gtrl_envs.core.player import Seat

PAPER = {"gamma": 0.7, "alpha": "visits", "epsilon": "log", "random_start": True}


class Sarsa(tabular.Tabular):
    """One-step SARSA: the paper's traditional algorithm."""

    defaults: ClassVar[Mapping[str, Any]] = PAPER
    budget: ClassVar[Mapping[str, int]] = {"steps": 50_000}


class SarsaLambda(Sarsa):
    """K-step SARSA(λ): the paper's improved algorithm."""

    defaults: ClassVar[Mapping[str, Any]] = PAPER | {"n_steps": 5, "trace_decay": 0.85}


class QLearning(Sarsa):
    """Q-learning with the paper's discount, step size and exploration."""

    off_policy = True


class JammerParams(tabular.TabularParams):
    recall: bool = flag(True, "Whether its state holds its own previous action.")


class LearningJammer(QLearning):
    """Q-learning on the jammer's own observation. It goes on learning wherever it plays."""

    Params = JammerParams
    defaults: ClassVar[Mapping[str, Any]] = PAPER | {"alpha": 0.1, "online": True}

    @classmethod
    def make_codec(cls, seat: Seat, params: Any) -> Codec:
        readings = list(range(SENSED + seat.game.config.n_users))
        return SlotCodec(seat, None if params.recall else readings)
