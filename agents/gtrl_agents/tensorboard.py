"""Writes learning curves for TensorBoard, as they grow. It needs the `tensorboard` extra."""

import os
import time
from collections.abc import Callable

import numpy as np

from gtrl_agents.curves import Curves
from gtrl_envs.errors import missing_extra

#: Reading the curves takes time of its own, so it is done only this often.
SECONDS = 2.0


class Board:
    """Means over the runs: `round/NAME` for each window, and `episode/NAME` for each update."""

    def __init__(
        self, folder: str | os.PathLike[str], read: Callable[[], Curves], start: int
    ) -> None:
        try:
            from tensorboard.summary import Writer
        except ImportError as error:
            raise missing_extra("TensorBoard", "tensorboard") from error
        self.writer, self.read, self.start = Writer(os.fspath(folder)), read, start
        self.n_windows, self.n_episodes, self.written = 0, dict[int, int](), time.monotonic()

    def update(self, *, last: bool = False) -> None:
        if not last and time.monotonic() < self.written + SECONDS:
            return
        curves = self.read()
        steps = (self.start + curves.steps).tolist()
        for window in range(self.n_windows, len(steps) - (not last)):  # the last is still filling
            for name, means in curves.means.items():
                self.writer.add_scalar(f"round/{name}", means[:, window].mean(), steps[window])
            self.n_windows = window + 1
        for name in curves.episodes[0]:
            ended = [
                run[name][self.n_episodes.get(k, 0) :] for k, run in enumerate(curves.episodes)
            ]
            if (values := np.concatenate(ended)).size:
                self.writer.add_scalar(f"episode/{name}", values.mean(), steps[-1])
        self.n_episodes = {k: len(run["return"]) for k, run in enumerate(curves.episodes)}
        self.writer.flush()
        self.written = time.monotonic()

    def close(self) -> None:
        self.update(last=True)
        self.writer.close()
