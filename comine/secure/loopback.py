"""All the ends of a protocol in one process, for warming kernels and for tests."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from queue import SimpleQueue
from typing import NamedTuple, TypeVar

from comine.secure.channel import Channel
from comine.secure.links import Links
from comine.study.definition import neighbours
from comine.v1.peer_pb2 import End, Frame
from comine.v1.study_pb2 import Failure

Answer = TypeVar("Answer")


class _Queues(NamedTuple):
    put: Callable[[Frame], None]
    get: Callable[[], Frame]


def run_all(site: Callable[[Links], Answer], sites: int) -> list[Answer]:
    """Call `site` in each place of a study. If any fails, the first error is raised."""
    queues: dict[tuple[int, ...], SimpleQueue[Frame]] = {ends: SimpleQueue() for ends in permutations(range(sites), 2)}
    errors: list[Exception] = []

    def run(place: int) -> Answer:
        carriers = [_Queues(queues[place, other].put, queues[other, place].get) for other in neighbours(place, sites)]
        try:
            links = Links([Channel(carrier, is_a=place == 0) for carrier in carriers], place, sites)
            answer = site(links)
            links.finish()
        except Exception as error:
            errors.append(error)
            for carrier in carriers:
                carrier.put(Frame(end=End(failure=Failure.FAILURE_PEER)))
            raise
        return answer

    with ThreadPoolExecutor(sites) as pool:
        runs = [pool.submit(run, place) for place in range(sites)]
    if errors:
        raise errors[0]
    return [each.result() for each in runs]


def run_both(site: Callable[[Channel], Answer]) -> tuple[Answer, Answer]:
    """Call `site` as A and as B."""
    a, b = run_all(lambda links: site(links.peer), sites=2)
    return a, b
