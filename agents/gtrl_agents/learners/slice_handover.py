"""The Q-learners of slice handover: one table a user, or one for the whole network."""

from collections.abc import Mapping
from typing import ClassVar

from gtrl_agents.learners.tabular import QLearning, TabularParams
from gtrl_envs.core.codec import Codec
from gtrl_envs.core.config import real
from gtrl_envs.core.game import Seat
from gtrl_envs.slice_handover.codecs import Offers, central_codec
from gtrl_envs.slice_handover.rules import Network

COMMON: Mapping[str, object] = {"alpha": 0.2, "gamma": 0.9, "epsilon": 0.1, "tie_break": "keep"}


class DistributedParams(TabularParams):
    rate_unit: float | None = real(
        None,
        "(0, inf)",
        "Offers are rounded down to multiples of this: 2 or, on a map, half the least demand.",
        "reconstructed",
    )


class DistributedQ(QLearning[Network, DistributedParams]):
    """The paper's learner: each user runs Q-learning on its own link and offers."""

    Params = DistributedParams
    defaults = COMMON
    budget: ClassVar[Mapping[str, int]] = {"steps": 500_000}

    @classmethod
    def make_codec(cls, seat: Seat[Network], params: DistributedParams) -> Codec[Network]:
        return Offers(seat, params.rate_unit)


class HystereticQ(DistributedQ):
    """Distributed Q that heeds bad news slowly, as it may be a teammate's exploring."""

    defaults: ClassVar[Mapping[str, object]] = {**COMMON, "alpha_down": 0.02}


class OptimisticQ(DistributedQ):
    """Distributed Q that ignores bad news, after Lauer and Riedmiller (2000)."""

    defaults: ClassVar[Mapping[str, object]] = {**COMMON, "alpha_down": 0.0}


class JointParams(TabularParams):
    def unused(self) -> Mapping[str, str]:
        return {**super().unused(), "shared_table": "for joint_q, which has one table"}


class JointQ(QLearning[Network, JointParams]):
    """One Q-learner over global states and joint actions."""

    Params = JointParams
    defaults = COMMON
    budget = DistributedQ.budget
    joint = True

    @classmethod
    def make_codec(cls, seat: Seat[Network], params: JointParams) -> Codec[Network]:
        return central_codec(seat)

    @classmethod
    def shape(cls, seat: Seat[Network], params: JointParams) -> dict[str, object]:
        """One group's joint actions mean nothing to another of the same size."""
        some = 1 < len(seat.agents) < seat.role.count
        return super().shape(seat, params) | ({"users": seat.agents.tolist()} if some else {})


POLICIES = {
    "user": {
        "q_learning": DistributedQ,
        "hysteretic_q": HystereticQ,
        "optimistic_q": OptimisticQ,
        "joint_q": JointQ,
    }
}
