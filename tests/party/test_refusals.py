"""Whoever and whatever must be refused is refused, and the site logs it."""

import secrets
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from deployment import QUESTION, SITES, eventually

from comine.errors import InputError, PendingError, RefusedError, SiteError, StudyError
from comine.study.codec import encode_study
from comine.study.definition import Participant, Study
from comine.study.options import Options
from comine.study.schema import Schema
from comine.transport import identity, tls
from comine.transport.identity import Card
from comine.transport.keyring import Keyring
from comine.v1 import peer_pb2, peer_pb2_grpc, site_pb2, site_pb2_grpc
from coordinator.client import Client
from coordinator.remote import RemoteSite


def newcomer(live, name, *, trusted):
    keyring = Keyring.create(live.folder / name, "analyst", name)
    for card in live.client.keyring.pins():
        keyring.trust(card)
        if trusted:
            live.command(card.name, "trust", "--yes", keyring.card_path)
    return keyring


def use_certificate(keyring, pem):
    (keyring.home / "identity.json").write_bytes(replace(keyring.card, certificates=(pem,)).encode())


def key_of(keyring):
    return serialization.load_pem_private_key(keyring.key, None)


def study_for(live, **options):
    sites = tuple(Participant(card.fingerprint, "data") for card in live.client.keyring.pins())
    analyst = live.client.keyring.card.fingerprint
    return Study(secrets.token_hex(16), analyst, sites, Options.of_study(**options), Schema("itemsets", ()))


def remote(live, site, keyring=None):
    return closing(RemoteSite(keyring or live.client.keyring, live.client.keyring.named(site), None))


def check_handshake_refused(live, keyring, reason):
    before = len(live.logged("north", "handshake refused", reason))
    with remote(live, "north", keyring) as north, pytest.raises(SiteError):
        north.datasets()
    eventually(lambda: len(live.logged("north", "handshake refused", reason)) > before, 5)


def test_an_unknown_certificate(live):
    check_handshake_refused(live, newcomer(live, "stranger", trusted=False), "CERTIFICATE_VERIFY_FAILED")
    findings = live.json("stranger", "check", "north", status=4)
    assert (findings[1]["layer"], "have it trust" in findings[1]["detail"]) == ("identity", True)


