"""Checks on what a role receives. Each raises AssertionError with the name of the leak."""

import hashlib

import numpy as np

from comine.secure.cipher import to_points
from comine.secure.comparison import Comparator

# The messages that are public or output. All others must look like noise.
IN_CLEAR = {
    "STEP_HELLO",
    "STEP_LIST_SIZE",
    "STEP_NAMES",
    "STEP_SIZE_CLASS",
    "STEP_FLOOR",
    "STEP_UNION_SIZE",
    "STEP_OPENED",
}


def record_openings(monkeypatch):
    original = Comparator.open_own

    def recording(self, mine, theirs):
        opened = original(self, mine, theirs)
        self.transfers.channel.carrier.opened.append(opened.tolist())
        return opened

    monkeypatch.setattr(Comparator, "open_own", recording)


def check_same_shape(one, other):
    assert one.shape == other.shape, "lengths"
    assert (one.progress, one.stats) == (other.progress, other.stats), "progress"


def check_no_trace(view, secret_keys, output_keys=()):
    """A secret key never shows, and one that is output does not show before it is named."""
    for keys, steps in ((secret_keys, set()), (output_keys, {"STEP_NAMES"})):
        received = b"".join(data for step, data in view.frames if step not in steps)
        for key in map(str.encode, keys):
            hashes = [hashlib.new(name, key).digest()[:12] for name in ("md5", "sha1", "sha256", "sha512")]
            for form in (key, *hashes, *to_points([key, b"key:" + key])):
                assert form not in received, "label"


def check_noise(data):
    """No byte value may be much commoner than chance allows."""
    counts = np.bincount(np.frombuffer(data, np.uint8), minlength=256)
    assert counts.max() < 12 + 3 * len(data) / 256, "not random"


def check_masked(view):
    for step in {step for step, _ in view.frames} - IN_CLEAR:
        # The last byte of a message of bits is padded with zeros.
        check_noise(b"".join(data[:-1] for each, data in view.frames if each == step))


def is_balanced(bits):
    return abs(np.mean(bits) - 0.5) < 3.5 / np.sqrt(np.size(bits))  # seven standard deviations
