"""Hashing to curve25519: the suite curve25519_XMD:SHA-512_ELL2_RO_ of RFC 9380.

A hash taken straight as a coordinate lands on the twist half the time, and encryption would keep that bit.
gmpy2 is not constant-time; only the time of a whole padded list is visible to the peer.
"""

import hashlib

from gmpy2 import invert, legendre, mpz, powmod

_P = mpz(2**255 - 19)
_A = 486662  # y² = x³ + Ax² + x
_ROOT_OF_MINUS_ONE = powmod(2, (_P - 1) // 4, _P)
_FIELD_BYTES = 48


def _expand(message: bytes, domain: bytes) -> bytes:
    """expand_message_xmd (section 5.3.1), for two field elements."""
    suffix = domain + bytes([len(domain)])
    seed = hashlib.sha512(bytes(128) + message + bytes([0, 2 * _FIELD_BYTES, 0]) + suffix).digest()
    first = hashlib.sha512(seed + b"\1" + suffix).digest()
    chained = (int.from_bytes(seed) ^ int.from_bytes(first)).to_bytes(64)
    return first + hashlib.sha512(chained + b"\2" + suffix).digest()


def _elligator(u: mpz) -> tuple[mpz, mpz, int]:
    """Elligator 2 (section 6.7.1), short of its square root: x, y² and the parity of y."""
    x = -_A * invert(1 + 2 * u * u, _P) % _P  # -1/2 is no square, so the divisor is never 0
    square = ((x + _A) * x + 1) * x % _P
    if legendre(square, _P) >= 0:
        return x, square, 1
    return (-x - _A) % _P, 2 * u * u * square % _P, 0


def _root(square: mpz, parity: int) -> mpz:
    root = powmod(square, (_P + 3) // 8, _P)
    if root * root % _P != square:
        root = root * _ROOT_OF_MINUS_ONE % _P
    return root if root % 2 == parity else -root % _P


def hash_to_curve(message: bytes, domain: bytes) -> bytes:
    """The u-coordinate, as X25519 encodes it, of a point in the subgroup of prime order."""
    uniform = _expand(message, domain)
    x0, square0, parity0 = _elligator(mpz(int.from_bytes(uniform[:_FIELD_BYTES])) % _P)
    x1, square1, parity1 = _elligator(mpz(int.from_bytes(uniform[_FIELD_BYTES : 2 * _FIELD_BYTES])) % _P)
    # The chord through both points, as the fraction x/z. They coincide with negligible probability.
    z = (x1 - x0) ** 2 % _P
    x = ((_root(square1, parity1) - _root(square0, parity0)) ** 2 - (_A + x0 + x1) * z) % _P
    for _ in range(3):  # clear the cofactor, 8
        xx, zz, xz = x * x, z * z, x * z
        x, z = (xx - zz) ** 2 % _P, 4 * xz * (xx + _A * xz + zz) % _P
    return int(x * invert(z, _P) % _P).to_bytes(32, "little")
