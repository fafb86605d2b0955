"""Randomized shares for a third party.

In: a vector of counts from each site. Out: a share at each site, which alone is uniformly random.
Whoever gets both shares learns the sum of the vectors, and nothing else unless a site gives it the seed.

Every entry has its own pad modulo 2^64, which A adds and B subtracts.
"""

import numpy as np

from comine.base.ragged import Array
from comine.secure.channel import Channel
from comine.secure.symmetric import Keystream, random_array
from comine.v1.peer_pb2 import Step


def share_of_sum(channel: Channel, values: Array) -> Array:
    contribution = random_array(16, np.uint8)
    seed = contribution ^ channel.exchange(Step.STEP_PAD_SEED, contribution)
    pads = Keystream(seed.tobytes()).array(len(values), np.int64)
    share: Array = values + pads if channel.is_a else values - pads
    return share
