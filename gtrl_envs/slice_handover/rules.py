"""The rules of slice handover. A link's capacity is shared equally among the flows on it."""

import numpy as np
from numpy.typing import DTypeLike

from gtrl_envs.core.arrays import Bools, Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import table
from gtrl_envs.core.game import Game, Options, Team, World, mean_of
from gtrl_envs.jit.struct import Struct
from gtrl_envs.slice_handover.config import REWARD_MODES, SliceHandoverConfig
from gtrl_envs.slice_handover.traffic import Traffic, quantile

TEAM, OWN, DIFFERENCE = range(3)
#: Places in `settings.value`.
HANDOVER_COST, SPEED = range(2)
#: Mean signal strength of any station but the user's home, whose own is 0 dB.
NEIGHBOUR_DB = -6.0
#: Marks a start that `reset` was not given.
UNSET = -2
#: In place of a link or a candidate: the user has none.
IDLE = -1


@inlined
def carried(capacity: float, users: int, background: int) -> float:
    """f(x) = C·x/(x + b), what a link carries for its users together."""
    return capacity * users / max(users + background, 1)


@inlined
def marginal(capacity: float, users: int, background: int) -> float:
    """f(x) − f(x − 1), what the last of them added."""
    return carried(capacity, users, background) - carried(capacity, users - 1, background)


class UserInfo(Struct):
    rate: Floats  # (users,)
    offers: Floats  # (users, candidates)
    handover: Bools  # (users,)
    rss_db: Floats  # (users, stations in reach)
    invalid_action: Bools  # (users,)
    active: Bools  # (users,), where users come and go
    position: Floats  # (users, 2), and this and the rest only where they move
    outage: Bools  # (users,)
    ping_pong: Bools  # (users,)
    demand_met: Bools  # (users,)


class NetworkInfo(Struct):
    team_reward: float
    throughput: float


