"""Optional libraries."""

from importlib import import_module
from typing import Any

from comine.errors import InputError


def need(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f'this needs {error.name}; in the folder of comine, run: pip install ".[{extra}]"') from error
