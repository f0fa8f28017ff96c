import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster

from gtrl_experiments.cli import main
from gtrl_experiments.store import read_record
from gtrl_experiments.sweep import Sweep

SWEEP = """
game = "anti_jamming"
policy = ["sarsa_lambda", "random"]
seeds = 3
steps = 600
burn_in = 450
episodes = 2
regret = false
set.max_cycles = 100
vary.set.hop_cost = [0.0, 0.02]
vary.with.gamma = [0.5, 0.7]
"""
MEASURES = """
import os, time

def raises(run, game, policy):
    return {"inverse": 1 / (run.seed - 1)}

def dies(run, game, policy):
    if run.seed == 1:
        os._exit(1)
    return {"survived": 1}

def dawdles(run, game, policy):
    while run.seed == 2 and os.path.exists("hold"):
        time.sleep(0.05)
    return {}
"""
SMALL = 'game = "anti_jamming"\npolicy = "random"\nseeds = 3\nepisodes = 1\nregret = false\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("measures.py").write_text(MEASURES)


def sweep(text, out="out", *options):
    Path("sweep.toml").write_text(text, "utf-8")
    return main(["sweep", "sweep.toml", "--out", out, *(options or ["--workers", "1"])])


def stored(out="out"):
    return {path.name: path.read_bytes() for path in Path(out).glob("runs/*.json")}


def stamps(out="out"):
    return {path.name: path.stat().st_mtime_ns for path in Path(out).glob("runs/*.json")}


def test_one_worker_two_workers_and_dask_agree():
    assert sweep(SWEEP, "one") == sweep(SWEEP, "two", "--workers", "2") == 0
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # The scheduler's HTTP server listens even with the dashboard off.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        assert sweep(SWEEP, "dask", "--scheduler", cluster.scheduler_address) == 0
    assert stored("one") == stored("two") == stored("dask")
    assert len({Path(out, "results.csv").read_bytes() for out in ("one", "two", "dask")}) == 1

    table, curves = pd.read_csv("one/results.csv"), pd.read_csv("one/curves.csv")
    assert len(table) == 24
    assert len(stored("one")) == 18  # `random` has no gamma to vary
    late = curves[curves.step > 450].groupby(["policy", "hop_cost", "gamma", "seed"]).reward.mean()
    assert late.to_numpy() == pytest.approx(
        table.set_index(late.index.names).train_reward[late.index]
    )
    assert {"return.png", "curve_reward.png"} <= {path.name for path in Path("one").iterdir()}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_sweep_runs_only_what_is_missing(how):
    text = SMALL + 'measure = "measures:dawdles"'
    assert sweep(text, "whole") == 0
    Path("hold").touch()
    command = [sys.executable, "-m", "gtrl_experiments", "sweep", "sweep.toml", "--out", "out"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(stored()) < 2 and process.poll() is None:
            time.sleep(0.05)
        os.kill(process.pid, how)
    before = stamps()
    Path("hold").unlink()
    assert len(before) == 2
    assert sweep(text) == 0
    assert before.items() < stamps().items()
    assert stored() == stored("whole")


@pytest.mark.parametrize(
    ("measure", "cause"), [("raises", "ZeroDivisionError"), ("dies", "worker died")]
)
def test_one_failing_run_spares_the_rest(measure, cause, capsys):
    assert sweep(SMALL + f'measure = "measures:{measure}"', "out", "--workers", "2") == 1
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "failed" in line]
    assert "seed=1" in line
    assert cause in line
    assert pd.read_csv("out/results.csv").seed.tolist() == [0, 2]


def test_other_settings_are_neither_reused_nor_overwritten():
    sweep(SMALL + '[variants."=1+1"]')
    first, table = stored(), Path("out/results.csv").read_text()
    assert "\n'=1+1," in table
    sweep(SMALL + "set.channels = 5")
    assert first.items() < stored().items()
    assert len(stored()) == 6
    assert [path.read_text() for path in Path("out").glob("earlier/*/results.csv")] == [table]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("stesp = 5", "unknown key 'stesp'; did you mean 'steps'"),
        ("set.chanels = 5", "did you mean 'channels'"),
        ("with.gama = 0.5", "did you mean 'gamma'"),
        ("vary.set.channels = [3, 1]", "channels must be"),
        ("vary.channels = [3]", "unknown table under vary 'channels'"),
        ("vary.set.channels = 3", "channels needs a list"),
        ("variants.a.polcy = 'sarsa'", "did you mean 'policy'"),
        ("opponent = 'reactiv'", "did you mean 'reactive'"),
        ("burn_in = 5", "steps must be more"),
        ("steps = ", "line"),
    ],
)
def test_a_mistake_is_named_before_any_work(mistake, message, capsys):
    assert sweep(SMALL.replace("random", "sarsa") + mistake + "\n") == 1
    assert message in capsys.readouterr().err
    assert not stored()


def test_a_file_saved_on_windows_reads_the_same():
    Path("windows.toml").write_bytes(b"\xef\xbb\xbf" + SWEEP.replace("\n", "\r\n").encode())
    Path("plain.toml").write_text(SWEEP)
    assert Sweep.read("windows.toml").cells() == Sweep.read("plain.toml").cells()


def test_a_result_of_version_1_still_opens():
    record = read_record(Path(__file__).parents[1] / "data" / "run_v1.json")
    assert (record["run"]["game"], record["run"]["game_version"]) == ("anti_jamming", 0)
    assert record["metrics"]["return"] == pytest.approx(sum(record["episodes"]["return"]) / 2)
    assert record["curves"]["step"][-1] == 100
