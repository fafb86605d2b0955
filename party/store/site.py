"""A site's folder."""

import ipaddress
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from comine.errors import InputError
from comine.transport.identity import split_address
from comine.transport.keyring import Keyring
from party.store import audit
from party.store.config import Config, create_config, read_config
from party.store.database import Database

_EVERY_INTERFACE = ("0.0.0.0", "[::]")


class Site:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.keyring = Keyring(home, "site")
        self.database = Database(home / "site.db")
        self.config_path = home / "site.toml"

    @staticmethod
    def create(home: Path, name: str, address: str, listen: str | None) -> "Site":
        host, port = split_address(address)
        if listen:
            split_address(listen)
        elif _is_loopback(host):
            listen = address
        else:
            listen = f"[::]:{port}"
        if (home / "site.db").exists() or (home / "site.toml").exists():
            raise InputError(f"{home} already holds a site; give another --home")
        Keyring.create(home, "site", name, address)
        for folder in ("data", "results"):
            (home / folder).mkdir(0o700, exist_ok=True)
        create_config(home / "site.toml", listen)
        Database.create(home / "site.db")
        site = Site(home)
        site.note("created", fingerprint=site.keyring.card.fingerprint)
        return site

    @property
    def config(self) -> Config:
        """As the file stands now."""
        return read_config(self.config_path)

    @property
    def local_address(self) -> str:
        """Where this machine reaches the daemon."""
        host, port = split_address(self.config.listen)
        if host in _EVERY_INTERFACE:
            host = "127.0.0.1"
        return f"{host}:{port}"

    def note(self, event: str, **facts: Any) -> None:
        """Put an act of the operator in the audit log."""
        with self.database.transaction() as transaction:
            audit.record(transaction, event, by=audit.operator(), **facts)

    def name_of(self, fingerprint: str) -> str:
        return self.names_of([fingerprint])[0]

    def names_of(self, fingerprints: Iterable[str]) -> list[str]:
        names = {card.fingerprint: card.name for card in [self.keyring.card, *self.keyring.pins()]}
        return [names.get(fingerprint, fingerprint[:16]) for fingerprint in fingerprints]


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
