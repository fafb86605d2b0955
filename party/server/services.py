"""The gRPC services. Every call is tied to a pinned card before anything else is looked at."""

import logging
from collections.abc import Iterator
from threading import Event, Thread
from typing import NoReturn

import grpc

from comine.errors import InputError, StudyError
from comine.secure.channel import CHUNK_BYTES
from comine.study.codec import decode_study, encode_schema
from comine.study.definition import PROTOCOL_VERSION
from comine.transport import tls
from comine.transport.identity import Card, Role
from comine.transport.link import PeerLink
from comine.v1 import site_pb2, study_pb2
from comine.v1.peer_pb2 import Agenda, Frame, Greeting
from comine.v1.peer_pb2_grpc import PeerServiceServicer
from comine.v1.site_pb2_grpc import SiteServiceServicer
from comine.v1.study_pb2 import State
from party.policy import offers
from party.server.logs import log
from party.server.registry import ConflictError, Registry, TooManyError
from party.server.rendezvous import ANSWER_SECONDS
from party.server.scheduler import Scheduler
from party.store import audit, datasets, ledger, results, studies
from party.store.config import Policy
from party.store.site import Site
from party.store.studies import Key

Context = grpc.ServicerContext
Code = grpc.StatusCode

# The analyst gives up on a site that has said nothing for 40 seconds.
_REPEAT_SECONDS = 15


class _Service:
    def __init__(self, site: Site) -> None:
        self._site = site

    def _caller(self, context: Context, role: Role) -> Card:
        card = tls.caller(self._site.keyring, context)
        if card is None or card.role != role:
            _refuse(context, card, Code.PERMISSION_DENIED, f"the caller is not a trusted {role}")
        return card


def _refuse(context: Context, caller: Card | None, code: Code, reason: str) -> NoReturn:
    log("call refused", logging.WARNING, caller=caller and caller.name, address=context.peer(), reason=reason)
    context.abort(code, reason)


class SiteService(_Service, SiteServiceServicer):
    def __init__(self, site: Site, registry: Registry) -> None:
        super().__init__(site)
        self._registry = registry

    def Describe(self, request: site_pb2.DescribeRequest, context: Context) -> site_pb2.Description:
        analyst = self._caller(context, "analyst")
        config = self._site.config
        description = site_pb2.Description(protocol_version=PROTOCOL_VERSION)
        for name, dataset in datasets.current(self._site).items():
            policy = config.policy(name)
            if offers(policy, analyst.name):
                description.datasets.add(
                    name=name,
                    schema=encode_schema(dataset.schema),
                    min_count=policy.min_count,
                    max_patterns=policy.max_patterns,
                    records=policy.records,
                    budget_left=self._budget_left(policy, dataset.schema.unit),
                )
        return description

    def _budget_left(self, policy: Policy, unit: str) -> site_pb2.BudgetLeft | None:
        if policy.modes is not None and "release" not in policy.modes:
            return None
        budget = self._site.config.budget(policy.population)
        epsilon, delta = ledger.left(ledger.account(self._site, policy.population), unit, budget)
        return site_pb2.BudgetLeft(epsilon=float(epsilon), delta=float(delta))

    def Submit(self, request: study_pb2.Study, context: Context) -> site_pb2.Status:
        analyst = self._caller(context, "analyst")
        try:
            study = decode_study(request)
        except InputError:
            _refuse(context, analyst, Code.INVALID_ARGUMENT, "the study is not valid for this site's version")
        if study.analyst != analyst.fingerprint or self._site.keyring.card.fingerprint not in study.fingerprints:
            _refuse(context, analyst, Code.PERMISSION_DENIED, "the study names another analyst or other sites")
        try:
            self._registry.submit(study)
        except ConflictError:
            _refuse(context, analyst, Code.ALREADY_EXISTS, "another study has this id")
        except TooManyError:
            _refuse(context, analyst, Code.RESOURCE_EXHAUSTED, "too many open or recent studies")
        return self._status(analyst, study.id, context)

    def Watch(self, request: site_pb2.StudyId, context: Context) -> Iterator[site_pb2.Status]:
        analyst = self._caller(context, "analyst")
        run = self._registry.run(Key(analyst.fingerprint, request.id))
        if run is None:
            yield self._status(analyst, request.id, context)
            return
        context.add_callback(run.news.announce)  # a call that the analyst ends frees its thread at once
        said = None
        while context.is_active():
            edition = run.news.edition
            status = self._status(self._caller(context, "analyst"), request.id, context)
            if status != said:
                yield status
                said = status
            if status.state not in studies.LIVE:
                return
            while not run.news.wait(edition, _REPEAT_SECONDS):
                yield status

    def Fetch(self, request: site_pb2.StudyId, context: Context) -> Iterator[site_pb2.Piece]:
        analyst = self._caller(context, "analyst")
        if self._status(analyst, request.id, context).state != State.STATE_DONE:
            context.abort(Code.FAILED_PRECONDITION, "the study has no result")
        key = Key(analyst.fingerprint, request.id)
        if request.digest and request.digest != studies.body(self._site, key).digest():
            context.abort(Code.DATA_LOSS, "the site's copy of the study differs from the analyst's, so one is damaged")
        try:
            file = results.for_analyst(self._site, key)
        except results.PrunedError:
            context.abort(Code.NOT_FOUND, "the site's operator has deleted the result")
        if file is None:
            return
        with file:
            with self._site.database.transaction() as transaction:
                audit.record(transaction, "result fetched", study=request.id, analyst=analyst.name)
            while data := file.read(CHUNK_BYTES):
                yield site_pb2.Piece(data=data)

    def Cancel(self, request: site_pb2.StudyId, context: Context) -> site_pb2.Status:
        analyst = self._caller(context, "analyst")
        self._registry.cancel(Key(analyst.fingerprint, request.id))
        return self._status(analyst, request.id, context)

    def _status(self, analyst: Card, study_id: str, context: Context) -> site_pb2.Status:
        status = self._registry.status(Key(analyst.fingerprint, study_id))
        if status is None:
            _refuse(context, analyst, Code.NOT_FOUND, "this analyst has no study with that id")
        return status


class PeerService(_Service, PeerServiceServicer):
    def __init__(self, site: Site, scheduler: Scheduler) -> None:
        super().__init__(site)
        self._scheduler = scheduler

    def Greet(self, request: Greeting, context: Context) -> Greeting:
        self._caller(context, "site")
        return Greeting(protocol_version=PROTOCOL_VERSION)

    def Confer(self, request_iterator: Iterator[Agenda], context: Context) -> Iterator[Agenda]:
        peer = self._caller(context, "site")
        liaison = self._scheduler.peer(peer.fingerprint).liaison
        ended = Event()
        Thread(target=liaison.listen, args=(request_iterator, ended), daemon=True).start()
        for agenda in liaison.agendas(ended):
            self._caller(context, "site")  # the stream must not outlast the trust
            yield agenda

    def Link(self, request_iterator: Iterator[Frame], context: Context) -> Iterator[Frame]:
        peer = self._caller(context, "site")
        link = PeerLink()
        link.attach(request_iterator)
        Thread(target=self._answer, args=(peer, link), daemon=True).start()
        return link.outbound()

    def _answer(self, peer: Card, link: PeerLink) -> None:
        """A site hears only about the studies that it is part of."""
        try:
            call = link.get(ANSWER_SECONDS).call
        except StudyError:
            return link.close()
        run = self._scheduler.runs.get(Key(call.analyst, call.study))
        if run is None:
            return link.close()
        self._scheduler.rendezvous.answer(run, peer.fingerprint, link)
