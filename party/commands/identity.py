"""Making a site, trusting others, and serving."""

from pathlib import Path

import click

from comine import console
from comine.errors import SiteError
from party.commands import home


@click.command()
@click.argument("name")
@click.option("--address", required=True, metavar="HOST:PORT", help="Where the analyst and the peer reach this site.")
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
    """Pin the cards of peers and analysts."""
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
    from comine.v1.study_pb2 import Failure
    from party import approvals
    from party.store import studies
    from party.store.site import Site

    site = Site(home)
    fingerprint = site.keyring.named(name).fingerprint
    approvals.forget(site, name=name)
    for entry in studies.entries(site, "? IN (analyst, peer) AND state IN (?, ?, ?)", fingerprint, *studies.LIVE):
        studies.fail(site, entry.key, Failure.FAILURE_UNKNOWN_PEER)
    site.keyring.untrust(name)
    site.note("untrusted", name=name, fingerprint=fingerprint)
    console.answer(as_json, {"name": name}, f"{name} is not trusted now.")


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
    """Ask this site's daemon whether it is serving. Exits 4 if not."""
    from comine.transport.diagnosis import is_serving
    from party.store.site import Site

    site = Site(home)
    if not is_serving(site.keyring, site.local_address):
        raise SiteError(f"no daemon is serving at {site.local_address}")
    console.answer(as_json, {"serving": True}, "serving")


@click.command()
@home
@console.json_option
def check(home: Path, as_json: bool) -> None:
    """Check the settings, the certificates, the daemon and the way to each peer. Exits 4 on a fault."""
    from comine.transport.diagnosis import Check, check_expiry, diagnose, is_serving
    from party.store.site import Site

    site = Site(home)
    keyring, config = site.keyring, site.config
    serving = is_serving(keyring, site.local_address)
    checks = [
        check_expiry(keyring.card),
        Check("daemon", "ok", "it is serving") if serving else Check("daemon", "TCP", "not serving; run `serve`"),
        *(
            diagnose(keyring, card, config.proxy) if card.role == "site" else check_expiry(card)
            for card in keyring.pins()
        ),
    ]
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
