"""Arithmetic on short tuples, in compiled code only.

A tuple's length is part of its type. Code that uses these functions is therefore written once, is
compiled for each length that it meets, and keeps its sums in registers. Where a function takes
`like`, it only reads that tuple's length.
"""

import operator
from functools import partial, reduce
from typing import Any

from numba import types
from numba.core import cgutils

from tauforest.core.jit import intrinsic

Vector = tuple[float, ...]


def _operation(context: Any, builder: Any, name: Any, left: Any, right: Any) -> Any:
    """A function of two values of these types. Its result has the type `left`."""
    emit = context.get_function(name, left(left, right))
    return lambda a, b: emit(builder, (a, b))


@intrinsic
def filled(_: Any, like: Any, value: Any) -> Any:
    """The value in every place."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_tuple(builder, signature.return_type, [values[1]] * len(like))

    return types.UniTuple(value, len(like))(like, value), generate


def _read(like: Any, matrix: Any, index: Any, is_row: bool) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(matrix)(context, builder, values[1])
        fixed, entries = context.cast(builder, values[2], index, types.intp), []
        for k in map(partial(context.get_constant, types.intp), range(len(like))):
            place = [fixed, k] if is_row else [k, fixed]
            entries.append(
                builder.load(cgutils.get_item_pointer(context, builder, matrix, array, place))
            )
        return context.make_tuple(builder, signature.return_type, entries)

    return types.UniTuple(matrix.dtype, len(like))(like, matrix, index), generate


@intrinsic(prefer_literal=False)
def row_of(_: Any, like: Any, matrix: Any, row: Any) -> Any:
    """matrix[row, :len(like)]."""
    return _read(like, matrix, row, is_row=True)


@intrinsic(prefer_literal=False)
def column_of(_: Any, like: Any, matrix: Any, column: Any) -> Any:
    """matrix[:len(like), column]."""
    return _read(like, matrix, column, is_row=False)


@intrinsic
def plus(_: Any, sums: Any, factor: Any, other: Any) -> Any:
    """sums + factor * other. The factor has the type of the sums: a number, or lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        add = _operation(context, builder, operator.add, factor, factor)
        times = _operation(context, builder, operator.mul, factor, other.dtype)
        pairs = zip(*(cgutils.unpack_tuple(builder, values[k]) for k in (0, 2)), strict=True)
        return context.make_tuple(builder, sums, [add(a, times(values[1], b)) for a, b in pairs])

    return sums(sums, factor, other), generate


@intrinsic
def dot(_: Any, first: Any, second: Any) -> Any:
    """The sum of the products, from the first to the last."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = map(builder.fmul, *(cgutils.unpack_tuple(builder, each) for each in values))
        return reduce(builder.fadd, products)

    return types.float64(first, second), generate
