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
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature, templates
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

from gtrl_envs.jit.cache import is_ours
from gtrl_envs.jit.compiler import Kernel

_WORD = ir.IntType(64)
_PAIR = ir.ArrayType(_WORD, 2)
#: What an intrinsic returns: its signature, and the function that emits its code.
Intrinsic = tuple[Signature, Callable[..., ir.Value]]


class Slot(NamedTuple):
    """How one field is stored."""

    item: types.Type  # a Numba number type, or a StructType
    ndim: int = 0
    per_world: bool = False
    #: The lengths of a row, or a `Size`'s value, where they are compiled in as constants.
    known: tuple[int | None, ...] = ()

    @property
    def n_words(self) -> int:
        return 1 + self.per_world + self.ndim

    @property
    def type(self) -> types.Type:
        if not self.ndim:
            return self.item
        return types.Array(self.item, self.ndim, "C", readonly=not self.per_world)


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


register_model(StructType)(lambda manager, struct: models.PrimitiveModel(manager, struct, _PAIR))


@unbox(StructType)
def _from_python(struct: StructType, obj: ir.Value, c: Any) -> Any:
    """A struct passed from Python stands for its first world."""
    boxed = c.pyapi.object_getattr_string(obj, "address")
    address = c.pyapi.long_as_longlong(boxed)
    c.pyapi.decref(boxed)
    return NativeValue(
        c.builder.insert_value(_PAIR(None), address, 0), is_error=c.pyapi.c_api_error()
    )


@type_callable(operator.getitem)
def _type_indexing(_context: TypingContext) -> Callable[..., StructType | None]:
    def typer(struct: types.Type, world: types.Type) -> StructType | None:
        picks_world = isinstance(struct, StructType) and isinstance(world, types.Integer)
        return struct if picks_world else None

    return typer


@lower_builtin(operator.getitem, StructType, types.Integer)
def _pick_world(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
) -> ir.Value:
    world = context.cast(builder, args[1], signature.args[1], types.int64)
    return builder.insert_value(args[0], world, 1)


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> types.Type | None:
        if name in struct.slots:
            return struct.slots[name].type
        if not isinstance(method := getattr(struct.cls, name, None), Kernel):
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
    def call_method(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        callee = types.Dispatcher(getattr(signature.args[0].cls, name))
        return context.get_function(callee, signature)(builder, args)


def _locate(
    builder: ir.IRBuilder, struct: StructType, value: ir.Value, name: str
) -> tuple[ir.Value, list[ir.Value]]:
    """The field's first word (moved to this world's row), and its shape."""
    address, world = cgutils.unpack_tuple(builder, value)
    position = list(struct.slots).index(name)
    first = sum(slot.n_words for slot in list(struct.slots.values())[:position])
    # Told that all the words can be read, LLVM also lifts loads that sit behind a branch.
    start = builder.inttoptr(address, _WORD.as_pointer())
    n_bytes = 8 * sum(slot.n_words for slot in struct.slots.values())
    start.set_metadata("dereferenceable", builder.module.add_metadata([_WORD(n_bytes)]))
    words = []
    for k in range(struct.slots[name].n_words):
        word = builder.load(builder.gep(start, [_WORD(first + k)], inbounds=True), align=1)
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        words.append(word)
    head, *shape = words
    if struct.slots[name].per_world:
        head = builder.add(head, builder.mul(shape.pop(0), world))
    for length in shape:  # which spares indices derived from it the test for being negative
        length.set_metadata("range", builder.module.add_metadata([_WORD(0), _WORD(2**40)]))
    known = struct.slots[name].known
    if known and not shape:
        head = _WORD(known[0])
    elif known:
        shape = [length if n is None else _WORD(n) for length, n in zip(shape, known, strict=True)]
    return head, shape


@lower_getattr_generic(StructType)
def _read(
    context: BaseContext, builder: ir.IRBuilder, struct: StructType, value: ir.Value, name: str
) -> ir.Value:
    slot = struct.slots[name]
    head, shape = _locate(builder, struct, value, name)
    if isinstance(slot.item, StructType):
        return builder.insert_value(value, head, 0)
    if slot.ndim == 0 and not slot.per_world:
        if slot.item == types.float64:
            return builder.bitcast(head, ir.DoubleType())
        return context.cast(builder, head, types.int64, slot.item)
    data = builder.inttoptr(head, context.get_data_type(slot.item).as_pointer())
    if slot.ndim == 0:
        return context.unpack_value(builder, slot.item, data)
    return array_at(context, builder, slot.type, data, shape)


def array_at(
    context: BaseContext,
    builder: ir.IRBuilder,
    kind: types.Array,
    data: ir.Value,
    shape: Sequence[ir.Value],
) -> ir.Value:
    """An array that owns no memory."""
    strides = [_WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


@lower_setattr_generic(StructType)
def _write(
    context: BaseContext,
    builder: ir.IRBuilder,
    signature: Signature,
    args: Sequence[ir.Value],
    name: str,
) -> None:
    struct, given = signature.args
    slot = struct.slots[name]
    if slot.ndim or not slot.per_world:
        raise TypeError(f"a kernel can assign only to per-world numbers, which {name} is not")
    head, _ = _locate(builder, struct, args[0], name)
    data = builder.inttoptr(head, context.get_data_type(slot.item).as_pointer())
    context.pack_value(builder, slot.item, context.cast(builder, args[1], given, slot.item), data)


@intrinsic
def call(
    _typing: TypingContext, _code: types.Type, _struct: types.Type, args: types.Type
) -> Intrinsic:
    """Call the entry at `code`, which returns a bool, on a struct at an address and on `args`.

    The first of `args` is a struct too, and its world is the one meant. Exceptions pass through.
    """

    def emit(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: Sequence[ir.Value]
    ) -> ir.Value:
        code, address, rest = values[0], values[1], cgutils.unpack_tuple(builder, values[2])
        # Every struct is passed alike, so the second's type can stand for the first's.
        kinds, struct = (args[0], *args), builder.insert_value(rest[0], address, 0)
        callee = context.call_conv.get_function_type(types.boolean, kinds).as_pointer()
        status, result = context.call_conv.call_function(
            builder, builder.inttoptr(code, callee), types.boolean, kinds, (struct, *rest)
        )
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return result

    return types.boolean(types.int64, types.int64, args), emit
