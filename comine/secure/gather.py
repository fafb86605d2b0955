"""Oblivious gather (the extended permutation of Mohassel and Sadeghian, 2013), in both directions at once.

In: from each site a table of 2^k rows of two int64, and a secret list of as many places in the peer's table.
Out: additive shares of the rows at those places, in the asker's order. Neither site learns anything.

One permutation brings each wanted row to the start of a run, a chain of switches copies it along the run, and a
second permutation deals the copies out.
"""

import numpy as np

from comine.base.progress import Progress, Report, silent
from comine.base.ragged import Array
from comine.secure.additive import Products
from comine.secure.benes import spans
from comine.secure.ot.transfers import Transfers
from comine.secure.switching import Tables, permute


def gather(transfers: Transfers, table: Array, places: Array, report: Report = silent) -> Tables:
    """The reports count layers of switches, and so follow from the size of the table."""
    layers = len(spans(len(places)))

    def reached(layer: int) -> None:
        report(Progress("looking up the counts", layer, 2 * layers))

    # Sorted, equal places make runs. The rows that nobody wants fill the runs, until the copies replace them.
    order = np.argsort(places, kind="stable")
    sources = places[order]
    copies = np.diff(sources, prepend=-1) == 0
    sources[copies] = np.setdiff1d(np.arange(len(places)), places)

    shares = Tables.of(table)
    permute(transfers, shares, sources, reached)
    shares = _copy_along(transfers, shares, copies)
    permute(transfers, shares, np.argsort(order), lambda layer: reached(layers + layer))
    return shares


def _copy_along(transfers: Transfers, shares: Tables, copies: Array) -> Tables:
    """Where `copies` is set, a row becomes what the one before it has become.

    So a row gains the asker's bit times its gap from the new row before it. The asker's own part of that chain needs
    no product: it is its share at the start of the run, plus all its shares of the products since.
    """
    products = Products(transfers, copies.view(np.uint8), lanes=shares.held.shape[1])
    held = shares.held + products.own_shares
    gaps = np.roll(held, 1, axis=0) - shares.held
    added = products.finish(gaps)

    run_starts = np.maximum.accumulate(np.where(copies, 0, np.arange(len(copies))))
    added_so_far = np.cumsum(added, axis=0)
    added_before = added_so_far - added
    asked = (shares.asked - added_before)[run_starts] + added_so_far
    return Tables(asked, held)
