"""Many floats at once, for the few loops where LLVM's own vectoriser is not enough.

Lanes are 64 bytes of an array: eight float64 or sixteen float32. They take arithmetic, comparisons,
`abs`, `min`, `max` and `math.sqrt`, with numbers or with their like. So a formula that uses `where`
in place of `if` is written once, and serves both. LLVM maps them to whatever SIMD there is.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from gtrl_envs.jit.lowering import Intrinsic, array_at

BYTES = 64
#: How many lanes there are of float64, and of float32.
WIDTH, LANES = BYTES // 8, BYTES // 4
#: A float, or lanes of them.
Reals = Any

_INT, _INDEX = ir.IntType(64), ir.IntType(32)


class _Lanes(types.Type):
    """Of floats, or of the booleans that comparing them gives."""

    def __init__(self, item: types.Type, width: int) -> None:
        self.item, self.width = item, width
        super().__init__(f"{item}x{width}")

    @classmethod
    def of(cls, array: types.Type) -> "_Lanes":
        return cls(array.dtype, 8 * BYTES // array.dtype.bitwidth)


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, lanes: _Lanes) -> None:
        item = manager.lookup(lanes.item).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(item, lanes.width))


def _repeat(builder: ir.IRBuilder, number: ir.Value, width: int) -> ir.Value:
    first = builder.insert_element(ir.VectorType(number.type, width)(None), number, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, width)(None))


def _widen(
    context: BaseContext,
    builder: ir.IRBuilder,
    lanes: _Lanes,
    values: Sequence[ir.Value],
    kinds: Sequence[types.Type],
) -> list[ir.Value]:
    """The values, with each plain number repeated in every lane."""
    return [
        value
        if isinstance(kind, _Lanes)
        else _repeat(builder, context.cast(builder, value, kind, lanes.item), lanes.width)
        for value, kind in zip(values, kinds, strict=True)
    ]


def _llvm(
    builder: ir.IRBuilder, name: str, vector: ir.Type, result: ir.Type, *args: ir.Value
) -> ir.Value:
    """Call the LLVM intrinsic `name`, in which {} stands for the vector's type."""
    name = name.format(f"v{vector.count}{vector.element.intrinsic_name}")
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _first_lanes(kinds: Sequence[Any]) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _Lanes)), None)


