"""How tables see slice handover."""

import math

import numpy as np

from gtrl_envs.core.codec import MAX_STATES, Codec, Joint, check_count
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Seat
from gtrl_envs.slice_handover.observed import current_of, offer_of
from gtrl_envs.slice_handover.rules import Network

RATE_UNIT = 2.0
#: Lifts an offer that float32 rounded to just below a multiple of the unit.
NUDGE = 1e-5


class Moves(Codec[Network]):
    """A user's actions, among which staying changes least."""

    reads_world = False

    @inlined
    def decode(self, world: Network, i: int, action: int) -> None:
        self.team.action[i, 0] = action

    @kernel
    def change(self, world: Network, i: int, action: int) -> int:
        return int(action != current_of(self.team, i))


class Offers(Moves):
    """The state's digits are the current candidate, then each offer in whole rate units."""

    def __init__(self, seat: Seat[Network], rate_unit: float | None = None) -> None:
        config = seat.world.config
        if rate_unit is None:
            rate_unit = float(config.demands.min()) / 2 if config.moving else RATE_UNIT
        n_candidates = config.candidates.shape[1]
        units = min(config.top_rate / rate_unit, float(MAX_STATES))
        levels = math.floor(units + NUDGE) + 1
        if levels == 1:
            raise ValueError(
                f"rate_unit={rate_unit:g} exceeds every offer, so a table could tell none apart; "
                "give `q_learning` a smaller one, or state the capacities in smaller units"
            )
        digits = [n_candidates] + [levels] * n_candidates
        super().__init__(
            seat, check_count(f"states at rate_unit={rate_unit:g}", digits, MAX_STATES)
        )
        self.units, self.levels = units, levels

    @inlined
    def encode(self, world: Network, i: int) -> int:
        state = current_of(self.team, i)
        for candidate in range(self.n_actions):
            offer = offer_of(self.team, i, candidate)
            if not 0 <= offer <= 1:  # a wrapper's doing, which the learner reports
                return -1
            state = state * self.levels + int(offer * self.units + NUDGE)
        return state


class Central(Joint[Network]):
    """The state's digits are each user's candidate, then the flows on each usable link.

    An idle slot's digit follows those of the candidates.
    """

    def __init__(self, seat: Seat[Network]) -> None:
        config = seat.world.config
        radix = seat.world.n_candidates + (config.user_turnover > 0)
        digits = [radix] * config.n_users + [config.max_background + 1] * len(config.usable_links)
        super().__init__(seat, Moves(seat), check_count("states", digits, MAX_STATES))
        self.radix, self.links = radix, config.usable_links

    @kernel
    def encode(self, world: Network, i: int) -> int:
        state = 0
        for k in range(world.n_users):
            digit = world.current[k] if world.is_active(k) else world.n_candidates
            state = state * self.radix + digit
        for link in self.links:
            state = state * (world.max_background + 1) + world.background[link]
        return state


class SteadyCentral(Central):
    """Where masks never change, each joint action's is worked out once."""

    def __init__(self, seat: Seat[Network]) -> None:
        super().__init__(seat)
        self.usable = np.asarray(seat.world.deployed[seat.agents, self.parts].all(axis=1))

    @inlined
    def allowed(self, world: Network, i: int, action: int) -> bool:
        return bool(self.usable[action])


def central_codec(seat: Seat[Network]) -> Joint[Network]:
    """The whole network's state or, as a map has no end of them, the users' own side by side."""
    if seat.world.config.moving:
        return Joint(seat, Offers(seat))
    return Central(seat) if seat.world.config.user_turnover else SteadyCentral(seat)
