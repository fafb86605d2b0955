"""The standing approvals in site.toml."""

from typing import Any

from party.store.config import editing, section
from party.store.site import Site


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
