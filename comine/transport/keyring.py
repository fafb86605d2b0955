"""The part of a home folder that both roles have: a key, its card, and the pinned cards of others."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import cast

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from comine.base.files import write_whole
from comine.errors import InputError
from comine.transport.identity import Card, Role, key_pem, new_certificate, new_key

PROGRAMS = {"site": "comine-party", "analyst": "comine"}


@functools.lru_cache(maxsize=1024)
def _parsed_card(path: Path, content: bytes) -> Card:
    return Card.read(path)


def _card(path: Path) -> Card:
    return _parsed_card(path, path.read_bytes())


class Keyring:
    """Reads the folder on every use, so a running daemon follows `trust`, `untrust` and `renew`."""

    def __init__(self, home: Path, role: Role) -> None:
        self.home = home
        self._own = home / "identity.json"
        if not self._own.exists():
            raise InputError(f"{home} holds no identity; run `{PROGRAMS[role]} init` or give --home")
        if self.card.role != role:
            raise InputError(f"{home} is the home of another role, which `{PROGRAMS[self.card.role]}` manages")

    @staticmethod
    def create(home: Path, role: Role, name: str, address: str | None = None) -> "Keyring":
        if (home / "identity.json").exists():
            raise InputError(f"{home} already holds an identity; give another --home")
        key = new_key()
        card = Card(role, name, address, (new_certificate(key),))
        home.mkdir(0o700, parents=True, exist_ok=True)
        (home / "trusted").mkdir(0o700, exist_ok=True)
        write_whole(home / "key.pem", key_pem(key), private=True)
        _publish(home, card)
        return Keyring(home, role)

    @property
    def card(self) -> Card:
        return _card(self._own)

    @property
    def card_path(self) -> Path:
        return self.home / f"{self.card.name}.card"

    @property
    def key(self) -> bytes:
        return (self.home / "key.pem").read_bytes()

    def pins(self) -> list[Card]:
        return [_card(path) for path in sorted((self.home / "trusted").glob("*.card"))]

    def named(self, name: str, role: Role | None = None) -> Card:
        cards = [card for card in self.pins() if role in (None, card.role)]
        for card in cards:
            if card.name == name:
                return card
        known = ", ".join(card.name for card in cards) or "none; see `trust`"
        raise InputError(f"no trusted {role or 'card'} is named {name!r} (trusted: {known})")

    def with_fingerprint(self, fingerprint: str, role: Role) -> Card | None:
        return next((card for card in self.pins() if (card.fingerprint, card.role) == (fingerprint, role)), None)

    def holder(self, certificate: x509.Certificate) -> Card | None:
        """The card that pins exactly this certificate."""
        return next((card for card in self.pins() if certificate in card.parsed), None)

    def check_new(self, card: Card) -> None:
        """A card may replace one with the same name, key and role, and may clash with no other."""
        if card.fingerprint == self.card.fingerprint:
            raise InputError(f"the card of {card.name} is your own")
        if card.role == self.card.role == "analyst":
            raise InputError(f"{card.name} is an analyst; an analyst trusts sites only")
        for pin in self.pins():
            clashes = pin.name.lower() == card.name.lower() or pin.fingerprint == card.fingerprint
            if clashes and (pin.name, pin.fingerprint, pin.role) != (card.name, card.fingerprint, card.role):
                raise InputError(
                    f"the card of {card.name} clashes with the trusted {pin.role} {pin.name}; see `untrust`"
                )

    def trust(self, card: Card) -> None:
        self.check_new(card)
        write_whole(self.home / "trusted" / f"{card.name}.card", card.encode())

    def untrust(self, name: str) -> Card:
        card = self.named(name)
        (self.home / "trusted" / f"{card.name}.card").unlink()
        return card

    def begin_renewal(self) -> None:
        """Put a fresh certificate on the card, beside the one in use."""
        card, key = self.card, cast(EllipticCurvePrivateKey, load_pem_private_key(self.key, None))
        _publish(self.home, replace(card, certificates=(card.certificates[0], new_certificate(key))))

    def finish_renewal(self) -> None:
        if len(self.card.certificates) == 1:
            raise InputError("no renewal is under way; run `renew` first")
        _publish(self.home, replace(self.card, certificates=self.card.certificates[1:]))


def _publish(home: Path, card: Card) -> None:
    """Write the copy to hand out, then the record that is never moved."""
    write_whole(home / f"{card.name}.card", card.encode())
    write_whole(home / "identity.json", card.encode())
