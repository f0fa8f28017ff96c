"""The rules of slice handover. A link's capacity is shared equally among the flows on it."""

import numpy as np

from gtrl_envs.core.arrays import Bools, Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import table
from gtrl_envs.core.game import Game, Options, Team, World
from gtrl_envs.jit.struct import Struct
from gtrl_envs.slice_handover.config import REWARD_MODES, SliceHandoverConfig
from gtrl_envs.slice_handover.traffic import Traffic

TEAM, OWN, DIFFERENCE = range(3)
#: Its place in `settings.value`.
HANDOVER_COST = 0
#: Mean signal strength of any station but the user's home, whose own is 0 dB.
NEIGHBOUR_DB = -6.0
#: Marks a start that `reset` was not given.
UNSET = -1


@inlined
def carried(capacity: float, users: int, background: int) -> float:
    """f(x) = C·x/(x + b), what a link carries for its users together."""
    return capacity * users / max(users + background, 1)


@inlined
def marginal(capacity: float, users: int, background: int) -> float:
    """f(x) − f(x − 1), what the last of them added."""
    return carried(capacity, users, background) - carried(capacity, users - 1, background)


@inlined
def quantile(cumulative: Floats, uniform: float) -> int:
    """Invert a distribution. Counting, unlike searching, has no branch to mispredict."""
    value = 0
    for below in range(len(cumulative) - 1):
        value += cumulative[below] <= uniform
    return value


class UserInfo(Struct):
    rate: Floats  # (users,)
    offers: Floats  # (users, candidates)
    handover: Bools  # (users,)
    rss_db: Floats  # (users, stations in reach)
    invalid_action: Bools  # (users,)


class NetworkInfo(Struct):
    team_reward: float
    throughput: float


