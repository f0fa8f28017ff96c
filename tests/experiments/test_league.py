"""`gtrl league`."""

import json
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import gtrl_envs
from gtrl_agents import crossplay, load, make
from gtrl_experiments.cli import main
from gtrl_experiments.commands import league as command
from gtrl_experiments.runner import kept_open

JAMMING = "anti_jamming --set sensing_error=0 --set primary_prob=0 --set max_cycles=200"


@contextmanager
def threads():
    with ThreadPoolExecutor(1) as pool:
        yield pool, 1


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Runs stay in this process, which has PyTorch loaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command, "workers", lambda *_: threads)


def league(words, out="out"):
    return main(["league", "--out", out, "--episodes", "4", "--steps", "20000", *words.split()])


def stamps():
    return {path.name: path.stat().st_mtime_ns for path in Path("out/runs").iterdir()}


def test_the_table_is_the_members_cross_play_and_the_gains_follow_from_it():
    assert league(f"{JAMMING} --rounds 2") == 0
    data = json.loads(Path("out/league.json").read_text())
    game = gtrl_envs.make_game("anti_jamming", sensing_error=0, primary_prob=0, max_cycles=200)
    sides = [
        {
            name: load(f"out/members/{name}.npz") if "-" in name else make(name, game, control=who)
            for name in side
        }
        for who, side in zip(data["sides"], data["equilibrium"].values(), strict=True)
    ]
    assert [list(side) for side in sides] == [
        ["fixed", "user-1", "user-2"],
        ["reactive", "jammer-1", "jammer-2"],
    ]
    assert [member.steps for member in list(sides[0].values())[1:]] == [20_000, 40_000]
    table = crossplay(*sides, game, episodes=4).means()
    np.testing.assert_allclose(data["return"], table)
    gains = max(table[1, 0] - table[0, 0], 0) + max(table[0, 0] - table[0, 1], 0)
    assert data["exploitability"][0] == pytest.approx(gains)
    assert gains > 0.3 * 200
    assert Path("out/league.png").stat().st_size > 10_000


def test_a_league_goes_on_from_the_runs_that_are_stored():
    assert league(f"{JAMMING} --rounds 2", "whole") == league(f"{JAMMING} --rounds 1") == 0
    before = stamps()
    assert league(f"{JAMMING} --rounds 2") == 0
    assert before.items() < stamps().items()
    assert Path("out/league.json").read_bytes() == Path("whole/league.json").read_bytes()


def test_an_anchor_keeps_the_founders_in_training():
    assert league(f"{JAMMING} --rounds 1 --opponent comb@3 --opponent sweep --anchor 1") == 0
    runs = [json.loads(path.read_text())["run"] for path in Path("out/runs").glob("*.json")]
    (response,) = [run for run in runs if run["keep"] and run["control"] == "user"]
    assert {each["name"]: each["weight"] for each in response["opponent"]} == {
        "comb": 0.75,
        "sweep": 0.25,
    }


def test_where_there_is_one_role_one_agent_meets_the_rest():
    assert league("network_dilemma --set n_nodes=9 --set max_cycles=20 --rounds 2") == 0
    data = json.loads(Path("out/league.json").read_text())
    assert data["sides"] == ["node_0", "node"]
    assert np.shape(data["return"]) == (3, 3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--rounds 20", "rounds must be a whole number from 1 to 19"),
        ("--policy sarsa", "sarsa is a learner"),
        ("--policy fixed --policy fixed", "named twice"),
        ("--opponent sweep@2", "no effect unless --anchor"),
        ("--anchor 2", "anchor must be"),
        ("--with gama=0.5", "did you mean 'gamma'"),
    ],
)
def test_a_mistake_is_named_before_any_work(words, message, capsys):
    assert league(f"{JAMMING} {words}") == 1
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_workers_that_are_kept_open_start_anew_only_after_a_failure():
    with kept_open(threads) as on:
        with on() as first:
            pass
        with pytest.raises(BrokenExecutor), on() as second:
            raise BrokenExecutor
        with on() as third:
            assert third[0].submit(int, "3").result() == 3
    assert first is second is not third


def test_a_league_that_was_moved_has_nothing_to_run_and_keeps_its_members(capsys):
    assert league(f"{JAMMING} --rounds 2", "first") == 0
    Path("first").rename("out")
    before = stamps()
    assert league(f"{JAMMING} --rounds 2") == 0
    assert stamps() == before
    assert league(f"{JAMMING} --rounds 1 --policy out/members/user-2.npz") == 1
    assert "would replace" in capsys.readouterr().err
