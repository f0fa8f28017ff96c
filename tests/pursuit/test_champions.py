"""The champions."""

import hashlib

import numpy as np
import pytest

import gtrl_agents
import gtrl_envs
from gtrl_agents.learners.pursuit import champion
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.simulation import Simulation


def played(team, evader, episodes=100, **parameters):
    game = gtrl_envs.make_game("pursuit", **parameters)
    return gtrl_agents.evaluate(gtrl_agents.make(team, game), game, episodes, 5, opponent=evader)


def test_the_source_names_the_weights_and_they_are_small():
    files = {role: (champion.FOLDER / f"{role}.npy").read_bytes() for role in champion.DIGESTS}
    assert {
        r: hashlib.sha256(data).hexdigest()[:12] for r, data in files.items()
    } == champion.DIGESTS
    assert sum(map(len, files.values())) < 10**6


@pytest.mark.parametrize("settings", [{}, {"frame": "world"}])
def test_a_champion_sees_what_it_would_have_observed_in_the_league(settings):
    league = {"n_nearest": 2, "vary": {"evader_speed": (1.5, 2 * champion.LONGEST_STEP)}}
    trained_in = gtrl_envs.make_batch("pursuit", **league)
    game = gtrl_envs.make_game("pursuit", **settings)
    lineup = Lineup.of(game).played_by([gtrl_agents.make("champion", game)], None, "champion")
    simulation = Simulation(lineup)
    simulation.reset([3])
    for _ in range(30):
        simulation.step()
    trained_in.reset(seed=[3])
    there, here = trained_in.simulation.world, simulation.world
    there.position, there.velocity = here.position, here.velocity
    type(there).take_stock(there)
    type(there).forget_places(there)
    type(there).observe(there)
    simulation.step()
    for player, team in zip(simulation.players, (there.pursuer, there.evader), strict=True):
        np.testing.assert_allclose(player.seen[0], team.observation[0, -1], atol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"frame": "world", "continuous_actions": True},
        {"speed_levels": 1},
        {"n_pursuers": 9, "n_evaders": 3},
    ],
)
def test_both_champions_beat_the_best_scripted_policies(settings):
    usual = played("som", "gap", **settings)["steps"].mean()
    team = played("champion", "gap", **settings)
    assert team["captured"].mean() >= 0.98
    assert team["steps"].mean() < usual < played("som", "champion", **settings)["steps"].mean()
