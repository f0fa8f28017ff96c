"""A bound on each round's throughput, where users differ or links share a core.

Charge each user a price u ≥ 0, and let every link pick the set S of users that it likes best,
whether or not other links pick them too. No attachment, in which each user has one link, can beat

    Σ users u  +  Σ links  max over S of  Σ in S (the user's rate among |S| users − u)

Any prices give a bound. To lower it, those of users picked twice go up, and of users left out
down. A link reckons the core as if its slice had no users elsewhere, which can only raise rates.
"""

from collections.abc import Sequence

import numpy as np

from gtrl_baselines.slice_handover.assignment import covered_links
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Options, Seat
from gtrl_envs.core.player import Player
from gtrl_envs.jit.struct import across
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation
from gtrl_envs.play.strategy import Strategy
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.game import SliceHandover
from gtrl_envs.slice_handover.shared_core import SharedCoreNetwork

#: Rounds of pricing. The i-th moves a price by `FIRST_STEP / i` of the user's best rate.
N_PRICINGS, FIRST_STEP = 20, 0.3
#: A link's work grows as the cube of its users, so there is a limit on the users a station.
MAX_CROWD = 32
#: Episodes are bounded side by side, up to this many candidate links in all.
WAVE_ENTRIES = 2**14


def refusal(config: SliceHandoverConfig) -> str | None:
    """Why the bound would take too long, if it would."""
    crowd = np.bincount(config.reach.ravel()).max() / config.reach.shape[1]
    if crowd > MAX_CROWD:
        return f"its bound takes up to {MAX_CROWD} users a station, and there are {crowd:,.4g}"
    return None


def throughput_bounds(
    game: SliceHandover, seeds: Sequence[int], options: Options | None = None
) -> Floats:
    """For each seed's episode, a throughput that no policy can exceed."""
    watcher = Strategy("bound", Bound, Config(), game.name, "user")
    lineup = Lineup.of(game).played_by([watcher])
    wave, totals = max(WAVE_ENTRIES // game.config.candidates.size, 1), []
    for first in range(0, len(seeds), wave):
        simulation = Simulation(lineup, len(seeds[first : first + wave]))
        simulation.seed(seeds[first : first + wave])
        simulation.start_from(options or {})
        simulation.run(episodes=1)
        (player,) = simulation.players
        assert isinstance(player, Bound)
        totals.append(across(player.total))
    return np.concatenate(totals)


class Bound(Player[SharedCoreNetwork]):
    """Adds up the rounds' bounds. They do not depend on actions, so it chooses none."""

    def setup(self, seat: Seat[SharedCoreNetwork], params: Config) -> None:
        world = seat.world
        self.covered, self.covered_as, self.first_covered = covered_links(world.config)
        # Link l has something to offer to bidders[first_bidder[l] : first_bidder[l + 1]].
        self.bidders = self.each((len(self.covered), 2), int)  # a user, and its candidate
        self.first_bidder = self.each(world.n_links + 1, int)
        self.slice_background = self.each(world.n_slices, int)
        self.best_rate = self.each(world.n_users)
        self.price = self.each(world.n_users)
        self.picks = self.each(world.n_users, int)
        self.gains = self.each(world.n_users)  # a link's best, in descending order
        self.gainers = self.each(world.n_users, int)
        self.total = self.each()

    @kernel
    def act(self, world: SharedCoreNetwork) -> None:
        self.survey(world)
        lowest = min(self.best_rate.sum(), self.core_limit(world))
        for pricing in range(1, N_PRICINGS + 1):
            self.picks[:] = 0
            bound = self.price.sum()
            for link in range(world.n_links):
                bound += self.pick(world, link)
            lowest = min(lowest, bound)
            for k in range(world.n_users):
                step = FIRST_STEP / pricing * self.best_rate[k] * (self.picks[k] - 1)
                self.price[k] = min(max(self.price[k] + step, 0.0), self.best_rate[k])
        self.total += lowest

    @kernel
    def survey(self, world: SharedCoreNetwork) -> None:
        """Find who could use each link, and the most that each user could get."""
        self.slice_background[:] = 0
        for link in range(world.n_links):
            flows = world.background[link] * (world.capacity[link] > 0)
            self.slice_background[world.slice_of[link]] += flows
        self.best_rate[:] = 0.0
        n = 0
        for link in range(world.n_links):
            for place in range(self.first_covered[link], self.first_covered[link + 1]):
                k, candidate = self.covered[place], self.covered_as[place]
                alone = self.rate(world, k, candidate, 1)
                if world.is_active(k) and alone > 0:
                    self.bidders[n, 0], self.bidders[n, 1] = k, candidate
                    self.best_rate[k] = max(self.best_rate[k], alone)
                    n += 1
            self.first_bidder[link + 1] = n

    @inlined
    def rate(self, world: SharedCoreNetwork, k: int, candidate: int, users: int) -> float:
        link = world.candidates[k, candidate]
        in_core = users + self.slice_background[world.slice_of[link]]
        return world.rate(k, candidate, users + world.background[link], in_core)

    @inlined
    def core_limit(self, world: SharedCoreNetwork) -> float:
        """The most that the cores could carry, however the users were split among them."""
        limit, n_users = 0.0, world.n_users
        for n in range(world.n_slices):
            limit += world.core[n] * n_users / (n_users + self.slice_background[n])
        return limit

    @kernel
    def pick(self, world: SharedCoreNetwork, link: int) -> float:
        """Count the link's best set in `picks`, and return what it gains over their prices."""
        best, top = 0, 0.0
        for size in range(1, world.n_users + 1):
            gain = self.gain(world, link, size)
            if gain == 0:
                break
            if gain > top:
                best, top = size, gain
        if best:
            self.gain(world, link, best)
            for k in self.gainers[:best]:
                self.picks[k] += 1
        return top

    @kernel
    def gain(self, world: SharedCoreNetwork, link: int, size: int) -> float:
        """That of the best set of this size; or 0 if too few gain, as then smaller sets win."""
        gains, gainers, n = self.gains, self.gainers, 0
        for place in range(self.first_bidder[link], self.first_bidder[link + 1]):
            k = self.bidders[place, 0]
            gain = self.rate(world, k, self.bidders[place, 1], size) - self.price[k]
            if gain > 0:
                rank = n
                while rank and gains[rank - 1] < gain:
                    gains[rank], gainers[rank] = gains[rank - 1], gainers[rank - 1]
                    rank -= 1
                gains[rank], gainers[rank] = gain, k
                n = min(n + 1, size)
        return float(gains[:size].sum()) if n == size else 0.0
