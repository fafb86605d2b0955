"""The one way in which a check against a cheating peer fails."""

import hmac

from comine.errors import CheckError


def require_equal(claimed: bytes, expected: bytes, subject: str) -> None:
    """The time taken does not show where the two differ."""
    if not hmac.compare_digest(claimed, expected):
        raise CheckError(f"the check of {subject} failed")
