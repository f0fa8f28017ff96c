"""BenchMARL runs on every game, and learns on pursuit. It has an environment of its own."""

import benchmarl_pursuit
import pytest
from benchmarl.algorithms import MappoConfig, QmixConfig
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models import MlpConfig

import gtrl_envs
from gtrl_envs.benchmarl import GameTask
from gtrl_experiments.report import PAPERS

TINY = {"loggers": [], "create_json": False, "max_n_iters": 2, "evaluation_interval": 16}
TINY |= {"evaluation_episodes": 2, "render": False, "on_policy_n_minibatch_iters": 1}
TINY |= {"on_policy_minibatch_size": 8, "off_policy_n_optimizer_steps": 1}
for kind in ("on", "off"):
    TINY |= {f"{kind}_policy_n_envs_per_worker": 2, f"{kind}_policy_collected_frames_per_batch": 16}


@pytest.mark.parametrize("game", PAPERS)
@pytest.mark.parametrize("algorithm", [MappoConfig, QmixConfig])
def test_every_game_trains_and_is_evaluated(game, algorithm, tmp_path):
    role = list(gtrl_envs.make_game(game).roles)[-1]
    config = ExperimentConfig.get_from_yaml()
    vars(config).update(TINY, save_folder=tmp_path)
    task = GameTask(game, control=role, max_cycles=4)
    run = Experiment(task, algorithm.get_from_yaml(), MlpConfig.get_from_yaml(), 0, config)
    before = [weights.clone() for weights in run.policy.parameters()]
    run.run()
    assert run.total_frames == 32
    assert any((old != new).any() for old, new in zip(before, run.policy.parameters(), strict=True))


@pytest.mark.parametrize("algorithm", ["mappo", "qmix"])
def test_the_manuals_settings_learn_to_capture(algorithm, tmp_path):
    run = benchmarl_pursuit.experiment(algorithm, tmp_path)
    run.run()
    assert benchmarl_pursuit.share_captured(run) > 0.5
