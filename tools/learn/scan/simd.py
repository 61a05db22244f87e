"""Two steps as vector instructions, which the compiler does not find in plain loops."""

from typing import Any

from llvmlite import ir
from numba import uint64, void
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK_WORDS = 32  # as many as the vector registers hold with room to spare


def _spread(builder: Any, scalar: Any, vector: Any) -> Any:
    alone = builder.insert_element(vector(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(alone, alone, ir.VectorType(ir.IntType(32), vector.count)(None))


@intrinsic
def _add_where(context: Any, totals: Any, first: Any, word: Any, value: Any) -> Any:
    """Adds a float32 to `totals[first + i]` for each set bit i of a word."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        totals, first, word, value = arguments
        lanes, halves = (ir.VectorType(kind, 32) for kind in (ir.FloatType(), ir.IntType(32)))
        data = context.make_array(signature.args[0])(context, builder, totals).data
        bits = ir.Constant(halves, [1 << lane for lane in range(32)])
        for start in (0, 32):
            at = builder.gep(data, [builder.add(first, first.type(start))])
            address = builder.bitcast(at, lanes.as_pointer())
            half = builder.trunc(builder.lshr(word, word.type(start)), ir.IntType(32))
            # Taking the word itself as the mask is slow on any processor without AVX-512.
            own_bits = builder.and_(_spread(builder, half, halves), bits)
            is_set = builder.icmp_unsigned("==", own_bits, bits)
            added = builder.select(is_set, _spread(builder, value, lanes), lanes(None))
            builder.store(builder.fadd(builder.load(address, align=4), added), address, align=4)

    return void(totals, first, word, value), generate


@intrinsic
def _and_of_bits(context: Any, block: Any, origin: Any, taps: Any, flips: Any, result: Any) -> Any:
    """Sets `result` to the AND of `block[-1]` and each `block[origin + tap] ^ flip`.

    Returns a bit for each of its words that is not zero.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block, taps, flips, result = (
            context.make_array(signature.args[k])(context, builder, arguments[k])
            for k in (0, 2, 3, 4)
        )
        origin, word = arguments[1], ir.IntType(64)
        words = ir.VectorType(word, BLOCK_WORDS)
        rows = builder.bitcast(block.data, words.as_pointer())
        last = builder.sub(builder.extract_value(block.shape, 0), word(1))
        so_far = cgutils.alloca_once_value(
            builder, builder.load(builder.gep(rows, [last]), align=8)
        )
        with cgutils.for_range(builder, taps.nitems) as loop:
            tap, flip = (builder.load(builder.gep(a.data, [loop.index])) for a in (taps, flips))
            row = builder.load(builder.gep(rows, [builder.add(origin, tap)]), align=8)
            literal = builder.xor(row, _spread(builder, flip, words))
            builder.store(builder.and_(builder.load(so_far), literal), so_far)
        anded = builder.load(so_far)
        builder.store(anded, builder.bitcast(result.data, words.as_pointer()), align=8)
        is_set = builder.icmp_unsigned("!=", anded, words(None))
        return builder.zext(builder.bitcast(is_set, ir.IntType(BLOCK_WORDS)), word)

    return uint64(block, origin, taps, flips, result), generate


# Numba supplies the first argument of an intrinsic, which a type checker cannot know.
add_where: Any = _add_where
and_of_bits: Any = _and_of_bits
