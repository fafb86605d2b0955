"""The Python interface to one data set."""

import logging
import time
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

from comine.lattice import Records
from comine.mining import mine_locally
from comine.readers.files import read_records
from comine.readers.objects import read_object
from comine.readers.options import ReadOptions
from comine.readers.source import Source
from comine.result import Locator, Result
from comine.study import Options


def read(path: str | PathLike[str], **input_options: Any) -> Records:
    """Read a file. The options are those of `comine mine`, with underscores."""
    source = Source(Path(path), ReadOptions(**input_options))
    records = read_records(source)
    _remark(source)
    return records


def mine(data: Any, **options: Any) -> Result:
    """Find the frequent patterns of a data set, and its rules if `min_confidence` is given."""
    started = time.perf_counter()
    reading = {field.name: options.pop(field.name) for field in fields(ReadOptions) if field.name in options}
    question = Options.of_one_site(**options)
    source = Source(Path("the data"), ReadOptions(**reading), unit="record")
    records = read_object(source, data)
    _remark(source)
    question = question.suited_to(records.schema)
    prepared, about = records.prepared(question), {"molecules": True} if records.schema.molecules else {}
    if question.mode == "release":
        from comine.privacy.pooling import Alone
        from comine.publishing import publish  # loads OpenDP

        return Result(question, publish(prepared, question, Alone(), lambda _: None), about=about)
    selection = mine_locally(prepared, question)
    findings, stats = selection.findings(prepared), {"seconds": time.perf_counter() - started}
    return Result(question, findings, stats, about, Locator(prepared, selection.frequent))


def _remark(source: Source) -> None:
    for line in source.notes.lines():
        logging.getLogger("comine").warning("%s", line)
