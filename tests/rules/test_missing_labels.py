"""`--map =NEW`: rows with no label count as NEW."""

from math import nan

import pyarrow as pa
import pytest
from rules.columns import class_labels, estimate, pairs, write_files

import stream_priors as sp


@pytest.mark.parametrize(
    ("content", "new", "expected"),
    [
        ("i,y\n1,1\n2,\n3,0\n", "0", [(0, 2), (1, 1)]),
        ({"y": [1, None, 0]}, "0", [(0, 2), (1, 1)]),
        ({"y": [1, None, 0]}, "none", [("0", 1), ("1", 1), ("none", 1)]),
        ({"y": [1.5, nan, None]}, "0", [(0.0, 2), (1.5, 1)]),
        ({"y": [True, None]}, "False", [(False, 1), (True, 1)]),
        ({"y": ["a", "", None]}, "b", [("a", 1), ("b", 2)]),
        (class_labels([1, -1, None], ["neg", "pos"]), "neg", [(0, 2), (1, 1)]),
    ],
)
def test_every_kind_of_missing_label(tmp_path, content, new, expected):
    result = estimate(write_files(tmp_path, content), map=f"={new}")
    assert (pairs(result), result["missing"]) == (expected, 0)


def test_it_takes_in_labels_called_missing_and_leaves_the_type_to_the_others(tmp_path):
    sources = [pa.table({"y": [None]}), pa.table({"y": [1, 9]})]
    assert pairs(estimate(sources, map={None: 0}, missing=9)) == [(0, 2), (1, 1)]


@pytest.mark.parametrize("labels", [["a", None, None], [["a"], None, None]])
def test_such_rows_have_their_group_and_need_their_amount(labels):
    columns = {"y": labels, "g": [1, 1, 2], "n": [2, 3, 5]}
    for amount in "weight", "count":
        result = estimate(columns, map="=b", by="g", **{amount: "n"})
        assert pairs(result, "prior") == [("a", 0.2), ("b", 0.8)]
        assert [pairs(group, "prior") for group in result["groups"]] == [[("a", 0.4), ("b", 0.6)], [("b", 1)]]
        with pytest.raises(sp.StreamPriorsError, match=r"row 3: .* is missing on a labelled row"):
            estimate(columns | {"n": [2, 3, None]}, map="=b", **{amount: "n"})


def test_in_lists():
    columns = {"y": [["a", None], None, [], ["b"]]}
    assert pairs(estimate(columns, map="=b", lists="set"), "prior") == [("a", 0.25), ("b", 0.5)]
    assert pairs(estimate(columns, map="=b", lists="items")) == [("a", 1), ("b", 2)]
    assert sp.Counts(map="=b").update(["a", None]).estimate().classes == ["a", "b"]