def test_a_certificate_signed_by_a_pinned_one(live):
    keyring, signer = newcomer(live, "protege", trusted=False), live.client.keyring
    own, issuer = keyring.card.parsed[0], signer.card.parsed[0]
    identifier = issuer.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value
    builder = x509.CertificateBuilder(
        issuer.subject, own.subject, own.public_key(), 7, own.not_valid_before_utc.replace(tzinfo=None)
    )
    builder = builder.not_valid_after(own.not_valid_after_utc)
    builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(identifier), False)
    signed = builder.sign(key_of(signer), hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()
    holder = SimpleNamespace(key=keyring.key, card=replace(keyring.card, certificates=(signed,)))
    check_handshake_refused(live, holder, "CERTIFICATE_VERIFY_FAILED")


def test_an_expired_certificate(live):
    keyring = newcomer(live, "late", trusted=False)
    use_certificate(keyring, identity.new_certificate(key_of(keyring), timedelta(days=-1)))
    live.command("north", "trust", "--yes", keyring.home / "identity.json")
    check_handshake_refused(live, keyring, "expired")
    assert [each["layer"] for each in live.json("late", "check", "north", status=4)] == ["expiry", "expiry", "ok"]


def test_a_card_whose_certificate_could_vouch_for_others(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            identity, "_SIGNING_ONLY", x509.KeyUsage(True, False, False, False, False, True, False, False, False)
        )
        path = Keyring.create(tmp_path, "analyst", "boss").card_path
    with pytest.raises(InputError, match="vouch"):
        Card.read(path)


def test_certificates_hold_no_names(live):
    for card in Keyring(live.folder / "north", "site").pins():
        assert card.name.encode() not in card.parsed[0].tbs_certificate_bytes


def test_an_analyst_acting_as_a_peer_and_the_reverse(live):
    north = live.client.keyring.named("north")
    with tls.dial(live.client.keyring, north) as channel, pytest.raises(grpc.RpcError) as as_peer:
        next(peer_pb2_grpc.PeerServiceStub(channel).Link(iter([peer_pb2.Frame()]), timeout=5))
    with tls.dial(Keyring(live.folder / "south", "site"), north) as channel, pytest.raises(grpc.RpcError) as as_analyst:
        site_pb2_grpc.SiteServiceStub(channel).Describe(site_pb2.DescribeRequest(), timeout=5)
    assert as_peer.value.code() == as_analyst.value.code() == grpc.StatusCode.PERMISSION_DENIED
    assert live.logged("north", "call refused", "not a trusted site")[0]["caller"] == "analyst"
    assert live.logged("north", "call refused", "not a trusted analyst")[0]["caller"] == "south"


def test_another_analysts_study(live):
    study_id = live.client.run(SITES, **QUESTION).about["id"]
    with remote(live, "north", newcomer(live, "rival", trusted=True)) as north:
        for call in (north.status, north.fetch, north.cancel):
            with pytest.raises(SiteError, match="no study with that id"):
                call(study_id)
        with pytest.raises(RefusedError, match="another analyst"):
            north.submit(live.client.study(study_id))
    assert len(live.logged("north", "call refused", "rival")) == 4
    with pytest.raises(PendingError):  # the standing approvals are not the rival's
        (rival := Client(live.folder / "rival")).fetch(waiting := rival.submit(SITES, **QUESTION))
    live.command("north", "untrust", "rival")
    assert rival.status(waiting)[0]["state"] == "unknown"


def test_a_study_that_differs_between_the_sites(live):
    study = study_for(live, min_count=50)
    with remote(live, "north") as north, remote(live, "south") as south:
        north.submit(study)
        south.submit(replace(study, options=Options.of_study(min_count=51)))
    for site in ("north", "south"):
        assert "mismatch" in eventually(lambda site=site: live.logged(site, "study failed", study.id))[0]["failure"]


def approved_at_north(live):
    """A study that only the south's operator still holds back."""
    study_id = live.client.submit(SITES, **QUESTION)
    live.command("north", "approve", study_id[:8], "--yes")
    return study_id


def test_a_study_changed_after_approval(live):
    with live.without_standing_approval("south", "north"):
        study = live.client.study(approved_at_north(live))
        changed = replace(study, options=replace(study.options, reveal="counts"))
        with remote(live, "north") as north:
            assert north.submit(study).state == north.status(study.id).state
            with pytest.raises(RefusedError, match="another study has this id"):
                north.submit(changed)
        assert live.logged("north", "call refused", "another study has this id")

        live.stop("north")
        with closing(sqlite3.connect(live.folder / "north/site.db")) as database, database:
            database.execute(
                "UPDATE studies SET body = ? WHERE id = ?", (encode_study(changed).SerializeToString(), study.id)
            )
        live.start("north")
        with pytest.raises(StudyError, match="changed"):
            live.client.fetch(study.id)
        assert live.logged("north", "study failed", "data changed")


def test_data_changed_after_approval(live):
    with live.without_standing_approval("south", "north"):
        study_id = approved_at_north(live)
        assert live.json("north", "add", "data", "north.dat")["version"] == 2
        assert "data changed" in eventually(lambda: live.logged("north", "study failed", study_id))[0]["failure"]
        assert "changed" in live.command("analyst", "fetch", study_id, status=3).stderr


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        ("min_count = 200", {}, "floor"),
        ("min_count = 10", {"min_support": None, "min_count": 9}, "floor"),
        ("peers = ['west']", {}, "`peers`"),
        ("analysts = []", {}, "no data set"),
        ("modes = ['release']", {}, "`modes`"),
        ("counts = false", {"reveal": "counts"}, "counts = false"),
        ("max_patterns = 100", {"max_patterns": 101}, "policy allows"),
        ("max_list_size = 100", {"mode": "verify"}, "policy allows"),
    ],
)
def test_policy(live, line, options, message):
    with live.changed("south", "min_count = 10", line), pytest.raises(StudyError, match=message) as caught:
        live.client.run(SITES, **QUESTION | options)
    assert caught.value.exit_status == 3


def test_the_rate_of_submissions_is_limited(live):
    with (
        live.changed("north", "format = 1", "format = 1\nmax_submissions_per_hour = 2"),
        pytest.raises(RefusedError, match="too many"),
    ):
        live.client.submit(SITES, **QUESTION)


def test_a_broken_policy_runs_nothing_and_its_text_stays_at_the_site(live):
    with live.changed("north", "min_count = 10", "min_cuont = 10"):
        assert "datasets.data.min_cuont: unknown key" in live.command("north", "check", status=2).stderr
        with pytest.raises(SiteError, match=r"^north: an error at the site$"):
            live.client.run(SITES, **QUESTION)


def test_afterwards_the_sites_work_and_their_logs_hold_no_labels(live):
    live.check_works()
    for site in ("north", "south"):
        assert "secret-" not in str(live.log(site)) + live.command(site, "audit").stdout
