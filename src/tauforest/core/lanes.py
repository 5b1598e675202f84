"""Eight doubles handled at once, for the loops that a forest spends its time in.

LLVM vectorises neither sums nor `exp` and `log` unless it may reorder arithmetic, and then
results depend on the vector width. `Lanes` fixes the order: it is eight wide on every processor,
supports + - * / with other lanes and with scalars, and exists in compiled code only.
"""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from tauforest.core.jit import inline, intrinsic

WIDTH = 8
Lanes = Any

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


def _widened(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    scalar = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_DOUBLES(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES([0] * WIDTH))


def _elementwise(emit: Any, *kinds: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_widened(context, builder, *pair) for pair in pairs))

    return _lanes(*kinds), generate


def _define(instruction: str, *operators: Any) -> None:
    def emit(builder: Any, x: Any, y: Any) -> Any:
        return getattr(builder, instruction)(x, y, flags=["contract"])

    _, generate = _elementwise(emit)
    for each in operators:
        type_callable(each)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
        for pair in ((_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)):
            lower_builtin(each, *pair)(generate)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The value in every lane."""
    return _elementwise(lambda builder, x: x, value)


@intrinsic
def lane_numbers(_: Any) -> Any:
    """0, 1, ..., 7."""
    return _elementwise(lambda builder: _DOUBLES([float(i) for i in range(WIDTH)]))


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a < b, and `otherwise` in the rest."""

    def emit(builder: Any, x: Any, y: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", x, y), yes, no)

    return _elementwise(emit, a, b, then, otherwise)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, values[0])
    row, column = (context.cast(builder, values[k], signature.args[k], types.intp) for k in (1, 2))
    position = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
    return builder.bitcast(builder.gep(matrix.data, [position]), _DOUBLES.as_pointer())


@intrinsic(prefer_literal=False)
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column:column + 8] of a C-ordered matrix of doubles."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _lanes(matrix, row, column), generate


@intrinsic(prefer_literal=False)
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """matrix[row, column:column + 8] = value."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = _widened(context, builder, values[3], signature.args[3])
        builder.store(wide, _address(context, builder, signature, values), align=8)

    return types.void(matrix, row, column, value), generate


@intrinsic(prefer_literal=False)
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start bringing matrix[row, column] into the cache. The matrix may be of any type."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        byte, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        address = builder.bitcast(_address(context, builder, signature, values), byte)
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # to read, keep, as data

    return types.void(matrix, row, column), generate


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x = values[0]
        for step in (4, 2, 1):
            swapped = builder.shuffle_vector(x, x, _INDICES([i ^ step for i in range(WIDTH)]))
            x = builder.fadd(x, swapped)
        return builder.extract_element(x, ir.IntType(32)(0))

    return types.float64(value), generate


# Adding this to a small double rounds it, and leaves the integer in the lowest bits.
_ROUNDER = 1.5 * 2.0**52
_LOG2 = math.log(2.0)
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / (2 * k + 1) for k in range(9, -1, -1))


@intrinsic
def _power_of_two(_: Any, rounded: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        biased = builder.add(builder.bitcast(x, _BITS), _BITS([1023] * WIDTH))
        return builder.bitcast(builder.shl(biased, _BITS([52] * WIDTH)), _DOUBLES)

    return _elementwise(emit, rounded)


@intrinsic
def _exponent(_: Any, value: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        biased = builder.lshr(builder.bitcast(x, _BITS), _BITS([52] * WIDTH))
        placed = builder.or_(biased, builder.bitcast(_DOUBLES([2.0**52] * WIDTH), _BITS))
        return builder.fsub(builder.bitcast(placed, _DOUBLES), _DOUBLES([2.0**52 + 1023] * WIDTH))

    return _elementwise(emit, value)


@inline
def exp(x: Lanes) -> Lanes:
    """exp(x), with x held within ±300 so that a product of two results stays finite."""
    x = if_less(x, -300.0, -300.0, if_less(300.0, x, 300.0, x))
    rounded = x * (1 / _LOG2) + _ROUNDER
    rest = x - (rounded - _ROUNDER) * _LOG2
    series = splat(0.0)
    for coefficient in _EXP_SERIES:
        series = series * rest + coefficient
    return series * _power_of_two(rounded)


@inline
def log(x: Lanes) -> Lanes:
    """log(x) for positive, finite x."""
    exponent = _exponent(x * math.sqrt(2.0))
    mantissa = x * _power_of_two(_ROUNDER - exponent)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    series = splat(0.0)
    for coefficient in _ATANH_SERIES:
        series = series * square + coefficient
    return exponent * _LOG2 + ratio * series
