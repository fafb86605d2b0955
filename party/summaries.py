"""A study, and its result, as the operator sees them."""

from dataclasses import replace
from datetime import UTC, datetime

from comine.errors import InputError
from comine.results.codec import decode_findings
from comine.results.result import About, Result
from comine.results.trimming import trimmed
from comine.study.codec import word
from comine.study.modes import mode_of
from comine.v1.study_pb2 import Failure, State
from party.store import results, studies
from party.store.site import Site


def summary(site: Site, entry: studies.Entry) -> About:
    about = About(
        id=entry.id,
        submitted=datetime.fromtimestamp(entry.submitted, UTC).strftime("%Y-%m-%d %H:%M"),
        analyst=site.name_of(entry.analyst),
        peer=", ".join(site.names_of(entry.others)),
        dataset=entry.dataset,
        mode=studies.body(site, entry.key).options.mode,
        state=word(State.Name(entry.state)),
        failure=word(Failure.Name(entry.failure)) if entry.failure else None,
    )
    if entry.culprit:
        about["failure"] = f"{about['failure']} ({site.name_of(entry.culprit)})"
    return about


def finished(site: Site, reference: str) -> studies.Entry:
    entry = studies.find(site, reference)
    if entry.state != State.STATE_DONE:
        raise InputError("the study has no result; see `studies`")
    return entry


def own_result(site: Site, reference: str) -> Result:
    """With this site's own counts or verdicts, unless it is a release."""
    entry = finished(site, reference)
    study = studies.body(site, entry.key)
    about = summary(site, entry) | About(molecules=study.schema.molecules)
    if not mode_of(study.options).noisy:
        about["counts_of"] = site.keyring.card.name
    findings = decode_findings(results.for_site(site, entry.key))
    if study.options.is_trimmed:
        findings = trimmed(findings, study.options)
    return Result(study.options, findings, about=about, sites=len(study.sites))


def with_occurrences(site: Site, reference: str, result: Result) -> Result:
    """A result that knows which of the site's own records contain its patterns."""
    from comine.mining.occurrences import locate_in  # loads numba
    from party.store import datasets, snapshots

    entry = finished(site, reference)
    dataset = datasets.named(site, entry.dataset)
    if dataset.version != entry.version:
        raise InputError(f"--occurrences needs the records that the study ran on, but {dataset.name} was added again")
    records, _ = snapshots.load(dataset)
    return replace(result, locate=locate_in(records, result.findings, result.options))
