"""What `--lists` and `--label-columns` accept and refuse. Their counts are held to a plain loop in tests/kernels."""

import json
from concurrent.futures import ProcessPoolExecutor

import datasets
import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from deltalake import write_deltalake
from helpers import counts_of, run_cli, write_parquet
from rules.columns import estimate, pairs, write_files

import stream_priors as sp

FLAGS = {"id": [1, 2, 3, 4], "is_b": [1, 0, None, 1], "is_a": [False, True, False, False], "g": [*"xxyy"]}


def flags(source, columns="is_*", **options):
    classes = estimate(source, None, label_columns=columns, **options)["classes"]
    return [(entry["label"], entry["count"], entry["missing"]) for entry in classes]


@pytest.mark.parametrize(
    ("lists", "sign"),
    [
        ([["O", "O", "O", "PER"]], "50% of their elements are repeats"),
        ([[0, 1], [1, 0]], "just 0 and 1"),
        ([[0.0, 1.0]], "just 0 and 1"),
        ([[True, False]], "just false and true"),
        ([[0.25, 0.75]], "fractions, such as 0.25"),
        (np.random.default_rng(0).random((300, 100)).tolist(), "fractions"),
    ],
)
def test_a_list_that_is_no_set_needs_a_choice(tmp_path, lists, sign):
    paths = write_files(tmp_path, {"y": lists})
    run = run_cli("estimate", *paths, "-l", "y", "--max-classes", 20_000)
    assert run.returncode == 1
    assert all(words in run.stderr for words in (sign, "--lists set", "--lists items", "--lists vector"))
    assert estimate(paths, lists="set")["total"] == estimate(paths, label_separator="|")["total"] == len(lists)


def test_only_the_rows_that_count_say_what_a_list_is():
    table = pa.table({"y": [["a", "a"], ["a", "b"]], "n": [1, 9]})
    assert counts_of(table, where="n > 1") == {"a": 1, "b": 1}
    assert counts_of(table, count="n") == {"a": 10, "b": 9}
    assert counts_of(pa.table({"y": [["a", "b"]]}), map={"a": 0, "b": 1}) == {"0": 1, "1": 1}
    with pytest.raises(sp.DataError, match="repeats"):
        counts_of(table, weight="n")


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ("['a', \"it's\", None, 'x, y']", ["a", "it's", None, "x, y"]),
        (str(np.arange(40) % 3), [0, 1, 2] * 13 + [0]),
        (str(np.array(["a b", "c"])), ["a b", "c"]),
        (str(np.eye(2)), [1, 0, 0, 1]),
        (str(np.array([True, False])), [True, False]),
        (str([np.int64(3), np.str_("a)")]), ["3", "a)"]),
        (json.dumps(['é😀"\\/\n', None]), ['é😀"\\/\n', None]),
        (ascii(["é😀'\"\t"]), ["é😀'\"\t"]),
        ('{a,"b, \\"c\\"",NULL,it\'s so}', ["a", 'b, "c"', None, "it's so"]),
        ("{{1,2},{2,3}}", [1, 2, 2, 3]),
        ("{'a', 'b'}", ["a", "b"]),
        ("[New York, 3 Musketeers]", ["New York", "3 Musketeers"]),
        ("[[], []]", []),
        (str(("a", "b)")), ["a", "b)"]),
        (str((np.int64(3),)), [3]),
        (str(()), []),
        (str(set()), []),
        ("(2020)", ["(2020)"]),
        ("(none, so far)", ["(none, so far)"]),
        ("plain", ["plain"]),
    ],
)
def test_text_that_spells_a_list(tmp_path, cell, items):
    pd.DataFrame({"y": [cell]}).to_csv(tmp_path / "t.csv")
    for source in tmp_path / "t.csv", pa.table({"y": [cell]}):
        result = estimate(source, lists="items", min_rows=0)
        assert dict(pairs(result)) == {item: items.count(item) for item in items if item is not None}
        assert result["missing"] == items.count(None)


def test_a_separator_splits_what_is_not_a_list():
    table = pa.table({"y": ["['a', 'b']", "a|[CLS]", "[CLS]", "[x]|[y]"]})
    assert counts_of(table, label_separator="|") == {"a": 2, "b": 1, "[CLS]": 2, "[x]": 1, "[y]": 1}
    assert counts_of(pa.table({"y": ["O O B"]}), label_separator=" ", lists="items") == {"O": 2, "B": 1}
    assert counts_of(pa.table({"y": [1.5, None]}), lists="items") == {1.5: 1}


