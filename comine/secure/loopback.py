"""Both ends of a protocol in one process, for warming kernels and for tests."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import NamedTuple, TypeVar

from comine.secure.channel import Channel
from comine.v1.peer_pb2 import End, Frame
from comine.v1.study_pb2 import Failure

Answer = TypeVar("Answer")


class _Queues(NamedTuple):
    put: Callable[[Frame], None]
    get: Callable[[], Frame]


def run_both(site: Callable[[Channel], Answer]) -> tuple[Answer, Answer]:
    """Call `site` as A and as B. If either fails, the first error is raised."""
    inboxes: list[SimpleQueue[Frame]] = [SimpleQueue(), SimpleQueue()]
    errors: list[Exception] = []

    def run(is_a: bool) -> Answer:
        outbox = inboxes[not is_a]
        try:
            channel = Channel(_Queues(outbox.put, inboxes[is_a].get), is_a=is_a)
            answer = site(channel)
            channel.finish()
        except Exception as error:
            errors.append(error)
            outbox.put(Frame(end=End(failure=Failure.FAILURE_PEER)))
            raise
        return answer

    with ThreadPoolExecutor(2) as pool:
        a, b = pool.submit(run, True), pool.submit(run, False)
    if errors:
        raise errors[0]
    return a.result(), b.result()
