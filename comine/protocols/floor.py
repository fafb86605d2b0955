"""The local floor: nothing about a small group of a site's records enters an exact study.

A group is small if it has fewer than `floor` persons; with no person column, each record is a person. The protocols
get their records only as `FlooredRecords`, and every margin is made from its counts and by its methods. So each
message and each opened bit is a function of the site's size and of the counts of groups that are not small,
whatever data the peer has made up.

  - The count of a small group enters as 0.
  - The exceptions to a rule enter as at least `small_group`, the most records that a small group can have.
  - A difference of at most `small_group` between two counts enters as none.

Each of these errs against the pattern or the rule, so whatever is found to hold truly does.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from comine.base.progress import Report, silent
from comine.base.ragged import Array, Ragged
from comine.errors import StudyError
from comine.limits import COUNT_WIDTH, MAX_RECORDS
from comine.mining.interfaces import Counter, Frequent, Prepared, Records, Space
from comine.mining.levels import mine_by_counting
from comine.mining.margins import Implications
from comine.mining.witnesses import Witness, least_supports
from comine.secure.arithmetic import Arithmetic
from comine.secure.shares import SharedNumbers
from comine.study.options import Keep, Options
from comine.v1.study_pb2 import Failure


def floored(records: Records, options: Options, floor: int) -> "FlooredRecords":
    others = None
    if options.target is not None:
        others = FlooredRecords(records.prepared(options, others=True), floor)
    entering = FlooredRecords(records.prepared(options), floor, others)
    if entering.is_small and (others is None or others.is_small):
        raise StudyError(Failure.FAILURE_TOO_SMALL)
    return entering


class FlooredRecords:
    """Implements `mining.interfaces.Prepared`, with every count as it enters a study."""

    ids: Sequence[str] = ()

    def __init__(self, records: Prepared, floor: int, others: "FlooredRecords | None" = None) -> None:
        """In a contrast, `records` are those of the target class, and the floor applies to both parts apart."""
        persons_by_records = records.persons_by_records()
        self.is_small = sum(persons_by_records.values()) < floor
        self.true_size = len(records)  # for the site's own result only
        self.others = others
        self._records = records
        self.floor = floor
        self.small_group = _most_records_of(floor - 1, persons_by_records)
        # These depend on public values only.
        self.kind = records.kind
        self.columns = records.columns
        self.space = records.space
        self.catalog_keys = records.catalog_keys

    def __len__(self) -> int:
        return 0 if self.is_small else self.true_size

    def persons_by_records(self) -> Mapping[int, int]:
        raise TypeError("the sizes of single persons stay behind the floor")

    @property
    def _counts_tell_size(self) -> bool:
        """Whether a count alone shows if its group is small."""
        return self.small_group < self.floor

    def vocabulary(self) -> dict[str, int]:
        return self._vocabulary

    @cached_property
    def _vocabulary(self) -> dict[str, int]:
        supports = {key: count for key, count in self._records.vocabulary().items() if count >= self.floor}
        if self._counts_tell_size:
            return supports
        space = self.space(sorted(supports))
        counts = self.counter(space).count(space.seeds())
        return {key: count for key, count in zip(space.keys, counts.tolist(), strict=True) if count}

    def counter(self, space: Space) -> "FlooredCounter":
        return FlooredCounter(self._records.counter(space), self.floor, self.small_group)

    def mine(self, min_count: int, max_size: int | None, keep: Keep, limit: int, report: Report = silent) -> Frequent:
        """It reports nothing, since how far a site's own mining has come is private."""
        if self._counts_tell_size or min_count > self.small_group:
            return self._records.mine(max(min_count, self.floor), max_size, keep, limit)
        return mine_by_counting(self, min_count, max_size, keep, limit)

    def exceptions(self, wholes: Array, antecedents: Array) -> Array:
        """The records that have a rule's antecedent but not its whole, as they enter."""
        entered: Array = np.maximum(antecedents - wholes, self.small_group)
        return entered

    def of_rules(self, counts: Array) -> Implications:
        """From a row for each rule, of the counts of its whole, its antecedent and its consequent.

        Few exceptions must not show in a lift either. Against a consequent that all but one record has, a lift of 1
        is reached by just those antecedents that this record lacks.
        """
        wholes, antecedents, consequents = counts.T
        exceptions = self.exceptions(wholes, antecedents)
        antecedents = np.minimum(wholes + exceptions, len(self))
        consequents = np.minimum(wholes + self.exceptions(wholes, consequents), len(self))
        return Implications(wholes, exceptions, antecedents, consequents, len(self))

    def of_contrast(self, wholes: Array, others: Array) -> Implications:
        """From each pattern's counts in the target class and among the others, which are its exceptions."""
        other_part = self.other_part
        exceptions = np.maximum(others, other_part.small_group)
        class_size = len(self) or self.small_group
        records = class_size + len(other_part)
        antecedents = np.minimum(self.at_most(wholes) + exceptions, records)
        return Implications(wholes, exceptions, antecedents, np.full(len(wholes), class_size), records)

    @property
    def other_part(self) -> "FlooredRecords":
        if self.others is None:
            raise TypeError("the study is no contrast")
        return self.others

    def at_most(self, counts: Array) -> Array:
        """The most that the true counts can be, for all that those which entered show."""
        return np.where(counts > 0, counts, self.small_group)

    def differences(self, larger: Array, smaller: Array) -> Array:
        """By how much the counts of larger patterns fall short of those of smaller ones, as that enters."""
        differences = smaller - larger
        return np.where(differences > self.small_group, differences, 0)

    def exceptions_in_shares(
        self, arithmetic: Arithmetic, exceptions: SharedNumbers, held_here: Array
    ) -> SharedNumbers:
        """`exceptions` for rules that only the other site knows: a row for each, with its worst case and its best.

        Where they are as few as a small group's, they enter as that many in the worst case, and as none in the best.
        `held_here` marks the rows that are about this site's records.
        """
        small_group = SharedNumbers(np.where(held_here, self.small_group, 0)[:, None])
        few = arithmetic.nonnegative(small_group - exceptions, COUNT_WIDTH + 2)
        in_their_place = small_group * np.array([1, 0])
        return exceptions + arithmetic.times(few, in_their_place - exceptions)


