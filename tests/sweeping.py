"""Two small sweeps, and ways to run one and to read what it stored."""

from pathlib import Path

import pytest

from gtrl_experiments.cli import main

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

def exits(run, game, policy):
    if run.seed == 1:
        raise SystemExit(3)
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
