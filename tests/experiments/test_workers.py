"""Sweeps on processes and on Dask, and when one of those fails."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import pandas as pd
import pytest
from distributed import LocalCluster
from sweeping import SMALL, SWEEP, folder, stamps, stored, sweep  # noqa: F401  (folder is a fixture)

from gtrl_experiments.runner import workers
from gtrl_experiments.runs import Run

# The scheduler's HTTP server listens even with the dashboard off.
LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp://",
    "dashboard_address": None,
    "worker_dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}


def test_one_worker_two_workers_and_dask_agree():
    assert sweep(SWEEP, "one") == sweep(SWEEP, "two", "--workers", "2") == 0
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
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
    ("measure", "cause"),
    [("raises", "ZeroDivisionError"), ("dies", "worker died"), ("exits", "SystemExit")],
)
def test_one_failing_run_spares_the_rest(measure, cause, capsys):
    assert sweep(SMALL + f'measure = "measures:{measure}"', "out", "--workers", "2") == 1
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "failed" in line]
    assert "seed=1" in line
    assert cause in line
    assert pd.read_csv("out/results.csv").seed.tolist() == [0, 2]


def test_ppo_has_curves_and_is_the_same_on_a_workers_two_threads():
    runs = [
        Run(
            game="anti_jamming",
            policy="ppo",
            settings={"n_slots": 4, "batch_size": 64},
            steps=512,
            seed=seed,
        )
        for seed in range(3)
    ]
    with ThreadPoolExecutor(2) as threads:
        assert (records := list(threads.map(Run.execute, runs))) == list(map(Run.execute, runs))
    assert records[0]["curves"]["step"][-1] == 512


def test_workers_keep_to_the_allowed_cpus_and_to_one_thread(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5}, raising=False)
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with workers()() as (pool, _):
        assert pool._max_workers == 1
        assert pool.submit(os.getenv, "OPENBLAS_NUM_THREADS").result() == "1"
    assert "OPENBLAS_NUM_THREADS" not in os.environ


def test_a_lost_scheduler_is_named(capsys):
    Path("hold").touch()
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **LOOPBACK) as cluster,
    ):

        def lose():
            while len(stored()) < 1:
                time.sleep(0.05)
            cluster.sync(cluster.scheduler.close)
            Path("hold").unlink()

        threading.Thread(target=lose, daemon=True).start()
        text = SMALL.replace("3", "[0, 2, 3]") + 'measure = "measures:dawdles"'
        assert sweep(text, "out", "--scheduler", cluster.scheduler_address) == 1
    assert "lost the Dask scheduler" in capsys.readouterr().err
