"""Following a study at both sites until it ends."""

import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

from comine.errors import ComineError, PendingError, SiteError, StudyError
from comine.v1.site_pb2 import Status
from comine.v1.study_pb2 import Failure, State
from coordinator.remote import RemoteSite

Progress = Callable[[str], None]

_SILENCE_SECONDS = 40
# Failures that may only echo one at the other site, whose own account is worth a short wait.
_ECHOES = (Failure.FAILURE_PEER, Failure.FAILURE_LINK)
_ECHO_SECONDS = 3


def raise_own_failure(remote: RemoteSite, status: Status) -> None:
    if status.state == State.STATE_FAILED and status.failure not in _ECHOES:
        raise StudyError(status.failure, site=remote.card.name)


def await_end(remotes: list[RemoteSite], study_id: str, wait: bool, progress: Progress) -> list[Status]:
    """Returns once both sites are done. Raises the most telling failure."""
    news: SimpleQueue[tuple[RemoteSite, Status | ComineError]] = SimpleQueue()

    def follow(remote: RemoteSite) -> None:
        try:
            for status in remote.watch(study_id):
                news.put((remote, status))
        except ComineError as error:
            news.put((remote, error))

    for remote in remotes:
        Thread(target=follow, args=(remote,), daemon=True).start()
    statuses, heard = dict.fromkeys(remotes, Status()), dict.fromkeys(remotes, time.monotonic())

    def sites_in(state: State.ValueType) -> list[RemoteSite]:
        return [remote for remote, status in statuses.items() if status.state == state]

    while len(sites_in(State.STATE_DONE)) < len(remotes):
        with suppress(Empty):
            remote, update = news.get(timeout=1)
            if isinstance(update, ComineError):
                raise update
            raise_own_failure(remote, update)
            statuses[remote], heard[remote] = update, time.monotonic()
        failed, waiting = sites_in(State.STATE_FAILED), sites_in(State.STATE_WAITING)
        for remote in set(remotes).difference(sites_in(State.STATE_DONE)):
            silence = time.monotonic() - heard[remote]
            if remote in failed and (silence > _ECHO_SECONDS or len(failed) == len(remotes)):
                raise StudyError(statuses[remote].failure, site=remote.card.name)
            if silence > _SILENCE_SECONDS:
                raise SiteError(f"{remote.card.name} has fallen silent")
        if waiting and not failed and not sites_in(State.STATE_UNSPECIFIED):
            names = " and ".join(remote.card.name for remote in waiting)
            line = f"waiting for approval at {names}: comine-party approve {study_id}"
            if not wait:
                raise PendingError(line)
            progress(line)
        else:
            progress(statuses[remotes[0]].progress or "waiting for the sites")
    return list(statuses.values())
