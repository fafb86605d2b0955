"""The terms of the field in plain words. A report explains those that it uses."""

import re
from typing import NamedTuple

from comine.study.options import Options


class Term(NamedTuple):
    name: str
    sign: str  # a regular expression that finds it in use
    meaning: str


_TERMS = [
    Term("Pattern", r"pattern|itemset|combination", "Things that occur together in a record."),
    Term("Itemset", r"itemset", "A pattern that is a set of items, such as bread and milk."),
    Term("Subgraph", r"subgraph", "A pattern of linked things, such as part of a molecule or the steps of a case."),
    Term("Maximal", r"maximal", "Part of no larger pattern that is also common enough to be reported."),
    Term("Closed", r"closed (pattern|itemset|subgraph|directed)|not closed", "Commoner than every larger pattern."),
    Term("Rule", r"\brules?\b", "A statement of how often records that have some items also have certain others."),
    Term("Confidence", r"confiden", "Of the records that have a rule's first side, the share that has its second."),
    Term(
        "Chance", r"chance|\blift", "How often things would occur together if they had nothing to do with each other."
    ),
    Term("Lift", r"\blift", "How many times as often as by chance. A lift of 1 means that there is no link."),
    Term("Threshold", r"threshold", "How common a pattern must be for the study to report it."),
    Term("Borderline", r"borderline", "So near the threshold that the noise may have lifted it over."),
    Term(
        "Pooled", r"pooled|pooling|\bunion\b", "Counted over all the sites together, as if their records were one file."
    ),
    Term("Band", r"\bbands?\b", "A range, such as 2% to 3%, that is given in place of an exact figure."),
    Term(
        "Floor",
        r"\bfloors?\b",
        "The smallest group that a site lets a study count. Smaller groups are left out, to protect those in them.",
    ),
    Term(
        "ε and δ",
        r"ε|δ|differential",
        "The strength of the promise of differential privacy. Random noise is added to the counts, so that the result "
        "would be much the same without any one record or person. The smaller ε (epsilon) is, the more alike it "
        "would be; 1 is commonly taken as strong. δ (delta) is the tiny allowance for that promise to fail; "
        "1e-06 is one in a million.",
    ),
]

_FIGURES = {
    "count": "The number of records that have all of it.",
    "support": "That number as a share of all the records.",
    "confidence": "Of the records that have the first side, the share that also has the second.",
    "lift": "How many times as often that is as by chance. Below 1, the second side is rarer with the first.",
    "adjusted_lift": "The lift with chance judged within each site. Go by this one, since pooling cannot inflate it.",
    "odds_ratio": "How many times higher the odds of the second side are with the first, and its 95% interval.",
    "p_value": "How often luck alone would give so strong a link. It does not allow for the number of rows.",
    "verdict": "Whether it also meets the study's thresholds in both sites' records together.",
}
_FIGURES_OF_CONTRAST = {
    "count": "The number of records of the target class that have the pattern.",
    "support": "That number as a share of the class.",
    "others": "The number of other records that have the pattern.",
    "confidence": "Of all the records that have the pattern, the share that is of the target class.",
    "lift": "How many times as often that is as by chance. Below 1, the pattern points away from the class.",
    "odds_ratio": "How many times higher the odds of the class are with the pattern, and its 95% interval.",
}


def terms_in(*passages: object) -> list[Term]:
    text = " ".join(map(str, passages))
    return [term for term in _TERMS if re.search(term.sign, text, re.IGNORECASE)]


def figure_meanings(names: list[str], options: Options) -> dict[str, str]:
    meanings = dict(_FIGURES)
    if "count" not in names:
        meanings["support"] = "The share of the records that has all of it."
    if "lift" not in names:
        meanings["adjusted_lift"] = "How many times as often that is as by chance, judged within each site."
    if options.target is not None:
        meanings |= _FIGURES_OF_CONTRAST
    return {name: meanings[name] for name in names}
