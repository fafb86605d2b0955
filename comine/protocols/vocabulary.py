"""Finding and naming the frequent items or labelled edges, without showing the others or who holds which."""

import numpy as np

from comine.base.ragged import Array
from comine.errors import CheckError, ProtocolError, StudyError
from comine.limits import MAX_KEY_BYTES, MAX_KEYS
from comine.protocols.floor import FlooredRecords
from comine.protocols.session import Session
from comine.secure.alignment import align_on_ladder
from comine.secure.ot.transfers import Transfers
from comine.v1.peer_pb2 import Step
from comine.v1.study_pb2 import Failure

# A slot holds a key's length, the key, and padding.
_LENGTH_BYTES = 2
_SLOT_BYTES = _LENGTH_BYTES + MAX_KEY_BYTES
_KEYS_AT_ONCE = 2**14
_SEPARATOR = b"\xff"  # no UTF-8 text holds this byte


class Vocabulary:
    """The sites' keys along one list: the catalog, or else their aligned places."""

    def __init__(self, session: Session, records: FlooredRecords) -> None:
        self._session = session
        self._supports = records.vocabulary()
        self._is_public = session.options.catalog is not None
        # For each place, its key, or "" if this site does not know it.
        self._keys = records.catalog_keys() if self._is_public else self._aligned_keys()
        self.counts = self.counts_of(self._keys)

    def _aligned_keys(self) -> list[str]:
        session = self._session
        alignment = align_on_ladder(session.pair.transfers, [key.encode() for key in self._supports], session.report)
        if not alignment.overlap and session.options.target is None:  # a site may have no record of a class
            raise StudyError(Failure.FAILURE_NO_OVERLAP)
        keys = [""] * alignment.size
        for place, key in zip(alignment.places.tolist(), self._supports, strict=True):
            keys[place] = key
        return keys

    def counts_of(self, keys: list[str]) -> Array:
        return np.array([self._supports.get(key, 0) for key in keys], np.int64)

    def keys_at(self, places: Array) -> list[str]:
        """Name places that are frequent."""
        held = [self._keys[place] for place in places.tolist()]
        return held if self._is_public else _named(self._session.pair.transfers, held)


def _named(transfers: Transfers, held: list[str]) -> list[str]:
    name = _name_as_a if transfers.channel.is_a else _name_as_b
    keys = []
    for start in range(0, len(held), _KEYS_AT_ONCE):
        keys += name(transfers, held[start : start + _KEYS_AT_ONCE])
    as_held = all(mine in ("", key) for key, mine in zip(keys, held, strict=True))
    if not as_held or not all(keys) or len(set(keys)) < len(keys):
        raise CheckError("names that do not match the aligned keys")
    return keys


def _name_as_a(transfers: Transfers, held: list[str]) -> list[str]:
    """Offer every frequent key that A holds, then hear all the names from B."""
    slots = b"".join(map(_slot, held))
    transfers.offer(np.frombuffer(slots, np.uint8).reshape(-1, _SLOT_BYTES))
    announced = names_in(transfers.channel.receive_at_most(Step.STEP_NAMES, len(held) * _SLOT_BYTES))
    if len(announced) != len(held):
        raise ProtocolError("a wrong number of names")
    return announced


def _name_as_b(transfers: Transfers, held: list[str]) -> list[str]:
    """Take only the keys that B lacks, which A must hold since they are frequent, and announce them all."""
    lacking = np.array([not key for key in held])
    slots = transfers.accept(lacking, _SLOT_BYTES)
    taken = (_key_in(bytes(slot)) for slot in slots)
    keys = [key or next(taken) for key in held]
    transfers.channel.send(Step.STEP_NAMES, message_of(keys))
    return keys


def _slot(key: str) -> bytes:
    encoded = key.encode()
    return (len(encoded).to_bytes(_LENGTH_BYTES) + encoded).ljust(_SLOT_BYTES, b"\0")


def _key_in(slot: bytes) -> str:
    length = int.from_bytes(slot[:_LENGTH_BYTES])
    return _decoded(slot[_LENGTH_BYTES:][:length])


def message_of(keys: list[str]) -> bytes:
    return _SEPARATOR.join(map(str.encode, keys))


def names_in(message: bytearray) -> list[str]:
    names = [name for name in bytes(message).split(_SEPARATOR) if name]
    if len(names) > MAX_KEYS or any(len(name) > MAX_KEY_BYTES for name in names):
        raise ProtocolError("names past the limits")
    return list(map(_decoded, names))


def _decoded(key: bytes) -> str:
    try:
        return key.decode()
    except UnicodeDecodeError as error:
        raise CheckError("a name that is not text") from error
