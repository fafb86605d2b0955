"""Beneš networks, which bring 2^k rows into any order with 2k − 1 layers of switches. Nothing here is joint.

Each switch of a layer may exchange two rows that are the layer's span apart. The spans halve down to 1, and then
double again.
"""

import numpy as np

from comine.base.kernel import inner_leaf, kernel
from comine.base.ragged import Array

_UNSET = 2


def spans(rows: int) -> list[int]:
    inward = [rows >> layer for layer in range(1, rows.bit_length())]
    return inward + inward[-2::-1]


@inner_leaf
def upper_row(switch: int, span: int) -> int:
    """The lower-numbered of a switch's rows: the switch's number, with a 0 put in at the bit `span`."""
    low_bits = switch & (span - 1)
    return 2 * switch - low_bits


@inner_leaf
def _switch_of(row: int, span: int) -> int:
    """The row's number, without the bit `span`."""
    low_bits = row & (span - 1)
    high_bits = (row >> 1) & -span
    return high_bits | low_bits


@kernel
def route(permutation: Array) -> Array:
    """The switches, layer by layer, that bring row permutation[i] to row i. Those set to 1 exchange their rows.

    Each turn settles the two outermost layers that are left. Then `sources` is the permutation between them.
    """
    size = len(permutation)
    depth = 0
    while 1 << depth < size:
        depth += 1
    layers = 2 * depth - 1
    settings = np.empty((layers, size // 2), np.uint8)
    settings[:] = _UNSET
    sources = permutation.astype(np.int32)
    inner_sources = np.empty(size, np.int32)
    exits = np.empty(size, np.int32)
    for layer in range(depth - 1):
        for row in range(size):
            exits[sources[row]] = row
        span = size >> (layer + 1)
        _settle(sources, exits, span, settings[layer], settings[layers - 1 - layer], inner_sources)
        sources, inner_sources = inner_sources, sources
    for switch in range(size // 2):
        settings[depth - 1, switch] = sources[2 * switch] & 1
    return settings


@inner_leaf
def _settle(
    sources: Array, exits: Array, span: int, entry_layer: Array, exit_layer: Array, inner_sources: Array
) -> None:
    """Set two outer layers, so that no row changes its bit `span` between them. `exits` is the inverse of `sources`.

    The two rows of a switch must cross the middle in different halves. Send one row through the upper half. The other
    row of its entrance switch then takes the lower, so the other row of that one's exit switch takes the upper, and
    so on round a loop.
    """
    for switch in range(len(entry_layer)):
        row = upper_row(switch, span)
        while exit_layer[_switch_of(row, span)] == _UNSET:
            source = sources[row]
            exit_layer[_switch_of(row, span)] = (row & span) != 0
            entry_layer[_switch_of(source, span)] = (source & span) != 0
            inner_sources[row & ~span] = source & ~span
            inner_sources[row | span] = sources[row ^ span] | span
            row = exits[source ^ span] ^ span
