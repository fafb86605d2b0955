"""The part of a home folder that both roles have: a key, its card, and the pinned cards of others."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from comine.base.files import write_whole
from comine.errors import InputError
from comine.study.definition import NAME
from comine.transport.identity import Card, Role, key_pem, new_certificate, new_key

PROGRAMS = {"site": "comine-party", "analyst": "comine"}


# Checking a card's signatures takes far longer than reading it, and every call reads every card.
_decoded = functools.lru_cache(maxsize=1024)(Card.decode)


def _card(path: Path) -> Card:
    return _decoded(path.read_bytes(), path)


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
        cards = []
        for path in sorted((self.home / "trusted").glob("*.card")):
            with suppress(FileNotFoundError):  # untrusted since the folder was listed
                cards.append(_card(path))
        return cards

    def is_pinned(self, name: str) -> bool:
        return bool(NAME.fullmatch(name)) and self._pin_path(name).exists()

    def _pin_path(self, name: str) -> Path:
        return self.home / "trusted" / f"{name}.card"

    def named(self, name: str, role: Role | None = None) -> Card:
        cards = [card for card in self.pins() if role in (None, card.role)]
        for card in cards:
            if card.name == name:
                return card
        raise _unknown(name, role or "card", cards)

    def with_fingerprint(self, fingerprint: str, role: Role) -> Card | None:
        return next((card for card in self.pins() if (card.fingerprint, card.role) == (fingerprint, role)), None)

    def holder(self, certificate: x509.Certificate) -> Card | None:
        """The card that pins exactly this certificate."""
        return next((card for card in self.pins() if certificate in card.parsed), None)

    def check_new(self, card: Card, beside: Sequence[Card] = ()) -> None:
        """A card may replace one with the same name, key and role, and may clash with no pin and none `beside`."""
        if card.fingerprint == self.card.fingerprint:
            raise InputError(f"the card of {card.name} is your own")
        if card.role == self.card.role == "analyst":
            raise InputError(f"{card.name} is an analyst; an analyst trusts sites only")
        for pin in [*self.pins(), *beside]:
            clashes = pin.name.lower() == card.name.lower() or pin.fingerprint == card.fingerprint
            replaces = (pin.name, pin.fingerprint, pin.role) == (card.name, card.fingerprint, card.role)
            if clashes and not replaces:
                other = f"another card, of {pin.name}" if pin in beside else f"the trusted {pin.role} {pin.name}"
                raise InputError(f"the card of {card.name} clashes with {other}; see `untrust`")

    def trust(self, card: Card) -> None:
        self.check_new(card)
        write_whole(self._pin_path(card.name), card.encode())

    def untrust(self, name: str) -> Card | None:
        """Unpin a card, whatever state the others are in. Returns it, or None if it was too damaged to read."""
        if not self.is_pinned(name):
            raise _unknown(name, "card", self.pins())
        card = None
        with suppress(InputError):
            card = _card(self._pin_path(name))
        self._pin_path(name).unlink()
        return card

    def begin_renewal(self) -> None:
        """Put a fresh certificate on the card, beside the one in use."""
        key = cast(EllipticCurvePrivateKey, load_pem_private_key(self.key, password=None))
        in_use = self.card.certificates[0]
        _publish(self.home, replace(self.card, certificates=(in_use, new_certificate(key))))

    def finish_renewal(self) -> None:
        if len(self.card.certificates) == 1:
            raise InputError("no renewal is under way; run `renew` first")
        _publish(self.home, replace(self.card, certificates=self.card.certificates[1:]))


def _unknown(name: str, wanted: str, trusted: list[Card]) -> InputError:
    known = ", ".join(card.name for card in trusted) or "none; see `trust`"
    return InputError(f"no trusted {wanted} is named {name!r} (trusted: {known})")


def _publish(home: Path, card: Card) -> None:
    """Write the copy to hand out, then the record that is never moved."""
    write_whole(home / f"{card.name}.card", card.encode())
    write_whole(home / "identity.json", card.encode())
