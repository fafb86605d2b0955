"""Noticing what the operator has done. The commands reach the daemon only through the site's folder."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from comine.errors import InputError
from party.server.logs import log
from party.store import audit
from party.store.site import Site
from party.store.studies import Key


class Changes:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._last_entry = audit.last_number(site.database)
        self._settings: object = None

    @contextmanager
    def since_last_time(self) -> Iterator[Callable[[Key], bool]]:
        """Tells whether anything has happened that concerns a study. If the block raises, it will tell again."""
        settings = self._read_settings()
        entries = audit.entries_after(self._site.database, self._last_entry)
        named = {entry.get("study") for entry in entries}
        concerns_all = settings != self._settings or not all(_is_of_one_study(entry["event"]) for entry in entries)

        yield lambda key: concerns_all or key.id in named

        self._settings = settings
        if entries:
            self._last_entry = entries[-1]["number"]

    def _read_settings(self) -> object:
        """What can be edited by hand, and so leaves no entry in the audit log."""
        try:
            return self._site.config, self._site.keyring.pins()
        except InputError as error:
            if str(error) != self._settings:
                log("no study starts until this is mended", logging.ERROR, detail=str(error))
            return str(error)


def _is_of_one_study(event: str) -> bool:
    return event.startswith(("study ", "result "))
