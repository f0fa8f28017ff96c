"""How tables see the server and the users."""

import numpy as np

from gtrl_envs.core.codec import MAX_STATES, Codec, check_count
from gtrl_envs.core.compiler import kernel
from gtrl_envs.core.game import Seat
from gtrl_envs.crowdsensing.pool import FAKE
from gtrl_envs.crowdsensing.rules import Market, expected_margin, posted_price

#: A margin's band is how many of these it exceeds, in ticks.
MARGIN_BANDS = (0, 10, 25, 50, 100)


class TopPrice(Codec[Market]):
    """In slide mode, the state is the top price last posted."""

    reads_world = False

    def __init__(self, seat: Seat[Market]) -> None:
        super().__init__(seat, int(seat.world.config.ceilings[-1]) + 1)

    @kernel
    def encode(self, world: Market, i: int) -> int:
        return posted_price(self.team.observation[i], world.pool.top)


class Margins(Codec[Market]):
    """A user's state is the band of each level's margin, or 0 when it may only abstain.

    Margins, unlike prices, mean the same whatever the user's costs, which each episode redraws.
    """

    reads_world = False

    def __init__(self, seat: Seat[Market]) -> None:
        radix = [len(MARGIN_BANDS) + 1] * (seat.world.config.n_levels + 1)
        super().__init__(seat, 1 + check_count("states", radix, MAX_STATES - 1))
        self.bands = np.array(MARGIN_BANDS)

    @kernel
    def encode(self, world: Market, i: int) -> int:
        if not self.team.mask[i, FAKE]:
            return 0
        state = 0
        for level in range(world.n_prices):
            margin = expected_margin(self.team.observation[i], world.n_prices, level)
            state *= len(self.bands) + 1
            for band in self.bands:
                state += margin > band
        return 1 + state
