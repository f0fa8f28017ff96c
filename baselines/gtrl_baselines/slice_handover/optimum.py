"""The team's optimal policy, by dynamic programming over attachments a and backgrounds b.

    W(a′, b) = throughput(a′, b) + γ·E[V(a′, b′) | b]
    V(a, b)  = max over a′ of W(a′, b) − Kc·(users whose link differs between a and a′)

Links' traffic is independent and the cost is a sum over users, so both steps go one axis at a
time. Each pass works on the last axis and moves it to the front: the links' passes turn (a, b)
into (b, a), and the users' passes turn it back. Where users come and go, the expectation is also
over each slot's turn to be filled or emptied, one slot at a time.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gtrl_baselines.slice_handover.assignment import is_assignable
from gtrl_baselines.slice_handover.numbering import Numbering
from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.compiler import entry, kernel
from gtrl_envs.core.config import Config, real
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player
from gtrl_envs.jit.cache import remembered
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.game import SliceHandover
from gtrl_envs.slice_handover.rules import IDLE, Network
from gtrl_envs.slice_handover.traffic import Turnover

MAX_STATES = 2**24
#: With turnover a table is kept for each user, so the limit is on states times users.
MAX_TOGGLES = 2**26
#: The most states times sweeps. However few the states, a sweep costs as much as `SWEEP_FLOOR`.
MAX_WORK, SWEEP_FLOOR = 2**31, 2**12
#: A discounted plan looks ahead until a reward's weight has fallen to this.
NEGLIGIBLE = 1e-6
#: Gains below this share of a value are rounding error, and no reason to hand over.
TIE = 1e-12


class Plan(NamedTuple):
    """A move for each state and number of rounds left, kept only where it differs from the last.

    A move is the attachment to take. `Numbering` numbers both states and attachments.
    """

    #: Sorted: state × (horizon + 1) + the rounds left from which the move applies.
    keys: Ints
    moves: Array
    horizon: int
    #: The mean over starts of the optimal value: at γ = 1, the expected return of an episode.
    expected_return: float


def _sweeps(config: SliceHandoverConfig, gamma: float) -> int:
    if gamma == 1:
        return config.max_cycles
    return math.ceil(math.log(NEGLIGIBLE) / math.log(max(gamma, NEGLIGIBLE)))


def refusal(config: SliceHandoverConfig, gamma: float = 1.0) -> str | None:
    """Why the problem is too large to solve, if it is."""
    if config.moving:
        return "users with a `speed` have too many states for an exact optimum"
    digits = np.log10(config.deployed.sum(axis=1) + (config.user_turnover > 0)).sum()
    digits += len(config.usable_links) * math.log10(config.max_background + 1)
    limit = min(MAX_STATES, MAX_TOGGLES // config.n_users) if config.user_turnover else MAX_STATES
    if digits > 12:
        return f"the optimum has about 10^{digits:.0f} states, and the limit is {limit:,}"
    if (n_states := round(10**digits)) > limit:
        return f"the optimum has {n_states:,} states, and the limit is {limit:,}"
    sweeps, most = _sweeps(config, gamma), MAX_WORK // max(n_states, SWEEP_FLOOR)
    if sweeps > most:
        cause = "max_cycles" if gamma == 1 else "gamma"
        return (
            f"{cause} calls for {sweeps:,} sweeps of the optimum's {n_states:,} states, "
            f"and the limit is {most:,}"
        )
    return None


def solve(config: SliceHandoverConfig, gamma: float = 1.0) -> Plan:
    """The best plan for an episode or, with γ < 1, the best stationary one for an endless game."""
    if config.vary:
        raise ValueError("the optimum is for parameters that do not vary; leave out `vary`")
    gamma = OptimalParams(gamma=gamma).gamma
    if (reason := refusal(config, gamma)) is not None:
        other = "assignment" if is_assignable(config) else "lazy_saw"
        raise ValueError(f"{reason}; the policy `{other}` works at any size")
    return _recall(replace(config, reward_mode="team", rss_noise_db=0), gamma)


@lru_cache(maxsize=4)
def _recall(config: SliceHandoverConfig, gamma: float) -> Plan:
    """The default game takes seconds to solve, which each new process would otherwise wait."""
    return remembered(_solve, repr([config.describe(), gamma]), config, gamma)


def _solve(config: SliceHandoverConfig, gamma: float) -> Plan:
    game, numbering = SliceHandover(config), Numbering(config)
    stations = numbering.links // config.n_slices
    transitions = list(game.traffic.transition[stations]) if config.max_background else []
    throughput = np.zeros((numbering.n_backgrounds, numbering.n_attachments))
    starts = np.empty(numbering.n_backgrounds, np.int64)
    toggled = np.empty((config.n_users * (config.user_turnover > 0), throughput.size), np.int32)
    _survey(game.make_world(1), numbering, throughput, starts, toggled)
    arrives, leaves, present = np.array(Turnover.of(config))[:, config.reach[:, 0]]
    staying = np.tile(np.arange(throughput.shape[1], dtype=np.int32), len(throughput))

    sweeps = _sweeps(config, gamma)
    horizon = sweeps if gamma == 1 else 1
    value, spare = np.zeros((2, throughput.size))
    move, spare_move, last_move = np.full((3, throughput.size), -1, np.int32)
    keys, moves = [], []
    for sweep in range(1, sweeps + 1):
        for k in reversed(range(len(toggled))):
            _let_toggle(value, toggled[k], arrives[k], leaves[k], spare)
            value, spare = spare, value
        for transition in transitions[::-1]:
            n = len(transition)
            np.matmul(transition, value.reshape(-1, n).T, out=spare.reshape(n, -1))
            value, spare = spare, value
        value *= gamma
        value += throughput.ravel()
        move[:] = staying
        for k in np.flatnonzero(numbering.radix > 1)[::-1]:
            n, n_links = numbering.radix[k], numbering.choices[k]
            _let_move(value, move, n, n_links, config.handover_cost, spare, spare_move)
            value, spare, move, spare_move = spare, value, spare_move, move
        if (left := sweep - (sweeps - horizon)) > 0:
            changed = np.flatnonzero(move != last_move)
            keys.append(changed * (horizon + 1) + left)
            moves.append(move[changed])
            move, last_move = last_move, move

    for k in reversed(range(len(toggled))):  # an episode starts as slots are filled in turn
        _let_toggle(value, toggled[k], present[k], 0.0, spare)
        value, spare = spare, value
    chances: Floats = np.ones(1)
    for stationary in game.traffic.stationary[stations]:
        chances = np.outer(chances, stationary).ravel()
    order = np.argsort(all_keys := np.concatenate(keys), stable=True)
    return Plan(
        all_keys[order], np.concatenate(moves)[order], horizon, float(chances @ value[starts])
    )


@entry
def _survey(
    world: Network, numbering: Numbering, throughput: Floats, starts: Ints, toggled: Array
) -> None:
    """Fill `throughput[b, a]`, and for each b the state in which an episode would start.

    With turnover that has every slot idle, and `toggled[k, state]` is the state that follows
    once user k has left or arrived.
    """
    for background in range(numbering.n_backgrounds):
        numbering.set_background(world, background)
        world.start_users()
        starts[background] = numbering.state(world)
    for attachment in range(numbering.n_attachments):
        numbering.set_attachment(world, attachment)
        for background in range(numbering.n_backgrounds):
            numbering.set_background(world, background)
            throughput[background, attachment] = world.serve()
            for k in range(len(toggled)):
                held, state = world.held(k), attachment * numbering.n_backgrounds + background
                after = world.best_entry(k) if held == IDLE else IDLE
                change = numbering.rank(k, after) - numbering.rank(k, held)
                toggled[k, state] = state + change * numbering.place[k] * numbering.n_backgrounds


@entry
def _let_toggle(
    value: Floats, toggled: Array, arrives: float, leaves: float, new_value: Floats
) -> None:
    """Take the expectation over one slot's turn. Idle is its last digit, so arriving lowers it."""
    for state in range(len(value)):
        chance = arrives if toggled[state] < state else leaves
        new_value[state] = value[state] + chance * (value[toggled[state]] - value[state])


