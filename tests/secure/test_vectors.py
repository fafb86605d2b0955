"""Fixed randomness gives fixed messages. Both ends of every other test run the same code, and so change together.

A failure here means that sites of the last release would no longer understand this one: raise PROTOCOL_VERSION.
The digests were recorded from this code, so they guard against change, and prove nothing about the first version.
"""

import hashlib

import numpy as np
import pytest
from wire import fix_randomness, tapped

from comine.secure.alignment import align
from comine.secure.coins import toss
from comine.secure.ot.base import base_transfers
from comine.secure.ot.seed_trees import share_trees
from comine.secure.ot.softspoken import SoftSpoken
from comine.secure.ot.transfers import KEY, Transfers
from comine.secure.pair import Pair
from comine.secure.shares import SharedBits, SharedNumbers

BITS = (np.arange(128) % 3 == 0).astype(np.uint8)
NUMBERS = np.arange(-64, 64) ** 3


def on_shares(work):
    return lambda channel: work(Pair(Transfers(channel, b"test")))


def offer(channel):
    supply = Transfers(channel, b"test")
    return supply.offer(BITS.reshape(8, 16)) if channel.is_a else supply.accept(BITS[:8] == 1, 16)


BLOCKS = {
    "coins": lambda channel: toss(channel, b"test"),
    "base transfers": lambda channel: base_transfers(channel, b"test", BITS),
    "seed trees": lambda channel: share_trees(channel, b"test", BITS.reshape(32, 4)),
    "softspoken": lambda channel: SoftSpoken(channel, b"test").extend(2),
    "ferret": lambda channel: Transfers(channel, b"test").draw(700_000, 700_000, KEY),
    "offer": offer,
    "small comparison": on_shares(lambda each: each.open(each.compare(NUMBERS, 20))),
    "large comparison": on_shares(lambda each: each.open(each.compare(np.repeat(NUMBERS, 256) % 7 - 3, 4))),
    "or": on_shares(lambda each: each.open(each.any(SharedBits(BITS), np.array([100, 28])))),
    "products": on_shares(lambda each: each.times(SharedBits(BITS), SharedNumbers(NUMBERS)).own),
    "argmax": on_shares(lambda each: each.open_argmax(NUMBERS[:5], 24)),
    "gather": on_shares(lambda each: [part.own for part in each.gather(NUMBERS.reshape(64, 2), np.arange(64) // 3)]),
    "pads": on_shares(lambda each: each.open_to_analyst(NUMBERS)),
    "alignment": lambda channel: align(Transfers(channel, b"test"), [b"x", b"y", b"%d" % channel.is_a], 4, 4),
}
VECTORS = {
    "coins": "e7663acb1fc8cb6b fa9302fd713c6ee1",
    "base transfers": "d3d245a79690ed7e d130d31331c64a97",
    "seed trees": "557dd08ad273ab22 b921f678a359070f",
    "softspoken": "c47048a082e6d453 9d3426e0ee0c218f",
    "ferret": "0e0be5aefc2d48ee 665b2292b738f5f4",
    "offer": "91216347bf77bece bf439d3f31cc7ab1",
    "small comparison": "673674d70c531c9c 15ce2d0ef4dae632",
    "large comparison": "ba96fcaede99f0fb 8693fb7da768b813",
    "or": "259f377ff16747c5 f488bba76cd3fded",
    "products": "df9027edab0328d8 3c1905dbeb23eb54",
    "argmax": "ed5f5515e318195a d74f414cf83b4bb8",
    "gather": "9fddd99b79e9e895 503a91de2b705d44",
    "pads": "8ad5cc5b90f63106 d4c157cdfb25acbe",
    "alignment": "c4e4f55fa723d208 19713d3e8b264d03",
}


def flat(value):
    if isinstance(value, dict):
        return flat(list(value.items()))
    if isinstance(value, (list, tuple)):
        return b"".join(map(flat, value))
    return value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()


@pytest.mark.parametrize("block", BLOCKS)
def test_the_messages_and_outputs_of_a_block(monkeypatch, block):
    seed_with = fix_randomness(monkeypatch)

    def site(channel):
        seed_with("a" if channel.is_a else "b")
        return BLOCKS[block](channel)

    found = [hashlib.sha256(flat([tap.in_order, tap.answer])).hexdigest()[:16] for tap in tapped(site)]
    assert " ".join(found) == VECTORS[block]
