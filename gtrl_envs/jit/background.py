"""Compiles entries in a child process, which leaves their code in the disk cache.

A thread would hold the GIL for most of a compilation, and so stall the steps meanwhile.
"""

import atexit
import os
import pickle
import pkgutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from typing import Any

from gtrl_envs.jit import cache
from gtrl_envs.jit.cache import Signature
from gtrl_envs.jit.compiler import Entry

Job = tuple[Entry[..., Any], Signature]

#: One child at a time, so that many environments do not take all the cores.
_child: subprocess.Popen[bytes] | None = None
_tried: set[Job] = set()


def busy() -> bool:
    return _child is not None and _child.poll() is None


def compiled(jobs: Sequence[Job]) -> bool | None:
    """True once all the jobs' code is loaded, None while it is on its way, False if it never is."""
    global _child
    if busy():
        return None
    missing = [job for job in jobs if not job[0].is_compiled(job[1])]
    if not missing:
        return True
    if _tried.intersection(missing) or not all(cache.path_of(e.function, s) for e, s in missing):
        return False
    _tried.update(missing)
    with tempfile.TemporaryFile() as orders:
        pickle.dump([(f"{e.__module__}:{e.function.__name__}", s) for e, s in missing], orders)
        orders.seek(0)
        _child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=orders,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    return None


@atexit.register
def _stop() -> None:
    if _child is not None:
        _child.kill()
        _child.wait()


if __name__ == "__main__":
    for name, signature in pickle.load(sys.stdin.buffer):
        pkgutil.resolve_name(name).code(signature)
