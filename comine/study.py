"""What a study asks, and the one validator of its options."""

import hashlib
import json
import math
import re
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal, NamedTuple

from comine import limits
from comine.errors import InputError

Kind = Literal["itemsets", "graphs"]
Keep = Literal["all", "closed", "maximal"]
Mode = Literal["mine", "discover", "verify"]

PROTOCOL_VERSION = 1
STUDY_MODES = ("discover", "verify")
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}")

_CHOICES = {"mode": ("mine", *STUDY_MODES), "keep": ("all", "closed", "maximal"), "reveal": ("verdicts", "counts")}
_CEILINGS = {
    "min_count": limits.MAX_RECORDS,
    "top_k": limits.MAX_PATTERNS,
    "max_size": limits.MAX_RECORDS,
    "max_patterns": limits.MAX_PATTERNS,
    "list_size": limits.MAX_LIST_SIZE,
}
_ONLY_IN = {"top_k": ("mine",), "catalog": ("mine", "discover"), "list_size": ("verify",)}
_NUMBER = re.compile(r"(\d{1,30}/\d{1,30}|(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][-+]?\d{1,2})?)")


def flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def proportion(field: str, value: object) -> Fraction:
    """Read `0.07`, `7%` or `7/100` exactly. A float stands for the simple fraction nearest to it."""
    text = str(value).strip()
    digits = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(digits) or re.search(r"/0+$", digits):
        raise InputError(f"{flag(field)} takes a number such as 0.01 or 1%, not {text!r}")
    number = Fraction(digits) / (100 if text.endswith("%") else 1)
    if isinstance(value, float):
        number = number.limit_denominator(limits.MAX_DENOMINATOR)
    if number > 1 or (number == 0 and field == "min_support"):
        hint = "; for a number of records use --min-count" if field == "min_support" else ""
        raise InputError(f"{flag(field)} must be above 0 and at most 1 (100%), not {text}{hint}")
    if number.denominator > limits.MAX_DENOMINATOR:
        raise InputError(f"{flag(field)} takes at most 9 decimal places")
    return number


@dataclass(frozen=True)
class Options:
    """The question. Each field is the option of the same name, and no invalid combination can be built."""

    mode: Mode = "mine"
    min_support: Fraction | None = None
    min_count: int | None = None
    top_k: int | None = None
    min_confidence: Fraction | None = None
    max_size: int | None = None
    keep: Keep = "all"
    reveal: Literal["verdicts", "counts"] = "verdicts"
    exact_labels: bool = False
    directed: bool = False
    ignore_edge_labels: bool = False
    catalog: tuple[str, ...] | None = None
    max_patterns: int | None = None
    list_size: int | None = None

    def __post_init__(self) -> None:
        for field, value in list(vars(self).items()):
            if value is not None:
                object.__setattr__(self, field, self._checked(field, value))
        if self.mode == "verify" and self.reveal == "counts":
            raise InputError("--reveal counts has no meaning in verify, where the analyst gets no result")
        if sum(value is not None for value in (self.min_support, self.min_count, self.top_k)) != 1:
            choices = (
                "--min-support, --min-count and --top-k" if self.mode == "mine" else "--min-support and --min-count"
            )
            raise InputError(f"give exactly one of {choices}")

    @staticmethod
    def of_two_sites(**options: Any) -> "Options":
        return Options(**{"mode": "discover", **options})

    def _checked(self, field: str, value: Any) -> Any:
        if field in _CHOICES and value not in _CHOICES[field]:
            raise InputError(f"{flag(field)} must be one of {', '.join(_CHOICES[field])}, not {value!r}")
        if field in _ONLY_IN and self.mode not in _ONLY_IN[field]:
            raise InputError(f"{flag(field)} has no meaning in {self.mode}; it is for {' and '.join(_ONLY_IN[field])}")
        if field in _CEILINGS:
            if not isinstance(value, Integral) or not 1 <= int(value) <= _CEILINGS[field]:
                raise InputError(f"{flag(field)} must be a whole number from 1 to {_CEILINGS[field]:,}, not {value}")
            return int(value)
        if field in ("min_support", "min_confidence"):
            return proportion(field, value)
        if field == "catalog":
            if isinstance(value, str) or not 0 < len(value) <= limits.MAX_KEYS:
                raise InputError(f"--catalog must list from 1 to {limits.MAX_KEYS:,} labels")
            if sum(len(label.encode()) for label in value) > limits.MAX_CATALOG_BYTES:
                raise InputError(f"--catalog must be at most {limits.MAX_CATALOG_BYTES:,} bytes long")
            return tuple(sorted(set(value)))
        return value

    def suited_to(self, schema: "Schema") -> "Options":
        """Refuse the options that mean nothing for the data, and take its direction if it has one."""
        kind = schema.kind
        if self.directed and schema.directed is False:
            raise InputError("--directed has no meaning here: the edges of this data have no direction")
        if kind == "graphs" and self.min_confidence is not None:
            raise InputError("--min-confidence asks for rules, which need itemsets, but the data holds graphs")
        if kind == "itemsets" and (self.directed or self.ignore_edge_labels):
            raise InputError("--directed and --ignore-edge-labels need graphs, but the data holds itemsets")
        return replace(self, directed=True) if schema.directed else self

    def threshold(self, records: int) -> int:
        """The least count that is frequent among so many records."""
        return (self.min_count or 1) if self.min_support is None else math.ceil(self.min_support * records)

    def pattern_limit(self, kind: Kind) -> int:
        return self.max_patterns or limits.DEFAULT_MAX_PATTERNS[kind]

    def list_length(self, kind: Kind) -> int:
        return self.list_size or limits.DEFAULT_LIST_SIZE[kind]

    def plain(self) -> dict[str, Any]:
        """The options that are set, as JSON values."""
        fields = {field: value for field, value in asdict(self).items() if value is not None}
        return {field: str(value) if isinstance(value, Fraction) else value for field, value in fields.items()}


class Participant(NamedTuple):
    fingerprint: str
    dataset: str


class Schema(NamedTuple):
    """What is public about a data set."""

    kind: Kind
    columns: tuple[str, ...]
    directed: bool | None = None  # None if a study may choose

    def __str__(self) -> str:
        kind = {True: "directed ", False: "undirected ", None: ""}[self.directed] + self.kind
        return f"{kind} from the columns {', '.join(self.columns)}" if self.columns else kind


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
        if self.options.mode == "mine":
            raise InputError("a study of two sites needs a --mode")
        object.__setattr__(self, "options", self.options.suited_to(self.schema))

    def digest(self) -> bytes:
        body = [self.id, self.analyst, self.sites, self.options.plain(), self.schema]
        return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).digest()
