"""Running a command line."""

import gc
import io
import logging
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

import click

from comine.console.options import FOLDER, SETTINGS, json_option
from comine.console.terminal import say
from comine.errors import ComineError, printable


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
