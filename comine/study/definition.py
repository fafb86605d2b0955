"""A study: one analyst's question to two sites."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import NamedTuple

from comine.errors import InputError
from comine.study.modes import mode_of
from comine.study.options import Options
from comine.study.schema import Schema

PROTOCOL_VERSION = 2
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}")


class Participant(NamedTuple):
    fingerprint: str
    dataset: str


@dataclass(frozen=True)
class Study:
    """A question that one analyst puts to two sites: A, then B."""

    id: str
    analyst: str
    sites: tuple[Participant, ...]
    options: Options
    schema: Schema

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[0-9a-f]{32}", self.id):
            raise InputError("a study's id is 32 hex digits")
        if len(self.sites) != 2 or self.sites[0].fingerprint == self.sites[1].fingerprint:
            raise InputError("a study needs two different sites")
        if not all(
            re.fullmatch(r"[0-9a-f]{64}", site.fingerprint) and NAME.fullmatch(site.dataset) for site in self.sites
        ):
            raise InputError("a study names each site by its fingerprint, with the name of a data set")
        if mode_of(self.options).runner is None:
            raise InputError("a study of two sites needs a --mode")
        object.__setattr__(self, "options", self.options.suited_to(self.schema))

    def digest(self) -> bytes:
        body = [self.id, self.analyst, self.sites, self.options.plain(), self.schema.plain()]
        return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).digest()
