"""Whether a study may run here. The answer is worked out afresh, up to the moment that it starts."""

from typing import NamedTuple

from comine.errors import StudyError
from comine.study.definition import Study
from comine.v1.study_pb2 import Failure
from party.store import datasets, ledger, studies
from party.store.config import Budget, Policy
from party.store.site import Site


class Ruling(NamedTuple):
    dataset: datasets.Dataset
    policy: Policy
    budget: Budget
    approved_by: str | None


def offers(policy: Policy, analyst: str) -> bool:
    return policy.analysts is None or analyst in policy.analysts


def rule_on(site: Site, study: Study, entry: studies.Entry) -> Ruling:
    """Raises StudyError, with the rule that refuses the study."""
    name, peer_fingerprint = studies.sides(site, study)
    peer = site.keyring.with_fingerprint(peer_fingerprint, "site")
    analyst = site.keyring.with_fingerprint(study.analyst, "analyst")
    if peer is None or analyst is None:
        raise StudyError(Failure.FAILURE_UNKNOWN_PEER)
    config = site.config
    dataset, policy, options = datasets.current(site).get(name), config.policy(name), study.options
    if dataset is None or not offers(policy, analyst.name):
        raise StudyError(Failure.FAILURE_UNKNOWN_DATASET)
    counts, kind = options.reveal == "counts", dataset.schema.kind
    for broken, failure in (
        (entry.version != dataset.version, Failure.FAILURE_DATA_CHANGED),
        (
            entry.approval and entry.approval != studies.approval_of(study.digest(), dataset),
            Failure.FAILURE_DATA_CHANGED,
        ),
        (policy.peers is not None and peer.name not in policy.peers, Failure.FAILURE_POLICY_PEERS),
        (policy.modes is not None and options.mode not in policy.modes, Failure.FAILURE_POLICY_MODES),
        (counts and not policy.counts, Failure.FAILURE_POLICY_COUNTS),
        (study.schema != dataset.schema, Failure.FAILURE_SCHEMA),
        (
            options.mode != "release" and (options.min_count or policy.min_count) < policy.min_count,
            Failure.FAILURE_FLOOR,
        ),
        (options.pattern_limit(kind) > policy.max_patterns, Failure.FAILURE_POLICY_LIMIT),
        (options.mode == "verify" and options.list_length(kind) > policy.max_list_size, Failure.FAILURE_POLICY_LIMIT),
    ):
        if broken:
            raise StudyError(failure)
    budget = config.budget(policy.population)
    if options.mode == "release":
        ledger.check(ledger.spent(site, policy.population), study, budget)
    standing = any(
        (rule.peer, rule.analyst) == (peer.name, analyst.name) and options.mode in rule.modes and rule.counts >= counts
        for rule in policy.allow
    )
    return Ruling(
        dataset, policy, budget, "the operator" if entry.approval else "a standing approval" if standing else None
    )
