"""The commands of an analyst who works with real sites."""

from pathlib import Path
from typing import Any

import click

from comine import console
from comine.base.text import listing
from comine.errors import InputError, SiteError
from comine.study.options import Options, flag
from coordinator.progress import showing_progress

home = console.home_option("~/.comine")


@click.command()
@click.argument("name")
@home
@console.json_option
def init(name: str, home: Path, as_json: bool) -> None:
    """Make an analyst's folder, key and card."""
    from comine.transport.keyring import Keyring

    console.announce_card(Keyring.create(home, "analyst", name), as_json)


@click.command()
@click.argument("cards", nargs=-1, required=True, type=console.PATH)
@console.yes_option
@home
@console.json_option
def trust(cards: tuple[Path, ...], yes: bool, home: Path, as_json: bool) -> None:
    """Pin the cards of sites. Give files, or folders of cards."""
    from comine.transport.keyring import Keyring

    console.trust_cards(Keyring(home, "analyst"), cards, yes, as_json)


@click.command()
@click.argument("name")
@home
@console.json_option
def untrust(name: str, home: Path, as_json: bool) -> None:
    """Unpin the card of a site."""
    from comine.transport.keyring import Keyring

    Keyring(home, "analyst").untrust(name)
    console.answer(as_json, {"name": name}, f"{name} is not trusted now.")


@click.command()
@click.argument("sites", nargs=-1)
@home
@console.json_option
def datasets(sites: tuple[str, ...], home: Path, as_json: bool) -> None:
    """List the data sets that sites offer you."""
    from coordinator.client import Client

    client = Client(home)
    rows = [row for site in sites or [card.name for card in client.keyring.pins()] for row in client.datasets(site)]
    console.answer_rows(as_json, rows, "No site offers you a data set.")


@click.command()
@click.option(
    "--site",
    "sites",
    multiple=True,
    required=True,
    metavar="SITE:DATASET",
    help="2 to 20 times. The first two compute.",
)
@console.study_options
@click.option("--no-wait", is_flag=True, help="Print the study's id, and leave the result for `fetch`.")
@console.output_options
@home
def run(sites: tuple[str, ...], no_wait: bool, home: Path, **arguments: Any) -> None:
    """Propose a study to two or more sites, and wait for its result."""
    from coordinator.client import Client

    client = Client(home)
    question = console.question_of(arguments)
    console.check_filters(arguments, Options.of_study(**question))
    if no_wait:
        _check_nothing_is_for_the_result(arguments, question)
        study_id = client.submit(sites, planned=_say_aside, **question)
        return console.answer(arguments["as_json"], {"id": study_id}, study_id)
    console.check_out(arguments)

    def announce(study_id: str) -> None:
        console.say(
            f"Study {study_id} goes on if this command ends; see `comine fetch` and `comine cancel`.", aside=True
        )

    with showing_progress() as on_progress:
        result = client.run(sites, report=on_progress, submitted=announce, planned=_say_aside, **question)
    console.deliver(result, arguments)


def _say_aside(text: str) -> None:
    console.say(text, aside=True)


def _check_nothing_is_for_the_result(arguments: dict[str, Any], question: dict[str, Any]) -> None:
    """With --no-wait there is no result yet. A filter that was dropped would give another answer than was asked for."""
    filters = [flag(name) for name in console.filters_of(arguments) if name not in question]
    if filters:
        raise InputError(f"--no-wait gets no result to filter; give {' and '.join(filters)} to `comine fetch` instead")
    if arguments["out"] or arguments["data_format"] != "csv":
        console.say("--no-wait writes no result; give --out and --format to `comine fetch`.", aside=True)


@click.command()
@click.argument("study_id")
@click.option("--wait", is_flag=True, help="Wait for approval, rather than exit with status 5.")
@console.narrowing_options
@console.output_options
@home
def fetch(study_id: str, wait: bool, home: Path, **arguments: Any) -> None:
    """Get the result of a study."""
    from coordinator.client import Client

    console.check_out(arguments)
    with showing_progress() as on_progress:
        result = Client(home).fetch(study_id, wait=wait, report=on_progress)
    console.deliver(result, arguments)


@click.command()
@click.argument("study_id")
@click.option("--out", type=click.Path(path_type=Path, dir_okay=False), default="report.html", help="[report.html]")
@console.narrowing_options
@console.filter_options
@home
@console.json_option
def report(study_id: str, out: Path, home: Path, as_json: bool, **arguments: Any) -> None:
    """Write only the report of a finished study, perhaps narrowed down."""
    from comine.base.files import write_whole
    from comine.writers.report import render_report
    from coordinator.client import Client

    write_whole(out, render_report(console.filtered(Client(home).fetch(study_id), arguments), {}).encode())
    console.answer(as_json, {"files": [str(out)]}, f"Wrote {out}.")


@click.command()
@click.argument("study_id", required=False)
@home
@console.json_option
def status(study_id: str | None, home: Path, as_json: bool) -> None:
    """Ask each site how a study stands, or list your studies."""
    from coordinator.client import Client

    client = Client(home)
    if not study_id:
        return console.answer_rows(as_json, [client.summary(study) for study in client.studies()], "No studies.")
    summary = client.summary(client.study(study_id))
    rows = client.status(study_id)
    if as_json:
        return console.answer_rows(as_json, [row | summary for row in rows], "")
    if summary["title"]:
        console.say(summary["title"])
    console.say(f"Submitted {summary['submitted']} UTC, on {listing(summary['datasets'])}: {summary['question']}")
    console.answer_rows(as_json, rows, "")


@click.command()
@click.argument("study_id")
@home
@console.json_option
def cancel(study_id: str, home: Path, as_json: bool) -> None:
    """Stop a study at all its sites."""
    from coordinator.client import Client

    rows = Client(home).cancel(study_id)
    console.answer_rows(as_json, rows, "")
    if all(row["state"] == "unknown" for row in rows):
        raise SiteError("no site took the cancellation")


@click.command()
@click.argument("sites", nargs=-1)
@home
@console.json_option
def check(sites: tuple[str, ...], home: Path, as_json: bool) -> None:
    """Check the way to each site, and name the layer that fails. Exits 4 on a fault."""
    from comine.transport.diagnosis import check_disk, check_expiry, diagnose
    from coordinator.client import Client

    client = Client(home)
    cards = [client.keyring.named(site) for site in sites] or client.keyring.pins()
    checks = [check_expiry(client.keyring.card), *(diagnose(client.keyring, card, client.proxy) for card in cards)]
    checks.append(check_disk(client.keyring.home))
    console.report_checks(checks, as_json)


@click.command()
@console.finish_option
@home
@console.json_option
def renew(finish: bool, home: Path, as_json: bool) -> None:
    """Renew your certificate: renew, hand out the card, then renew --finish."""
    from comine.transport.keyring import Keyring

    console.renew_card(Keyring(home, "analyst"), finish, as_json)


COMMANDS = [init, trust, untrust, check, renew, datasets, run, fetch, report, status, cancel]
