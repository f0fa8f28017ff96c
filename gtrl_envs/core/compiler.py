"""Two decorators: `kernel` for compiled functions, `entry` for those that Python calls.

Numba's own cache looks only at the caller's file, so after a callee elsewhere changes, the old
code keeps running. Here only entries are cached, each under a name that holds a digest of every
source file that it, or a struct passed to it, imports.
"""

import ast
import hashlib
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numba
from numba.core.registry import CPUDispatcher

from gtrl_envs.core.linking import Apart, Together

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

PACKAGES = ("gtrl_envs", "gtrl_baselines", "gtrl_agents", "gtrl_experiments")

# With no runtime a kernel counts no references, and one that allocates fails to compile.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_njit_entry = numba.njit(nogil=True, pipeline_class=Together, **_OPTIONS)


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Has no machine code of its own. Called from Python, it becomes an entry."""

    def __init__(self, function: Any, *, forceinline: bool) -> None:
        options = {"nopython": True, "no_cpython_wrapper": True, "forceinline": forceinline}
        super().__init__(function, targetoptions=_OPTIONS | options, pipeline_class=Apart)
        self._entry = Entry(function)

    def __call__(self, *args: Any) -> Any:
        return self._entry(*args)


def kernel(function: F) -> F:
    """Compile a function or a struct's method, for other kernels to call. It cannot allocate."""
    return _Kernel(function, forceinline=False)


def inlined(function: F) -> F:
    """A kernel that LLVM must copy into its callers, so that their loops can be vectorised."""
    return _Kernel(function, forceinline=True)


def is_kernel(member: object) -> bool:
    return isinstance(member, _Kernel)


def is_ours(module: str) -> bool:
    return module.partition(".")[0] in PACKAGES


class Entry(Generic[P, R]):
    """A kernel that Python calls. It is cached on disk and releases the GIL."""

    def __init__(self, function: Callable[P, R]) -> None:
        note_source(function.__module__)
        update_wrapper(self, function)
        self._function: Any = function
        self._compiled: dict[tuple[Any, ...], Callable[P, R]] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.compiled_for(*args)(*args, **kwargs)

    def compiled_for(self, *args: Any) -> Callable[P, R]:
        """Machine code for arguments like these. It is quick to call as it checks no types."""
        signature = tuple(map(numba.typeof, args))
        if signature not in self._compiled:
            self._compiled[signature] = _compile(self._function, signature)
        return self._compiled[signature]


entry = Entry


def _compile(function: Any, signature: tuple[Any, ...]) -> Any:
    classes = [cls for arg in signature for cls in getattr(arg, "classes", tuple)()]
    modules = sorted({function.__module__, *(cls.__module__ for cls in classes)})
    if function.__closure__ or not all(map(is_ours, modules)):
        # We cannot know what outside code depends on, so it is compiled afresh.
        return _njit_entry(function).compile(signature)

    names = [each.__qualname__ for each in (function, *classes)]
    family = f"{function.__name__}_{_digest(names, modules)}"
    sources = f"{family}_{_digest([note_source(module) for module in modules])}"
    copy = types.FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = f"{sources}_{_digest(signature, numba.config.BOUNDSCHECK)}"
    dispatcher = _njit_entry(copy)
    with suppress(RuntimeError):  # raised where no folder is writable
        dispatcher.enable_caching()
    compiled = dispatcher.compile(signature)
    if dispatcher.stats.cache_path and dispatcher.stats.cache_misses:
        for stored in Path(dispatcher.stats.cache_path).glob(f"*.{family}_*"):
            if sources not in stored.name:
                stored.unlink(missing_ok=True)
    return compiled


def _digest(*parts: object) -> str:
    return hashlib.sha1(repr(parts).encode()).hexdigest()[:10]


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


@inlined
def natural(index: int) -> int:
    """Marks an index as not negative, which spares each use of it Python's wrap-around test."""
    return index & (2**62 - 1)
