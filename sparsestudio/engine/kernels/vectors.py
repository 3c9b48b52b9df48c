"""Vectors of LANES float32 or int32 values as numba types, with arithmetic, loads and stores.

LLVM maps them onto the registers of whatever processor it compiles for. Kernels written with them
are vectorised by construction, and every lane gets the same arithmetic wherever it lies.
"""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

_TRIPLE, _, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
# Four accumulators of this width fill half of the processor's vector registers.
LANES = 64 if "+avx512f" in _FEATURES else 16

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
# For kernels that make no arrays, and so need not count the references to them.
light_kernel = compiler(_nrt=False)
_only_for_kernels = partial(
    njit, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
)
inlined = _only_for_kernels(forceinline=True)
subroutine = _only_for_kernels(_nrt=False)  # a part of light kernels

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_HALVES = ir.VectorType(ir.IntType(16), 2 * LANES)


class VectorType(types.Type):
    """What numba knows a vector of LANES values as."""

    def __init__(self, element: Any, in_llvm: Any) -> None:
        super().__init__(f"{element}x{LANES}")
        self.element, self.in_llvm = element, in_llvm


_vector, _integers = VectorType(types.float32, _FLOATS), VectorType(types.int32, _INTEGERS)
_VECTOR_OF = {kind.element: kind for kind in (_vector, _integers)}
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.in_llvm))


def aligned_zeros(*shape: int) -> np.ndarray:
    """float32 zeros that start on a cache line; a load across two lines costs double."""
    size = math.prod(shape)
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


def round_up(count: int, multiple: int = LANES) -> int:
    """The least multiple of `multiple` that is at least `count`."""
    return -(-count // multiple) * multiple


def spaced(count: int) -> int:
    """Room for `count` values in an odd number of vectors, so that rows share no sets of a cache."""
    return round_up(count - LANES, 2 * LANES) + LANES


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    pointer = _VECTOR_OF[signature.args[0].dtype].in_llvm.as_pointer()
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), pointer)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The LANES values from `index` on, counted through the whole contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    if array.dtype in _VECTOR_OF and array.layout == "C":
        return _VECTOR_OF[array.dtype](array, types.intp), emit
    return None


@intrinsic
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    """Writes a vector to the LANES values from `index` on, counted as in `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    if array.dtype in _VECTOR_OF and array.layout == "C":
        return types.none(array, types.intp, _VECTOR_OF[array.dtype]), emit
    return None


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Asks for what a later `load` will read, so that it comes while other work goes on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        number, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        first = builder.bitcast(_address(context, builder, signature, arguments), pointer)
        for line in range(0, 4 * LANES, 64):  # to be read, into the second cache, as data
            builder.call(function, [builder.gep(first, [number(line)]), *map(number, (0, 2, 1))])

    return types.none(array, types.intp), emit


def _rows(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index, pitch = arguments[1:3]
    places = (builder.add(index, builder.mul(pitch, pitch.type(row))) for row in range(LANES // 8))
    eight = ir.VectorType(ir.FloatType(), 8).as_pointer()
    return [builder.bitcast(builder.gep(first, [place]), eight) for place in places]


def _lanes(first: int, count: int, step: int = 1) -> Any:
    return ir.VectorType(ir.IntType(32), count)(list(range(first, first + count * step, step)))


def _joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        both = _lanes(0, 2 * parts[0].type.count)
        parts = [builder.shuffle_vector(*parts[k : k + 2], both) for k in range(0, len(parts), 2)]
    return parts[0]


@intrinsic
def load_rows(_: Any, array: Any, index: Any, pitch: Any) -> Any:
    """Like `load` on floats, but of rows of eight values that lie `pitch` apart."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = _rows(context, builder, signature, arguments)
        return _joined(builder, [builder.load(at, align=4) for at in rows])

    is_plain = array.dtype == types.float32 and array.layout == "C"
    return (_vector(array, types.intp, types.intp), emit) if is_plain else None


