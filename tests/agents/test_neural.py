import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from numpy.testing import assert_allclose, assert_equal
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import gtrl_envs
from gtrl_agents import evaluate, load, make, save, train
from gtrl_agents.learners.neural import ppo
from gtrl_agents.learners.neural.network import Inputs
from gtrl_agents.learners.neural.rollout import Rollout, estimate_advantages
from gtrl_envs.core.compiler import kernel
from gtrl_envs.core.config import Config, max_cycles
from gtrl_envs.core.game import Game, Role, World
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation
from gtrl_experiments.report import PAPERS

JAMMING = gtrl_envs.make_game("anti_jamming", max_cycles=50)
SMALL = {"rollout": 256, "minibatch": 128, "width": 16}


def test_advantages_across_a_truncation_and_a_termination():
    rollout = Rollout(1, 1, 5, inputs=0, critic_inputs=0, actions=0, masks=0, memory=0)
    rollout.rewards, rollout.values = [1, 2, 3, 4, 5], [10, 20, 30, 40, 50]
    # Move 1 is truncated in a state worth 8, and move 3 terminates. The rollout then ends at 6.
    rollout.next_values, rollout.ends = [20, 8, 40, 0, 6], [False, True, False, True, False]
    estimate_advantages(rollout, 0.5, 0.5)
    assert_allclose(rollout.advantages.ravel(), [1 - 14 / 4, -14, -7 - 36 / 4, -36, -42])


def recorded(name, game, control=None, **parameters):
    """A player whose rollout is full, with weights that make every input count."""
    agent = make(name, game, control=control, **parameters)
    for network in ("actor", "critic"):
        weights = agent.tables[network][0, 0]
        weights[:] = np.random.default_rng(0).normal(0, 0.2, weights.shape)
    simulation = Simulation(Lineup.of(game).played_by([agent]), 2, training=True)
    simulation.seed([0, 1])
    simulation.run(simulation.players[0].rollout.horizon)
    return simulation.players[0]


def test_a_time_limit_is_bootstrapped_and_a_termination_is_not():
    cut = recorded("ippo", gtrl_envs.make_game("commons", max_cycles=2), rollout=36).rollout
    assert cut.ends[:, 1::2].all()
    assert (cut.next_values[:, :, 1::2] != 0).all()
    assert_equal(cut.next_values[:, :, ::2], cut.values[:, :, 1::2])
    ended = recorded("ippo", gtrl_envs.make_game("commons", growth=0.01), rollout=120).rollout
    assert ended.ends.any()
    assert_equal(ended.next_values[:, 0] == 0, ended.ends)


@pytest.mark.parametrize(
    ("game", "control", "parameters"),
    [
        ("crowdsensing", "server", {}),
        ("crowdsensing", "user", {"sample_fraction": 0.5, "n_users": 4}),
        ("anti_jamming", "jammer", {"n_beams": 3}),
    ],
    ids=["continuous", "masked", "multi-discrete"],
)
@pytest.mark.parametrize("recurrent", [False, True])
def test_pytorch_agrees_with_the_compiled_networks(game, control, parameters, recurrent):
    game = gtrl_envs.make_game(game, max_cycles=3, **parameters)
    player = recorded("mappo", game, control, rollout=64, recurrent=recurrent, agent_index=True)
    design, rollout = player.design, player.rollout
    ends = np.broadcast_to(rollout.ends[:, None], rollout.values.shape).copy()

    def rows(array, axes=2):
        return torch.from_numpy(array).flatten(0, axes - 1)

    actor, critic = (
        ppo.Trainable(getattr(design, k), getattr(player.memory[0], k)) for k in ("actor", "critic")
    )
    with torch.no_grad():
        outputs = actor(rows(rollout.inputs), rows(rollout.memories)[:, 0], rows(ends))
        values = critic(rows(rollout.critic_inputs), rows(rollout.memories)[:, 1], rows(ends))[:, 0]
        moves = rows(rollout.actions, 3), rows(rollout.masks, 3)
        chances, _ = ppo.judge(
            design.actions, outputs[:, : design.actions.n_outputs], actor.tensors[-1], *moves
        )
    assert_allclose(chances, rollout.log_chances.ravel(), atol=1e-4)
    assert_allclose(values, rollout.values.ravel(), atol=1e-4)
    if rollout.masks.size:
        assert np.take_along_axis(rollout.masks, rollout.actions.astype(int), -1).all()


