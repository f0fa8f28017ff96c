"""Digests of the code behind a run, so that results of other code are never reused."""

import hashlib
import sys
from functools import cache
from modulefinder import ModuleFinder
from pathlib import Path

from gtrl_envs.jit.cache import PACKAGES, is_ours, note_source


def file_digest(*paths: str | Path) -> str:
    return hashlib.sha256(b"\0".join(Path(path).read_bytes() for path in paths)).hexdigest()[:16]


@cache
def code_digest(module: str) -> str:
    """Of an imported module, and of what it imports: from ours, or from the folder that it is in.

    A process keeps its first answer, as it keeps the code. A worker that outlives an edit then
    disagrees with the sweep, rather than filing old results under the new digest.
    """
    file = getattr(sys.modules[module], "__file__", None)
    if is_ours(module) or not file:
        return note_source(module)
    path = Path(file)
    root = path.parents[module.count(".") + (path.stem == "__init__")]
    others = [*PACKAGES]
    if root.name in ("site-packages", "dist-packages"):  # only its own package, not all installed
        others += {each.stem for each in root.iterdir()} - {module.partition(".")[0]}
    finder = ModuleFinder([str(root)], excludes=others)
    finder.import_hook(module)
    files = {getattr(found, "__file__", None) for found in finder.modules.values()}
    return file_digest(*sorted(filter(None, files)))
