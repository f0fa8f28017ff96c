"""Optimises each kernel once, within the entry that uses it.

Left alone, Numba links a copy of all its callees into every function, optimises the lot and emits
machine code for it. A kernel ten calls deep is then compiled ten times over.
"""

from collections.abc import Callable

from llvmlite.binding import Linkage, ModuleRef, ValueRef
from numba.core.codegen import Codegen, CodeLibrary, JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult


class _KernelLibrary(JITCodeLibrary):
    """A kernel on its own. It is kept as LLVM's intermediate code, and never runs."""

    def __init__(self, codegen: Codegen, name: str) -> None:
        super().__init__(codegen, name)
        self.callees: dict[_KernelLibrary, None] = {}

    def add_linking_library(self, library: CodeLibrary) -> None:
        if isinstance(library, _KernelLibrary):
            self.callees[library] = None
        else:
            super().add_linking_library(library)

    def reached(self, found: dict["_KernelLibrary", None]) -> dict["_KernelLibrary", None]:
        for callee in self.callees:
            if callee not in found:
                found[callee] = None
                callee.reached(found)
        return found

    def _optimize_final_module(self) -> None:
        self.source = self._final_module.clone()
        for function in _defined(self._final_module):
            function.linkage = Linkage.available_externally  # for which no code is emitted


class _EntryLibrary(_KernelLibrary):
    """An entry, with a private copy of every kernel that it reaches."""

    def _optimize_final_module(self) -> None:
        module, private = self._final_module, set()
        for part in self.reached({}):
            private |= {function.name for function in _defined(part.source)}
            module.link_in(part.source, preserve=True)
        for function in _defined(module):
            if function.name in private:
                function.linkage = Linkage.internal
        JITCodeLibrary._optimize_final_module(self)


def _defined(module: ModuleRef) -> list[ValueRef]:
    return [function for function in module.functions if not function.is_declaration]


class KernelPipeline(Compiler):
    library: type[_KernelLibrary] = _KernelLibrary

    def compile_extra(self, function: Callable[..., object]) -> CompileResult:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class EntryPipeline(KernelPipeline):
    library = _EntryLibrary
