"""Running a command line."""

import gc
import io
import logging
import os
import signal
import sys
from collections import Counter
from pathlib import Path
from typing import NoReturn

import click

from comine.console.options import FOLDER, SETTINGS, json_option
from comine.console.terminal import say
from comine.errors import ComineError, InputError, printable


class _Program(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            _refuse_repeats(command, rest)
        return name, command, rest


def _refuse_repeats(command: click.Command, arguments: list[str]) -> None:
    """click would keep the last value of an option that takes one, and drop the others without a word."""
    lenient = click.Context(command, resilient_parsing=True)  # the real parsing reports the other faults
    _, _, given = command.make_parser(lenient).parse_args(list(arguments))
    for parameter, times in Counter(given).items():
        if times > 1 and isinstance(parameter, click.Option) and not (parameter.multiple or parameter.is_flag):
            raise InputError(f"{parameter.opts[0]} takes one value, and is given {times} times")


def program(description: str) -> click.Group:
    """A command group whose own `--home` and `--json` stand in for those of its commands."""

    @click.group(cls=_Program, context_settings=SETTINGS, help=description)
    @click.version_option(package_name="comine")
    @click.option("--home", type=FOLDER, help="The role's folder.")
    @json_option
    @click.pass_context
    def group(context: click.Context, home: Path | None, as_json: bool) -> None:
        if home is not None:
            os.environ["COMINE_HOME"] = str(home)
        context.default_map = {context.invoked_subcommand or "": {"as_json": as_json}}

    return group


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
    os.environ.setdefault("PYTHONSAFEPATH", "1")  # child processes must not import from the current folder
    gc.set_threshold(200_000)  # imports and output make many objects, and hardly a cycle
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("comine").addHandler(_Aside())
    logging.getLogger("comine").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = group.main(standalone_mode=False)
        gc.freeze()  # or the exit would search all of numba's objects for cycles
        sys.exit(status)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except click.Abort as abort:
        if isinstance(abort.__cause__, EOFError):  # click takes any early end of a file for an interrupt
            fail([f"a file or a pipe ended early ({abort.__cause__})"], 4)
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