@pytest.mark.parametrize("lists", ["set", "items", "vector"])
@pytest.mark.parametrize("cell", [str(np.zeros(2000, int)), "['a', 'b", "[{'a': 1}]", '{"a": 1}', "[1] 2"])
def test_a_broken_list_is_an_error_unless_it_is_filtered_out(tmp_path, cell, lists):
    pd.DataFrame({"y": ["[1]", cell], "x": [0, 1]}).to_csv(tmp_path / "t.csv")
    with pytest.raises(sp.DataError, match=r"t\.csv: line 3: .*(in place of some items|not a whole list)"):
        estimate(tmp_path, lists=lists)
    assert estimate(tmp_path, lists=lists, where="x = 0")["total"] == 1


def test_labels_that_all_look_like_lists_get_a_warning():
    [warning] = estimate(pa.table({"y": ["['a', 'b']", "['a','b']", "[]"]}))["warnings"]
    assert "--lists" in warning
    assert not estimate(pa.table({"y": ["[CLS]", "[SEP]"]}))["warnings"]
    assert not estimate(pa.table({"y": ["[1, 2]", "other"]}))["warnings"]


def test_masks_in_any_container(tmp_path):
    masks = np.random.default_rng(0).integers(4, size=(5, 70, 70), dtype=np.uint8)
    expected = dict(enumerate(np.bincount(masks.ravel()).tolist()))
    tensors = pa.table({"y": pa.FixedShapeTensorArray.from_numpy_ndarray(masks), "g": range(5)})
    features = datasets.Features({"y": datasets.Array2D((70, 70), "uint8"), "g": datasets.Value("int8")})
    dataset = datasets.Dataset.from_dict({"y": masks, "g": range(5)}, features)
    for source in tensors, write_parquet(tmp_path / "t.parquet", tensors), dataset:
        assert counts_of(source, lists="items") == counts_of(source, lists="items", by="g") == expected
    assert sp.Counts(lists="items").update(masks).estimate().counts == list(expected.values())
    with pytest.raises(sp.DataError, match=r"lists of lists\. Pass lists='items'"):
        counts_of(dataset)


def test_token_tags_keep_their_names(tmp_path):
    features = datasets.Features({"y": datasets.Sequence(datasets.ClassLabel(names=["O", "PER", "LOC"]))})
    table = pa.table({"y": [[-100, 0, 0, 1]]}).replace_schema_metadata(features.arrow_schema.metadata)
    result = sp.estimate(write_parquet(tmp_path / "t.parquet", table), "y", lists="items")
    assert (result.names, result.counts, result.missing) == (["O", "PER", "LOC"], [2, 1, 0], 1)
    assert "3 labelled items, 1 missing" in repr(result)
    assert counts_of(pa.table({"y": [[-100, 0]]}), lists="items", map={-100: 9}) == {0: 1, 9: 1}


def test_a_vector_takes_its_names_from_classes():
    result = estimate(pa.table({"y": [[1.0, 0.0, 0.0], [1.0, 1.0, 0.0], None]}), lists="vector", classes="z,a,m")
    assert (pairs(result), result["total"], result["missing"]) == ([("z", 2), ("a", 1), ("m", 0)], 2, 1)


@pytest.mark.parametrize(
    ("second", "options", "cause"),
    [
        ([[0, 1], [0, 2]], {}, r"1\.parquet: row 2: column 'y' has '2', but a multi-hot vector"),
        ([[0, None]], {}, r"1\.parquet: row 1: column 'y' has a null"),
        ([[0, 1, 0]], {}, r"1\.parquet: .* has length 3, but one in .*0\.parquet has 2"),
        ([[0, 1], []], {}, "has length 0"),
        ([[0, 1]], {"classes": "a,b,c"}, r"0\.parquet: .* has length 2, but classes= lists 3"),
    ],
)
def test_what_is_not_a_vector(tmp_path, second, options, cause):
    with pytest.raises(sp.DataError, match=cause):
        estimate(write_files(tmp_path, {"y": [[1, 0]]}, {"y": second}), lists="vector", **options)