class FlooredCounter(Counter):
    def __init__(self, counter: Counter, floor: int, small_group: int) -> None:
        self._counter = counter
        self._floor = floor
        self._small_group = small_group

    def count(self, patterns: Ragged) -> Array:
        counts = self._counter.count(patterns)
        small = counts < self._floor
        in_doubt = np.flatnonzero(~small & (counts <= self._small_group))
        if len(in_doubt):
            small[in_doubt] = self._counter.persons(patterns.take(in_doubt)) < self._floor
        return np.where(small, 0, counts)

    def witness_counts(self, witnesses: list[Witness]) -> Array:
        """A bound that does not show its group to be large enters as 0, as that group's count might."""
        bounds = least_supports(witnesses, self.count)
        return np.maximum(super().witness_counts(witnesses), np.where(bounds > self._small_group, bounds, 0))

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        raise TypeError("single records stay behind the floor")

    def true_counts(self, patterns: Ragged, entered: Array) -> Array:
        """For the site's own result only."""
        hidden = np.flatnonzero(entered == 0)
        if self._floor == 1 or not len(hidden):
            return entered
        counts = entered.copy()
        counts[hidden] = self._counter.count(patterns.take(hidden))
        return counts


def _most_records_of(persons: int, persons_by_records: Mapping[int, int]) -> int:
    """A bound on the records of any so many persons: their number times a power of two, so that it says little."""
    busiest = 0
    persons_left = persons
    for records_each in sorted(persons_by_records, reverse=True):
        taken = min(persons_left, persons_by_records[records_each])
        busiest += taken * records_each
        persons_left -= taken
    bound = persons
    while bound < busiest:
        bound *= 2
    return min(bound, MAX_RECORDS)
