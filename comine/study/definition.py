"""A study: one analyst's question to two or more sites."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from comine.base.elements import MOLECULE_CATALOG
from comine.errors import InputError
from comine.limits import COMPUTING_SITES, MAX_NETWORK_DENOMINATOR, MAX_SITES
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
    """A question that one analyst puts to some sites: A and B, which compute, and then any members of a network."""

    id: str
    analyst: str
    sites: tuple[Participant, ...]
    options: Options
    schema: Schema

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[0-9a-f]{32}", self.id):
            raise InputError("a study's id is 32 hex digits")
        check_sites(self.options, len(self.sites))
        if len(set(self.fingerprints)) < len(self.sites):
            raise InputError("a study needs different sites, and one is named twice")
        if not all(
            re.fullmatch(r"[0-9a-f]{64}", site.fingerprint) and NAME.fullmatch(site.dataset) for site in self.sites
        ):
            raise InputError("a study names each site by its fingerprint, with the name of a data set")
        if mode_of(self.options).runner is None:
            raise InputError("a study needs a --mode")
        options = self.options.suited_to(self.schema)
        object.__setattr__(self, "options", _with_public_labels(options, self.schema) if self.is_network else options)

    @property
    def is_network(self) -> bool:
        return len(self.sites) > COMPUTING_SITES

    @property
    def fingerprints(self) -> list[str]:
        return [site.fingerprint for site in self.sites]

    def digest(self) -> bytes:
        body = [self.id, self.analyst, self.sites, self.options.plain(), self.schema.plain()]
        return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).digest()


def neighbours(place: int, sites: int) -> list[int]:
    """The places of the sites that the one at `place` talks to. A member talks only to the computing sites."""
    reach = sites if place < COMPUTING_SITES else COMPUTING_SITES
    return [other for other in range(reach) if other != place]


def check_sites(options: Options, sites: int) -> None:
    """Refuse a question that cannot be put to so many sites, whatever their data."""
    if not COMPUTING_SITES <= sites <= MAX_SITES:
        raise InputError(f"a study needs from {COMPUTING_SITES} to {MAX_SITES} sites, and this one has {sites}")
    if sites == COMPUTING_SITES:
        return
    if not mode_of(options).for_networks:
        raise InputError(f"--mode {options.mode} is for two sites only; with more, use discover or release")
    if options.mechanism == "dfg":
        raise InputError("--mechanism dfg is for two sites only; with more, use adaptive")
    confidence = options.min_confidence
    if confidence and confidence.denominator > MAX_NETWORK_DENOMINATOR:
        raise InputError("with more than two sites, --min-confidence takes at most 6 decimal places")


def _with_public_labels(options: Options, schema: Schema) -> Options:
    """Only two sites can match their labels in private."""
    if options.catalog or options.patterns or mode_of(options).noisy:
        return options
    if not schema.molecules:
        raise InputError(
            "with more than two sites, discover needs a --catalog of the labels; each site can write its own with "
            "`comine-party inspect NAME --labels FILE`, and --catalog may repeat"
        )
    return replace(options, catalog=MOLECULE_CATALOG)
