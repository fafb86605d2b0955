"""The weaknesses that `make mutants` plants. Each leaves the answers of an honest study as they are."""

from typing import NamedTuple


class Weakness(NamedTuple):
    name: str
    file: str  # under comine/
    old: str
    new: str
    tests: str  # under tests/: where a test must fail


CHEATING = "secure/test_cheating.py"
HIDING = "secure/test_hiding.py"
BLOCKS = "secure/test_secure.py"
PRIVACY = "protocols/test_privacy.py"
FLOOR = "protocols/test_floor.py"
NETWORK = "protocols/test_network_privacy.py"
NOISE = "privacy/test_noise.py"

ALIGNMENT = "secure/alignment.py"
PAIR = "secure/pair.py"
BASE = "secure/ot/base.py"
FERRET = "secure/ot/ferret.py"
NOISE_CHECK = "secure/ot/noise_check.py"
SEED_TREES = "secure/ot/seed_trees.py"
SOFTSPOKEN = "secure/ot/softspoken.py"
TRANSFERS = "secure/ot/transfers.py"

SHUFFLES = [
    ("own points keep their order", ALIGNMENT, "random_order(size)", "np.arange(size)", HIDING),
    ("A's points return in order", ALIGNMENT, "random_order(peer_size)", "np.arange(peer_size)", HIDING),
    ("the places are the slots", ALIGNMENT, "random_order(union)", "np.arange(union)", HIDING),
    ("A's shares are not masked", ALIGNMENT, "random_array(size, _PLACE)", "np.zeros(size, _PLACE)", HIDING),
    (
        "lists are not padded",
        ALIGNMENT,
        "[4**power for power in range(4, 16) if 4**power <= MAX_KEYS]",
        "range(999)",
        PRIVACY,
    ),
]

MASKS = [
    ("a gate's last share is 0", "secure/gates.py", "random_bits(count) if", "np.zeros(count, np.uint8) if", HIDING),
    (
        "all layers of gates have the same transfers",
        "secure/gates.py",
        "array.reshape(-1, gate.bits, count) for",
        "array.reshape(-1, gate.bits, count)[:1].repeat(depth, axis=0) for",
        HIDING,
    ),
    (
        "both keys of a transfer are one",
        TRANSFERS,
        "blocks ^ self._deltas[:size]",
        "blocks ^ self._deltas[:size] * np.uint64(0)",
        HIDING,
    ),
    ("transfers are not hashed", "secure/symmetric.py", "    return outer\n", "    return blocks.copy()\n", HIDING),
    ("transfers are used twice", TRANSFERS, "appendleft(blocks[most:])", "appendleft(blocks)", HIDING),
    ("a product's pad serves twice", "secure/additive.py", "        self._pads = None\n", "", HIDING),
    ("offered rows are not sealed", TRANSFERS, "Keystream(key.tobytes())", "Keystream(bytes(16))", HIDING),
    (
        "the analyst's pads never change",
        PAIR,
        'toss(self.channel, b"pads for the analyst")',
        "bytes(16)",
        HIDING,
    ),
    ("bands have no pad", PAIR, "numbers ^ self._pads().array(numbers.shape, np.uint8)", "numbers", HIDING),
    ("the hash of the choice bits has no mask", SOFTSPOKEN, "weights[-1] = field.ONE", "weights[-1] = 0", HIDING),
    ("the tags of leaves are their seeds", SEED_TREES, 'derive("seed of a leaf"', 'derive("tag of a leaf"', HIDING),
    ("Ferret's seeds are also output", FERRET, "yield spare", "yield seeds", HIDING),
    (
        "Ferret's check answers with the value itself",
        NOISE_CHECK,
        "TRANSFERS = field.BITS",
        "TRANSFERS = field.BITS\ndigest = lambda _, value: value",
        CHEATING,
    ),
]

