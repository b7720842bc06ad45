"""A float32 vector type for Numba, lowered to generic LLVM operations that every CPU target supports.

Numba's own vectoriser leaves `exp` and `log` scalar, stops at 256 bits and adds a scalar tail to each
row.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import (
    NativeValue,
    intrinsic,
    models,
    overload,
    overload_attribute,
    register_model,
    typeof_impl,
    unbox,
)

from w2h.native.jit import FASTMATH, inline

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
LINE = 16  # float32 numbers in a cache line

Vector = Any  # LANES float32 numbers; exists only inside jitted code
_I32 = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_I32, LANES)
_FLAGS = tuple(sorted(FASTMATH - {"reassoc"}))  # with that, LLVM chains sums that were kept apart for speed


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


@dataclass(frozen=True)
class Constant:
    """An argument whose `value` is compiled into the code, so that loops unroll and branches vanish."""

    value: int


class _ConstantType(types.Dummy):
    def __init__(self, value: int) -> None:
        self.value = value
        super().__init__(name=f"Constant({value})")


register_model(_ConstantType)(models.OpaqueModel)
typeof_impl.register(Constant, lambda constant, _: _ConstantType(int(constant.value)))
unbox(_ConstantType)(lambda numba_type, _, unboxer: NativeValue(unboxer.context.get_dummy_value()))


overload_attribute(_ConstantType, "value", jit_options={"forceinline": True})(
    lambda constant: (lambda value: lambda constant: value)(constant.value)
)


@intrinsic
def local_row(_: Any, width: Any) -> Any:
    """A matrix of one row on the caller's stack, which LLVM may keep in registers. `width` is a Constant."""
    numba_type = types.Array(types.float32, 2, "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size, matrix = width.value, context.make_array(numba_type)(context, builder)
        data = cgutils.alloca_once(builder, ir.ArrayType(_FLOATS, size // LANES))
        shape, strides = ([cgutils.intp_t(n) for n in pair] for pair in [(1, size), (4 * size, 4)])
        data = builder.bitcast(data, matrix.data.type)
        context.populate_array(matrix, data=data, shape=shape, strides=strides, itemsize=4, meminfo=None)
        return matrix._getvalue()

    return numba_type(width), build


def _ints(value: int) -> ir.Constant:
    return ir.Constant(_INTS, [value] * LANES)


def _call(builder: Any, name: str, result: Any, *args: Any, **options: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args, **options)


def _vectors(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments as vectors, with scalars broadcast."""

    def widen(value: Any, numba_type: Any) -> Any:
        scalar = context.cast(builder, value, numba_type, types.float32)
        first = builder.insert_element(_FLOATS(ir.Undefined), scalar, _I32(0))
        return builder.shuffle_vector(first, first, _ints(0))

    return [v if t == _vector else widen(v, t) for v, t in zip(args, signature.args, strict=True)]


def _address(context: Any, builder: Any, signature: Any, args: Any, lanes: int = LANES) -> Any:
    """The address of matrix[row, column], checked to the last lane when Numba's bounds checks are on."""
    numba_type = signature.args[0]
    matrix = context.make_array(numba_type)(context, builder, args[0])
    row, column = (context.cast(builder, args[k], signature.args[k], types.intp) for k in (1, 2))
    if context.enable_boundscheck:
        last = builder.add(column, column.type(lanes - 1))
        cgutils.get_item_pointer(context, builder, numba_type, matrix, [row, last], boundscheck=True)
    return cgutils.get_item_pointer(context, builder, numba_type, matrix, [row, column])


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return _vector(matrix, row, column), build


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        builder.store(args[3], builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return types.void(matrix, row, column, _vector), build


def _prefetcher(writing: bool) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args, 1), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(int(writing)), _I32(3), _I32(1))

    return intrinsic(lambda _, matrix, row, column: (types.void(matrix, row, column), build))


# Ask for the cache line of matrix[row, column]. The second takes it from other cores, ready for writing.
prefetch, prefetch_to_write = _prefetcher(False), _prefetcher(True)


@intrinsic
def total(_: Any, x: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        return _call(
            builder, name, ir.FloatType(), ir.FloatType()(0), args[0], fastmath=tuple(sorted(FASTMATH))
        )

    return types.float32(_vector), build


def _unary(emit: Callable[[Any, Any], Any]) -> Any:
    def typed(_: Any, x: Any) -> Any:
        return _vector(x), lambda context, builder, *call: emit(builder, *_vectors(context, builder, *call))

    return intrinsic(typed)


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, x: Any, y: Any) -> Any:
        return _vector(x, y), lambda context, builder, *call: emit(
            builder, *_vectors(context, builder, *call)
        )

    return intrinsic(typed)


def _define(symbols: tuple[Any, ...], instruction: str) -> None:
    operation = _binary(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=_FLAGS))
    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(
            lambda x, y: (lambda x, y: operation(x, y)) if _vector in (x, y) else None
        )


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")


def _bitwise(kept: int, added: int) -> Any:
    return _unary(
        lambda b, x: b.bitcast(b.or_(b.and_(b.bitcast(x, _INTS), _ints(kept)), _ints(added)), x.type)
    )


broadcast = _unary(lambda builder, x: x)
minimum = _binary(lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))
maximum = _binary(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))
_bits = _unary(lambda builder, x: builder.sitofp(builder.bitcast(x, _INTS), _FLOATS))
_from_bits = _unary(lambda builder, x: builder.bitcast(builder.fptosi(x, _INTS), _FLOATS))
_mantissa = _bitwise(0x007FFFFF, 0x3F800000)
_exponent = _bitwise(0x7F800000, 0)


