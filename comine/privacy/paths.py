"""Covering a lattice with paths, each of which adds one step at a time to a pattern.

Along a path, a record lies in exactly one bin: that of the largest pattern that it contains. So a path costs as
much as one count. The jth pattern from its top sums j noisy bins, and with p paths each bin's variance grows as
p². Few long paths and many short ones both have a price.
"""

import numpy as np

from comine.base.ragged import Array, Ragged


def variances(paths: list[list[int]], patterns: int) -> Array:
    """Each pattern's variance, relative to that of a lone count, when crossing paths are combined."""
    precision = np.zeros(patterns)
    for path in paths:
        precision[path] += 1 / np.arange(1, len(path) + 1)
    relative: Array = len(paths) ** 2 / precision
    return relative


def cover(parents: Ragged) -> list[list[int]]:
    """Paths, largest pattern first. Parents must come before their children.

    Greedy covers are made for every limit on a path's length, and the one of least summed variance wins.
    """
    links = parents.split(parents.values.tolist())
    covers = [_greedy(links, 1)]
    while max(map(len, covers[-1]), default=0) == len(covers):
        covers.append(_greedy(links, len(covers) + 1))
    return min(
        (_run_to_the_bottom(paths, links) for paths in covers),
        key=lambda paths: sum(variances(paths, len(links)).tolist()),
    )


def _greedy(links: list[list[int]], longest: int) -> list[list[int]]:
    """From each largest pattern not yet covered, step down to uncovered parents, the least wanted first."""
    wanted = np.bincount([parent for own in links for parent in own], minlength=len(links)).tolist()
    covered, paths = set[int](), []
    for top in reversed(range(len(links))):
        path: list[int] = []
        choices = [top]
        while len(path) < longest and (free := [each for each in choices if each not in covered]):
            path.append(min(free, key=wanted.__getitem__))
            covered.add(path[-1])
            choices = links[path[-1]]
            for parent in choices:
                wanted[parent] -= 1
        paths += [path] * bool(path)
    return paths


def _run_to_the_bottom(paths: list[list[int]], links: list[list[int]]) -> list[list[int]]:
    """More bins at the bottom of a path cost nothing. Each goes to the parent that is known least well."""
    precision = (len(paths) ** 2 / variances(paths, len(links))).tolist()
    for path in paths:
        while links[path[-1]]:
            path.append(min(links[path[-1]], key=precision.__getitem__))
            precision[path[-1]] += 1 / len(path)
    return paths
