"""What a study asks. Each option is declared here once, and its flag, check, wire form and digest follow."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple, get_args

from comine import limits
from comine.base.elements import MOLECULE_CATALOG
from comine.base.text import clean, fold
from comine.errors import InputError
from comine.study.kinds import KINDS, Kind
from comine.study.named import NamedPatterns, is_rule, is_subgraph, shapes_of
from comine.study.schema import Schema
from comine.study.values import Amount, Choice, Labels, Line, Ratio, Share, Support, Switch, ValueType, Whole

StudyMode = Literal["discover", "verify", "release"]
Mode = Literal["mine", StudyMode]
Keep = Literal["all", "closed", "maximal"]
Reveal = Literal["verdicts", "bands", "counts"]
Holds = Literal["pooled", "everywhere"]
Mechanism = Literal["adaptive", "dfg"]

STUDY_MODES: tuple[StudyMode, ...] = get_args(StudyMode)
_ALL_BUT_VERIFY = ("mine", "discover", "release")
_THRESHOLDS = ("min_support", "min_count", "top_k")
_DEFAULT_DELTA = Fraction("1e-6")


class Declaration(NamedTuple):
    type: ValueType
    help: str
    metavar: str | None = None
    only_in: tuple[Mode, ...] = get_args(Mode)
    joint: bool = False  # whether only the commands for studies have its flag
    default: Any = None
    # Whether digests and study.json have it even at its default. Setting this would change every stored digest.
    always_listed: bool = False


def _option(value_type: ValueType, help_text: str, metavar: str | None = None, **more: Any) -> Any:
    declaration = Declaration(value_type, help_text, metavar, **more)
    return field(default=declaration.default, metadata={"declaration": declaration})


def _choice(words: Any, help_text: str, **more: Any) -> Any:
    return _option(Choice(get_args(words)), help_text, **more)


def _switch(help_text: str, **more: Any) -> Any:
    return _option(Switch(), help_text, default=False, **more)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _refuse_if(broken: object, reason: str) -> None:
    if broken:
        raise InputError(reason)


@dataclass(frozen=True)
class Options:
    """The question. No invalid combination can be built."""

    mode: Mode = _choice(Mode, "The kind of study [discover].", joint=True, default="mine", always_listed=True)
    min_support: Fraction | None = _option(
        Support(), "Frequent means in this share of the records: 0.01 or 1%.", "SHARE"
    )
    min_count: int | None = _option(Whole(limits.MAX_RECORDS), "Frequent means in N records.", "N")
    top_k: int | None = _option(
        Whole(limits.MAX_PATTERNS), "The K commonest patterns or rules, with ties.", "K", only_in=_ALL_BUT_VERIFY
    )
    min_confidence: Fraction | None = _option(Share(), "Also find the rules with this confidence.", "SHARE")
    min_lift: Fraction | None = _option(
        Ratio(), "Keep the rules that are at least X times as common as by chance.", "X", only_in=("discover",)
    )
    holds: Holds = _choice(
        Holds,
        "Meet the thresholds together, or at each site [pooled].",
        joint=True,
        default="pooled",
        only_in=("discover",),
    )
    max_size: int | None = _option(Whole(limits.MAX_RECORDS), "At most N items or edges in a pattern.", "N")
    keep: Keep = _choice(Keep, "Which patterns to report [all].", default="all", always_listed=True)
    reveal: Reveal = _choice(
        Reveal, "What the analyst gets [verdicts].", joint=True, default="verdicts", always_listed=True
    )
    exact_labels: bool = _switch("Tell Milk from milk.", always_listed=True)
    directed: bool = _switch("Edges have a direction.", always_listed=True)
    ignore_edge_labels: bool = _switch("Match graphs by their vertex labels only.", always_listed=True)
    catalog: tuple[str, ...] | None = _option(
        Labels(),
        "A file of the public labels, one a line. Others are ignored. May repeat.",
        only_in=_ALL_BUT_VERIFY,
    )
    patterns: tuple[str, ...] | None = _option(
        NamedPatterns(), "Judge just the patterns and rules in this file.", only_in=_ALL_BUT_VERIFY
    )
    target: str | None = _option(
        Line(limits.MAX_KEY_BYTES),
        "Mine the records of this class, and compare with the others.",
        "CLASS",
        only_in=("mine", "discover"),
    )
    max_patterns: int | None = _option(Whole(limits.MAX_PATTERNS), "Stop past N patterns or rules.", "N")
    list_size: int | None = _option(
        Whole(limits.MAX_LIST_SIZE),
        "In verify, the length of each site's padded list.",
        "N",
        only_in=("verify",),
        joint=True,
    )
    epsilon: Fraction | None = _option(
        Amount(*limits.EPSILONS), "Make a differentially private release with this budget.", "E", only_in=("release",)
    )
    delta: Fraction | None = _option(
        Amount(*limits.DELTAS, or_zero=True), "Its δ; 0 is pure and needs --catalog [1e-6].", "D", only_in=("release",)
    )
    mechanism: Mechanism | None = _choice(Mechanism, "How the release is made [adaptive].", only_in=("release",))
    max_per_person: int | None = _option(
        Whole(limits.MAX_PER_PERSON), "Records of one person that count [5].", "N", only_in=("release",)
    )
    records: int | None = _option(
        Whole(2 * limits.MAX_RECORDS),
        "A round, public guess at the number of records, to check that a release can work.",
        "N",
        only_in=("release",),
    )
    title: str | None = _option(
        Line(limits.MAX_TITLE_CHARACTERS), "A name for the study, which the operators see too.", "TEXT", joint=True
    )

    def __post_init__(self) -> None:
        for name in DECLARATIONS:
            self._set(name, self._checked(name))
        self._check_threshold()
        _refuse_if(
            self.mode == "verify" and self.reveal != "verdicts",
            f"--reveal {self.reveal} has no meaning in verify, where the analyst gets no result",
        )
        _refuse_if(self.min_lift and not self.has_implications, "--min-lift needs rules: give --min-confidence")
        _refuse_if(
            self.top_k and self.target and (self.min_confidence is not None or self.min_lift),
            "with --target, --top-k counts the patterns of the class; filter the finished result by confidence or lift",
        )
        if self.patterns:
            self._check_named()
        if self.mode == "release":
            self._complete_release()

    @staticmethod
    def of_one_site(**options: Any) -> "Options":
        mode: Mode = "mine" if options.get("epsilon") is None else "release"
        return Options(mode=mode, **options)

    @staticmethod
    def of_study(**options: Any) -> "Options":
        return Options(**options | {"mode": Options.joint_mode(options)})

    @staticmethod
    def joint_mode(options: dict[str, Any]) -> Any:
        implied = "discover" if options.get("epsilon") is None else "release"
        return options.get("mode") or implied

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def _checked(self, name: str) -> Any:
        declaration = DECLARATIONS[name]
        value = getattr(self, name)
        if value is None or value == declaration.default:
            return declaration.default
        if name != "mode" and not self.takes(name):
            modes = " and ".join(declaration.only_in)
            raise InputError(f"{flag(name)} has no meaning in {self.mode}; it is for {modes}")
        return declaration.type.checked(flag(name), value)

    def takes(self, name: str) -> bool:
        """Whether the option has a meaning in this mode."""
        return self.mode in DECLARATIONS[name].only_in

    def _check_threshold(self) -> None:
        given = [name for name in _THRESHOLDS if getattr(self, name) is not None]
        possible = [flag(name) for name in _THRESHOLDS if self.takes(name)]
        _refuse_if(len(given) > 1 or not (given or self.patterns), f"give exactly one of {', '.join(possible)}")

    def _check_named(self) -> None:
        for name in ("top_k", "max_size", "catalog"):
            _refuse_if(getattr(self, name), f"{flag(name)} has no meaning with --patterns")
        _refuse_if(self.keep != "all", "--keep has no meaning with --patterns")
        _refuse_if(self.mechanism == "dfg", "--mechanism dfg searches for patterns, so it cannot take --patterns")
        _refuse_if(self.target and self.names_rules, "with --target, --patterns must list patterns and no rules")
        _refuse_if(
            self.min_confidence is not None and not self.has_implications,
            "--min-confidence needs rules, and --patterns lists none",
        )
        if self.has_threshold:
            return
        _refuse_if(
            self.min_confidence is not None or self.min_lift or self.holds != "pooled",
            "to judge the named patterns, also give --min-support or --min-count",
        )
        _refuse_if(
            self.mode == "discover" and self.reveal == "verdicts",
            "with no threshold there is nothing to judge: give one, or --reveal bands or counts",
        )

    @property
    def has_threshold(self) -> bool:
        return any(getattr(self, name) is not None for name in _THRESHOLDS)

    @property
    def finds_rules(self) -> bool:
        """Whether rules are searched for among the frequent itemsets."""
        return self.min_confidence is not None and self.target is None and self.patterns is None

    @property
    def names_rules(self) -> bool:
        return any(map(is_rule, shapes_of(self.patterns)))

    @property
    def has_implications(self) -> bool:
        """Whether the result has rules, or patterns that stand for "pattern → target"."""
        return self.finds_rules or self.target is not None or self.names_rules

    @property
    def is_trimmed(self) -> bool:
        """Whether the analyst cuts the sites' result down to the top K, for which it needs all their counts."""
        return bool(self.top_k) and self.mode == "discover" and self.reveal == "counts" and self.holds == "pooled"

    @property
    def needs_steps(self) -> bool:
        """Whether the result must show which patterns lie within which: to rank a contrast, or to trim."""
        has_figures = self.mode != "discover" or self.reveal != "verdicts"
        ranks_contrast = self.target is not None and has_figures and self.patterns is None
        return ranks_contrast or (self.is_trimmed and self.keep == "maximal")

    def _complete_release(self) -> None:
        _refuse_if(self.epsilon is None, "a release needs --epsilon")
        _refuse_if(
            self.keep == "closed", "--keep closed has no meaning in a release, since noisy counts are seldom equal"
        )
        if self.mechanism == "dfg":
            _refuse_if(self.top_k, "--top-k needs --mechanism adaptive")
            _refuse_if(self.delta, "--mechanism dfg is pure, so its --delta is 0")
            _refuse_if(not self.max_size, "--mechanism dfg needs a public --max-size, to divide its budget by")
            self._set("delta", Fraction(0))
        if self.delta is None:
            self._set("delta", _DEFAULT_DELTA)
        self._set("mechanism", self.mechanism or "adaptive")
        self._set("reveal", "verdicts")  # a release never reveals exact counts, and always noisy ones

    def suited_to(self, schema: Schema) -> "Options":
        """Refuse the options that mean nothing for the data, and add what the data implies."""
        kind = KINDS[schema.kind]
        _refuse_if(
            self.finds_rules and not kind.has_rules,
            "--min-confidence asks for rules, which need itemsets, or else a --target",
        )
        _refuse_if(self.target and not schema.classes, "--target needs data that was read with --class-column")
        _refuse_if(
            any(is_subgraph(shape) != kind.has_edges for shape in shapes_of(self.patterns)),
            f"the data has {kind.patterns}, and --patterns lists another kind of pattern",
        )
        _refuse_if(
            (self.directed or self.ignore_edge_labels) and not kind.has_edges,
            "--directed and --ignore-edge-labels need graphs",
        )
        _refuse_if(
            self.directed and schema.directed is False, "--directed has no meaning: these edges have no direction"
        )
        _refuse_if(
            self.max_per_person and not schema.people, "--max-per-person needs data that was read with --person-column"
        )
        suited = replace(self, directed=self.directed or bool(schema.directed))
        return suited._release_of(schema) if self.mode == "release" else suited

    def _release_of(self, schema: Schema) -> "Options":
        catalog = self.catalog
        if catalog is None and schema.molecules and not self.patterns:
            catalog = MOLECULE_CATALOG
        _refuse_if(
            self.delta == 0 and catalog is None and not self.patterns,
            "a pure release needs --catalog, since the labels could give a record away",
        )
        quota = self.max_per_person
        if quota is None and schema.people:
            quota = limits.DEFAULT_MAX_PER_PERSON
        return replace(self, catalog=catalog, max_per_person=quota)

    @property
    def convention(self) -> Callable[[str], str]:
        """From an item or a class as it was written to the form in which it is matched."""
        return clean if self.exact_labels else fold

    def threshold(self, records: int) -> int:
        """The least count that is frequent among so many records."""
        if self.min_support is None:
            return self.min_count or 1
        return math.ceil(self.min_support * records)

    def pattern_limit(self, kind: Kind) -> int:
        return self.max_patterns or KINDS[kind].max_patterns

    def list_length(self, kind: Kind) -> int:
        return self.list_size or KINDS[kind].list_size

    def plain(self) -> dict[str, Any]:
        """The options that are set, as JSON values. One that is left unset is absent, and so changes no digest."""
        listed = {}
        for name, declaration in DECLARATIONS.items():
            value = getattr(self, name)
            if value != declaration.default or declaration.always_listed:
                listed[name] = str(value) if isinstance(value, Fraction) else value
        return listed


DECLARATIONS: dict[str, Declaration] = {each.name: each.metadata["declaration"] for each in fields(Options)}
