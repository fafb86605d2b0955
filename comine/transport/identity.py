"""Keys, self-signed certificates and the cards that carry them.

An identity is a P-256 key, known by the SHA-256 fingerprint of its public half. A card may hold two certificates
for that key, so that partners can pin the next before it is used.
"""

import hashlib
import json
import re
import secrets
import textwrap
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from comine.errors import InputError
from comine.study.definition import NAME

Role = Literal["site", "analyst"]

CARD_FORMAT = 1
# The name in every certificate. A server is known by its pinned certificate, whatever its address.
AUTHORITY = "site.comine.invalid"
LIFETIME = timedelta(days=730)

_BACKDATING = timedelta(days=1)  # for clocks that run behind
_MAX_CARD_BYTES = 2**14
_ADDRESS = re.compile(r"([A-Za-z0-9_.-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\]):(?P<port>[0-9]{1,5})")
# Without this, a pinned certificate would vouch for any other that it signed.
_SIGNING_ONLY = x509.KeyUsage(
    digital_signature=True,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=False,
    crl_sign=False,
    encipher_only=False,
    decipher_only=False,
)
_BOTH_ENDS_OF_TLS = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH])
# What JSON, a missing field, a field of the wrong type and a bad certificate raise.
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, InvalidSignature, UnsupportedAlgorithm)


def is_address(text: str) -> bool:
    match = _ADDRESS.fullmatch(text)
    return match is not None and 0 < int(match["port"]) < 2**16


def split_address(address: str) -> tuple[str, int]:
    if not is_address(address):
        raise InputError(f"an address is HOST:PORT, such as north.example.org:7443, not {address!r}")
    host, _, port = address.rpartition(":")
    return host, int(port)


def new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def key_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def new_certificate(key: ec.EllipticCurvePrivateKey, lifetime: timedelta = LIFETIME) -> str:
    """Each certificate has a subject and a key identifier of its own, since pins that share them clash.

    It holds no name, because a server shows its certificate to whoever connects.
    """
    identifier = secrets.token_bytes(20)
    now = datetime.now(UTC)
    expiry = now + lifetime
    subject = x509.Name(
        [x509.NameAttribute(NameOID.COMMON_NAME, "comine"), x509.NameAttribute(NameOID.SERIAL_NUMBER, identifier.hex())]
    )
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(min(now, expiry) - _BACKDATING)
        .not_valid_after(expiry)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(_SIGNING_ONLY, critical=True)
        .add_extension(_BOTH_ENDS_OF_TLS, critical=False)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(AUTHORITY)]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier(identifier), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier(identifier, None, None), critical=False)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(Encoding.PEM).decode()


def fingerprint_of(certificate: x509.Certificate) -> str:
    public_key = certificate.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return hashlib.sha256(public_key).hexdigest()


@dataclass(frozen=True)
class Card:
    """The public half of an identity. The first certificate is the one in use."""

    role: Role
    name: str
    address: str | None
    certificates: tuple[str, ...]

    def __post_init__(self) -> None:
        if self.role not in ("site", "analyst") or not NAME.fullmatch(self.name):
            raise InputError("a name has up to 63 letters, digits, dots, dashes and underscores")
        if self.address is not None:
            split_address(self.address)

    @cached_property
    def parsed(self) -> list[x509.Certificate]:
        return [x509.load_pem_x509_certificate(pem.encode()) for pem in self.certificates]

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of(self.parsed[0])

    @property
    def roots(self) -> bytes:
        """Written afresh, so that no certificate can hide behind one that was checked."""
        return b"".join(certificate.public_bytes(Encoding.PEM) for certificate in self.parsed)

    def __str__(self) -> str:
        place = f" at {self.address}" if self.address else ""
        groups = " ".join(textwrap.wrap(self.fingerprint, 4))
        return f"{self.role} {self.name}{place}\n  fingerprint {groups}"

    def encode(self) -> bytes:
        return json.dumps({"format": CARD_FORMAT, **asdict(self)}, indent=2).encode()

    @staticmethod
    def read(path: Path) -> "Card":
        with path.open("rb") as file:
            return Card.decode(file.read(_MAX_CARD_BYTES), path)

    @staticmethod
    def decode(content: bytes, path: Path) -> "Card":
        """Check all that can be checked. The path is for messages."""
        try:
            fields = json.loads(content)
            if fields["format"] != CARD_FORMAT:
                raise InputError("its format needs a newer comine")
            card = Card(fields["role"], fields["name"], fields["address"], tuple(fields["certificates"]))
            card._check_certificates()
        except InputError as error:
            raise InputError(f"{path} cannot be trusted: {error}") from error
        except _DAMAGE as error:
            raise InputError(f"{path} is not a comine card, or it is damaged") from error
        return card

    def _check_certificates(self) -> None:
        if {fingerprint_of(certificate) for certificate in self.parsed} != {self.fingerprint}:
            raise InputError("its certificates are for different keys")
        for certificate in self.parsed:
            key = certificate.public_key()
            usages = [(each.critical, each.value) for each in certificate.extensions if each.oid == x509.OID_KEY_USAGE]
            if not isinstance(key, ec.EllipticCurvePublicKey) or key.curve.name != "secp256r1":
                raise InputError("its key is not P-256")
            if usages != [(True, _SIGNING_ONLY)]:
                raise InputError("its certificate could vouch for others")
            certificate.verify_directly_issued_by(certificate)
