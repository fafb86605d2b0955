"""The Python interface to one data set."""

import logging
import time
from os import PathLike
from pathlib import Path
from typing import Any

from comine.itemsets.transactions import Transactions
from comine.lattice import Records
from comine.mining import mine_locally
from comine.readers.baskets import from_rows
from comine.readers.files import checked, read_records
from comine.readers.options import ReadOptions
from comine.readers.source import Source
from comine.result import Result
from comine.study import Options


def read(path: str | PathLike[str], **input_options: Any) -> Records:
    """Read a file. The options are those of `comine mine`, with underscores."""
    source = Source(Path(path), ReadOptions(**input_options))
    records = read_records(source)
    for line in source.notes.lines():
        logging.getLogger("comine").warning("%s", line)
    return records


def mine(data: Any, **options: Any) -> Result:
    """Find the frequent patterns of a data set, and its rules if `min_confidence` is given."""
    started = time.perf_counter()
    question = Options(mode="mine", **options)
    if isinstance(data, Transactions):
        records: Records = data
    else:
        source = Source(Path("the data"), ReadOptions())
        records = checked(source, from_rows(source, ((i, map(str, basket)) for i, basket in enumerate(data))))
    question.check_kind(records.kind)
    prepared = records.prepared(question)
    return Result(
        question, mine_locally(prepared, question), {"seconds": time.perf_counter() - started}, source=prepared
    )
