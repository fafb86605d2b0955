"""XES logs (IEEE 1849), as a table with a row for each event. A trace that has none gets a row with no activity.

A column is an attribute of the event, or else of its trace. `case:KEY` is always the trace's. The columns `case`,
`activity` and `time` are the trace's name and the attributes that give the activity and the time.
"""

from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from comine.base.labels import numbering
from comine.base.text import fold
from comine.readers.cells.numbers import by_value
from comine.readers.cells.text import excerpt
from comine.readers.formats.tabular import assemble
from comine.readers.formats.xml import Element, elements
from comine.readers.recipe_file import recipe_of
from comine.readers.source import Source
from comine.readers.table import Column, Table, cell_cleaner

_NAME, _TIMESTAMP = "concept:name", "time:timestamp"
_TRANSITION, _STATE = "lifecycle:transition", "lifecycle:state"
_CASE, _ACTIVITY, _TIME = "case", "activity", "time"
_OF_TRACE = "case:"

# The standard's transitions by which an activity is planned, begun, paused, skipped or given up.
_UNFINISHED = {
    *("schedule", "assign", "reassign", "start", "suspend", "resume"),
    *("autoskip", "manualskip", "withdraw", "ate_abort", "pi_abort"),
}
# The same among the states of its other model, BPAF.
_UNFINISHED_STATES = ("open", "closed.cancelled")
_STARTS = ("start", "open.running", "open.running.inprogress")

Attributes = dict[str, str]  # by folded key


def xes_table(source: Source) -> Table:
    """`source.options` becomes those of an event log with this table's columns."""
    keys = _plan_columns(source)
    log = _Log(source, keeps_every_event=not {_TRANSITION, _STATE}.isdisjoint(keys.values()))
    numberings: list[dict[str, int]] = [numbering() for _ in keys]
    codes, lines = array("i"), array("q")
    for line, row in log.rows():
        codes.extend([numbers[row.get(key, "")] for numbers, key in zip(numberings, keys.values(), strict=True)])
        lines.append(line)
    log.finish(keys)
    matrix = np.array(codes, np.int32).reshape(-1, len(keys))
    columns = {position: Column(list(numbers), matrix[:, position]) for position, numbers in enumerate(numberings)}
    return assemble(source, list(keys), columns, np.array(lines))


def _plan_columns(source: Source) -> dict[str, str]:
    """For each column that is needed, the key of its attribute."""
    options, recipe = source.options, recipe_of(source.options)
    activities = options.item_column or (_NAME,)
    times = [_TIMESTAMP if fold(name) == _TIME else name for name in options.time_column] or [_TIMESTAMP]
    aliases = {_CASE: _CASE, _ACTIVITY: fold(activities[0]), _TIME: fold(times[0])}
    if recipe and recipe.changes(_ACTIVITY) and not recipe.changes(activities[0]):
        activities = (_ACTIVITY, *activities[1:])
    if recipe and recipe.changes(_TIME):
        times = [_TIME, *times[1:]]
    source.options = replace(
        options,
        layout="events",
        id_column=_CASE,
        item_column=activities,
        time_column=times,
        ids="per-file",
        file_type="xes",
    )

    named = source.options.named_columns
    names = recipe.raw_columns(named) if recipe else named
    return {fold(name): aliases.get(fold(name), fold(name)) for name in names}


class _Log:
    """One pass over a log, which notes the attributes that it has and the events that are left out."""

    def __init__(self, source: Source, keeps_every_event: bool) -> None:
        self._source, self._keeps_every_event = source, keeps_every_event
        self._fold, self._cleaner = cache(fold), cell_cleaner(source)
        self._names: set[str] = set()
        self._keys: set[str] = set()
        self._left_out = Counter[str]()

    def rows(self) -> Iterator[tuple[int, Attributes]]:
        for element in elements(self._source, self._source.chunks(), "log"):
            if element.tag == "trace":
                yield from self._rows_of(element)
            elif element.tag == "event":
                self._source.bad_record("this event is in no trace", element.line)

    def _rows_of(self, trace: Element) -> list[tuple[int, Attributes]]:
        own = self._attributes(trace)
        shared = {key: value for key, value in own.items() if key not in (_NAME, _TIMESTAMP)}
        shared |= {_OF_TRACE + key: value for key, value in own.items()}
        case = {_CASE: self._distinct_name(own.get(_NAME, ""))}
        events = [(event.line, shared | self._attributes(event) | case) for event in trace.all("event")]
        self._keys.update(*(event for _, event in events))
        counted = events if self._keeps_every_event else self._one_for_each_activity(events)
        return counted or [(trace.line, shared | case)]

    def _attributes(self, element: Element) -> Attributes:
        attributes = {}
        for child in element.children:
            if key := child.attributes.get("key"):
                value = child.attributes.get("value", "")
                attributes[self._fold(key)] = by_value(value) if child.tag == "float" else value
        return attributes

    def _distinct_name(self, name: str) -> str:
        """Each trace is a record, even if another has its name. Only the names that are made here end in `#N`."""
        name = self._cleaner(name)
        if not name or name in self._names or "#" in name:
            name = f"{name}#{len(self._names) + 1}"
        self._names.add(name)
        return name

    def _one_for_each_activity(self, events: list[tuple[int, Attributes]]) -> list[tuple[int, Attributes]]:
        """An activity counts when it completes. In a trace where none does, it counts when it starts."""
        stages = [self._unfinished_stage(event) for _, event in events]
        if not any(stages):
            return events
        counted = _STARTS if all(stages) else ("",)
        self._left_out.update(stage for stage in stages if stage not in counted)
        return [event for event, stage in zip(events, stages, strict=True) if stage in counted]

    def _unfinished_stage(self, event: Attributes) -> str:
        """Or "" if the event completes its activity, or has a stage that the standard does not define, or none."""
        if _TRANSITION in event:
            transition = self._fold(event[_TRANSITION])
            return transition if transition in _UNFINISHED else ""
        state = self._fold(event.get(_STATE, ""))
        return state if state.startswith(_UNFINISHED_STATES) else ""

    def finish(self, keys: dict[str, str]) -> None:
        source = self._source
        if self._left_out:
            stages = ", ".join(f"{count:,} {stage}" for stage, count in self._left_out.most_common())
            source.remark(f"an activity counts once, so these events are left out: {excerpt(stages, 200)}.")
        absent = [key for key in keys.values() if key not in self._keys and key != _TIMESTAMP]
        if absent and self._keys:
            spelled = {fold(name): name for name in source.options.named_columns}.get(absent[0], absent[0])
            known = excerpt(", ".join(sorted(self._keys - {_CASE})), 300)
            raise source.error(f"no event has the attribute {spelled!r}; choose from: {known}")
