"""Covering a lattice with paths, each of which adds one step at a time to a pattern.

Along a path, a record lies in exactly one bin: that of the largest pattern that it contains. So a path costs as
much as one count. The jth pattern from its top sums j noisy bins, and with p paths each bin's variance grows as
p². Few long paths and many short ones both have a price.
"""

from itertools import count

import numpy as np

from comine.base.ragged import Array, Ragged

_Paths = list[list[int]]


def variances(paths: _Paths, patterns: int) -> Array:
    """Each pattern's variance, relative to that of a lone count, when crossing paths are combined."""
    precision = np.zeros(patterns)
    for path in paths:
        bins_summed = np.arange(1, len(path) + 1)
        precision[path] += 1 / bins_summed
    relative: Array = len(paths) ** 2 / precision
    return relative


def cover(parents: Ragged) -> _Paths:
    """Paths, largest pattern first. Parents must come before their children.

    Greedy covers are made for every limit on a path's length, and the one of least summed variance wins.
    """
    parents_of = parents.split(parents.values.tolist())
    covers = []
    for longest in count(1):
        paths = _greedy(parents_of, longest)
        reaches_the_limit = any(len(path) == longest for path in paths)
        _run_to_the_bottom(paths, parents_of)
        covers.append(paths)
        if not reaches_the_limit:  # so a higher limit would change nothing
            break
    return min(covers, key=lambda paths: sum(variances(paths, parents.height).tolist()))


def _greedy(parents_of: list[list[int]], longest: int) -> _Paths:
    """From each largest pattern not yet covered, step down to uncovered parents, the least wanted first."""
    every_link = [parent for parents in parents_of for parent in parents]
    uncovered_children = np.bincount(every_link, minlength=len(parents_of)).tolist()
    covered: set[int] = set()
    paths = []
    for top in reversed(range(len(parents_of))):
        if top in covered:
            continue
        path: list[int] = []
        choices = [top]
        while choices and len(path) < longest:
            pattern = min(choices, key=uncovered_children.__getitem__)
            path.append(pattern)
            covered.add(pattern)
            for parent in parents_of[pattern]:
                uncovered_children[parent] -= 1
            choices = [parent for parent in parents_of[pattern] if parent not in covered]
        paths.append(path)
    return paths


def _run_to_the_bottom(paths: _Paths, parents_of: list[list[int]]) -> None:
    """More bins at the bottom of a path cost nothing. Each goes to the parent that is known least well."""
    precision = (len(paths) ** 2 / variances(paths, len(parents_of))).tolist()
    for path in paths:
        while parents := parents_of[path[-1]]:
            least_known = min(parents, key=precision.__getitem__)
            path.append(least_known)
            precision[least_known] += 1 / len(path)
