"""Who plays where."""

import logging

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from commons import Commons, Prudent
from numpy.testing import assert_equal
from pettingzoo.utils import BaseParallelWrapper
from support import rollout

import gtrl_agents
import gtrl_envs
from gtrl_agents import deep
from gtrl_baselines import Reference
from gtrl_envs import Mixture, registry
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.loop import drive, serve

COMMONS = "example/Commons-v0"


def summary(lineup):
    return [(p.role, p.agents.tolist(), p.policy and p.policy.name) for p in lineup.places]


def fisher(level):
    return lambda obs: np.full(obs.shape[:2], level)


def test_each_agent_may_have_its_own_policy():
    opponent = {"pursuer_1": "som", "pursuer_2": "greedy", "evader": "flee"}
    for one_role in (True, False):
        assert summary(Lineup.of(gtrl_envs.make_game("pursuit"), None, opponent, one_role)) == [
            ("pursuer", [0], None),
            ("pursuer", [1], "som"),
            ("pursuer", [2], "greedy"),
            ("evader", [0], "flee"),
        ]


def test_an_agents_policy_comes_before_its_roles_and_the_rest_keep_theirs():
    lineup = Lineup.of(gtrl_envs.make_game("pursuit", n_pursuers=4), opponent="flee")
    agent = gtrl_agents.make("som", lineup.game)
    opponent = {"pursuer": "greedy", "pursuer_2": "game"}
    assert summary(lineup.played_by([agent], "pursuer_0", opponent)) == [
        ("pursuer", [0], "som"),
        ("pursuer", [2], "game"),
        ("pursuer", [1, 3], "greedy"),
        ("evader", [0], "flee"),
    ]


def test_agents_that_are_apart_see_their_own_rows():
    some, every = (
        pettingzoo.make("parallel", "gtrl/NetworkDilemma-v0", opponent=opponent)
        for opponent in ({"node_1": "always_defect", "node_7": fisher(0)}, None)
    )
    assert len(some.possible_agents) == 98
    some.reset(seed=0)
    every.reset(seed=0)
    for t in range(3):
        actions = {agent: (t + len(agent)) % 2 for agent in some.agents}
        expected = every.step(actions | {"node_1": 1, "node_7": 0})
        assert_equal(some.step(actions), [{a: part[a] for a in actions} for part in expected])


def test_every_policy_that_needs_no_training_can_be_named(env_id):
    game = gtrl_envs.make_game(env_id)
    for role in game.roles.values():
        control = next((other for other in game.roles if other != role.name), f"{role.name}_0")
        for name, kind in gtrl_agents.policies(game, role.name).items():
            if kind.budget and not getattr(kind.parameters(), "online", False):
                with pytest.raises(ValueError, match="is a learner"):
                    Lineup.of(game, control, name)
            else:
                assert Lineup.of(game, control, name).sole_opponents[role.name].kind is kind


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponent": "minimx"}, "did you mean 'minimax'"),
        ({"opponent": ["sweep", "swep"]}, "did you mean 'sweep'"),
        ({"opponent": ["sweep", "fixed"]}, "no single role"),
        ({"opponent": "fixed"}, "plays the user, which is controlled"),
        ({"opponent": {"user_0": "fixed"}}, "no agent of user_0 is left"),
        ({"opponent": {"jammer_1": "sweep"}}, "unknown role or agent 'jammer_1'"),
        ({"opponent": {"jammer_0": "sweep", "jammer": "comb"}}, "no agent of jammer is left"),
        ({"opponent": {"jammer": None}}, "None is no policy"),
        ({"opponent": []}, "one or more policies"),
    ],
)
def test_a_lineup_that_cannot_be_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make("gtrl/AntiJamming-v0", **options)


