"""Arrays and lists in the compact form that templates/unpack.js reads."""

import base64
import json
import zlib
from collections.abc import Sequence

import numpy as np

from comine.base.ragged import Array, Ragged

Packed = dict[str, str]

_QUICKEST = 1


def numbers(values: Array) -> Packed:
    """Whole numbers from 0, in the narrowest type that holds them."""
    width = np.min_scalar_type(int(values.max(initial=0))).itemsize
    return _packed(f"Uint{8 * width}Array", values.astype(f"<u{width}").tobytes())


def rows(table: Ragged) -> dict[str, Packed]:
    return {"values": numbers(table.values), "lengths": numbers(table.lengths)}


def entries(values: Sequence[object]) -> Packed:
    return _packed("JSON", json.dumps(values, separators=(",", ":")).encode())


def _packed(form: str, data: bytes) -> Packed:
    return {"form": form, "deflated": base64.b64encode(zlib.compress(data, _QUICKEST)).decode()}