def test_it_reaches_98_percent_of_the_optimum_on_jamming():
    agent = make("ippo", "anti_jamming")
    train(agent, "anti_jamming", 300_000)
    result = evaluate(agent, "anti_jamming", 10)
    assert result["return"].mean() > 0.98 * (result["return"] + result["regret"]).mean()


@pytest.mark.parametrize("name", PAPERS)
def test_it_beats_random_play_in_every_game(name):
    game = gtrl_envs.make_game(name, **{"pursuit": {"continuous_actions": True}}.get(name, {}))
    agent = make("ippo", game, control=game.control)
    train(agent, game, 400_000 if name == "pursuit" else 100_000)
    learned, chance = (
        evaluate(each, game, 20, regret=False).summary["return"]
        for each in (agent, make("random", game, control=game.control))
    )
    assert learned.low > chance.high


class Cue(World):
    """A coin is shown in the first round, and must be named in the fourth."""

    def __init__(self, game, n_worlds):
        super().__init__(game, n_worlds)
        self.guesser, self.coin = self.team("guesser"), self.each(dtype=int)

    @kernel
    def reset(self):
        self.coin = self.nature.below(2)

    @kernel
    def step(self):
        self.terminated = self.t == 3
        self.guesser.reward[0] = self.terminated and self.guesser.choice(0) == self.coin

    @kernel
    def observe(self):
        self.guesser.observation[0, 0] = self.coin if self.t == 0 else 2

    @kernel
    def write_state(self):
        self.state[0] = self.coin


class Recall(Game):
    name, control = "recall", "guesser"

    class Config(Config):
        max_cycles: int = max_cycles(4)

    def make_roles(self):
        seen, played = spaces.Discrete(3), spaces.Discrete(2)
        return [Role(name="guesser", count=1, observation_space=seen, action_space=played)]

    def make_state_space(self):
        return spaces.Discrete(2)

    def make_world(self, n_worlds):
        return Cue(self, n_worlds)

    def make_renderer(self):
        raise NotImplementedError


@pytest.mark.parametrize(("recurrent", "low", "high"), [(False, 0.4, 0.6), (True, 0.97, 1)])
def test_only_memory_recalls_a_cue(recurrent, low, high):
    game = gtrl_envs.make_game(Recall)
    agent = make("ippo", game, recurrent=recurrent, **SMALL)
    train(agent, game, 30_000)
    assert low <= evaluate(agent, game, 400)["return"].mean() <= high


@pytest.mark.parametrize("name", ["ippo", "mappo"])
def test_one_seed_gives_one_result_across_a_save(name, tmp_path):
    whole, split, other = (make(name, JAMMING, seed, recurrent=True, **SMALL) for seed in (0, 0, 1))
    for agent in (whole, other):
        train(agent, JAMMING, 3000, opponent=["sweep", "q_learning"], threads=2)
    train(split, JAMMING, 1111, opponent=["sweep", "q_learning"])
    save(split, tmp_path / "agent")
    train(split := load(tmp_path / "agent"), JAMMING, 1889, opponent=["sweep", "q_learning"])
    assert_equal(split.tables, whole.tables)
    assert split.steps == 3000
    assert not np.array_equal(other.tables["actor"], whole.tables["actor"])


