import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_equal

import gtrl_envs
from gtrl_agents import evaluate, load, make, save, train

GAME = "commons"


@pytest.fixture
def path(tmp_path):
    agent = make("sarsa_lambda", GAME, table="sparse", epsilon=("linear", 1, 0, 900))
    train(agent, GAME, 333)
    save(agent, tmp_path / "agent")
    return tmp_path / "agent"


def test_a_loaded_agent_resumes_exactly(path):
    resumed = load(path)
    straight = make("sarsa_lambda", GAME, **resumed.params.values())
    train(resumed, GAME, 667)
    train(straight, GAME, 1000)
    assert_equal(resumed.tables, straight.tables)
    assert resumed.steps == 1000


def test_the_file_holds_no_pickle(path):
    with np.load(path, allow_pickle=False) as archive:
        assert all(array.dtype != object for array in archive.values())


def test_a_failed_save_keeps_the_old_file(path, monkeypatch):
    def fail(file, **_):
        file.write(b"half")
        raise OSError("disk full")

    before, agent = path.read_bytes(), load(path)
    monkeypatch.setattr(np, "savez_compressed", fail)
    with pytest.raises(OSError, match="disk full"):
        save(agent, path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[: len(b) // 2],
        lambda b: b"",
        lambda b: b"text",
        lambda b: b[:300] + bytes(99) + b[399:],
    ],
)
def test_a_damaged_file_is_refused_by_name(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match="agent is not a saved agent"):
        load(path)


def rewrite(path, **changes):
    with np.load(path) as archive:
        contents = dict(archive)
    contents["header"] = json.dumps(json.loads(str(contents["header"])) | changes)
    with path.open("wb") as file:
        np.savez(file, **contents)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "format version 2, newer"),
        ({"format": "other"}, "not a saved agent"),
        ({"game_version": 7}, "version 7"),
    ],
)
def test_a_strange_file_is_refused(path, changes, message):
    rewrite(path, **changes)
    with pytest.raises(ValueError, match=message):
        load(path, GAME)


def test_another_game_or_shape_is_refused(path):
    with pytest.raises(ValueError, match="for commons, not for pursuit"):
        load(path, "pursuit")
    with pytest.raises(ValueError, match="tables for 3 agents, but this game has 5"):
        load(path, gtrl_envs.make_game(GAME, n_fishers=5))
    with pytest.raises(ValueError, match="cannot play"):
        evaluate(load(path), "slice_handover")


def test_a_file_of_version_1_still_opens():
    agent = load(Path(__file__).parents[1] / "data" / "agent_v1.npz", "anti_jamming")
    assert (agent.name, agent.steps) == ("sarsa_lambda", 5000)
    assert evaluate(agent, "anti_jamming", 2, regret=False)["return"].min() > 4000
    train(agent, "anti_jamming", 10)
    assert agent.steps == 5010


@pytest.mark.parametrize(
    ("game", "name", "opponent", "parameters"),
    [
        ("pursuit", "shared_q", "flee", {}),
        ("pursuit", "q_learning", None, {}),
        ("network_dilemma", "sarsa", None, {"n_nodes": 16}),
        ("slice_handover", "q_learning", None, {"preset": "small"}),
        ("crowdsensing", "q_learning", None, {"preset": "small"}),
        ("anti_jamming", "sarsa_lambda", "q_learning", {}),
    ],
)
def test_files_of_version_1_resume_their_episodes(game, name, opponent, parameters):
    """Release 0.1.0 saved each after 130 rounds, and earned `resumed.npz` in the next 200."""
    folder, env = Path(__file__).parents[1] / "data" / "v1", gtrl_envs.make_game(game, **parameters)
    curves = train(load(folder / f"{game}-{name}.npz"), env, 200, opponent=opponent, window=10)
    with np.load(folder / "resumed.npz") as resumed:
        np.testing.assert_allclose(curves["reward"], resumed[f"{game}-{name}"], rtol=1e-6)


def test_an_agent_that_trained_while_parameters_varied_resumes(tmp_path):
    """Those that might have varied, but are None, are held as NaN."""
    game = gtrl_envs.make_game("pursuit", vary={"evader_speed": (1, 2)})
    once, twice = (make("shared_q", game) for _ in range(2))
    train(once, game, 600)
    train(twice, game, 300)
    save(twice, tmp_path / "agent.npz")
    train(twice := load(tmp_path / "agent.npz"), game, 300)
    assert_equal(twice.tables, once.tables)
