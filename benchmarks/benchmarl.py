"""Prints the frames a second of BenchMARL's MAPPO: through our task, and through PettingZoo."""

import tempfile
import time
from functools import partial
from typing import Any

import pettingzoo
from benchmarl.experiment.callback import Callback
from torchrl.envs import PettingZooWrapper

from examples import benchmarl_pursuit
from gtrl_envs.benchmarl import GameTask


class ThroughPettingZoo(GameTask):
    """One world an environment, which BenchMARL then steps in turn."""

    def get_env_fun(self, *_: Any, **__: Any) -> Any:
        make = partial(pettingzoo.make, "parallel", "gtrl/Pursuit-v0", **self.options)
        return lambda: PettingZooWrapper(make(), return_state=self.use_state)


class Clock(Callback):
    def __init__(self) -> None:
        super().__init__()
        self.times: list[float] = []

    def on_batch_collected(self, batch: Any) -> None:
        self.times.append(time.process_time())


def frames_a_second(task: type[GameTask], n_batches: int) -> float:
    """Collecting and training, from the end of the first batch on."""
    with tempfile.TemporaryDirectory() as folder:
        run = benchmarl_pursuit.experiment("mappo", folder, task, max_n_iters=1 + n_batches)
        run.callbacks.append(clock := Clock())
        run.run()
    batch = run.config.on_policy_collected_frames_per_batch
    return n_batches * batch / (clock.times[-1] - clock.times[0])


if __name__ == "__main__":
    print(frames_a_second(GameTask, 30), frames_a_second(ThroughPettingZoo, 2))
