"""Hashing to curve25519: the suite curve25519_XMD:SHA-512_ELL2_NU_ of RFC 9380.

A hash taken straight as a coordinate lands on the twist half the time, and encryption would keep that bit.

This suite reaches only part of the group, but needs no square root. That does for the cipher, which asks only that
k·H(x) look random without k: a Diffie-Hellman challenge can be drawn afresh until Elligator 2 reaches it, which takes
two tries on average, and the hash can then be set to its preimage.

gmpy2 is not constant-time; only the time of a whole padded list is visible to the peer.
"""

import hashlib

from gmpy2 import invert, legendre, mpz

POINT_BYTES = 32

_P = mpz(2**255 - 19)
_A = 486662  # y² = x³ + Ax² + x
_COFACTOR_DOUBLINGS = 3  # the cofactor is 8
_FIELD_BYTES = 48  # that are reduced to one field element
_SHA512_BLOCK_BYTES = 128


def hash_to_curve(message: bytes, domain: bytes) -> bytes:
    """The u-coordinate, as X25519 encodes it, of a point in the subgroup of prime order."""
    field_element = mpz(int.from_bytes(_expand(message, domain))) % _P
    x, z = _elligator(field_element)
    for _ in range(_COFACTOR_DOUBLINGS):
        x, z = _double(x, z)
    return int(x * invert(z, _P) % _P).to_bytes(POINT_BYTES, "little")


def _expand(message: bytes, domain: bytes) -> bytes:
    """expand_message_xmd (section 5.3.1), for one field element."""
    suffix = domain + bytes([len(domain)])
    length = _FIELD_BYTES.to_bytes(2)
    seed = hashlib.sha512(bytes(_SHA512_BLOCK_BYTES) + message + length + b"\0" + suffix).digest()
    return hashlib.sha512(seed + b"\1" + suffix).digest()[:_FIELD_BYTES]


def _elligator(u: mpz) -> tuple[mpz, mpz]:
    """Elligator 2 (section 6.7.1). Of two candidates for x, exactly one is on the curve. It is a fraction x/z."""
    x = mpz(-_A)
    z = (1 + 2 * u * u) % _P  # -1/2 is no square, so this is never 0
    y_squared_times_z_to_the_4 = x * z * (x * x + _A * x * z + z * z) % _P
    if legendre(y_squared_times_z_to_the_4, _P) >= 0:
        return x, z
    return -x - _A * z, z


def _double(x: mpz, z: mpz) -> tuple[mpz, mpz]:
    """The x of twice a point, from its own. Both are fractions x/z."""
    xx = x * x
    zz = z * z
    xz = x * z
    return (xx - zz) ** 2 % _P, 4 * xz * (xx + _A * xz + zz) % _P
