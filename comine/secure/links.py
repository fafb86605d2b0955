"""One site's channels in a study.

The first two sites compute. They have a channel to each other, and one to each further site, which is a *member*. A
member has a channel to each computing site, and believes only what both tell it.
"""

from collections.abc import Sequence

import numpy as np

from comine.base.ragged import Array
from comine.errors import CheckError, ProtocolError
from comine.limits import COMPUTING_SITES
from comine.secure.channel import Channel
from comine.v1.peer_pb2 import Step


class Links:
    def __init__(self, channels: Sequence[Channel], place: int, sites: int) -> None:
        """`channels` lead to the site's neighbours, in the order of the study's sites. `place` is its own, from 0."""
        self.channels = channels
        self.place = place
        self.sites = sites
        self.is_member = place >= COMPUTING_SITES
        self.computing = channels if self.is_member else channels[:1]
        self.members = channels[len(self.computing) :]

    @staticmethod
    def of_pair(channel: Channel) -> "Links":
        return Links([channel], place=0 if channel.is_a else 1, sites=2)

    @property
    def peer(self) -> Channel:
        """At a computing site, the channel to the other one."""
        (channel,) = self.computing
        return channel

    # Members take turns in which computing site gets what they send, so that the two have equal work.

    @property
    def receiver(self) -> Channel:
        """At a member, the channel on which it sends its values."""
        return self.computing[self.place % COMPUTING_SITES]

    @property
    def senders(self) -> Sequence[Channel]:
        """At a computing site, the members whose `receiver` it is."""
        return self.members[self.place :: COMPUTING_SITES]

    @property
    def traffic(self) -> int:
        """The bytes that this site has sent and received."""
        return sum(channel.bytes for channel in self.channels)

    def tell_members(self, step: Step.ValueType, message: bytes | Array) -> None:
        for channel in self.members:
            channel.send(step, message)

    def hear_at_most(self, step: Step.ValueType, limit: int) -> bytearray:
        """At a member, what both computing sites tell it."""
        from_a, from_b = (channel.receive_at_most(step, limit) for channel in self.computing)
        if from_a != from_b:
            raise CheckError(f"the computing sites differ in {Step.Name(step)}")
        return from_a

    def hear(self, step: Step.ValueType, like: Array) -> Array:
        """The same, for an array of a known shape and type."""
        data = self.hear_at_most(step, like.nbytes)
        if len(data) != like.nbytes:
            raise ProtocolError(f"expected {Step.Name(step)} of {like.nbytes} bytes")
        return np.frombuffer(data, like.dtype).reshape(like.shape)

    def statements(self, step: Step.ValueType, own: int) -> list[int]:
        """A public number from every site, in the order of the sites."""
        for channel in self.computing:
            channel.send(step, np.array([own], np.uint32))
        if self.is_member:
            stated: list[int] = self.hear(step, np.empty(self.sites, np.uint32)).tolist()
            if stated[self.place] != own:
                raise CheckError("the computing sites changed this site's own statement")
            return stated
        stated = [int(channel.receive(step, 1, np.uint32)[0]) for channel in self.channels]
        stated.insert(self.place, own)
        if self.members:
            self._pass_on(step, np.array(stated, np.uint32))
        return stated

    def _pass_on(self, step: Step.ValueType, stated: Array) -> None:
        """A member that told the computing sites different things must not make the other members suspect those."""
        if not np.array_equal(self.peer.exchange(step, stated), stated):
            raise ProtocolError(f"the computing sites heard different values of {Step.Name(step)}")
        self.tell_members(step, stated)

    def finish(self) -> None:
        """Return once the neighbours have finished too."""
        for channel in self.channels:
            channel.end()
        for channel in self.channels:
            channel.await_end()
