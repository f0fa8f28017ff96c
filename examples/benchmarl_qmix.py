"""BenchMARL's QMIX as a learner for the benchmark's tasks with discrete actions.

gtrl benchmark handover-team-v0 jamming-links-v0 --policy examples.benchmarl_qmix:train --out DIR
"""

import tempfile
from collections.abc import Callable

import torch
from benchmarl.algorithms import QmixConfig
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.experiment.callback import Callback
from benchmarl.models import MlpConfig
from tensordict import TensorDict
from torchrl.envs import ExplorationType, set_exploration_type

from gtrl_envs import Task
from gtrl_envs.benchmarl import GameTask
from gtrl_envs.core.arrays import Array

WORLDS, BATCH = 125, 2000
SETTINGS = {
    "lr": 1e-3,
    "gamma": 0.6,
    "off_policy_n_envs_per_worker": WORLDS,
    "off_policy_collected_frames_per_batch": BATCH,
    "off_policy_train_batch_size": 256,
    "off_policy_n_optimizer_steps": 16,
    "off_policy_memory_size": 100_000,
    "polyak_tau": 0.02,
    "loggers": [],
    "create_json": False,
    "evaluation": False,
}


def as_policy(experiment: Experiment, role: str) -> Callable[[Array, dict[str, Array]], Array]:
    env = experiment.task.get_env_fun(1, False, 0, "cpu")()

    def act(obs: Array, info: dict[str, Array]) -> Array:
        seen = {"observation": env.as_seen(env.batch.observation_space(role), obs)}
        if "action_mask" in info:
            seen["action_mask"] = info["action_mask"].astype(bool)
        data = TensorDict({role: TensorDict(seen, obs.shape[:2])}, obs.shape[:1])
        with torch.no_grad(), set_exploration_type(ExplorationType.DETERMINISTIC):
            return experiment.policy(data)[role, "action"].numpy()

    return act


class Reports(Callback):
    """Adds a point to the learning curve just before each fifth of the budget is spent."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task, self.marks = task, {task.frames * k // 5 // BATCH * BATCH for k in range(1, 5)}

    def on_train_end(self, training_td: TensorDict, group: str) -> None:
        if self.experiment.total_frames in self.marks:
            self.task.report(as_policy(self.experiment, group))

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """BenchMARL pickles its callbacks for its records, and `task.report` cannot be."""
        return Callback, ()


def train(task: Task, seed: int) -> object:
    config = ExperimentConfig.get_from_yaml()
    model = MlpConfig(
        num_cells=[64, 64], layer_class=torch.nn.Linear, activation_class=torch.nn.ReLU
    )
    with tempfile.TemporaryDirectory() as folder:
        own = {"save_folder": folder, "max_n_frames": task.frames // BATCH * BATCH}
        vars(config).update(SETTINGS | own)
        game, method = GameTask(task.game, **task.options), QmixConfig.get_from_yaml()
        experiment = Experiment(game, method, model, seed, config, callbacks=[Reports(task)])
        experiment.run()
    return as_policy(experiment, task.options["control"])
