"""Looking at what a site has read. Nothing here leaves the site, unless the operator passes it on."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from comine import console
from comine.errors import InputError, printable
from comine.readers.options import ReadOptions
from comine.study.definition import NAME
from comine.study.options import Options
from party.commands import home

if TYPE_CHECKING:
    from comine.mining.interfaces import Records
    from comine.readers.source import Notes


@click.command()
@click.argument("target", metavar="[DATASET|FILE]", required=False)
@click.option("--catalog", type=console.PATH, multiple=True, help="Also show what this catalog leaves out.")
@click.option(
    "--labels", type=console.PATH, metavar="FILE", help="Only write the labels that reach the floor, as a catalog."
)
@click.option("--top", type=click.IntRange(1), default=20, metavar="N", help="How many labels to show [20].")
@console.input_options
@home
@console.json_option
def inspect(target: str | None, labels: Path | None, top: int, home: Path, as_json: bool, **arguments: Any) -> None:
    """Show how a data set or a file reads, or list the data sets."""
    from comine.api import load
    from party.store import datasets, snapshots
    from party.store.site import Site

    if labels:
        return _write_labels(target, labels, home, as_json)
    if target is None:
        stored = datasets.current(Site(home)).values()
        rows = [
            {"name": each.name, "version": each.version, "records": each.records, "as": str(each.schema)}
            for each in stored
        ]
        return console.answer_rows(as_json, rows, "No data sets.")
    if not NAME.fullmatch(target) or (Path(target).suffix and Path(target).is_file()):
        records, notes = load(Path(target), ReadOptions(**console.given(arguments, ReadOptions)))
    else:
        records, notes = snapshots.load(datasets.named(Site(home), target))
    found = _survey(records, notes, console.question_of(arguments).get("catalog"), top)
    lines = [f"{len(records):,} records, as {records.schema}.", *notes.lines()]
    for title, (total, commonest) in found.items():
        lines += [
            f"\n{title.capitalize()}: {total:,}",
            *(f"{count:>10,}  {printable(label)}" for label, count in commonest.items()),
        ]
    lists = {
        title.replace(" ", "_"): {"total": total, "commonest": commonest} for title, (total, commonest) in found.items()
    }
    console.answer(
        as_json, {"records": len(records), **records.schema._asdict(), "notes": notes.lines(), **lists}, lines
    )


def _write_labels(name: str | None, path: Path, home: Path, as_json: bool) -> None:
    from comine.base.files import write_whole
    from party.labels import reaching_floor
    from party.store import datasets, snapshots
    from party.store.site import Site

    if name is None:
        raise InputError("--labels needs the name of a data set, whose floor it applies")
    site = Site(home)
    records, _ = snapshots.load(datasets.named(site, name))
    floor = site.config.policy(name).min_count
    labels = reaching_floor(records, floor)
    write_whole(path, "".join(f"{line}\n" for line in labels.lines).encode(), private=True)
    site.note("labels written", dataset=name, floor=floor)
    lines = [
        f"Wrote the {len(labels.lines):,} labels that reach the floor of {floor:,} to {path}. Read the file, and "
        "delete any line that must not leave your site. The analyst, and every site of a study, will see the rest."
    ]
    if labels.unprintable:
        lines.append(f"{labels.unprintable:,} more hold line breaks or other control characters, and were left out.")
    facts = {"file": str(path), "labels": len(labels.lines), "floor": floor, "left_out": labels.unprintable}
    console.answer(as_json, facts, lines)


def _survey(records: "Records", notes: "Notes", catalog: Any, top: int) -> dict[str, tuple[int, dict[str, int]]]:
    def vocabulary(listed: Any) -> dict[str, int]:
        return records.prepared(Options(min_count=1, catalog=listed).suited_to(records.schema)).vocabulary()

    lists = {"labels": vocabulary(None)}
    if notes.left_out:
        lists["left out by the recipe"] = notes.left_out
    if catalog:
        kept = vocabulary(catalog)
        lists["left out by the catalog"] = {
            label: count for label, count in lists["labels"].items() if label not in kept
        }
    return {title: (len(counts), dict(Counter(counts).most_common(top))) for title, counts in lists.items()}


COMMANDS = [inspect]
