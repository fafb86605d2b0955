"""The field GF(2^128), modulo X^128 + X^7 + X^2 + X + 1. An element is a block, whose bit i goes with X^i.

Sums are XORs. Products come from carry-less multiplication, which is one instruction on most x86 processors. On all
others it is made of ordinary multiplications. Neither way branches on its operands.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from comine.base.kernel import kernel
from comine.base.ragged import Array

BITS = 128

_X_TO_THE_128 = np.uint64(0b10000111)  # what it equals
_WORD = ir.IntType(64)
_DOUBLE_WORD = ir.IntType(128)
_SPACING = 5  # so that a word has at most 13 bits that far apart, and a sum of 13 bits fits between two of them


def from_bits(bits: Array) -> Array:
    """An element from each run of 128 bits along the last axis."""
    return np.packbits(bits.astype(np.uint8), axis=-1, bitorder="little").view(np.uint64)


_POWERS_OF_X = from_bits(np.eye(BITS))
ONE = _POWERS_OF_X[0]


def packed(blocks: Array) -> Array:
    """Σ X^i · blocks[i], of 128 blocks."""
    return inner_product(blocks, _POWERS_OF_X)


def inner_product(blocks: Array, weights: Array) -> Array:
    product: Array = inner_products(blocks[None], weights)[0]
    return product


def _by_instruction(builder: Any, left: Any, right: Any) -> Any:
    pair = ir.VectorType(_WORD, 2)
    selector = ir.IntType(8)
    instruction = builder.module.declare_intrinsic(
        "llvm.x86.pclmulqdq", fnty=ir.FunctionType(pair, [pair, pair, selector])
    )
    operands = [builder.insert_element(pair(None), word, _WORD(0)) for word in (left, right)]
    product = builder.call(instruction, [*operands, selector(0)])
    return [builder.extract_element(product, _WORD(half)) for half in (0, 1)]


def _by_ordinary_products(builder: Any, left: Any, right: Any) -> Any:
    """Of words whose bits are spaced out, an ordinary product carries only into the gaps, which are then cleared."""
    combs = [_DOUBLE_WORD(sum(1 << bit for bit in range(first, BITS, _SPACING))) for first in range(_SPACING)]
    lefts = [builder.and_(builder.zext(left, _DOUBLE_WORD), comb) for comb in combs]
    rights = [builder.and_(builder.zext(right, _DOUBLE_WORD), comb) for comb in combs]
    product = _DOUBLE_WORD(0)
    for first, comb in enumerate(combs):
        with_carries = _DOUBLE_WORD(0)
        for left_first, spaced in enumerate(lefts):
            term = builder.mul(spaced, rights[(first - left_first) % _SPACING])
            with_carries = builder.xor(with_carries, term)
        product = builder.or_(product, builder.and_(with_carries, comb))
    high = builder.lshr(product, _DOUBLE_WORD(_WORD.width))
    return [builder.trunc(product, _WORD), builder.trunc(high, _WORD)]


def _define_carryless(_: Any, left: Any, right: Any) -> Any:
    """The low and the high word of the carry-less product of two words."""
    signature = types.UniTuple(types.uint64, 2)(types.uint64, types.uint64)

    def generate(context: Any, builder: Any, _: Any, words: Any) -> Any:
        *_, features = context.codegen().magic_tuple()
        multiply = _by_instruction if "+pclmul" in features.split(",") else _by_ordinary_products
        return context.make_tuple(builder, signature.return_type, multiply(builder, *words))

    return signature, generate


_carryless = intrinsic(_define_carryless)


@kernel
def inner_products(rows: Array, weights: Array) -> Array:
    """Σ rows[r, i] · weights[i], for each r. A row's products are summed as four words, and reduced once."""
    sums = np.empty((len(rows), 2), np.uint64)
    for row in range(len(rows)):
        blocks = rows[row]
        word_0 = word_1 = word_2 = word_3 = np.uint64(0)
        for place in range(len(weights)):
            lows = _carryless(blocks[place, 0], weights[place, 0])
            low_high = _carryless(blocks[place, 0], weights[place, 1])
            high_low = _carryless(blocks[place, 1], weights[place, 0])
            highs = _carryless(blocks[place, 1], weights[place, 1])
            word_0 ^= lows[0]
            word_1 ^= lows[1] ^ low_high[0] ^ high_low[0]
            word_2 ^= highs[0] ^ low_high[1] ^ high_low[1]
            word_3 ^= highs[1]
        from_word_3 = _carryless(word_3, _X_TO_THE_128)
        from_word_2 = _carryless(word_2 ^ from_word_3[1], _X_TO_THE_128)
        sums[row, 0] = word_0 ^ from_word_2[0]
        sums[row, 1] = word_1 ^ from_word_3[0] ^ from_word_2[1]
    return sums
