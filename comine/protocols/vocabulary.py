"""Check and naming the frequent items or labelled edges, without showing the others or who holds which."""

import numpy as np

from comine.base.ragged import Array
from comine.errors import ProtocolError, StudyError
from comine.limits import MAX_KEY_BYTES, MAX_KEYS
from comine.protocols.session import Session
from comine.secure.alignment import align_on_ladder
from comine.secure.channel import Channel
from comine.v1.peer_pb2 import Step
from comine.v1.study_pb2 import Failure

_SLOT = 2 + MAX_KEY_BYTES  # a length, then a key and padding
_SLICE = 2**14


def frequent_keys(session: Session) -> tuple[list[str], Array]:
    """The frequent keys in sorted order, with this site's counts."""
    supports = session.records.vocabulary()
    if session.options.catalog is None:
        keys = _align_and_name(session, supports)
    else:
        listed = session.records.catalog_keys()
        counts = np.array([supports.get(key, 0) for key in listed], np.int64)
        keys = [listed[index] for index in np.flatnonzero(session.comparator.open(session.frequent(counts)))]
    return keys, np.array([supports.get(key, 0) for key in keys], np.int64)


def _align_and_name(session: Session, supports: dict[str, int]) -> list[str]:
    alignment = align_on_ladder(session.channel, [key.encode() for key in supports])
    if not alignment.overlap:
        raise StudyError(Failure.FAILURE_NO_OVERLAP)
    counts = alignment.spread(np.array(list(supports.values()), np.int64))
    places = np.flatnonzero(session.comparator.open(session.frequent(counts))).tolist()
    own = dict(zip(alignment.places.tolist(), supports, strict=True))
    held = [own.get(place, "") for place in places]
    name = _name_as_a if session.channel.is_a else _name_as_b
    keys = [key for start in range(0, len(held), _SLICE) for key in name(session, held[start : start + _SLICE])]
    if len(set(keys)) < len(keys) or any(
        not key or mine not in ("", key) for key, mine in zip(keys, held, strict=True)
    ):
        raise ProtocolError("names that do not match the aligned keys")
    return sorted(keys)


def _name_as_a(session: Session, held: list[str]) -> list[str]:
    """Offer every frequent key that A holds, then hear all the names from B."""
    slots = b"".join((len(key).to_bytes(2) + key).ljust(_SLOT, b"\0") for key in map(str.encode, held))
    session.comparator.transfers.offer(np.frombuffer(slots, np.uint8).reshape(-1, _SLOT))
    announced = receive_names(session.channel, len(held) * _SLOT)
    if len(announced) != len(held):
        raise ProtocolError("a wrong number of names")
    return announced


def _name_as_b(session: Session, held: list[str]) -> list[str]:
    """Take only the keys that B lacks, which A must hold since they are frequent, and announce them all."""
    slots = map(bytes, session.comparator.transfers.accept(np.array([not key for key in held]), _SLOT))
    taken = (_decoded(slot[2 : 2 + int.from_bytes(slot[:2])]) for slot in slots)
    keys = [key or next(taken) for key in held]
    send_names(session.channel, keys)
    return keys


def send_names(channel: Channel, keys: list[str]) -> None:
    channel.send(Step.STEP_NAMES, b"\xff".join(map(str.encode, keys)))  # no UTF-8 text holds this byte


def receive_names(channel: Channel, most_bytes: int) -> list[str]:
    names = [name for name in bytes(channel.receive_at_most(Step.STEP_NAMES, most_bytes)).split(b"\xff") if name]
    if len(names) > MAX_KEYS or any(len(name) > MAX_KEY_BYTES for name in names):
        raise ProtocolError("names past the limits")
    return list(map(_decoded, names))


def _decoded(key: bytes) -> str:
    try:
        return key.decode()
    except UnicodeDecodeError as error:
        raise ProtocolError("a name that is not text") from error
