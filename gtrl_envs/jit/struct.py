"""State that Python and kernels share.

A `Struct` is a plain object whose arrays, numbers, nested structs and `@kernel` methods are also
visible in compiled code. Fields made with `each` have one row a world; the rest are common to all
worlds. Indexing picks a world, in Python and in kernels alike:

    self.position = self.each((agents, 2))      # worlds.position has shape (worlds, agents, 2)
    worlds[3].position[agent, 0]                # one world's row

Kernels receive a struct as one pointer, so a call costs the same however many fields it has.
"""

import math
from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, overload

import numba
import numpy as np
from numba.extending import typeof_impl
from numpy.typing import DTypeLike

from gtrl_envs.core.arrays import Array
from gtrl_envs.jit.cache import note_source
from gtrl_envs.jit.compiler import Kernel
from gtrl_envs.jit.lowering import Slot, StructType, expose_method

MAX_BYTES = 16 * 2**30
#: Longer loops gain nothing from a constant length, so all such lengths share their code.
MAX_KNOWN = 128
S = TypeVar("S", bound="Struct")
Number = TypeVar("Number", bool, int, float)


class PerWorld(NamedTuple):
    """Marks an array whose first axis is the world. A single row serves every world."""

    rows: Array


class Size(int):
    """Marks a count that never changes, which code for exact sizes may compile in."""


def check_size(what: str, n_bytes: float) -> None:
    """Refuse an allocation past the limit."""
    if n_bytes > MAX_BYTES:
        raise ValueError(
            f"{what} would take {n_bytes / 2**30:,.0f} GiB; the limit is {MAX_BYTES >> 30} GiB"
        )


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """They start on a cache line, so that no SIMD load or store need span two."""
    raw = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % 64)


def aligned_rows(array: Array, n: int) -> Array:
    """`n` rows, taken from the array's in turn."""
    return array.take(np.arange(n), 0, aligned_zeros((n, *array.shape[1:]), array.dtype), "wrap")


def shared(row: Array) -> Array:
    """A per-world field whose one row serves every world."""
    return PerWorld(row[None])  # type: ignore[return-value]


def across(number: float) -> Array:
    """A per-world number as Python sees it, an array over the worlds. Kernels see the number."""
    return number  # type: ignore[return-value]


class Transient:
    """Drops cached properties when copied or pickled: they hold views, code or windows."""

    def __getstate__(self) -> dict[str, object]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


