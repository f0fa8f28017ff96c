"""What each package may import."""

import ast
import graphlib
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import gtrl_envs
from gtrl_envs.jit.cache import PACKAGES


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


@pytest.mark.parametrize("rank", range(len(PACKAGES)), ids=PACKAGES)
def test_packages_import_only_those_before_them(rank):
    for path in Path(importlib.import_module(PACKAGES[rank]).__file__).parent.rglob("*.py"):
        assert not set(imported(path)) & set(PACKAGES[rank + 1 :]), path


def test_rules_know_nothing_of_the_views():
    rules = list(Path(gtrl_envs.__file__).parent.glob("*/rules.py"))
    assert len(rules) == 5
    for path in rules:
        assert not set(imported(path)) & {"gymnasium", "pettingzoo", "pygame"}, path


def loaded_after(code):
    listing = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", listing], text=True).split())


def test_importing_the_games_loads_nothing_heavy():
    assert not loaded_after("import gtrl_envs") & {"numba", "pygame", "torch"}


def test_pygame_waits_for_the_first_render():
    code = (
        "import gymnasium, gtrl_agents; "
        "gymnasium.make('gtrl_envs:gtrl/Pursuit-v0', render_mode='rgb_array').reset()"
    )
    assert not loaded_after(code) & {"pygame", "torch"}


@pytest.mark.parametrize(
    "name", ["pursuit", "network_dilemma", "slice_handover", "crowdsensing", "anti_jamming"]
)
def test_versioned_modules(name):
    module = importlib.import_module(f"gtrl_envs.{name}_v0")
    for make in (module.env, module.raw_env, module.parallel_env):
        assert str(make(max_cycles=3)) == f"{name}_v0"


def sources():
    for package in PACKAGES:
        root = Path(importlib.import_module(package).__file__).parent
        for path in root.rglob("*.py"):
            parts = path.relative_to(root.parent).with_suffix("").parts
            yield ".".join(parts).removesuffix(".__init__"), path


def test_only_one_folder_uses_numba():
    users = {name for name, path in sources() if {"numba", "llvmlite"} & set(imported(path))}
    assert {name.rpartition(".")[0] for name in users} == {"gtrl_envs.jit"}


def test_no_modules_import_each_other():
    """Imports inside functions, and those for type checkers, count too."""
    modules, graph = dict(sources()), {}
    for name, path in modules.items():
        graph[name] = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                holder = getattr(node, "module", alias.name)
                target = f"{holder}.{alias.name}"
                graph[name] |= {target if target in modules else holder} & modules.keys()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(modules)
