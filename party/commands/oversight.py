"""Studies as the operator sees them: listing, approving, results and the audit log."""

import time
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from comine import console
from comine.base.files import write_whole
from comine.errors import InputError
from comine.v1.study_pb2 import Failure, State
from party.commands import home

_IN_EVERY_ENTRY = ("number", "time", "event", "hash")


@click.command("studies")
@click.option("--waiting", is_flag=True, help="Only those that wait for approval.")
@home
@console.json_option
def list_studies(waiting: bool, home: Path, as_json: bool) -> None:
    """List the studies that were submitted here."""
    from party import summaries
    from party.store import studies
    from party.store.site import Site

    site = Site(home)
    entries = studies.entries(site, "NOT ? OR state = ?", waiting, State.STATE_WAITING)
    console.answer_rows(as_json, [summaries.summary(site, entry) for entry in entries], "No studies.")


@click.command()
@click.argument("study_id")
@console.yes_option
@home
@console.json_option
def approve(study_id: str, yes: bool, home: Path, as_json: bool) -> None:
    """Read what a study would disclose, and let it run."""
    from party import screen
    from party.policy import rule_on
    from party.store import studies, suspensions
    from party.store.site import Site

    site = Site(home)
    entry = studies.find(site, study_id)
    ended = InputError("the study is not waiting for approval; see `studies`")
    if entry.state not in studies.PENDING:
        raise ended
    study = studies.body(site, entry.key)
    ruling = rule_on(site, study, entry)
    paragraphs = [screen.for_study(site, study, entry, ruling), *suspensions.warnings(site, entry.others)]
    console.confirm("\n\n".join(paragraphs), "Approve this study?", yes)
    if not studies.approve(site, entry.key, studies.approval_of(study.digest(), ruling.dataset)):
        raise ended
    console.answer(as_json, {"id": entry.id, "state": "accepted"}, f"Approved {entry.id}.")


@click.command()
@click.argument("study_id")
@home
@console.json_option
def reject(study_id: str, home: Path, as_json: bool) -> None:
    """Refuse a study, or stop one that is running."""
    from party.store import audit, studies
    from party.store.site import Site

    site = Site(home)
    entry = studies.find(site, study_id)
    if not studies.cancel(site, entry.key, Failure.FAILURE_REJECTED, by=audit.operator()):
        raise InputError("it is too late: the study has already ended, or has stored its result")
    console.answer(as_json, {"id": entry.id, "state": "failed"}, f"Rejected {entry.id}.")


@click.command()
@click.argument("peer")
@console.yes_option
@home
@console.json_option
def reinstate(peer: str, yes: bool, home: Path, as_json: bool) -> None:
    """Restore the standing approvals with a peer that failed a check against cheating."""
    from party.store import suspensions
    from party.store.site import Site

    site = Site(home)
    fingerprint = site.keyring.named(peer, "site").fingerprint
    for warning in suspensions.warnings(site, [fingerprint]):
        console.confirm(warning, "Let its studies run without your approval again?", yes)
    if not suspensions.reinstate(site, fingerprint):
        raise InputError(f"{peer} is not suspended")
    console.answer(as_json, {"peer": peer}, f"The standing approvals with {peer} are in force again.")


@click.command("results")
@click.argument("study_id")
@console.narrowing_options
@console.output_options
@console.occurrences_option
@click.option("--raw", type=console.PATH, help="Write only the stored protobuf message, to this file.")
@home
def export_result(study_id: str, raw: Path | None, home: Path, **arguments: Any) -> None:
    """Export a study's result, with this site's own counts."""
    from party import summaries
    from party.store import results
    from party.store.site import Site

    site = Site(home)
    entry = summaries.finished(site, study_id)
    console.check_out(arguments)
    if raw:
        return write_whole(raw, results.for_site(site, entry.key), private=True)
    result = summaries.own_result(site, study_id)
    if arguments["occurrences"]:
        result = summaries.with_occurrences(site, study_id, result)
    console.deliver(result, arguments)


@click.command()
@click.option(
    "--older-than",
    "days",
    type=click.IntRange(0, 36500),
    default=90,
    metavar="DAYS",
    help="Keep the results of the last DAYS days; 0 keeps none [90].",
)
@console.yes_option
@home
@console.json_option
def prune(days: int, yes: bool, home: Path, as_json: bool) -> None:
    """Delete old results. The list of studies, the ledger and the audit log stay."""
    from party.store import results
    from party.store.site import Site

    site = Site(home)
    chosen = results.prunable(site, before=time.time() - timedelta(days=days).total_seconds())
    size = sum(path.stat().st_size for files in chosen.values() for path in files)
    amount = f"the results of {len(chosen):,} {'study' if len(chosen) == 1 else 'studies'} ({size / 1e6:,.1f} MB)"
    if chosen:
        warning = "Neither you nor the analyst can get them again, and a release gets no budget back."
        console.confirm(f"This deletes {amount}. {warning}", "Delete them?", yes)
        results.prune(site, chosen)
    text = f"Deleted {amount}." if chosen else f"No result is older than {days:,} days."
    console.answer(as_json, {"studies": [entry.id for entry in chosen], "bytes": size}, text)


@click.command("audit")
@click.option("--expect", metavar="HASH", help="Also require an entry with this hash, noted at an earlier time.")
@home
@console.json_option
def show_audit(expect: str | None, home: Path, as_json: bool) -> None:
    """Verify the audit log's chain of hashes and the ledger against it, and print it."""
    from party.store import audit, ledger
    from party.store.site import Site

    site = Site(home)
    entries = audit.verified_entries(site.database)
    if not entries or (expect and expect not in (entry["hash"] for entry in entries)):
        raise InputError("the audit log lacks the expected entry: it was cut short or rewritten")
    ledger.check_against(site, entries)
    lines = []
    for entry in entries:
        facts = [
            f"{name}={value}" for name, value in entry.items() if name not in _IN_EVERY_ENTRY and value is not None
        ]
        lines.append(f"{entry['number']:>4} {entry['time']} {entry['event']}: {' '.join(facts)}")
    console.answer(as_json, entries, [*lines, f"The chain is intact. Its last hash is {entries[-1]['hash']}."])


COMMANDS = [list_studies, approve, reject, reinstate, export_result, prune, show_audit]
