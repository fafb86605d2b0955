"""A site's data sets, and who may ask about them without asking the operator."""

from pathlib import Path
from typing import Any

import click

from comine import console
from comine.errors import InputError, printable
from comine.limits import COMPUTING_SITES
from comine.readers.options import ReadOptions
from comine.study.extras import EXTRAS, WITH_COUNTS, Extra
from comine.study.options import STUDY_MODES
from party.commands import home


@click.command()
@click.argument("name")
@click.argument("file", type=console.PATH)
@console.input_options
@console.cluster_option
@click.option("--floor", type=console.FLOOR, metavar="N", help="Smaller groups are not counted [10].")
@click.option("--population", metavar="NAME", help="Whose privacy budget its releases spend.")
@home
@console.json_option
def add(
    name: str,
    file: Path,
    cluster: str | None,
    floor: int | None,
    population: str | None,
    home: Path,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Read a file and keep a snapshot of it as a data set, or as a new version of one."""
    from party.store import intake
    from party.store.site import Site

    reading = ReadOptions(**console.given(arguments, ReadOptions))
    dataset, notes, warnings = intake.add(
        Site(home), name, file, reading, cluster=cluster, floor=floor, population=population
    )
    for line in notes.lines() + warnings:
        console.say(printable(line), aside=True)
    facts = {"name": name, "version": dataset.version, "records": dataset.records, **dataset.schema._asdict()}
    lines = [f"{name}, version {dataset.version}: {dataset.records:,} records, as {dataset.schema}."]
    if dataset.schema.columns:
        columns = printable(", ".join(dataset.schema.columns))
        lines.append(f"These column names are public, and analysts see them without your approval: {columns}.")
    console.answer(as_json, facts | {"unstated": dataset.unstated}, lines)


@click.command()
@click.argument("name")
@console.yes_option
@home
@console.json_option
def remove(name: str, yes: bool, home: Path, as_json: bool) -> None:
    """Delete a data set's snapshot and its standing approvals."""
    from party import approvals
    from party.store import datasets
    from party.store.site import Site

    site = Site(home)
    datasets.named(site, name)
    console.confirm(
        f"This deletes the snapshot of {name}. Results, the ledger and the audit log stay.", "Remove it?", yes
    )
    datasets.remove(site, name)  # first, so that no fault in site.toml can keep the records
    approvals.forget(site, dataset=name)
    console.answer(as_json, {"name": name}, f"Removed {name}.")


@click.command()
@click.argument("dataset")
@click.option("--peer", metavar="NAME", help="The other site, in studies of two.")
@click.option("--computing", multiple=True, metavar="NAME", help="In a network, a computing site. Give this twice.")
@click.option("--member", "members", multiple=True, metavar="NAME", help="A further site of that network. May repeat.")
@click.option("--analyst", required=True, metavar="NAME", help="A trusted analyst.")
@click.option(
    "--mode",
    "modes",
    multiple=True,
    type=click.Choice(STUDY_MODES),
    default=["discover"],
    help="May repeat [discover].",
)
@click.option("--counts", is_flag=True, help="Also allow --reveal counts, with the statistics, and bands.")
@click.option("--extra", "extras", multiple=True, type=click.Choice(EXTRAS), help="Also allow this. May repeat.")
@click.option("--revoke", is_flag=True, help="Withdraw the standing approval.")
@home
@console.json_option
def allow(
    dataset: str,
    peer: str | None,
    computing: tuple[str, ...],
    members: tuple[str, ...],
    analyst: str,
    modes: tuple[Any, ...],
    counts: bool,
    extras: tuple[Extra, ...],
    revoke: bool,
    home: Path,
    as_json: bool,
) -> None:
    """Approve in advance every study of a data set by one analyst, with one peer or in one network."""
    from party import approvals, screen
    from party.store import datasets, suspensions
    from party.store.site import Site

    site = Site(home)
    partners = _partners(site.keyring.card.name, peer, computing, members)
    named = partners | {"analyst": analyst}
    rule = named | {"modes": [] if revoke else list(modes), "counts": counts}
    covered = sorted(WITH_COUNTS.union(extras) if counts else set(extras))
    if covered:
        rule["extras"] = covered
    others = [peer] if peer else [*partners["computing"], *partners["members"]]
    company = f"with {peer}" if peer else f"in a network computed by {' and '.join(computing)}"
    studies = f"Studies of {dataset} by {analyst} {company}"

    def check_names() -> list[str]:
        site.keyring.named(analyst, "analyst")
        datasets.named(site, dataset)
        return [site.keyring.named(other, "site").fingerprint for other in others]

    if revoke:
        if not approvals.revoke(site, dataset, named):
            check_names()  # a misspelt name must not pass for a revocation
        lines = [f"{studies} need your approval."]
    else:
        fingerprints = check_names()
        company_on_screen = screen.Company(others, list(computing))
        account = screen.for_standing_approval(
            site, datasets.named(site, dataset), company_on_screen, list(modes), counts, covered
        )
        approvals.set_standing(site, dataset, rule)
        lines = [f"{studies} run without your approval.", *account, *suspensions.warnings(site, fingerprints)]
    console.answer(as_json, {"dataset": dataset, **rule}, lines)


def _partners(own: str, peer: str | None, computing: tuple[str, ...], members: tuple[str, ...]) -> dict[str, Any]:
    """The other sites, as a standing approval lists them."""
    if peer and not computing and not members:
        return {"peer": peer}
    if peer or len(set(computing)) != COMPUTING_SITES:
        raise InputError("give --peer, or for a network give --computing twice, and --member for each further site")
    return {"computing": sorted(set(computing) - {own}), "members": sorted(set(members) - {own, *computing})}


@click.command()
@click.option("--epsilon", metavar="E", help="Set the population's cap on ε.")
@click.option("--delta", metavar="D", help="Set its cap on δ.")
@click.option("--population", default="site", metavar="NAME", help="Whose caps to set [site].")
@home
@console.json_option
def budget(epsilon: str | None, delta: str | None, population: str, home: Path, as_json: bool) -> None:
    """Show what releases have spent, or set what they may."""
    from party.store import ledger
    from party.store.config import editing, section
    from party.store.site import Site

    site = Site(home)
    if caps := {name: cap for name, cap in (("epsilon", epsilon), ("delta", delta)) if cap is not None}:
        with editing(site.config_path) as document:
            section(document, "budgets", population).update(caps)
        site.note("budget set", population=population, **caps)
    console.answer_rows(as_json, ledger.statement(site), "")


COMMANDS = [add, remove, allow, budget]
