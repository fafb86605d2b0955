"""The daemon's log: a JSON object a line on standard error. It holds no records, labels or counts."""

import json
import logging
import os
import re
import threading
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import IO, Any

EVENTS: Counter[str] = Counter()
_STDERR = 2
_HANDSHAKES_A_SECOND = 10  # anyone can cause these, and must not be able to fill the disk


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": moment, "level": record.levelname.lower(), "event": record.getMessage()}
        if record.exc_info and record.exc_info[1]:
            line |= {"event": "error", "trace": trace(record.exc_info[1])}
        return json.dumps(line | getattr(record, "facts", {}))


def start_logging(stream: IO[str] | None = None) -> None:
    handler = logging.StreamHandler(stream)
    handler.setFormatter(_Json())
    logging.getLogger("comine").handlers.clear()
    logging.getLogger("comine").setLevel(logging.INFO)
    logging.basicConfig(handlers=[handler], force=True)
    threading.excepthook = _log_uncaught
    logging.raiseExceptions = False  # a full disk must not also stop the daemon


def _log_uncaught(raised: threading.ExceptHookArgs) -> None:
    log("error", logging.ERROR, trace=trace(raised.exc_value) if raised.exc_value else None)


@contextmanager
def daemon_logging() -> Iterator[None]:
    """Also take over standard error, which is the only place where gRPC tells of a handshake that it refused.

    gRPC reads its verbosity when it is imported, so that must happen within the block.
    """
    os.environ["GRPC_VERBOSITY"] = "INFO"
    log_file = os.fdopen(os.dup(_STDERR), "w", buffering=1)
    reader, writer = os.pipe()
    start_logging(log_file)
    os.dup2(writer, _STDERR)
    os.close(writer)
    threading.Thread(target=_translate, args=(os.fdopen(reader, errors="replace"),), daemon=True).start()
    try:
        yield
    finally:
        os.dup2(log_file.fileno(), _STDERR)


def _translate(lines: IO[str]) -> None:
    counted_second = 0
    handshakes = 0
    for line in lines:
        if "Handshake failed" in line:
            second = int(time.monotonic())
            if second != counted_second:
                counted_second = second
                handshakes = 0
            handshakes += 1
            if handshakes <= _HANDSHAKES_A_SECOND:
                log("handshake refused", logging.WARNING, reason=line.rpartition("OPENSSL_internal:")[2].strip())
        elif line.startswith('{"time"'):  # from a worker
            with suppress(ValueError):
                log(json.loads(line)["event"])
        elif re.match(r"[EF]\d{4} ", line):
            log("gRPC error", logging.ERROR, detail=line.partition("] ")[2].strip())


def log(event: str, level: int = logging.INFO, **facts: Any) -> None:
    EVENTS[event] += 1
    logging.getLogger("comine").log(level, event, extra={"facts": facts})


def trace(error: BaseException) -> str:
    """Where an error arose. Its message is left out, since it could quote a record."""
    frames = (f"{frame.filename}:{frame.lineno}" for frame in reversed(traceback.extract_tb(error.__traceback__)))
    return " < ".join([type(error).__name__, *frames])
