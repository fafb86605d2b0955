"""Printing and asking. Text from files and from other parties never reaches a terminal raw."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from comine.errors import InputError, printable


def say(text: str, *, aside: bool = False) -> None:
    click.echo("\n".join(map(printable, text.split("\n"))), err=aside)


def answer(as_json: bool, data: Any, text: str | Iterable[str]) -> None:
    if as_json:
        click.echo(json.dumps(data))
    else:
        for line in [text] if isinstance(text, str) else text:
            say(line)


def answer_rows(as_json: bool, rows: Sequence[dict[str, Any]], if_none: str) -> None:
    """A list of like records, as JSON or as columns."""

    def cell(value: Any) -> str:
        return printable(",".join(value) if isinstance(value, tuple) else "" if value is None else str(value))

    cells = [list(map(cell, row.values())) for row in rows]
    grid = [[name.replace("_", " ").upper() for name in rows[0]], *cells] if rows else [[if_none]]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    answer(as_json, rows, ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid])


def confirm(account: str, question: str, yes: bool) -> None:
    """Show what is about to happen, and go on only after `y` on standard input or `--yes`."""
    say(account, aside=True)
    if not yes:
        click.echo(f"{question} [y/N] ", err=True, nl=False)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("nothing was changed; answer y, or give --yes")
