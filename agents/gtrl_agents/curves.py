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
    #: For each run, the `return`, `steps` and metrics of every episode that ended.
    episodes: list[dict[str, Floats]]

    def __getitem__(self, metric: str) -> Floats:
        if metric not in self.means:
            raise KeyError(f"the curves are {list(self.means)}; returns are in `episodes`")
        return self.means[metric]

    @classmethod
    def of(cls, tally: Tally) -> "Curves":
        """Runs that played for longer than others, as under `episodes`, are cut to the shortest."""
        runs = [
            np.vstack([closed, open_]) if open_[ROUNDS] else closed
            for closed, open_ in zip(tally.windows.read(), tally.windows.sums, strict=True)
        ]
        sums = np.stack([rows[: min(map(len, runs))] for rows in runs])
        names = ["reward", *tally.metrics]
        means = {name: sums[..., REWARD + k] / sums[..., ROUNDS] for k, name in enumerate(names)}
        steps = sums[..., ROUNDS].min(axis=0).cumsum().astype(np.int64)
        return cls(steps, means, [tally.episode_metrics(rows) for rows in tally.episodes.read()])

    @classmethod
    def pooled(cls, tally: Tally, per_round: int) -> "Curves":
        """One run that played all the worlds, and counts `per_round` steps for a round of them."""
        curves, rows = cls.of(tally), np.concatenate([rows for _, rows in tally.episodes.kept])
        means = {name: runs.mean(axis=0, keepdims=True) for name, runs in curves.means.items()}
        return cls(curves.steps * per_round, means, [tally.episode_metrics(rows)])
