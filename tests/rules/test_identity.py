"""What a label is: its type, its spelling, and which values are one class."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from math import nan
from unicodedata import normalize

import pyarrow as pa
import pytest
from rules.columns import cells, estimate, pairs, write_files

import stream_priors as sp


@pytest.mark.parametrize(
    ("contents", "label_type", "expected", "missing"),
    [
        ([cells("01", "1", "1")], "string", [("01", 1), ("1", 2)], 0),
        ([cells("1.10", "1.1")], "string", [("1.1", 1), ("1.10", 1)], 0),
        ([cells("NA", "None", "null", "")], "string", [("NA", 1), ("None", 1), ("null", 1)], 1),
        ([cells(*["1", "2"] * 30_000, "1.5")], "string", [("1", 30_000), ("1.5", 1), ("2", 30_000)], 0),
        ([cells(" a\t", "a", "a\u00a0", " ")], "string", [("a", 2), ("a\u00a0", 1)], 1),
        ([cells("10", "9.0", "9", "-0.0")], "integer", [(0, 1), (9, 2), (10, 1)], 0),
        ([cells("+1", "1")], "string", [("+1", 1), ("1", 1)], 0),
        ([cells("TRUE", "false", "True")], "boolean", [(False, 1), (True, 2)], 0),
        ([cells("1.0"), cells("x")], "string", [("1.0", 1), ("x", 1)], 0),
        ([cells("e\u0301"), {"y": ["é", "e\u0301"]}], "string", [("é", 3)], 0),
        ([{"y": ["", " a", "a", None]}], "string", [("", 1), (" a", 1), ("a", 1)], 1),
        ([{"y": pa.array([1], pa.int32())}, {"y": [1]}, cells("1")], "integer", [(1, 3)], 0),
        ([{"y": [1]}, {"y": [1.0, -0.0, 0.0, nan]}, cells("1")], "float", [(0, 2), (1, 3)], 1),
        ([{"y": pa.array([0.1], pa.float32())}, {"y": [0.1]}], "float", [(0.1, 2)], 0),
        ([{"y": [1]}, {"y": ["1", "a"]}], "string", [("1", 2), ("a", 1)], 0),
        ([{"y": [True]}, {"y": [1]}], "string", [("1", 1), ("true", 1)], 0),
        ([{"y": [2**53 + 1]}, {"y": [0.5]}], "string", [("0.5", 1), ("9007199254740993", 1)], 0),
        ([{"y": pa.nulls(2)}, {"y": pa.array([None], pa.string())}, {"y": [1]}], "integer", [(1, 1)], 3),
        ([{"y": [date(2026, 1, 2)]}, cells("2026-01-02")], "string", [("2026-01-02", 2)], 0),
        ([{"y": [datetime(2026, 1, 2, 3, tzinfo=UTC)]}], "string", [("2026-01-02T03:00:00+00:00", 1)], 0),
        ([{"y": [time(1, 2, 3, 500_000)]}], "string", [("01:02:03.500000", 1)], 0),
        ([{"y": [Decimal("1.50")]}, {"y": [Decimal("1.5")]}], "string", [("1.50", 2)], 0),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_identity_and_type_in_either_order_of_files(tmp_path, contents, label_type, expected, missing):
    for ordered in (contents, contents[::-1]):
        result = estimate(write_files(tmp_path, *ordered))
        assert (result["label_type"], pairs(result), result["missing"]) == (label_type, expected, missing)


@pytest.mark.parametrize(
    ("content", "options", "expected", "missing"),
    [
        (cells("1", "2.0", "NA"), {"missing": "NA"}, [(1, 1), (2, 1)], 1),
        (cells("-1.0", "2.0"), {"missing": "-1"}, [(2, 1)], 1),
        (cells("01", "1", "x"), {"missing": "1"}, [("01", 1), ("x", 1)], 1),
        (cells("1", "one"), {"map": "one=1"}, [(1, 2)], 0),
        (cells("yes", "no"), {"map": ["yes=True", "no=false"]}, [(False, 1), (True, 1)], 0),
        (cells("a", "b", "b"), {"map": ["a=b", "b=a"]}, [("a", 2), ("b", 1)], 0),
        (cells("a", "b", "c"), {"map": "a=b", "missing": "b"}, [("c", 1)], 2),
        (cells("a", "b"), {"map": "a="}, [("b", 1)], 1),
        ({"y": [1.0, 2.0]}, {"map": "1=one"}, [("2", 1), ("one", 1)], 0),
        ({"y": [True, False, True]}, {"map": ["true=1", "false=0"]}, [(0, 1), (1, 2)], 0),
        ({"y": ["", "a"]}, {"missing": ""}, [("a", 1)], 1),
        (cells("1.0", "2"), {"classes": "2,3,1"}, [(2, 1), (3, 0), (1, 1)], 0),
        (cells("a,b"), {"classes": 'c,"a,b"'}, [("c", 0), ("a,b", 1)], 0),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_missing_map_and_classes(tmp_path, content, options, expected, missing):
    result = estimate(write_files(tmp_path, content), **options)
    assert (repr(pairs(result)), result["missing"]) == (repr(expected), missing)


def test_a_rule_means_the_same_to_the_counter_and_after_it(tmp_path):
    lists = write_files(tmp_path, cells("1.0|2", "x"))
    assert pairs(estimate(lists, label_separator="|", map="1=2")) == [("2", 1), ("x", 1)]
    weighted = estimate(write_files(tmp_path, "y,w\n-1.0,\nx,2\n"), weight="w", missing="-1")
    assert (pairs(weighted, "weight"), weighted["missing"]) == ([("x", 2)], 1)


def test_a_struct_field_and_the_column_of_that_very_name(tmp_path):
    struct = {"s": [{"a": 1}, None]}
    assert pairs(estimate(write_files(tmp_path, struct), "s.a")) == [(1, 1)]
    assert pairs(estimate(write_files(tmp_path, struct | {"s.a": [2, 2]}), "s.a")) == [(2, 2)]


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ([cells("a"), cells("a", "b")], {"classes": "a"}, r"1\.csv: the data has 'b'"),
        ([{"y": [["a"]]}, {"y": ["a"]}], {}, r"lists in .*0\.parquet but single values in .*1\.parquet"),
        ([{"y": ["a"], "g": [["a"]]}], {"by": "g"}, "'g' holds lists"),
        ([cells("1|1.0")], {"label_separator": "|"}, r"line 2: .*map=\{'1\.0': '1'\}"),
    ],
)
def test_what_has_no_one_answer_is_refused(tmp_path, contents, options, message):
    with pytest.raises(sp.StreamPriorsError, match=message):
        estimate(write_files(tmp_path, *contents), **options)


def test_a_long_run_of_accents_is_composed_as_a_short_one_is(tmp_path):
    label = "한a" + "\u0301\u0316\u0f73" * 400 + "\u1112\u1161e\u0301"
    assert pairs(estimate(write_files(tmp_path, {"y": [label]}))) == [(normalize("NFC", label), 1)]
