"""Every error that users are meant to see, with its exit status."""

from comine.v1.study_pb2 import Failure


def printable(text: str) -> str:
    """Spell out the control characters, which a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class ComineError(Exception):
    exit_status = 4


class InputError(ComineError, ValueError):
    """A file or an option is at fault."""

    exit_status = 2


class SiteError(ComineError):
    """A site cannot be reached, or its answer makes no sense."""


class ClusterError(ComineError):
    """A site's Dask cluster failed. The message holds no records."""


class ChangedShardError(ClusterError):
    exit_status = 2


class RefusedError(ComineError):
    """A site does not serve this caller."""

    exit_status = 3


class PendingError(ComineError):
    """An operator has yet to approve the study."""

    exit_status = 5


class StudyError(ComineError):
    """A study ended early. Only `failure` and `culprit` leave a site; `detail` is for the local log.

    In a network, `culprit` is the other site at which it ended: a fingerprint at a site, and a name at the analyst.
    """

    def __init__(self, failure: Failure.ValueType, detail: str = "", *, site: str = "", culprit: str = "") -> None:
        self.failure = failure
        self.detail = detail
        self.culprit = culprit
        self.exit_status, template = _FAILURES.get(failure, _FAILURES[Failure.FAILURE_INTERNAL])
        message = template.format(other=culprit or "the other site")
        super().__init__(f"{site}: {message}" if site else message)


class PatternLimitError(StudyError):
    def __init__(self) -> None:
        super().__init__(Failure.FAILURE_PATTERN_LIMIT)


class ProtocolError(StudyError):
    """The peer sent something that the protocol does not allow."""

    def __init__(self, detail: str) -> None:
        super().__init__(Failure.FAILURE_PROTOCOL, detail)


class CheckError(StudyError):
    """The peer's messages had the right form, but no site that follows the protocol could have sent them."""

    def __init__(self, detail: str) -> None:
        super().__init__(Failure.FAILURE_CHECK, detail)


# Failures that may only echo one at another site.
ECHOES = (Failure.FAILURE_PEER, Failure.FAILURE_LINK)

_FAILURES = {
    Failure.FAILURE_UNKNOWN_DATASET: (3, "refused: the site offers this analyst no data set of that name"),
    Failure.FAILURE_UNKNOWN_PEER: (3, "refused: the site does not trust {other} or the analyst"),
    Failure.FAILURE_REJECTED: (3, "refused: the operator rejected the study"),
    Failure.FAILURE_FLOOR: (
        3,
        "refused: the threshold is below a site's min_count floor; raise it, or check any --target",
    ),
    Failure.FAILURE_POLICY_LIMIT: (3, "refused: --max-patterns or --list-size is above what the site's policy allows"),
    Failure.FAILURE_DATA_CHANGED: (
        3,
        "refused: the study or its data set changed after it was submitted; submit it anew",
    ),
    Failure.FAILURE_BUDGET: (3, "refused: the release would overspend the site's privacy budget"),
    Failure.FAILURE_HOPELESS: (3, "refused: the release could find nothing, so nothing was charged; see `comine plan`"),
    Failure.FAILURE_LIST_SIZE: (3, "refused: a site's own patterns or rules do not fit; raise --list-size"),
    Failure.FAILURE_POLICY_PEERS: (3, "refused: the data set's policy does not list {other} in `peers`"),
    Failure.FAILURE_POLICY_COMPUTING: (3, "refused: the data set's policy does not list {other} in `computing`"),
    Failure.FAILURE_POLICY_MODES: (3, "refused: the data set's policy does not list this mode in `modes`"),
    Failure.FAILURE_POLICY_COUNTS: (3, "refused: the data set's policy has `counts = false`"),
    Failure.FAILURE_POLICY_EXTRAS: (3, "refused: the data set's policy does not list all that this asks in `extras`"),
    Failure.FAILURE_BUDGET_UNIT: (
        3,
        "refused: the site's budget is kept for records and this release is for persons, or the reverse",
    ),
    Failure.FAILURE_TOO_SMALL: (3, "refused: the data set has fewer records, or persons, than its floor"),
    Failure.FAILURE_CERTAINTY: (
        2,
        "--min-confidence 1 cannot be shown under a floor, because a site hides whether a rule has a few "
        "exceptions or none; ask for a lower confidence, such as 0.95",
    ),
    Failure.FAILURE_UNSTATED: (
        2,
        "no release can be made from this data set, because its records settled how it is read; "
        "the operator must add it again with the options that `add` named",
    ),
    Failure.FAILURE_SCHEMA: (2, "the data sets differ in their kind or their columns"),
    Failure.FAILURE_NO_OVERLAP: (
        2,
        "the sites have no label in common that reaches both floors; check that both code their data alike",
    ),
    Failure.FAILURE_PATTERN_LIMIT: (
        2,
        "the result passes the limit on patterns or rules; raise the thresholds, set --max-size, "
        "raise --max-patterns, or use --keep maximal without rules",
    ),
    Failure.FAILURE_MISMATCH: (4, "the sites hold different studies under one id, or run different protocol versions"),
    Failure.FAILURE_PEER: (4, "the study ended at {other}"),
    Failure.FAILURE_LINK: (4, "{other} cannot be reached, or the link to it was lost"),
    Failure.FAILURE_PROTOCOL: (4, "{other} sent a message that the protocol does not allow"),
    Failure.FAILURE_CHECK: (
        4,
        "{other} failed a check against cheating, so this site has suspended its standing approvals with it",
    ),
    Failure.FAILURE_INTERNAL: (4, "the study failed at the site; its operator will find the cause in the log"),
    Failure.FAILURE_STOPPED: (4, "the site was stopped during the study"),
    Failure.FAILURE_CANCELLED: (4, "the study was cancelled"),
    Failure.FAILURE_DISK: (4, "the site cannot write to its disk"),
    Failure.FAILURE_DAMAGED: (4, "a stored file at the site is damaged; its operator will find the remedy in the log"),
    Failure.FAILURE_FROZEN: (4, "the process that ran the study at the site stopped responding"),
    Failure.FAILURE_MEMORY_LIMIT: (4, "the study passed the site's memory limit"),
    Failure.FAILURE_TIME_LIMIT: (4, "the study passed the site's time limit"),
}
