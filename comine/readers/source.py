"""A file being read: its text within limits, and what to do about its bad records."""

import gzip
import io
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from comine import limits
from comine.errors import InputError
from comine.readers.options import ReadOptions

if TYPE_CHECKING:
    from comine.readers.recipe import Recipe

FILE_SHIFT = 40
_BLOCK = 2**20
_UNDECODED = re.compile("[\0\udc80-\udcff]")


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
        return Notes(
            list(dict.fromkeys(remark for part in parts for remark in part.remarks)),
            sum(part.skipped for part in parts),
            next((part.first_skipped for part in parts if part.skipped), ""),
            sum((part.left_out for part in parts), Counter()),
            list(dict.fromkeys(option for part in parts for option in part.unstated)),
            list(dict.fromkeys(problem for part in parts for problem in part.unshareable)),
        )

    def lines(self) -> list[str]:
        skipped = f"Skipped {self.skipped:,} bad record{'s' * (self.skipped > 1)}. The first: {self.first_skipped}"
        return self.remarks + [skipped] * bool(self.skipped)


@dataclass
class Source:
    path: Path
    options: ReadOptions
    notes: Notes = field(default_factory=Notes)
    unit: str = "line"
    # Where rows of many files are mixed: those files. A line number then has its file's place from FILE_SHIFT up.
    files: Sequence[Path] = ()

    @property
    def extension(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def recipe(self) -> "Recipe | None":
        if self.options.recipe is None:
            return None
        from comine.base.settings import parse_toml
        from comine.readers.recipe import Recipe  # loads pydantic

        path = Path(self.options.recipe)
        return parse_toml(Recipe, path, b"".join(Source(path, ReadOptions()).chunks()))

    def error(self, problem: str, line: int | None = None) -> InputError:
        if line is None:
            return InputError(f"{self.path}: {problem}")
        place, line = divmod(line, 1 << FILE_SHIFT)
        return InputError(f"{self.files[place] if self.files else self.path}, {self.unit} {line}: {problem}")

    def remark(self, text: str) -> None:
        self.notes.remarks.append(f"{self.path}: {text}")

    def unshareable(self, problem: str, line: int | None = None) -> None:
        self.notes.unshareable.append(str(self.error(problem, line)))

    def bad_record(self, problem: str, line: int, count: int = 1) -> None:
        """Stop the run, or count the record as skipped."""
        if not self.options.skip_bad_records:
            raise self.error(f"{problem} (--skip-bad-records leaves such records out)", line)
        self.notes.skipped += count
        self.notes.first_skipped = self.notes.first_skipped or str(self.error(problem, line))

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
        """The text in runs of whole lines, each ended by a plain newline but perhaps the last."""
        encoding = self.options.encoding
        advice = f"this is not {encoding} text; give its --encoding, such as cp1252 or utf-16"
        line = 1
        with self._binary() as file:
            text = io.TextIOWrapper(file, encoding, "surrogateescape")
            try:
                while line <= (self.options.title_lines or 0) and text.readline(limits.MAX_LINE_CHARACTERS):
                    line += 1
                    yield "\n"
                while block := text.read(_BLOCK):
                    rest = text.readline(limits.MAX_LINE_CHARACTERS)
                    if len(rest) == limits.MAX_LINE_CHARACTERS:
                        raise self.error(f"the line is longer than {len(rest):,} characters", line + block.count("\n"))
                    block = (block + rest).replace("\ufeff", "")
                    if ("\0" in block or not block.isascii()) and (fault := _UNDECODED.search(block)):
                        raise self.error(advice, line + block.count("\n", 0, fault.start()))
                    line += block.count("\n")
                    self._check_unpacked(file)
                    yield block
            except UnicodeError as error:
                raise self.error(advice) from error

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(map(io.StringIO, self.blocks()))