@intrinsic
def reciprocal(_: Any, x: Any) -> Any:
    """1 / x to 4 parts in 10^4 or better: the CPU's own estimate, where it has one."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        features = context.codegen().magic_tuple()[2].split(",")
        if LANES == 16 and "+avx512f" in features:
            return _call(
                builder, "llvm.x86.avx512.rcp14.ps.512", _FLOATS, args[0], args[0], ir.IntType(16)(-1)
            )
        if LANES == 8 and "+avx" in features:
            return _call(builder, "llvm.x86.avx.rcp.ps.256", _FLOATS, args[0])
        return builder.fdiv(ir.Constant(_FLOATS, [1.0] * LANES), args[0])

    return _vector(_vector), build


@intrinsic
def _gather(_: Any, table: Any, index: Any) -> Any:
    """Both columns of table[index], for each lane. A row is fetched as one 64-bit word."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        rows, indices = builder.bitcast(data, word.as_pointer()), builder.fptosi(args[1], _INTS)
        words = ir.VectorType(word, LANES)(ir.Undefined)
        for lane in map(_I32, range(LANES)):
            row = builder.gep(rows, [builder.extract_element(indices, lane)])
            words = builder.insert_element(words, builder.load(row, align=4), lane)
        both = builder.bitcast(words, ir.VectorType(ir.FloatType(), 2 * LANES))
        columns = [builder.shuffle_vector(both, both, _INTS(list(range(k, 2 * LANES, 2)))) for k in (0, 1)]
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(_vector, 2)(table, _vector), build


REACH = 16.0  # tables span ±REACH, past which a sigmoid is 0 or 1 in float32
_STEPS = 32  # table rows per unit


def tabulate(function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A table for `look_up`: the intercept and slope of each straight piece. The end pieces run on."""
    x = np.arange(-REACH * _STEPS, REACH * _STEPS + 1) / _STEPS
    slope = np.diff(function(x)) * _STEPS
    intercept = function(x[:-1]) - slope * x[:-1]
    table = np.stack([intercept, slope], axis=1)
    table[[0, -1]] = table[[0, -1]].round()
    return table.astype(np.float32)


@inline
def look_up(table: np.ndarray, x: Vector) -> Vector:
    # `maximum` turns NaN into its second argument, so the index is in range whatever x holds.
    intercept, slope = _gather(table, minimum(maximum(x * _STEPS + REACH * _STEPS, 0), len(table) - 1))
    return intercept + slope * x


@inline
def look_up_one(table: np.ndarray, x: float) -> float:
    place = x * np.float32(_STEPS) + np.float32(REACH * _STEPS)
    place = place if place > 0 else np.float32(0)
    row = np.uint32(min(place, np.float32(2 * REACH * _STEPS - 1)))
    return table[row, 0] + table[row, 1] * x


def _correction(function: Callable[[np.ndarray], np.ndarray], degree: int) -> tuple[float, ...]:
    """The coefficients of a polynomial close to `function` on [1, 2]."""
    fit = np.polynomial.Chebyshev.interpolate(function, degree, domain=[1, 2])
    return tuple(map(float, fit.convert(kind=np.polynomial.Polynomial).coef))


# A float's bits, read as an integer, are its base-2 logarithm but for an error that depends only on
# the mantissa (Schraudolph 1999). A polynomial in the mantissa removes the error.
_PER_NAT = float(2**23 / np.log(2))
_ONE = float(127 * 2**23)
_LOG = _correction(lambda m: np.log(m) - (m - 1) * np.log(2) - _ONE / _PER_NAT, 4)
_LOG_FIRST, _LOG_REST = _LOG[0], _LOG[1:]
_EXP = _correction(lambda m: 2 ** (m - 1), 3)


@inline
def _cubic(x: Vector, c: tuple[float, ...]) -> Vector:
    return ((x * c[3] + c[2]) * x + c[1]) * x + c[0]


@inline
def exp(x: Vector) -> Vector:
    """e^x to about 1 part in 10^4, with x held within ±40 so that products of two stay finite."""
    rough = _from_bits(minimum(maximum(x, -40), 40) * _PER_NAT + _ONE)
    return _exponent(rough) * _cubic(_mantissa(rough), _EXP)


@inline
def log(x: Vector) -> Vector:
    """ln x to within 10^-4, for positive x."""
    return _cubic(_mantissa(x), _LOG_REST) * _mantissa(x) + (_bits(x) * (1 / _PER_NAT) + _LOG_FIRST)
