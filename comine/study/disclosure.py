"""What each role learns from each mode of study, in plain words. docs/security.md is the full account."""

from comine.study.extras import disclosed_by
from comine.study.options import Options
from comine.study.schema import Floors

Learned = dict[str, list[str]]

EACH_SITE = "Each site"
ANALYST = "The analyst"
_BESIDES = "Also in this study"  # no role: its lines name theirs

_TOGETHER = "in the two sites' records together"


def promise(options: Options) -> str:
    """The guarantee of a release."""
    unit = f"one person (of whom {options.max_per_person} records count)" if options.max_per_person else "one record"
    return f"ε = {float(options.epsilon or 0):g} and δ = {float(options.delta or 0):g}, for {unit}"


def of_mine(options: Options, floors: Floors) -> Learned:
    holders = ["They can read the patterns and their exact counts. Nothing was sent to another site."]
    return {"Whoever holds these files": holders}


def of_release(options: Options, floors: Floors) -> Learned:
    everyone = [
        "Anyone may see the patterns. Their counts have random noise added, so that they say little about any single "
        f"record or person. This is differential privacy, at {promise(options)}."
    ]
    sites = [
        "It sees the other site's noisy counts, and any labels that the other site picked by such counts. The same "
        "promise covers them.",
        "It can tell roughly how many records the other site has, and how common each pattern is there.",
        "It sees when the other site has loaded its data, and how long each step takes there. The promise does not "
        "cover timing.",
    ]
    if options.mechanism == "dfg":
        sites.append(
            "With --mechanism dfg the promise trusts it to follow the protocol. With altered software it could ask "
            "yes-or-no questions about the other site's exact counts, however small, unnoticed."
        )
    analyst = [
        "They see which phase is running, and how many candidate patterns have been measured, which follows from the "
        "noisy counts. They also see how long it takes, the kind of any failure, and what is left of each site's "
        "privacy budget."
    ]
    return {"Everyone": everyone, EACH_SITE: sites, ANALYST: analyst}


def of_verify(options: Options, floors: Floors) -> Learned:
    sites = [
        f"It learns whether each of its own {_found(options)} holds {_TOGETHER}, fails, or is undecided.",
        "An undecided one tells it that the other site did not list a pattern that it needs, or that a rule has few "
        "exceptions there.",
        "It learns how many patterns are on both sites' lists, and whether the other site had more than its list "
        "could hold.",
        *_of_exact_studies(floors),
    ]
    analyst = [
        "They see only the study's progress, whether it finished or what kind of failure stopped it, and how long it "
        "took."
    ]
    return {EACH_SITE: sites, ANALYST: analyst}


def of_discover(options: Options, floors: Floors) -> Learned:
    found = _found(options)
    answer = f"which {found} hold {'at both sites' if options.holds == 'everywhere' else _TOGETHER}"
    sites = [
        f"It learns {answer}.",
        "If a reported pattern is rare in its own records, it can tell that the pattern is common at the other site.",
        "It learns the other site's size class: fewer than about 130 thousand, 2 million, 34 million or 2 billion "
        "records.",
        *_of_exact_studies(floors),
    ]
    analyst = [
        f"They learn {answer}.",
        "They see the study's progress, the kind of any failure, and how much data the sites exchanged, which shows "
        "the larger of their size classes.",
    ]
    if options.catalog is None and options.patterns is None:
        sites.append(
            "Counting only labels that reach a site's floor, it learns how many both sites have, and roughly how many "
            "the other site has (rounded up to a power of four)."
        )
        analyst.append(
            "From the amount of data exchanged, they can work out each site's rounded number of labels, and how many "
            "the sites share."
        )
    if options.reveal == "counts":
        analyst.append(
            f"They get the total number of records, and the counts of those {found}, over both sites. "
            "An analyst who also knows one site's counts can subtract them to get the other's."
        )
    learned = {EACH_SITE: sites, ANALYST: analyst}
    if extras := disclosed_by(options):
        learned[_BESIDES] = list(extras.values())
    return learned


def _found(options: Options) -> str:
    return "patterns and rules" if options.finds_rules or options.names_rules else "patterns"


def _of_exact_studies(floors: Floors) -> list[str]:
    lines = [
        "It can work out roughly how many records the other site has, from the result and from the timing.",
        "It learns whether the threshold, and the other site's number of records, are at least as large as the "
        "floors. A site's floor is the smallest group that it lets a study count.",
        "A dishonest site could make up its own data, and so test any count at the other site that reaches that "
        "site's floor. With altered software it could also make the result wrong, ask its own yes-or-no questions "
        "about such counts in place of the study's, and learn the labels or listed patterns that reach the floor, all "
        "unnoticed. If it tries for more, a check catches it.",
    ]
    if floors.unit == "person":
        lines.append(
            "With made-up data it could also learn, within a factor of two, how many records the other site's busiest "
            "persons have."
        )
    return lines
