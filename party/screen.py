"""What an operator is told before approving a study, or before writing a standing approval."""

from dataclasses import replace
from typing import NamedTuple

from comine.base.text import listing
from comine.errors import InputError
from comine.limits import COMPUTING_SITES, MAX_RECORDS
from comine.study.definition import Study
from comine.study.extras import DISCLOSED, Extra
from comine.study.modes import MODES, mode_of
from comine.study.options import Options, StudyMode
from comine.study.planning import plan_of
from comine.study.schema import Floors
from comine.study.wording import question, who_learns
from party.policy import Ruling
from party.store import datasets, ledger, studies
from party.store.site import Site
from party.summaries import summary

_EARLIER_SHOWN = 10
_EVERY_STUDY = [
    "As in every study:",
    "  - The other site and the analyst see your card and protocol version, the study and its state, that it failed "
    "if it does, your floor, and the schema: the kind of record and the names of the columns in use.",
    "  - The other site learns when the study reached you, and whether you are busy while it is queued.",
    "  - The analyst learns how many other studies are ahead of it at your site, whether the other site is out of "
    "touch, and whether a stored result is damaged or was pruned. They can always see the data set's name "
    "and pattern limit, any `records` that you state in site.toml, and what is left of its privacy budget if it takes "
    "releases. From that they can tell what other analysts have spent.",
    "  - Timing is not hidden. It shows roughly how many records you have, and whether you use a cluster.",
    "  - Whoever watches the network sees the addresses, and the sizes and times of the encrypted messages. Whoever "
    "connects sees your certificate and your clock.",
]
_EVERY_NETWORK = [
    "  - In a network, the other site there means each site that yours talks to: the computing sites, or all if yours "
    "computes. Every site sees the study, every floor, when the study reached the last site, and whether some site "
    "holds it up. If it ends at your site, they and the analyst learn that it was yours. If your policy refuses a "
    "site, the analyst learns which.",
]
_AT_THE_LIMIT = (
    "If a `discover` stops at the pattern limit, the sites have seen the patterns found until then, and perhaps that "
    "a very large one, or every small part of it, is common. The analyst has seen how many were compared."
)
_SUBTRACTION = "the counts of two large groups can be subtracted to show a small one, which your floor does not prevent"


class Company(NamedTuple):
    """The names of a study's other sites. In a network, also those of the two that compute, which may include this."""

    others: list[str]
    computing: list[str]

    @property
    def sites(self) -> int:
        return max(len(self.others) + 1, COMPUTING_SITES + 1) if self.computing else COMPUTING_SITES

    @property
    def suspect(self) -> str:
        return "any other site" if self.computing else self.others[0]

    def on_roles(self, *, noisy: bool) -> list[str]:
        if not self.computing:
            return []
        pair = listing(self.computing)
        if not set(self.computing).issubset(self.others):
            return [f"The computing sites are {pair}. The members trust you two not to work together against them."]
        seen = "your noisy counts" if noisy else "your counts at or above your floor, and your number of records"
        return [
            f"The computing sites are {pair}. IF THOSE TWO WORK TOGETHER, THEY LEARN {seen.upper()}. Approve only if "
            "you trust at least one of them."
        ]

    def every_study(self) -> list[str]:
        return _EVERY_STUDY + _EVERY_NETWORK if self.computing else _EVERY_STUDY


def for_study(site: Site, study: Study, entry: studies.Entry, ruling: Ruling) -> str:
    """The study in plain words, with the earlier ones that its result could be combined with."""
    dataset = ruling.dataset
    options = study.options
    floors = Floors((ruling.policy.min_count,), dataset.schema.unit)
    analyst = site.name_of(entry.analyst)
    computing = site.names_of(study.fingerprints[:COMPUTING_SITES]) if study.is_network else []
    company = Company(site.names_of(entry.others), computing)
    noisy = mode_of(options).noisy
    lines = [
        f"{analyst} asks about {dataset.name} (version {dataset.version}), together with {listing(company.others)}:"
    ]
    if options.title:
        lines.append(f"  The analyst's title: {options.title}")
    lines.append(f"  {question(options, dataset.schema.kind, sites=company.sites)}")
    lines += [f"    {line}" for line in options.patterns or ()]
    lines += company.on_roles(noisy=noisy)
    lines += _disclosures(options, floors, company.sites)
    lines += company.every_study()
    if noisy:
        lines += _on_plan(options, dataset, company.sites)
        lines.append(_on_budget(site, ruling))
    else:
        lines += _on_floor(options, floors, company.suspect)
    lines += _on_earlier_studies(site, entry, dataset)
    return "\n".join(lines)


