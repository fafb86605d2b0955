"""What a site's own policy and approval add to a study."""

from collections.abc import Collection
from typing import NamedTuple

from comine.limits import SIZE_CLASSES
from comine.study.extras import Extra


class Terms(NamedTuple):
    floor: int
    extras: Collection[Extra] = ()  # the disclosures that the approval covers
    size_class: int = min(SIZE_CLASSES)  # the least that the site states
