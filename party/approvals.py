"""The standing approvals in site.toml."""

from collections.abc import Callable
from typing import Any

from party.store.config import editing, section
from party.store.site import Site

Rule = dict[str, Any]


def set_standing(site: Site, dataset: str, rule: Rule) -> None:
    """Replace the standing approval for one peer and analyst."""
    with editing(site.config_path) as settings:
        policy = section(settings, "datasets", dataset)
        others = [old for old in policy.get("allow", []) if _parties(old) != _parties(rule)]
        policy["allow"] = [*others, rule]
    site.note("standing approval set", dataset=dataset, **rule)


def revoke(site: Site, dataset: str, peer: str, analyst: str) -> bool:
    """Whether there was such an approval."""
    found = _drop(site, lambda its_dataset, rule: its_dataset == dataset and _parties(rule) == (peer, analyst))
    if found:
        site.note("standing approval revoked", dataset=dataset, peer=peer, analyst=analyst)
    return found


def forget(site: Site, *, name: str | None = None, dataset: str | None = None) -> None:
    """Drop the standing approvals of a card or of a data set, so that no later one of that name inherits them."""
    _drop(site, lambda its_dataset, rule: its_dataset == dataset or name in _parties(rule))


def _drop(site: Site, unwanted: Callable[[str, Rule], bool]) -> bool:
    """Whether any was dropped. The file may be invalid in any way, as long as it is TOML."""
    found = False
    with editing(site.config_path, revoking=True) as settings:
        for dataset, policy in _tables_in(settings.get("datasets")).items():
            written = policy.get("allow", [])
            rules = written if isinstance(written, list) else [written]
            kept = [rule for rule in rules if not (isinstance(rule, dict) and unwanted(dataset, rule))]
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


def _parties(rule: Rule) -> tuple[str, str]:
    return rule.get("peer", ""), rule.get("analyst", "")
