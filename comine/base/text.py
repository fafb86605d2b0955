"""The conventions that make sites spell a label alike, and the way in which names are listed."""

import re
import unicodedata
from collections.abc import Sequence

_SPACES = "\u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
# The soft hyphen, spaces of no width, and marks of direction. The two joiners stay, since some scripts spell with them.
_INVISIBLE = "\u00ad\u200b\u2060\ufeff\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_LIGATURES_AND_WIDTH_FORMS = list(map(chr, [*range(0xFB00, 0xFB07), *range(0xFF01, 0xFFE0)]))
# All of NFKC would be too much: it makes 102 of 10².
_LOOKALIKES = str.maketrans(
    {
        **dict.fromkeys(_SPACES, " "),
        **dict.fromkeys(_INVISIBLE, ""),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
        **dict.fromkeys("\u2018\u2019\u02bc\u00b4", "'"),
        **dict.fromkeys("\u201c\u201d\u201e", '"'),
        **{form: unicodedata.normalize("NFKC", form) for form in _LIGATURES_AND_WIDTH_FORMS},
    }
)
_RUN_OF_SPACES = re.compile("  +")


def clean(label: str) -> str:
    """The form in which labels that look the same are the same: trimmed, in NFC, with plain spaces and punctuation."""
    if not label.isascii():
        label = unicodedata.normalize("NFC", label.translate(_LOOKALIKES))
    if "  " in label:
        label = _RUN_OF_SPACES.sub(" ", label)
    return label.strip()


def fold(label: str) -> str:
    """The form in which `Milk` and `milk` are one label. Folding can undo NFC, so it is applied again."""
    if label.isascii() and "  " not in label:
        return label.strip().lower()
    return clean(clean(label).casefold())


def listing(names: Sequence[str]) -> str:
    """As in "a, b and c"."""
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last
