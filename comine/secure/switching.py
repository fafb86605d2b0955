"""Oblivious permutation (Mohassel and Sadeghian, 2013), in both directions at once.

In: from each site a table of 2^k rows, and a secret order for the rows of the peer's table.
Out: additive shares of each table in that order. Neither site learns anything.

The asker sets the switches of a Beneš network. One that exchanges x and y adds b·(y − x) to x and takes it from y,
which is one product of the asker's bit with the holder's share.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array
from comine.secure.additive import Products
from comine.secure.benes import route, spans, upper_row
from comine.secure.ot.transfers import Transfers

_SLICE = 2**19  # switches in flight


class Tables(NamedTuple):
    """This site's shares of the table that it asks of the peer, and of the one that it holds."""

    asked: Array
    held: Array

    @staticmethod
    def of(table: Array) -> "Tables":
        return Tables(asked=np.zeros_like(table), held=table.copy())


def permute(transfers: Transfers, shares: Tables, sources: Array, reached: Callable[[int], None]) -> None:
    """Move row sources[i] of the asked table to row i, in place. `reached` hears how many layers are done."""
    settings = route(sources)
    layer_spans = spans(len(sources))
    step = max(1, _SLICE // settings.shape[1])
    for first in range(0, len(settings), step):
        reached(first)
        _run_layers(transfers, shares, settings[first : first + step], layer_spans[first : first + step])


def _run_layers(transfers: Transfers, shares: Tables, settings: Array, layer_spans: list[int]) -> None:
    """The holder knows its share of every product in advance, so it runs all the layers before it sends anything."""
    layers, switches = settings.shape
    lanes = shares.held.shape[1]
    products = Products(transfers, settings.ravel(), lanes, shares.held.dtype)
    gaps = np.empty((layers, switches, lanes), shares.held.dtype)

    held_products = products.own_shares.reshape(gaps.shape)
    no_bits = np.zeros(switches, np.uint8)
    for layer, span in enumerate(layer_spans):
        _switch(shares.held, span, no_bits, held_products[layer], gaps[layer])

    asked_products = products.finish(gaps.reshape(-1, lanes)).reshape(gaps.shape)
    for layer, span in enumerate(layer_spans):
        _switch(shares.asked, span, settings[layer], asked_products[layer], gaps[layer])


@kernel
def _switch(rows: Array, span: int, bits: Array, products: Array, gaps: Array) -> None:
    """One layer of switches, on one site's shares. Keeps the sum of each pair, and notes its y − x in `gaps`."""
    for switch in range(len(bits)):
        x = upper_row(switch, span)
        y = x + span
        for lane in range(rows.shape[1]):
            gaps[switch, lane] = rows[y, lane] - rows[x, lane]
            change = bits[switch] * gaps[switch, lane] + products[switch, lane]
            rows[x, lane] += change
            rows[y, lane] -= change
