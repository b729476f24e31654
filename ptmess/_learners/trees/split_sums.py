"""The engine's innermost loop: 16 candidate splits summed at once, in vector registers.

Numba does not vectorise so short a loop by itself, so it is written with LLVM's portable vector types.
"""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

# This many one-byte codes fill a 128-bit register, which every processor has.
BLOCK_WIDTH = 16
# The rows of `cuts`, and of `sums`.
LOW, WIDTH = range(2)
OBSERVED, EXPECTED, N_ROWS = range(3)


@intrinsic
def sum_left_sides(
    _: Any, blocks: Any, block: Any, counts: Any, target: Any, rows: Any, start: Any, stop: Any, cuts: Any, sums: Any
) -> Any:
    """Sum over rows[start:stop], for each slot j, the rows with uint8(code - cuts[LOW, j]) <= cuts[WIDTH, j].

    The code is blocks[block, row, j]. blocks is uint8, counts COUNTS (targets, n), rows uint32 and cuts uint8, all
    C-contiguous. The float32 sums (3, BLOCK_WIDTH) receive the observed count, the expected count and the rows.
    """
    names = ("blocks", "block", "counts", "target", "rows", "start", "stop", "cuts", "sums")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        codes_type, sums_type = ir.VectorType(ir.IntType(8), BLOCK_WIDTH), ir.VectorType(ir.FloatType(), BLOCK_WIDTH)
        zeros, ones = ir.Constant(sums_type, [0.0] * BLOCK_WIDTH), ir.Constant(sums_type, [1.0] * BLOCK_WIDTH)
        first_slot = ir.Constant(ir.VectorType(ir.IntType(32), BLOCK_WIDTH), [0] * BLOCK_WIDTH)

        def index(name: str) -> Any:
            argument = names.index(name)
            return context.cast(builder, values[argument], signature.args[argument], types.intp)

        def address(name: str, *indices: Any, of: Any = None) -> Any:
            argument = names.index(name)
            array = context.make_array(signature.args[argument])(context, builder, values[argument])
            indices = tuple(cgutils.intp_t(i) if isinstance(i, int) else i for i in indices)
            pointer = cgutils.get_item_pointer(context, builder, signature.args[argument], array, indices)
            return builder.bitcast(pointer, of.as_pointer()) if of else pointer

        def in_every_slot(value: Any) -> Any:
            return builder.shuffle_vector(builder.insert_element(zeros, value, ir.IntType(32)(0)), zeros, first_slot)

        low, width = (builder.load(address("cuts", i, 0, of=codes_type), align=1) for i in (LOW, WIDTH))
        all_codes = address("blocks", index("block"), 0, 0, of=codes_type)
        all_counts = address("counts", index("target"), 0, of=ir.ArrayType(ir.FloatType(), 2))
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(sums_type, [sums_type] * 3), f"llvm.fmuladd.v{BLOCK_WIDTH}f32"
        )

        def add_row(position: Any, totals: list[Any]) -> None:
            row = builder.zext(builder.load(address("rows", position)), cgutils.intp_t)
            codes = builder.load(builder.gep(all_codes, [row]), align=1)
            is_left = builder.select(builder.icmp_unsigned("<=", builder.sub(codes, low), width), ones, zeros)
            # Products with 0 and 1 are exact, so the sums are the same whether or not a processor fuses the steps.
            for field in (OBSERVED, EXPECTED):
                count = in_every_slot(builder.load(builder.gep(all_counts, [row, ir.IntType(32)(field)])))
                builder.store(builder.call(multiply_add, [is_left, count, builder.load(totals[field])]), totals[field])
            builder.store(builder.fadd(builder.load(totals[N_ROWS]), is_left), totals[N_ROWS])

        # Odd and even rows have sums of their own, so that an addition need not wait for the last.
        even, odd = ([cgutils.alloca_once_value(builder, zeros) for _ in range(3)] for _ in range(2))
        one, last = cgutils.intp_t(1), builder.sub(index("stop"), cgutils.intp_t(1))
        with cgutils.for_range_slice(builder, index("start"), last, cgutils.intp_t(2)) as (position, _):
            add_row(position, even)
            add_row(builder.add(position, one), odd)
        with builder.if_then(builder.trunc(builder.sub(index("stop"), index("start")), ir.IntType(1))):
            add_row(last, even)
        for i in range(3):
            total = builder.fadd(builder.load(even[i]), builder.load(odd[i]))
            builder.store(total, address("sums", i, 0, of=sums_type), align=4)
        return context.get_dummy_value()

    return types.void(blocks, block, counts, target, rows, start, stop, cuts, sums), generate


def sum_left_sides_in_numpy(*arguments: Any) -> None:
    """The same sums, for stepping through a fit with NUMBA_DISABLE_JIT=1."""
    blocks, block, counts, target, rows, start, stop, cuts, sums = arguments
    rows = rows[start:stop]
    goes_left = blocks[block, rows] - cuts[LOW] <= cuts[WIDTH]
    sums[OBSERVED] = counts["observed"][target, rows] @ goes_left
    sums[EXPECTED] = counts["expected"][target, rows] @ goes_left
    sums[N_ROWS] = goes_left.sum(axis=0)


if config.DISABLE_JIT:
    sum_left_sides = sum_left_sides_in_numpy