@entry
def _let_move(
    value: Floats,
    move: Array,
    n: int,
    n_links: int,
    cost: float,
    new_value: Floats,
    new_move: Array,
) -> None:
    """Let the user of the last axis, of length `n`, either stay or pay to take its best link.

    Past the `n_links` lies the idle slot, which nobody chooses to enter or leave.
    """
    n_rows = len(value) // n
    for row in range(n_rows):
        best = row * n
        for option in range(row * n + 1, row * n + n_links):
            best = option if value[option] > value[best] * (1 + TIE) else best
        moved = value[best] - cost
        for rank in range(n):
            here = row * n + rank
            pays = (moved > value[here] * (1 + TIE)) & (rank < n_links)
            new_value[rank * n_rows + row] = moved if pays else value[here]
            new_move[rank * n_rows + row] = move[best if pays else here]


class OptimalParams(Config):
    gamma: float = real(1.0, "[0, 1]", "1 plans to the episode's end; less discounts for ever.")


class Optimal(Player[Network, OptimalParams]):
    """The exact optimum of the team reward, by dynamic programming over the global state."""

    Params = OptimalParams
    depends_on = ("arrival_rate", "departure_rate", "handover_cost")

    def setup(self, seat: Seat[Network], params: OptimalParams) -> None:
        self.gamma = params.gamma
        self.prepare()
        self.numbering = Numbering(seat.world.config)

    def prepare(self) -> None:
        """Plan for the game as it stands. Under `agent.act`, it may have been configured since."""
        world = self.seat.world
        plan = solve(world.config, self.gamma)
        self.keys, self.moves, self.horizon = plan.keys, plan.moves, plan.horizon
        self.planned_for = world.digest

    @kernel
    def ready(self, world: Network) -> bool:
        return bool(world.digest == self.planned_for)

    @kernel
    def act(self, world: Network) -> None:
        left = min(max(world.max_cycles - world.t, 1), self.horizon)
        key = self.numbering.state(world) * (self.horizon + 1) + left
        attachment = self.moves[np.searchsorted(self.keys, key, side="right") - 1]
        for k in self.agents:
            self.team.action[k, 0] = max(self.numbering.candidate(attachment, k), 0)
