"""One site's part in a study, whatever its mode."""

from collections.abc import Callable

from comine.mining.interfaces import Records
from comine.protocols.discover import discover
from comine.protocols.session import Outcome, Session
from comine.protocols.verify import verify
from comine.secure.channel import Channel
from comine.study.definition import Study


def run_study(
    channel: Channel, study: Study, records: Records, floor: int, report: Callable[[str], None]
) -> tuple[Outcome, dict[str, int]]:
    """Returns the outcome, and the figures about the run that the analyst may see."""
    session = Session(channel, study, records.prepared(study.options), floor, report)
    if study.options.mode == "verify":
        return verify(session), {}  # its traffic would show the size of the overlap
    if study.options.mode == "release":
        from comine.protocols.release import release  # loads OpenDP

        return release(session), {}
    outcome = discover(session)
    comparisons = session.comparator.comparisons
    return outcome, {"comparisons": comparisons, "round_trips": channel.round_trips, "bytes": channel.bytes}