def test_label_columns_are_classes_in_the_order_given(tmp_path):
    write_deltalake(tmp_path / "table", pa.table(FLAGS), partition_by="g")
    frame = pd.DataFrame(FLAGS)
    frame.to_csv(tmp_path / "t.csv")
    for source in frame, tmp_path / "t.csv", *write_files(tmp_path, FLAGS), tmp_path / "table":
        assert flags(source) == flags(source, "IS_?", by="g") == [("is_b", 2, 1), ("is_a", 1, 0)]
        assert flags(source, "is_a,is_*,id > 3") == [("is_a", 1, 0), ("is_b", 2, 1), ("id > 3", 1, 0)]
        assert flags(source, map={"": 1}, classes="is_a,is_b") == [("is_a", 1, 0), ("is_b", 3, 0)]
    assert sp.estimate(frame, label_columns=["is_b", "is_a"]).priors == [2 / 3, 1 / 4]


@pytest.mark.parametrize("options", [{}, {"by": "g"}])
def test_what_is_not_a_label_column(tmp_path, options):
    for path in write_files(tmp_path, FLAGS, "id,g\n1,x\n2,x\n"):
        with pytest.raises(sp.DataError, match=rf"{path.name}: .*column 'id' has '2', but a label column"):
            flags(path, "id", **options)
        assert flags(path, "id", where="id < 2", **options) == [("id", 1, 0)]
        with pytest.raises(sp.DataError, match=r"no column 'no_\*'"):
            flags(path, "no_*", **options)
        with pytest.raises(sp.DataError, match="takes a pattern"):
            estimate(path, "i*", **options)
    with pytest.raises(sp.UsageError, match="does not go with"):
        flags(pa.table(FLAGS), lists="set")


def test_a_column_that_only_some_files_have(tmp_path):
    paths = write_files(tmp_path, {"is_a": [1], "g": ["x"]}, FLAGS, {"g": ["y"]})
    with pytest.raises(sp.DataError, match=r"0\.parquet: no column 'is_b'"):
        flags(paths[:2])
    assert flags(paths, allow_missing_columns=True, by="g") == [("is_b", 2, 3), ("is_a", 2, 1)]


@pytest.mark.parametrize(
    "shape",
    [
        {"label_columns": "is_*"},
        {"label": "y", "lists": "items"},
        {"label": "y", "lists": "vector", "map": {-1: 0}, "classes": "p,q"},
        {"label": "y", "lists": "vector", "missing": -1},
    ],
)
def test_shapes_are_stored_merged_and_compared(tmp_path, shape):
    def classes(result):
        document = result.to_dict()
        return document["classes"], document["groups"]

    rows = pa.table(FLAGS | {"y": [[0, 1], [1, -1], None, [1, 1]]})
    paths, options = write_files(tmp_path, rows[:3], rows[3:]), shape | {"by": "g", "weight": "id"}
    expected = classes(sp.estimate(rows, **options))
    for _ in range(2):
        assert classes(sp.estimate(paths, **options, state=tmp_path / "state")) == expected
    with ProcessPoolExecutor(1) as executor:
        assert classes(sp.estimate(paths, **options, executor=executor)) == expected
    parts = [sp.load(sp.estimate(path, **options).to_dict()) for path in paths]
    assert classes(sp.merge(parts)) == expected
    assert not sp.compare(sp.estimate(rows, **shape), sp.estimate(paths, **shape)).drifted


def test_shapes_in_sql(tmp_path):
    [path] = write_files(tmp_path, FLAGS | {"y": [[0, 1], [1, 1], None, [1, 0]]})
    sp.register(connection := duckdb.connect())

    def rows(columns, arguments):
        return connection.sql(f"SELECT {columns} FROM scan_priors('{path}', {arguments})").fetchall()

    assert rows("label, missing, pos_weight", "label_columns := 'is_*'") == [("is_b", 1, 0.5), ("is_a", 0, 3)]
    assert rows("label, count", "'y', lists := 'items'") == [("0", 2), ("1", 4)]
    assert rows("label, pos_weight", "'y', lists := 'vector', classes := ['p', 'q']") == [("p", 0.5), ("q", 0.5)]


@pytest.mark.parametrize(
    ("narrow", "wide", "options"),
    [
        ({"a": [1]}, {"a": [1], "b": [1]}, {"label_columns": "*"}),
        ({"y": [[1]]}, {"y": [[1, 1]]}, {"label": "y", "lists": "vector"}),
    ],
)
def test_a_merge_needs_a_cell_for_each_class_in_every_result(narrow, wide, options):
    with pytest.raises(sp.DataError, match=r"only one of result 1 and result 2 has a column or position for '(b|1)'"):
        sp.merge([sp.estimate(narrow, **options), sp.estimate(wide, **options)])
