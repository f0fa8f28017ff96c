"""Keeps entries' machine code on disk.

Numba's own cache looks only at the caller's file, so after a callee elsewhere changes, the old
code keeps running. Here a file's name holds a digest of every source file that the entry, or a
struct passed to it, imports. A file that fails its checksum is compiled again.
"""

import ast
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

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
    if (path := path_of(function, signature)) is None:
        return None
    try:
        checksum, _, code = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    if checksum != _checksum(code):
        return None
    with global_compiler_lock:
        cpu_target.target_context.refresh()
        return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(code))


def save(function: Function, signature: Signature, result: CompileResult) -> None:
    """Store the code, and delete what older sources left. A full disk only costs a compile."""
    if (path := path_of(function, signature)) is None or result.library.has_dynamic_globals:
        return
    family, sources, _ = path.name.split("-")
    code = serialize.dumps(result._reduce())
    with suppress(OSError):
        for stored in path.parent.glob(f"{family}-*"):
            if sources not in stored.name:
                stored.unlink(missing_ok=True)
        with atomic(path) as file:
            file.write(_checksum(code) + b"\n" + code)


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
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    return _digest(source), [name for name in _imports(ast.parse(source)) if is_ours(name)]


def _imports(module: ast.Module) -> Iterator[str]:
    for node in module.body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield str(node.module)
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
