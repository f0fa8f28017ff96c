"""A recorded trajectory guards each game's rules. Run this file to record a new version's.

Floats may differ by 1e-6, as between maths libraries. Endings, and so captures, may not.
"""

from pathlib import Path

import numpy as np
import pytest
from support import draw

import gtrl_agents
import gtrl_envs
from gtrl_experiments.report import PAPERS

WORLDS, STEPS = 4, 120


def path_of(name):
    return Path(__file__).parent / "data" / f"{name}_v{gtrl_envs.make_game(name).version}.npz"


def draw_actions(name):
    batch, rng = gtrl_envs.make_batch(name, WORLDS, max_cycles=100), np.random.default_rng(0)
    actions = {
        r: draw(batch.action_space(r), rng, STEPS, WORLDS, batch.n_agents(r)) for r in batch.roles
    }
    if name == "pursuit":  # a real chase, so that there are contacts and captures
        team, obs = gtrl_agents.make("som", batch), batch.reset(seed=0)[0]
        for t in range(STEPS):
            actions["pursuer"][t] = team.act(obs["pursuer"])
            obs = batch.step({role: actions[role][t] for role in batch.roles})[0]
    return actions


def play(name, actions):
    batch = gtrl_envs.make_batch(name, WORLDS, max_cycles=100)
    batch.reset(seed=0)
    steps = [batch.step({role: actions[role][t] for role in batch.roles}) for t in range(STEPS)]
    record = {"terminated": [s[2] for s in steps], "truncated": [s[3] for s in steps]}
    for role in batch.roles:
        record[f"{role}_observations"] = [s[0][role] for s in steps[::7]]
        record[f"{role}_rewards"] = [s[1][role].sum(axis=1) for s in steps]
    return {key: np.array(rows) for key, rows in record.items()}


@pytest.mark.parametrize("name", PAPERS)
def test_the_rules_are_unchanged(name):
    with np.load(path_of(name)) as recorded:
        assert recorded["terminated"].any() == (name == "pursuit")
        for key, values in play(name, recorded).items():
            np.testing.assert_allclose(
                values * 1.0, recorded[key], rtol=1e-6, atol=1e-6, err_msg=key
            )


if __name__ == "__main__":
    for game in PAPERS:
        if not path_of(game).exists():
            moves = draw_actions(game)
            np.savez_compressed(path_of(game), **moves, **play(game, moves))
