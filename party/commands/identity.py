"""Making a site, trusting others, and serving."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from comine import console
from comine.errors import ComineError, InputError, SiteError
from party.commands import home

if TYPE_CHECKING:
    from party.store.site import Site


@click.command()
@click.argument("name")
@click.option(
    "--address", required=True, metavar="HOST:PORT", help="Where the analyst and other sites reach this site."
)
@click.option("--listen", metavar="HOST:PORT", help="Where to listen [that port, on all interfaces unless loopback].")
@home
@console.json_option
def init(name: str, address: str, listen: str | None, home: Path, as_json: bool) -> None:
    """Make a site's folder, key and card."""
    from party.store.site import Site

    console.announce_card(Site.create(home, name, address, listen).keyring, as_json)


@click.command()
@click.argument("cards", nargs=-1, required=True, type=console.PATH)
@console.yes_option
@home
@console.json_option
def trust(cards: tuple[Path, ...], yes: bool, home: Path, as_json: bool) -> None:
    """Pin the cards of peers and analysts. Give files, or folders of cards."""
    from party.store.site import Site

    site = Site(home)
    for card in console.trust_cards(site.keyring, cards, yes, as_json):
        site.note("trusted", **card)


@click.command()
@click.argument("name")
@home
@console.json_option
def untrust(name: str, home: Path, as_json: bool) -> None:
    """Unpin a card, and end its studies and standing approvals."""
    import sqlite3

    from comine.transport.keyring import Keyring
    from party import approvals
    from party.store.site import Site

    keyring = Keyring(home, "site")
    # The pin goes first, so that nothing else in the folder can stand in the way of revoking.
    only_approvals_remain = not keyring.is_pinned(name) and _has_standing_approval(Site(home), name)
    card = None if only_approvals_remain else keyring.untrust(name)
    try:
        site = Site(home)
        if not only_approvals_remain:
            _end_studies(site, name, card.fingerprint if card else None)
        approvals.forget(site, name=name)
    except (ComineError, OSError, sqlite3.Error) as error:
        raise InputError(
            f"{name} is not trusted now, but the site's folder cannot be brought up to date ({error}). Mend that and "
            f"run `untrust {name}` again, or a later card of that name would inherit its standing approvals."
        ) from error
    console.answer(as_json, {"name": name}, f"{name} is not trusted now.")


def _has_standing_approval(site: "Site", name: str) -> bool:
    policies = site.config.datasets.values()
    return any(name in rule.names for policy in policies for rule in policy.allow)


def _end_studies(site: "Site", name: str, fingerprint: str | None) -> None:
    """Record that a card was unpinned, and fail the studies that it is part of."""
    from comine.v1.study_pb2 import Failure
    from party.store import studies

    for entry in studies.entries(
        site, "instr(analyst || ' ' || peers, ?) AND state IN (?, ?, ?)", fingerprint, *studies.LIVE
    ):
        studies.fail(site, entry.key, Failure.FAILURE_UNKNOWN_PEER)
    site.note("untrusted", name=name, fingerprint=fingerprint)


@click.command()
@click.option("--until-eof", is_flag=True, help="Also stop when standard input closes, as under a parent program.")
@home
def serve(until_eof: bool, home: Path) -> None:
    """Run the daemon until SIGTERM or Ctrl-C."""
    from party.server.logs import daemon_logging

    with daemon_logging():
        from party.server import daemon
        from party.store.site import Site

        daemon.serve(Site(home), until_eof=until_eof)


@click.command()
@home
@console.json_option
def health(home: Path, as_json: bool) -> None:
    """Ask this site's daemon whether it is serving, and check its certificate and disk. Exits 4 on a fault."""
    from comine.transport.diagnosis import check_daemon, check_disk
    from party.store.site import Site

    site = Site(home)
    checks = [check_disk(home), check_daemon(site.keyring, site.local_address)]
    if faults := [each.detail for each in checks if each.failed]:
        raise SiteError("; ".join(faults))
    console.answer(as_json, {"serving": True}, "serving")


@click.command()
@click.argument("names", nargs=-1)
@home
@console.json_option
def check(names: tuple[str, ...], home: Path, as_json: bool) -> None:
    """Check the settings, disk, certificates and daemon, and the way to each peer, or to those named.

    Exits 4 on a fault.
    """
    from comine.transport.diagnosis import Check, check_daemon, check_disk, check_expiry, diagnose
    from party.store import suspensions
    from party.store.site import Site

    site = Site(home)
    keyring = site.keyring
    checks = [check_expiry(keyring.card), check_daemon(keyring, site.local_address)]
    for card in [keyring.named(name) for name in names] or keyring.pins():
        if card.role == "site":
            checks.append(diagnose(keyring, card, site.config.proxy))
            checks += [Check(card.name, "warning", text) for text in suspensions.warnings(site, [card.fingerprint])]
        else:
            checks.append(check_expiry(card))
    checks.append(check_disk(home))
    console.report_checks(checks, as_json)


@click.command()
@console.finish_option
@home
@console.json_option
def renew(finish: bool, home: Path, as_json: bool) -> None:
    """Renew the certificate, with no downtime: renew, hand out the card, then renew --finish."""
    from party.store.site import Site

    site = Site(home)
    console.renew_card(site.keyring, finish, as_json)
    site.note("renewal finished" if finish else "renewal begun")


COMMANDS = [init, trust, untrust, serve, health, check, renew]
