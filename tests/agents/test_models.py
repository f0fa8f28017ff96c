"""Outside models play as their own library plays them."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import torch
from numpy.testing import assert_allclose, assert_equal
from pettingzoo.utils import BaseParallelWrapper
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

import gtrl_envs
from gtrl_agents import deep, evaluate
from gtrl_envs.core.streams import Purpose, derive_seeds
from gtrl_envs.sb3 import make_vec_env

SHORT = {"n_steps": 8, "batch_size": 8, "n_epochs": 1, "seed": 0}
JAMMING = gtrl_envs.make_game("anti_jamming", max_cycles=30)
MARKET = gtrl_envs.make_game("crowdsensing", preset="small", max_cycles=8)
GAPS = gtrl_envs.make_game("slice_handover", radio=[[12, 0], [0, 8], [8, 8]], max_cycles=20)


def opinionated(model):
    """Larger weights make the actions depend on all that the model is given."""
    with torch.no_grad():
        for name, weights in model.policy.named_parameters():
            weights.normal_(0, 0.5) if "weight" in name else None
    return model


def by_the_library(model, game, n_episodes, normalize=None, **options):
    """Returns of the evaluation's own episodes, under the library's deterministic `predict`."""
    env, returns = gym.make(gtrl_envs.games()[game.name], **game.config.values(), **options), []
    for seed in derive_seeds(0, n_episodes, Purpose.EVALUATION):
        obs, memory, total, over = env.reset(seed=seed)[0], None, 0.0, False
        while not over:
            masks = {"action_masks": env.action_masks()} if isinstance(model, MaskablePPO) else {}
            seen = normalize.normalize_obs(obs) if normalize else obs
            action, memory = model.predict(seen, memory, deterministic=True, **masks)
            obs, reward, _, over, _ = env.step(action)
            total += reward
        returns.append(total)
    return returns


@pytest.mark.parametrize(
    ("algorithm", "policy", "game", "options"),
    [
        (RecurrentPPO, "MlpLstmPolicy", MARKET, {}),
        (MaskablePPO, "MlpPolicy", GAPS, {}),
        (MaskablePPO, "MlpPolicy", GAPS, {"flat_actions": True}),
        (MaskablePPO, "MlpPolicy", GAPS, {"control": "user_0"}),
    ],
)
def test_memory_and_masks_in_memory_and_from_a_file(algorithm, policy, game, options, tmp_path):
    model = opinionated(algorithm(policy, make_vec_env(game, 2, **options), **SHORT).learn(16))
    model.save(path := tmp_path / "model.zip")
    expected, control = by_the_library(model, game, 3, **options), options.get("control")
    for each in (
        deep.Model(model, game, control, deterministic=True),
        deep.load(path, game, control, deterministic=True),
    ):
        assert_allclose(evaluate(each, game, 3, regret=False)["return"], expected, rtol=1e-6)


def test_maskable_ppo_trains_on_gym_make():
    MaskablePPO("MlpPolicy", gym.make("gtrl/SliceHandover-v0"), **SHORT).learn(8)
    env = gym.make("gtrl/SliceHandover-v0", **GAPS.config.values())
    assert_equal(env.action_masks(), env.reset(seed=0)[1]["action_mask"].ravel())


def test_observation_statistics_go_with_the_model(tmp_path):
    env = VecNormalize(make_vec_env(MARKET, 2))
    model = opinionated(PPO("MlpPolicy", env, **SHORT | {"n_steps": 12}).learn(64))  # mid-episode
    expected = by_the_library(model, MARKET, 2, env)
    assert expected != by_the_library(model, MARKET, 2)
    (policy := deep.Model(model, MARKET, deterministic=True)).save(tmp_path / "ours.zip")
    del model.gtrl_normalizer
    model.save(tmp_path / "theirs.zip")
    with pytest.raises(ValueError, match="trained under VecNormalize"):
        deep.load(tmp_path / "theirs.zip", MARKET)
    ours = deep.load(tmp_path / "ours.zip", MARKET, deterministic=True)
    env.save(tmp_path / "vecnormalize.pkl")
    for each in (policy, ours, deep.load(tmp_path / "theirs.zip", MARKET, deterministic=True)):
        assert_allclose(evaluate(each, MARKET, 2, regret=False)["return"], expected, rtol=1e-5)


def test_an_off_policy_model_needs_statistics_only_if_it_had_them(tmp_path):
    env = make_vec_env(MARKET, 2)
    for name, each in {"plain": env, "scaled": VecNormalize(env)}.items():
        SAC("MlpPolicy", each, buffer_size=100, seed=0).learn(40).save(tmp_path / name)
    assert deep.load(tmp_path / "plain.zip", MARKET).normalize is None
    with pytest.raises(ValueError, match="trained under VecNormalize"):
        deep.load(tmp_path / "scaled.zip", MARKET)


@pytest.mark.parametrize(
    ("build", "game"),
    [
        (lambda env: PPO("MlpPolicy", env, **SHORT), JAMMING),
        (lambda env: PPO("MlpPolicy", env, **SHORT), GAPS),
        (lambda env: PPO("MlpPolicy", env, **SHORT), MARKET),
        (lambda env: SAC("MlpPolicy", env, buffer_size=10, seed=0), MARKET),
        (lambda env: DQN("MlpPolicy", env, buffer_size=10, seed=0), JAMMING),
    ],
)
def test_samples_follow_the_models_own_law_and_the_seed(build, game):
    model = build(env := make_vec_env(game, 1))
    if isinstance(model, DQN):
        model.exploration_rate = 0.5
    seen, n = env.reset(), 400
    ours, _ = deep.sampling.predict(
        model, seen.repeat(n, 0), None, None, np.arange(n, dtype=np.uint64)
    )
    theirs = np.array([model.predict(seen[0])[0] for _ in range(n)])
    spread = theirs.std(axis=0)
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 0.3 * spread).all()
    assert_allclose(ours.std(axis=0), spread, rtol=0.2)
    few, many = (evaluate(deep.Model(model, game), game, k, regret=False)["return"] for k in (2, 5))
    assert_allclose(many[:2], few, rtol=1e-5)


def test_the_library_is_told_true_returns_and_fresh_infos():
    model, env = (
        PPO("MlpPolicy", make_vec_env(JAMMING, 1), **SHORT),
        make_vec_env(JAMMING, 1, seed=0),
    )
    plain = evaluate_policy(model, env, 2)
    scaled = VecNormalize(make_vec_env(JAMMING, 1, seed=0), norm_obs=False)
    assert evaluate_policy(model, scaled, 2) == pytest.approx(plain)
    env, single = (
        make_vec_env("pursuit", 1, seed=0, max_cycles=1),
        gym.make("gtrl/Pursuit-v0", max_cycles=1),
    )
    env.reset()
    single.reset(seed=0)
    env.step(np.zeros((1, 3)))
    single.step([0, 0, 0])
    assert_equal(env.reset_infos[0], single.reset()[1])


def test_a_model_for_another_size_is_refused_by_name():
    learner = deep.Ppo("pursuit", n_slots=3, n_steps=2, batch_size=6)
    learner.learn(6)
    with pytest.raises(ValueError, match=r"trained with n_pursuers=3 \(here 4\)"):
        evaluate(learner, gtrl_envs.make_game("pursuit", n_pursuers=4))


class Penalised(BaseParallelWrapper):
    def step(self, actions):
        obs, rewards, *rest = self.env.step(actions)
        return obs, dict.fromkeys(rewards, -1.0), *rest


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.wrappers.TransformReward(gym.make("gtrl/Pursuit-v0"), lambda _: -1.0),
        lambda: Penalised(pettingzoo.make("parallel", "gtrl/Pursuit-v0", opponent="flee")),
        lambda: gym.wrappers.TransformReward(gym.make("CartPole-v1"), lambda _: -1.0),
    ],
)
def test_ppo_learns_from_a_wrappers_rewards(make):
    learner, heard = deep.Ppo(env := make(), n_slots=6, n_steps=4, batch_size=24), []
    learner.learn(
        24, callback=lambda *_: heard.append(learner.normalize.get_original_reward()) or True
    )
    assert_equal(heard, np.full((4, 6), -1))
    assert evaluate(learner, env, 1, max_steps=3)["return"] == -3


def test_ppo_gives_curves_and_resumes_from_its_file(tmp_path):
    learner = deep.Ppo(JAMMING, n_slots=4, n_steps=10, batch_size=40)
    curves = learner.learn(160, window=40, tensorboard=tmp_path / "log")
    assert curves.steps.tolist() == [40, 80, 120, 160]
    assert curves["reward"][0, :3].sum() * 10 == pytest.approx(curves.episodes[0]["return"].mean())
    assert len(list(tmp_path.glob("log/**/events*"))) == 2  # the game's, and the library's
    learner.save(tmp_path / "user.zip")
    resumed = deep.load(tmp_path / "user.zip", JAMMING)
    for each in (learner, resumed):
        each.learn(80)
    assert resumed.steps == 240
    assert_equal(*(each.model.policy.parameters_to_vector() for each in (learner, resumed)))


def test_a_checkpoint_finds_its_own_statistics(tmp_path):
    saver = CheckpointCallback(5, tmp_path, save_vecnormalize=True)
    PPO("MlpPolicy", VecNormalize(make_vec_env(MARKET, 2)), **SHORT).learn(32, saver)
    counts = [
        deep.load(tmp_path / f"rl_model_{n}_steps.zip", MARKET).normalize.obs_rms.count
        for n in (10, 30)
    ]
    assert counts[1] - counts[0] == pytest.approx(20)


@pytest.mark.parametrize("kind", [deep.Ppo, deep.Dqn])
def test_a_loaded_learner_trains_at_another_size_and_saves_again(kind, tmp_path):
    three, five = (gtrl_envs.make_game("pursuit", n_nearest=2, n_pursuers=n) for n in (3, 5))
    learner = kind(three, n_slots=12, batch_size=64)
    learner.learn(384)
    learner.save(tmp_path / "first.zip")
    deep.load(tmp_path / "first.zip", three).save(tmp_path / "second.zip")
    learner = deep.load(tmp_path / "second.zip", five)
    learner.learn(320, callback=CheckpointCallback(8, tmp_path))
    assert learner.steps == 384 + 320
    assert deep.load(tmp_path / "rl_model_80_steps.zip", five).role == "pursuer"
    with pytest.raises(ValueError, match="without tabular"):
        kind(gym.make("gtrl/AntiJamming-v0", tabular=True))
