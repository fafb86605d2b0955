"""The privacy ledger. A release is charged once, before its first noisy byte, and never refunded.

A budget belongs to a population, so a new file or a new version does not reset it. Amounts are exact fractions.
"""

import sqlite3
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from comine.errors import StudyError
from comine.study.definition import Study
from comine.v1.study_pb2 import Failure
from party.store import audit
from party.store.config import WHOLE_SITE, Budget
from party.store.site import Site

_CHARGES = "SELECT epsilon, delta FROM ledger WHERE population = ?"


class Spent(NamedTuple):
    epsilon: Fraction
    delta: Fraction


def _summed(charges: Iterable[sqlite3.Row]) -> Spent:
    amounts = [(Fraction(epsilon), Fraction(delta)) for epsilon, delta in charges]
    return Spent(*(sum((amount[part] for amount in amounts), Fraction(0)) for part in (0, 1)))


def spent(site: Site, population: str) -> Spent:
    return _summed(site.database.query(_CHARGES, population))


def check(already: Spent, study: Study, budget: Budget) -> None:
    epsilon, delta = study.options.epsilon or 0, study.options.delta or 0
    if already.epsilon + epsilon > budget.epsilon or already.delta + delta > budget.delta:
        raise StudyError(Failure.FAILURE_BUDGET)


def charge(transaction: sqlite3.Connection, study: Study, dataset: str, population: str, budget: Budget) -> None:
    """Raises StudyError, and so undoes the transaction, if the release does not fit."""
    check(_summed(transaction.execute(_CHARGES, (population,))), study, budget)
    epsilon, delta = str(study.options.epsilon), str(study.options.delta)
    values = (study.analyst, study.id, population, dataset, epsilon, delta)
    transaction.execute("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?)", values)
    audit.record(transaction, "budget charged", study=study.id, population=population, epsilon=epsilon, delta=delta)


def statement(site: Site) -> list[dict[str, Any]]:
    """Each population's account. Exact studies stand beside it, since whoever saw them is not covered."""
    config, rows = site.config, []
    charged = [row[0] for row in site.database.query("SELECT DISTINCT population FROM ledger")]
    exact = site.database.query(
        "SELECT dataset, count(*) FROM studies LEFT JOIN (SELECT analyst, id, epsilon FROM ledger) USING (analyst, id)"
        " WHERE started AND epsilon IS NULL GROUP BY dataset"
    )
    for population in sorted({WHOLE_SITE, *config.budgets, *charged}):
        charges, budget = site.database.query(_CHARGES, population), config.budget(population)
        total = _summed(charges)
        rows.append(
            {
                "population": population,
                "epsilon_spent": float(total.epsilon),
                "epsilon_cap": float(budget.epsilon),
                "delta_spent": float(total.delta),
                "delta_cap": float(budget.delta),
                "releases": len(charges),
                "exact_studies": sum(count for name, count in exact if config.policy(name).population == population),
            }
        )
    return rows
