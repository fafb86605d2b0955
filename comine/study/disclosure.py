"""What each role learns from each mode of study, in plain words. docs/security.md is the full account."""

from comine.study.extras import disclosed_by
from comine.study.options import Options
from comine.study.schema import Floors

Learned = dict[str, list[str]]

EACH_SITE = "Each site"
BESIDES = "Besides"  # no role: its lines name theirs


def promise(options: Options) -> str:
    """The guarantee of a release."""
    unit = f"one person (of whom {options.max_per_person} records count)" if options.max_per_person else "one record"
    return f"ε = {float(options.epsilon or 0):g} and δ = {float(options.delta or 0):g}, for {unit}"


def of_mine(options: Options, floors: Floors) -> Learned:
    return {"Whoever holds these files": ["The patterns and their exact counts. Nothing left this machine."]}


def of_release(options: Options, floors: Floors) -> Learned:
    everyone = [f"Patterns with noisy counts, differentially private at {promise(options)}."]
    sites = [
        "The other site's noisy counts, which are covered by the same promise.",
        "So roughly the other site's size and totals, and also how long its steps take, which is not covered.",
    ]
    return {"Everyone": everyone, EACH_SITE: sites}


def of_verify(options: Options, floors: Floors) -> Learned:
    sites = [
        f"For each of its own {_found(options)}, whether it holds in the union, fails, or is undecided.",
        "From an undecided one, that the other site did not list a pattern that it needs, or that a rule has few "
        "exceptions there.",
        "How many patterns the two padded lists share, and whether the other site's own did not fit its list.",
        *_of_exact_studies(floors),
    ]
    analyst = ["Only the study's progress, that it finished or the kind of its failure, and how long it took."]
    return {EACH_SITE: sites, "The analyst": analyst}


def of_discover(options: Options, floors: Floors) -> Learned:
    found = _found(options)
    answer = f"Which {found} hold {'at both sites' if options.holds == 'everywhere' else 'in the union'}."
    sites = [
        answer,
        "So also, that a pattern which is reported but rare in its own records is common at the other site.",
        *_of_exact_studies(floors),
    ]
    analyst = [answer, "The study's progress, its traffic and the kind of any failure."]
    if options.catalog is None and options.patterns is None:
        sites.append(
            "Of the labels that reach a site's floor, how many both sites have, and the other's number of them "
            "rounded up to a power of four."
        )
        analyst.append("From the traffic, both sites' rounded numbers of labels and how many they share.")
    if options.reveal == "counts":
        analyst.append(
            f"The pooled number of records and the pooled counts of those {found}. "
            "An analyst who also knows one site's counts can subtract them to get the other's."
        )
    learned = {EACH_SITE: sites, "The analyst": analyst}
    if extras := disclosed_by(options):
        learned[BESIDES] = list(extras.values())
    return learned


def _found(options: Options) -> str:
    return "patterns and rules" if options.finds_rules or options.names_rules else "patterns"


def _of_exact_studies(floors: Floors) -> list[str]:
    lines = [
        "About how many records the other site has: that can be worked out from the result and from the timing.",
        "Whether the threshold, and the other site's size, reach the floors.",
        "By making up its own data, it can test any count at the other site that reaches that site's floor.",
    ]
    if floors.unit == "person":
        lines.append("In the same way, how many records the other site's busiest persons have, within a factor of two.")
    return lines
