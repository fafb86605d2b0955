"""Oblivious gather (the extended permutation of Mohassel and Sadeghian, 2013), in both directions at once.

In: from each site a table of 2^k rows of two int64, and a secret list of as many places in the peer's table.
Out: additive shares of the rows at those places, in the asker's order. Neither site learns anything.

A Beneš network brings each wanted row to the start of a run, a chain of switches copies it along the run, and a
second network deals the copies out. The asker sets the switches. One that exchanges x and y adds b·(y − x) to x
and takes it from y, which is one product of the asker's bit with the holder's share.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array
from comine.secure.additive import Products
from comine.secure.ot.transfers import Transfers

_SLICE = 2**19  # switches in flight


class Gathered(NamedTuple):
    """This site's shares of the rows that it asked for, and of those that the peer asked for."""

    asked: Array
    held: Array


def gather(transfers: Transfers, table: Array, places: Array) -> Gathered:
    order = np.argsort(places, kind="stable")
    copies = np.diff(places[order], prepend=-1) == 0
    sources = places[order]
    sources[copies] = np.setdiff1d(np.arange(len(places)), places)
    shares = Gathered(np.zeros_like(table), table.copy())
    _permute(transfers, shares, sources)
    shares = _copy_along(transfers, shares, copies)
    _permute(transfers, shares, np.argsort(order))
    return shares


def _permute(transfers: Transfers, shares: Gathered, sources: Array) -> None:
    """Move row sources[i] to row i."""
    settings, half = route(sources), len(sources) // 2
    spans = [max(half >> layer, half >> (len(settings) - 1 - layer)) for layer in range(len(settings))]
    step = max(1, _SLICE // half)
    for first in range(0, len(settings), step):
        bits = settings[first : first + step]
        products = Products(transfers, bits.ravel(), 2)
        gaps = np.empty((len(bits), half, 2), np.int64)
        for layer, share in enumerate(products.own_shares.reshape(gaps.shape)):
            _switch(shares.held, spans[first + layer], np.zeros(half, np.uint8), share, gaps[layer])
        for layer, share in enumerate(products.finish(gaps.reshape(-1, 2)).reshape(gaps.shape)):
            _switch(shares.asked, spans[first + layer], bits[layer], share, gaps[layer])


def _copy_along(transfers: Transfers, shares: Gathered, copies: Array) -> Gathered:
    """Where `copies` is set, a row becomes what the one before it has become."""
    products = Products(transfers, copies.view(np.uint8), 2)
    held = shares.held + products.own_shares
    added = products.finish(np.roll(held, 1, axis=0) - shares.held)
    starts = np.maximum.accumulate(np.arange(len(copies)) * ~copies)
    sums = np.cumsum(added, axis=0)
    return Gathered((shares.asked + added - sums)[starts] + sums, held)


@kernel
def _switch(rows: Array, span: int, bits: Array, products: Array, gaps: Array) -> None:
    """One layer of switches between rows `span` apart, on one site's shares. Notes each y − x in `gaps`."""
    for switch in range(len(bits)):
        x = 2 * switch - (switch & (span - 1))
        for lane in range(2):
            gaps[switch, lane] = rows[x + span, lane] - rows[x, lane]
            change = bits[switch] * gaps[switch, lane] + products[switch, lane]
            rows[x, lane] += change
            rows[x + span, lane] -= change


@kernel
def route(permutation: Array) -> Array:
    """The switches of a Beneš network, layer by layer, that bring row permutation[i] to row i.

    The two rows of an outer switch must cross the middle in different halves, at the entrance and at the exit.
    Following those constraints round each loop settles both layers, and leaves two networks of half the size.
    """
    size, depth = len(permutation), 0
    while 1 << depth < size:
        depth += 1
    settings = np.full((2 * depth - 1, size // 2), 2, np.uint8)  # 2 until set
    sources, inner, exits = permutation.astype(np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    for layer in range(depth - 1):
        span = size >> (layer + 1)
        for row in range(size):
            exits[sources[row]] = row
        for switch in range(size // 2):
            row = 2 * switch - (switch & (span - 1))
            while settings[-1 - layer, _switch_of(row, span)] == 2:
                source = sources[row]
                settings[-1 - layer, _switch_of(row, span)] = row & span > 0
                settings[layer, _switch_of(source, span)] = source & span > 0
                inner[row & ~span], inner[row | span] = source & ~span, sources[row ^ span] | span
                row = exits[source ^ span] ^ span
        sources, inner = inner, sources
    for switch in range(size // 2):
        settings[depth - 1, switch] = sources[2 * switch] & 1
    return settings


@kernel
def _switch_of(row: int, span: int) -> int:
    return (row >> 1 & -span) | (row & (span - 1))
