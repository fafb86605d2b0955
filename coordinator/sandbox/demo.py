"""The demo: generated data at two sites, and the studies that are run on it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from comine import console
from comine.readers.options import ReadOptions
from comine.results.result import Result
from comine.writers.folder import write_folder
from comine.writers.phrases import phrase
from coordinator.client import Client
from coordinator.progress import showing_progress
from coordinator.sandbox import synthetic
from coordinator.sandbox.sites import Data

SITES = ("north", "south")
MEMBERS = ("east", "west")  # which join those in the network of docker-compose.yml


class _Act(NamedTuple):
    folder: str
    title: str
    dataset: str
    options: dict[str, Any]


_ACTS = [
    _Act(
        "discover",
        "Two police departments find their joint association rules",
        "incidents",
        {"min_support": "2%", "min_confidence": "0.7", "keep": "maximal", "reveal": "counts"},
    ),
    _Act(
        "verify",
        "Each department checks its own rules, and keeps them to itself",
        "incidents",
        {"mode": "verify", "min_support": "2%", "min_confidence": "0.7", "max_size": 2, "list_size": 1024},
    ),
    _Act(
        "pooling",
        "Two hospitals pool their patients, and a rule appears that is true of neither",
        "patients",
        {"min_support": "5%", "min_confidence": "0.5", "reveal": "counts"},
    ),
    _Act(
        "beyond-chance",
        "With --min-lift, chance is judged within each hospital, and that rule is rejected",
        "patients",
        {"min_support": "5%", "min_confidence": "0.5", "min_lift": 2, "reveal": "bands"},
    ),
    _Act(
        "pathways",
        "The hospitals find their joint care pathways",
        "pathways",
        {"min_support": "5%", "directed": True, "keep": "maximal", "reveal": "counts"},
    ),
    _Act(
        "release",
        "The hospitals publish their pathways, with differential privacy",
        "pathways",
        {"min_support": "20%", "directed": True, "keep": "maximal", "epsilon": "1"},
    ),
]


def generate(folder: Path) -> dict[str, dict[str, Data]]:
    """Write each site's files. Returns the arguments that add them."""
    folder.mkdir(parents=True, exist_ok=True)
    datasets = {}
    for site in SITES:
        pathways = folder / f"synthetic-pathways-{site}.gspan"
        synthetic.write_pathways(pathways, north=site == "north")
        patients = folder / f"synthetic-patients-{site}.dat"
        synthetic.write_patients(patients, north=site == "north")
        datasets[site] = {
            "incidents": incidents_of(site, folder),
            "patients": Data(patients),
            "pathways": Data(pathways),
        }
    return datasets


def incidents_of(site: str, folder: Path) -> Data:
    path = folder / f"synthetic-incidents-{site}.csv"
    synthetic.write_incidents(path, site)
    return Data(path, ReadOptions(columns=synthetic.INCIDENT_COLUMNS))


def perform(client: Client, out: Path, own_results: Callable[[Result], dict[str, Result]] | None = None) -> None:
    """`own_results` plays the operators, where this process can reach their folders."""
    for number, act in enumerate(_ACTS, 1):
        console.say(f"\n== {number}. {act.title} ==")
        result = _run(client, SITES, act, out)
        for site, own in (own_results(result) if own_results and result.stays_at_sites else {}).items():
            write_folder(own, out / act.folder / site, "csv")
            console.say(f"\nOnly {site} sees this: {_a_local_rule(own)} ({out / act.folder / site})")
    console.say(f"\nOpen {out / _ACTS[0].folder / 'report.html'} in a browser.")


def perform_as_network(client: Client, out: Path) -> None:
    """The first study again, between four departments."""
    options = _ACTS[0].options | {"catalog": synthetic.incident_labels()}
    act = _Act("network", "Four police departments find their joint association rules", "incidents", options)
    console.say(f"\n== {act.title} ==")
    _run(client, SITES + MEMBERS, act, out)


def _run(client: Client, sites: Sequence[str], act: _Act, out: Path) -> Result:
    with showing_progress() as report:
        result = client.run([f"{site}:{act.dataset}" for site in sites], report=report, **act.options)
    result.about["synthetic"] = True
    console.deliver(result, {"out": out / act.folder, "data_format": "csv", "as_json": False})
    return result


def _a_local_rule(own: Result) -> str:
    rule = next(rule for rule in own.rules if rule.verdict == "fails")
    return f"{phrase(rule, directed=False)} has confidence {rule.confidence:.0%} here, and fails overall."
