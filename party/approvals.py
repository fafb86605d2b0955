"""The standing approvals in site.toml."""

from collections.abc import Callable
from typing import Any

from party.store.config import editing, section
from party.store.site import Site

Rule = dict[str, Any]


def set_standing(site: Site, dataset: str, rule: Rule) -> None:
    """Replace the standing approval for one analyst with one peer, or with the same computing sites."""
    with editing(site.config_path) as settings:
        policy = section(settings, "datasets", dataset)
        others = [old for old in policy.get("allow", []) if _parties(old) != _parties(rule)]
        policy["allow"] = [*others, rule]
    site.note("standing approval set", dataset=dataset, **rule)


def revoke(site: Site, dataset: str, named: Rule) -> bool:
    """Whether there was an approval for the parties that are `named`."""

    def unless_named(its_dataset: str, rule: Rule) -> Rule | None:
        return None if its_dataset == dataset and _parties(rule) == _parties(named) else rule

    found = _revise(site, unless_named)
    if found:
        site.note("standing approval revoked", dataset=dataset, **named)
    return found


def forget(site: Site, *, name: str | None = None, dataset: str | None = None) -> None:
    """Drop the standing approvals of a card or of a data set, so that no later one of that name inherits them."""

    def without(its_dataset: str, rule: Rule) -> Rule | None:
        if its_dataset == dataset or any(name in names for names in _parties(rule)):
            return None
        members = _listed(rule, "members")
        return rule | {"members": [member for member in members if member != name]} if name in members else rule

    _revise(site, without)


def _revise(site: Site, revised: Callable[[str, Rule], Rule | None]) -> bool:
    """Whether any was changed or dropped. The file may be invalid in any way, as long as it is TOML."""
    found = False
    with editing(site.config_path, revoking=True) as settings:
        for dataset, policy in _tables_in(settings.get("datasets")).items():
            rules = _listed(policy, "allow")
            outcomes = [revised(dataset, rule) if isinstance(rule, dict) else rule for rule in rules]
            kept = [rule for rule in outcomes if rule is not None]
            if kept == rules:
                continue
            found = True
            if kept:
                policy["allow"] = kept
            else:
                del policy["allow"]
    return found


def _tables_in(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    return {name: table for name, table in value.items() if isinstance(table, dict)}


def _listed(table: dict[str, Any], key: str) -> list[Any]:
    written = table.get(key, [])
    return written if isinstance(written, list) else [written]


def _parties(rule: Rule) -> list[list[str]]:
    """What tells a standing approval from the others of its data set."""
    return [sorted(map(str, _listed(rule, key))) for key in ("peer", "computing", "analyst")]
