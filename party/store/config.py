"""site.toml: the daemon's settings and each data set's policy. An unknown key is an error."""

import fcntl
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from comine import limits
from comine.base.files import write_whole
from comine.base.settings import Section, parse_toml
from comine.errors import InputError
from comine.study.extras import Extra
from comine.study.kinds import KINDS
from comine.study.options import StudyMode
from comine.study.values import exact
from comine.transport.identity import split_address
from comine.transport.proxy import Proxy

Positive = Annotated[int, Field(ge=1, le=limits.MAX_RECORDS)]


def _address(text: str) -> str:
    split_address(text)
    return text


def _proxy(text: str) -> str:
    Proxy.parse(text)
    return text


Address = Annotated[str, AfterValidator(_address)]
Amount = Annotated[Fraction, BeforeValidator(partial(exact, "a budget"))]
WHOLE_SITE = "site"
FROZEN_SECONDS = 30


class StandingApproval(Section):
    """For studies with one `peer`, or else for networks. No list names this site itself."""

    peer: str | None = None
    computing: Annotated[list[str], Field(max_length=limits.COMPUTING_SITES)] = []
    members: list[str] = []
    analyst: str
    modes: list[StudyMode]
    counts: bool = False
    extras: list[Extra] = []

    @model_validator(mode="after")
    def _is_for_a_peer_or_a_network(self) -> Self:
        if (self.peer is None) != bool(self.computing) or (self.peer and self.members):
            raise ValueError("a standing approval has either `peer`, or `computing` and any `members`")
        return self

    @property
    def names(self) -> list[str | None]:
        return [self.peer, *self.computing, *self.members, self.analyst]


class Budget(Section):
    """All the releases about one population may together spend this much."""

    epsilon: Amount = Fraction(3)
    delta: Amount = Fraction("1e-5")


class Policy(Section):
    """Who may ask at all, and within which limits. Unset lists admit every trusted card."""

    peers: list[str] | None = None
    computing: list[str] | None = None  # the other sites that may compute in a network
    analysts: list[str] | None = None
    modes: list[StudyMode] | None = None
    counts: bool = True
    extras: list[Extra] | None = None
    min_count: Positive = 10
    size_class: Literal[17, 21, 25, 31] = 17
    max_patterns: Positive = max(kind.max_patterns for kind in KINDS.values())
    max_list_size: Positive = 2**18
    max_seconds: Positive = 6 * 3600
    max_memory_mb: Positive = 8192
    max_frozen_seconds: Annotated[int, Field(ge=3, le=limits.MAX_RECORDS)] = FROZEN_SECONDS
    population: str = WHOLE_SITE
    records: Positive | None = None  # a round figure that analysts may see
    allow: list[StandingApproval] = []


class Config(Section):
    format: Literal[1]
    listen: Address
    proxy: Annotated[str, AfterValidator(_proxy)] | None = None
    metrics: Address | None = None
    max_running: Annotated[int, Field(ge=1, le=64)] = 2
    max_submissions_per_hour: Positive = 1000
    datasets: dict[str, Policy] = {}
    budgets: dict[str, Budget] = {}

    @model_validator(mode="after")
    def _populations_have_budgets(self) -> Self:
        """A misspelt population must not open a fresh budget."""
        for name, policy in self.datasets.items():
            if policy.population not in (WHOLE_SITE, *self.budgets):
                raise ValueError(f"the population of {name} has no [budgets.{policy.population}]")
        return self

    def budget(self, population: str) -> Budget:
        return self.budgets.get(population) or Budget()

    def policy(self, dataset: str) -> Policy:
        return self.datasets.get(dataset) or Policy()


def create_config(path: Path, listen: str) -> None:
    write_whole(path, f'format = 1\nlisten = "{listen}"\n'.encode(), private=True)


def read_config(path: Path) -> Config:
    try:
        return _parsed(path, path.read_bytes())
    except FileNotFoundError as error:  # also for a moment while some editors save it
        raise InputError(f"{path} is missing") from error


@lru_cache(maxsize=4)
def _parsed(path: Path, content: bytes) -> Config:
    return parse_toml(Config, path, content)


@contextmanager
def editing(path: Path, *, revoking: bool = False) -> Iterator[dict[str, Any]]:
    """The file's values, to be changed in place. Comments survive, and two commands do not undo each other.

    An invalid result is not written, unless `revoking`: a mistake elsewhere in the file must not keep an approval.
    """
    from party.store.toml_edit import rewritten

    with path.with_name(f".{path.name}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            text = path.read_text(encoding="utf-8-sig")
            values = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: {error}") from error
        if not revoking:
            read_config(path)
        yield values
        if values == tomllib.loads(text):
            return
        content = rewritten(text, values).encode()
        if not revoking:
            parse_toml(Config, path, content)
        write_whole(path, content, private=True)


def section(values: dict[str, Any], group: str, name: str) -> dict[str, Any]:
    """The table [group.name] of the values that are being edited, made if need be."""
    table: dict[str, Any] = values.setdefault(group, {}).setdefault(name, {})
    return table
