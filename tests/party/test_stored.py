"""A site folder of each released format must open whole. The samples hold synthetic records and no private key."""

import shutil
import sqlite3
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import oracles
import pytest
from deployment import baskets_of

import comine
from comine.results.codec import decode_findings
from comine.results.result import Result
from party.store import audit, datasets, ledger, results, snapshots, studies
from party.store.site import Site


@pytest.mark.parametrize("sample", sorted((Path(__file__).parents[1] / "stored").iterdir()), ids=lambda path: path.name)
def test_a_stored_site_opens(tmp_path, sample):
    home = shutil.copytree(sample, tmp_path / "site")
    with closing(sqlite3.connect(home / "site.db")) as database:
        database.executescript((home / "site.sql").read_text())
    site = Site(home)
    assert [card.name for card in site.keyring.pins()] == ["analyst", "south"]
    assert site.config.policy("data").allow[0].peer == "south"
    assert audit.verified_entries(site.database)[-1]["event"] == "result fetched"
    assert ledger.account(site, "site") == {"record": (50, Fraction("1e-6"), 1)}

    baskets, graphs = (snapshots.load(datasets.named(site, name))[0] for name in ("data", "graphs"))
    assert oracles.answer_of(comine.mine(baskets, min_count=1)) == oracles.answer(baskets_of("north"), min_count=1)
    assert comine.mine(graphs, min_count=1).occurrences(0) == ["a"]

    own = oracles.itemset_counts(baskets_of("north"))
    discovered, verified, released = (
        Result(studies.body(site, entry.key).options, decode_findings(results.for_site(site, entry.key)))
        for entry in studies.entries(site)
    )
    assert all(each.count == own[each.items] for each in [*discovered.patterns, *verified.patterns])
    assert (bool(discovered.rules), verified.patterns[0].verdict, released.patterns[0].count_high > 500) == (
        True,
        "holds",
        True,
    )
