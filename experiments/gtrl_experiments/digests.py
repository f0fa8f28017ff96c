"""Digests of the code behind a run, so that results of other code are never reused."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from gtrl_envs.jit.cache import PACKAGES, is_ours, note_source

#: Ours that affect results but load PyTorch, and so are imported where `note_source` does not look.
_LAZY = "gtrl_agents.learners.neural.ppo", "gtrl_agents.deep.wrapped", "gtrl_envs.sb3"


def file_digest(*paths: str | Path) -> str:
    return hashlib.sha256(b"\0".join(Path(path).read_bytes() for path in paths)).hexdigest()[:16]


@cache
def code_digest(module: str) -> str:
    """Of an imported module, and of what it imports: from ours, or from the folder that it is in.

    A process keeps its first answer, as it keeps the code. A worker that outlives an edit then
    disagrees with the sweep, rather than filing old results under the new digest.
    """
    file = getattr(sys.modules[module], "__file__", None)
    if is_ours(module):
        lazy = (spec.origin for spec in map(find_spec, _LAZY) if spec and spec.origin)
        return note_source(module) + file_digest(*lazy)
    if not file:
        return ""
    path = Path(file)
    root = path.parents[module.count(".") + (path.stem == "__init__")]
    installed = root.name in ("site-packages", "dist-packages")
    read, pending = set[Path](), [module]
    while pending:
        parts = pending.pop().split(".")
        if parts[0] in PACKAGES or (installed and parts[0] != module.partition(".")[0]):
            continue
        for depth in range(1, len(parts) + 1):  # its packages are imported too
            stem = root.joinpath(*parts[:depth])
            for source in (stem / "__init__.py", stem.with_suffix(".py")):
                if source.is_file() and source not in read:
                    read.add(source)
                    pending += _imported(source, root)
    return file_digest(*sorted({path, *read}))


def _imported(source: Path, root: Path) -> Iterator[str]:
    """Every name that may be a module, wherever in the file it is imported."""
    package = source.relative_to(root).parent.parts
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            for alias in node.names:
                yield ".".join(filter(None, [*base, node.module, alias.name]))