class Struct(Transient):
    """Fields for `n_worlds` worlds. No field may be a view of another: copies would part them."""

    def __init__(self, n_worlds: int, /, **fields: object) -> None:
        vars(self).update(_per_world=set(), _fields=[])
        self.n_worlds = n_worlds
        for name, value in fields.items():
            setattr(self, name, value)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        note_source(cls.__module__)
        for name, member in vars(cls).items():
            if isinstance(member, Kernel):
                expose_method(name)
            elif callable(member) and isinstance(getattr(super(cls, cls), name, None), Kernel):
                raise TypeError(f"{cls.__name__}.{name} replaces a kernel, so it needs @kernel")

    #: Whether its arrays may change shape, so that no code may be compiled for their sizes.
    grows = False
    _per_world: set[str]
    _fields: list[str]

    def __len__(self) -> int:
        return self.n_worlds

    def __getitem__(self, world: int) -> Self:
        return Row(self, range(len(self))[world])  # type: ignore[return-value]

    @overload
    def each(self) -> float: ...
    @overload
    def each(self, *, dtype: type[Number]) -> Number: ...
    @overload
    def each(self, shape: int | tuple[int, ...], dtype: DTypeLike = float) -> Array: ...
    def each(self, shape: int | tuple[int, ...] = (), dtype: DTypeLike = float) -> object:
        """A zeroed field with one row a world. With no shape, each world has one number."""
        full = (len(self), *map(int, shape if isinstance(shape, tuple) else [shape]))
        check_size(f"an array of shape {full}", math.prod(full) * np.dtype(dtype).itemsize)
        return PerWorld(aligned_zeros(full, dtype))

    def _set(self, name: str, value: object) -> None:
        if isinstance(value, PerWorld):
            if len(value.rows) not in (1, len(self)):
                raise ValueError(f"{name} has {len(value.rows)} rows for {len(self)} worlds")
            self._per_world.add(name)
            value = value.rows
        elif name in self._per_world:
            vars(self)[name][...] = value
            return
        if isinstance(value, np.ndarray):
            value = np.ascontiguousarray(value)
        if name not in self._fields and isinstance(value, _VISIBLE):
            self._fields.append(name)
        compiled = name in self._fields and "_words" in vars(self)
        if compiled and self._slot(name, value) != self._numba_type.slots.get(name):
            raise TypeError(f"{name} cannot appear or change type once a kernel has seen it")
        vars(self)[name] = value
        if compiled:
            self._words[:] = self._pack()

    if not TYPE_CHECKING:  # a type checker that saw it would accept any misspelt field
        __setattr__ = _set

    def rows(self) -> dict[str, Array]:
        """This struct's own per-world arrays."""
        return {name: vars(self)[name] for name in self._fields if name in self._per_world}

    def common(self) -> dict[str, object]:
        """Its own arrays and numbers that do not depend on the worlds, or on how many they are."""
        own = {k: vars(self)[k] for k in self._fields if k not in {*self._per_world, "n_worlds"}}
        return {name: value for name, value in own.items() if not isinstance(value, Struct)}

    def walk(self, path: str = "") -> Iterator[tuple[str, "Struct"]]:
        """This struct and those nested in it, each with its dotted path."""
        yield path, self
        for name in self._fields:
            if isinstance(child := vars(self)[name], Struct):
                yield from child.walk(f"{path}{name}.")

    def numba_type(self, *, exact: bool = False) -> StructType:
        """If `exact`, code is for these very row lengths and `Size`s, and so quicker."""
        if not exact or self.grows:
            return self._numba_type
        slots = {name: self._slot(name, vars(self)[name], exact) for name in self._fields}
        return StructType(self._numba_type.cls, slots)

    def _slot(self, name: str, value: object, exact: bool = False) -> Slot:
        if isinstance(value, Struct):
            return Slot(value.numba_type(exact=exact))
        per_world = name in self._per_world
        array = np.asarray(value) if isinstance(value, np.ndarray) else _as_word(value)
        sizes = array.shape[1:] if per_world else (int(value),) if isinstance(value, Size) else ()
        known = tuple(n if n <= MAX_KNOWN else None for n in sizes) if exact else ()
        item = numba.from_dtype(array.dtype)
        return Slot(item, array.ndim - per_world, per_world, known if any(known) else ())

    def _pack(self) -> list[int]:
        """The words that `gtrl_envs.jit.lowering` reads, in the order it documents."""
        words: list[int] = []
        for name in self._fields:
            value = vars(self)[name]
            if isinstance(value, Struct):
                words.append(value.address)
            elif name in self._per_world:
                stride = value[0].nbytes if len(value) > 1 else 0
                words += [value.ctypes.data, stride, *value.shape[1:]]
            elif isinstance(value, np.ndarray):
                words += [value.ctypes.data, *value.shape]
            else:
                word = _as_word(value)
                words.append(int(word.view(np.int64) if word.dtype.kind == "f" else word))
        return words

    @classmethod
    @cache
    def _code_owner(cls) -> type:
        """The most basic class with all its kernels. Classes alike in those share their code."""
        definers = [b for b in cls.__mro__ if any(isinstance(m, Kernel) for m in vars(b).values())]
        return next(
            b for b in reversed(cls.__mro__) if all(issubclass(b, d) for d in [Struct, *definers])
        )

    @cached_property
    def _numba_type(self) -> StructType:
        return StructType(
            self._code_owner(), {f: self._slot(f, vars(self)[f]) for f in self._fields}
        )

    @cached_property
    def _words(self) -> Array:
        _ = self._numba_type  # fixes the layout that the words follow
        return np.array(self._pack(), np.int64)

    @cached_property
    def address(self) -> int:
        """Where kernels find it. A copy has another."""
        return int(self._words.ctypes.data)


_VISIBLE = (np.ndarray, Struct, int, float, np.bool_, np.integer, np.floating)


def _as_word(number: object) -> Array:
    if isinstance(number, bool | np.bool_):
        return np.asarray(number)
    return np.asarray(number, np.int64 if isinstance(number, int | np.integer) else np.float64)


class Row:
    """One world of a struct, as Python sees it."""

    def __init__(self, struct: Struct, world: int) -> None:
        vars(self).update(_struct=struct, _world=world)

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._struct, name)
        if isinstance(value, Struct):
            return Row(value, self._world)
        return value[self._world % len(value)] if name in self._struct._per_world else value

    def __setattr__(self, name: str, value: Any) -> None:
        self._struct.rows()[name][self._world] = value


def whole(row: S) -> tuple[S, int]:
    """From one world's row, the struct and the world's index, as an entry takes them."""
    return vars(row)["_struct"], vars(row)["_world"]


typeof_impl.register(Struct, lambda struct, _context: struct.numba_type())
