"""What each role spends on one study, as the same records are spread over more and more sites."""

import time
from statistics import mean
from typing import Any

import psutil

from benchmarks.harness import HOUSTON, Bench, publish, study
from comine.v1.site_pb2 import Stats
from coordinator.sandbox.sites import Sandbox
from party.labels import reaching_floor
from party.store import datasets, snapshots, studies
from party.store.site import Site

_STUDIES = 5
_SETTLING_SECONDS = 0.5  # the daemons trade agendas for a moment after a study


def _catalog(sites: Sandbox) -> list[str]:
    records = (snapshots.load(datasets.named(Site(plan.home), "data"))[0] for plan in sites.plans)
    return [line for each in records for line in reaching_floor(each, floor=1).lines]


def _processor_seconds(sites: Sandbox) -> list[float]:
    """So far, of each site's daemon and workers, and last of the analyst."""
    time.sleep(_SETTLING_SECONDS)
    daemons = [psutil.Process(daemon.pid) for daemon in sites.daemons]
    at_sites = [sum(sum(each.cpu_times()[:2]) for each in (daemon, *daemon.children())) for daemon in daemons]
    return [*at_sites, time.process_time()]


def _measured(bench: Bench, count: int) -> tuple[list[Any], set[Any]]:
    with bench.split("itemsets/houston_crime.csv", count, HOUSTON) as sites:
        question = {"min_support": "0.001", "min_confidence": "0.3", "catalog": _catalog(sites)}
        study(sites, **question)
        before = _processor_seconds(sites)
        seconds, result = study(sites, _STUDIES, **question)
        spent = [(now - then) / _STUDIES for now, then in zip(_processor_seconds(sites), before, strict=True)]
        entries = [studies.find(Site(plan.home), result.about["id"]) for plan in sites.plans]
    megabytes = [Stats.FromString(entry.stats).bytes / 1e6 for entry in entries]
    a, b, *members, analyst = spent
    of_members = [mean(members), mean(megabytes[2:])] if members else ["", ""]
    row = [count, seconds, max(a, b), max(megabytes[:2]), *of_members, analyst]
    return row, {*result.patterns, *result.rules}


def network(bench: Bench) -> None:
    rows, answers = zip(*(_measured(bench, count) for count in (2, 5, 10, 20)), strict=True)
    if any(answer != answers[0] for answer in answers):
        raise RuntimeError("the answers differ")
    header = ["Sites", "s", "Computing site, CPU s", "Its MB", "Member, CPU s", "Its MB", "Analyst, CPU s"]
    publish(
        "network", [*header, "Computing site's CPU, times that of two"], [[*row, row[2] / rows[0][2]] for row in rows]
    )
