"""The Python interface to one data set."""

import logging
import time
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from comine.base.progress import Report, silent
from comine.errors import InputError
from comine.mining.interfaces import Prepared, Records
from comine.mining.local import contrasted, mine_locally
from comine.mining.occurrences import Locator
from comine.readers.objects import read_object
from comine.readers.options import ReadOptions
from comine.readers.shards import read_all
from comine.readers.source import Notes, Source
from comine.readers.study_files import with_files_read
from comine.results.filters import LABEL_FILTERS
from comine.results.findings import Findings
from comine.results.result import About, Result
from comine.study.modes import mode_of
from comine.study.options import Options
from comine.study.planning import plan_of
from comine.study.wording import unstated_advice

_FILTERS = (*LABEL_FILTERS, "min_lift", "best")
_CLASSES_SHOWN = 10


def read(path: str | PathLike[str], *, cluster: str | None = None, **input_options: Any) -> Records:
    """Read a file, a glob or a folder into a data set for `mine`.

    The options are the input options of `comine mine`, with underscores, such as `columns=["offense", "hour"]`.
    With `cluster`, the address of a Dask scheduler, the records stay with its workers.
    Raises InputError, with the file and the line.
    """
    records, notes = load(Path(path), ReadOptions(**input_options), cluster)
    _remark(notes)
    return records


def mine(data: Any, **options: Any) -> Result:
    """Find the frequent patterns of a data set, and its rules if `min_confidence` is given.

    `data` is a data set from `read`, a list of baskets, a DataFrame, a SciPy sparse matrix or a list of NetworkX
    graphs. The options are those of `comine mine`, with underscores. A pattern is frequent if its count is at
    least `min_support` times the number of records, in exact arithmetic.

    >>> result = mine([["bread", "milk"], ["bread", "milk"], ["bread"]], min_support=0.5, min_confidence=0.9)
    >>> [(pattern.items, pattern.count) for pattern in result.patterns]
    [(('bread',), 3), (('milk',), 2), (('bread', 'milk'), 2)]
    >>> result.rules[0].antecedent, result.rules[0].consequent
    (('milk',), ('bread',))

    Itemsets are mined by FP-growth (Han, Pei and Yin, 2000), and subgraphs by spanning trees (Huan et al., 2004).
    """
    started = time.perf_counter()
    reading = {field.name: options.pop(field.name) for field in fields(ReadOptions) if field.name in options}
    filters = {name: options.pop(name) for name in _FILTERS if name in options}
    question = Options.of_one_site(**with_files_read(options))
    source = Source(Path("the data"), ReadOptions(**reading), unit="record")
    records = _with_unstated(read_object(source, data), source.notes)
    _remark(source.notes)
    return answer(records, question, started).filter(**filters)


def answer(records: Records, question: Options, started: float, report: Report = silent) -> Result:
    """`mine` for a data set and options that are ready. `started` is from `time.perf_counter`."""
    question = question.suited_to(records.schema)
    about = About(molecules=True) if records.schema.molecules else About()
    if mode_of(question).noisy:
        return Result(question, _release(records, question, report), about=about, sites=1)
    prepared = records.prepared(question)
    if question.target is None:
        selection = mine_locally(prepared, question, report).for_result(question)
        findings = selection.findings(prepared)
    else:
        _check_class(records, prepared, question.target)
        others = records.prepared(question, others=True)
        selection = contrasted(mine_locally(prepared, question, report), others, question).for_result(question)
        findings = selection.findings(prepared, other_records=len(others))
    stats = {"seconds": time.perf_counter() - started}
    return Result(question, findings, stats, about, sites=1, locate=Locator(prepared, selection.frequent))


def _check_class(records: Records, of_class: Prepared, target: str) -> None:
    if not len(of_class):
        names = ", ".join(map(repr, sorted(set(getattr(records, "class_names", ())))[:_CLASSES_SHOWN]))
        hint = f"; the classes include {names}" if names else ""
        raise InputError(f"no record has the class {target!r}{hint}")


def _release(records: Records, question: Options, report: Report) -> Findings:
    from comine.privacy.pooling import Alone
    from comine.privacy.publishing import publish  # loads OpenDP

    if records.unstated:
        raise InputError(unstated_advice(records.unstated))
    plan_of(question, sites=1).check()
    return publish(records.prepared(question), question, Alone(), report)


def load(path: Path, options: ReadOptions, cluster: str | None = None) -> tuple[Records, Notes]:
    """`path` is a file, a glob or a folder."""
    if cluster is None:
        records, notes = read_all(path, options)
    else:
        from comine.cluster.records import read_on_cluster

        records, notes = read_on_cluster(cluster, path, options)
    return _with_unstated(records, notes), notes


def _with_unstated(records: Any, notes: Notes) -> Records:
    marked: Records = replace(records, unstated=notes.unstated) if notes.unstated else records
    return marked


def _remark(notes: Notes) -> None:
    for line in notes.lines():
        logging.getLogger("comine").warning("%s", line)
