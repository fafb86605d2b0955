"""What an operator is told before approving, and the standing approvals in site.toml."""

from datetime import UTC, datetime
from typing import Any

from comine.study.codec import word
from comine.study.definition import Study
from comine.study.disclosure import question, who_learns
from comine.study.options import Options
from comine.v1.study_pb2 import Failure, State
from party.policy import Ruling
from party.store import ledger, studies
from party.store.config import editing, section
from party.store.site import Site

_EARLIER_SHOWN = 10


def summary(site: Site, entry: studies.Entry) -> dict[str, Any]:
    study = studies.body(site, entry.key)
    return {
        "id": entry.id,
        "submitted": datetime.fromtimestamp(entry.submitted, UTC).strftime("%Y-%m-%d %H:%M"),
        "analyst": site.name_of(entry.analyst),
        "peer": site.name_of(entry.peer),
        "dataset": entry.dataset,
        "mode": study.options.mode,
        "state": word(State.Name(entry.state)),
        "failure": word(Failure.Name(entry.failure)) if entry.failure else None,
    }


def disclosures(options: Options) -> list[str]:
    return [
        text
        for role, lines in who_learns(options).items()
        for text in [f"{role} learns:", *(f"  - {line}" for line in lines)]
    ]


def account(site: Site, study: Study, entry: studies.Entry, ruling: Ruling) -> str:
    """The study in plain words, with the earlier ones that its result could be combined with."""
    dataset, peer = ruling.dataset, site.name_of(entry.peer)
    lines = [
        f"{site.name_of(entry.analyst)} asks about {dataset.name} (version {dataset.version}), together with {peer}:",
        f"  {question(study.options, dataset.schema.kind)}",
        *disclosures(study.options),
    ]
    if study.options.mode == "release":
        population, cap = ruling.policy.population, float(ruling.budget.epsilon)
        already = float(ledger.spent(site, population).epsilon)
        lines.append(f"It is charged to the budget of {population}, which has spent ε = {already:g} of {cap:g}.")
    earlier = studies.entries(site, "dataset = ? AND peer = ? AND started", entry.dataset, entry.peer)
    if earlier:
        lines.append(
            f"{len(earlier)} earlier studies used this data with {peer}. Together they can narrow down your counts:"
        )
    for other in earlier[-_EARLIER_SHOWN:]:
        asked = question(studies.body(site, other.key).options, dataset.schema.kind)
        lines.append(f"  {summary(site, other)['submitted']} {other.id[:8]} version {other.version}: {asked}")
    return "\n".join(lines)


def set_standing(site: Site, dataset: str, rule: dict[str, Any]) -> None:
    """Replace the standing approval for one peer and analyst."""
    import tomlkit

    with editing(site.config_path) as document:
        rules = section(document, "datasets", dataset).setdefault("allow", tomlkit.aot())
        _drop(rules, lambda old: (old["peer"], old["analyst"]) == (rule["peer"], rule["analyst"]))
        if rule["modes"]:
            rules.append(rule)
    site.note("standing approval set" if rule["modes"] else "standing approval revoked", dataset=dataset, **rule)


def forget(site: Site, *, name: str | None = None, dataset: str | None = None) -> None:
    """Drop the standing approvals of a card or of a data set, so that no later one of that name inherits them."""
    with editing(site.config_path) as document:
        for each, policy in document.get("datasets", {}).items():
            _drop(
                policy.get("allow", []), lambda old, each=each: each == dataset or name in (old["peer"], old["analyst"])
            )


def _drop(rules: Any, unwanted: Any) -> None:
    for index in reversed(range(len(rules))):
        if unwanted(rules[index]):
            del rules[index]
