"""The commands that need nothing but this machine."""

import time
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import click

from comine import console
from comine.base.progress import Progress
from comine.errors import InputError, RefusedError, printable
from comine.limits import MAX_SITES
from comine.readers.options import ReadOptions
from comine.study.definition import check_sites
from comine.study.modes import mode_of
from comine.study.options import Options
from comine.study.planning import plan_of
from coordinator.progress import showing_progress


@click.command()
@click.argument("file", type=console.PATH)
@console.one_site_options
@console.input_options
@console.output_options
@console.occurrences_option
@console.cluster_option
def mine(file: Path, cluster: str | None, **arguments: Any) -> None:
    """Mine one data set: a file, a glob or a folder."""
    question = Options.of_one_site(**console.question_of(arguments))
    reading = ReadOptions(**console.given(arguments, ReadOptions))
    noisy = mode_of(question).noisy
    if noisy and arguments["occurrences"]:
        raise InputError("--occurrences names records, so a release cannot have it")
    if cluster and arguments["occurrences"]:
        raise InputError("--occurrences is not available with --cluster")
    console.check_filters(arguments, question)
    console.check_out(arguments, [file])
    from comine import api
    from comine.base.kernel import interruptible

    with showing_progress(f"reading {file.name}") as report:
        records, notes = api.load(file, reading, cluster)
        for line in notes.lines():
            console.say(printable(line), aside=True)
        report(Progress(f"mining {len(records):,} records"))
        started = time.perf_counter()
        result = interruptible(lambda: api.answer(records, question, started, report))
    if not noisy:  # what is published says nothing exact about the file
        result.about["file"] = file.name
        result.about["skipped_records"] = notes.skipped
    console.deliver(result, arguments)


@click.command()
@click.argument("files", nargs=-1, required=True, type=console.PATH)
@console.study_options
@console.input_options
@console.output_options
@click.option("--recipe-b", type=console.PATH, help="The recipe for the second file, if it differs from --recipe.")
@click.option("--floor", type=console.FLOOR, default=1, metavar="N", help="Each site's floor; 1 is exact [1].")
def simulate(files: tuple[Path, ...], recipe_b: Path | None, floor: int, **arguments: Any) -> None:
    """Run a study of 2 to 20 files, between as many real daemons on loopback that approve everything."""
    options = console.question_of(arguments)
    question = Options.of_study(**options)
    check_sites(question, len(files))
    readings = [ReadOptions(**console.given(arguments, ReadOptions))] * len(files)
    readings[1] = replace(readings[1], recipe=recipe_b or readings[1].recipe)
    console.check_filters(arguments, question)
    console.check_out(arguments, files)
    from coordinator.sandbox.sites import Data, local_sites

    data = {
        f"site-{letter}": {"data": Data(file, reading, floor)}
        for letter, file, reading in zip(ascii_lowercase, files, readings, strict=False)
    }
    with showing_progress(f"starting {len(files)} sites") as report, local_sites(data) as sandbox:
        if mode_of(question).noisy:
            sandbox.check_releasable("data")
        result = sandbox.client.run(sandbox.sites("data"), report=report, **options)
        if not mode_of(question).noisy:
            result.about["skipped_records"] = sandbox.notes.skipped
        own_results = sandbox.own_results(result) if result.stays_at_sites else {}
    if not own_results:
        return console.deliver(result, arguments)
    for site, own in own_results.items():
        console.deliver(own, arguments | {"out": arguments["out"] and arguments["out"] / site})


@click.command()
@click.option(
    "--out", type=console.FOLDER, default="comine-demo", help="The folder for data and results [comine-demo]."
)
def demo(out: Path) -> None:
    """Show two real sites at work on loopback, with generated data."""
    console.check_out({"out": out})
    from coordinator.sandbox.demo import generate, perform
    from coordinator.sandbox.sites import local_sites

    console.say("Starting two sites on this machine.", aside=True)
    with local_sites(generate(out / "data")) as sandbox:
        perform(sandbox.client, out, sandbox.own_results)


@click.command()
@console.study_options
@click.option(
    "--sites", type=click.IntRange(1, MAX_SITES), default=2, metavar="N", help="How many sites; 1 for `mine` [2]."
)
@console.json_option
def plan(sites: int, as_json: bool, **arguments: Any) -> None:
    """Say what a release would give, before any budget is spent. It reads no data. Exits 3 if it is hopeless."""
    options = console.question_of(arguments)
    if "epsilon" not in options:
        raise InputError("a plan is for a release, so give --epsilon")
    asks_for_threshold = not options.keys() & {"min_support", "min_count", "top_k", "patterns"}
    if asks_for_threshold:
        options["min_count"] = 1
    expected = plan_of(Options.of_study(**options), sites)
    if asks_for_threshold:
        expected = expected._replace(threshold=None)
    console.answer(as_json, expected.plain(), expected.lines())
    if expected.is_hopeless:
        raise click.exceptions.Exit(RefusedError.exit_status)


COMMANDS = [demo, mine, simulate, plan]
