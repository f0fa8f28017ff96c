"""Learning curves."""

from dataclasses import dataclass

import numpy as np

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.play.tally import REWARD, ROUNDS, Tally


@dataclass(frozen=True)
class Curves:
    """`curves["reward"]`, or any of the game's metrics, is `(runs, windows)`: means per round."""

    #: The rounds played by the end of each window.
    steps: Ints
    means: dict[str, Floats]
    #: For each run, the `return`, `steps` and metrics of every episode, in the order they ended.
    episodes: list[dict[str, Floats]]

    def __getitem__(self, metric: str) -> Floats:
        if metric not in self.means:
            raise KeyError(f"the curves are {list(self.means)}; returns are in `episodes`")
        return self.means[metric]

    @classmethod
    def of(cls, tally: Tally) -> "Curves":
        """Runs that played for longer than others, as under `episodes`, are cut to the shortest."""
        return cls(*_windows(tally), [tally.episode_metrics(r) for r in tally.episodes.read()])

    @classmethod
    def pooled(cls, tally: Tally, per_round: int) -> "Curves":
        """One run that played all the worlds, and counts `per_round` steps for a round of them."""
        steps, by_world = _windows(tally)
        means = {name: each.mean(axis=0, keepdims=True) for name, each in by_world.items()}
        episodes = tally.episodes.read()
        ends = np.concatenate([rows[:, ROUNDS].cumsum() for rows in episodes])
        rows = np.concatenate(episodes)[np.argsort(ends, stable=True)]
        return cls(steps * per_round, means, [tally.episode_metrics(rows)])


def _windows(tally: Tally) -> tuple[Ints, dict[str, Floats]]:
    """The rounds by the end of each window, and each world's means in them."""
    runs = [
        np.vstack([closed, open_]) if open_[ROUNDS] else closed
        for closed, open_ in zip(tally.windows.read(), tally.windows.sums, strict=True)
    ]
    shortest = min(map(len, runs))
    sums = np.stack([rows[:shortest] for rows in runs])
    names = ["reward", *tally.metrics]
    means = {name: sums[..., REWARD + k] / sums[..., ROUNDS] for k, name in enumerate(names)}
    return sums[..., ROUNDS].min(axis=0).cumsum().astype(np.int64), means
