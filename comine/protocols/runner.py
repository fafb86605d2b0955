"""One site's part in a study, whatever its mode."""

from collections.abc import Collection

from comine.base.progress import Report
from comine.mining.interfaces import Records
from comine.protocols.floor import floored
from comine.protocols.session import Outcome, Session
from comine.secure.channel import Channel
from comine.study.definition import Study
from comine.study.extras import Extra
from comine.study.modes import mode_of


def run_study(
    channel: Channel,
    study: Study,
    records: Records,
    floor: int,
    report: Report,
    extras: Collection[Extra] = (),
) -> tuple[Outcome, dict[str, int]]:
    """Returns the outcome, and the figures about the run that the analyst may see.

    `extras` are the disclosures that the site's approval covers.
    """
    mode = mode_of(study.options)
    if mode.runner is None:
        raise ValueError(f"{study.options.mode} is not for two sites")
    # Only a protocol that adds noise gets past the floor.
    entering = records.prepared(study.options) if mode.noisy else floored(records, study.options, floor)
    session = Session(channel, study, entering, floor, report, extras)
    outcome: Outcome = mode.runner.load()(session, entering)
    if not mode.shows_traffic:
        return outcome, {}
    comparisons = session.arithmetic.comparisons
    return outcome, {"comparisons": comparisons, "round_trips": channel.round_trips, "bytes": channel.bytes}
