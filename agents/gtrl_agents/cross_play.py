"""Every policy against every opponent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from gtrl_agents.environment import AnyEnv, Environment
from gtrl_agents.evaluation import Evaluation, assess
from gtrl_agents.progress import progress_bar
from gtrl_baselines.nash import equilibrium
from gtrl_envs.core.arrays import Floats
from gtrl_envs.play.lineup import Lineup, Place, place_named, roles_for, without
from gtrl_envs.play.strategy import Strategy, check_pinned

#: On each side. The time to find the equilibrium grows exponentially with it.
MAX_POLICIES = 20
Entrants = Sequence[object] | Mapping[str, object]


@dataclass(frozen=True)
class CrossPlay:
    """`cells[policy][opponent]` is an `Evaluation` that also has `opponent_return`."""

    cells: dict[str, dict[str, Evaluation]]
    #: The weights of the "policies" and of the "opponents" in a Nash equilibrium of the means.
    equilibrium: dict[str, dict[str, float]]

    def means(self, metric: str = "return") -> Floats:
        """`(policies, opponents)`."""
        return _means(self.cells, metric)


def crossplay(
    policies: Entrants,
    opponents: Entrants,
    env: AnyEnv,
    episodes: int = 100,
    seed: int = 0,
    *,
    control: str | None = None,
    threads: int = 1,
    progress: bool = False,
) -> CrossPlay:
    """Play each pair, frozen, on the same episodes.

    policies, opponents: lists, or dicts by the labels to use. A member may be a built-in name.
    control: the role or agent that the policies play, if not their own.
    """
    environment = Environment.bare(env, "crossplay")
    rows, columns = _labelled("policies", policies), _labelled("opponents", opponents)
    role = environment.place_of(control).role
    seated = {
        row: Strategy.named(policy, environment.game, role) if isinstance(policy, str) else policy
        for row, policy in rows.items()
    }
    lineups = {
        (row, column): environment.lineup.played_by([seated[row]], control, columns[column])
        for row, column in product(rows, columns)
    }
    rivals = {pair: _rival(lineup) for pair, lineup in lineups.items()}
    for side, places in (
        ("policies", [lineup.controlled[0] for lineup in lineups.values()]),
        ("opponents", list(rivals.values())),
    ):
        if len({(place.role, place.agents.tobytes()) for place in places}) > 1:
            raise ValueError(f"the {side} of one table must all play the same agents")
    for place in (place for lineup in lineups.values() for place in lineup.places):
        n_met = len(columns if place.role == role else rows)
        if isinstance(policy := place.policy, Strategy) and n_met > 1:
            check_pinned(policy.name, policy.kind, policy.params)
    cells: dict[str, dict[str, Evaluation]] = {row: {} for row in rows}
    with progress_bar(progress, "cross-play", len(lineups), "pairs") as bar:
        for (row, column), lineup in lineups.items():
            both = replace(lineup, rival=rivals[row, column])
            cells[row][column], _ = assess(environment, both, episodes, seed, threads=threads)
            bar.update()
    first, second = equilibrium(_means(cells, "return"), _means(cells, "opponent_return"))
    weights = {
        "policies": dict(zip(rows, first.tolist(), strict=True)),
        "opponents": dict(zip(columns, second.tolist(), strict=True)),
    }
    return CrossPlay(cells, weights)


def _labelled(side: str, entrants: Entrants) -> dict[str, object]:
    if isinstance(entrants, str) or not isinstance(entrants, Sequence | Mapping):
        raise TypeError(f"{side} must be a list, or a dict by label, got {entrants!r}")
    if not 1 <= len(entrants) <= MAX_POLICIES:
        raise ValueError(f"give from 1 to {MAX_POLICIES} {side}, got {len(entrants):,}")
    labelled = dict(entrants) if isinstance(entrants, Mapping) else {_label(e): e for e in entrants}
    if len(labelled) < len(entrants):
        raise ValueError(f"some of the {side} have the same name: pass a dict, with a label each")
    if any(policy is None for policy in labelled.values()):
        raise ValueError(f"None is no policy: leave it out of the {side}, or name one")
    return labelled


def _label(policy: object) -> str:
    name = getattr(policy, "name", None) or getattr(policy, "__name__", type(policy).__name__)
    return policy if isinstance(policy, str) else str(name)


def _rival(lineup: Lineup) -> Place:
    """The agents that the opponent was given; those of its first role, if it has several."""
    game, whom = lineup.game, lineup.opponent
    if not isinstance(whom, Mapping):
        whom = roles_for(game, lineup.controlled, whom)
    given = without([place_named(game, who) for who in whom], lineup.controlled)
    agents = np.concatenate([place.agents for place in given if place.role == given[0].role])
    return Place(given[0].role, np.unique(agents))


def _means(cells: Mapping[str, Mapping[str, Evaluation]], metric: str) -> Floats:
    return np.array(
        [[each.summary[metric].mean for each in row.values()] for row in cells.values()]
    )
