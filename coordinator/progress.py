"""Progress on standard error: a spinner on a terminal, and an occasional line anywhere else."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from comine import console
from comine.errors import printable

_LINE_SECONDS = 5


@contextmanager
def showing_progress(first: str = "working") -> Iterator[Callable[[str], None]]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(first) as status:
            yield lambda line: status.update(Text(printable(line)))
        return
    shown, shown_at = "", time.monotonic()

    def show(line: str) -> None:
        nonlocal shown, shown_at
        if line != shown and ("approve" in line or time.monotonic() > shown_at + _LINE_SECONDS):
            console.say(printable(line), aside=True)
            shown, shown_at = line, time.monotonic()

    yield show
