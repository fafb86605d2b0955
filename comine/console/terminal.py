"""Printing and asking. Text from files and from other parties never reaches a terminal raw."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from comine.errors import InputError, printable

_ENDLESS_WIDTH = 100_000  # a row is never cut or folded, so that an id can be copied and a script can read it


def say(text: str, *, aside: bool = False) -> None:
    click.echo("\n".join(map(printable, text.split("\n"))), err=aside)


def answer(as_json: bool, data: Any, text: str | Iterable[str]) -> None:
    if as_json:
        click.echo(json.dumps(data))
    else:
        for line in [text] if isinstance(text, str) else text:
            say(line)


def answer_rows(as_json: bool, rows: Sequence[Mapping[str, Any]], if_none: str) -> None:
    """A list of like records, as JSON or as columns."""
    if as_json or not rows:
        return answer(as_json, rows, if_none)
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*(name.replace("_", " ").upper() for name in rows[0]), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(_cell(value))) for value in row.values()))
    Console(width=_ENDLESS_WIDTH).print(table)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return ",".join(value) if isinstance(value, tuple) else str(value)


def confirm(account: str, question: str, yes: bool) -> None:
    """Show what is about to happen, and go on only after `y` on standard input or `--yes`."""
    say(account, aside=True)
    if not yes:
        click.echo(f"{question} [y/N] ", err=True, nl=False)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("nothing was changed; answer y, or give --yes")
