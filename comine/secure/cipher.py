"""The commutative cipher: multiplication of a point of curve25519 by a secret scalar.

a·(b·P) = b·(a·P), and under the decisional Diffie-Hellman assumption a·H(x) looks random without a.
X25519 clamps its scalars, so keys cannot be multiplied or inverted: each is applied in a call of its own.
"""

import secrets
from collections.abc import Iterable

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from comine.errors import ProtocolError
from comine.secure.curve import hash_to_curve

_DOMAIN = b"comine-V01-CS01-with-curve25519_XMD:SHA-512_ELL2_NU_"
_SCALAR_BYTES = 32


def to_points(messages: Iterable[bytes]) -> list[bytes]:
    return [hash_to_curve(message, _DOMAIN) for message in messages]


class CommutativeKey:
    """A fresh secret scalar, which cannot be exported."""

    def __init__(self) -> None:
        self._key = X25519PrivateKey.from_private_bytes(secrets.token_bytes(_SCALAR_BYTES))

    def encrypt(self, points: Iterable[bytes]) -> list[bytes]:
        try:
            return [self._key.exchange(X25519PublicKey.from_public_bytes(point)) for point in points]
        except ValueError as error:
            raise ProtocolError("a point of small order") from error