def for_standing_approval(
    site: Site, dataset: datasets.Dataset, company: Company, modes: list[StudyMode], counts: bool, extras: list[Extra]
) -> list[str]:
    floors = Floors((site.config.policy(dataset.name).min_count,), dataset.schema.unit)
    lines = [f"Over many studies, {_SUBTRACTION}. `studies` lists them all."]
    lines += company.on_roles(noisy=all(MODES[mode].noisy for mode in modes))
    for mode in modes:
        if company.computing and not MODES[mode].for_networks:
            raise InputError(f"--mode {mode} is for two sites only")
        if MODES[mode].noisy:
            lines.append(
                f"In {mode}, everyone learns patterns and their noisy counts, within the budget; see `budget`. The "
                "other site sees your own noisy counts and the labels picked by them, and so roughly your size. It "
                "also sees when your data is loaded, and your timing. The analyst sees each phase, and how many "
                "candidate patterns have been measured."
            )
            continue
        with_counts = counts and MODES[mode].for_analyst == "shares"
        catalog = ("any",) if company.computing else None
        example = Options(mode, min_count=1, reveal="counts" if with_counts else "verdicts", catalog=catalog)
        lines += [
            f"In {mode}:",
            *_disclosures(example, floors, company.sites),
            *_on_floor(example, floors, company.suspect),
        ]
    lines += [f"With the extra `{extra}`: {DISCLOSED[extra]}" for extra in extras]
    return lines + company.every_study()


def _disclosures(options: Options, floors: Floors, sites: int) -> list[str]:
    lines = []
    for role, facts in who_learns(options, floors, sites=sites).items():
        lines.append(f"{role}:")
        lines += [f"  - {fact}" for fact in facts]
    if options.mode == "discover":
        lines.append(_AT_THE_LIMIT)
    return lines


def _on_floor(options: Options, floors: Floors, peer: str) -> list[str]:
    if not floors.withhold:
        return [
            f"WARNING: YOUR FLOOR IS 1, SO THIS CAN GIVE AWAY EVERY RECORD. If {peer} has made up its data, one study "
            "reads out your whole data set. Set `min_count` in site.toml to 10 or more first, unless you would hand "
            f"{peer} and the analyst the file."
        ]
    (floor,) = floors.sizes
    lines = [
        f"Your floor is {floor:,}: the count of a group of fewer {floors.unit}s never enters the study, "
        f"whatever data {peer} brings."
    ]
    if options.reveal == "counts":
        lines.append(f"Take care: this study reveals counts, and {_SUBTRACTION}.")
    return lines


def _on_plan(options: Options, dataset: datasets.Dataset, sites: int) -> list[str]:
    """The site's own size may warn its operator. It must not refuse a study, since that would tell the analyst."""
    if options.records:
        return plan_of(options, sites).lines()
    records = min(max(sites * dataset.records, 1), 2 * MAX_RECORDS)
    guess = plan_of(replace(options, records=records), sites)
    others = "the other site" if sites == COMPUTING_SITES else "each other site"
    return [
        f"If {others} has as many records as your {dataset.records:,}:",
        *(f"  {line}" for line in guess.lines()),
    ]


def _on_budget(site: Site, ruling: Ruling) -> str:
    population = ruling.policy.population
    unit = ruling.dataset.schema.unit
    spent = ledger.account(site, population).get(unit, ledger.Spent())
    return (
        f"It is charged to the budget of {population}, which has spent ε = {float(spent.epsilon):g} "
        f"of {float(ruling.budget.epsilon):g} for one {unit}."
    )


def _on_earlier_studies(site: Site, entry: studies.Entry, dataset: datasets.Dataset) -> list[str]:
    started = studies.entries(site, "dataset = ? AND started", entry.dataset)
    earlier = [other for other in started if not set(other.others).isdisjoint(entry.others)]
    if not earlier:
        return []
    partner = site.name_of(entry.peers) if len(entry.others) == 1 else "some of these sites"
    lines = [
        f"{len(earlier)} earlier studies used this data with {partner}. Together they can narrow "
        f"down your counts, and then {_SUBTRACTION}:"
    ]
    for other in earlier[-_EARLIER_SHOWN:]:
        asked = question(studies.body(site, other.key).options, dataset.schema.kind, sites=len(other.others) + 1)
        lines.append(f"  {summary(site, other)['submitted']} {other.id[:8]} version {other.version}: {asked}")
    return lines
