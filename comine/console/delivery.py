"""Handing a result over."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from comine.base.extras import need
from comine.console.options import given
from comine.console.terminal import say
from comine.errors import InputError
from comine.study.modes import mode_of
from comine.study.options import Options

if TYPE_CHECKING:
    from comine.results.result import Result

_FILTERS = ("contains", "antecedent", "consequent", "min_lift", "best")


def filters_of(arguments: dict[str, Any]) -> dict[str, Any]:
    """The filters that were given beside a question, as JSON values."""
    return {name: arguments[name] for name in _FILTERS if arguments.get(name)}


def check_filters(arguments: dict[str, Any], question: Options) -> None:
    """Refuse before the work, rather than after it, filters that its result could not take."""
    if not (filters := filters_of(arguments)):
        return
    from comine.results.filters import Filters

    Filters.checked(question, filters)
    if (
        arguments["best"]
        and mode_of(question).for_analyst == "shares"
        and question.reveal == "verdicts"
        and (question.has_implications or not question.top_k)
    ):
        raise InputError("--best needs figures to rank by: give --reveal bands or counts")


def check_out(arguments: dict[str, Any], inputs: Iterable[Path] = ()) -> None:
    """Refuse before the work, rather than after it, output options that cannot be met."""
    if arguments.get("data_format") == "parquet":
        need("pyarrow", "frames")
    if (out := arguments["out"]) is None:
        if arguments.get("occurrences"):
            raise InputError("--occurrences needs --out")
        return
    for path in inputs:
        if path.resolve().parent == out.resolve() and path.stem in ("patterns", "rules"):
            raise InputError(f"--out {out} could overwrite the input {path}; choose another folder")
    nearest = next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"--out {out}: user {os.getuid()} cannot write to the folder {nearest}")


def filtered(result: "Result", arguments: dict[str, Any]) -> "Result":
    """Thresholds among the arguments narrow the result, unless they are the study's own."""
    from comine.results.filters import Filters

    return result if result.stays_at_sites else result.filter(**given(arguments, Filters))


def deliver(result: "Result", arguments: dict[str, Any]) -> None:
    """Write a result where the output options say, and print its summary."""
    from comine.writers.folder import describe, write_folder
    from comine.writers.summary import print_summary

    result = filtered(result, arguments)
    out = arguments["out"]
    names = []
    if out:
        names = write_folder(result, out, arguments["data_format"], occurrences=arguments.get("occurrences", False))
    if arguments["as_json"]:
        return click.echo(json.dumps(describe(result) | {"files": names}))
    print_summary(result)
    if result.stays_at_sites:
        return None
    say(f"\nWrote {', '.join(names)} to {out}." if out else "\nGive --out DIR to keep the whole result.")
