"""The disk cache, tried on a copy of the package with a small extra game in it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gtrl_envs
from gtrl_envs.jit import cache

CALLEE = """
from gtrl_envs.core.compiler import kernel

@kernel
def amount():
    return {amount}
"""
GAME = """
from gtrl_envs.core.compiler import kernel
from gtrl_envs.jit.struct import Struct
from gtrl_envs.{callee} import amount

class State(Struct):
    @kernel
    def value(self):
        return amount()
"""
DRIVER = """
from gtrl_envs.core.compiler import entry

@entry
def read(state):
    return state.value()
"""
MAIN = """
import sys
from gtrl_envs import driver, first, second
exec(sys.argv[1])
print(driver.read(first.State(1)), driver.read(second.State(1)))
"""


@pytest.fixture
def package(tmp_path):
    package = tmp_path / "gtrl_envs"
    shutil.copytree(Path(gtrl_envs.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    for game, amount in (("first", 1), ("second", 2)):
        (package / f"{game}.py").write_text(GAME.format(callee=f"{game}_rule"))
        (package / f"{game}_rule.py").write_text(CALLEE.format(amount=amount))
    (package / "driver.py").write_text(DRIVER)
    return package


def run(package, code="", **variables):
    command = [sys.executable, "-B", "-c", MAIN, code]
    environment = {"NUMBA_CACHE_DIR": str(package.parent / "cache"), **variables}
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).split()


def stored(package):
    return {path: path.stat().st_mtime_ns for path in package.parent.glob("cache/*/*.nbc")}


def test_an_edit_to_a_callee_reaches_its_cached_callers(package):
    assert run(package) == ["1", "2"]
    cold = stored(package)
    assert run(package) == ["1", "2"]
    assert stored(package) == cold
    assert len(cold) == 2

    (package / "first_rule.py").write_text(CALLEE.format(amount=30))
    assert run(package) == ["30", "2"]
    assert len(stored(package)) == 2
    assert len(stored(package).keys() & cold.keys()) == 1


def test_an_edit_beneath_a_running_process_poisons_nothing(package):
    edit = f"open('gtrl_envs/first_rule.py', 'w').write({CALLEE.format(amount=30)!r})"
    assert run(package, edit) == ["1", "2"]
    assert run(package) == ["30", "2"]


def test_a_damaged_file_is_compiled_again(package):
    run(package)
    first, second = stored(package)
    first.write_bytes(b"")
    second.write_bytes(second.read_bytes()[:-200] + bytes(200))
    assert run(package) == ["1", "2"]
    assert first.stat().st_size > 200


def test_a_full_disk_only_costs_the_cache(package):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(package, limit) == ["1", "2"]
    assert not list(package.parent.glob("cache/*/*"))


def test_each_processor_has_its_own_files(package):
    run(package)
    run(package, NUMBA_CPU_NAME="generic")
    assert len(stored(package)) == 4


def test_it_says_why_it_cannot_run_uncompiled(package, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        run(package, NUMBA_DISABLE_JIT="1")
    assert "cannot run under NUMBA_DISABLE_JIT" in capfd.readouterr().err


def test_a_few_slow_results_are_remembered_and_a_damaged_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "path_of", lambda _, key: tmp_path / f"f-sources-{key[0]}.nbc")
    calls = []

    def double(n):
        calls.append(n)
        return 2 * n

    assert [cache.remembered(double, str(n), n) for n in (1, 2, 1)] == [2, 4, 2]
    (tmp_path / "f-sources-2.nbc").write_bytes((tmp_path / "f-sources-2.nbc").read_bytes()[:-1])
    assert [cache.remembered(double, str(n), n) for n in range(2, 9)] == list(range(4, 18, 2))
    assert calls == [1, 2, *range(2, 9)]
    assert len(list(tmp_path.iterdir())) == cache.RESULTS_KEPT
