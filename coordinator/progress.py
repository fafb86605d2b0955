"""Progress on standard error: a bar on a terminal, and an occasional line anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from threading import Event, Thread

from comine import console
from comine.base.progress import Progress, Report
from comine.errors import printable

# How a phase begins in which nothing happens until a person acts. It is shown at once, and not repeated.
AWAITING_APPROVAL = "waiting for approval"

_LINE_SECONDS = 5
_REPEAT_SECONDS = 60
_BAR_WIDTH = 20


def showing_progress(first: str = "working") -> AbstractContextManager[Report]:
    return _bar(first) if sys.stderr.isatty() else _lines(first)


@contextmanager
def _bar(first: str) -> Iterator[Report]:
    """The bar pulses while its phase has no total. The time is that of the whole work."""
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    started = time.monotonic()
    latest = Progress(first)

    def report(progress: Progress) -> None:
        nonlocal latest
        latest = progress

    def render() -> Table:
        progress = latest
        row = Table.grid(padding=(0, 1))
        row.add_column(no_wrap=True)
        row.add_column(no_wrap=True)
        row.add_column(overflow="fold")  # a command to copy must not be cut short
        bar = ProgressBar(total=progress.total or None, completed=progress.done, width=_BAR_WIDTH)
        row.add_row(bar, _elapsed(started), Text(printable(str(progress))))
        return row

    with Live(console=Console(stderr=True), get_renderable=render, transient=True, redirect_stdout=False):
        yield report


@contextmanager
def _lines(first: str) -> Iterator[Report]:
    """Work that takes only a few seconds prints nothing."""
    started = time.monotonic()
    latest = Progress(first)
    ended = Event()

    def report(progress: Progress) -> None:
        nonlocal latest
        if progress != latest and progress.phase.startswith(AWAITING_APPROVAL):
            console.say(printable(progress.phase), aside=True)
        latest = progress

    def print_now_and_then() -> None:
        shown = ""
        shown_at = started
        while not ended.wait(_LINE_SECONDS):
            line = str(latest)
            is_due = line != shown or time.monotonic() >= shown_at + _REPEAT_SECONDS
            if is_due and not line.startswith(AWAITING_APPROVAL):
                console.say(f"{_elapsed(started)} {printable(line)}", aside=True)
                shown = line
                shown_at = time.monotonic()

    printer = Thread(target=print_now_and_then, daemon=True)
    printer.start()
    try:
        yield report
    finally:
        ended.set()
        printer.join()


def _elapsed(started: float) -> str:
    return str(timedelta(seconds=int(time.monotonic() - started)))
