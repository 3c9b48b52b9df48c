"""A vector of LANES float32 values as a numba type, with arithmetic, loads and stores.

LLVM maps it onto the registers of whatever processor it compiles for. Kernels written with it
are vectorised by construction, and every lane gets the same arithmetic wherever it lies.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

# Four accumulators of this width fill half of the processor's vector registers.
LANES = 64 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 16

Vector = Any


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator that compiles a kernel on first use, and caches it if there is a place to."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher = njit(function, nogil=True, error_model="numpy", **options)
        with suppress(RuntimeError):  # neither the package's folder nor a home can be written
            dispatcher.enable_caching()
        return dispatcher

    return compiled


kernel = compiler()
inlined = njit(forceinline=True, error_model="numpy")

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class VectorType(types.Type):
    """What numba knows a vector of LANES float32 values as."""

    def __init__(self) -> None:
        super().__init__(f"float32x{LANES}")


_vector = VectorType()
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def aligned_zeros(*shape: int) -> np.ndarray:
    """float32 zeros that start on a cache line; a load across two lines costs double."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


def round_up(count: int, multiple: int = LANES) -> int:
    """The least multiple of `multiple` that is at least `count`."""
    return -(-count // multiple) * multiple


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The LANES values from `index` on, counted through the whole contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    if array.dtype == types.float32 and array.layout == "C":
        return _vector(array, types.intp), emit
    return None


@intrinsic
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    """Writes a vector to the LANES values from `index` on, counted as in `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    if array.dtype == types.float32 and array.layout == "C":
        return types.none(array, types.intp, _vector), emit
    return None


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _vector:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _lanewise(instructions: Callable[..., Any]) -> Any:
    """An operation on one, two or four operands; a plain number stands for a vector of itself."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return instructions(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    typings: dict[int, Callable[..., Any]] = {
        1: lambda _, a: (_vector(a), emit),
        2: lambda _, a, b: (_vector(a, b), emit),
        4: lambda _, a, b, c, d: (_vector(a, b, c, d), emit),
    }
    return intrinsic(typings[instructions.__code__.co_argcount - 1])


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, [value])


def _overload_arithmetic(symbols: tuple[Any, Any], instruction: str) -> None:
    # `contract` lets a product and a sum fuse, and allows no other rearrangement.
    operation = _lanewise(lambda ops, a, b: getattr(ops, instruction)(a, b, flags=["contract"]))
    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(
            lambda a, b: (lambda a, b: operation(a, b)) if _vector in (a, b) else None
        )


_overload_arithmetic((operator.add, operator.iadd), "fadd")
_overload_arithmetic((operator.sub, operator.isub), "fsub")
_overload_arithmetic((operator.mul, operator.imul), "fmul")
_overload_arithmetic((operator.truediv, operator.itruediv), "fdiv")

broadcast = _lanewise(lambda ops, a: a)
rounded = _lanewise(lambda ops, a: _call(ops, "rint", a))
maximum = _lanewise(lambda ops, a, b: ops.select(ops.fcmp_ordered(">", a, b), a, b))
minimum = _lanewise(lambda ops, a, b: ops.select(ops.fcmp_ordered("<", a, b), a, b))
where_less = _lanewise(lambda ops, a, b, x, y: ops.select(ops.fcmp_ordered("<", a, b), x, y))
bits_as_number = _lanewise(lambda ops, a: ops.sitofp(ops.bitcast(a, _INTEGERS), _FLOATS))
number_as_bits = _lanewise(lambda ops, a: ops.bitcast(ops.fptosi(a, _INTEGERS), _FLOATS))


@intrinsic
def total(_: Any, values: Any) -> Any:
    """The sum over the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = ir.FloatType()
        kind, name = ir.FunctionType(number, [number, _FLOATS]), f"reduce.fadd.v{LANES}f32"
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.{name}")
        return builder.call(function, [number(0), arguments[0]], fastmath=["reassoc"])

    return types.float32(_vector), emit
