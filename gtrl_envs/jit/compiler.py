"""Turns kernels, and the entries through which Python reaches them, into machine code."""

import gc
from collections.abc import Callable
from functools import update_wrapper
from typing import Generic, ParamSpec, TypeVar

import numba
import numpy as np
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher

from gtrl_envs.core.arrays import Array
from gtrl_envs.jit import cache
from gtrl_envs.jit.cache import Signature
from gtrl_envs.jit.linking import Pipeline

P = ParamSpec("P")
R = TypeVar("R")

# With no runtime a kernel counts no references, and one that allocates fails to compile.
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
#: Numba takes longer to work out an array's type than many an entry takes to run.
_array_types: dict[object, numba.types.Type] = {}


class Kernel(CPUDispatcher):
    """Has no machine code of its own. Called from Python, it becomes an entry."""

    def __init__(self, function: Callable[..., object], *, forceinline: bool) -> None:
        options = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": forceinline}
        super().__init__(function, targetoptions=options, pipeline_class=Pipeline)
        self._entry = Entry(function)

    def __call__(self, *args: object) -> object:
        return self._entry(*args)


class Entry(Generic[P, R]):
    """A function that is compiled once for each list of its arguments' types."""

    def __init__(self, function: Callable[P, R]) -> None:
        if numba.config.DISABLE_JIT:
            raise RuntimeError(
                "the games cannot run under NUMBA_DISABLE_JIT, as their rules use compiled "
                "pointers and SIMD: unset it. To debug a kernel, print() in it, or set "
                "NUMBA_BOUNDSCHECK=1"
            )
        cache.note_source(function.__module__)
        update_wrapper(self, function)
        self.function = function
        self._compiled: dict[Signature, CompileResult] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.code(signature_of(*args))(*args, **kwargs)

    def code(self, signature: Signature) -> Callable[P, R]:
        """The machine code. It is quick to call, as it checks no types."""
        code: Callable[P, R] = self._result(signature).entry_point
        return code

    def address(self, signature: Signature) -> int:
        """Where compiled code can call it, with `gtrl_envs.jit.lowering.call`."""
        result = self._result(signature)
        return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))

    def is_compiled(self, signature: Signature) -> bool:
        """Whether the code is in memory, or could be loaded from the disk, which it then is."""
        if signature not in self._compiled and (result := cache.load(self.function, signature)):
            self._compiled[signature] = result
        return signature in self._compiled

    def _result(self, signature: Signature) -> CompileResult:
        if not self.is_compiled(signature):
            options = _OPTIONS | {"nogil": True}
            dispatcher = CPUDispatcher(
                self.function, targetoptions=options, pipeline_class=Pipeline
            )
            collecting = gc.isenabled()
            gc.disable()  # or Python would search the compiler's millions of objects over and over
            try:
                dispatcher.compile(signature)
            finally:
                if collecting:
                    gc.enable()
            self._compiled[signature] = dispatcher.overloads[signature]
            cache.save(self.function, signature, self._compiled[signature])
        return self._compiled[signature]


def signature_of(*args: object) -> Signature:
    return tuple(_array_type(a) if type(a) is np.ndarray else numba.typeof(a) for a in args)


def _array_type(array: Array) -> numba.types.Type:
    key = array.dtype, array.ndim, array.flags.num
    return _array_types.get(key) or _array_types.setdefault(key, numba.typeof(array))
