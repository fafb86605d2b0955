"""A study in plain words: what it asks, and what each role learns. docs/security.md is the full account."""

from collections.abc import Sequence
from fractions import Fraction

from comine.study.options import Options
from comine.study.schema import Kind


def _percent(share: Fraction) -> str:
    return f"{float(share) * 100:.7g}%"


def question(options: Options, kind: Kind, *, alone: bool = False) -> str:
    keep = "" if options.keep == "all" else f"{options.keep} "
    noun, unit = ("itemsets", "items") if kind == "itemsets" else ("subgraphs", "edges")
    subject = f"{keep}{'directed ' * options.directed}{noun}"
    if options.max_size:
        subject += f" of at most {options.max_size} {unit}"
    records = "the records" if alone else "the two sites' records together"
    if options.top_k:
        text = f"Which {subject} are among the {options.top_k:,} commonest in {records}"
    else:
        share = _percent(options.min_support) if options.min_support else f"{options.min_count:,}"
        own = "of each site's own " * (options.mode == "verify")
        text = f"Which {own}{subject} occur in at least {share} of {records}"
    if options.min_confidence is not None:
        text += f", and which rules hold with a confidence of at least {_percent(options.min_confidence)}"
    return f"{text}?"


def promise(options: Options) -> str:
    """The guarantee of a release."""
    unit = f"one person (of whom {options.max_per_person} records count)" if options.max_per_person else "one record"
    return f"ε = {float(options.epsilon or 0):g} and δ = {float(options.delta or 0):g}, for {unit}"


def who_learns(options: Options, *, alone: bool = False) -> dict[str, list[str]]:
    if options.mode == "mine":
        return {"Whoever holds these files": ["The patterns and their exact counts. Nothing left this machine."]}
    if options.mode == "release":
        public = {"Everyone": [f"Patterns with noisy counts, differentially private at {promise(options)}."]}
        peers = [
            "The other site's noisy counts, which are covered by the same promise.",
            "So roughly the other site's size and totals, and also how long its steps take, which is not covered.",
        ]
        return public if alone else public | {"Each site": peers}
    found = "patterns and rules" if options.min_confidence is not None else "patterns"
    timing = "Whether the threshold reaches both sites' floors, and how long the other site's steps take."
    if options.mode == "verify":
        return {
            "Each site": [
                f"For each of its own {found}, whether it holds in the union, fails, or is undecided.",
                "From an undecided one, that the other site did not list a pattern that it needs.",
                "How many patterns the two padded lists share, and whether the other site's own did not fit its list.",
                timing,
            ],
            "The analyst": ["Only that the study finished, or the kind of its failure, and how long it took."],
        }
    sites = [
        f"Which {found} hold in the union, but none of the other site's records, counts or size.",
        "So also, that a pattern which holds overall but not in its own records holds at the other site.",
        timing,
    ]
    analyst = [f"Which {found} hold in the union.", "The study's progress, its traffic and the kind of any failure."]
    if options.catalog is None:
        sites.append("How many labels the sites share, and the other's number of labels rounded up to a power of four.")
        analyst.append("From the traffic, both sites' rounded numbers of labels and how many they share.")
    if options.reveal == "counts":
        analyst.append(
            f"The pooled number of records and the pooled counts of those {found}. "
            "An analyst who also knows one site's counts can subtract them to get the other's."
        )
    return {"Each site": sites, "The analyst": analyst}


def unstated_advice(unstated: Sequence[str]) -> str:
    """Why a data set whose records settled these input options cannot be released."""
    options = " ".join(unstated)
    return (
        f"a release needs the data read with {options}. Without that, the records settle how they are read, "
        "so one record could change all the others"
    )
