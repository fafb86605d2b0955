"""Whether a study may run here. The answer is worked out afresh, up to the moment that it starts."""

from typing import NamedTuple

from comine.errors import StudyError
from comine.study.definition import Study
from comine.study.extras import EXTRAS, WITH_FIGURES, Extra, needed_by
from comine.study.modes import mode_of
from comine.study.options import Options
from comine.study.planning import plan_of
from comine.study.schema import Floors
from comine.v1.study_pb2 import Failure
from party.roles import Roles
from party.store import datasets, ledger, studies, suspensions
from party.store.config import Budget, Policy, StandingApproval
from party.store.site import Site


class Ruling(NamedTuple):
    dataset: datasets.Dataset
    policy: Policy
    budget: Budget
    approved_by: str | None
    extras: frozenset[Extra]  # that the approval covers


def offers(policy: Policy, analyst: str) -> bool:
    return _admits(policy.analysts, analyst)


def rule_on(site: Site, study: Study, entry: studies.Entry) -> Ruling:
    """Raises StudyError, with the rule that refuses the study."""
    analyst = site.keyring.with_fingerprint(study.analyst, "analyst")
    if analyst is None:
        raise StudyError(Failure.FAILURE_UNKNOWN_PEER)
    partners = _Partners(site, study)
    config = site.config
    policy = config.policy(entry.dataset)
    dataset = datasets.current(site).get(entry.dataset)
    if dataset is None or not offers(policy, analyst.name):
        raise StudyError(Failure.FAILURE_UNKNOWN_DATASET)

    _check_data(study, entry, dataset)
    partners.check(policy)
    _check_policy(study, policy)
    budget = config.budget(policy.population)
    if mode_of(study.options).noisy:
        _refuse_if(dataset.unstated, Failure.FAILURE_UNSTATED)
        _refuse_if(plan_of(study.options, len(study.sites)).is_hopeless, Failure.FAILURE_HOPELESS)
        ledger.check(ledger.account(site, policy.population), study, budget)
    else:
        _check_floor(study.options, policy.min_count)

    permitted = permitted_extras(policy)
    if entry.approval:
        return Ruling(dataset, policy, budget, "the operator", permitted)
    in_force = [] if suspensions.failed_studies(site, entry.others) else policy.allow
    for standing in in_force:
        if standing.analyst == analyst.name and partners.are_named_in(standing) and _covers(standing, study.options):
            return Ruling(dataset, policy, budget, "a standing approval", permitted.intersection(standing.extras))
    return Ruling(dataset, policy, budget, None, frozenset())


class _Partners:
    """The other sites of a study. Each learns the result, so this site must trust them all, members too."""

    def __init__(self, site: Site, study: Study) -> None:
        self._roles = Roles.of(study, site.keyring.card.fingerprint)
        self._names = {card.fingerprint: card.name for card in site.keyring.pins() if card.role == "site"}
        for other in self._roles.others:
            self._refuse_unless(other in self._names, Failure.FAILURE_UNKNOWN_PEER, other)

    def check(self, policy: Policy) -> None:
        for other in self._roles.others:
            self._refuse_unless(_admits(policy.peers, self._names[other]), Failure.FAILURE_POLICY_PEERS, other)
        if not self._roles.is_network:
            return
        for other in self._roles.computing:
            self._refuse_unless(_admits(policy.computing, self._names[other]), Failure.FAILURE_POLICY_COMPUTING, other)

    def are_named_in(self, standing: StandingApproval) -> bool:
        """An approval for a peer covers no network, and one for a network no study of two."""
        others = {self._names[other] for other in self._roles.others}
        if not self._roles.is_network:
            return others == {standing.peer}
        computing = {self._names[other] for other in self._roles.computing}
        return computing == set(standing.computing) and (others - computing).issubset(standing.members)

    def _refuse_unless(self, admitted: bool, failure: Failure.ValueType, other: str) -> None:
        if not admitted:
            raise StudyError(failure, culprit=self._roles.culprit(other))


def permitted_extras(policy: Policy) -> frozenset[Extra]:
    if policy.extras is not None:
        return frozenset(policy.extras)
    return frozenset(EXTRAS) if policy.counts else frozenset(EXTRAS) - WITH_FIGURES


def _refuse_if(broken: object, failure: Failure.ValueType) -> None:
    if broken:
        raise StudyError(failure)


def _admits(listed: object, name: str) -> bool:
    """A list that is not set admits all."""
    return not isinstance(listed, list) or name in listed


def _check_data(study: Study, entry: studies.Entry, dataset: datasets.Dataset) -> None:
    _refuse_if(entry.version != dataset.version, Failure.FAILURE_DATA_CHANGED)
    if entry.approval:
        _refuse_if(entry.approval != studies.approval_of(study.digest(), dataset), Failure.FAILURE_DATA_CHANGED)
    _refuse_if(study.schema != dataset.schema, Failure.FAILURE_SCHEMA)


def _check_policy(study: Study, policy: Policy) -> None:
    options = study.options
    _refuse_if(not _admits(policy.modes, options.mode), Failure.FAILURE_POLICY_MODES)
    _refuse_if(options.reveal == "counts" and not policy.counts, Failure.FAILURE_POLICY_COUNTS)
    _refuse_if(needed_by(options) - permitted_extras(policy), Failure.FAILURE_POLICY_EXTRAS)
    _refuse_if(options.pattern_limit(study.schema.kind) > policy.max_patterns, Failure.FAILURE_POLICY_LIMIT)
    if options.takes("list_size"):
        _refuse_if(options.list_length(study.schema.kind) > policy.max_list_size, Failure.FAILURE_POLICY_LIMIT)


def _check_floor(options: Options, floor: int) -> None:
    """What can be refused before an approval. The sites check a threshold in percent together."""
    _refuse_if(options.min_count is not None and options.min_count < floor, Failure.FAILURE_FLOOR)
    _refuse_if(Floors((floor,)).rule_out(options.min_confidence), Failure.FAILURE_CERTAINTY)


def _covers(standing: StandingApproval, options: Options) -> bool:
    return (
        options.mode in standing.modes
        and (standing.counts or options.reveal != "counts")
        and needed_by(options).issubset(standing.extras)
    )
