"""The public limits. The widths of secure comparisons and the sizes of buffers follow from them."""

from fractions import Fraction

MAX_RECORDS = 2**31 - 1
# In `discover` a site states that it has fewer than 2 to one of these powers of records.
SIZE_CLASSES = (17, 21, 25, 31)
MAX_DENOMINATOR = 10**9
# The first two sites of a study compute. More make a network, whose wider sums leave a confidence fewer bits.
COMPUTING_SITES = 2
MAX_SITES = 20
MAX_NETWORK_DENOMINATOR = 10**6
MAX_LINE_CHARACTERS = 2**24
MAX_VERTICES = 2**16 - 1  # in one graph
MAX_NESTING = 64  # of XML elements
MAX_MOLECULE_CHARACTERS = 10_000  # of a SMILES, and lines of an SDF record
MAX_COLUMNS = 100_000
MAX_CATALOG_BYTES = 2**23

# A compressed file may grow to this size, or by this factor if that is more.
MAX_EXPANDED_BYTES = 2**25
MAX_EXPANSION = 200

# What a site may bring to a study: distinct items or labelled edges, and the UTF-8 length of one.
MAX_KEYS = 2**20
MAX_KEY_BYTES = 1022

# What `--patterns` may list: rows, their bytes in all, and the items or edges of one.
MAX_NAMED = 10_000
MAX_NAMED_BYTES = 2**21
MAX_NAMED_SIZE = 100
MAX_TITLE_CHARACTERS = 100
MAX_LIST_SIZE = 2**20
MAX_PATTERNS = 100_000_000

EPSILONS = Fraction("0.001"), Fraction(100)
DELTAS = Fraction("1e-9"), Fraction("0.001")
DEFAULT_MAX_PER_PERSON = 5
MAX_PER_PERSON = 100

# A count, less a threshold, fits a signed integer of this many bits.
COUNT_WIDTH = MAX_RECORDS.bit_length() + 1
