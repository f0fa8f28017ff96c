"""BenchMARL's MAPPO or QMIX on pursuit: python examples/benchmarl_pursuit.py mappo|qmix [FRAMES]"""

import sys
import tempfile

import torch
from benchmarl.algorithms import MappoConfig, QmixConfig
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models import MlpConfig
from torchrl.envs import ExplorationType, set_exploration_type

from gtrl_envs.benchmarl import GameTask

WORLDS = 128
SETTINGS = {
    "mappo": {
        "lr": 1e-3,
        "gamma": 0.98,
        "max_n_frames": 800_000,
        "on_policy_n_envs_per_worker": WORLDS,
        "on_policy_collected_frames_per_batch": 32 * WORLDS,
        "on_policy_minibatch_size": 1024,
        "on_policy_n_minibatch_iters": 3,
    },
    "qmix": {
        "lr": 1e-3,
        "gamma": 0.8,
        "max_n_frames": 400_000,
        "off_policy_n_envs_per_worker": WORLDS,
        "off_policy_collected_frames_per_batch": 16 * WORLDS,
        "off_policy_train_batch_size": 256,
        "off_policy_n_optimizer_steps": 16,
        "off_policy_memory_size": 100_000,
        "polyak_tau": 0.02,
    },
}
#: MAPPO's critic learns sooner from the observations, which are relative, than from the state.
#: QMIX needs discrete actions, and learns far sooner among the tables' 7 than among all 145.
GAMES = {
    "mappo": {"continuous_actions": True, "shaping": 0.05, "use_state": False},
    "qmix": {"tabular": True, "shaping": 1.0},
}


def experiment(
    algorithm: str, folder: str, kind: type[GameTask] = GameTask, **changes: object
) -> Experiment:
    task = kind("pursuit", opponent="gap", **GAMES[algorithm])
    config = ExperimentConfig.get_from_yaml()
    quiet = {"save_folder": folder, "loggers": [], "create_json": False, "evaluation": False}
    vars(config).update(quiet | SETTINGS[algorithm] | changes)
    method = {"mappo": MappoConfig, "qmix": QmixConfig}[algorithm].get_from_yaml()
    model = MlpConfig(
        num_cells=[64, 64], layer_class=torch.nn.Linear, activation_class=torch.nn.ReLU
    )
    return Experiment(task, method, model, seed=0, config=config)


def share_captured(trained: Experiment) -> float:
    env = trained.task.get_env_fun(100, True, 1, "cpu")()
    with torch.no_grad(), set_exploration_type(ExplorationType.DETERMINISTIC):
        ends = env.rollout(400, trained.policy, break_when_any_done=False)["next", "terminated"]
    return ends.any(1).float().mean().item()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        frames = {"max_n_frames": int(sys.argv[2])} if sys.argv[2:] else {}
        run = experiment(sys.argv[1], scratch, **frames)
        run.run()
        print(f"captured {share_captured(run):.0%} after {run.total_frames:,} frames")
