"""A file being read: its text within limits, and what to do about its bad records."""

import gzip
import io
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, cast

import numpy as np

from comine import limits
from comine.base.ragged import Array
from comine.errors import InputError
from comine.readers.options import TYPE_OF_EXTENSION, ReadOptions

# Where rows of many files are mixed, a line number has its file's place in the bits from here up.
FILE_SHIFT = 40

_BLOCK = 2**20
_UNDECODED = re.compile("[\0\udc80-\udcff]")


def _distinct(lists: Iterable[list[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(lists)))


@dataclass
class Notes:
    """What the reader decided or left out. These stay at the site."""

    remarks: list[str] = field(default_factory=list)
    skipped: int = 0
    first_skipped: str = ""
    left_out: Counter[str] = field(default_factory=Counter)
    # The options, such as `--date-order day-first`, that would state what the records had to settle.
    unstated: list[str] = field(default_factory=list)
    # What does no harm at one site but would in a study, each with the option that settles it.
    unshareable: list[str] = field(default_factory=list)

    def settled_by_records(self, option: str) -> None:
        """One record could have changed how the others are read, so a release needs `option`."""
        if option not in self.unstated:
            self.unstated.append(option)

    def check_shareable(self) -> None:
        """Raise unless the data set may be offered to studies with another site."""
        if self.unshareable:
            raise InputError(self.unshareable[0])

    @staticmethod
    def joined(parts: Sequence["Notes"]) -> "Notes":
        left_out = Counter[str]()
        for part in parts:
            left_out.update(part.left_out)
        return Notes(
            remarks=_distinct(part.remarks for part in parts),
            skipped=sum(part.skipped for part in parts),
            first_skipped=next((part.first_skipped for part in parts if part.skipped), ""),
            left_out=left_out,
            unstated=_distinct(part.unstated for part in parts),
            unshareable=_distinct(part.unshareable for part in parts),
        )

    def lines(self) -> list[str]:
        if not self.skipped:
            return list(self.remarks)
        records = "record" if self.skipped == 1 else "records"
        return [*self.remarks, f"Skipped {self.skipped:,} bad {records}. The first: {self.first_skipped}"]


@dataclass
class Source:
    path: Path
    options: ReadOptions
    notes: Notes = field(default_factory=Notes)
    unit: str = "line"
    files: Sequence[Path] = ()  # where rows of many files are mixed, those files
    is_part: bool = False  # the data set has other records, so what these lack says nothing about it

    @property
    def extension(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def file_type(self) -> str | None:
        return self.options.file_type or TYPE_OF_EXTENSION.get(self.extension.lstrip("."))

    def error(self, problem: str, line: int | None = None) -> InputError:
        if line is None:
            return InputError(f"{self.path}: {problem}")
        place, line = divmod(line, 1 << FILE_SHIFT)
        return InputError(f"{self.files[place] if self.files else self.path}, {self.unit} {line}: {problem}")

    def remark(self, text: str) -> None:
        self.notes.remarks.append(f"{self.path}: {text}")

    def unshareable(self, problem: str, line: int | None = None) -> None:
        self.notes.unshareable.append(str(self.error(problem, line)))

    def bad_record(self, problem: str, line: int, count: int = 1, among: int | None = None) -> None:
        """Stop the run, or count the record as skipped. It may be the first of `count`, `among` so many."""
        if self.options.skip_bad_records:
            self.notes.skipped += count
            self.notes.first_skipped = self.notes.first_skipped or str(self.error(problem, line))
        elif among is not None and count > max(among / 2, 1):
            raise self.error(f"{problem} ({count:,} of the {among:,} read so far fail, so check the options)", line)
        else:
            raise self.error(f"{problem} (--skip-bad-records leaves such records out)", line)

    def places(self, lines: Array) -> list[str]:
        """What to call records of several files that have no ids: by file and line."""
        files, numbers = np.divmod(lines, 1 << FILE_SHIFT)
        prefixes = np.array([f"{file.name}:" for file in self.files], object)
        suffixes = np.array(list(map(str, range(numbers.max(initial=0) + 1))), object)
        places: list[str] = (prefixes[files] + suffixes[numbers]).tolist()
        return places

    def check_expansion(self, size: int, packed: int | None = None) -> None:
        """Refuse what grows to `size` bytes from too few `packed` ones, by default those of the whole file."""
        if size > limits.MAX_EXPANDED_BYTES and size > limits.MAX_EXPANSION * (packed or self.path.stat().st_size):
            raise self.error(
                f"it unpacks to over {limits.MAX_EXPANSION} times its size; unpack it first if that is right"
            )

    @contextmanager
    def _binary(self) -> Iterator[IO[bytes]]:
        try:
            with gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb") as file:
                yield cast(IO[bytes], file)
        except (OSError, EOFError, zlib.error) as error:
            raise self.error(getattr(error, "strerror", None) or f"it cannot be unpacked: {error}") from error

    def chunks(self) -> Iterator[bytes]:
        with self._binary() as file:
            while chunk := file.read(_BLOCK):
                self._check_unpacked(file)
                yield chunk

    def _check_unpacked(self, file: IO[bytes]) -> None:
        if isinstance(file, gzip.GzipFile):
            self.check_expansion(file.tell(), os.lseek(file.fileno(), 0, os.SEEK_CUR))

    def blocks(self) -> Iterator[str]:
        """The text in runs of whole lines, each ended by a plain newline but perhaps the last.

        The --title-lines come as blank lines, so that the others keep their numbers.
        """
        encoding = self.options.encoding
        advice = f"this is not {encoding} text; give its --encoding, such as cp1252 or utf-16"
        line = 1
        with self._binary() as file:
            text = io.TextIOWrapper(file, encoding, "surrogateescape")
            try:
                while line <= (self.options.title_lines or 0) and self._rest_of_line(text, line):
                    self._check_unpacked(file)
                    line += 1
                    yield "\n"
                while block := text.read(_BLOCK):
                    last_line = line + block.count("\n")
                    block = (block + self._rest_of_line(text, last_line)).replace("\ufeff", "")
                    if ("\0" in block or not block.isascii()) and (fault := _UNDECODED.search(block)):
                        problem = f"it has a NUL character, so {advice}" if fault[0] == "\0" else advice
                        raise self.error(problem, line + block.count("\n", 0, fault.start()))
                    self._check_unpacked(file)
                    line = last_line + 1
                    yield block
            except UnicodeError as error:
                raise self.error(advice) from error

    def _rest_of_line(self, text: IO[str], line: int) -> str:
        rest = text.readline(limits.MAX_LINE_CHARACTERS)
        if len(rest) == limits.MAX_LINE_CHARACTERS:
            raise self.error(f"the line is longer than {len(rest):,} characters", line)
        return rest

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(map(io.StringIO, self.blocks()))
