"""Keeps entries' machine code on disk.

Numba's own cache looks only at the caller's file, so after a callee elsewhere changes, the old
code keeps running. Here a file's name holds a digest of every source file that the entry, or a
struct passed to it, imports. A file that fails its checksum is compiled again.
"""

import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from gtrl_envs.files import atomic

PACKAGES = ("gtrl_envs", "gtrl_baselines", "gtrl_agents", "gtrl_experiments")
Signature = tuple[numba.types.Type, ...]
Function = Callable[..., object]
P = ParamSpec("P")
R = TypeVar("R")
RESULTS_KEPT = 4


def path_of(function: Function, signature: Signature) -> Path | None:
    """`FAMILY-SOURCES-BUILD.nbc`. None if no folder is writable, or for code from outside, since
    we cannot know what that depends on."""
    classes = [cls for arg in signature for cls in getattr(arg, "classes", tuple)()]
    modules = sorted({function.__module__, *(cls.__module__ for cls in classes)})
    if function.__closure__ or not all(map(is_ours, modules)):
        return None
    try:
        folder = Path(FunctionCache(function).cache_path)
    except RuntimeError:
        return None
    family = _digest([each.__qualname__ for each in (function, *classes)], modules)
    sources = _digest([note_source(module) for module in modules])
    processor = cpu_target.target_context.codegen().magic_tuple()
    build = _digest(signature, processor, sys.version, numba.__version__, numba.config.BOUNDSCHECK)
    return folder / f"{function.__name__}_{family}-{sources}-{build}.nbc"


def load(function: Function, signature: Signature) -> CompileResult | None:
    if (code := _read_checked(path_of(function, signature))) is None:
        return None
    with global_compiler_lock:
        cpu_target.target_context.refresh()
        return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(code))


def save(function: Function, signature: Signature, result: CompileResult) -> None:
    if not result.library.has_dynamic_globals:
        _write_checked(path_of(function, signature), serialize.dumps(result._reduce()))


def remembered(function: Callable[P, R], key: str, *args: P.args, **kwargs: P.kwargs) -> R:
    """A slow function's result, kept under `key` as code is. Only its last few stay on disk."""
    path = path_of(function, (key,))
    if (stored := _read_checked(path)) is not None:
        return cast(R, pickle.loads(stored))
    result = function(*args, **kwargs)
    _write_checked(path, pickle.dumps(result), RESULTS_KEPT)
    return result


def _read_checked(path: Path | None) -> bytes | None:
    with suppress(OSError):
        checksum, _, content = (path.read_bytes() if path else b"").partition(b"\n")
        if checksum == _checksum(content):
            return content
    return None


def _write_checked(path: Path | None, content: bytes, n_kept: int = sys.maxsize) -> None:
    """Also deletes what older sources left, and the oldest past `n_kept`. It may fail unseen."""
    if path is None:
        return
    family, sources, _ = path.name.split("-")
    with suppress(OSError):
        newest = sorted(path.parent.glob(f"{family}-*"), key=os.path.getmtime, reverse=True)
        for rank, stored in enumerate(newest, 1):
            if sources not in stored.name or rank >= n_kept:
                stored.unlink(missing_ok=True)
        with atomic(path) as file:
            file.write(_checksum(content) + b"\n" + content)


def _checksum(code: bytes) -> bytes:
    return hashlib.sha1(code).hexdigest().encode()


def _digest(*parts: object) -> str:
    return hashlib.sha1(repr(parts).encode()).hexdigest()[:10]


def is_ours(module: str) -> bool:
    return module.partition(".")[0] in PACKAGES


@cache
def note_source(module: str) -> str:
    """A digest of one of our modules and all of ours that it imports, directly or not.

    It is first called while the module is being imported. A later edit, such as a `git pull`
    beneath a running notebook, therefore cannot file the old code under the new digest.
    """
    if not is_ours(module):
        return ""
    reached: set[str] = set()
    pending = [module]
    while pending:
        if (name := pending.pop()) not in reached and name in sys.modules:
            reached.add(name)
            pending += _read(name)[1]
    return _digest([_read(name)[0] for name in sorted(reached)])


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """Its digest, and the modules that it may import. Parsing all of it would slow every start."""
    source = Path(str(sys.modules[module].__file__)).read_text("utf-8")
    names = re.findall(r"^(?:from|import) (gtrl_[\w.]+)", source, re.MULTILINE)
    for origin, listed in re.findall(r"^from (gtrl_\S+) import (\([^)]*|.*)", source, re.MULTILINE):
        names += [f"{origin}.{name}" for name in re.findall(r"\w+", listed)]
    return _digest(source), names
