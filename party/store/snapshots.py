"""Parsed records in a file of their own: NumPy's .npz, with no pickles. The file is named by its digest.

For records on a cluster, the snapshot holds only where they are and each file's digest.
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
from comine.errors import InputError, StudyError
from comine.mining.graphs.collection import Graphs
from comine.mining.interfaces import Records
from comine.mining.itemsets.transactions import Transactions
from comine.readers.source import Notes
from comine.readers.table import excerpt
from comine.study.definition import NAME
from comine.study.options import Options
from comine.v1.study_pb2 import Failure
from party.store import datasets
from party.store.site import Site

SNAPSHOT_FORMAT = 1
_CLASSES: dict[str, Any] = {"itemsets": Transactions, "graphs": Graphs, "cluster": ClusterRecords}


def add(site: Site, name: str, records: Records, notes: Notes) -> datasets.Dataset:
    if not NAME.fullmatch(name):
        raise InputError("a data set's name has up to 63 letters, digits, dots, dashes and underscores")
    _check_limits(records)
    with tempfile.TemporaryDirectory(dir=site.home / "data") as folder:
        draft = Path(folder, "snapshot")
        with draft.open("w+b") as file:
            _write(file, records, notes)
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            os.fsync(file.fileno())
        return datasets.register(site, name, draft, digest, records.schema, len(records))


def _check_limits(records: Records) -> None:
    """Check now, under the conventions that give the most and the longest keys, so that no study fails on them."""
    for exact in (True, False):
        keys = records.prepared(Options(min_count=1, exact_labels=exact, directed=True)).vocabulary()
        if len(keys) > limits.MAX_KEYS:
            raise InputError(f"the data has over {limits.MAX_KEYS:,} distinct labels; is one of its columns an id?")
        longest = max(keys, key=lambda key: len(key.encode()), default="")
        if len(longest.encode()) > limits.MAX_KEY_BYTES:
            raise InputError(f"the label {excerpt(longest)!r} is longer than {limits.MAX_KEY_BYTES} bytes")


def _write(file: IO[bytes], records: Records, notes: Notes) -> None:
    arrays: dict[str, Any] = {}
    plain = {}
    kind = "cluster" if isinstance(records, ClusterRecords) else records.schema.kind
    for field in fields(_CLASSES[kind]):
        value = getattr(records, field.name)
        if isinstance(value, Ragged):
            arrays |= {f"{field.name}.values": value.values, f"{field.name}.offsets": value.offsets}
        elif isinstance(value, np.ndarray):
            arrays[field.name] = value
        else:
            plain[field.name] = value
    noted = vars(notes)
    about = {"format": SNAPSHOT_FORMAT, "kind": kind, "fields": plain, "notes": noted}
    np.savez(file, about=np.frombuffer(json.dumps(about).encode(), np.uint8), **arrays)


def load(dataset: datasets.Dataset) -> tuple[Records, Notes]:
    """Raises StudyError unless the file is the one that was added."""
    try:
        content = dataset.path.read_bytes()
    except FileNotFoundError as error:
        raise StudyError(Failure.FAILURE_DATA_CHANGED, "the snapshot is missing") from error
    if hashlib.sha256(content).hexdigest() != dataset.digest:
        raise StudyError(Failure.FAILURE_DATA_CHANGED, "the snapshot does not match its digest")
    arrays = dict(np.load(io.BytesIO(content)))
    about = json.loads(arrays.pop("about").tobytes())
    if about["format"] != SNAPSHOT_FORMAT:
        raise InputError(f"the snapshot of {dataset.name} needs a newer comine")
    for name in [name.removesuffix(".values") for name in arrays if name.endswith(".values")]:
        arrays[name] = Ragged(arrays.pop(f"{name}.values"), arrays.pop(f"{name}.offsets"))
    return _CLASSES[about["kind"]](**about["fields"], **arrays), Notes(**about["notes"])
