"""Teaches Numba to read a `Struct`.

In compiled code a struct is a pointer to 64-bit words and the index of a world. The words hold,
field after field:

    nested struct       the address of its words
    common number       its bits
    common array        address, shape
    per-world field     address, bytes from one world to the next, shape of one row

Arrays built from the words own no memory, so kernels count no references. The words never change
during a call, which lets LLVM lift their loads out of loops.
"""

import hashlib
import operator
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

from gtrl_envs.core.compiler import is_kernel, is_ours

_WORD = ir.IntType(64)


class Slot(NamedTuple):
    """How one field is stored."""

    item: Any  # a Numba number type, or a StructType
    ndim: int = 0
    per_world: bool = False
    #: The lengths of a row, or a `Size`'s value, where they are compiled in as constants.
    known: tuple[int | None, ...] = ()

    @property
    def n_words(self) -> int:
        return 1 + self.per_world + self.ndim

    @property
    def type(self) -> Any:
        return types.Array(self.item, self.ndim, "C") if self.ndim else self.item


class StructType(types.Type):
    """A struct class with one layout. Its name, which symbols are built from, tells both apart."""

    def __init__(self, cls: type, slots: dict[str, Slot]) -> None:
        self.cls = cls
        self.slots = slots
        # Outside classes can be redefined under one name, as in a notebook.
        identity = (cls.__module__, slots, 0 if is_ours(cls.__module__) else id(cls))
        super().__init__(f"{cls.__name__}_{hashlib.sha1(repr(identity).encode()).hexdigest()[:10]}")

    @property
    def key(self) -> tuple[type, str]:
        return self.cls, self.name

    def classes(self) -> Iterator[type]:
        """Every class whose kernels this type can reach."""
        yield self.cls
        for slot in self.slots.values():
            if isinstance(slot.item, StructType):
                yield from slot.item.classes()


@register_model(StructType)
class _Model(models.StructModel):
    def __init__(self, manager: Any, struct: StructType) -> None:
        members = [("address", types.int64), ("world", types.int64)]
        super().__init__(manager, struct, members)


def _reference(context: Any, builder: Any, struct: StructType, address: Any, world: Any) -> Any:
    reference = context.make_helper(builder, struct)
    reference.address = address
    reference.world = world
    return reference._getvalue()


@unbox(StructType)
def _from_python(struct: StructType, obj: Any, c: Any) -> Any:
    """A struct passed from Python stands for its first world."""
    boxed = c.pyapi.object_getattr_string(obj, "_address")
    address = c.pyapi.long_as_longlong(boxed)
    c.pyapi.decref(boxed)
    reference = _reference(c.context, c.builder, struct, address, _WORD(0))
    return NativeValue(reference, is_error=c.pyapi.c_api_error())


@type_callable(operator.getitem)
def _type_indexing(_context: Any) -> Any:
    def typer(struct: Any, world: Any) -> Any:
        picks_world = isinstance(struct, StructType) and isinstance(world, types.Integer)
        return struct if picks_world else None

    return typer


@lower_builtin(operator.getitem, StructType, types.Integer)
def _pick_world(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    reference = context.make_helper(builder, signature.args[0], args[0])
    reference.world = context.cast(builder, args[1], signature.args[1], types.int64)
    return reference._getvalue()


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        if name in struct.slots:
            return struct.slots[name].type
        if not is_kernel(method := getattr(struct.cls, name, None)):
            return None

        class Call(templates.AbstractTemplate):
            key = (StructType, name)

            def generic(self, args: Any, keywords: Any) -> Any:
                callee = types.Dispatcher(method)
                args = (struct, *map(types.unliteral, args))
                return callee.get_call_type(self.context, args, keywords).as_method()

        return types.BoundFunction(Call, struct)


@cache
def expose_method(name: str) -> None:
    """Let kernels call methods of this name. The struct's class decides which one runs."""

    @lower_builtin((StructType, name), StructType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        callee = types.Dispatcher(getattr(signature.args[0].cls, name))
        return context.get_function(callee, signature)(builder, args)


def _locate(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    """The field's first word (moved to this world's row), its shape, and the world."""
    reference = context.make_helper(builder, struct, value)
    position = list(struct.slots).index(name)
    first = sum(slot.n_words for slot in list(struct.slots.values())[:position])
    # Told that all the words can be read, LLVM also lifts loads that sit behind a branch.
    start = builder.inttoptr(reference.address, _WORD.as_pointer())
    n_bytes = 8 * sum(slot.n_words for slot in struct.slots.values())
    start.set_metadata("dereferenceable", builder.module.add_metadata([_WORD(n_bytes)]))
    words = []
    for k in range(struct.slots[name].n_words):
        word = builder.load(builder.gep(start, [_WORD(first + k)], inbounds=True), align=1)
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        words.append(word)
    head, *shape = words
    if struct.slots[name].per_world:
        head = builder.add(head, builder.mul(shape.pop(0), reference.world))
    for length in shape:  # which spares indices derived from it the test for being negative
        length.set_metadata("range", builder.module.add_metadata([_WORD(0), _WORD(2**40)]))
    known = struct.slots[name].known
    if known and not shape:
        head = _WORD(known[0])
    elif known:
        shape = [length if n is None else _WORD(n) for length, n in zip(shape, known, strict=True)]
    return head, shape, reference.world


def _pointer(context: Any, builder: Any, address: Any, item: Any) -> Any:
    return builder.inttoptr(address, context.get_data_type(item).as_pointer())


@lower_getattr_generic(StructType)
def _read(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    slot = struct.slots[name]
    head, shape, world = _locate(context, builder, struct, value, name)
    if isinstance(slot.item, StructType):
        return _reference(context, builder, slot.item, head, world)
    if slot.ndim == 0 and not slot.per_world:
        if slot.item == types.float64:
            return builder.bitcast(head, ir.DoubleType())
        return context.cast(builder, head, types.int64, slot.item)
    data = _pointer(context, builder, head, slot.item)
    if slot.ndim == 0:
        return context.unpack_value(builder, slot.item, data)
    strides = [_WORD(context.get_abi_sizeof(context.get_data_type(slot.item)))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(slot.type)(context, builder)
    context.populate_array(
        array,
        data=data,
        shape=cgutils.pack_array(builder, shape),
        strides=cgutils.pack_array(builder, strides),
        itemsize=strides[-1],
        meminfo=None,
    )
    return array._getvalue()


@lower_setattr_generic(StructType)
def _write(context: Any, builder: Any, signature: Any, args: Sequence[Any], name: str) -> None:
    struct, given = signature.args
    slot = struct.slots[name]
    if slot.ndim or not slot.per_world:
        raise TypeError(f"a kernel can assign only to per-world numbers, which {name} is not")
    head, _, _ = _locate(context, builder, struct, args[0], name)
    number = context.cast(builder, args[1], given, slot.item)
    context.pack_value(builder, slot.item, number, _pointer(context, builder, head, slot.item))
