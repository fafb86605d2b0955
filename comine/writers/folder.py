"""The output folder. Every file is complete before any takes its name."""

import json
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from comine.base.files import replacing
from comine.errors import InputError
from comine.results.result import Result
from comine.writers.data import WRITERS, write_occurrences
from comine.writers.remarks import remarks
from comine.writers.report import render_report

FOLDER_FORMAT = 1
_OCCURRENCES = "occurrences.jsonl"


def describe(result: Result) -> dict[str, Any]:
    """The contents of study.json."""
    kind = result.findings.kind
    return {
        "format": FOLDER_FORMAT,
        "question": result.question,
        "study": result.about | {"kind": kind, "options": result.options.plain()},
        "learned": result.learned,
        "remarks": remarks(result),
        **({"cut_short": result.findings.cut_short} if result.options.mode == "release" else {}),
        "found": {part: result.size(part) for part in result.parts},
        **({} if result.records is None else {"records": result.records}),
        **({"stats": result.stats} if result.stats else {}),
    }


def write_folder(result: Result, folder: Path, data_format: str, *, occurrences: bool = False) -> list[str]:
    """Returns the names of the files. Those that only an earlier result in this folder had are removed."""
    if data_format == "gspan" and result.findings.kind != "graphs":
        raise InputError("--format gspan is for graphs")
    folder.mkdir(parents=True, exist_ok=True)
    data_files = {part: f"{part}.{data_format}" for part in result.parts}
    names = [*data_files.values(), *[_OCCURRENCES] * occurrences, "report.html", "study.json"]
    stale = _earlier_files(folder) - set(names)
    with ExitStack() as stack:
        drafts = {name: stack.enter_context(replacing(folder / name)) for name in reversed(names)}
        for part, name in data_files.items():
            WRITERS[data_format](result, part, drafts[name])
        if occurrences:
            write_occurrences(result, drafts[_OCCURRENCES])
        drafts["report.html"].write_text(render_report(result, data_files), encoding="utf-8")
        drafts["study.json"].write_text(json.dumps(describe(result) | {"files": names}, indent=2) + "\n")
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    return names


def _earlier_files(folder: Path) -> set[str]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        listed = json.loads((folder / "study.json").read_bytes())["files"]
        return {_OCCURRENCES, *(f"{part}.{kind}" for part in ("patterns", "rules") for kind in WRITERS)} & set(listed)
    return set()
