"""Each stated limit of size, tried under a cap on memory and time."""

import subprocess
import sys

import pytest

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
import gymnasium, gtrl_agents, gtrl_envs

def play(game, **parameters):
    env = gymnasium.make(gtrl_envs.games()[game], **parameters)
    env.reset(seed=0)
    env.step(env.action_space.sample())
"""


def capped(code):
    command = [sys.executable, "-c", CAPPED + code]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


@pytest.mark.parametrize(
    "code",
    [
        "play('pursuit', n_pursuers=64, n_evaders=16, obstacles=400, arena_size=4000)",
        "play('network_dilemma', n_nodes=5_000_000, network='ba')",
        "play('slice_handover', n_users=1_000_000, n_stations=100_000)",
        "play('crowdsensing', n_users=1_000_000)",
        "play('anti_jamming', channels=1024, observation='spectrum', history=1024)",
    ],
)
def test_the_largest_sizes_work(code):
    result = capped(code)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "code",
    [
        "play('pursuit', obstacles=1000)",
        "play('network_dilemma', n_nodes=5_000_000, mean_degree=4000, network='er')",
        "play('slice_handover', n_users=1_000_000, n_slices=64)",
        "play('crowdsensing', n_users=10**9)",
        "play('anti_jamming', channels=10**6)",
        "gtrl_envs.make_batch('network_dilemma', 100_000, n_nodes=10**6)",
        "gtrl_agents.make('sarsa', 'network_dilemma', runs=10**7)",
        "gtrl_agents.make('optimal', gtrl_envs.make_game('slice_handover', preset='large'))",
    ],
)
def test_larger_ones_are_refused_before_allocating(code):
    assert capped(code).stderr.splitlines()[-1].startswith("ValueError")
