"""Plain stand-ins for numpy's functions in compiled code.

numba's own `np.zeros`, `max()` and the like are general, and each use with a new type takes a
tenth of a second or more to compile.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import populate_array

from tauforest.core.jit import allocating, inline
from tauforest.core.layout import Array

_ALIGNMENT = 64  # bytes: a line of the cache


def aligned_zeros(n_lines: int, length: int, dtype: Any = np.float64) -> Array:
    """For Python: a matrix whose lines are lengthened so that each starts a line of the cache.

    A vector that straddles two of those takes twice as long to load.
    """
    item = np.dtype(dtype).itemsize
    step = _ALIGNMENT // item
    width = -(-length // step) * step
    memory = np.zeros(n_lines * width + step, dtype)
    return memory[-memory.ctypes.data // item % step :][: n_lines * width].reshape(n_lines, width)


def zeros(shape: int | tuple[int, ...], dtype: Any = np.float64) -> Array:
    """`np.zeros`, for functions that may allocate."""
    return np.zeros(shape, dtype)


@type_callable(zeros)
def _type_of_zeros(_: Any) -> Any:
    def typer(shape, dtype=None):  # type: ignore[no-untyped-def]  # numba reads the signature
        n_axes = len(shape) if isinstance(shape, types.BaseTuple) else 1
        return types.Array(dtype.dtype if dtype else types.float64, n_axes, "C")

    return typer


@lower_builtin(zeros, types.VarArg(types.Any))
def _emit_zeros(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, lengths = signature.return_type, signature.args[0]
    given = [(values[0], lengths)]
    if not isinstance(lengths, types.Integer):
        given = list(zip(cgutils.unpack_tuple(builder, values[0]), lengths, strict=True))
    shape = [context.cast(builder, *length, types.intp) for length in given]
    item = context.get_data_type(kind.dtype)
    item_size = context.get_constant(types.intp, context.get_abi_sizeof(item))
    size, strides = item_size, list[Any]()
    for length in reversed(shape):
        size, strides = builder.mul(size, length), [size, *strides]
    memory = context.nrt.meminfo_alloc_aligned(builder, size, _ALIGNMENT)  # or a MemoryError
    data = context.nrt.meminfo_data(builder, memory)
    cgutils.memset(builder, data, size, 0)
    array = context.make_array(kind)(context, builder)
    populate_array(
        array, builder.bitcast(data, item.as_pointer()), shape, strides, item_size, memory
    )
    return array._getvalue()


@inline
def assign(target: Array, source: Array) -> None:
    """target[:] = source, without numba's checks for shape and overlap."""
    for i in range(source.size):
        target[i] = source[i]


@allocating
def copied(values: Array) -> Array:
    """A copy of a vector."""
    copy = zeros(values.size, values.dtype)
    assign(copy, values)
    return copy


@allocating
def all_rows(n: int) -> Array:
    """0, 1, ..., n - 1."""
    rows = zeros(n, np.uint32)
    for i in range(n):
        rows[i] = i
    return rows


@inline
def largest(values: Array) -> int:
    """The largest of some integers, or 0 if none is positive."""
    found = 0
    for value in values:
        found = value if value > found else found
    return found


@inline
def summed(values: Array) -> float:
    """The sum of a vector, from the first entry to the last."""
    result = 0.0
    for value in values:
        result += value
    return result
