"""XES logs: lifecycles and attributes."""

import pytest
from reader_samples import EVENTS, FLOW, HABITS, check_graphs, edges_of, xes

import comine
from comine.errors import InputError


def attributes(values):
    return "".join(f'<string key="{key}" value="{value}"/>' for key, value in values.items())


def log(*traces):
    """A trace is its attributes, and then those of each event."""
    bodies = (
        attributes(own) + "".join(f"<event>{attributes(each)}</event>" for each in events) for own, *events in traces
    )
    return "<log>" + "".join(f"<trace>{body}</trace>\n" for body in bodies) + "</log>"


def staged(events, key="lifecycle:transition"):
    """A log of one trace, from `activity/stage` words."""
    return log([{}, *(dict(zip(("concept:name", key), event.split("/"), strict=False)) for event in events.split())])


@pytest.mark.parametrize("habit", HABITS)
def test_logs_as_people_save_them(read, habit):
    check_graphs(read("l.xes", HABITS[habit](xes(EVENTS))), FLOW, True)


@pytest.mark.parametrize(
    ("events", "edges"),
    [
        ("a/start a/complete b/start b/complete", ["a>b"]),
        ("a/SCHEDULE a/START a/suspend a/resume a/COMPLETE b", ["a>b"]),
        ("a/start b/start b/complete a/complete", ["b>a"]),
        ("a/start a/complete a/start a/complete", ["a>a"]),
        ("a/complete b/start b/ate_abort c/withdraw d/autoskip e/unknown", ["a>e"]),
        ("a/schedule a/start b/start", ["a>b"]),
        ("a/Queued b/Accepted", ["a>b"]),
        ("a/schedule b/start", []),
    ],
)
def test_an_activity_counts_once(read, events, edges):
    assert edges_of(read("l.xes", staged(events))) == [edges]


def test_the_states_of_the_other_model(read):
    events = "a/Open.Running a/Closed.Completed b/Closed.Cancelled.Aborted c/Closed.Completed.Success"
    assert edges_of(read("l.xes", staged(events, "lifecycle:state"))) == [["a>c"]]


def test_naming_the_transition_keeps_every_event(read, write):
    text = staged("a/start b/start b/complete a/complete")
    both = read("l.xes", text, item_column=["concept:name", "lifecycle:transition"])
    assert edges_of(both) == [["a+start>b+start", "b+complete>a+complete", "b+start>b+complete"]]
    recipe = write("r.toml", '[[filter]]\ncolumn = "lifecycle:transition"\nkeep = ["start"]')
    assert edges_of(read("l.xes", text, recipe=recipe)) == [["a>b"]]


TICKETS = log(
    [
        {"concept:name": "1", "region": "north", "customer": "ann"},
        {"concept:name": "open", "org:role": "desk", "Activity": "O"},
        {"concept:name": "close", "org:role": "lab", "Activity": "C"},
    ],
    [
        {"concept:name": "1", "region": "south", "customer": "ann"},
        {"concept:name": "open", "org:role": "lab", "Activity": "O"},
        {"concept:name": "wait", "org:role": "lab", "Activity": "W"},
    ],
)


@pytest.mark.parametrize(
    ("recipe", "options", "edges"),
    [
        ("", {"item_column": "org:role"}, [["desk>lab"], ["lab>lab"]]),
        ("", {"item_column": "Activity"}, [["O>C"], ["O>W"]]),
        ('[[filter]]\ncolumn = "region"\nkeep = ["south"]', {}, [["open>wait"]]),
        ('[[filter]]\ncolumn = "case:region"\ndrop = ["south"]', {}, [["open>close"]]),
        ('[[filter]]\ncolumn = "org:role"\nkeep = ["lab"]', {}, [[], ["open>wait"]]),
        ('[[filter]]\ncolumn = "activity"\ndrop = ["wait"]', {}, [["open>close"], []]),
        ('[columns.activity]\nmap = { wait = "close" }', {}, [["open>close"]] * 2),
        ('[columns."concept:name"]\nmap = { wait = "close" }', {}, [["open>close"]] * 2),
        ('[columns.step]\nfrom = "org:role"', {"item_column": "step"}, [["desk>lab"], ["lab>lab"]]),
    ],
)
def test_recipes_and_options_see_the_attributes(read, write, recipe, options, edges):
    assert edges_of(read("l.xes", TICKETS, recipe=write("r.toml", recipe), **options)) == edges


def test_an_attribute_may_name_the_person(read):
    assert read("l.xes", TICKETS, person_column="customer").people.tolist() == [0, 0]


@pytest.mark.parametrize("name", ["Activity", "org:role"])
def test_an_attribute_that_no_event_has_is_refused(read, name):
    with pytest.raises(InputError, match=f"no event has the attribute '{name}'; choose from: concept:name"):
        read("l.xes", staged("a b"), item_column=name)


def test_traces_of_different_files_stay_apart(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.xes").write_text(TICKETS)
    assert edges_of(comine.read(tmp_path)) == [["open>close"], ["open>wait"]] * 2
