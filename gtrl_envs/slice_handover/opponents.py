"""Scripted users. Ties keep the current link, and then take the lowest."""

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config, choice, real, whole
from gtrl_envs.core.game import Seat, Team
from gtrl_envs.core.player import P, Player
from gtrl_envs.slice_handover.observed import current_of, offer_of
from gtrl_envs.slice_handover.rules import Network

#: Observations are float32, so a gain below this share of an offer is a tie.
TIE = 1e-6


@inlined
def best_offer(team: Team, k: int, first: int, stop: int) -> int:
    """The best of a range of the user's candidates, or -1 if none of them is deployed."""
    best, top = -1, -1.0
    for candidate in range(first, stop):
        if team.mask[k, candidate] and offer_of(team, k, candidate) > top:
            best, top = candidate, offer_of(team, k, candidate)
    return best


class Fixed(Player[Network]):
    """Never hand over."""

    def setup(self, seat: Seat[Network], params: Config) -> None:
        self.reads_world = False

    @kernel
    def act(self, world: Network) -> None:
        for k in self.agents:
            self.team.action[k, 0] = current_of(self.team, k)


class RssParams(Config):
    slice: str = choice(
        "best", ("best", "random"), "Which of the station's slices; the paper does not say."
    )


class Rss(Player[Network, RssParams]):
    """Move to the station with the strongest signal, and take its best offer or any slice."""

    Params = RssParams

    def setup(self, seat: Seat[Network], params: RssParams) -> None:
        self.any_slice = params.slice == "random"

    @kernel
    def act(self, world: Network) -> None:
        n = world.n_slices
        for k in self.agents:
            rss, current = world.user.info.rss_db[k], current_of(self.team, k)
            strongest = serving = current // n
            for station in range(len(rss)):
                strongest = station if rss[station] > rss[strongest] else strongest
            best = best_offer(self.team, k, strongest * n, (strongest + 1) * n)
            if strongest == serving or best < 0:
                best = current
            elif self.any_slice:
                best = strongest * n + self.stream.below(n)
                while not self.team.mask[k, best]:
                    best = strongest * n + self.stream.below(n)
            self.team.action[k, 0] = best


class A3Params(Config):
    hysteresis: float = real(3.0, "[0, 1000]", "How much stronger a station must be, in dB.")
    time_to_trigger: int = whole(1, 0, 10**9, "For how many more rounds it must stay so.")


class A3(Player[Network, A3Params]):
    """Cellular networks' rule: move once a station has been clearly stronger for some time."""

    Params = A3Params

    def setup(self, seat: Seat[Network], params: A3Params) -> None:
        self.hysteresis, self.time_to_trigger = params.hysteresis, params.time_to_trigger
        # The rounds in a row for which each station has been stronger than the user's own.
        self.streak = self.each(seat.world.config.reach.shape, int)

    @kernel
    def begin(self, world: Network) -> None:
        self.streak[:] = 0

    @kernel
    def act(self, world: Network) -> None:
        n = world.n_slices
        for k in self.agents:
            rss, streak = world.user.info.rss_db[k], self.streak[k]
            current = target = current_of(self.team, k)
            for station in range(len(rss)):
                ahead = world.is_active(k) and rss[station] > rss[current // n] + self.hysteresis
                streak[station] = streak[station] + 1 if ahead else 0
                if streak[station] > self.time_to_trigger and rss[station] > rss[target // n]:
                    best = best_offer(self.team, k, station * n, (station + 1) * n)
                    target = best if best >= 0 else target
            if target != current:
                streak[:] = 0
            self.team.action[k, 0] = target


class Saw(Player[Network, P]):
    """Simple additive weighting: take the best offer, net of the handover cost."""

    def setup(self, seat: Seat[Network], params: P) -> None:
        self.heeds_cost, self.alertness, self.reads_world = True, 1.0, False

    @kernel
    def act(self, world: Network) -> None:
        team, cost = self.team, self.heeds_cost * world.handover_cost() / world.top_rate
        for k in self.agents:
            current, best = current_of(team, k), best_offer(team, k, 0, world.n_candidates)
            pays = offer_of(team, k, best) * (1 - TIE) - cost > offer_of(team, k, current)
            team.action[k, 0] = best if pays and self.stream.uniform() < self.alertness else current


class Bandwidth(Saw):
    """Take the best offer, whatever the handover costs."""

    def setup(self, seat: Seat[Network], params: Config) -> None:
        super().setup(seat, params)
        self.heeds_cost = False


class LazySawParams(Config):
    probability: float = real(0.5, "[0, 1]", "Chance of making a move that pays.", "added")


class LazySaw(Saw[LazySawParams]):
    """Follow `saw` only some of the time, so that users do not all rush to one link."""

    Params = LazySawParams

    def setup(self, seat: Seat[Network], params: LazySawParams) -> None:
        super().setup(seat, params)
        self.alertness = params.probability