@pytest.mark.parametrize("weights", [[1], [0, 0], [1, -1], [1, float("nan")], ["1", "2"]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weights must be 2 numbers"):
        Mixture(["a", "b"], weights)


def test_a_mixture_is_drawn_for_each_world_and_episode():
    opponent = Mixture([fisher(0), [fisher(1), "prudent"], fisher(2)], weights=[2, 2, 0])
    batch = gtrl_envs.make_batch(COMMONS, 200, control="fisher_0", opponent=opponent, max_cycles=2)
    batch.reset(seed=0)
    played = []
    for _ in range(20):
        batch.step({"fisher": np.zeros((200, 1))})
        played.append(batch.simulation.world.fisher.action[:, 1:, 0].copy())
    idle = np.array(played) == 0
    assert_equal(idle[::2], idle[1::2])  # for a whole episode
    assert_equal(idle[..., 0], idle[..., 1])  # and all the role's agents
    assert idle.mean() == pytest.approx(0.5, abs=0.03)
    assert (idle[2::2] == idle[:-2:2]).mean() == pytest.approx(0.5, abs=0.04)
    assert (np.array(played) == 2).mean() == pytest.approx(0.25, abs=0.04)


def test_a_mixture_plays_alike_behind_a_wrapper_that_exposes_it():
    env, opponent = pettingzoo.make("parallel", COMMONS), ["random", fisher(2), "prudent"]
    plain, wrapped = (
        gtrl_agents.evaluate(fisher(1), each, 8, control="fisher_1", opponent=opponent)["return"]
        for each in (env, BaseParallelWrapper(env))
    )
    assert_equal(wrapped, plain)


def test_a_new_pairing_compiles_nothing(caplog):
    def play(user, jammer):
        gtrl_agents.evaluate(gtrl_agents.make(user, game), game, 1, opponent=jammer, regret=False)

    game = gtrl_envs.make_game("anti_jamming", max_cycles=3)
    play("fixed", "sweep")
    play("sarsa", "comb")
    before = len(drive._compiled), len(serve._compiled)
    game = gtrl_envs.make_game(game, channels=7)
    with caplog.at_level(logging.INFO, "gtrl_envs.compiler"):
        play("fixed", "comb")
        play("sarsa", ["sweep", "comb"])
    assert (len(drive._compiled), len(serve._compiled)) == before
    assert not caplog.records


def test_an_outside_game_registers_policies_and_a_reference(monkeypatch):
    def reference(trial):
        return Reference({"regret": trial.replay("careful")["return"] - trial.episodes["return"]})

    extras = {"policies": {"fisher": {"careful": Prudent}}, "reference": reference}
    monkeypatch.setattr(registry, "_registered", {})
    with pytest.warns(UserWarning, match="Overriding"):
        gtrl_envs.register("commons", COMMONS, Commons, **extras)
    result = gtrl_agents.evaluate(gtrl_agents.make("careful", COMMONS), COMMONS, 3)
    assert_equal(result["regret"], 0)
    assert gtrl_agents.evaluate(fisher(0), COMMONS, 3)["regret"].min() > 0
    named, scripted = (
        pettingzoo.make("parallel", COMMONS, control="fisher_0", opponent=name)
        for name in ("careful", "prudent")
    )
    assert_equal(*([env.reset(seed=0), rollout(env, 0, 5)] for env in (named, scripted)))


def test_ppo_trains_against_its_environments_opponent():
    learner = deep.Ppo(gym.make("gtrl/AntiJamming-v0", opponent="comb"), n_slots=4, batch_size=64)
    learner.learn(1)
    assert (
        learner.model.get_env().unwrapped.simulation.lineup.sole_opponents["jammer"].name == "comb"
    )


def test_a_python_policy_takes_its_own_role_or_the_one_that_is_left():
    class Beam:
        role = "jammer"

        def act(self, obs):
            return 0

    lineup = Lineup.of(gtrl_envs.make_game("anti_jamming"))
    user = gtrl_agents.make("sarsa", lineup.game)
    for players in ([gtrl_agents.PerAgent(Beam())], [fisher(0), user]):
        assert lineup.played_by(players).controlled[0].role == "jammer"
    assert lineup.played_by([Beam(), fisher(0)], "user").controlled[1].role == "jammer"
