"""What the two command lines share: option groups, errors, logging and the delivery of a result.

Heavy modules are imported inside functions here and in both command lines, which keeps `--help` quick.
"""

import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from comine.errors import ComineError, InputError, printable
from comine.readers.options import LAYOUTS, ReadOptions
from comine.study import STUDY_MODES, Options

if TYPE_CHECKING:
    from comine.result import Result
    from comine.transport.keyring import Keyring

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
FOLDER = click.Path(path_type=Path, file_okay=False)
SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 120}


def _group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


study_options = _group(
    click.option("--min-support", metavar="SHARE", help="Frequent means in this share of the records: 0.01 or 1%."),
    click.option("--min-count", type=int, metavar="N", help="Frequent means in N records."),
    click.option("--top-k", type=int, metavar="K", help="The K commonest patterns, with ties."),
    click.option("--min-confidence", metavar="SHARE", help="Also find the rules with this confidence."),
    click.option("--max-size", type=int, metavar="N", help="At most N items or edges in a pattern."),
    click.option("--keep", type=click.Choice(["all", "closed", "maximal"]), help="Which patterns to report [all]."),
    click.option("--directed", is_flag=True, help="Edges have a direction."),
    click.option("--ignore-edge-labels", is_flag=True, help="Match graphs by their vertex labels only."),
    click.option("--exact-labels", is_flag=True, help="Tell Milk from milk."),
    click.option("--catalog", type=PATH, help="A file of the public labels, one a line. Others are ignored."),
    click.option("--max-patterns", type=int, metavar="N", help="Stop past N patterns or rules."),
)
two_site_options = _group(
    click.option("--mode", type=click.Choice(STUDY_MODES), help="The kind of study [discover]."),
    click.option("--reveal", type=click.Choice(["verdicts", "counts"]), help="What the analyst gets [verdicts]."),
    click.option("--list-size", type=int, metavar="N", help="In verify, the length of each site's padded list."),
)
release_options = _group(
    click.option("--epsilon", metavar="E", help="Make a differentially private release with this budget."),
    click.option("--delta", metavar="D", help="Its δ; 0 is pure and needs --catalog [1e-6]."),
    click.option("--mechanism", type=click.Choice(["adaptive", "dfg"]), help="[adaptive]"),
    click.option("--max-per-person", type=int, metavar="N", help="Records of one person that count [5]."),
)
input_options = _group(
    click.option("--layout", type=click.Choice(list(LAYOUTS)), help="How a table holds its records."),
    click.option("--id-column", multiple=True, metavar="NAME", help="The column of record ids. May repeat."),
    click.option("--item-column", metavar="NAME", help="The column of items or activities."),
    click.option("--person-column", metavar="NAME", help="Whom a record is about. A release then protects persons."),
    click.option("--columns", metavar="A,B,C", help="The columns whose cells are items."),
    click.option("--names", metavar="A,B,C", help="The names of the columns, for a table with no header."),
    click.option("--missing", multiple=True, metavar="TEXT", help="A value that means an empty cell. May repeat."),
    click.option("--delimiter", metavar="CHAR", help="The separator of cells, if it is ambiguous."),
    click.option("--encoding", metavar="NAME", help="The encoding of the text [utf-8]."),
    click.option("--skip-bad-records", is_flag=True, help="Count bad records and go on without them."),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
output_options = _group(
    click.option("--out", type=FOLDER, help="The folder for the patterns, the rules, study.json and report.html."),
    click.option("--format", "data_format", type=click.Choice(["csv", "jsonl"]), default="csv", help="[csv]"),
    json_option,
)


def home_option(default: str) -> Callable[[Command], Command]:
    text = f"The role's folder [$COMINE_HOME or {default}]."
    return click.option("--home", type=FOLDER, envvar="COMINE_HOME", default=os.path.expanduser(default), help=text)


def program(description: str) -> click.Group:
    """A command group whose own `--home` and `--json` stand in for those of its commands."""

    @click.group(context_settings=SETTINGS, help=description)
    @click.version_option(package_name="comine")
    @click.option("--home", type=FOLDER, help="The role's folder.")
    @json_option
    @click.pass_context
    def group(context: click.Context, home: Path | None, as_json: bool) -> None:
        if home is not None:
            os.environ["COMINE_HOME"] = str(home)
        context.default_map = {context.invoked_subcommand or "": {"as_json": as_json}}

    return group


def given(arguments: dict[str, Any], kind: type) -> dict[str, Any]:
    """The arguments that were set and that are fields of a dataclass."""
    chosen = {field.name: arguments.get(field.name) for field in fields(kind)}
    return {name: value for name, value in chosen.items() if value is not None and value is not False and value != ()}


def question_of(arguments: dict[str, Any]) -> dict[str, Any]:
    """The fields of Options, with the catalog read from its file."""
    options = given(arguments, Options)
    if "catalog" in options:
        from comine.readers.source import Source

        lines = Source(options["catalog"], ReadOptions()).lines()
        options["catalog"] = [line.strip() for line in lines if not line.isspace()]
    return options


def as_flags(arguments: dict[str, Any]) -> list[str]:
    """Arguments as another command line would take them."""
    flags = []
    for name, values in arguments.items():
        for value in values if isinstance(values, tuple) else [values]:
            flags.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return flags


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


def trust_cards(keyring: "Keyring", paths: Sequence[Path], yes: bool, as_json: bool) -> list[dict[str, str]]:
    from comine.transport.identity import Card

    cards = [Card.read(path) for path in paths]
    for card in cards:
        keyring.check_new(card)
    account = "\n".join([*map(str, cards), "Compare each fingerprint with its owner, by phone or in person."])
    confirm(account, "Trust these cards?", yes)
    for card in cards:
        keyring.trust(card)
    trusted = [{"name": card.name, "role": card.role, "fingerprint": card.fingerprint} for card in cards]
    answer(as_json, trusted, f"Trusted {', '.join(card.name for card in cards)}.")
    return trusted


def announce_card(keyring: "Keyring", as_json: bool) -> None:
    card = keyring.card
    say(str(card), aside=True)
    answer(as_json, {"card": str(keyring.card_path), "fingerprint": card.fingerprint}, str(keyring.card_path))


def check_out(arguments: dict[str, Any], inputs: Iterable[Path] = ()) -> None:
    """Refuse before the work, rather than after it, an output folder that cannot take the result."""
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


def deliver(result: "Result", arguments: dict[str, Any]) -> None:
    """Write a result where the output options say, and print its summary."""
    from comine.writers.folder import describe, write_folder
    from comine.writers.summary import print_summary

    out = arguments["out"]
    names = (
        write_folder(result, out, arguments["data_format"], occurrences=arguments.get("occurrences", False))
        if out
        else []
    )
    if arguments["as_json"]:
        return click.echo(json.dumps(describe(result) | {"files": names}))
    print_summary(result)
    if result.stays_at_sites:
        return None
    say(f"\nWrote {', '.join(names)} to {out}." if out else "\nGive --out DIR to keep the whole result.")


class _Aside(logging.Handler):
    """Prints the library's remarks, each once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (remark := record.getMessage()) not in self._said:
            self._said.add(remark)
            say(printable(remark), aside=True)


def run_program(group: click.Group) -> NoReturn:
    """Run a command. Expected errors become one message and the documented exit status."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here uses BLAS, and its threads slow the start
    logging.getLogger("comine").addHandler(_Aside())
    logging.getLogger("comine").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(group.main(standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except click.Abort:
        say("Interrupted.", aside=True)
        os._exit(130)  # a kernel cannot be interrupted, and a plain exit would wait for its thread
    except ComineError as error:
        fail([str(error), *getattr(error, "__notes__", [])], error.exit_status)
    except OSError as error:
        fail([f"{error.filename or 'a file'}: {error.strerror} (as user {os.getuid()})"], 2)
    except MemoryError:
        fail(["there is not enough memory; raise the threshold or set --max-size"], 2)


def fail(lines: list[str], status: int) -> NoReturn:
    say("Error: " + "\n".join(map(printable, lines)), aside=True)
    sys.exit(status)
