"""The kinds of pattern. All that differs between them is named in their entries here."""

import pkgutil
from typing import Any, Literal, NamedTuple

Kind = Literal["itemsets", "graphs"]


class Named(NamedTuple):
    """Something from a higher layer, as `module:name`. It is imported on first use, which keeps the daemon light."""

    path: str

    def load(self) -> Any:
        return pkgutil.resolve_name(self.path)


class KindEntry(NamedTuple):
    patterns: str  # what its patterns are called
    unit: str  # what --max-size counts
    has_rules: bool
    has_edges: bool
    has_parities: bool  # whether a release can work out a count from figures about the pattern's subsets
    max_patterns: int  # the defaults of the options of these names
    list_size: int
    crowded: int  # a release aims to find a frequent label even if its records have this many labels each
    records: Named  # the class of its data sets, a `mining.interfaces.StoredRecords`
    search: Named  # finds the frequent patterns by asking a judge: a `mining.interfaces.Search`
    form: Named  # how a result holds, checks and spells its patterns: a `results.forms.Form`
    maximal: Named  # finds the maximal patterns of a result, for the report


KINDS: dict[Kind, KindEntry] = {
    "itemsets": KindEntry(
        patterns="combinations of items",
        unit="items",
        has_rules=True,
        has_edges=False,
        has_parities=True,
        max_patterns=10_000_000,
        list_size=16_384,
        crowded=128,
        records=Named("comine.mining.itemsets.transactions:Transactions"),
        search=Named("comine.mining.itemsets.search:search"),
        form=Named("comine.results.forms.itemsets:ItemsetForm"),
        maximal=Named("comine.writers.maximal:among_itemsets"),
    ),
    "graphs": KindEntry(
        patterns="subgraphs",
        unit="edges",
        has_rules=False,
        has_edges=True,
        has_parities=False,
        max_patterns=2_000_000,
        list_size=4096,
        crowded=16,
        records=Named("comine.mining.graphs.collection:Graphs"),
        search=Named("comine.mining.levels:search"),
        form=Named("comine.results.forms.graphs:GraphForm"),
        maximal=Named("comine.writers.maximal:among_graphs"),
    ),
}
