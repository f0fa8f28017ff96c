"""The game as arrays, over free slots only: an occupied slot changes nothing.

A *state* numbers the users' previous channels, the first user's being the leading digit.
A *placement* is a channel for each beam. A *phase* is the previous channel of a sweep's first
beam; every other jammer has just one.
"""

import math
from collections import Counter
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.anti_jamming.opponents import best_channels, comb_channels
from gtrl_envs.anti_jamming.radio import Link, Transmitters
from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.compiler import entry
from gtrl_envs.core.digits import all_digits, place_values

MAX_ENTRIES = 2**25
#: The parameters that decide what a slot pays, given both sides' actions.
PAYOFF = (
    "powers_dbm",
    "jammer_powers_dbm",
    "gain_step",
    "gains",
    "noise_dbm",
    "power_cost",
    "hop_cost",
)


class Intractable(ValueError):
    """A problem that a solver refuses, or gives up."""


def check_entries(what: str, entries: int, limit: int = MAX_ENTRIES) -> None:
    if entries > limit:
        size = f"{entries:,}" if entries < 10**15 else f"about 10^{math.log10(entries):.0f}"
        raise Intractable(
            f"{what} needs {size} entries, and the limit is {limit:,}; "
            "use fewer channels, power levels or beams, or a learner such as sarsa_lambda"
        )


def check_steady(config: AntiJammingConfig, *parameters: str) -> None:
    for name in parameters:
        if name in (config.vary or ()):
            raise Intractable(f"the solvers need one value of {name}, and `vary` draws it")


def sizes(config: AntiJammingConfig) -> tuple[int, int]:
    """The numbers of states and of the user's actions. Every solver starts from them."""
    if config.n_links > 1:
        raise Intractable(f"the solvers model one user agent, and n_links is {config.n_links:,}")
    n_states = config.channels**config.n_users
    return n_states, n_states * len(config.user_powers) ** config.n_users


def check_policy(config: AntiJammingConfig, policy: Floats, *cases: int) -> None:
    """`cases` are the lengths that its first axis may have."""
    shapes = [(n, *sizes(config)) for n in dict.fromkeys(cases)]
    if policy.shape not in shapes:
        raise ValueError(
            f"policy must have the shape {' or '.join(map(str, shapes))}, got {policy.shape}"
        )
    if policy.min() < 0 or not np.allclose(policy.sum(axis=-1), 1):
        raise ValueError("policy must hold chances that add up to 1 along its last axis")


def action_channels(config: AntiJammingConfig) -> Ints:
    """`(actions, users)`."""
    n_levels = len(config.user_powers)
    return all_digits([config.channels * n_levels] * config.n_users) // n_levels


def successors(config: AntiJammingConfig) -> Ints:
    """The state that each of the user's actions leads to."""
    return np.asarray(action_channels(config) @ place_values([config.channels] * config.n_users))


def transitions(config: AntiJammingConfig, policy: Floats) -> Floats:
    """From the chance of each action, along the last axis, to the chance of each next state."""
    by_successor = np.argsort(successors(config), kind="stable")
    return np.asarray(
        policy[..., by_successor].reshape(*policy.shape[:-1], sizes(config)[0], -1).sum(axis=-1)
    )


def random_user(config: AntiJammingConfig) -> Floats:
    """The `random` user's chance of each action, as `(1, states, actions)`."""
    n_states, n_actions = sizes(config)
    check_entries("the user's policy", n_states * n_actions)
    return np.full((1, n_states, n_actions), 1 / n_actions)


def fixed_user(config: AntiJammingConfig) -> Floats:
    """The `fixed` user's chance of each action, as `(1, states, actions)`."""
    policy = random_user(config) * (action_channels(config) == best_channels(config)).all(axis=1)
    return np.asarray(policy / policy.sum(axis=-1, keepdims=True))


@entry
def _fill_shares(
    link: Link,
    radios: Transmitters,
    hop_cost: float,
    settings: Ints,
    jamming: Floats,
    shares: Floats,
) -> None:
    """`shares[user, hopped, action, level]`: one user's part of the reward under that jamming."""
    n_users = len(radios.channel)
    for action in range(len(settings)):
        for user in range(n_users):
            radios.tune(user, settings[action, user])
        for user in range(n_users):
            channel, power = radios.channel[user], radios.power(user)
            for level in range(len(jamming)):
                sinr = link.sinr(channel, power, jamming[level] + radios.power_on(channel, user))
                for hopped in range(2):
                    efficiency = link.efficiency(sinr, link.energy(power, hop_cost * hopped))
                    shares[user, hopped, action, level] = efficiency / (n_users * link.best)


