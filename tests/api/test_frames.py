import io
import weakref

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
    result = sp.estimate(frame(TABLE), "tags")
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
