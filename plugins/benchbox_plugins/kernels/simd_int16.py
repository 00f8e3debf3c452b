"""Operations on 32 int16 values in SIMD registers. A sum that overflows wraps around."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from benchbox_plugins.kernels.simd_float32 import typed_intrinsic

LANES = 32
"""It must be a power of two, because LLVM pads other vectors in memory."""
LLVM_VECTOR = ir.VectorType(ir.IntType(16), LANES)


class Int16Vector(types.Type):
    """The numba type of `LANES` int16 values."""

    def __init__(self) -> None:
        super().__init__(name="Shorts")


@register_model(Int16Vector)
class Int16VectorModel(models.PrimitiveModel):
    """Tells numba which LLVM type holds an `Int16Vector`."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, LLVM_VECTOR)  # type: ignore[no-untyped-call]


def elementwise_intrinsic(operation: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """Make an intrinsic of two vectors, from a function that gets LLVM's builder and the two operands."""

    def define(_: Any, a: Any, b: Any) -> Any:
        return Int16Vector()(a, b), lambda context, builder, signature, operands: operation(builder, *operands)

    return typed_intrinsic(define)


add = elementwise_intrinsic(lambda builder, a, b: builder.add(a, b))
subtract = elementwise_intrinsic(lambda builder, a, b: builder.sub(a, b))
minimum = elementwise_intrinsic(lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
maximum = elementwise_intrinsic(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))


def row_address(context: Any, builder: Any, table_type: Any, table: Any, row: Any) -> Any:
    """Generate a pointer to a row of a table."""
    start = context.make_array(table_type)(context, builder, table).data
    return builder.gep(builder.bitcast(start, LLVM_VECTOR.as_pointer()), [row])


@typed_intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    """Read a row of a C-ordered int16 array, which is seen as `(N, LANES)`."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(row_address(context, builder, table, *operands), align=2)

    return Int16Vector()(table, types.intp), generate


@typed_intrinsic
def store(_: Any, table: Any, row: Any, value: Any) -> Any:
    """Write a row of a C-ordered int16 array, which is seen as `(N, LANES)`."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], row_address(context, builder, table, *operands[:2]), align=2)

    return types.none(table, types.intp, value), generate


@typed_intrinsic
def broadcast(_: Any, number: Any) -> Any:
    """Put the same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        single = builder.bitcast(operands[0], ir.VectorType(LLVM_VECTOR.element, 1))
        return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))

    return Int16Vector()(types.int16), generate