class Network(World[SliceHandoverConfig]):
    """A user names links by their place among its candidates; `link` is the network's number.

    Three subclasses, each on top of the last, add a shared core, turnover and movement. A game
    takes the first that has all it needs, and so compiles no rule that it does not use.
    """

    info: NetworkInfo
    user: Team[UserInfo]

    def __init__(self, game: Game[SliceHandoverConfig], n_worlds: int, traffic: Traffic) -> None:
        super().__init__(game, n_worlds, team_reward=float, throughput=float)
        config = game.config
        self.n_users, self.n_candidates = config.candidates.shape
        self.n_links, self.n_slices = len(config.capacity), config.n_slices
        self.user = self.team("user", **self.user_infos())
        self.user.mask[:] = self.deployed = config.deployed
        self.capacity, self.candidates = config.capacity, config.candidates
        self.top_rate = config.top_rate
        self.settings.fill_unset(0.0)  # a speed of None
        self.digest = hash(config)  # lets a solver notice `configure`
        self.reward_mode = REWARD_MODES.index(config.reward_mode)
        self.max_background = config.max_background
        self.first_flows = traffic.stationary.cumsum(axis=-1)  # (stations, b)
        self.next_flows = traffic.transition.cumsum(axis=-1)  # (stations, b, b′)
        self.mean_rss = np.where(np.sort(config.reach) == config.reach[:, :1], 0.0, NEIGHBOUR_DB)
        self.rss_noise = config.rss_noise_db

        self.current = self.each(self.n_users, int)  # each user's candidate
        self.previous = self.each(self.n_users, int)  # and that of a round ago
        self.attached = self.each(self.n_links, int)  # x, the users on each link
        self.background = self.each(self.n_links, int)  # b, the other flows
        self.handovers = self.each(dtype=int)
        self.set_start({})

    def user_infos(self) -> dict[str, DTypeLike]:
        return {
            "rate": float,
            "offers": (float, (self.n_candidates,)),
            "handover": bool,
            "rss_db": (float, self.config.reach.shape[1:]),
            "invalid_action": bool,
        }

    def set_start(self, options: Options) -> None:
        if options.get("positions") is not None and not self.config.moving:
            raise ValueError("positions has no effect unless `speed` is set")
        current, background = np.full(self.n_users, UNSET), np.full(self.n_links, UNSET)
        if (given := options.get("background")) is not None:
            top = self.max_background
            background[:] = table("background", given, background.shape, 0, top, integers=True)
        if (given := options.get("links")) is not None:
            lowest = IDLE if self.config.user_turnover else 0
            links = table("links", given, current.shape, lowest, self.n_links - 1, integers=True)
            matches = (self.candidates == links[:, None]) & self.config.deployed
            if (stranded := np.flatnonzero(~matches.any(axis=1) & (links != IDLE))).size:
                k = stranded[0]
                usable = self.candidates[k, self.config.deployed[k]].tolist()
                raise ValueError(f"links gives user_{k} link {links[k]:.0f}; it can use {usable}")
            current = np.where(links == IDLE, IDLE, matches.argmax(axis=1))
        self.start_current, self.start_background = current, background

    @inlined
    def handover_cost(self) -> float:
        return float(self.settings.value[HANDOVER_COST])

    @inlined
    def link(self, k: int) -> int:
        return int(self.candidates[k, self.current[k]])

    @inlined
    def held(self, k: int) -> int:
        """The user's candidate, or `IDLE`."""
        return int(self.current[k]) if self.is_active(k) else IDLE

    @inlined
    def is_active(self, k: int) -> bool:
        return True

    @inlined
    def flows(self, link: int) -> int:
        return int(self.attached[link] + self.background[link])

    @inlined
    def offer(self, k: int, candidate: int, held: int) -> float:
        """What a user that is counted on `held` would get on this candidate."""
        link = self.candidates[k, candidate]
        return float(self.capacity[link] / (self.flows(link) + (candidate != held)))

    @inlined
    def attach(self, k: int, change: int) -> None:
        """Count a user on its link, or with -1 cease to."""
        self.attached[self.link(k)] += change

    @inlined
    def place(self, k: int, candidate: int) -> None:
        """Put a user that is counted nowhere on this candidate."""
        self.current[k] = candidate
        self.attach(k, 1)

    @inlined
    def recount(self) -> None:
        """Renew what follows from `attached` and `background`, after a change to many links."""

    @kernel
    def reset(self) -> None:
        self.draw_first_traffic()
        self.draw_places()
        self.draw_signals()
        self.draw_presence()
        self.start_users()

    @inlined
    def draw_places(self) -> None:
        """Only users on a map have any."""

    @inlined
    def draw_presence(self) -> None:
        """All are present, unless users come and go."""

    @inlined
    def draw_first_traffic(self) -> None:
        for link in range(self.n_links):
            drawn = quantile(self.first_flows[link // self.n_slices], self.nature.uniform())
            given = self.start_background[link]
            self.background[link] = drawn if given == UNSET else given

    @kernel
    def start_users(self) -> None:
        """One after another, and free of charge, users take their best offer."""
        self.attached[:] = 0
        self.recount()
        info = self.user.info
        for k in range(self.n_users):
            given = self.start_current[k] if self.is_active(k) else IDLE
            self.place(k, self.best_entry(k) if given == UNSET else given)
            self.previous[k] = self.current[k]
            info.rate[k] = 0.0
            info.handover[k] = info.invalid_action[k] = False
        self.info.throughput = self.info.team_reward = 0.0
        self.handovers = 0

    @inlined
    def best_entry(self, k: int) -> int:
        best, top = 0, -1.0
        for candidate in range(self.n_candidates):
            offer = self.offer(k, candidate, IDLE)
            if self.deployed[k, candidate] and offer > top:
                best, top = candidate, offer
        return best

    @kernel
    def step(self) -> None:
        self.hand_over()
        self.pay()
        self.draw_traffic()
        self.travel()
        self.draw_signals()
        self.turn_over()

    @inlined
    def travel(self) -> None:
        """Only users on a map do."""

    @inlined
    def turn_over(self) -> None:
        """Nobody leaves or arrives, unless users come and go."""

    @inlined
    def hand_over(self) -> None:
        user, handovers = self.user, 0
        for k in range(self.n_users):
            choice, held, active = user.choice(k), self.current[k], self.is_active(k)
            invalid = user.info.invalid_action[k] = user.mask[k, choice] == 0
            choice = held if invalid or not active else choice
            self.previous[k], self.current[k] = held, choice
            self.attached[self.candidates[k, held]] -= 1
            self.attached[self.candidates[k, choice]] += 1
            user.info.handover[k] = choice != held
            handovers += choice != held
        self.handovers = handovers
        self.recount()

    @inlined
    def serve(self) -> float:
        """Give each user its rate, and return their sum."""
        rates, throughput = self.user.info.rate, 0.0
        for k in range(self.n_users):
            held = self.current[k]
            rate = rates[k] = self.offer(k, held, held) if self.is_active(k) else 0.0
            throughput += rate
        return throughput

    @inlined
    def pay(self) -> None:
        user, price = self.user, self.handover_cost()
        self.info.throughput = self.serve()
        self.info.team_reward = self.info.throughput - price * self.handovers
        if self.reward_mode == DIFFERENCE:
            self.find_contributions(user.reward)
        for k in range(self.n_users):
            if self.reward_mode == TEAM:
                user.reward[k] = self.info.team_reward
            else:
                earned = user.info.rate[k] if self.reward_mode == OWN else user.reward[k]
                user.reward[k] = earned - price * user.info.handover[k]

    @inlined
    def find_contributions(self, added: Floats) -> None:
        """For each user, the throughput that would be lost without it."""
        for k in range(self.n_users):
            link = self.link(k)
            added[k] = marginal(self.capacity[link], self.attached[link], self.background[link])

    @inlined
    def draw_traffic(self) -> None:
        for station in range(len(self.next_flows)):
            for link in range(station * self.n_slices, (station + 1) * self.n_slices):
                chances = self.next_flows[station, self.background[link]]
                self.background[link] = quantile(chances, self.nature.uniform())
        self.recount()

    @inlined
    def draw_signals(self) -> None:
        rss = self.user.info.rss_db
        for k in range(self.n_users):
            for station in range(rss.shape[1]):
                rss[k, station] = self.mean_rss[k, station] + self.rss_noise * self.nature.normal()

    @kernel
    def observe(self) -> None:
        self.show_offers()

    @inlined
    def show_offers(self) -> None:
        seen, offers, n = self.user.observation, self.user.info.offers, self.n_candidates
        for k in range(self.n_users):
            held = self.held(k)
            for candidate in range(n):
                offer = self.offer(k, candidate, held) if self.is_active(k) else 0.0
                offers[k, candidate] = offer
                seen[k, candidate] = candidate == held
                seen[k, n + candidate] = offer / self.top_rate

    @kernel
    def write_state(self) -> None:
        self.write_links()

    @inlined
    def write_links(self) -> None:
        n, most = self.n_candidates, max(self.max_background, 1)
        self.state[:] = 0.0
        for k in range(self.n_users):
            self.state[k * n + self.current[k]] = self.is_active(k)
        for link in range(self.n_links):
            self.state[self.n_users * n + link] = self.background[link] / most

    @kernel
    def measure(self) -> None:
        self.metrics[0], self.metrics[1] = self.info.throughput, self.handovers

    @kernel
    def team_reward(self, rewards: Floats, agents: Ints) -> float:
        """All users together earn the team reward, whatever each of them is paid."""
        if len(agents) == self.n_users:
            return float(self.info.team_reward)
        return mean_of(rewards, agents)
