"""The manual's examples run, its links lead somewhere, and its tables match the code."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from docs import api
from docs.generate import DOCS, filled, from_code
from gtrl_experiments.sweep import Sweep

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.stem)
def test_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=True)


def test_the_example_sweep_is_valid():
    (text,) = blocks(DOCS / "sweeps.md", "toml")
    assert len(Sweep.of(**tomllib.loads(text)).cells()) == 2 * 15 * 20


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_generated_blocks(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"(?:\]\(|src=\")(?!http|#)([^)\"#]+)", text):
        assert Path(page.parent, target).exists(), target
    assert not re.search(r"<!-- ([\w-]+) -->\s*<!-- /\1 -->", text)


def test_tables_match_the_code():
    for (page, name), text in from_code().items():
        assert filled(page, name, text) == page.read_text("utf-8"), "run `make docs`"


def test_every_name_that_the_manual_uses_is_in_the_reference():
    listed = {f"{m}.{node.name}" for m in api.PUBLIC for node, _ in api.definitions(m)}
    texts = [p.read_text("utf-8") for p in [*PAGES, *DOCS.parent.glob("notebooks/*.ipynb")]]
    used = set()
    for text in texts:
        text = re.sub(r"(?<![.\w])deep\.", "gtrl_agents.deep.", text)
        used |= set(re.findall(r"\b(gtrl_\w+(?:\.\w+)+)\(", text))
        for module, names in re.findall(r"from (gtrl_[\w.]+) import ([\w, ]+)", text):
            used |= {f"{module}.{name}" for name in names.strip().split(", ")}
    modules = {*api.PUBLIC, "gtrl_envs.pursuit_v0"}
    assert len(used) > 40
    assert not used - listed - modules
