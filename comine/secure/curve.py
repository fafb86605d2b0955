"""Hashing to curve25519: the suite curve25519_XMD:SHA-512_ELL2_RO_ of RFC 9380.

A hash taken straight as a coordinate lands on the twist half the time, and encryption would keep that bit.
gmpy2 is not constant-time; only the time of a whole padded list is visible to the peer.
"""

import hashlib
from typing import NamedTuple

from gmpy2 import invert, legendre, mpz, powmod

POINT_BYTES = 32

_P = mpz(2**255 - 19)
_A = 486662  # y² = x³ + Ax² + x
_ROOT_OF_MINUS_ONE = powmod(2, (_P - 1) // 4, _P)
_COFACTOR_DOUBLINGS = 3  # the cofactor is 8
_FIELD_BYTES = 48  # that are reduced to one field element
_SHA512_BLOCK_BYTES = 128
_SHA512_DIGEST_BYTES = 64


class _Point(NamedTuple):
    x: mpz
    y: mpz


def hash_to_curve(message: bytes, domain: bytes) -> bytes:
    """The u-coordinate, as X25519 encodes it, of a point in the subgroup of prime order."""
    uniform = _expand(message, domain)
    first = _elligator(_field_element(uniform[:_FIELD_BYTES]))
    second = _elligator(_field_element(uniform[_FIELD_BYTES : 2 * _FIELD_BYTES]))
    x, z = _add(first, second)
    for _ in range(_COFACTOR_DOUBLINGS):
        x, z = _double(x, z)
    return int(x * invert(z, _P) % _P).to_bytes(POINT_BYTES, "little")


def _expand(message: bytes, domain: bytes) -> bytes:
    """expand_message_xmd (section 5.3.1), for two field elements."""
    suffix = domain + bytes([len(domain)])
    length = (2 * _FIELD_BYTES).to_bytes(2)
    seed = hashlib.sha512(bytes(_SHA512_BLOCK_BYTES) + message + length + b"\0" + suffix).digest()
    first = hashlib.sha512(seed + b"\1" + suffix).digest()
    chained = (int.from_bytes(seed) ^ int.from_bytes(first)).to_bytes(_SHA512_DIGEST_BYTES)
    second = hashlib.sha512(chained + b"\2" + suffix).digest()
    return first + second


def _field_element(uniform: bytes) -> mpz:
    return mpz(int.from_bytes(uniform)) % _P


def _elligator(u: mpz) -> _Point:
    """Elligator 2 (section 6.7.1). Of two candidates for x, exactly one is on the curve."""
    x = -_A * invert(1 + 2 * u * u, _P) % _P  # -1/2 is no square, so the divisor is never 0
    y_squared = ((x + _A) * x + 1) * x % _P
    if legendre(y_squared, _P) >= 0:
        return _Point(x, _root(y_squared, parity=1))
    other_x = (-x - _A) % _P
    other_y_squared = 2 * u * u * y_squared % _P
    return _Point(other_x, _root(other_y_squared, parity=0))


def _root(square: mpz, parity: int) -> mpz:
    root = powmod(square, (_P + 3) // 8, _P)
    if root * root % _P != square:
        root = root * _ROOT_OF_MINUS_ONE % _P
    return root if root % 2 == parity else -root % _P


def _add(first: _Point, second: _Point) -> tuple[mpz, mpz]:
    """The x of the sum, as a fraction x/z, from the chord. The points coincide with negligible probability."""
    z = (second.x - first.x) ** 2 % _P
    x = ((second.y - first.y) ** 2 - (_A + first.x + second.x) * z) % _P
    return x, z


def _double(x: mpz, z: mpz) -> tuple[mpz, mpz]:
    """The x of twice a point, from its own. Both are fractions x/z."""
    xx = x * x
    zz = z * z
    xz = x * z
    return (xx - zz) ** 2 % _P, 4 * xz * (xx + _A * xz + zz) % _P
