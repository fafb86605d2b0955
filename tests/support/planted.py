"""Generated baskets at two sites, with rules that are true of the people and rules that only pooling makes."""

import numpy as np

_BACKGROUND = 24


def planted_sites(seed, size=20_000):
    """Returns each site's baskets, and the ten planted rules as (antecedent, consequent).

    The `base` items are independent of everything within a site, and far commoner at one site than at the other.
    """
    random = np.random.default_rng(seed)
    rules = [((f"cause{number}",), (f"effect{number}",)) for number in range(6)]
    rules += [((f"cause{number}", f"partner{number}"), (f"effect{number}",)) for number in range(6, 10)]
    rates = random.uniform(0.45, 0.7, _BACKGROUND), random.uniform(0.03, 0.15, _BACKGROUND)
    sites = []
    for side in (0, 1):
        columns = {f"base{item}": random.random(size) < rates[(item + side) % 2][item] for item in range(_BACKGROUND)}
        for antecedent, (effect,) in rules:
            for item in antecedent:
                columns[item] = random.random(size) < random.uniform(0.06, 0.14) * (2.5 if antecedent[1:] else 1)
            caused = np.all([columns[item] for item in antecedent], axis=0)
            columns[effect] = random.random(size) < np.where(caused, random.uniform(0.5, 0.8), random.uniform(0.1, 0.2))
        names, table = np.array(list(columns)), np.stack(list(columns.values()), axis=1)
        sites.append([names[row].tolist() for row in table])
    return sites, rules


def shuffled(baskets, seed):
    """Each item keeps its count, and goes to records at random."""
    random = np.random.default_rng(seed)
    rows = [[] for _ in baskets]
    items, counts = np.unique([item for basket in baskets for item in basket], return_counts=True)
    for item, count in zip(items.tolist(), counts, strict=True):
        for row in random.choice(len(rows), count, replace=False):
            rows[row].append(item)
    return rows


def is_made_by_pooling(rule):
    """Whether a rule links nothing that was planted together."""
    planted = [{item[-1] for item in side if not item.startswith("base")} for side in rule[:2]]
    return not planted[0] & planted[1]
