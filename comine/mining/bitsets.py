"""Sets of records as rows of bits. Record r is bit r % 64 of word r // 64."""

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array, Ragged

_WORD_BITS = 64


@kernel
def holder_bits(records: Ragged, row_of: Array, height: int) -> Array:
    """For each row, the records that hold a key of that row. A key whose row is negative is left out."""
    values, offsets = records
    count = len(offsets) - 1
    bits = np.zeros((height, (count + _WORD_BITS - 1) // _WORD_BITS), np.uint64)
    for record in range(count):
        bit = np.uint64(1) << np.uint64(record % _WORD_BITS)
        for position in range(offsets[record], offsets[record + 1]):
            row = row_of[values[position]]
            if row >= 0:
                bits[row, record // _WORD_BITS] |= bit
    return bits
