"""Running studies from Python."""

import os
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.message import DecodeError

from comine.base.files import write_whole
from comine.base.progress import Progress, Report
from comine.errors import ComineError, InputError, StudyError
from comine.limits import COMPUTING_SITES
from comine.readers.study_files import with_files_read
from comine.results.combining import combine
from comine.results.result import About, Result
from comine.study.codec import decode_schema, decode_study, encode_study, word
from comine.study.definition import Participant, Study, check_sites
from comine.study.modes import mode_of
from comine.study.options import Options
from comine.study.planning import plan_of
from comine.study.wording import question
from comine.transport.identity import Card
from comine.transport.keyring import Keyring
from comine.v1 import study_pb2
from comine.v1.site_pb2 import Dataset, Status
from comine.v1.study_pb2 import Failure, State
from coordinator.remote import RemoteSite
from coordinator.watching import await_end, failure_in, progress_at, raise_own_failure

TakesText = Callable[[str], None]
Answer = TypeVar("Answer")


class Client:
    """An analyst, as set up by `comine init` and `comine trust`.

    >>> client = Client("~/.comine")
    >>> result = client.run(["north:incidents", "south:incidents"], min_support="1%", min_confidence=0.6)
    >>> result.rules[0]

    Options are those of `comine run`, with underscores. Errors are `comine.ComineError`s.
    """

    def __init__(self, home: str | os.PathLike[str] | None = None, *, proxy: str | None = None) -> None:
        self.keyring = Keyring(Path(home or os.environ.get("COMINE_HOME") or "~/.comine").expanduser(), "analyst")
        self.proxy = proxy or os.environ.get("COMINE_PROXY")
        self._folder = self.keyring.home / "studies"

    def run(
        self,
        sites: Sequence[str],
        *,
        progress: TakesText | None = None,
        report: Report | None = None,
        submitted: TakesText | None = None,
        planned: TakesText | None = None,
        **options: Any,
    ) -> Result:
        """Submit a study, wait for it and for its approval, and return its result.

        `submitted` is called with the study's id, and `progress` with lines of text. `report` gets the same as
        tuples of a phase, how much of it is done, and its total if there is one. Before a release is submitted,
        `planned` gets lines of text on what to expect of it, and on what is left of the sites' budgets.
        """
        started = time.perf_counter()
        with self._submitting(sites, options, planned) as (study, remotes):
            if submitted:
                submitted(study.id)
            result = self._result(study, remotes, True, _to_both(progress, report))
        if result.stats:
            result.stats["seconds"] = time.perf_counter() - started
        return result

    def datasets(self, site: str) -> list[dict[str, Any]]:
        """What a site offers this analyst."""
        with self._connected([self.keyring.named(site, "site")]) as (remote,):
            return [{"site": site, **_described(offer)} for offer in remote.datasets().values()]

    def submit(self, sites: Sequence[str], *, planned: TakesText | None = None, **options: Any) -> str:
        """Propose a study of 2 to 20 `SITE:DATASET`s, of which the first two compute. Returns its id."""
        with self._submitting(sites, options, planned) as (study, _):
            return study.id

    @contextmanager
    def _submitting(
        self, sites: Sequence[str], options: dict[str, Any], planned: TakesText | None
    ) -> Iterator[tuple[Study, list[RemoteSite]]]:
        """Gives the study once all the sites have taken it, and the connections to them."""
        asked = Options.of_study(**with_files_read(options))
        names = [site.partition(":") for site in sites]
        if len(names) < COMPUTING_SITES or not all(dataset for _, _, dataset in names):
            raise InputError("give --site SITE:DATASET at least twice, once for each site")
        check_sites(asked, len(names))
        with self._connected([self.keyring.named(name, "site") for name, _, _ in names]) as remotes:
            offers = _offers(remotes, [dataset for _, _, dataset in names])
            study = self._propose(remotes, offers, asked)
            if mode_of(study.options).noisy:
                _plan(study, remotes, offers, planned)
            self._folder.mkdir(0o700, exist_ok=True)
            write_whole(self._folder / study.id, encode_study(study).SerializeToString())
            try:
                for remote in remotes:
                    raise_own_failure(remote, remote.submit(study), remotes)
            except ComineError:
                _cancel_quietly(remotes, study.id)
                raise
            yield self.study(study.id), remotes

    def _propose(self, remotes: list[RemoteSite], offers: list[Dataset], options: Options) -> Study:
        first = decode_schema(offers[0].schema)
        for remote, offer in zip(remotes, offers, strict=True):
            if (other := decode_schema(offer.schema)) != first:
                raise InputError(
                    f"the data sets differ: {remotes[0].card.name} has {first}; {remote.card.name} has {other}"
                )
        if options.max_patterns is None:
            limit = min(options.pattern_limit(first.kind), *(offer.max_patterns for offer in offers))
            options = replace(options, max_patterns=limit)
        if options.takes("records") and options.records is None and all(offer.records for offer in offers):
            options = replace(options, records=sum(offer.records for offer in offers))
        sites = tuple(
            Participant(remote.card.fingerprint, offer.name) for remote, offer in zip(remotes, offers, strict=True)
        )
        return Study(secrets.token_hex(16), self.keyring.card.fingerprint, sites, options, first)

    def studies(self) -> list[Study]:
        """The studies that were submitted from this folder, oldest first."""
        paths = sorted(self._folder.glob("[0-9a-f]*"), key=lambda path: path.stat().st_mtime)
        return [_read_study(path) for path in paths]

    def study(self, study_id: str) -> Study:
        """The study whose id starts so."""
        paths = [path for path in self._folder.glob("[0-9a-f]*") if path.name.startswith(study_id.lower())]
        if len(paths) != 1:
            raise InputError(f"{len(paths) or 'no'} studies match {study_id!r}; `comine status` lists them")
        return _read_study(paths[0])

    def summary(self, study: Study) -> dict[str, Any]:
        """What tells a study from the others in this folder."""
        names = {card.fingerprint: card.name for card in self.keyring.pins()}
        submitted = datetime.fromtimestamp((self._folder / study.id).stat().st_mtime, UTC)
        return {
            "id": study.id,
            "submitted": f"{submitted:%Y-%m-%d %H:%M}",
            "title": study.options.title,
            "datasets": tuple(
                f"{names.get(site.fingerprint, site.fingerprint[:16])}:{site.dataset}" for site in study.sites
            ),
            "mode": study.options.mode,
            "question": question(study.options, study.schema.kind, sites=len(study.sites)),
        }

    def status(self, study_id: str) -> list[dict[str, Any]]:
        """How a study stands at each site."""
        return self._at_each_site(study_id, RemoteSite.status)

    def cancel(self, study_id: str) -> list[dict[str, Any]]:
        return self._at_each_site(study_id, RemoteSite.cancel)

    def _at_each_site(self, study_id: str, call: Callable[[RemoteSite, str], Status]) -> list[dict[str, Any]]:
        study = self.study(study_id)
        rows = []
        with self._connected(self._cards(study)) as remotes:
            for remote in remotes:
                try:
                    status = call(remote, study.id)
                    state = word(State.Name(status.state))
                    detail = str(failure_in(status, remotes) if status.failure else progress_at(status, remotes))
                except ComineError as error:
                    state, detail = "unknown", str(error)
                rows.append({"id": study.id, "site": remote.card.name, "state": state, "detail": detail})
        return rows

    def fetch(
        self, study_id: str, *, wait: bool = False, progress: TakesText | None = None, report: Report | None = None
    ) -> Result:
        """The result, once the study has run. Raises PendingError while it awaits approval, unless `wait`."""
        study = self.study(study_id)
        with self._connected(self._cards(study)) as remotes:
            return self._result(study, remotes, wait, _to_both(progress, report))

    def _result(self, study: Study, remotes: list[RemoteSite], wait: bool, report: Report) -> Result:
        statuses = await_end(remotes, study.id, wait, report)
        digest = study.digest()
        halves = _side_by_side(remotes[:COMPUTING_SITES], lambda remote: remote.fetch(study.id, digest))
        sites = [f"{remote.card.name}:{site.dataset}" for remote, site in zip(remotes, study.sites, strict=True)]
        about = About(id=study.id, analyst=self.keyring.card.name, sites=sites, molecules=study.schema.molecules)
        stats = {field.name: value for field, value in statuses[0].stats.ListFields()}
        if mode_of(study.options).noisy:  # the promise of a release does not cover its running time
            stats = {}
        return Result(study.options, combine(study, *halves), stats, about, len(study.sites))

    def _cards(self, study: Study) -> list[Card]:
        cards = [card for site in study.sites if (card := self.keyring.with_fingerprint(site.fingerprint, "site"))]
        if len(cards) < len(study.sites):
            raise InputError("a site of this study is not trusted now")
        return cards

    @contextmanager
    def _connected(self, cards: list[Card]) -> Iterator[list[RemoteSite]]:
        with ExitStack() as stack:
            yield [stack.enter_context(closing(RemoteSite(self.keyring, card, self.proxy))) for card in cards]


