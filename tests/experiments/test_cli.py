import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import gtrl_agents
from gtrl_experiments.cli import main
from gtrl_experiments.report import PAPERS

GTRL = [sys.executable, "-m", "gtrl_experiments"]
JAMMING = "anti_jamming --set max_cycles=200"


@pytest.fixture
def gtrl(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return err if status else out

    return run


def test_list(gtrl):
    assert all(name in gtrl("list") for name in PAPERS)
    assert all(
        word in gtrl("list gtrl/Pursuit-v0") for word in ("n_pursuers = 3", "game_q", "hard")
    )


@pytest.mark.parametrize("game", PAPERS)
def test_watch_records_when_there_is_no_display(gtrl, game):
    Path(f"{game}.gif").write_text("someone's own file")
    assert f"{game}-2.gif" in gtrl(f"watch {game} --steps 5")
    assert Image.open(f"{game}-2.gif").n_frames == 6


def test_watch_a_learner_learn(gtrl):
    gtrl(f"watch {JAMMING} --policy sarsa_lambda --learn --steps 3 --record learn.gif")
    assert Image.open("learn.gif").n_frames == 4


def test_train_resume_and_evaluate(gtrl):
    gtrl(f"train {JAMMING} --policy sarsa_lambda --with gamma=0.5 --steps 1e4 --out a.npz")
    gtrl(f"train {JAMMING} --policy a.npz --steps 10000 --out a.npz")
    assert "--set max_cycles=200" in gtrl("train anti_jamming --policy a.npz --out a.npz", status=1)
    agent = gtrl_agents.load("a.npz")
    assert (agent.steps, agent.params.gamma) == (20_000, 0.5)
    Path("mine.py").write_text("def stay(obs):\n    print('hello')\n    return obs[..., 0] * 0\n")
    assert "not replaced" in gtrl(f"train {JAMMING} --policy sarsa --out mine.py", status=1)
    out = gtrl(f"evaluate {JAMMING} --policy a.npz --policy mine:stay --episodes 5 --json")
    scores = json.loads(out)["policies"]
    assert scores["a.npz"]["regret"].keys() == {"mean", "low", "high"}
    assert scores["a.npz"]["return"]["low"] > scores["mine:stay"]["return"]["high"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("wacth pursuit", "did you mean 'watch'"),
        ("list persuit", "did you mean 'pursuit'"),
        ("evaluate pursuit --policy gredy", "did you mean 'greedy'"),
        ("evaluate pursuit --policy gap", "set control to evader"),
        ("evaluate pursuit --policy gone.npz", "there is no file gone.npz"),
        ("evaluate pursuit --policy som --set n_pursuer=2", "did you mean 'n_pursuers'"),
        ("evaluate pursuit --policy som --set n_pursuers=0", "n_pursuers must be"),
        ("evaluate anti_jamming --policy sarsa --with gama=1", "did you mean 'gamma'"),
        ("train pursuit --policy greedy --out a", "not a learner"),
        ("watch pursuit --record a.mp4", "must end in .gif"),
        ("play crowdsensing", "only pursuit"),
        ("play pursuit", "needs a display"),
    ],
)
def test_a_mistake_gets_one_line(gtrl, line, message):
    (error,) = gtrl(line, status=1).splitlines()
    assert message in error


def test_without_the_extra_it_says_what_to_install(gtrl, monkeypatch):
    monkeypatch.delitem(sys.modules, "gtrl_envs.sb3", raising=False)
    monkeypatch.setitem(sys.modules, "stable_baselines3.common.vec_env", None)
    assert "pip install '.[sb3]'" in gtrl("train pursuit --policy ppo --out a.zip", status=1)


def test_the_hash_seed_changes_nothing():
    command = [*GTRL, *f"evaluate {JAMMING} --policy sarsa_lambda --episodes 3 --json".split()]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    )
    assert first == second


def test_ctrl_c_keeps_what_was_learned(tmp_path):
    line = f"train {JAMMING} --policy sarsa_lambda --steps 1e12 --out a.npz"
    with subprocess.Popen([*GTRL, *line.split()], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        shown = b""
        while b"M/" not in shown and process.poll() is None:  # the bar has passed a million steps
            shown += process.stderr.read1()
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert gtrl_agents.load(tmp_path / "a.npz").steps >= 10**6
