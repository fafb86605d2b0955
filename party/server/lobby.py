"""Where a computing site keeps the streams of a study's members until it starts. Waiting there holds no worker."""

from collections.abc import Sequence
from threading import Condition

from comine.transport.link import PeerLink
from comine.v1.peer_pb2 import Frame


class Lobby:
    def __init__(self, members: Sequence[str]) -> None:
        self._members = members
        self._links: dict[str, PeerLink] = {}
        self._changed = Condition()

    def admit(self, member: str, link: PeerLink, greeting: Frame) -> PeerLink | None:
        """Returns the member's earlier stream, which this one replaces. The greeting comes before any other frame."""
        with self._changed:
            link.put(greeting)
            earlier = self._links.get(member)
            self._links[member] = link
            self._changed.notify_all()
        return earlier

    def fills_within(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(self._is_full, seconds)

    def take(self) -> dict[str, PeerLink] | None:
        """Every member's stream, in the order of the study, or else none."""
        with self._changed:
            if not self._is_full():
                return None
            return {member: self._links.pop(member) for member in self._members}

    def _is_full(self) -> bool:
        return all(member in self._links and not self._links[member].lost for member in self._members)
