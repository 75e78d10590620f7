"""Short vectors for kernels, where the compiler would not vectorise a loop by itself.

A vector is a value, with the operators of a number; a scalar on its right is repeated. LLVM maps
it to whatever registers the processor has. Nothing here checks bounds, or runs outside a kernel.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

from .._compat import get_or_insert_function

# Callers leave out the first argument, which type checkers cannot know.
intrinsic: Any = extending.intrinsic


class Vector(types.Type):
    """The type of `lanes` values of float64, uint64 or bool."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    blank = context.get_value_type(vector)(None)
    scalar = context.cast(builder, value, given, vector.dtype)
    first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), vector.lanes)(None))


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(
        builder.gep(data, [args[1]]), context.get_value_type(vector).as_pointer()
    )


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call the LLVM intrinsic `name` for the type of the first argument."""
    kind = args[0].type
    suffix = (
        kind.intrinsic_name
        if not isinstance(kind, ir.VectorType)
        else (f"v{kind.count}{kind.element.intrinsic_name}")
    )
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(
        get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), args
    )


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Return `lanes` values from ``array.flat[index]`` on. `lanes` is a constant."""
    if array.layout != "C":
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, vector)
        return builder.load(address, align=4, typ=context.get_value_type(vector))

    return vector(array, types.intp, lanes), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector to ``array.flat[index]`` and on."""
    if array.layout != "C" or array.dtype != vector.dtype:
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args, vector), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, vector), emit


@intrinsic(prefer_literal=True)
def repeated(typing: Any, scalar: Any, lanes: Any) -> Any:
    """Return a vector with `scalar` in each of its `lanes`."""
    vector = Vector(types.unliteral(scalar), lanes.literal_value)
    return vector(scalar, lanes), lambda c, b, _, args: _as_vector(c, b, args[0], scalar, vector)


@intrinsic
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """Return `yes` in the lanes where `mask` holds, and `no` in the others."""
    vector = yes if isinstance(yes, Vector) else Vector(types.unliteral(yes), mask.lanes)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = _as_vector(context, builder, args[1], yes, vector)
        return builder.select(args[0], first, _as_vector(context, builder, args[2], no, vector))

    return vector(mask, yes, no), emit


@intrinsic
def as_word(typing: Any, mask: Any) -> Any:
    """Return a mask of up to 64 lanes as the bits of a uint64, the first lane lowest."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.uint64(mask), emit


@intrinsic
def reinterpret(typing: Any, vector: Any) -> Any:
    """Return the bits of floats as integers, or those of integers as floats."""
    other = Vector(types.uint64 if vector.dtype == types.float64 else types.float64, vector.lanes)
    return other(vector), lambda c, b, _, args: b.bitcast(args[0], c.get_value_type(other))


@intrinsic
def count_ones(typing: Any, words: Any) -> Any:
    """Return the number of set bits of a word, or of each in a vector."""
    return words(words), lambda c, b, _, args: _call(b, "ctpop", args[0].type, args[0])


@intrinsic
def lowest_one(typing: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of a word; 64 if there is none."""
    return word(word), lambda c, b, _, args: b.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def add_lanes(typing: Any, vector: Any) -> Any:
    """Return the sum of a vector's lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if vector.dtype != types.float64:
            return _call(builder, "vector.reduce.add", args[0].type.element, args[0])
        total = ir.DoubleType()(0)
        for lane in range(vector.lanes):
            total = builder.fadd(total, builder.extract_element(args[0], ir.IntType(32)(lane)))
        return total

    return vector.dtype(vector), emit


@intrinsic
def magnitude(typing: Any, vector: Any) -> Any:
    """Return the absolute values of a vector of floats."""
    return vector(vector), lambda c, b, _, args: _call(b, "fabs", args[0].type, args[0])


@intrinsic
def larger(typing: Any, vector: Any, other: Any) -> Any:
    """Return the larger float in each lane."""
    return vector(vector, other), _binary(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))


@intrinsic
def smaller(typing: Any, vector: Any, other: Any) -> Any:
    """Return the smaller float in each lane."""
    return vector(vector, other), _binary(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))


def _binary(operation: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """Return the code generator for ``operation(builder, vector, vector or scalar)``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, other = signature.args
        return operation(builder, args[0], _as_vector(context, builder, args[1], other, vector))

    return emit


def _define(symbol: Any, on_floats: Any, on_integers: Any, compares: bool = False) -> None:
    @type_callable(symbol)
    def _(typing: Any) -> Callable[[Any, Any], Any]:
        def result(left: Any, right: Any) -> Any:
            if isinstance(left, Vector) and (left == right or isinstance(right, types.Number)):
                return Vector(types.boolean, left.lanes) if compares else left
            return None

        return result

    @lower_builtin(symbol, Vector, Vector)
    @lower_builtin(symbol, Vector, types.Number)
    def _(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operation = on_floats if isinstance(signature.args[0].dtype, types.Float) else on_integers
        return _binary(operation)(context, builder, signature, args)


_define(operator.add, ir.IRBuilder.fadd, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.fsub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.fmul, ir.IRBuilder.mul)
_define(operator.and_, None, ir.IRBuilder.and_)
_define(operator.or_, None, ir.IRBuilder.or_)
_define(operator.xor, None, ir.IRBuilder.xor)
_define(operator.lshift, None, ir.IRBuilder.shl)
_define(operator.rshift, None, ir.IRBuilder.lshr)
_define(operator.lt, lambda b, x, y: b.fcmp_ordered("<", x, y), None, compares=True)
_define(
    operator.gt,
    lambda b, x, y: b.fcmp_ordered(">", x, y),
    lambda b, x, y: b.icmp_unsigned(">", x, y),
    compares=True,
)
