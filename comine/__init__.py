"""Frequent itemsets, association rules and subgraphs, of one data set or of two that may not be pooled."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from comine.api import mine, read
    from comine.errors import ComineError, InputError
    from comine.results.result import Result

__all__ = ["ComineError", "InputError", "Result", "mine", "read"]

_HOMES = {"ComineError": "errors", "InputError": "errors", "Result": "results.result", "mine": "api", "read": "api"}


def __getattr__(name: str) -> Any:
    """Import on first use, which keeps numba out of the daemon and of `--help`."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"comine.{_HOMES[name]}"), name)
