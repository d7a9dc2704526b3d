import io
import weakref
from datetime import UTC, date, datetime, time

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
from helpers import counts_of, write_parquet

import stream_priors as sp

TABLE = pa.table(
    {
        "Pet": pa.array(["a", "b", "a", None]).dictionary_encode(),
        '^g"$': ["x", "x", None, "y"],
        "w": [1.0, 2.0, 3.0, None],
        "s": [{"k": 1}, None, {"k": None}, {"k": 2}],
        "tags": [["p", "p"], [], None, ["p", "q"]],
    }
)
FRAMES = {
    "Table": lambda table: table,
    "stream": lambda table: table.to_reader(1),
    "Dataset": pyarrow.dataset.dataset,
    "Polars": pl.DataFrame,
    "LazyFrame": lambda table: pl.DataFrame(table).lazy(),
    "pandas": lambda table: table.to_pandas(),
    "pandas index": lambda table: table.to_pandas().set_index("Pet"),
    "DuckDB": duckdb.from_arrow,
    "dict": lambda table: table.to_pydict(),
    "list": lambda table: [table[:1], pl.DataFrame(table[1:])],
}


@pytest.fixture(params=FRAMES.values(), ids=FRAMES)
def frame(request):
    return request.param


def test_groups_and_weights(frame):
    result = sp.estimate(frame(TABLE), "pet", by='^g"$', weight="w")
    assert (result.classes, result.weights, result.missing) == (["a", "b"], [4, 2], 1)
    assert [(*group.key.values(), group.weights) for group in result.groups] == [("x", [1, 2]), ("y", []), (None, [3])]


def test_struct_fields_and_filters(frame):
    assert counts_of(frame(TABLE), "s.k", where="w < 3") == {1: 1}


def test_lists(frame):
    result = sp.estimate(frame(TABLE), "tags", lists="set")
    assert (result.total, result.pos_weight) == (3, {"p": 0.5, "q": 2})


def test_an_empty_frame_and_a_wrong_column(frame):
    with pytest.raises(sp.DataError, match="no rows to count"):
        sp.estimate(frame(TABLE[:0]), "w")
    with pytest.raises(sp.DataError, match="did you mean 'tags'"):
        sp.estimate(frame(TABLE), "tag")


def test_weights_add_up_the_same_for_any_chunks_and_threads():
    random = np.random.default_rng(0)
    table = pa.table({"y": random.integers(0, 3, 5_000_000, np.int8), "w": random.random(5_000_000)})
    whole = sp.estimate(table, "y", weight="w", threads=1)
    assert whole.weights == sp.estimate(table.to_reader(99_991), "y", weight="w", threads=3).weights
    assert whole.weights == pytest.approx(np.bincount(table["y"], table["w"]))


def test_a_bad_row_is_numbered_from_the_start():
    weights = np.ones(3_000_000, np.int8)
    weights[2_500_000] = -1
    with pytest.raises(sp.DataError, match="row 2500001: "):
        sp.estimate(pl.LazyFrame({"y": weights, "w": weights}), "y", weight="w")


def test_a_stream_is_not_held():
    made, most_held = [], 0

    def batches():
        nonlocal most_held
        for _ in range(100):
            most_held = max(most_held, sum(labels() is not None for labels in made))
            labels = np.zeros(1 << 20, np.int8)
            made.append(weakref.ref(labels))
            yield {"y": labels}

    assert counts_of(batches(), threads=2) == {0: 100 << 20}
    assert most_held < 25


def test_a_query_that_fails_is_our_error():
    with pytest.raises(sp.DataError, match="the LazyFrame cannot be read"):
        sp.estimate(pl.LazyFrame({"y": ["a"]}).cast(pl.Int8), "y")


def test_iterators_of_paths_and_of_chunks(tmp_path):
    for name in "ab":
        write_parquet(tmp_path / f"{name}.parquet", {"y": [name]})
    assert counts_of(tmp_path.glob("*.parquet")) == {"a": 1, "b": 1}
    assert counts_of(pd.read_csv(io.StringIO("y\na\nb\na\n"), chunksize=2)) == {"a": 2, "b": 1}


@pytest.mark.parametrize("source", [[1, 2], pl.Series([1]), np.ones(2), None, [], iter([]), ["a.csv", TABLE]])
def test_what_is_not_a_source(source):
    with pytest.raises(sp.UsageError):
        sp.estimate(source, "w")


def test_duckdbs_widest_integers_keep_their_values():
    largest = str(2**128 - 1)
    relation = duckdb.sql(f"SELECT '{largest}'::UHUGEINT AS y, [y] AS tags, y::BIGNUM AS big")
    assert counts_of(relation) == counts_of(relation, "tags") == counts_of(relation, "big") == {largest: 1}


def test_rows_as_dicts():
    rows = [{"id": 0}] * 9000 + [{"Y": "a", "m": {"g": 1}, "w": 2}, {"Y": "b", "m": {"g": "x"}, "w": 0.5}, {}]
    for source in rows, iter(rows):
        result = sp.estimate(source, "y", by="m.g", weight="w")
        assert (result.classes, result.weights, result.missing) == (["a", "b"], [2, 0.5], 9001)
        assert [group.key["m.g"] for group in result.groups] == ["1", "x", None]
    assert counts_of([{"id": 1, "y": ["a", "b"]}, {"y": ["a"]}]) == {"a": 2, "b": 1}
    with pytest.raises(sp.DataError, match=r"no column 'm\.h'; did you mean 'm\.g'"):
        sp.estimate(rows, "m.h")
    with pytest.raises(sp.DataError, match="is a struct"):
        sp.estimate(rows, "m")


def test_dicts_of_lists_could_be_rows_or_batches():
    dicts = [{"y": ["a", "b"]}, {"y": ["c"]}]
    with pytest.raises(sp.UsageError, match=r"from_pylist\(dicts\) .* map\(pyarrow.table, dicts\)"):
        sp.estimate(dicts, "y")
    assert sp.estimate(pa.Table.from_pylist(dicts), "y").total == 2
    assert sp.estimate(map(pa.table, dicts), "y").total == 3


@pytest.mark.parametrize(
    ("values", "label", "classes"),
    [
        ([[True], [1.0]], "y", ["1", "true"]),
        ([{"a": True}, {"a": 1.0}, None], "y.a", ["1", "true"]),
        ([[{"a": 3.0, "b": True}], [{"a": 2}], None], "y.a", [2.0, 3.0]),
        ([date(2026, 1, 1), 5], "y", ["2026-01-01", "5"]),
        ([[time(9)], [5]], "y", ["09:00:00", "5"]),
        ([date(2026, 1, 1), None, float("nan")], "y", ["2026-01-01"]),
        (
            [datetime(2026, 1, 1), datetime(2026, 1, 1, tzinfo=UTC)],
            "y",
            ["2026-01-01T00:00:00", "2026-01-01T00:00:00+00:00"],
        ),
    ],
)
def test_python_values_of_several_types_stay_apart(values, label, classes):
    assert list(counts_of({"y": values}, label, lists="set" if label == "y.a" else None)) == classes


def test_a_long_run_of_rows_with_no_boxes_is_counted():
    rows = [{"id": 1, "objects": []}] * 9000 + [{"id": 2, "objects": [{"kind": "car"}]}, {"id": 3}]
    result = sp.estimate(rows, "objects.kind", lists="set")
    assert (result.counts, result.total, result.missing) == ([1], 9001, 1)
