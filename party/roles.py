"""This site's part in a study, and the others'. Sites go by their fingerprints."""

from typing import NamedTuple

from comine.limits import COMPUTING_SITES
from comine.study.definition import Study, neighbours


class Roles(NamedTuple):
    place: int  # of this site
    others: list[str]
    # The sites that this one talks to: the computing ones, and if it computes itself, the members.
    computing: list[str]
    members: list[str]

    @staticmethod
    def of(study: Study, own: str) -> "Roles":
        sites = study.fingerprints
        place = sites.index(own)
        reached = neighbours(place, len(sites))
        return Roles(
            place,
            others=[site for site in sites if site != own],
            computing=[sites[other] for other in reached if other < COMPUTING_SITES],
            members=[sites[other] for other in reached if other >= COMPUTING_SITES],
        )

    @property
    def neighbours(self) -> list[str]:
        return self.computing + self.members

    @property
    def is_a(self) -> bool:
        return self.place == 0

    @property
    def is_member(self) -> bool:
        return self.place >= COMPUTING_SITES

    @property
    def is_network(self) -> bool:
        return len(self.others) > 1

    def culprit(self, neighbour: str, blamed: str = "") -> str:
        """The site to name when a neighbour has failed. Only a computing site may pass the blame on to a third."""
        if not self.is_network:
            return ""
        return blamed if neighbour in self.computing and blamed in self.others else neighbour
