"""The privacy ledger. A release is charged once, before its first noisy byte, and never refunded.

A budget belongs to a population, so a new file or a new version does not reset it. Amounts are exact fractions.
An ε for one record and an ε for one person are different promises that do not add up. So the first release sets
the unit of a population's budget, and a release in the other unit is refused.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from comine.errors import InputError, StudyError
from comine.study.definition import Study
from comine.v1.study_pb2 import Failure
from party.store import audit
from party.store.config import WHOLE_SITE, Budget
from party.store.site import Site

_CHARGES = "SELECT unit, epsilon, delta FROM ledger WHERE population = ?"
_EXACT_STUDIES = """
SELECT dataset, count(*) FROM studies
WHERE started AND (analyst, id) NOT IN (SELECT analyst, id FROM ledger) GROUP BY dataset
"""


class Spent(NamedTuple):
    epsilon: Fraction = Fraction(0)
    delta: Fraction = Fraction(0)
    releases: int = 0

    def plus(self, epsilon: Fraction, delta: Fraction) -> "Spent":
        return Spent(self.epsilon + epsilon, self.delta + delta, self.releases + 1)


# What a population has spent, by unit. Only a ledger from before units were kept can have two.
Account = dict[str, Spent]


def _account_of(charges: Iterable[sqlite3.Row]) -> Account:
    account: Account = {}
    for unit, epsilon, delta in charges:
        account[unit] = account.get(unit, Spent()).plus(Fraction(epsilon), Fraction(delta))
    return account


def account(site: Site, population: str) -> Account:
    return _account_of(site.database.query(_CHARGES, population))


def is_kept_in(account: Account, unit: str) -> bool:
    return account.keys() <= {unit}


def left(account: Account, unit: str, budget: Budget) -> tuple[Fraction, Fraction]:
    """The ε and the δ that releases in this unit may still spend."""
    if not is_kept_in(account, unit):
        return Fraction(0), Fraction(0)
    spent = account.get(unit, Spent())
    return max(budget.epsilon - spent.epsilon, Fraction(0)), max(budget.delta - spent.delta, Fraction(0))


def check(account: Account, study: Study, budget: Budget) -> None:
    unit = study.schema.unit
    if not is_kept_in(account, unit):
        raise StudyError(Failure.FAILURE_BUDGET_UNIT)
    after = account.get(unit, Spent()).plus(study.options.epsilon or Fraction(0), study.options.delta or Fraction(0))
    if after.epsilon > budget.epsilon or after.delta > budget.delta:
        raise StudyError(Failure.FAILURE_BUDGET)


def charge(transaction: sqlite3.Connection, study: Study, dataset: str, population: str, budget: Budget) -> None:
    """Raises StudyError, and so undoes the transaction, if the release does not fit."""
    check(_account_of(transaction.execute(_CHARGES, (population,))), study, budget)
    facts = {
        "population": population,
        "epsilon": str(study.options.epsilon),
        "delta": str(study.options.delta),
        "unit": study.schema.unit,
    }
    transaction.execute(
        "INSERT INTO ledger (analyst, id, dataset, population, epsilon, delta, unit)"
        " VALUES (:analyst, :id, :dataset, :population, :epsilon, :delta, :unit)",
        {"analyst": study.analyst, "id": study.id, "dataset": dataset, **facts},
    )
    audit.record(transaction, "budget charged", study=study.id, **facts)


def check_against(site: Site, entries: list[dict[str, Any]]) -> None:
    """Raises InputError unless the ledger holds every charge that is among these entries of the audit log."""
    columns = ("study", "population", "epsilon", "delta")
    logged = Counter(tuple(entry[name] for name in columns) for entry in entries if entry["event"] == "budget charged")
    held = Counter(map(tuple, site.database.query("SELECT id, population, epsilon, delta FROM ledger")))
    if lost := logged - held:
        study, *_ = min(lost)
        raise InputError(f"the ledger has lost or changed the charge for study {study}; restore site.db from a backup")


def statement(site: Site) -> list[dict[str, Any]]:
    """Each population's account. Exact studies stand beside it, since whoever saw them is not covered."""
    config = site.config
    charged = [population for (population,) in site.database.query("SELECT DISTINCT population FROM ledger")]
    exact = site.database.query(_EXACT_STUDIES)
    rows = []
    for population in sorted({WHOLE_SITE, *config.budgets, *charged}):
        budget = config.budget(population)
        exact_studies = sum(count for dataset, count in exact if config.policy(dataset).population == population)
        by_unit = account(site, population)
        for unit in by_unit or [None]:
            spent = by_unit[unit] if unit else Spent()
            rows.append(
                {
                    "population": population,
                    "unit": unit,
                    "epsilon_spent": float(spent.epsilon),
                    "epsilon_cap": float(budget.epsilon),
                    "delta_spent": float(spent.delta),
                    "delta_cap": float(budget.delta),
                    "releases": spent.releases,
                    "exact_studies": exact_studies,
                }
            )
    return rows
