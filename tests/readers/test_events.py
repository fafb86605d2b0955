"""Event logs in tables, and their times."""

from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reader_samples import TIMED, check_graphs, edges_of

import comine
from comine.errors import InputError


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%d.%m.%Y %H:%M", "%d-%b-%y %I:%M %p", "%a, %d %B %Y %H:%M:00", "%Y/%m/%d %H:%M"]),
)
def test_dates_are_read_as_strftime_writes_them(write, moment, spelling):
    moment = moment.replace(second=0, microsecond=0)
    times = [
        (moment - timedelta(seconds=1)).isoformat(),
        moment.strftime(spelling),
        (moment + timedelta(seconds=1)).isoformat(),
    ]
    text = "c;a;t\n" + "".join(f"1;{'xyz'[index]};{times[index]}\n" for index in (2, 1, 0))
    data = comine.read(write("e.csv", text), id_column="c", item_column="a", time_column="t", date_order="day-first")
    check_graphs(data, [(["x", "y", "z"], [(0, 1, ""), (1, 2, "")])], True)


def test_rows_may_be_in_order_with_no_times(read):
    data = read(
        "e.csv", "c,a\n1,open\n2,open\n1,wait\n2,close\n1,close\n", layout="events", id_column="c", item_column="a"
    )
    assert edges_of(data) == [["open>wait", "wait>close"], ["open>close"]]


@pytest.mark.parametrize("columns", [("day", "clock"), ("clock", "day")])
@pytest.mark.parametrize(
    "clocks", [("9:05", "16:00", "8:00"), ("12:05 AM", "1:00:30 p.m.", "12:00 am"), ("0:00", "24:00:00", "0:01")]
)
def test_the_date_and_the_time_may_be_two_columns(read, columns, clocks):
    text = "c,a,day,clock\n1,z,2024-03-06,{2}\n1,y,2024-03-05,{1}\n1,x,5 March 2024,{0}\n".format(*clocks)
    assert edges_of(read("e.csv", text, **TIMED | {"time_column": columns})) == [["x>y", "y>z"]]


def test_a_second_column_may_number_the_events_of_a_day(read):
    text = "c,a,t,n\n1,y,2024-03-05,10\n1,x,2024-03-05,9\n"
    assert edges_of(read("e.csv", text, **TIMED | {"time_column": ["t", "n"]})) == [["x>y"]]


def test_times_of_day_alone_give_no_order(read):
    with pytest.raises(InputError, match="times but no dates"):
        read("e.csv", "c,a,t\n1,x,23:00\n1,y,01:00\n", **TIMED)


def test_several_columns_make_one_activity(read):
    text = "c,a,who,t\n1,open,desk,1\n1,open,lab,2\n1,,,\n"
    assert edges_of(read("e.csv", text, **TIMED | {"item_column": ["a", "who"]})) == [["open+desk>open+lab"]]


def test_zones_are_compared_as_moments(read):
    text = "c,a,t\n1,y,2024-03-05T09:30Z\n1,x,5 Mar 2024 10:00 +01\n"
    assert edges_of(read("e.csv", text, **TIMED)) == [["x>y"]]
