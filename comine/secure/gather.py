"""Oblivious gather (the extended permutation of Mohassel and Sadeghian, 2013), in both directions at once.

In: from each site a table of 2^k rows of two int64, and a secret list of as many places in the peer's table.
Out: additive shares of the rows at those places, in the asker's order. Neither site learns anything.

A Beneš network brings each wanted row to the start of a run, a chain of switches copies it along the run, and a
second network deals the copies out. The asker sets the switches. One that exchanges x and y adds b·(y − x) to x
and takes it from y, which is one product of the asker's bit with the holder's share.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel
from comine.base.progress import Progress, Report, silent
from comine.base.ragged import Array
from comine.secure.additive import Products
from comine.secure.benes import route, spans, upper_row
from comine.secure.ot.transfers import Transfers

_SLICE = 2**19  # switches in flight
_LANES = 2  # the numbers in a row


class Gathered(NamedTuple):
    """This site's shares of the rows that it asked for, and of those that the peer asked for."""

    asked: Array
    held: Array


def gather(transfers: Transfers, table: Array, places: Array, report: Report = silent) -> Gathered:
    """The reports count layers of switches, and so follow from the size of the table."""
    layers = len(spans(len(places)))

    def reached(layer: int) -> None:
        report(Progress("looking up the counts", layer, 2 * layers))

    # Sorted, equal places make runs. The rows that nobody wants fill the runs, until the copies replace them.
    order = np.argsort(places, kind="stable")
    sources = places[order]
    copies = np.diff(sources, prepend=-1) == 0
    sources[copies] = np.setdiff1d(np.arange(len(places)), places)

    shares = Gathered(asked=np.zeros_like(table), held=table.copy())
    _permute(transfers, shares, sources, reached)
    shares = _copy_along(transfers, shares, copies)
    _permute(transfers, shares, np.argsort(order), lambda layer: reached(layers + layer))
    return shares


def _permute(transfers: Transfers, shares: Gathered, sources: Array, reached: Callable[[int], None]) -> None:
    """Move row sources[i] to row i, as many layers at a time as fit a slice."""
    settings = route(sources)
    layer_spans = spans(len(sources))
    step = max(1, _SLICE // settings.shape[1])
    for first in range(0, len(settings), step):
        reached(first)
        _run_layers(transfers, shares, settings[first : first + step], layer_spans[first : first + step])


def _run_layers(transfers: Transfers, shares: Gathered, settings: Array, layer_spans: list[int]) -> None:
    """The holder knows its share of every product in advance, so it runs all the layers before it sends anything."""
    layers, switches = settings.shape
    products = Products(transfers, settings.ravel(), _LANES)
    gaps = np.empty((layers, switches, _LANES), np.int64)

    held_products = products.own_shares.reshape(gaps.shape)
    no_bits = np.zeros(switches, np.uint8)
    for layer, span in enumerate(layer_spans):
        _switch(shares.held, span, no_bits, held_products[layer], gaps[layer])

    asked_products = products.finish(gaps.reshape(-1, _LANES)).reshape(gaps.shape)
    for layer, span in enumerate(layer_spans):
        _switch(shares.asked, span, settings[layer], asked_products[layer], gaps[layer])


def _copy_along(transfers: Transfers, shares: Gathered, copies: Array) -> Gathered:
    """Where `copies` is set, a row becomes what the one before it has become.

    So a row gains the asker's bit times its gap from the new row before it. The asker's own part of that chain needs
    no product: it is its share at the start of the run, plus all its shares of the products since.
    """
    products = Products(transfers, copies.view(np.uint8), _LANES)
    held = shares.held + products.own_shares
    gaps = np.roll(held, 1, axis=0) - shares.held
    added = products.finish(gaps)

    run_starts = np.maximum.accumulate(np.where(copies, 0, np.arange(len(copies))))
    added_so_far = np.cumsum(added, axis=0)
    added_before = added_so_far - added
    asked = (shares.asked - added_before)[run_starts] + added_so_far
    return Gathered(asked, held)


@kernel
def _switch(rows: Array, span: int, bits: Array, products: Array, gaps: Array) -> None:
    """One layer of switches, on one site's shares. Keeps the sum of each pair, and notes its y − x in `gaps`."""
    for switch in range(len(bits)):
        x = upper_row(switch, span)
        y = x + span
        for lane in range(_LANES):
            gaps[switch, lane] = rows[y, lane] - rows[x, lane]
            change = bits[switch] * gaps[switch, lane] + products[switch, lane]
            rows[x, lane] += change
            rows[y, lane] -= change
