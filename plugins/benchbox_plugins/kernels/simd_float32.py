"""Operations on eight float32 values in one SIMD register, for loops that the compiler cannot vectorise by itself."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 8
LLVM_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class Float32Vector(types.Type):
    """The numba type of `LANES` float32 values."""

    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(Float32Vector)
class Float32VectorModel(models.PrimitiveModel):
    """Tells numba which LLVM type holds a `Float32Vector`."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, LLVM_VECTOR)  # type: ignore[no-untyped-call]


def typed_intrinsic(define: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic` decorator, with a type annotation that mypy accepts."""
    return cast(Callable[..., Any], intrinsic(define))


def row_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Generate a pointer to a row. The first two arguments of the intrinsic are the table and the row's index."""
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(table.data, LLVM_VECTOR.as_pointer()), [arguments[1]])


@typed_intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    """Read a row of a C-ordered float32 table of shape `(N, LANES)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(row_address(context, builder, signature, arguments), align=4)

    return Float32Vector()(table, types.intp), generate


@typed_intrinsic
def store(_: Any, table: Any, row: Any, value: Any) -> Any:
    """Write a row of a C-ordered float32 table of shape `(N, LANES)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], row_address(context, builder, signature, arguments), align=4)

    return types.none(table, types.intp, value), generate


@typed_intrinsic
def broadcast(_: Any, number: Any) -> Any:
    """Put the same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(LLVM_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return Float32Vector()(types.float32), generate


@typed_intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Compute a * b + c in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(builder.fmul(*arguments[:2], flags=["contract"]), arguments[2], flags=["contract"])

    return Float32Vector()(a, b, c), generate
