"""The gRPC services. Every call is tied to a pinned card before anything else is looked at."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from threading import Thread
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
from comine.v1.peer_pb2 import Frame, Greeting, Standing
from comine.v1.peer_pb2_grpc import PeerServiceServicer
from comine.v1.site_pb2_grpc import SiteServiceServicer
from comine.v1.study_pb2 import Failure, State
from party.policy import offers
from party.server.lifecycle import ANSWER_SECONDS
from party.server.logs import log
from party.server.registry import ConflictError, Registry, TooManyError
from party.store import audit, datasets, studies

Context = grpc.ServicerContext

_WATCH_SECONDS = 1


class _Service:
    def __init__(self, registry: Registry) -> None:
        self._registry, self._site = registry, registry.site

    def _caller(self, context: Context, role: Role) -> Card:
        card = tls.caller(self._site.keyring, context)
        if card is None or card.role != role:
            _refuse(context, card, grpc.StatusCode.PERMISSION_DENIED, f"the caller is not a trusted {role}")
        return card


def _refuse(context: Context, caller: Card | None, code: grpc.StatusCode, reason: str) -> NoReturn:
    log("call refused", logging.WARNING, caller=caller and caller.name, address=context.peer(), reason=reason)
    context.abort(code, reason)


class SiteService(_Service, SiteServiceServicer):
    def Describe(self, request: site_pb2.DescribeRequest, context: Context) -> site_pb2.Description:
        analyst, config = self._caller(context, "analyst"), self._site.config
        offered = [
            site_pb2.Dataset(
                name=name,
                schema=encode_schema(dataset.schema),
                min_count=policy.min_count,
                max_patterns=policy.max_patterns,
            )
            for name, dataset in datasets.current(self._site).items()
            if offers(policy := config.policy(name), analyst.name)
        ]
        return site_pb2.Description(protocol_version=PROTOCOL_VERSION, datasets=offered)

    def Submit(self, request: study_pb2.Study, context: Context) -> site_pb2.Status:
        analyst, own = self._caller(context, "analyst"), self._site.keyring.card.fingerprint
        try:
            study = decode_study(request)
        except InputError:
            _refuse(
                context, analyst, grpc.StatusCode.INVALID_ARGUMENT, "the study is not valid for this site's version"
            )
        if study.analyst != analyst.fingerprint or own not in (site.fingerprint for site in study.sites):
            _refuse(
                context, analyst, grpc.StatusCode.PERMISSION_DENIED, "the study names another analyst or other sites"
            )
        try:
            self._registry.submit(study)
        except ConflictError:
            _refuse(context, analyst, grpc.StatusCode.ALREADY_EXISTS, "another study has this id")
        except TooManyError:
            _refuse(context, analyst, grpc.StatusCode.RESOURCE_EXHAUSTED, "too many open or recent studies")
        return self._own_study(study.id, context)[1]

    def Watch(self, request: site_pb2.StudyId, context: Context) -> Iterator[site_pb2.Status]:
        while context.is_active():
            key, status = self._own_study(request.id, context)
            yield status
            if status.state not in studies.LIVE:
                return
            self._registry.wait_for_change(key, status, _WATCH_SECONDS)

    def Fetch(self, request: site_pb2.StudyId, context: Context) -> Iterator[site_pb2.Piece]:
        key, status = self._own_study(request.id, context)
        if status.state != State.STATE_DONE:
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, "the study has no result")
        path = studies.result_paths(self._site, key).shared
        if studies.body(self._site, key).options.mode == "verify":
            return
        with path.open("rb") as file:
            with self._site.database.transaction() as transaction:
                audit.record(transaction, "result fetched", study=key.id, analyst=self._site.name_of(key.analyst))
            while data := file.read(CHUNK_BYTES):
                yield site_pb2.Piece(data=data)

    def Cancel(self, request: site_pb2.StudyId, context: Context) -> site_pb2.Status:
        key, _ = self._own_study(request.id, context)
        studies.fail(self._site, key, Failure.FAILURE_CANCELLED, by="the analyst")
        return self._own_study(request.id, context)[1]

    def _own_study(self, study_id: str, context: Context) -> tuple[studies.Key, site_pb2.Status]:
        analyst = self._caller(context, "analyst")
        key = studies.Key(analyst.fingerprint, study_id)
        status = self._registry.status(key)
        if status is None:
            _refuse(context, analyst, grpc.StatusCode.NOT_FOUND, "this analyst has no study with that id")
        return key, status


class PeerService(_Service, PeerServiceServicer):
    def Greet(self, request: Greeting, context: Context) -> Greeting:
        self._caller(context, "site")
        return Greeting(protocol_version=PROTOCOL_VERSION)

    def Link(self, request_iterator: Iterator[Frame], context: Context) -> Iterator[Frame]:
        peer, link = self._caller(context, "site"), PeerLink()
        link.attach(request_iterator)
        Thread(target=self._answer, args=(peer, link), daemon=True).start()
        return link.outbound()

    def _answer(self, peer: Card, link: PeerLink) -> None:
        """A site hears only about the studies that it is part of."""
        last = None
        with suppress(StudyError, sqlite3.Error):
            call = link.get(ANSWER_SECONDS).call
            key = studies.Key(call.analyst, call.study)
            run = self._registry.run(key)
            if run and run.peer == peer.fingerprint:
                return run.converse(link)
            entry = studies.entry(self._site, key)
            if entry and entry.peer == peer.fingerprint and entry.state not in studies.LIVE:
                last = Frame(standing=Standing(state=State.STATE_FAILED))
        link.close(last)
