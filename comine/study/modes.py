"""The modes of a study. All that differs between them, once their options are checked, is in their entries here."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from comine.study import disclosure
from comine.study.kinds import Named
from comine.study.options import Mode, Options
from comine.study.schema import Floors


class ModeEntry(NamedTuple):
    # One site's part in a joint study: a function from a Session and the site's records to an Outcome.
    runner: Named | None
    # Who learns what, given the number of sites, for the approval screen and the result.
    disclosure: Callable[[Options, Floors, int], disclosure.Learned]
    # What the first two sites hold for the analyst. With "shares" the two differ in their counts, which add up.
    for_analyst: Literal["nothing", "copies", "shares"]
    # Whether its counts are noisy. It is then charged to the privacy budget, and nothing exact goes with its result.
    # Otherwise they are exact, and pass through each site's floor.
    noisy: bool = False
    # Whether the analyst may see the traffic between the sites.
    shows_traffic: bool = False
    # Whether more than two sites can run it.
    for_networks: bool = True
    # Whose patterns the question is about.
    subject: str = ""


MODES: dict[Mode, ModeEntry] = {
    "mine": ModeEntry(runner=None, disclosure=disclosure.of_mine, for_analyst="nothing"),
    "discover": ModeEntry(
        runner=Named("comine.protocols.discover:discover"),
        disclosure=disclosure.of_discover,
        for_analyst="shares",
        shows_traffic=True,
    ),
    "verify": ModeEntry(
        runner=Named("comine.protocols.verify:verify"),
        disclosure=disclosure.of_verify,
        for_analyst="nothing",
        for_networks=False,
        subject="of each site's own ",
    ),
    "release": ModeEntry(
        runner=Named("comine.protocols.release:release"),
        disclosure=disclosure.of_release,
        for_analyst="copies",
        noisy=True,
    ),
}


def mode_of(options: Options) -> ModeEntry:
    return MODES[options.mode]
