"""Parsed records in a file of their own: NumPy's .npz, with no pickles. The file is named by its digest.

It holds the fields of the records' dataclass by their names, so a field may be added, with a default, but never
renamed. For records on a cluster, it holds only where they are and each file's digest.
"""

import hashlib
import io
import json
import os
import tempfile
from dataclasses import fields
from pathlib import Path
from typing import IO, Any

import numpy as np

from comine import limits
from comine.base.ragged import Ragged
from comine.cluster.records import ClusterRecords
from comine.errors import InputError
from comine.mining.interfaces import Records
from comine.readers.source import Notes
from comine.readers.table import excerpt
from comine.study.definition import NAME
from comine.study.kinds import KINDS
from comine.study.options import Options
from party.store import datasets
from party.store.damage import DamagedError
from party.store.site import Site

SNAPSHOT_FORMAT = 2  # format 1 lacks only fields that have defaults
_ON_CLUSTER = "cluster"


def check(name: str, records: Records) -> None:
    """Refuse now what would fail a study, under the conventions that give the most and the longest keys."""
    if not NAME.fullmatch(name):
        raise InputError("a data set's name has up to 63 letters, digits, dots, dashes and underscores")
    for exact in (True, False):
        keys = records.prepared(Options(min_count=1, exact_labels=exact, directed=True)).vocabulary()
        if len(keys) > limits.MAX_KEYS:
            raise InputError(f"the data has over {limits.MAX_KEYS:,} distinct labels; is one of its columns an id?")
        longest = max(keys, key=lambda key: len(key.encode()), default="")
        if len(longest.encode()) > limits.MAX_KEY_BYTES:
            raise InputError(f"the label {excerpt(longest)!r} is longer than {limits.MAX_KEY_BYTES} bytes")


def add(site: Site, name: str, records: Records, notes: Notes, **facts: Any) -> datasets.Dataset:
    """`facts` go in the audit log."""
    with tempfile.TemporaryDirectory(dir=site.home / "data") as folder:
        draft = Path(folder, "snapshot")
        with draft.open("w+b") as file:
            _write(file, records, notes)
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            os.fsync(file.fileno())
        return datasets.register(site, name, draft, digest, records, **facts)


def _write(file: IO[bytes], records: Any, notes: Notes) -> None:
    arrays: dict[str, Any] = {}
    plain = {}
    for field in fields(records):
        value = getattr(records, field.name)
        if isinstance(value, Ragged):
            arrays[f"{field.name}.values"] = value.values
            arrays[f"{field.name}.offsets"] = value.offsets
        elif isinstance(value, np.ndarray):
            arrays[field.name] = value
        else:
            plain[field.name] = value
    kind = _ON_CLUSTER if isinstance(records, ClusterRecords) else records.schema.kind
    about = {"format": SNAPSHOT_FORMAT, "kind": kind, "fields": plain, "notes": vars(notes)}
    np.savez(file, about=np.frombuffer(json.dumps(about).encode(), np.uint8), **arrays)


def load(dataset: datasets.Dataset) -> tuple[Records, Notes]:
    """Raises DamagedError unless the file is the one that was added."""
    remedy = f"restore the file from a backup, or read the data again with `comine-party add {dataset.name} FILE`"
    try:
        content = dataset.path.read_bytes()
    except FileNotFoundError as error:
        raise DamagedError(dataset.path, "is missing", remedy) from error
    if hashlib.sha256(content).hexdigest() != dataset.digest:
        raise DamagedError(dataset.path, "does not match its digest", remedy)
    arrays = dict(np.load(io.BytesIO(content)))
    about = json.loads(arrays.pop("about").tobytes())
    if about["format"] > SNAPSHOT_FORMAT:
        raise InputError(f"the snapshot of {dataset.name} needs a newer comine")
    ragged_fields = [name.removesuffix(".values") for name in arrays if name.endswith(".values")]
    for name in ragged_fields:
        arrays[name] = Ragged(arrays.pop(f"{name}.values"), arrays.pop(f"{name}.offsets"))
    records_class = ClusterRecords if about["kind"] == _ON_CLUSTER else KINDS[about["kind"]].records.load()
    return records_class(**about["fields"], **arrays), Notes(**about["notes"])
