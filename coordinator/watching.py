"""Following a study at all its sites until it ends."""

import time
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Thread

from comine.base.progress import Progress, Report
from comine.base.text import listing
from comine.errors import ECHOES, ComineError, PendingError, SiteError, StudyError
from comine.limits import COMPUTING_SITES
from comine.v1.site_pb2 import Status
from comine.v1.study_pb2 import Failure, State
from coordinator.progress import AWAITING_APPROVAL
from coordinator.remote import RemoteSite

_SILENCE_SECONDS = 40
_APART_SECONDS = 30
_ECHO_SECONDS = 3  # after a failure that may only echo another site's, whose own account is worth a short wait


@dataclass
class _Watched:
    """One site's latest word."""

    remote: RemoteSite
    status: Status = field(default_factory=Status)
    heard_at: float = field(default_factory=time.monotonic)
    changed_at: float = field(default_factory=time.monotonic)

    @property
    def name(self) -> str:
        return self.remote.card.name

    def hear(self, status: Status) -> None:
        self.heard_at = time.monotonic()
        if status != self.status:
            self.status = status
            self.changed_at = self.heard_at


_Updates = SimpleQueue[tuple[_Watched, Status | ComineError]]


def _other_site(status: Status, remotes: list[RemoteSite]) -> str:
    """Whom a status is about, besides the site that gave it."""
    if len(remotes) == COMPUTING_SITES:
        return "the other site"
    return next((remote.card.name for remote in remotes if remote.card.fingerprint == status.culprit), "another site")


def failure_in(status: Status, remotes: list[RemoteSite], site: str = "") -> StudyError:
    return StudyError(status.failure, site=site, culprit=_other_site(status, remotes))


def raise_own_failure(remote: RemoteSite, status: Status, remotes: list[RemoteSite]) -> None:
    if status.state == State.STATE_FAILED and status.failure not in ECHOES:
        raise failure_in(status, remotes, remote.card.name)


def progress_at(status: Status, remotes: list[RemoteSite]) -> Progress:
    """What one site is doing about a study. The phase is empty if it has nothing to tell."""
    if status.peer_absent:
        return Progress(f"out of touch with {_other_site(status, remotes)}")
    if status.position:
        return Progress(f"number {status.position} in the queue")
    return Progress(status.progress, status.done, status.total or None)


def await_end(remotes: list[RemoteSite], study_id: str, wait: bool, report: Report) -> list[Status]:
    """Returns once all the sites are done. Raises the most telling failure."""
    sites = [_Watched(remote) for remote in remotes]
    updates: _Updates = SimpleQueue()
    for site in sites:
        Thread(target=_follow, args=(site, study_id, updates), daemon=True).start()

    reported = None
    while True:
        _take_update(updates, remotes)
        if _in(sites, State.STATE_DONE) == sites:
            return [site.status for site in sites]
        _give_up_if_due(sites, study_id)
        progress = _joint_progress(sites, study_id)
        if not wait and _awaits_approval(sites):
            raise PendingError(progress.phase)
        if progress != reported:
            report(progress)
            reported = progress


def _follow(site: _Watched, study_id: str, updates: _Updates) -> None:
    try:
        for status in site.remote.watch(study_id):
            updates.put((site, status))
    except ComineError as error:
        updates.put((site, error))


def _take_update(updates: _Updates, remotes: list[RemoteSite]) -> None:
    try:
        site, update = updates.get(timeout=1)
    except Empty:
        return
    if isinstance(update, ComineError):
        raise update
    raise_own_failure(site.remote, update, remotes)
    site.hear(update)


def _give_up_if_due(sites: list[_Watched], study_id: str) -> None:
    now = time.monotonic()
    failed = _in(sites, State.STATE_FAILED)
    remotes = [site.remote for site in sites]
    if failed == sites or any(now > site.changed_at + _ECHO_SECONDS for site in failed):
        # A site that lost a link saw the fault for itself. The others have only heard of it.
        witness = min(failed, key=lambda site: site.status.failure != Failure.FAILURE_LINK)
        raise failure_in(witness.status, remotes, witness.name)
    for site in sites:
        if site.status.state != State.STATE_DONE and now > site.heard_at + _SILENCE_SECONDS:
            raise SiteError(f"{site.name} has fallen silent")
    apart = [site for site in sites if site.status.peer_absent and now > site.changed_at + _APART_SECONDS]
    if apart and not _awaits_approval(sites):
        raise SiteError(
            f"{apart[0].name}: {_other_site(apart[0].status, remotes)} cannot be reached; `comine-party check` at each "
            f"site finds the cause. The study is kept, and goes on when the link is back: comine fetch {study_id}"
        )


def _awaits_approval(sites: list[_Watched]) -> bool:
    undecided = not _in(sites, State.STATE_FAILED) and not _in(sites, State.STATE_UNSPECIFIED)
    return undecided and bool(_in(sites, State.STATE_WAITING))


def _joint_progress(sites: list[_Watched], study_id: str) -> Progress:
    if _awaits_approval(sites):
        names = listing([site.name for site in _in(sites, State.STATE_WAITING)])
        return Progress(f"{AWAITING_APPROVAL} at {names}: comine-party approve {study_id}")
    remotes = [site.remote for site in sites]
    furthest_back = max(sites, key=lambda site: (site.status.peer_absent, site.status.position))
    if furthest_back.status.peer_absent or furthest_back.status.position:
        return Progress(f"{furthest_back.name}: {progress_at(furthest_back.status, remotes)}")
    for site in sites:
        if site.status.progress:
            return progress_at(site.status, remotes)
    return Progress("waiting for the sites")


def _in(sites: list[_Watched], state: State.ValueType) -> list[_Watched]:
    return [site for site in sites if site.status.state == state]
