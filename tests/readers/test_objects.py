"""Python's own objects."""

from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from reader_samples import BASKETS, LONG, itemsets, of_baskets
from scipy import sparse

import comine
from comine.errors import InputError


def test_matrices_and_one_hot_frames():
    names = ["bread", "crème", "tea", "007"]
    frame = pd.DataFrame([[name in row for name in names] for row in BASKETS], columns=names)
    with_stored_zero = sparse.csr_array(np.ones((4, 4)))
    with_stored_zero.data[:] = frame.to_numpy().ravel()
    assert (
        itemsets(frame)
        == itemsets(frame.astype("Sparse[bool]"))
        == itemsets(frame.astype(int), layout="onehot")
        == of_baskets(BASKETS)
    )
    assert itemsets(with_stored_zero, names=names) == itemsets(frame.to_numpy(), names=names) == of_baskets(BASKETS)
    with pytest.raises(InputError, match="layout"):
        comine.mine(frame.astype(int), min_count=1)
    with pytest.raises(InputError, match="record 0: a basket is a list"):
        comine.mine(["bread milk"], min_count=1)


def test_missing_values_are_no_items():
    rows = [["tea", pd.NA, None, np.nan, pd.NaT, np.float32("nan"), Decimal("nan")], ("tea",), {"tea"}, iter(["tea"])]
    assert itemsets(rows) == of_baskets([["tea"]] * 4)


def test_values_that_are_equal_keep_their_own_text():
    rows = [[True], [1], [1.0], [np.int64(1)], [("age", 40)]]
    assert itemsets(rows) == of_baskets([["true"], ["1"], ["1"], ["1"], ["('age', 40)"]])


@pytest.mark.parametrize("make", [np.array, list, lambda rows: np.array(rows, float)])
def test_zeros_and_ones_could_be_one_hot_or_items(make):
    rows = make([[1, 0, 1], [0, 1, 1]])
    with pytest.raises(InputError, match="layout='onehot'"):
        comine.mine(rows, min_count=1)
    assert itemsets(rows, layout="onehot", names="a,b,c") == of_baskets([["a", "c"], ["b", "c"]])
    assert itemsets(rows, layout="baskets") == of_baskets([["0", "1"], ["0", "1"]])


def test_an_array_of_other_numbers_is_baskets():
    assert itemsets(np.array([[1, 2], [0, 1]])) == of_baskets([["1", "2"], ["0", "1"]])


def test_a_frame_of_booleans_may_have_gaps():
    frame = pd.DataFrame({"tea": [True, None], "jam": [True, True]}, dtype="boolean")
    assert itemsets(frame) == of_baskets([["tea", "jam"], ["jam"]])


def test_a_dictionary_is_a_basket_only_of_quantities():
    assert itemsets([{"tea": 2, "jam": 0.5}]) == of_baskets([["tea", "jam"]])
    for row in ({"tea": True, "jam": False}, {"drink": "tea"}):
        with pytest.raises(InputError, match=r"record 0: .*DataFrame"):
            comine.mine([row], min_count=1)


@pytest.mark.parametrize("data", [[], pd.DataFrame(), [np.array(1)], np.empty((0, 2))])
def test_what_holds_no_baskets_is_refused(data):
    with pytest.raises(InputError):
        comine.mine(data, min_count=1)


def test_an_index_may_hold_the_ids():
    frame = pd.DataFrame({"id": [1, 1, 2], "item": ["tea", "jam", "tea"]}).set_index("id")
    assert itemsets(frame, **LONG) == of_baskets([["tea", "jam"], ["tea"]])


@pytest.mark.parametrize(
    "mixed", [[nx.path_graph(2), ["tea"]], [["tea"], nx.path_graph(2)], [nx.path_graph(2), nx.DiGraph()]]
)
def test_mixtures_are_fatal(mixed):
    with pytest.raises(InputError, match=r"record 1: .* are mixed$"):
        comine.mine(mixed, min_count=1, skip_bad_records=True)