def _weigh_rewards(config: AntiJammingConfig, jamming: Floats, chance: Floats) -> Floats:
    """`(cases, states, actions)`, where `chance[case, state, channel]` is over `jamming` powers.

    The reward is a sum over users, so how the jamming of two channels is correlated plays no part.
    """
    check_steady(config, *PAYOFF)
    radios = Transmitters(1, config.n_users, config.channels, config.user_powers)
    settings = all_digits([radios.n_settings] * config.n_users)
    shares = np.empty((config.n_users, 2, len(settings), len(jamming)))
    _fill_shares(Link(config), radios, config.hop_cost, settings, jamming, shares)
    before, after = all_digits([config.channels] * config.n_users), action_channels(config)
    total = np.zeros((len(chance), len(before), len(after)))
    for user, share in enumerate(shares):
        staying, hopping = np.einsum("csal,hal->hcsa", chance[:, :, after[:, user]], share)
        total += np.where(before[:, None, user] == after[:, user], staying, hopping)
    return total


def _power_on_channels(config: AntiJammingConfig, placements: Ints, powers: Floats | int) -> Floats:
    """`(placements, channels)`: the total of the beams' `powers`."""
    total = np.zeros((len(placements), config.channels))
    np.add.at(total, (np.arange(len(placements))[:, None], placements), powers)
    return total


def rewards_under(config: AntiJammingConfig, placements: Ints, powers: Floats) -> Floats:
    """`(placements, states, actions)`: the reward when the beams, with these powers, are known."""
    on_channels = _power_on_channels(config, placements, powers)
    jamming = np.unique(on_channels)
    check_entries("the table of rewards", len(placements) * sizes(config)[1] * len(jamming))
    return _weigh_rewards(config, jamming, 1.0 * (on_channels[:, None, :, None] == jamming))


def count_placements(config: AntiJammingConfig) -> int:
    return math.comb(config.channels + config.beams - 1, config.beams)


def all_placements(config: AntiJammingConfig) -> Ints:
    """Every way to place beams that are not told apart."""
    return np.array(list(combinations_with_replacement(range(config.channels), config.beams)))


class Jammer(NamedTuple):
    """A jammer that the solvers can answer."""

    placements: Ints
    #: `(phases, states, placements)`, or with one state for a jammer that ignores the user.
    chance: Floats
    #: The powers from which each beam draws uniformly.
    powers: Floats


def _readings(config: AntiJammingConfig) -> Floats:
    """`[channel, the channel that it is taken for]`."""
    check_steady(config, "sensing_error")
    error, right = config.sensing_error, np.eye(config.channels, dtype=bool)
    return np.where(right, 1 - error, error / (config.channels - 1))


def sensing(config: AntiJammingConfig) -> Floats:
    """`[state, sensed state]`: the chance of each reading."""
    one_user = _readings(config)
    return one_user if config.n_users == 1 else np.kron(one_user, one_user).astype(float)


def drift(config: AntiJammingConfig) -> Floats:
    """`[phase, next phase]`: how the drifting sweep moves."""
    return np.roll(_readings(config), 1, axis=1)


def scripted_jammer(config: AntiJammingConfig, name: str) -> Jammer:
    n_channels, n_users, beams = config.channels, config.n_users, np.arange(config.beams)
    powers = config.jammer_powers
    if name == "reactive":
        sensed = all_digits([n_channels] * n_users)
        dealt = np.vstack([sensed[:, (first + beams) % n_users] for first in range(n_users)])
        return Jammer(dealt, np.tile(sensing(config), n_users)[None] / n_users, powers)
    if name == "comb":
        return Jammer(comb_channels(config)[None], np.ones((1, 1, 1)), powers)
    blocks = (np.arange(n_channels)[:, None] + 1 + beams) % n_channels
    if name == "sweep":
        return Jammer(blocks, np.eye(n_channels)[:, None], powers)
    if name == "drifting_sweep":
        return Jammer(blocks, _readings(config)[:, None], powers)
    # A block at a random place covers each channel as often as distinct random channels do.
    return Jammer(blocks, np.full((1, 1, n_channels), 1 / n_channels), powers)


def _totals(powers: Floats, n_beams: int) -> tuple[Floats, Floats]:
    """Each total power of beams that draw theirs uniformly, and its chance."""
    draws = list(combinations_with_replacement(range(len(powers)), n_beams))
    orders = [
        math.factorial(n_beams) // math.prod(map(math.factorial, Counter(draw).values()))
        for draw in draws
    ]
    totals = [powers[list(draw)].sum() for draw in draws]
    return np.array(totals), np.array([n / len(powers) ** n_beams for n in orders])


def rewards_against(config: AntiJammingConfig, jammer: Jammer) -> Floats:
    """`(phases, states, actions)`: the expected reward."""
    beams_on = _power_on_channels(config, jammer.placements, 1)
    counts = [int(count) for count in np.unique(beams_on)]
    n_levels = sum(math.comb(count + len(jammer.powers) - 1, count) for count in counts)
    n_cases = math.prod(jammer.chance.shape[:2])
    check_entries("the table of rewards", n_cases * sizes(config)[1] * n_levels)
    jamming, chance = [], []
    for count in counts:
        totals, weights = _totals(jammer.powers, count)
        jamming.append(totals)
        chance.append((jammer.chance @ (beams_on == count))[..., None] * weights)
    return _weigh_rewards(config, np.concatenate(jamming), np.concatenate(chance, axis=-1))
