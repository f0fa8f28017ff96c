"""Installs outside the checkout, the way users get the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
STEP = """
import gymnasium, gtrl_envs
env = gymnasium.make("gtrl/{}-v0")
env.reset(seed=0)
env.action_space.seed(0)
print(env.step(env.action_space.sample())[:2])
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def install(source, folder):
    run(sys.executable, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "--quiet", "--no-compile", source)
    return folder / "venv/bin"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return folder


@pytest.mark.parametrize("form", ["*.whl", "*.tar.gz", "git"])
def test_a_clean_install_records_a_pursuit(form, dist, tmp_path):
    bin_ = install(f"git+{ROOT.as_uri()}" if form == "git" else next(dist.glob(form)), tmp_path)
    for name in ("agents", "baselines", "experiments"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")
    assert not list(bin_.parent.glob("lib/*/site-packages/torch"))
    words = "watch pursuit --policy champion --opponent champion --record"
    run(bin_ / "gtrl", *words.split(), cwd=tmp_path, env=os.environ | {"PYTHONPATH": "."})
    assert Image.open(tmp_path / "pursuit.gif").n_frames > 20


def test_eight_processes_start_on_a_cold_cache(tmp_path):
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "cwd": tmp_path}
    scripts = [STEP.format(game) for game in ("AntiJamming", "SliceHandover")]
    started = [
        subprocess.Popen(
            [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, **options
        )
        for script in scripts * 4
    ]
    printed = [process.communicate()[0] for process in started]
    assert printed == [run(sys.executable, "-c", script, **options) for script in scripts] * 4


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    """Permissions do not stop root, so a file stands wherever a cache folder would go."""
    shutil.copytree(ROOT / "gtrl_envs", tmp_path / "gtrl_envs", ignore=lambda *_: ["__pycache__"])
    for folder in [tmp_path, *(path for path in tmp_path.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()
    nowhere = {"HOME": str(tmp_path / "__pycache__")}
    script = STEP.format("AntiJamming")
    assert run(sys.executable, "-c", script, cwd=tmp_path, env=nowhere) == run(
        sys.executable, "-c", script
    )
    assert not list(tmp_path.rglob("*.nbc"))
