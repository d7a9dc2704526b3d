import json
import shlex

import pytest
from helpers import run_cli
from rules.columns import cells, estimate, pairs, write_files

import stream_priors as sp


@pytest.mark.parametrize(
    ("labels", "mend"),
    [
        (["spam", "spam", "Spam"], "--map Spam=spam"),
        (["not spam", "not spam", "not  spam"], "--map 'not  spam=not spam'"),
        (["spam", "spam."], "--map spam.=spam"),
        (["spam", "spam", "ｓｐａｍ"], "--map 'ｓｐａｍ=spam'"),
        (["01", "1"], "--map 01=1"),
        (["1.10", "1.1"], "--map 1.10=1.1"),
        (["a", "N/A"], "--missing N/A"),
        (["a", "?"], "--missing '?'"),
        (["0", "1", "1", "oops"], "--missing oops or --map oops=NEW"),
        (["a", "b", "Total"], "--missing Total"),
        (["0", "1", "1", "0,1"], "--label-separator ,"),
    ],
)
def test_a_likely_mistake_is_counted_apart_and_its_mend_is_named(tmp_path, labels, mend):
    result = estimate(write_files(tmp_path, cells(*labels)))
    assert len(result["classes"]) == len(set(labels))
    [warning] = result["warnings"]
    assert warning.endswith(mend)


@pytest.mark.parametrize(
    "labels",
    [
        *(["C", "C++", "C#"], ["A+", "A-", "A"], ["total", "total", "a"]),
        *(["NN", ",", ":", "?", "--"], ["NN", "."], ["+", "-"], ["0,1", "0,10"], ["1 2", "12"]),
    ],
)
def test_labels_that_are_merely_close_get_no_warning(tmp_path, labels):
    assert estimate(write_files(tmp_path, cells(*labels)))["warnings"] == []


@pytest.mark.parametrize("labels", [["k=v", "K=v"], ["<=50K", "<=50K."], ["-a", "-A"], ["it's!", "it's"]])
def test_the_mend_works_as_it_is_printed(tmp_path, labels):
    [path] = write_files(tmp_path, cells(*labels))
    mend = shlex.split(estimate(path)["warnings"][0].partition("pass ")[2])
    mended = json.loads(run_cli("estimate", path, "-l", "y", "--format", "json", *mend).stdout)
    assert [count for _, count in pairs(mended)] == [2]


def test_a_total_in_each_file_is_pointed_out(tmp_path):
    assert "--missing Total" in estimate(write_files(tmp_path, *[cells("a", "Total")] * 3))["warnings"][0]


def test_a_repeat_of_a_lone_header_is_counted_and_pointed_out(tmp_path):
    result = estimate(write_files(tmp_path, "kind\na\nkind\nb\n"), "kind")
    assert pairs(result) == [("a", 1), ("b", 1), ("kind", 1)]
    assert "repeat of the header" in result["warnings"][0]


@pytest.mark.parametrize(
    ("option", "rows"),
    [
        ("count", "a,1\nb,2\nTotal,3"),
        ("weight", "a,0.1\nb,0.2\nTOTAL,0.3"),
        ("count", "a,1\n,4\nb,2\nTotal,7"),
        ("count", "a,1\nTotal,1\nb,2\nTotal,2\nTotal,3"),
        ("count", "a,1\nTotal,1\nb,2\nTotal,2\nGrand Total,3"),
        ("count", "a|b,1\nb,2\nTotal,3"),
    ],
)
def test_a_total_that_is_the_sum_of_the_rest_is_an_error(tmp_path, option, rows):
    with pytest.raises(sp.StreamPriorsError, match=r"total row.*missing="):
        estimate(write_files(tmp_path, f"y,n\n{rows}"), label_separator="|" if "|" in rows else None, **{option: "n"})


@pytest.mark.parametrize("amount", ["weight", "count"])
def test_a_group_that_is_the_sum_of_the_rest_is_an_error(tmp_path, amount):
    rows = "g,y,n\neu,1,5\nus,1,2\nus,2,1\nTotal,1,7\n"
    options = {"by": "g", amount: "n"}
    assert len(estimate(write_files(tmp_path, rows), **options)["groups"]) == 3
    files = write_files(tmp_path, rows + "Total,2,1\n")
    with pytest.raises(sp.DataError, match=r"sum of the other groups.*g != Total"):
        estimate(files, **options)
    assert pairs(estimate(files, where="g != Total", **options), amount) == [(1, 7), (2, 1)]


def test_a_total_that_is_not_the_sum_is_a_class(tmp_path):
    result = estimate(write_files(tmp_path, {"y": ["partial", "total"], "n": [5, 3]}), count="n")
    assert (pairs(result), result["warnings"]) == ([("partial", 5), ("total", 3)], [])


@pytest.mark.parametrize(
    ("rows", "classes"),
    [
        ("total,1\npartial,1\n" * 50, None),
        ("total,1\ntotal,1\npartial,1\nnone,1\n" * 25, None),
        ("total,2\npartial,1\npartial,1\n" * 25, None),
        ("total,50\npartial,30\nnone,20\n", "total,partial,none"),
    ],
    ids=["halves", "half of three", "balanced", "listed"],
)
def test_a_class_called_total_may_equal_the_rest(tmp_path, rows, classes):
    for amount in "weight", "count":
        result = estimate(write_files(tmp_path, "y,n\n" + rows), classes=classes, **{amount: "n"})
        assert ("total", 0.5) in pairs(result, "prior")
