"""Optimises each kernel once, within the entry that uses it.

Left alone, Numba links a copy of all its callees into every function, optimises the lot and emits
machine code for it. A kernel ten calls deep is then compiled ten times over.
"""

from collections.abc import Callable

from llvmlite.binding import Linkage, ModuleRef, ValueRef
from numba.core.codegen import Codegen, CodeLibrary, JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult


class _Library(JITCodeLibrary):
    """A kernel's stays LLVM's intermediate code. An entry's gets a copy of all that it reaches."""

    def __init__(self, codegen: Codegen, name: str, is_kernel: bool) -> None:
        super().__init__(codegen, name)
        self.is_kernel = is_kernel
        self.callees: dict[_Library, None] = {}  # direct or not, in the order of first use

    def add_linking_library(self, library: CodeLibrary) -> None:
        if isinstance(library, _Library):
            self.callees |= {library: None} | library.callees
        else:
            super().add_linking_library(library)

    def _optimize_final_module(self) -> None:
        module = self._final_module
        if self.is_kernel:
            self.source = module.clone()
            for function in _defined(module):
                function.linkage = Linkage.available_externally  # for which no code is emitted
            return
        private = {function.name for part in self.callees for function in _defined(part.source)}
        for part in self.callees:
            module.link_in(part.source, preserve=True)
        for function in _defined(module):
            if function.name in private:
                function.linkage = Linkage.internal
        super()._optimize_final_module()


def _defined(module: ModuleRef) -> list[ValueRef]:
    return [function for function in module.functions if not function.is_declaration]


class Pipeline(Compiler):
    def compile_extra(self, function: Callable[..., object]) -> CompileResult:
        state, is_kernel = self.state, self.state.flags.no_cpython_wrapper
        state.library = _Library(state.targetctx.codegen(), function.__qualname__, is_kernel)
        state.library.enable_object_caching()
        return super().compile_extra(function)