TWEAKS = [
    ("every tweak is 0", TRANSFERS, "self._tweaks[:, 0] = np.arange(TILE)", "pass", BLOCKS),
    ("all batches have one key", TRANSFERS, "self._batches += 1", "pass", BLOCKS),
    ("both directions have one key", TRANSFERS, "bytes([sender_is_a])", "bytes(1)", BLOCKS),
    ("both sites' trees have one key", FERRET, "bytes([sender_is_a])", "bytes(1)", BLOCKS),
    ("the context is not tossed", TRANSFERS, "toss(channel, context)", "context", BLOCKS),
    ("only A's coins count", "secure/coins.py", "purpose, from_a, from_b)", "purpose, from_a)", BLOCKS),
    ("a commitment can be echoed", "secure/coins.py", "bytes([is_a]), coins", "coins", CHEATING),
    ("the extension's challenge is fixed", SOFTSPOKEN, "challenge = fresh_seed()", "challenge = bytes(16)", HIDING),
    ("Ferret's challenge is fixed", NOISE_CHECK, "challenge = fresh_seed()", "challenge = bytes(16)", HIDING),
    (
        "all groves have the same picks",
        FERRET,
        "self._matrix.array(",
        'Keystream(derive("parity matrix", self._context)).array(',
        HIDING,
    ),
]

PARAMETERS = [
    ("Ferret's rows have weight 1", FERRET, "PICKS = 10", "PICKS = 1", HIDING),
    ("Ferret adds only nine picks", FERRET, "range(PICKS)", "range(PICKS - 1)", HIDING),
    ("Ferret picks from half the secret", FERRET, "& (DIMENSION - 1)", "& (DIMENSION // 2 - 1)", HIDING),
    ("Ferret's secret is half as long", FERRET, "DIMENSION = 2**17", "DIMENSION = 2**16", BLOCKS),
    ("Δ has 63 random bits", SOFTSPOKEN, "self.delta[0] |= np.uint64(1)", "self.delta[0] = 1", HIDING),
]

CHECKS = [
    ("coins are not checked", "secure/coins.py", "require_equal(", "(", CHEATING),
    ("the base transfers' sender is not checked", BASE, "require_equal(peer_proof", "(peer_proof", CHEATING),
    ("the base transfers' chooser is not checked", BASE, "require_equal(peer_answer", "(peer_answer", CHEATING),
    ("the trees of seeds are not checked", SEED_TREES, "require_equal(", "(", CHEATING),
    ("the extension is not checked", SOFTSPOKEN, "self._check(sent, received)", "pass", CHEATING),
    (
        "only the first tile is checked",
        SOFTSPOKEN,
        "_check(sent, received)",
        "_check(sent[:1], received[:1])",
        CHEATING,
    ),
    ("Ferret's trees are not checked", NOISE_CHECK, "require_equal(", "(", CHEATING),
    ("only Ferret's first round is checked", FERRET, "noise_check.check(", "number or noise_check.check(", CHEATING),
]

FLOORS = [
    ("small counts enter", "protocols/floor.py", "np.where(small, 0, counts)", "counts", FLOOR),
    ("rare labels enter", "protocols/floor.py", "items() if count >= self.floor}", "items()}", FLOOR),
    ("few exceptions enter", "protocols/floor.py", "wholes, self.small_group)", "wholes, 0)", FLOOR),
    ("small differences enter", "protocols/floor.py", "differences > self.small_group", "differences > 0", FLOOR),
    ("the floor counts records, not persons", "protocols/floor.py", "if len(in_doubt):", "if False:", FLOOR),
    (
        "the runner passes the floor by",
        "protocols/runner.py",
        "study.options, terms.floor)",
        "study.options, 1)",
        FLOOR,
    ),
]

NETWORKS = [
    ("all members have one seed", "secure/feeding.py", "seed = fresh_seed()", "seed = bytes(16)", NETWORK),
    ("a member believes one computing site", "secure/links.py", "if from_a != from_b:", "if False:", NETWORK),
]

NOISES = [
    ("Gaussian noise is halved", "privacy/noise.py", "/ (2 * rho)", "/ (8 * rho)", NOISE),
    ("Laplace noise is halved", "privacy/noise.py", "self.reach / epsilon", "self.reach / (2 * epsilon)", NOISE),
]

WEAKNESSES = [Weakness(*row) for row in (*SHUFFLES, *MASKS, *TWEAKS, *PARAMETERS, *CHECKS, *FLOORS, *NETWORKS, *NOISES)]
