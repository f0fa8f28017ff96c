import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import gtrl_agents
import gtrl_envs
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
        ("watch pursuit --record a.avi", "ends in .gif or .mp4"),
        ("evaluate anti_jamming --policy sarsa --with trace_decay=0.5", "unless n_steps"),
        ("evaluate pursuit --policy som --opponent evader_1=flee", "unknown role or agent"),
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


def test_the_seed_reaches_pytorch_in_a_module_that_imports_it(gtrl):
    Path("torched.py").write_text(
        "import random, torch\nlow = random.randrange(9)\n"
        "act = lambda obs: torch.randint(low, low + 4, (1, 1))"
    )
    line = f"evaluate {JAMMING} --policy torched:act --opponent torched:act --episodes 2 --json"
    assert subprocess.check_output([*GTRL, *line.split()], text=True) == gtrl(line)


@pytest.mark.parametrize(("how", "finished"), [(signal.SIGINT, False), (signal.SIGTERM, True)])
def test_an_interruption_keeps_what_was_learned_and_what_was_there(gtrl, how, finished):
    line = f"train {JAMMING} --policy sarsa_lambda --out a.npz --steps"
    if finished:
        gtrl(f"{line} 7")
    command = [*GTRL, *line.split(), "1e12", "--tensorboard", "log"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(
            p.stat().st_size > 100 for p in Path().glob("log/*")
        ):
            time.sleep(0.05)
        process.send_signal(how)
        logged = process.stderr.read()
    assert b"Traceback" not in logged
    assert b"\r" not in logged  # no progress bar, as this is no terminal
    assert process.returncode == 130
    assert gtrl_agents.load("a-interrupted.npz" if finished else "a.npz").steps >= 10**5
    assert not finished or gtrl_agents.load("a.npz").steps == 7


def test_only_a_saved_policy_is_replaced(gtrl):
    np.savez("data.npz", x=[1])
    assert "not replaced" in gtrl(f"train {JAMMING} --policy sarsa --out data.npz", status=1)


def test_resuming_names_each_option_that_was_left_out(gtrl):
    options = "--set hop_cost=0.5 --opponent sweep@3 --opponent comb"
    gtrl(f"train {JAMMING} {options} --policy sarsa --steps 99 --out a.npz")
    error = gtrl(f"train {JAMMING} --policy a.npz --out a.npz", status=1)
    assert "--set hop_cost=0.5 --opponent sweep --opponent comb" in error
    assert "--opponent" in gtrl(
        f"train {JAMMING} --set hop_cost=0 --policy a.npz --out b", status=1
    )
    gtrl(f"train {JAMMING} {options} --policy a.npz --steps 1 --out a.npz")


def test_opponents_by_agent_and_in_a_mixture(gtrl):
    line = "evaluate pursuit --policy som --episodes 6 --json --set max_cycles=30 --opponent"
    printed = gtrl(f"{line} pursuer_1=greedy --opponent flee@2 --opponent still")
    game = gtrl_envs.make_game("pursuit", max_cycles=30)
    opponent = {"pursuer_1": "greedy", "evader": gtrl_envs.Mixture(["flee", "still"], [2, 1])}
    result = gtrl_agents.evaluate(gtrl_agents.make("som", game), game, 6, opponent=opponent)
    assert json.loads(printed)["policies"]["som"]["return"]["mean"] == result["return"].mean()


def test_any_gymnasium_id_trains_and_is_scored(gtrl):
    gtrl("train CliffWalking-v1 --policy q_learning --with alpha=0.5 --steps 8000 --out a.npz")
    printed = gtrl("evaluate CliffWalking-v1 --policy a.npz --episodes 2 --json")
    assert json.loads(printed)["policies"]["a.npz"]["return"]["mean"] == -13


def test_a_neural_agent_trains_resumes_and_plays_greedily_on_request(gtrl):
    for policy in ("ippo", "a.npz"):
        gtrl(f"train {JAMMING} --policy {policy} --steps 5000 --out a.npz")
    assert gtrl_agents.load("a.npz").steps == 10_000
    line = f"evaluate {JAMMING} --policy a.npz --episodes 3"
    assert gtrl(line) == gtrl(line) != gtrl(f"{line} --with deterministic=true")


def test_a_video_has_every_round(gtrl):
    gtrl(f"watch {JAMMING} --policy random --steps 12 --record a.mp4")
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == 12 + 18  # it lingers on the last


def test_a_pipe_that_knows_no_greek():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert b"gamma" in subprocess.check_output([*GTRL, "list", "anti_jamming"], env=environment)


def test_it_says_what_it_compiles(tmp_path):
    Path(tmp_path, "mine.py").write_text(
        (Path(__file__).parents[2] / "examples/commons.py").read_text()
    )
    command = [*GTRL, "evaluate", "mine:commons", "--policy", "prudent", "--episodes", "2"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert said.splitlines() == ["gtrl: compiling commons", "gtrl: compiling prudent for commons"]


def test_crossplay(gtrl):
    line = (
        f"crossplay {JAMMING} --policy fixed --policy minimax --opponent reactive --opponent comb"
    )
    data = json.loads(gtrl(f"{line} --episodes 5 --json --out table"))
    cell = data["cells"]["fixed"]["comb"]
    assert cell["return"]["mean"] == pytest.approx(-cell["opponent_return"]["mean"])
    assert data["equilibrium"]["policies"]["minimax"] > 0.5
    assert json.loads(Path("table/crossplay.json").read_text()) == data
    assert Image.open("table/crossplay.png").width > 500
    assert "weight in sweep@2 has no effect" in gtrl(f"{line} --opponent sweep@2", 1)


def test_exploit_saves_an_attacker_that_plays_the_same(gtrl):
    game = f"{JAMMING} --set sensing_error=0 --policy optimal --with against=reactive --json"
    data = json.loads(gtrl(f"exploit {game} --out jammer.npz"))
    assert data["exact"] and data["exploited"]["return"]["high"] < data["usual"]["return"]["low"]
    again = json.loads(gtrl(f"evaluate {game} --opponent jammer.npz"))
    assert again["policies"]["optimal"]["return"] == data["exploited"]["return"]
    assert "not replaced" in gtrl(f"exploit {JAMMING} --policy jammer.npz --out jammer.npz", 1)


def test_only_a_learner_can_be_watched_as_it_learns(gtrl):
    assert "--learn needs" in gtrl(f"watch {JAMMING} --policy random --learn", status=1)


def test_an_opponents_file_is_not_replaced(gtrl):
    gtrl(f"train {JAMMING} --policy q_learning --control jammer --steps 9 --out j.npz")
    for command in ("train", "exploit"):
        line = f"{command} {JAMMING} --policy sarsa --opponent jammer=j.npz --steps 9 --out ./j.npz"
        assert "not replaced" in gtrl(line, status=1)
    assert gtrl_agents.load("j.npz").role == "jammer"


def test_a_policys_result_does_not_depend_on_those_before_it(gtrl):
    Path("noisy.py").write_text("import random\none = two = lambda obs: random.randrange(12)")
    line = f"evaluate {JAMMING} --policy noisy:one --policy noisy:two --episodes 2 --json"
    first, second = json.loads(gtrl(line))["policies"].values()
    assert first == second
