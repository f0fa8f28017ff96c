import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import DQN, PPO

import gtrl_envs
from gtrl_agents import deep, evaluate, make
from gtrl_envs.sb3 import make_vec_env
from gtrl_experiments.cli import main


def short_ppo(env):
    return PPO("MlpPolicy", env, n_steps=8, batch_size=8 * env.num_envs, n_epochs=1, seed=0)


@pytest.mark.parametrize("shared", [True, False])
def test_ppo_is_reproducible_and_its_model_is_a_policy(env_id, shared):
    game = gtrl_envs.make_game(env_id, max_cycles=5)
    first, second = (short_ppo(make_vec_env(game, 2, shared=shared)).learn(64) for _ in range(2))
    assert np.array_equal(first.policy.parameters_to_vector(), second.policy.parameters_to_vector())
    assert evaluate(deep.Model(first, game), game, 2, regret=False)["steps"].tolist() == [5, 5]


def test_even_one_rollout_changes_the_network():
    learner = deep.Ppo("anti_jamming", n_slots=4, batch_size=64)
    learner.learn(100)
    before = learner.model.policy.parameters_to_vector()
    learner.learn(100)
    assert not np.array_equal(learner.model.policy.parameters_to_vector(), before)


def test_time_limits_are_bootstrapped():
    env = make_vec_env("pursuit", 2, shared=True, max_cycles=4, shaping=0)
    model = PPO("MlpPolicy", env, n_steps=4, batch_size=24, gamma=0.5, learning_rate=0, seed=0)
    with torch.no_grad():
        model.policy.value_net.weight.zero_()
        model.policy.value_net.bias.fill_(10)
    model.learn(24)
    assert model.rollout_buffer.rewards.mean(axis=1).tolist() == [0, 0, 0, 5]


def test_dqn_takes_the_handover_controllers_flat_actions():
    env = make_vec_env("slice_handover", 2, flat_actions=True)
    model = DQN("MlpPolicy", env, learning_starts=16, buffer_size=100, seed=0).learn(64)
    policy, single = (
        deep.Model(model, env.game, deterministic=True),
        gym.make("gtrl/SliceHandover-v0"),
    )
    state, _ = single.reset(seed=0)
    chosen = policy.act(np.zeros((1, 4, 8)), state[None])[0]
    assert np.ravel_multi_index(chosen, [4] * 4) == model.predict(state, deterministic=True)[0]


@pytest.mark.parametrize(
    ("algorithm", "samples", "share"), [("ppo", 200_000, 0.95), ("dqn", 100_000, 0.9)]
)
def test_learners_near_the_optimum_against_the_reactive_jammer(algorithm, samples, share):
    game = gtrl_envs.make_game("anti_jamming", max_cycles=500)
    learner = deep.ALGORITHMS[algorithm](game)
    learner.learn(samples)
    earned, best = (
        evaluate(p, game, 40)["return"].mean() for p in (learner, make("optimal", game))
    )
    assert earned > share * best


def test_ppo_learns_to_capture():
    game = gtrl_envs.make_game("pursuit", continuous_actions=True)
    learner = deep.Ppo(game)
    learner.learn(1_500_000)
    assert evaluate(learner, game, 100)["captured"].mean() > 0.9


def test_roles_train_in_turns_and_their_files_serve_the_command(tmp_path, capsys):
    game = gtrl_envs.make_game("pursuit")
    pursuers, evader = (deep.Ppo(game, role, n_slots=6, batch_size=64) for role in game.roles)
    deep.train_in_turns([pursuers, evader], 2, 192)
    assert evader.model.get_env().unwrapped.simulation.drivers[0].policy is pursuers
    pursuers.save(ours := tmp_path / "pursuers.zip")
    evader.save(theirs := tmp_path / "evader.zip")
    assert (
        main(f"evaluate pursuit --policy {ours} --opponent {theirs} --episodes 3 --json".split())
        == 0
    )
    printed = json.loads(capsys.readouterr().out)["policies"][str(ours)]["return"]["mean"]
    assert printed == pytest.approx(evaluate(pursuers, game, 3, opponent=evader)["return"].mean())
    assert main(f"evaluate pursuit --control pursuer --policy {theirs}".split()) == 1
    assert "trained to play evader" in capsys.readouterr().err
    assert main(f"evaluate anti_jamming --policy {ours}".split()) == 1
    assert "for pursuit, not for anti_jamming" in capsys.readouterr().err


def test_the_command_trains_and_shows_ppo(tmp_path):
    model, gif = tmp_path / "server.zip", tmp_path / "server.gif"
    assert main(f"train crowdsensing --policy ppo --steps 2000 --out {model}".split()) == 0
    assert main(f"watch crowdsensing --policy {model} --steps 3 --record {gif}".split()) == 0
    assert gif.exists()
