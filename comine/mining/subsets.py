"""Which of a data set's records take part in a study."""

from typing import Any, TypeVar

import numpy as np

from comine.base.ragged import Array
from comine.mining.interfaces import StoredRecords
from comine.mining.persons import within_quota
from comine.study.options import Options

Stored = TypeVar("Stored", bound=StoredRecords)


def taking_part(records: Stored, options: Options, others: bool) -> Stored:
    """In a contrast, those of the target class or the others. In a release, those within their person's quota."""
    if options.target is not None and records.classes is not None:
        target = options.convention(options.target)
        is_target_class = np.array([options.convention(name) == target for name in records.class_names], bool)
        records = records.where(is_target_class[records.classes] != others)
    if options.max_per_person and records.people is not None:
        records = records.where(within_quota(records.people, options.max_per_person))
    return records


def per_record_fields(records: StoredRecords, wanted: Array) -> dict[str, Any]:
    """The fields that every kind has, with an entry for each wanted record."""
    ids = records.ids if isinstance(records.ids, np.ndarray) else np.array(records.ids, object)
    return {
        "ids": ids[wanted],
        "people": None if records.people is None else records.people[wanted],
        "classes": None if records.classes is None else records.classes[wanted],
    }
