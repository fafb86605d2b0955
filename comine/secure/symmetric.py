"""AES as a generator, a public permutation and a hash. A block is a row of two uint64."""

import hashlib
import secrets
from collections.abc import Iterable

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import DTypeLike

from comine.base.ragged import Array

KEY_BYTES = 16
DIGEST_BYTES = 32

_BLOCK_BYTES = 16
_ZEROS = bytes(2**20)  # a keystream is their encryption


def digest(purpose: str, *parts: bytes) -> bytes:
    """A 256-bit hash for one purpose. Each part is prefixed with its length, so no two inputs collide."""
    inputs = (b"comine v1", purpose.encode(), *parts)
    framed = b"".join(len(part).to_bytes(8, "big") + part for part in inputs)
    return hashlib.sha256(framed).digest()


def derive(purpose: str, *parts: bytes) -> bytes:
    """A 128-bit key for one purpose."""
    return digest(purpose, *parts)[:KEY_BYTES]


def fresh_seed() -> bytes:
    return secrets.token_bytes(KEY_BYTES)


def as_blocks(keys: Iterable[bytes]) -> Array:
    return np.frombuffer(b"".join(keys), np.uint64).reshape(-1, 2)


class Keystream:
    """The pseudorandom bytes of one seed: AES in counter mode."""

    def __init__(self, seed: bytes) -> None:
        self._aes = Cipher(algorithms.AES(seed), modes.CTR(bytes(_BLOCK_BYTES))).encryptor()

    def fill(self, target: memoryview) -> None:
        zeros = memoryview(_ZEROS)
        for start in range(0, len(target), len(zeros)):
            self._aes.update_into(zeros[: len(target) - start], target[start:])

    def array(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        values = np.empty(shape, dtype)
        self.fill(_bytes_of(values))
        return values


def random_array(shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
    return Keystream(fresh_seed()).array(shape, dtype)


def random_bits(count: int) -> Array:
    whole_bytes = -(-count // 8)
    return np.unpackbits(random_array(whole_bytes, np.uint8), count=count)


def random_order(count: int) -> Array:
    """A uniform permutation, unless two 128-bit sort keys collide."""
    return np.lexsort(random_array((2, count), np.uint64))


class Permutation:
    """AES under a public key, the π of the hashes."""

    def __init__(self, key: bytes) -> None:
        self._aes = Cipher(algorithms.AES(key), modes.ECB()).encryptor()

    def __call__(self, blocks: Array) -> Array:
        image = np.empty((len(blocks) + 1, 2), np.uint64)  # update_into wants a spare block
        self._aes.update_into(_bytes_of(blocks), _bytes_of(image))
        return image[:-1]


def tweaked_hash(permutation: Permutation, blocks: Array, tweaks: Array) -> Array:
    """π(π(x) ⊕ i) ⊕ π(x), the tweakable correlation-robust hash of Guo, Katz, Wang and Yu (S&P 2020)."""
    inner = permutation(blocks)
    outer = permutation(inner ^ tweaks)
    outer ^= inner
    return outer


def _bytes_of(values: Array) -> memoryview:
    """The memory of a contiguous array, not a copy."""
    return values.reshape(-1).view(np.uint8).data
