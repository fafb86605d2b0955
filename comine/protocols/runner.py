"""One site's part in a study, whatever its mode."""

from comine.base.progress import Report
from comine.mining.interfaces import Records
from comine.protocols.floor import floored
from comine.protocols.session import Outcome, Session
from comine.secure.links import Links
from comine.study.definition import Study
from comine.study.modes import mode_of
from comine.study.terms import Terms


def run_study(
    links: Links,
    study: Study,
    records: Records,
    terms: Terms,
    report: Report,
) -> tuple[Outcome, dict[str, int]]:
    """Returns the outcome, and the figures about the run that the analyst may see."""
    mode = mode_of(study.options)
    if mode.runner is None:
        raise ValueError(f"{study.options.mode} is no study")
    # Only a protocol that adds noise gets past the floor.
    entering = records.prepared(study.options) if mode.noisy else floored(records, study.options, terms.floor)
    session = Session(links, study, entering, terms, report)
    outcome: Outcome = mode.runner.load()(session, entering)
    if not mode.shows_traffic:
        return outcome, {}
    comparisons = session.arithmetic.comparisons
    round_trips = max(channel.round_trips for channel in links.computing)
    return outcome, {"comparisons": comparisons, "round_trips": round_trips, "bytes": links.traffic}
