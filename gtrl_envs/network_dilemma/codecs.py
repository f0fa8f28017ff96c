"""What a node's table recalls of the last round."""

import numpy as np

from gtrl_envs.core.codec import Codec
from gtrl_envs.core.compiler import inlined
from gtrl_envs.core.game import Seat
from gtrl_envs.network_dilemma.rules import ACTION, COOPERATORS, Population

STATES = ("own", "none", "c", "both")


class Recall(Codec[Population]):
    """The node's own action, its count `c` of cooperating partners, both or neither."""

    reads_world = False

    def __init__(self, seat: Seat[Population], state: str = "own") -> None:
        recalls_action, recalls_count = state in ("own", "both"), state in ("c", "both")
        n_counts = int(seat.world.degree.max()) + 1 if recalls_count else 1
        super().__init__(seat, (1 + recalls_action) * n_counts)
        self.learners = seat.agents.astype(np.uint32)  # needs no test for a negative index
        self.per_action, self.per_cooperator = recalls_action * n_counts, int(recalls_count)

    @inlined
    def encode(self, world: Population, i: int) -> int:
        seen = self.team.observation
        return int(self.per_action * seen[i, ACTION] + self.per_cooperator * seen[i, COOPERATORS])

    # The rest only tell the compiler that there are two actions, and no mask.

    @inlined
    def decode(self, world: Population, i: int, action: int) -> None:
        self.team.action[i, 0] = action

    @inlined
    def allowed(self, world: Population, i: int, action: int) -> bool:
        return True

    @inlined
    def count_actions(self) -> int:
        return 2
