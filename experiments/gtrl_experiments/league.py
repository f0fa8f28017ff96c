"""Policy-space response oracles (Lanctot and others, 2017), as runs of the sweep runner.

Each of two sides has some members. In a round, each side trains a response to the other's mixture
in the equilibrium of their cross-play. The responses join, and their gain is the exploitability.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from gtrl_agents.cross_play import MAX_POLICIES
from gtrl_baselines.nash import equilibrium
from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.config import checked, count, within
from gtrl_envs.play.strategy import check_pinned
from gtrl_experiments.lookup import Named
from gtrl_experiments.runner import Workers, kept_open, run_missing
from gtrl_experiments.runs import Run, key_of
from gtrl_experiments.store import Store

LEARNER = "ippo"
#: Where a league's learner differs from the usual. Jamming's equilibrium is a mixed strategy, and a
#: response that has become sure of its actions learns nothing in the next round.
SETTINGS: Mapping[str, Mapping[str, object]] = {"anti_jamming": {"entropy": 0.3}}


class Round(NamedTuple):
    #: Each side's members by name, and what to pass as a policy for each.
    members: tuple[dict[str, str], dict[str, str]]
    #: `(sides, first's members, second's members)`: the mean returns.
    returns: Floats
    #: Each side's weights in the equilibrium of that table.
    weights: tuple[Floats, Floats]
    #: What each side could gain over the last round's equilibrium, with the members it has now.
    gains: Floats

    @property
    def values(self) -> Floats:
        """Each side's return in the equilibrium."""
        return np.asarray(self.weights[0] @ self.returns @ self.weights[1])


@dataclass(frozen=True)
class League:
    #: The game, the seed, the learner's settings and steps, and the episodes of a pair.
    run: Run
    #: The policies that each side starts with.
    founders: tuple[Sequence[Named], Sequence[Named]]
    rounds: int
    #: The share of a response's episodes in which it meets founders, whatever the equilibrium.
    anchor: float = 0.0

    def __post_init__(self) -> None:
        count("rounds", self.rounds, MAX_POLICIES - max(map(len, self.founders)))
        count("episodes", self.run.episodes, 10**6)
        checked("anchor", self.anchor, "a share from 0 to 1", within("[0, 1]"))
        if self.run.steps is not None:
            count("steps", self.run.steps, 10**12)
        for side in self.founders:
            self._check(side)

    def _check(self, side: Sequence[Named]) -> None:
        if len({named.control for named in side}) > 1:
            raise ValueError("the policies of one side must all play the same agents")
        if len({named.text for named in side}) < len(side):
            raise ValueError("a policy is named twice for one side")
        if not sum(named.weight for named in side):
            raise ValueError("the weights of one side are all 0")
        for named in side:
            if named.needs_training:
                raise ValueError(f"{named.text} is a learner: train it, and name its file")
            if named.kind:
                check_pinned(named.text, named.kind, named.kind.parameters())
            if named.weight != 1 and not self.anchor:
                raise ValueError(f"the weight of {named.text} has no effect unless --anchor is set")

    @property
    def sides(self) -> list[str]:
        """The role or agent that each side plays."""
        return [side[0].control for side in self.founders]

    def play(self, store: Store, on: Workers) -> Iterator[Round]:
        """The founders' table, and then each round's. Only runs that the store lacks are made."""
        first, second = ({named.text: named.text for named in side} for side in self.founders)
        with kept_open(on) as on:
            last = self._cross_play((first, second), None, store, on)
            yield last
            for number in range(1, self.rounds + 1):
                keys = _carry_out([self._response(last, k, number) for k in (0, 1)], store, on)
                first, second = (
                    members | {f"{who}-{number}": str(store.agent_path(key))}
                    for members, who, key in zip(last.members, self.sides, keys, strict=True)
                )
                last = self._cross_play((first, second), last, store, on)
                yield last

    def _response(self, last: Round, side: int, number: int) -> Run:
        """It goes on from the side's last response, which is far quicker than starting again."""
        other = 1 - side
        own, theirs = self.sides[side], self.sides[other]
        weights = (1 - self.anchor) * last.weights[other]
        anchored = np.array([named.weight for named in self.founders[other]])
        weights[: len(anchored)] += self.anchor * anchored / anchored.sum()
        mixture = zip(last.members[other].values(), weights.round(4), strict=True)
        game = self.founders[side][0].game
        return replace(
            self.run,
            policy=LEARNER if number == 1 else [*last.members[side].values()][-1],
            settings={**SETTINGS.get(game.name, {}), **self.run.settings} if number == 1 else {},
            steps=self.run.steps or Named(LEARNER, game, own).kind.budget_in(game)["steps"],
            # Where there is one role, the second side is whatever the first leaves of it.
            control=None if own == self.founders[other][0].role else own,
            opponent=tuple(f"{theirs}={text}@{w:.4f}" for text, w in mixture if w),
            episodes=0,
            keep=True,
        )

    def _cross_play(
        self,
        members: tuple[dict[str, str], dict[str, str]],
        last: Round | None,
        store: Store,
        on: Workers,
    ) -> Round:
        cell = replace(self.run, settings={}, steps=0, control=self.sides[0], crossplay=True)
        returns = np.zeros((2, *map(len, members)))
        known = (0, 0) if last is None else last.returns.shape[1:]
        if last is not None:
            returns[:, : known[0], : known[1]] = last.returns
        runs = {
            (i, j): replace(cell, policy=policy, opponent=f"{self.sides[1]}={opponent}")
            for (i, policy), (j, opponent) in product(*(enumerate(m.values()) for m in members))
            if i >= known[0] or j >= known[1]
        }
        for (i, j), key in zip(runs, _carry_out(list(runs.values()), store, on), strict=True):
            returns[:, i, j] = [store[key]["metrics"][m] for m in ("return", "opponent_return")]
        gains = np.full(2, np.nan)
        if last is not None:
            first = returns[0, :, : known[1]] @ last.weights[1]
            second = last.weights[0] @ returns[1, : known[0]]
            gains = (np.array([first.max(), second.max()]) - last.values).clip(0)
        return Round(members, returns, equilibrium(*returns), gains)


def _carry_out(runs: Sequence[Run], store: Store, on: Workers) -> list[str]:
    """Each run's key. A league cannot go on without any one of them."""
    keys = [key_of(run.identity()) for run in runs]
    for key, why in run_missing(dict(zip(keys, runs, strict=True)), store, on).items():
        raise ValueError(f"a run of {runs[keys.index(key)].policy} failed: {why}")
    return keys
