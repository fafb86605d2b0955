"""What a release can be expected to give, before anything is paid. It rests on the options alone, never on records.

The figures are rough, since the noise depends on how many patterns turn up. They follow the mechanisms of `privacy/`,
which the daemon must not have to load, and the tests hold them against real releases.
"""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

from comine.errors import StudyError
from comine.study.named import is_rule, shapes_of
from comine.study.options import Options
from comine.v1.study_pb2 import Failure

SMALL_CATALOG = 16  # labels, all of which a release measures without screening them

_USUAL_PATTERNS = 100
_USUAL_LABELS = 4  # in a record
_USUAL_PICKS = 10  # in a level of `dfg`
_REACH = 2  # standard deviations, within which 19 counts in 20 lie
_CLEAR = 3  # standard deviations above 0, from which a count is published

# The shares of the budget that a step can hope for
_COUNTS_SHARE = 0.7
_SELECTION_SHARE = 0.5
_SCREEN_SHARE = 0.15
_DFG_LEVEL_SHARE = 0.25  # over all the levels
_SCREEN_CAP = 8
_SELECTION_RISKS = 2**16  # into which a selection divides δ


class Plan(NamedTuple):
    """All are numbers of records."""

    error: int  # 19 counts in 20 are off by less
    lowest_count: int  # the lowest threshold that can work
    least_records: int  # with fewer, even a pattern that is in every record is lost in the noise
    records: int | None
    threshold: int | None

    @property
    def is_hopeless(self) -> bool:
        """A threshold that is merely too low is not, since the commonest patterns are still found."""
        if self.records is None:
            return False
        return self.records < self.least_records or (self.threshold or 0) > 2 * self.records

    def check(self) -> None:
        if self.is_hopeless:
            error = StudyError(Failure.FAILURE_HOPELESS)
            error.add_note(self._why_hopeless())
            raise error

    def plain(self) -> dict[str, Any]:
        lowest_support = self.lowest_count / self.records if self.records else None
        return self._asdict() | {"lowest_support": lowest_support, "hopeless": self.is_hopeless}

    def lines(self) -> list[str]:
        lines = [f"Expect counts to be off by up to about {self.error:,} records{self._as_share(self.error)}."]
        if self.is_hopeless:
            return [*lines, self._why_hopeless()]
        lines.append(
            f"The lowest threshold that can work is about {self.lowest_count:,} records"
            f"{self._as_share(self.lowest_count)}."
        )
        if self.threshold is not None and self.threshold < self.lowest_count:
            lines.append(
                f"The threshold of {self.threshold:,} is below that, so expect only the commoner patterns, and a "
                "result that is cut short."
            )
        if self.records is None:
            lines.append(
                f"With fewer than about {self.least_records:,} records in all, nothing can be found. Give --records "
                "to have that checked before any budget is spent."
            )
        return lines

    def _as_share(self, count: int) -> str:
        if self.records is None or count > self.records:
            return ""
        return f" ({_rounded(100 * count / self.records):g}% of {self.records:,})"

    def _why_hopeless(self) -> str:
        if (self.records or 0) >= self.least_records:
            return f"This release is hopeless: {self.records:,} records cannot reach a count of {self.threshold:,}."
        return (
            f"This release is hopeless: it needs about {self.least_records:,} records or more, and has about "
            f"{self.records:,}. The noise would hide every pattern. Raise --epsilon, or use more records."
        )


def plan_of(options: Options, sites: int) -> Plan:
    noise = _Noise(options, sites)
    spread = noise.on_counts(_patterns(options))
    lowest = max(_CLEAR * spread, noise.to_find(usually=True))
    least = _CLEAR * spread if options.patterns else max(_CLEAR * noise.on_counts(1), noise.to_find(usually=False))
    threshold = options.min_count
    if options.min_support and options.records:
        threshold = options.threshold(options.records)
    error, lowest_count, least_records = (math.ceil(_rounded(each)) for each in (_REACH * spread, lowest, least))
    return Plan(error, lowest_count, least_records, options.records, threshold)


def _patterns(options: Options) -> int:
    """How many are measured at once. A named rule stands for three."""
    if options.patterns:
        return sum(3 if is_rule(shape) else 1 for shape in shapes_of(options.patterns))
    return 2 * options.top_k if options.top_k else _USUAL_PATTERNS


class _Noise:
    """Standard deviations of the pooled noise, in records."""

    def __init__(self, options: Options, sites: int) -> None:
        self._options = options
        self._sites = sites
        self._epsilon = float(options.epsilon or 0) / (options.max_per_person or 1)
        self._delta = float(options.delta or 0)

    def _on_sums(self, hits: float, share: float) -> float:
        """For values of which a record moves so many by 1."""
        if not self._delta:
            return math.sqrt(2 * self._sites) * hits / (share * self._epsilon)
        rho = _rho(float(self._options.epsilon or 0), self._delta / 2)
        return (self._options.max_per_person or 1) * math.sqrt(self._sites * hits / (2 * share * rho))

    def on_counts(self, patterns: int) -> float:
        """Half of the noise on the patterns' measurements, and half of that on the number of records."""
        of_patterns = self._on_sums(patterns, _COUNTS_SHARE)
        if not self._delta and self._options.mechanism != "dfg":
            of_patterns /= math.sqrt(6)  # noise that is drawn for a whole vector is that much smaller
        return math.hypot(of_patterns, self._on_sums(1, 1 - _COUNTS_SHARE)) / 2

    def to_find(self, *, usually: bool) -> float:
        """The count at which a label or a pick stands out: in usual data, or else in the kindest."""
        options = self._options
        if options.mechanism == "dfg":
            picks = _USUAL_PICKS if usually else 1
            return 2 * picks * (options.max_size or 1) / (_DFG_LEVEL_SHARE * self._epsilon)
        if options.patterns or len(options.catalog or ()) in range(1, SMALL_CATALOG + 1):
            return 0
        if options.catalog or not self._delta:
            return _CLEAR * self._on_sums(_SCREEN_CAP, _SCREEN_SHARE)
        deviations = -NormalDist().inv_cdf(self._delta / _SELECTION_RISKS)
        bar = deviations * self._on_sums(1, _SELECTION_SHARE) / math.sqrt(self._sites)
        return bar * self._sites * math.sqrt(_USUAL_LABELS) if usually else bar


def _rho(epsilon: float, delta: float) -> float:
    """By the bound of Canonne, Kamath and Steinke (2020), at the best of some orders. No noise rests on this."""
    orders = (1 + 1.1**power for power in range(-40, 140))
    return max((epsilon + math.log(delta * order) / (order - 1) - math.log1p(-1 / order)) / order for order in orders)


def _rounded(value: float) -> float:
    """To two digits."""
    return float(f"{value:.2g}")
