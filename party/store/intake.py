"""`add`: from a file to a data set with its policy, and what its operator must know at once."""

from pathlib import Path
from typing import NamedTuple

from comine.api import load
from comine.errors import InputError
from comine.mining.interfaces import Records
from comine.readers.options import ReadOptions
from comine.readers.source import Notes
from comine.study.options import Options
from comine.study.wording import unstated_advice
from party.store import datasets, ledger, snapshots
from party.store.config import WHOLE_SITE, editing, section
from party.store.datasets import Dataset
from party.store.site import Site


class Added(NamedTuple):
    dataset: Dataset
    notes: Notes
    warnings: list[str]  # about the studies that it cannot answer


def add(
    site: Site,
    name: str,
    file: Path,
    reading: ReadOptions,
    *,
    cluster: str | None = None,
    floor: int | None = None,
    population: str | None = None,
) -> Added:
    """A new version keeps the floor and the population of the last, unless others are given."""
    floor = floor or site.config.policy(name).min_count
    chosen = population
    population = _population(site, name, chosen)
    records, notes = load(file, reading, cluster)
    notes.check_shareable()
    snapshots.check(name, records)
    # The policy comes first, so that the data is never on offer under another floor or budget.
    with editing(site.config_path) as document:
        policy = section(document, "datasets", name)
        policy["min_count"] = floor
        if chosen:
            policy["population"] = population
    dataset = snapshots.add(site, name, records, notes, floor=floor, population=population)
    return Added(dataset, notes, _warnings(site, records, floor, population))


def _population(site: Site, name: str, chosen: str | None) -> str:
    """Where there is a choice, a new name must not fall into a budget by default: that could be an unspent one."""
    config = site.config
    policy = config.policy(name)
    populations = sorted({WHOLE_SITE, *config.budgets})
    settled = name in datasets.current(site) or "population" in policy.model_fields_set
    if chosen is None and (settled or populations == [WHOLE_SITE]):
        return policy.population
    if chosen is None:
        raise InputError(
            f"say whose privacy budget {name} spends, with --population and one of: {', '.join(populations)}"
        )
    if chosen not in populations:
        raise InputError(
            f"there is no population {chosen!r} (there are: {', '.join(populations)}); "
            f"`budget --population {chosen} --epsilon E` makes it"
        )
    return chosen


def _warnings(site: Site, records: Records, floor: int, population: str) -> list[str]:
    unit = records.schema.unit
    warnings = []
    if records.unstated:
        warnings.append(f"Releases will be refused: {unstated_advice(records.unstated)}.")
    if not ledger.is_kept_in(ledger.account(site, population), unit):
        warnings.append(
            f"Releases will be refused: they would protect one {unit}, and the budget of {population} is kept in "
            "another unit. Read all the data sets of a population with --person-column, or all without."
        )
    if _persons(records) < floor:
        warnings.append(f"Exact studies will be refused: it has fewer {unit}s than its floor of {floor:,}.")
    return warnings


def _persons(records: Records) -> int:
    if not records.schema.people:
        return len(records)
    return sum(records.prepared(Options(min_count=1)).persons_by_records().values())
