"""The output folder. Every file is complete before any takes its name."""

import json
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, get_args

from comine.base.files import replacing
from comine.errors import InputError
from comine.results.listing import Part
from comine.results.result import Result
from comine.study.kinds import KINDS
from comine.study.modes import mode_of
from comine.writers.data import WRITERS, write_occurrences
from comine.writers.remarks import remarks
from comine.writers.report import render_report

FOLDER_FORMAT = 1
_OCCURRENCES = "occurrences.jsonl"


def describe(result: Result) -> dict[str, Any]:
    """The contents of study.json."""
    findings = result.findings
    description: dict[str, Any] = {
        "format": FOLDER_FORMAT,
        "question": result.question,
        "study": {**result.about, "kind": findings.kind, "options": result.options.plain()},
        "learned": result.learned,
        "remarks": remarks(result),
        "found": {part: len(listing) for part, listing in result.listings.items()},
    }
    if findings.floors.sizes:
        description["floors"] = {**findings.floors._asdict(), "withheld": result.withheld}
    if mode_of(result.options).noisy:
        description["cut_short"] = findings.cut_short
        description["reliable_support"] = findings.reliable_support
    if result.records is not None:
        description["records"] = result.records
    if result.stats:
        description["stats"] = result.stats
    return description


def write_folder(result: Result, folder: Path, data_format: str, *, occurrences: bool = False) -> list[str]:
    """Returns the names of the files. Those that only an earlier result in this folder had are removed."""
    if data_format == "gspan" and not KINDS[result.findings.kind].has_edges:
        raise InputError("--format gspan is for graphs")
    folder.mkdir(parents=True, exist_ok=True)
    data_files = {part: f"{part}.{data_format}" for part in result.listings}
    names = list(data_files.values())
    if occurrences:
        names.append(_OCCURRENCES)
    names += ["report.html", "study.json"]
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
        data_files = {f"{part}.{data_format}" for part in get_args(Part) for data_format in WRITERS}
        return {_OCCURRENCES, *data_files} & set(listed)
    return set()
