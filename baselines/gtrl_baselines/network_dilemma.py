"""What can be known exactly about the network dilemma. Its baselines are the scripted nodes."""

import numpy as np

from gtrl_baselines.reference import Reference, Trial
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.config import between, checked, within
from gtrl_envs.core.settings import ranges_of
from gtrl_envs.network_dilemma.game import NetworkDilemma

MAX_ITERATIONS = 2000


def _require_steady(game: NetworkDilemma) -> None:
    if ranges_of(game.config):
        raise ValueError("the exact value is for parameters that do not vary")


def background_cooperation(game: NetworkDilemma, cooperation: float, node: int = 0) -> Floats:
    """Each node's long-run chance of cooperating, when all but `node` play `conditional`.

    `node` cooperates with the chance `cooperation`, whatever it sees. The others' chances solve
    x = η + (1 − 2η)Wx, where W averages over a node's partners.
    """
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import cg

    config, n = game.config, game.network.n_nodes
    _require_steady(game)
    if config.rewires:
        raise ValueError("the exact long run is for a fixed network, so edge_turnover must be 0")
    cooperation = checked("cooperation", cooperation, "a number in [0, 1]", within("[0, 1]"))
    node = checked("node", node, f"a whole number below {n:,}", between(0, n - 1))
    pull = 1 - 2 * config.background_noise
    # Measured from one half, and multiplied through by k, the system is symmetric and definite.
    diagonal = np.maximum(game.degree, 1) - pull * config.self_interaction * (game.degree > 1)
    system = (diags_array(diagonal) - pull * game.network.adjacency()).tocsr()
    others = np.arange(n) != node
    excess = np.where(others, 0.0, cooperation - 0.5)
    excess[others], unfinished = cg(
        system[others][:, others],
        -(system @ excess)[others],
        rtol=1e-12,
        maxiter=MAX_ITERATIONS,
        M=diags_array(1 / diagonal[others]),
    )
    if unfinished:
        raise ValueError(
            f"background_noise={config.background_noise:g} is too small for this network to be "
            f"solved in {MAX_ITERATIONS:,} iterations; simulate it instead"
        )
    return excess + 0.5


def long_run_reward(game: NetworkDilemma, cooperation: float, node: int = 0) -> float:
    """The reward a round of that node, in the long run. It needs θ = 1, which makes it linear."""
    config, network = game.config, game.network
    if config.in_groups:
        raise ValueError("the exact long-run reward is for games in pairs, not public_goods")
    if config.exponent != 1:
        raise ValueError(f"the exact long-run reward needs theta=1, got {config.exponent:g}")
    chances = background_cooperation(game, cooperation, node)
    partners = chances[network.neighbours[network.offsets[node] : network.offsets[node + 1]]]
    matrix, own = np.reshape(config.matrix, (2, 2)), np.array([cooperation, 1 - cooperation])
    payoff = own @ matrix @ [partners.sum(), (1 - partners).sum()]
    payoff += config.self_interaction * (own @ matrix.diagonal())
    return float(payoff / max(game.degree[node], 1))


def social_optimum(game: NetworkDilemma) -> float:
    """The highest mean reward that the nodes can earn together in a round.

    Where all have one degree, the mean of P/k is the mean over edges of what their ends earn. If
    no edge pays more than one whose ends act alike, and the reward is concave, then by Jensen's
    inequality nothing beats everyone taking that action.

    In public goods each contribution adds r − 1 to the total, whoever makes it.
    """
    _require_steady(game)
    reward, sucker, temptation, punishment = matrix = game.config.matrix
    best, theta = max(reward, punishment), game.config.exponent
    if np.ptp(game.degree):
        raise ValueError("the best joint action is known only where all nodes have one degree")
    if factor := game.config.public_goods:
        if theta < 1:
            raise ValueError("the best joint action is unknown for public goods unless theta=1")
        return max(factor - 1, 0.0)
    if sucker + temptation > 2 * best:
        raise ValueError("the best joint action is a maximum cut when S + T exceeds 2·max(R, P)")
    if min(matrix) < 0 and theta < 1:
        raise ValueError("the best joint action is unknown for negative payoffs unless theta=1")
    return float(np.sign(best) * abs(best) ** theta)


def reference(trial: Trial[NetworkDilemma]) -> Reference:
    """Regret against the social optimum, for a policy that plays every node."""
    game, episodes = trial.game, trial.episodes
    if game.config.until_fixation:
        n_mixed = np.count_nonzero(episodes["fixation"] + episodes["extinction"] == 0)
        notes = ["No regret: play decides an episode's length."]
        if n_mixed:
            notes.append(f"{n_mixed:,} episodes were still mixed at max_cycles: raise it.")
        return Reference(notes=notes)
    if len(trial.agents) < game.network.n_nodes:
        return Reference(notes=["No regret: one node's best reply to the rest is not known."])
    try:
        optimum = social_optimum(game)
    except ValueError as error:
        return Reference(notes=[f"No regret: {error}."])
    regret = optimum * episodes["steps"] - episodes["return"]
    return Reference({"regret": regret}, ["Regret is against the best joint action of all nodes."])
