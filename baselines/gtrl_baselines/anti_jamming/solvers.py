"""Best responses, the minimax solution and the worth of a given policy.

Values are long-run rewards for each free slot. A user's policy is an array of the chance of each
action, whose last two axes are states and actions.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gtrl_baselines.anti_jamming import model
from gtrl_baselines.anti_jamming.model import Intractable, Jammer, check_entries, sizes, successors
from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.core.arrays import Bools, Floats, Ints
from gtrl_envs.core.digits import all_digits
from gtrl_envs.errors import unknown

#: The jammers that `best_response` and `value` can answer.
MODELLED = ("reactive", "random", "sweep", "drifting_sweep", "comb", "minimax")
TOLERANCE, MAX_SWEEPS = 1e-11, 20_000
#: The minimax programme's payoffs, and the products in one sweep of the jammer's best response.
MAX_PAYOFFS, MAX_PRODUCTS = 2**21, 2**27
#: The drifting sweep's rewards. It takes some hundreds of passes over them, where others take few.
MAX_DRIFTING = 2**21


class BestResponse(NamedTuple):
    value: float
    #: `(phases, states, actions)`
    policy: Floats


class Equilibrium(NamedTuple):
    value: float
    #: The user's, as `(1, states, actions)`.
    policy: Floats
    #: The jammer's chance of each of `placements`, all at full power, as `(states, placements)`.
    jammer_policy: Floats
    placements: Ints


def _relative_values(
    backup: Callable[[Floats], Floats], shape: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """Relative value iteration: each state's gain, and its value.

    Steps are halved, because good play is periodic and whole steps would cycle. It stops when the
    gains hold still. They need not agree by then, but the greedy policy attains the best of them,
    and no policy can pass it.
    """
    values, last = np.zeros(shape), np.full(shape, np.inf)
    for _ in range(MAX_SWEEPS):
        gain = backup(values) - values
        if np.abs(gain - last).max() < TOLERANCE:
            return gain, values
        values, last = values + (gain - gain.mean()) / 2, gain
    raise Intractable(f"value iteration did not settle in {MAX_SWEEPS:,} sweeps")


def expected_rewards(config: AntiJammingConfig, jammer: str) -> Floats:
    """`(phases, states, actions)`, against one of the `MODELLED` jammers."""
    if jammer not in MODELLED:
        raise unknown("jammer", jammer, MODELLED)
    n_phases = config.channels if jammer in ("sweep", "drifting_sweep") else 1
    limit = MAX_DRIFTING if jammer == "drifting_sweep" else model.MAX_ENTRIES
    check_entries(f"the model of the {jammer} jammer", n_phases * math.prod(sizes(config)), limit)
    if jammer != "minimax":
        return model.rewards_against(config, model.scripted_jammer(config, jammer))
    solution = minimax(config)
    chance = model.sensing(config) @ solution.jammer_policy
    strongest = config.jammer_powers.max(keepdims=True)
    return model.rewards_against(config, Jammer(solution.placements, chance[None], strongest))


def _drifts(config: AntiJammingConfig, jammer: str) -> bool:
    """Whether the phases follow by chance, rather than in turn."""
    return jammer == "drifting_sweep" and config.sensing_error > 0


def _frozen(array: Floats) -> Floats:
    """A cached solution is shared, so that an edit would change every later answer."""
    array.flags.writeable = False
    return array


@lru_cache(maxsize=8)
def best_response(config: AntiJammingConfig, jammer: str = "reactive") -> BestResponse:
    """The most that a user can earn against this jammer, and a policy that earns it."""
    rewards, successor = expected_rewards(config, jammer), successors(config)
    if _drifts(config, jammer):
        gain, choices = _answer_drifting(rewards, successor, model.drift(config))
    else:
        gain, choices = _answer_in_turn(rewards, successor)
    return BestResponse(gain, _frozen(1.0 * (choices[..., None] == np.arange(len(successor)))))


def _answer_in_turn(rewards: Floats, successor: Ints) -> tuple[float, Ints]:
    """The best gain, and the action for each phase and state."""
    choices = np.zeros(rewards.shape[:2], int)

    def lap(values: Floats) -> Floats:
        """Back through all phases, which converges far sooner than one at a time."""
        for phase in reversed(range(len(rewards))):
            worth = rewards[phase] + values[successor]
            choices[phase], values = worth.argmax(axis=1), worth.max(axis=1)
        return values

    gain, values = _relative_values(lap, rewards.shape[1:2])
    # Every state is one hop from every other, so none need settle for less than the best gain.
    lap(np.where(gain >= gain.max() - 100 * TOLERANCE, values, -np.inf))
    return float(gain.max()) / len(rewards), choices


def _answer_drifting(rewards: Floats, successor: Ints, drift: Floats) -> tuple[float, Ints]:
    def worth(ahead: Floats) -> Floats:
        return rewards + ahead[:, None, successor]

    gain, values = _relative_values(lambda v: worth(drift @ v).max(axis=2), rewards.shape[:2])
    gain_ahead = drift @ gain
    best = gain_ahead >= gain_ahead.max(axis=1, keepdims=True) - 100 * TOLERANCE
    choices = worth(np.where(best, drift @ values, -np.inf)).argmax(axis=2)
    return float(gain.max(axis=1).mean()), choices


def value(config: AntiJammingConfig, policy: Floats, jammer: str = "reactive") -> float:
    """What a policy, `(1 or phases, states, actions)`, earns from a uniformly drawn start."""
    rewards = expected_rewards(config, jammer)
    model.check_policy(config, policy, 1, len(rewards))
    earned = (policy * rewards).sum(axis=-1)
    n_phases, n_states = earned.shape
    moves = np.broadcast_to(model.transitions(config, policy), (n_phases, n_states, n_states))
    if _drifts(config, jammer):
        drift = model.drift(config)
        gain, _ = _relative_values(
            lambda v: earned + np.einsum("psn,pn->ps", moves, drift @ v), earned.shape
        )
        return float(gain.mean())

    def lap(values: Floats) -> Floats:
        for phase in reversed(range(n_phases)):
            values = earned[phase] + moves[phase] @ values
        return values

    start = np.zeros(n_states)  # where the user is when the first whole lap begins
    for move in moves:
        start = (start + 1 / earned.size) @ move
    return float(start @ _relative_values(lap, (n_states,))[0] / n_phases)


def count_jammer_actions(config: AntiJammingConfig) -> int:
    """Refuses a game in which `guarantee` cannot take a policy that watches the jammer."""
    n_actions = config.jammer_actions
    check_entries("the jammer's best response", (n_actions * sizes(config)[0]) ** 2, MAX_PRODUCTS)
    check_entries("the user's policy", n_actions * math.prod(sizes(config)))
    return n_actions


def guarantee(config: AntiJammingConfig, policy: Floats) -> float:
    """What a policy earns, from its worst start, against a jammer that knows it and senses right.

    The policy's first axis is the jammer's previous action, or a sweep's phase, or has length one.
    """
    model.check_policy(config, policy, 1, config.channels, config.jammer_actions)
    if len(policy) == 1:
        check_entries("the jammer's best response", model.count_placements(config) * policy.size)
        return _jam(config, policy, _payoffs(config))[0]
    return worst_case(config, policy)[0]


def worst_case(config: AntiJammingConfig, policy: Floats) -> tuple[float, Floats]:
    """`guarantee`, and the jammer's action values as `(its last actions, states, actions)`.

    All its actions count: a weak or misplaced beam may pay, by steering the user's next move.
    """
    # A phase is the first beam's channel: the leading digit of the jammer's action.
    policy = policy.repeat(count_jammer_actions(config) // len(policy), axis=0)
    n_levels = len(config.jammer_powers)
    channels, levels = np.divmod(all_digits([config.channels * n_levels] * config.beams), n_levels)
    return _jam(config, policy, model.rewards_under(config, channels, config.jammer_powers[levels]))


def _jam(config: AntiJammingConfig, policy: Floats, rewards: Floats) -> tuple[float, Floats]:
    earned = np.einsum("psa,dsa->psd", policy, rewards, optimize=True).reshape(-1, len(rewards))
    moves = model.transitions(config, policy).reshape(len(earned), -1)

    def worth(values: Floats) -> Floats:
        return np.reshape(earned + moves @ values.T, (*values.shape, -1))

    gain, values = _relative_values(lambda v: worth(v).min(axis=2), policy.shape[:2])
    return float(gain.min()), -worth(values)


def _payoffs(config: AntiJammingConfig) -> Floats:
    """`(placements, states, actions)` at full power, which never hurts the jammer."""
    return model.rewards_under(config, model.all_placements(config), config.jammer_powers.max())


@lru_cache(maxsize=8)
def minimax(config: AntiJammingConfig) -> Equilibrium:
    """The solution of the zero-sum game in which the jammer senses without error.

    Only the user moves the state, so Shapley's equation g + v(x) = val[r(x, a, d) + v(a)] is one
    linear programme. Its dual is how often the user takes each action in each state. A second
    programme extends both policies to the states that optimal play leaves for good.
    """
    n_states, n_actions = sizes(config)
    n_payoffs = n_states * n_actions * model.count_placements(config)
    check_entries("the minimax solution", n_payoffs, MAX_PAYOFFS)
    payoffs, successor = _payoffs(config).transpose(1, 2, 0), successors(config)
    unknowns = np.full(1 + n_states, np.nan)
    solved, user, jammer = _programme(payoffs, successor, np.ones(n_states, bool), unknowns)
    if (transient := user.sum(axis=1) < 1e-9).any():
        solved[1:][transient] = np.nan
        _, user[transient], jammer[transient] = _programme(payoffs, successor, transient, solved)
    user, jammer = (_frozen(p / p.sum(axis=1, keepdims=True)) for p in (user, jammer))
    return Equilibrium(float(solved[0]), user[None], jammer, model.all_placements(config))


def _programme(
    payoffs: Floats, successor: Ints, states: Bools, known: Floats
) -> tuple[Floats, Floats, Floats]:
    """Find a jammer's policy σ with g + v(x) ≥ Σ r(x, a, d)·σ(d | x) + v(a) in these states.

    `known` holds g and then v, with NaN for those to solve for. It minimises g if that is unknown,
    and otherwise the sum of v. It returns g and v, the constraints' duals, and σ.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    payoffs = payoffs[states]
    n, n_actions, n_placements = payoffs.shape
    unit = sparse.eye_array(len(states), format="csr")
    drift = unit[np.tile(successor, n)] - unit[np.flatnonzero(states).repeat(n_actions)]
    # Most placements miss. Taking out that reward leaves a sparse matrix.
    top = payoffs.max(axis=2, keepdims=True)
    losses = sparse.block_diag([sparse.coo_array(block) for block in payoffs - top])
    totals = sparse.kron(sparse.eye_array(n), np.ones((1, n_placements)))
    cost = np.r_[1, 0 * states] if np.isnan(known[0]) else np.r_[0, states]
    bounds = [(None, None) if np.isnan(number) else (number, number) for number in known]
    result = linprog(
        np.r_[cost, np.zeros(n * n_placements)],
        A_ub=sparse.hstack([-np.ones((n * n_actions, 1)), drift, losses]),
        b_ub=-top.ravel(),
        A_eq=sparse.hstack([sparse.coo_array((n, len(known))), totals]),
        b_eq=np.ones(n),
        bounds=bounds + [(0, None)] * (n * n_placements),
        options={"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9},
    )
    if not result.success:
        raise Intractable(f"the minimax programme could not be solved: {result.message}")
    duals, jammer = -result.ineqlin.marginals, result.x[len(known) :]
    return result.x[: len(known)], duals.clip(0).reshape(n, -1), jammer.clip(0).reshape(n, -1)
