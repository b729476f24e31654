"""The engine's innermost loop: 16 candidate splits summed at once, in vector registers.

Numba does not vectorise so short a loop by itself, so it is written with LLVM's portable vector types.
"""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16


@intrinsic
def sum_left_sides(
    _: Any, lanes: Any, block: Any, amounts: Any, target: Any, rows: Any, start: Any, stop: Any, cuts: Any, sums: Any
) -> Any:
    """Sum over rows[start:stop], for each lane j, the rows with uint8(lanes[block, row, j] - cuts[0, j]) <= cuts[1, j].

    lanes is uint8 (blocks, n, LANES), amounts float32 (targets, n, 2), rows uint32 and cuts uint8 (2, LANES), all
    C-contiguous. The float32 sums (3, LANES) receive the observed amount, the expected amount and the row count.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        codes_type, sums_type = ir.VectorType(ir.IntType(8), LANES), ir.VectorType(ir.FloatType(), LANES)
        zeros, ones = ir.Constant(sums_type, [0.0] * LANES), ir.Constant(sums_type, [1.0] * LANES)
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), [0] * LANES)

        def index(argument: int) -> Any:
            return context.cast(builder, values[argument], signature.args[argument], types.intp)

        def address(argument: int, *indices: Any, of: Any = None) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, values[argument])
            indices = tuple(cgutils.intp_t(i) if isinstance(i, int) else i for i in indices)
            pointer = cgutils.get_item_pointer(context, builder, signature.args[argument], array, indices)
            return builder.bitcast(pointer, of.as_pointer()) if of else pointer

        def in_every_lane(value: Any) -> Any:
            return builder.shuffle_vector(builder.insert_element(zeros, value, ir.IntType(32)(0)), zeros, first_lane)

        low, width = (builder.load(address(7, i, 0, of=codes_type), align=1) for i in range(2))
        totals = [cgutils.alloca_once_value(builder, zeros) for _ in range(3)]
        with cgutils.for_range(builder, index(6), start=index(5)) as loop:
            row = builder.zext(builder.load(address(4, loop.index)), cgutils.intp_t)
            codes = builder.load(address(0, index(1), row, 0, of=codes_type), align=1)
            goes_left = builder.icmp_unsigned("<=", builder.sub(codes, low), width)
            addends = [in_every_lane(builder.load(address(2, index(3), row, i))) for i in range(2)]
            for total, addend in zip(totals, [*addends, ones], strict=True):
                builder.store(builder.fadd(builder.load(total), builder.select(goes_left, addend, zeros)), total)
        for i, total in enumerate(totals):
            builder.store(builder.load(total), address(8, i, 0, of=sums_type), align=4)
        return context.get_dummy_value()

    return types.void(lanes, block, amounts, target, rows, start, stop, cuts, sums), generate


def sum_left_sides_in_numpy(*arguments: Any) -> None:
    """The same sums, for stepping through a fit with NUMBA_DISABLE_JIT=1."""
    codes, block, counts, target, rows, start, stop, (low, width), sums = arguments
    rows = rows[start:stop]
    goes_left = codes[block, rows] - low <= width
    sums[:2] = counts[target, rows].T @ goes_left
    sums[2] = goes_left.sum(axis=0)


if config.DISABLE_JIT:
    sum_left_sides = sum_left_sides_in_numpy
