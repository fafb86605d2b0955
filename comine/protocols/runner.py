"""One site's part in a study, whatever its mode."""

from comine.base.progress import Report
from comine.mining.interfaces import Records
from comine.protocols.floor import floored
from comine.protocols.session import Outcome, Session
from comine.secure.channel import Channel
from comine.study.definition import Study
from comine.study.modes import mode_of
from comine.study.terms import Terms


def run_study(
    channel: Channel,
    study: Study,
    records: Records,
    terms: Terms,
    report: Report,
) -> tuple[Outcome, dict[str, int]]:
    """Returns the outcome, and the figures about the run that the analyst may see."""
    mode = mode_of(study.options)
    if mode.runner is None:
        raise ValueError(f"{study.options.mode} is not for two sites")
    # Only a protocol that adds noise gets past the floor.
    entering = records.prepared(study.options) if mode.noisy else floored(records, study.options, terms.floor)
    session = Session(channel, study, entering, terms, report)
    outcome: Outcome = mode.runner.load()(session, entering)
    if not mode.shows_traffic:
        return outcome, {}
    comparisons = session.arithmetic.comparisons
    return outcome, {"comparisons": comparisons, "round_trips": channel.round_trips, "bytes": channel.bytes}
