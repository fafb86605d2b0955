"""The commands that need nothing but this machine."""

from pathlib import Path
from typing import Any

import click

from comine import console
from comine.errors import InputError, printable
from comine.readers.options import ReadOptions
from comine.study.options import Options
from coordinator.progress import showing_progress


@click.command()
@click.argument("file", type=console.PATH)
@console.study_options
@console.release_options
@console.input_options
@console.output_options
@click.option("--occurrences", is_flag=True, help="Also list the ids of the records that contain each pattern.")
@console.cluster_option
def mine(file: Path, cluster: str | None, **arguments: Any) -> None:
    """Mine one data set: a file, a glob or a folder."""
    question = console.question_of(arguments)
    if Options.of_one_site(**question).mode == "release" and arguments["occurrences"]:
        raise InputError("--occurrences names records, so a release cannot have it")
    if cluster and arguments["occurrences"]:
        raise InputError("--occurrences is not available with --cluster")
    console.check_out(arguments, [file])
    from comine import api
    from comine.api import load
    from comine.base.kernel import interruptible

    with showing_progress(f"reading {file.name}") as progress:
        records, notes = load(file, ReadOptions(**console.given(arguments, ReadOptions)), cluster)
        for line in notes.lines():
            console.say(printable(line), aside=True)
        progress(f"mining {len(records):,} records")
        result = interruptible(lambda: api.mine(records, **question))
    if result.options.mode != "release":  # what is published says nothing exact about the file
        result.about.update(file=file.name, skipped_records=notes.skipped)
    console.deliver(result, arguments)


@click.command()
@click.argument("file_a", type=console.PATH)
@click.argument("file_b", type=console.PATH)
@console.study_options
@console.release_options
@console.two_site_options
@console.input_options
@console.output_options
@click.option("--recipe-b", type=console.PATH, help="The recipe for FILE_B, if it differs from --recipe.")
def simulate(file_a: Path, file_b: Path, recipe_b: Path | None, **arguments: Any) -> None:
    """Run a study of two files, between two real daemons on loopback that approve everything."""
    question, reading = console.question_of(arguments), console.given(arguments, ReadOptions)
    Options.of_two_sites(**question)
    ReadOptions(**reading)
    console.check_out(arguments, [file_a, file_b])
    from coordinator.sandbox.sites import two_sites

    inputs = {"site-a": (file_a, reading), "site-b": (file_b, reading | ({"recipe": recipe_b} if recipe_b else {}))}
    datasets = {
        site: {"data": ["--floor=1", *console.as_flags(how), "--", str(file)]} for site, (file, how) in inputs.items()
    }
    with showing_progress("starting two sites") as progress, two_sites(datasets) as sandbox:
        result = sandbox.client.run(sandbox.sites("data"), progress=progress, **question)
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
    from coordinator.sandbox.sites import two_sites

    console.say("Starting two sites on this machine.", aside=True)
    with two_sites(generate(out / "data")) as sandbox:
        perform(sandbox.client, out, sandbox.own_results)


COMMANDS = [demo, mine, simulate]
