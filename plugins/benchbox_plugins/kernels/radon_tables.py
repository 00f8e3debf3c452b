"""The tables of differences that the Radon kernel adds the ends of runs to.

For each of eight shapes, a bin holds two sums: that of its jumps, and that of each jump times its offset in the bin. A
float32 table has a row for each sum. An int32 table packs both into one row in fixed point, which halves the writes to
memory: the jumps are in the top 8 bits, and the offsets are below them.
"""

from typing import Any

from llvmlite import ir
from numba import types

from benchbox_plugins.kernels.simd_float32 import (
    LANES,
    LLVM_VECTOR,
    Float32Vector,
    row_address,
    typed_intrinsic,
)

OFFSET_BITS = 24
JUMP_UNIT, OFFSET_UNIT = 2**OFFSET_BITS, 2**16
"""In fixed point, a jump of 1 at an offset `x` is `JUMP_UNIT + x * OFFSET_UNIT`."""
MAX_FIXED_POINT_SIDE = 127
"""Each line of an image adds at most 1 to either sum of a bin. With more lines than this, they could overflow."""
LLVM_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


def repeat_in_lanes(builder: Any, number: Any) -> Any:
    """Generate a vector that has the same number in every lane."""
    first_lane = builder.insert_element(ir.VectorType(number.type, LANES)(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first_lane, first_lane, LLVM_INTEGERS(None))


def float_row_addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any]:
    """Generate pointers to the two rows of a bin. The intrinsic's first arguments are the table and the bin."""
    table, index = arguments[:2]
    first_row = row_address(context, builder, signature, [table, builder.add(index, index)])
    return first_row, builder.gep(first_row, [index.type(1)])


@typed_intrinsic
def add_to_bin(_: Any, table: Any, index: Any, jump: Any, offset: Any) -> Any:
    """Add a jump for each shape to a bin. For an int32 table, `offset` is in fixed point and includes `JUMP_UNIT`."""

    def generate_for_floats(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        jumps, offsets = arguments[2], repeat_in_lanes(builder, arguments[3])
        terms = jumps, builder.fmul(jumps, offsets, flags=["contract"])
        for address, term in zip(float_row_addresses(context, builder, signature, arguments), terms, strict=True):
            builder.store(builder.fadd(term, builder.load(address, align=4), flags=["contract"]), address, align=4)

    def generate_for_fixed_point(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(row_address(context, builder, signature, arguments), LLVM_INTEGERS.as_pointer())
        term = builder.mul(builder.fptosi(arguments[2], LLVM_INTEGERS), repeat_in_lanes(builder, arguments[3]))
        builder.store(builder.add(term, builder.load(address, align=4)), address, align=4)

    generate = generate_for_fixed_point if table.dtype == types.int32 else generate_for_floats
    return types.none(table, types.intp, jump, table.dtype), generate


@typed_intrinsic
def read_and_clear_bin(_: Any, table: Any, index: Any) -> Any:
    """Return a bin's sum of jumps and its sum of offsets as float32 vectors, and set both to zero."""

    def generate_for_floats(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = []
        for address in float_row_addresses(context, builder, signature, arguments):
            sums.append(builder.load(address, align=4))
            builder.store(LLVM_VECTOR(None), address, align=4)
        return context.make_tuple(builder, signature.return_type, sums)

    def generate_for_fixed_point(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(row_address(context, builder, signature, arguments), LLVM_INTEGERS.as_pointer())
        packed = builder.load(address, align=4)
        builder.store(LLVM_INTEGERS(None), address, align=4)
        shift = LLVM_INTEGERS([OFFSET_BITS] * LANES)
        jumps = builder.ashr(builder.add(packed, LLVM_INTEGERS([JUMP_UNIT // 2] * LANES)), shift)
        offsets = builder.sitofp(builder.sub(packed, builder.shl(jumps, shift)), LLVM_VECTOR)
        sums = builder.sitofp(jumps, LLVM_VECTOR), builder.fmul(offsets, LLVM_VECTOR([1 / OFFSET_UNIT] * LANES))
        return context.make_tuple(builder, signature.return_type, sums)

    generate = generate_for_fixed_point if table.dtype == types.int32 else generate_for_floats
    pair_of_vectors = types.UniTuple(Float32Vector(), 2)  # type: ignore[no-untyped-call]
    return pair_of_vectors(table, types.intp), generate