def _described(offer: Dataset) -> dict[str, Any]:
    takes_releases = offer.HasField("budget_left")
    return {
        "dataset": offer.name,
        **decode_schema(offer.schema)._asdict(),
        "min_count": offer.min_count,
        "records": offer.records or None,
        "epsilon_left": offer.budget_left.epsilon if takes_releases else None,
        "delta_left": offer.budget_left.delta if takes_releases else None,
    }


def _offers(remotes: list[RemoteSite], datasets: list[str]) -> list[Dataset]:
    offers = []
    for remote, name, offered in zip(remotes, datasets, _side_by_side(remotes, RemoteSite.datasets), strict=True):
        if name not in offered:
            error = StudyError(Failure.FAILURE_UNKNOWN_DATASET, site=f"{remote.card.name}:{name}")
            error.add_note(f"It offers: {', '.join(offered) or 'nothing'}")
            raise error
        offers.append(offered[name])
    return offers


def _plan(study: Study, remotes: list[RemoteSite], offers: list[Dataset], planned: TakesText | None) -> None:
    """Refuse a hopeless release, or say what to expect of it."""
    plan = plan_of(study.options, len(study.sites))
    plan.check()
    if not planned:
        return
    for line in plan.lines():
        planned(line)
    for remote, offer in zip(remotes, offers, strict=True):
        if offer.HasField("budget_left"):
            left = offer.budget_left
            planned(
                f"Before this release, {remote.card.name} has ε = {left.epsilon:g} and δ = {left.delta:g} left of "
                "its budget."
            )


def _read_study(path: Path) -> Study:
    """Damage that leaves it a valid study is found by the sites, which compare its digest with theirs."""
    with suppress(DecodeError, InputError):
        study = decode_study(study_pb2.Study.FromString(path.read_bytes()))
        if study.id == path.name:
            return study
    raise InputError(f"{path} is damaged; restore it from a backup, or delete it and submit the study again")


def _to_both(progress: TakesText | None, report: Report | None) -> Report:
    def tell(latest: Progress) -> None:
        if progress:
            progress(str(latest))
        if report:
            report(latest)

    return tell


def _side_by_side(remotes: list[RemoteSite], call: Callable[[RemoteSite], Answer]) -> list[Answer]:
    """An error or Ctrl-C does not wait for the other calls, which end when their connections are closed."""
    pool = ThreadPoolExecutor(len(remotes))
    try:
        return list(pool.map(call, remotes))
    finally:
        pool.shutdown(wait=False)


def _cancel_quietly(remotes: list[RemoteSite], study_id: str) -> None:
    for remote in remotes:
        with suppress(ComineError):
            remote.cancel(study_id)