class Network(World[SliceHandoverConfig]):
    """A user names links by their place among its candidates; `link` is the network's number."""

    info: NetworkInfo
    user: Team[UserInfo]

    def __init__(self, game: Game[SliceHandoverConfig], n_worlds: int, traffic: Traffic) -> None:
        super().__init__(game, n_worlds, team_reward=float, throughput=float)
        config = game.config
        self.n_users, self.n_candidates = config.candidates.shape
        self.n_links, self.n_slices = len(config.capacity), config.n_slices
        self.user = self.team(
            "user",
            rate=float,
            offers=(float, (self.n_candidates,)),
            handover=bool,
            rss_db=(float, config.reach.shape[1:]),
            invalid_action=bool,
        )
        self.user.mask[:] = config.deployed
        self.capacity, self.candidates = config.capacity, config.candidates
        self.top_capacity = config.capacity.max()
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

    def set_start(self, options: Options) -> None:
        current, background = np.full(self.n_users, UNSET), np.full(self.n_links, UNSET)
        if (given := options.get("background")) is not None:
            top = self.max_background
            background[:] = table("background", given, background.shape, 0, top, integers=True)
        if (given := options.get("links")) is not None:
            links = table("links", given, current.shape, 0, self.n_links - 1, integers=True)
            matches = (self.candidates == links[:, None]) & self.config.deployed
            if (stranded := np.flatnonzero(~matches.any(axis=1))).size:
                k = stranded[0]
                usable = self.candidates[k, self.config.deployed[k]].tolist()
                raise ValueError(f"links gives user_{k} link {links[k]:.0f}; it can use {usable}")
            current = matches.argmax(axis=1)
        self.start_current, self.start_background = current, background

    @inlined
    def handover_cost(self) -> float:
        return float(self.settings.value[HANDOVER_COST])

    @inlined
    def link(self, k: int) -> int:
        return int(self.candidates[k, self.current[k]])

    @inlined
    def share(self, link: int, joining: bool) -> float:
        """The rate of one flow on the link, counting a newcomer if one is `joining`."""
        return float(self.capacity[link] / (self.attached[link] + self.background[link] + joining))

    @kernel
    def reset(self) -> None:
        for link in range(self.n_links):
            drawn = quantile(self.first_flows[link // self.n_slices], self.nature.uniform())
            given = self.start_background[link]
            self.background[link] = drawn if given == UNSET else given
        self.draw_signals()
        self.attach_users()
        info = self.user.info
        for k in range(self.n_users):
            info.rate[k] = 0.0
            info.handover[k] = info.invalid_action[k] = False
        self.info.throughput = self.info.team_reward = 0.0
        self.handovers = 0

    @kernel
    def attach_users(self) -> None:
        """One after another, and free of charge, users take their best offer."""
        self.attached[:] = 0
        for k in range(self.n_users):
            given = self.start_current[k]
            self.current[k] = self.previous[k] = self.best_entry(k) if given == UNSET else given
            self.attached[self.link(k)] += 1

    @inlined
    def best_entry(self, k: int) -> int:
        best, top = 0, -1.0
        for candidate in range(self.n_candidates):
            offer = self.share(self.candidates[k, candidate], True)
            if self.user.mask[k, candidate] and offer > top:
                best, top = candidate, offer
        return best

    @kernel
    def step(self) -> None:
        self.hand_over()
        self.pay()
        self.draw_traffic()
        self.draw_signals()

    @inlined
    def hand_over(self) -> None:
        user, handovers = self.user, 0
        for k in range(self.n_users):
            choice, held = user.choice(k), self.current[k]
            invalid = user.info.invalid_action[k] = user.mask[k, choice] == 0
            choice = held if invalid else choice
            self.previous[k], self.current[k] = held, choice
            self.attached[self.candidates[k, held]] -= 1
            self.attached[self.candidates[k, choice]] += 1
            user.info.handover[k] = choice != held
            handovers += choice != held
        self.handovers = handovers

    @inlined
    def pay(self) -> None:
        user, throughput, price = self.user, 0.0, self.handover_cost()
        for k in range(self.n_users):
            rate = user.info.rate[k] = self.share(self.link(k), False)
            throughput += rate
        self.info.throughput = throughput
        self.info.team_reward = throughput - price * self.handovers
        for k in range(self.n_users):
            link, cost = self.link(k), price * user.info.handover[k]
            if self.reward_mode == TEAM:
                user.reward[k] = self.info.team_reward
            elif self.reward_mode == OWN:
                user.reward[k] = user.info.rate[k] - cost
            else:
                added = marginal(self.capacity[link], self.attached[link], self.background[link])
                user.reward[k] = added - cost

    @inlined
    def draw_traffic(self) -> None:
        for station in range(len(self.next_flows)):
            for link in range(station * self.n_slices, (station + 1) * self.n_slices):
                chances = self.next_flows[station, self.background[link]]
                self.background[link] = quantile(chances, self.nature.uniform())

    @inlined
    def draw_signals(self) -> None:
        rss = self.user.info.rss_db
        for k in range(self.n_users):
            for station in range(rss.shape[1]):
                rss[k, station] = self.mean_rss[k, station] + self.rss_noise * self.nature.normal()

    @kernel
    def observe(self) -> None:
        seen, offers, n = self.user.observation, self.user.info.offers, self.n_candidates
        for k in range(self.n_users):
            current = self.current[k]
            for candidate in range(n):
                offer = self.share(self.candidates[k, candidate], candidate != current)
                offers[k, candidate] = offer
                seen[k, candidate] = candidate == current
                seen[k, n + candidate] = offer / self.top_capacity

    @kernel
    def write_state(self) -> None:
        n, most = self.n_candidates, max(self.max_background, 1)
        self.state[:] = 0.0
        for k in range(self.n_users):
            self.state[k * n + self.current[k]] = 1.0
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
        total = 0.0
        for k in agents:
            total += rewards[k]
        return total / len(agents)


@inlined
def current_of(team: Team, k: int) -> int:
    """The candidate that a user's observation marks as its own."""
    current = 0
    for candidate in range(team.mask.shape[1]):
        current = candidate if team.observation[k, candidate] > 0.5 else current
    return current


@inlined
def offer_of(team: Team, k: int, candidate: int) -> float:
    """An offer in a user's observation, as a share of the largest capacity."""
    return float(np.float64(team.observation[k, team.mask.shape[1] + candidate]))