def _teach(function: object, emit: Callable[..., ir.Value], *, compares: bool = False) -> None:
    """Give a Python operator or function, of one or two arguments, its meaning on lanes."""

    def lower(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        lanes = _first_lanes(signature.args)
        return emit(builder, *_widen(context, builder, lanes, args, signature.args))

    @infer_global(function)
    class Template(AbstractTemplate):
        def generic(self, args: Any, _keywords: Any) -> Any:
            if (lanes := _first_lanes(args)) is None:
                return None
            return (_Lanes(types.boolean, lanes.width) if compares else lanes)(*args)

    for kinds in (_Lanes,), (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        lower_builtin(function, *kinds)(lower)


def _lesser(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", y, x), y, x)


_teach(operator.add, ir.IRBuilder.fadd)
_teach(operator.sub, ir.IRBuilder.fsub)
_teach(operator.mul, ir.IRBuilder.fmul)
_teach(operator.truediv, ir.IRBuilder.fdiv)
_teach(operator.neg, ir.IRBuilder.fneg)
_teach(operator.and_, ir.IRBuilder.and_)
_teach(operator.lt, lambda b, x, y: b.fcmp_ordered("<", x, y), compares=True)
_teach(operator.gt, lambda b, x, y: b.fcmp_ordered(">", x, y), compares=True)
_teach(operator.ne, lambda b, x, y: b.fcmp_unordered("!=", x, y), compares=True)
_teach(min, _lesser)
_teach(max, lambda b, x, y: b.select(b.fcmp_ordered(">", y, x), y, x))
_teach(abs, lambda b, x: _llvm(b, "llvm.fabs.{}", x.type, x.type, x))
_teach(math.sqrt, lambda b, x: _llvm(b, "llvm.sqrt.{}", x.type, x.type, x))


@intrinsic
def where(
    _typing: TypingContext, condition: types.Type, yes: types.Type, no: types.Type
) -> Intrinsic:
    """`yes if condition else no`, lane by lane or for plain numbers."""
    if not isinstance(condition, _Lanes):
        plain = types.float64(types.boolean, types.float64, types.float64)
        return plain, lambda _context, builder, _signature, args: builder.select(*args)
    lanes = _Lanes(types.float64 if condition.width == WIDTH else types.float32, condition.width)

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        return builder.select(*_widen(context, builder, lanes, args, signature.args))

    return lanes(condition, yes, no), emit


def _address(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
) -> ir.Value:
    """Of `array[first]`, which are the first two arguments."""
    return builder.gep(
        context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]]
    )


@intrinsic
def load(_typing: TypingContext, array: types.Type, _first: types.Type) -> Intrinsic:
    """The lanes that start at `array[first]`. All of them must lie in the array."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(
            builder.bitcast(_address(context, builder, signature, args), pointer), align=4
        )

    return _Lanes.of(array)(array, types.int64), emit


@intrinsic
def load_padded(_typing: TypingContext, array: types.Type, _first: types.Type) -> Intrinsic:
    """A slower `load`, whose lanes past the array's end are infinite."""
    lanes = _Lanes.of(array)

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        left = builder.sub(context.make_array(array)(context, builder, args[0]).nitems, args[1])
        numbers = ir.VectorType(_INT, lanes.width)(list(range(lanes.width)))
        inside = builder.icmp_signed("<", numbers, _repeat(builder, left, lanes.width))
        vector = context.get_value_type(lanes)
        pointer = builder.bitcast(_address(context, builder, signature, args), vector.as_pointer())
        arguments = pointer, _INDEX(4), inside, vector([math.inf] * lanes.width)
        return _llvm(builder, "llvm.masked.load.{}.p0", vector, vector, *arguments)

    return lanes(array, types.int64), emit


@intrinsic
def store(
    _typing: TypingContext, array: types.Type, _first: types.Type, lanes: types.Type
) -> Intrinsic:
    """Write lanes from `array[first]` on, rounded to its dtype. All must lie in the array."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        vector = ir.VectorType(context.get_value_type(array.dtype), lanes.width)
        pointer = builder.bitcast(_address(context, builder, signature, args), vector.as_pointer())
        builder.store(builder.fptrunc(args[2], vector), pointer, align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, lanes), emit


def _fold(combine: Callable[..., ir.Value]) -> Any:
    """Reduces lanes by halves, in an order that is the same on every processor."""

    def emit(
        _context: BaseContext,
        builder: ir.IRBuilder,
        _signature: Signature,
        args: Sequence[ir.Value],
    ) -> ir.Value:
        values, width = args[0], args[0].type.count
        for half in (width >> level for level in range(1, width.bit_length())):
            partners = ir.VectorType(_INDEX, width)([k ^ half for k in range(width)])
            values = combine(builder, values, builder.shuffle_vector(values, values, partners))
        return builder.extract_element(values, _INT(0))

    return intrinsic(lambda _typing, lanes: (lanes.item(lanes), emit))


total, least = _fold(ir.IRBuilder.fadd), _fold(_lesser)


def _tally(then: Callable[..., ir.Value]) -> Any:
    def emit(
        _context: BaseContext,
        builder: ir.IRBuilder,
        _signature: Signature,
        args: Sequence[ir.Value],
    ) -> ir.Value:
        packed = builder.bitcast(args[0], ir.IntType(args[0].type.count))
        return then(builder, builder.zext(packed, _INT))

    return intrinsic(lambda _typing, mask: (types.int64(mask), emit))


#: A comparison's outcome as a number whose bit k is lane k, and as the count of true lanes.
bits, count = _tally(lambda _builder, number: number), _tally(ir.IRBuilder.ctpop)


@intrinsic
def lowest(_typing: TypingContext, _number: types.Type) -> Intrinsic:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.cttz(
        *args, cgutils.true_bit
    )


@intrinsic(prefer_literal=True)
def scratch(_typing: TypingContext, length: types.Type, like: types.Type) -> Intrinsic:
    """An array on the stack, of a constant length and `like`'s dtype, until the kernel returns."""
    kind = like.dtype[::1]

    def emit(
        context: BaseContext, builder: ir.IRBuilder, _signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        data = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), length.literal_value)
        data.align = BYTES
        return array_at(context, builder, kind, data, args[:1])

    return kind(length, like), emit
