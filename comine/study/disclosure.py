"""What each role learns from each mode of study, in plain words. docs/security.md is the full account."""

from comine.study.extras import disclosed_by
from comine.study.options import Options
from comine.study.schema import Floors

Learned = dict[str, list[str]]

EACH_SITE = "Each site"
ANALYST = "The analyst"
_COMPUTING = "The two computing sites"
_BESIDES = "Also in this study"  # no role: its lines name theirs


def _together(sites: int) -> str:
    return f"in the {spelled(sites)} sites' records together"


def _other(sites: int) -> str:
    return "the other site" if sites == 2 else "another site"


def spelled(sites: int) -> str:
    return "two" if sites == 2 else str(sites)


def promise(options: Options) -> str:
    """The guarantee of a release."""
    unit = f"one person (of whom {options.max_per_person} records count)" if options.max_per_person else "one record"
    return f"ε = {float(options.epsilon or 0):g} and δ = {float(options.delta or 0):g}, for {unit}"


def of_mine(options: Options, floors: Floors, sites: int) -> Learned:
    holders = ["They can read the patterns and their exact counts. Nothing was sent to another site."]
    return {"Whoever holds these files": holders}


def of_release(options: Options, floors: Floors, sites: int) -> Learned:
    everyone = [
        "Anyone may see the patterns. Their counts have random noise added, so that they say little about any single "
        f"record or person. This is differential privacy, at {promise(options)}."
    ]
    each_site = [
        "It sees the other site's noisy counts, and any labels that the other site picked by such counts. The same "
        "promise covers them.",
        "It can tell roughly how many records the other site has, and how common each pattern is there.",
        "It sees when the other site has loaded its data, and how long each step takes there. The promise does not "
        "cover timing.",
    ]
    if options.mechanism == "dfg":
        each_site.append(
            "With --mechanism dfg the promise trusts it to follow the protocol. With altered software it could ask "
            "yes-or-no questions about the other site's exact counts, however small, unnoticed."
        )
    analyst = [
        "They see which phase is running, and how many candidate patterns have been measured, which follows from the "
        "noisy counts. They also see how long it takes, the kind of any failure, and what is left of each site's "
        "privacy budget."
    ]
    by_sites = _of_network_release() if sites > 2 else {EACH_SITE: each_site}
    return {"Everyone": everyone, **by_sites, ANALYST: analyst}


def _of_network_release() -> Learned:
    each_site = [
        "It sees the sums of all the sites' noisy counts, and the labels that any site picked by such counts. The same "
        "promise covers them.",
        "It sees when all have loaded their data, and how long each step takes. The promise does not cover timing.",
    ]
    computing = [
        "Each sees which labels half of the members picked, and when each site is ready for each step. From that it "
        "can tell roughly how many records each site has.",
        "If the two work together, they also see each member's own noisy counts. The member's noise still keeps the "
        "promise, whatever the other sites do.",
    ]
    return {EACH_SITE: each_site, _COMPUTING: computing}


def of_verify(options: Options, floors: Floors, sites: int) -> Learned:
    each_site = [
        f"It learns whether each of its own {_found(options)} holds {_together(sites)}, fails, or is undecided.",
        "An undecided one tells it that the other site did not list a pattern that it needs, or that a rule has few "
        "exceptions there.",
        "It learns how many patterns are on both sites' lists, and whether the other site had more than its list "
        "could hold.",
        *_of_exact_studies(floors, sites),
    ]
    analyst = [
        "They see only the study's progress, whether it finished or what kind of failure stopped it, and how long it "
        "took."
    ]
    return {EACH_SITE: each_site, ANALYST: analyst}


def of_discover(options: Options, floors: Floors, sites: int) -> Learned:
    found = _found(options)
    is_network = sites > 2
    all_sites = f"all {sites} sites" if is_network else "both sites"
    elsewhere = "among the other sites together" if is_network else "at the other site"
    whose = "every site's" if is_network else "the other site's"
    where = f"at {all_sites}" if options.holds == "everywhere" else _together(sites)
    answer = f"which {found} hold {where}"
    each_site = [
        f"It learns {answer}.",
        f"If a reported pattern is rare in its own records, it can tell that the pattern is common {elsewhere}.",
        f"It learns {whose} size class: fewer than about 130 thousand, 2 million, 34 million or 2 billion records.",
        *_of_exact_studies(floors, sites),
    ]
    analyst = [
        f"They learn {answer}.",
        "They see the study's progress, the kind of any failure, and how much data the sites exchanged, which shows "
        "the highest of their size classes.",
    ]
    if options.catalog is None and options.patterns is None:
        each_site.append(
            "Counting only labels that reach a site's floor, it learns how many both sites have, and roughly how many "
            "the other site has (rounded up to a power of four)."
        )
        analyst.append(
            "From the amount of data exchanged, they can work out each site's rounded number of labels, and how many "
            "the sites share."
        )
    if options.reveal == "counts":
        subtraction = (
            "An analyst who has the same counts without one site, as from another study, can subtract to get that "
            "site's own."
            if is_network
            else "An analyst who also knows one site's counts can subtract them to get the other's."
        )
        analyst.append(
            f"They get the total number of records, and the counts of those {found}, over {all_sites}. {subtraction}"
        )
    learned = {EACH_SITE: each_site, **(_of_computing_sites() if is_network else {}), ANALYST: analyst}
    if extras := disclosed_by(options):
        learned[_BESIDES] = list(extras.values())
    return learned


def _of_computing_sites() -> Learned:
    lines = [
        "Each gets one random share of every number that a member puts in, which alone says nothing. It sees how long "
        "each member takes to count, and so roughly how many records that member has.",
        "If the two work together, they learn each member's number of records, and its counts at or above its floor, "
        "of whatever patterns they steer the study to. Any group that lacks one of the two can only take its "
        "own records from what the result shows.",
    ]
    return {_COMPUTING: lines}


def _found(options: Options) -> str:
    return "patterns and rules" if options.finds_rules or options.names_rules else "patterns"


def _of_exact_studies(floors: Floors, sites: int) -> list[str]:
    other = _other(sites)
    lines = [
        f"It can work out roughly how many records {other} has, from the result and from the timing.",
        f"It learns whether the threshold, and {other}'s number of records, are at least as large as the "
        "floors. A site's floor is the smallest group that it lets a study count.",
        f"A dishonest site could make up its own data, and so test any count at {other} that reaches that "
        "site's floor. With altered software it could also make the result wrong, ask its own yes-or-no questions "
        "about such counts in place of the study's, and learn the labels or listed patterns that reach the floor, all "
        "unnoticed. If it tries for more, a check catches it.",
    ]
    if floors.unit == "person":
        lines.append(
            f"With made-up data it could also learn, within a factor of two, how many records {other}'s busiest "
            "persons have."
        )
    return lines