@intrinsic
def store_rows(_: Any, array: Any, index: Any, pitch: Any, values: Any) -> Any:
    """Writes a vector to where `load_rows` reads."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for row, at in enumerate(_rows(context, builder, signature, arguments)):
            part = builder.shuffle_vector(arguments[3], arguments[3], _lanes(8 * row, 8))
            builder.store(part, at, align=4)

    is_plain = array.dtype == types.float32 and array.layout == "C"
    return (types.none(array, types.intp, types.intp, _vector), emit) if is_plain else None


def _repeated(builder: Any, number: Any) -> Any:
    empty = ir.VectorType(number.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _lanewise(
    instructions: Callable[..., Any], given: VectorType = _vector, result: VectorType = _vector
) -> Any:
    """An operation on one to four operands; a plain number stands for a vector of itself."""

    def as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
        if kind == given:
            return value
        return _repeated(builder, context.cast(builder, value, kind, given.element))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return instructions(builder, *(as_vector(context, builder, *pair) for pair in pairs))

    typings: dict[int, Callable[..., Any]] = {
        1: lambda _, a: (result(a), emit),
        2: lambda _, a, b: (result(a, b), emit),
        3: lambda _, a, b, c: (result(a, b, c), emit),
        4: lambda _, a, b, c, d: (result(a, b, c, d), emit),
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
floored = _lanewise(lambda ops, a: _call(ops, "floor", a))
square_root = _lanewise(lambda ops, a: _call(ops, "sqrt", a))
maximum = _lanewise(lambda ops, a, b: ops.select(ops.fcmp_ordered(">", a, b), a, b))
minimum = _lanewise(lambda ops, a, b: ops.select(ops.fcmp_ordered("<", a, b), a, b))
where_less = _lanewise(lambda ops, a, b, x, y: ops.select(ops.fcmp_ordered("<", a, b), x, y))
bits_as_number = _lanewise(lambda ops, a: ops.sitofp(ops.bitcast(a, _INTEGERS), _FLOATS))
number_as_bits = _lanewise(lambda ops, a: ops.bitcast(ops.fptosi(a, _INTEGERS), _FLOATS))


def _paired(ops: Any, low: Any, high: Any) -> Any:
    low, high = ops.bitcast(low, _INTEGERS), ops.bitcast(high, _INTEGERS)
    return ops.or_(ops.and_(low, _INTEGERS(0xFFFF)), ops.shl(high, _INTEGERS(16)))


def _add_pair_products(ops: Any, sums: Any, a: Any, b: Any) -> Any:
    def parted(values: Any) -> list[Any]:
        return [ops.shuffle_vector(values, values, _lanes(first, LANES, 2)) for first in (0, 1)]

    def everywhere(half: int) -> Any:
        first = ops.extract_element(b, ir.IntType(32)(0))
        number = ops.trunc(ops.lshr(first, first.type(16 * half)), ir.IntType(16))
        return _repeated(ops, number)

    # The same sums in two forms: only the first becomes pmaddwd or vpdpwssd on x86, and only the
    # second smlal on ARM.
    if _TRIPLE.startswith("x86"):
        wide = ir.VectorType(ir.IntType(32), 2 * LANES)
        products = parted(ops.mul(*(ops.sext(ops.bitcast(each, _HALVES), wide) for each in (a, b))))
    else:
        products = [
            ops.mul(ops.sext(own, _INTEGERS), ops.sext(everywhere(half), _INTEGERS))
            for half, own in enumerate(parted(ops.bitcast(a, _HALVES)))
        ]
    return ops.add(sums, ops.add(*products))


def _add_byte_products(ops: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    if "+avx2" in _FEATURES:  # LLVM finds this instruction in no plain formula
        name, size = (
            ("512.pmaddubs.w.512", 64) if "+avx512bw" in _FEATURES else ("2.pmadd.ub.sw", 32)
        )
        whole, part = (ir.VectorType(ir.IntType(8), count) for count in (4 * LANES, size))
        kind = ir.FunctionType(ir.VectorType(ir.IntType(16), size // 2), [part, part])
        function = cgutils.get_or_insert_function(ops.module, kind, f"llvm.x86.avx{name}")
        both = ops.bitcast(unsigned, whole), ops.bitcast(signed, whole)
        parts = [
            ops.call(
                function, [ops.shuffle_vector(each, each, _lanes(first, size)) for each in both]
            )
            for first in range(0, 4 * LANES, size)
        ]
        products = _joined(ops, parts)
    else:
        a, b, eight = ops.bitcast(unsigned, _HALVES), ops.bitcast(signed, _HALVES), _HALVES(8)
        low = ops.mul(ops.and_(a, _HALVES(255)), ops.ashr(ops.shl(b, eight), eight))
        products = ops.add(low, ops.mul(ops.lshr(a, eight), ops.ashr(b, eight)))
    return ops.bitcast(ops.add(ops.bitcast(sums, _HALVES), products), _INTEGERS)


_on_integers = partial(_lanewise, given=_integers, result=_integers)

broadcast_integer = _on_integers(lambda ops, a: a)
as_float = _lanewise(lambda ops, a: ops.sitofp(a, _FLOATS), given=_integers)
as_bits = _lanewise(lambda ops, a: ops.bitcast(a, _INTEGERS), result=_integers)
from_bits = _lanewise(lambda ops, a: ops.bitcast(a, _FLOATS), given=_integers)
unsigned_minimum = _on_integers(lambda ops, a, b: ops.select(ops.icmp_unsigned("<", a, b), a, b))
replaced_bits = _on_integers(lambda ops, a, mask, new: ops.or_(ops.and_(a, ops.not_(mask)), new))
# An int32 may hold two int16 or four bytes. `paired` makes one from the last 16 bits of two floats.
paired = _lanewise(_paired, result=_integers)
# To each int32 of the first operand, the two products of the second's halves with a number's.
add_pair_products = _on_integers(_add_pair_products)
add_byte_products = _on_integers(_add_byte_products)  # likewise to each int16, of its bytes


@intrinsic
def total(_: Any, values: Any) -> Any:
    """The sum over the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = ir.FloatType()
        kind, name = ir.FunctionType(number, [number, _FLOATS]), f"reduce.fadd.v{LANES}f32"
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.{name}")
        return builder.call(function, [number(0), arguments[0]], fastmath=["reassoc"])

    return types.float32(_vector), emit