def test_a_leader_and_its_followers_learn_together():
    game = gtrl_envs.make_game("crowdsensing", preset="small", max_cycles=7)
    pair = [make("mappo", game, control=role, n_worlds=16, **SMALL) for role in game.roles]
    curves = train(pair, game, episodes=160)
    assert len(curves.episodes[0]["return"]) >= 160
    assert [agent.tables["updates"][0, 0] for agent in pair] == [4, 26]


def test_it_learns_behind_a_wrapper_and_against_python():
    env = gym.make("gtrl/AntiJamming-v0", opponent=lambda obs: obs[..., 0] * 0)
    env = gym.wrappers.TransformReward(env, lambda reward: -reward)
    agent = make("ippo", env, rollout=64, width=16)
    rewards = train(agent, env, 2000, window=500)["reward"][0]
    assert rewards[0] < rewards[-1] < 0


def test_it_samples_unless_told_not_to():
    env = gym.make("gtrl/AntiJamming-v0")
    obs = env.reset(seed=0)[0]
    sampled, greedy = (make("ippo", env, deterministic=flag) for flag in (False, True))
    assert len({int(sampled.act(obs)) for _ in range(200)}) == 12
    assert len({int(greedy.act(obs)) for _ in range(200)}) == 1


def test_a_saved_one_plays_without_pytorch(tmp_path):
    agent = make("mappo", JAMMING, **SMALL)
    train(agent, JAMMING, 2048, tensorboard=tmp_path)
    save(agent, tmp_path / "agent.npz")
    code = """
import sys; sys.modules["torch"] = None
import gtrl_agents, gtrl_envs
game = gtrl_envs.make_game("anti_jamming", max_cycles=50)
agent = gtrl_agents.load("agent.npz")
print(gtrl_agents.evaluate(agent, game, 2, regret=False)["return"].sum())
gtrl_agents.train(agent, game)
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert float(done.stdout) == evaluate(agent, JAMMING, 2, regret=False)["return"].sum()
    assert "pip install '.[torch]'" in done.stderr
    log = EventAccumulator(str(tmp_path), {"tensors": 0}).Reload()
    assert {"round/reward", "round/jammed", "episode/return"} <= set(log.Tags()["tensors"])
    assert log.Tensors("round/reward")[-1].step == 2048


@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper])
def test_calls_shorter_than_a_rollout_add_up(wrap, tmp_path):
    env = wrap(gym.make("gtrl/AntiJamming-v0", max_cycles=50))
    agent = make("ippo", env, **SMALL)
    for call in range(9):
        env.unwrapped.configure(hop_cost=call / 100)
        train(agent, env, 64)
        save(agent, tmp_path / "agent")
        agent = load(tmp_path / "agent")
    assert agent.tables["updates"][0, 0] == 2


def test_a_memory_gets_rollouts_long_enough_to_train_it():
    market = gtrl_envs.make_game("crowdsensing")
    pair = [make("ippo", market, control=role, recurrent=True) for role in ("server", "user")]
    alone = make("ippo", JAMMING, recurrent=True)
    train(pair, market, 10)
    train(alone, gtrl_envs.make_batch(JAMMING, 4096), 10)
    for agent in (pair[1], alone):
        assert agent.checkpoint.arrays["player0.rollout.ends"].shape[1] >= 16
    with pytest.raises(ValueError, match="cannot train a memory"):
        train(make("ippo", JAMMING, recurrent=True, n_worlds=4096), JAMMING, 10)


def test_worlds_that_cannot_be_had_are_refused():
    env = gym.Wrapper(gym.make("gtrl/AntiJamming-v0"))
    with pytest.raises(ValueError, match="n_worlds=64 has no effect here: behind a wrapper"):
        train(make("ippo", env, n_worlds=64), env, 10)


def test_an_unbounded_number_goes_in_as_it_is():
    inputs = Inputs(spaces.Box(np.float32([0, -np.inf]), np.float32([4, np.inf])))
    assert (inputs.middle.tolist(), inputs.scale.tolist()) == ([2, 0], [0.5, 1])
