"""The daemon's log: a JSON object a line on standard error. It holds no records, labels or counts."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "event": record.getMessage()}
        if record.exc_info and record.exc_info[1]:
            line |= {"event": "error", "trace": trace(record.exc_info[1])}
        return json.dumps(line | getattr(record, "facts", {}))


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json())
    logging.getLogger("comine").handlers.clear()
    logging.getLogger("comine").setLevel(logging.INFO)
    logging.basicConfig(handlers=[handler], force=True)
    logging.raiseExceptions = False  # a full disk must not also stop the daemon


def log(event: str, level: int = logging.INFO, **facts: Any) -> None:
    logging.getLogger("comine").log(level, event, extra={"facts": facts})


def trace(error: BaseException) -> str:
    """Where an error arose. Its message is left out, since it could quote a record."""
    frames = (f"{frame.filename}:{frame.lineno}" for frame in reversed(traceback.extract_tb(error.__traceback__)))
    return " < ".join([type(error).__name__, *frames])
