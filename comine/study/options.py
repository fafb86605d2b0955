"""What a study asks, and the one validator of its options."""

import math
import re
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal

from comine import limits
from comine.base.elements import MOLECULE_CATALOG
from comine.errors import InputError
from comine.study.schema import Kind, Schema

Keep = Literal["all", "closed", "maximal"]
Mode = Literal["mine", "discover", "verify", "release"]

STUDY_MODES = ("discover", "verify", "release")

_CHOICES = {
    "mode": ("mine", *STUDY_MODES),
    "keep": ("all", "closed", "maximal"),
    "reveal": ("verdicts", "counts"),
    "mechanism": ("adaptive", "dfg"),
}
_CEILINGS = {
    "min_count": limits.MAX_RECORDS,
    "top_k": limits.MAX_PATTERNS,
    "max_size": limits.MAX_RECORDS,
    "max_patterns": limits.MAX_PATTERNS,
    "list_size": limits.MAX_LIST_SIZE,
    "max_per_person": 100,
}
_ONLY_IN = {
    "top_k": ("mine", "release"),
    "catalog": ("mine", "discover", "release"),
    "list_size": ("verify",),
    **dict.fromkeys(("epsilon", "delta", "mechanism", "max_per_person"), ("release",)),
}
_NUMBER = re.compile(r"(\d{1,99}/\d{1,99}|(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][-+]?\d{1,2})?)")


def flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def exact(name: str, value: object) -> Fraction:
    """Read `0.07`, `7e-2`, `7%` or `7/100` exactly."""
    text = str(value).strip()
    digits = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(digits) or re.search(r"/0+$", digits):
        raise InputError(f"{name} takes a number such as 0.01, not {text!r}")
    return Fraction(digits) / (100 if text.endswith("%") else 1)


def _proportion(field: str, value: object) -> Fraction:
    """A float stands for the simple fraction that is nearest to it, so that 1 / 3 means a third."""
    number = exact(flag(field), value)
    if isinstance(value, float):
        number = number.limit_denominator(limits.MAX_DENOMINATOR)
    if field == "min_support" and not 0 < number <= 1:
        raise InputError(
            f"--min-support must be above 0 and at most 1 (100%), not {value}; for records, use --min-count"
        )
    if number > 1:
        raise InputError(f"{flag(field)} must be at most 1 (100%), not {value}")
    if number.denominator > limits.MAX_DENOMINATOR:
        raise InputError(f"{flag(field)} takes at most 9 decimal places")
    return number


def _privacy_parameter(field: str, value: object) -> Fraction:
    number, (least, most) = exact(flag(field), value), limits.EPSILONS if field == "epsilon" else limits.DELTAS
    if not (least <= number <= most or (field == "delta" and not number)):
        raise InputError(
            f"{flag(field)} must be from {float(least):g} to {float(most):g}{', or 0' * (field == 'delta')}"
        )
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
    epsilon: Fraction | None = None
    delta: Fraction | None = None
    mechanism: Literal["adaptive", "dfg"] | None = None
    max_per_person: int | None = None

    def __post_init__(self) -> None:
        for field, value in list(vars(self).items()):
            if value is not None:
                object.__setattr__(self, field, self._checked(field, value))
        if self.mode == "verify" and self.reveal == "counts":
            raise InputError("--reveal counts has no meaning in verify, where the analyst gets no result")
        if sum(value is not None for value in (self.min_support, self.min_count, self.top_k)) != 1:
            third = ", --top-k" * (self.mode in _ONLY_IN["top_k"])
            raise InputError(f"give exactly one of --min-support, --min-count{third}")
        if self.mode == "release":
            self._complete_release()

    @staticmethod
    def of_one_site(**options: Any) -> "Options":
        return Options(mode="mine" if options.get("epsilon") is None else "release", **options)

    @staticmethod
    def of_two_sites(**options: Any) -> "Options":
        return Options(**{"mode": "discover" if options.get("epsilon") is None else "release", **options})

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
            return _proportion(field, value)
        if field in ("epsilon", "delta"):
            return _privacy_parameter(field, value)
        if field == "catalog":
            labels = tuple(sorted({str(label).strip() for label in value} - {""}))
            if isinstance(value, str) or not 0 < len(labels) <= limits.MAX_KEYS:
                raise InputError(f"--catalog must list from 1 to {limits.MAX_KEYS:,} labels")
            if sum(len(label.encode()) for label in labels) > limits.MAX_CATALOG_BYTES:
                raise InputError(f"--catalog must be at most {limits.MAX_CATALOG_BYTES:,} bytes long")
            return labels
        return value

    def _complete_release(self) -> None:
        dfg = self.mechanism == "dfg"
        for broken, reason in (
            (self.epsilon is None, "a release needs --epsilon"),
            (self.keep == "closed", "--keep closed has no meaning in a release, since noisy counts are seldom equal"),
            (dfg and self.top_k, "--top-k needs --mechanism adaptive"),
            (dfg and self.delta, "--mechanism dfg is pure, so its --delta is 0"),
            (dfg and not self.max_size, "--mechanism dfg needs a public --max-size, to divide its budget by"),
        ):
            if broken:
                raise InputError(reason)
        delta = Fraction(0 if dfg else "1e-6") if self.delta is None else self.delta
        for field, value in (("delta", delta), ("mechanism", self.mechanism or "adaptive"), ("reveal", "verdicts")):
            object.__setattr__(self, field, value)  # a release never reveals exact counts, and always noisy ones

    def suited_to(self, schema: Schema) -> "Options":
        """Refuse the options that mean nothing for the data, and add what the data implies."""
        graphs, releasing = schema.kind == "graphs", self.mode == "release"
        catalog = self.catalog or (MOLECULE_CATALOG if releasing and schema.molecules else None)
        for broken, reason in (
            (graphs and self.min_confidence is not None, "--min-confidence asks for rules, which need itemsets"),
            (
                not graphs and (self.directed or self.ignore_edge_labels),
                "--directed and --ignore-edge-labels need graphs",
            ),
            (self.directed and schema.directed is False, "--directed has no meaning: these edges have no direction"),
            (
                self.max_per_person and not schema.people,
                "--max-per-person needs data that was read with --person-column",
            ),
            (
                self.delta == 0 and not catalog,
                "a pure release needs --catalog, since the labels could give a record away",
            ),
        ):
            if broken:
                raise InputError(reason)
        quota = self.max_per_person or (limits.DEFAULT_MAX_PER_PERSON if releasing and schema.people else None)
        return replace(self, directed=self.directed or bool(schema.directed), catalog=catalog, max_per_person=quota)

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
