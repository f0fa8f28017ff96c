"""The decorators that compile a function or a struct's method. No compiled code can allocate."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from gtrl_envs.jit.compiler import Entry, Kernel

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """For other compiled code to call."""
    return Kernel(function, forceinline=False)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that is always copied into its callers, so that their loops can be vectorised."""
    return Kernel(function, forceinline=True)


def entry(function: Callable[P, R]) -> Entry[P, R]:
    """For Python to call. It is cached on disk, and releases the GIL."""
    return Entry(function)


@inlined
def nonnegative(index: int) -> int:
    """Marks an index as not negative, which spares each use of it Python's wrap-around test."""
    return index & (2**62 - 1)
