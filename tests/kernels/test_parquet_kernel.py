import datetime
import decimal
import uuid

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import counts_of, write_parquet
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import our_count, plain_count

import stream_priors as sp

pytestmark = pytest.mark.usefixtures("both_ways")


@pytest.fixture
def kernel_only(monkeypatch):
    def refuse(*_):
        raise AssertionError("pyarrow read the file")

    monkeypatch.setattr("stream_priors.readers.parquet.fallback.count_with_pyarrow", refuse)


def assert_agrees(source, table, question):
    lists = "set" if pa.types.is_nested(table["y"].type) else None
    assert our_count(source, lists=lists, **question) == plain_count(table.to_pylist(), **question)


def codes(random, rows, classes):
    """Skewed, and in runs for half of the seeds."""
    drawn = random.zipf(1.3, rows) % classes
    return drawn.repeat(random.integers(1, 40, rows))[:rows] if random.random() < 0.5 else drawn


def column(random, rows, kind, classes, nulls):
    values = codes(random, rows, classes)
    converted = {
        "string": lambda: np.array([f"c{value}" + "é" * (value % 13) for value in values], object),
        "int32": lambda: (values - 2).astype(np.int32),
        "int64": lambda: values * 10**10 - 7,
        "double": lambda: values / 4,
        "bool": lambda: values % 2 == 0,
    }[kind]()
    return pa.array(converted, pa.string() if kind == "string" else None, mask=random.random(rows) < nulls)


def random_table(seed, rows, kind, classes, nulls, lists):
    random = np.random.default_rng(seed)
    if lists:
        offsets = np.r_[0, random.integers(0, 6, rows).cumsum()].astype(np.int32)
        items = column(random, offsets[-1], kind, classes, nulls / 2)
        y = pa.ListArray.from_arrays(pa.array(offsets), items, mask=pa.array(random.random(rows) < nulls))
    else:
        y = column(random, rows, kind, classes, nulls)
    return pa.table(
        {
            "y": y,
            "g": column(random, rows, "string", 7, nulls / 2),
            "h": column(random, rows, "int32", 300, 0),
            "w": random.integers(1, 64, rows).astype(np.float32) / 8,
            "n": random.integers(0, 5, rows),
            "t": pa.array(random.permutation(rows), mask=random.random(rows) < nulls),
        }
    )


TABLES = st.builds(
    random_table,
    st.integers(0, 1000),
    st.sampled_from([1, 9, 500, 2049, 9000]),
    st.sampled_from(["string", "int32", "int64", "double", "bool"]),
    st.sampled_from([1, 2, 3, 7, 12, 30, 60, 100, 200, 500, 1000, 2000, 4000, 9000]),
    st.sampled_from([0, 0, 0.05, 0.9, 1]),
    st.booleans(),
)
QUESTIONS = st.one_of(
    st.just({}),
    st.builds(
        lambda by, amount, where: {"by": by, "where": where, **amount},
        st.sampled_from([(), ("g",), ("h", "g")]),
        st.sampled_from([{}, {"weight": "w"}, {"count": "n"}]),
        st.lists(st.sampled_from([("t", ">=", 200), ("g", "!=", "c1é"), ("h", "<", 3), ("w", "=", 0.5)]), max_size=2),
    ),
)
LAYOUTS = st.fixed_dictionaries(
    {
        "compression": st.sampled_from(["none", "snappy", "zstd", "gzip", "lz4", "brotli"]),
        "data_page_version": st.sampled_from(["1.0", "2.0"]),
        "use_dictionary": st.sampled_from([True, True, False]),
        "dictionary_pagesize_limit": st.sampled_from([64, 1 << 20]),
        "data_page_size": st.sampled_from([64, 1 << 20]),
        "write_batch_size": st.sampled_from([37, 1024]),
        "row_group_size": st.sampled_from([700, 1 << 20]),
        "write_page_checksum": st.booleans(),
    }
)


@settings(settings.get_profile("kernels"), max_examples=250)
@given(TABLES, QUESTIONS, LAYOUTS)
def test_the_kernel_agrees_with_a_plain_count(kernel_only, tiny_splits, tmp_path, table, question, layout):
    path = write_parquet(tmp_path / "t.parquet", table, **layout)
    assert_agrees(path, table, question)


@settings(settings.get_profile("kernels"), max_examples=100)
@given(TABLES, QUESTIONS, st.integers(0, 20), st.booleans())
def test_arrow_batches_agree_with_a_plain_count(table, question, skipped, as_polars):
    table = table.slice(skipped)
    frame = pl.DataFrame(table).with_columns(pl.col("g").cast(pl.Categorical)) if as_polars else table
    assert_agrees(frame, table, question)


WRITERS = {
    "pyarrow": pq.write_table,
    "as Spark": lambda table, path: pq.write_table(table, path, data_page_version="1.0", write_page_checksum=True),
    "Polars": lambda table, path: pl.DataFrame(table).write_parquet(path),
    "DuckDB": lambda table, path: duckdb.from_arrow(table).write_parquet(str(path)),
    "DuckDB, V2": lambda table, path: duckdb.sql(f"COPY (FROM \"table\") TO '{path}' (PARQUET_VERSION V2)"),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(("kind", "lists"), [("string", False), ("int64", False), ("bool", False), ("string", True)])
def test_the_kernel_reads_the_common_writers(kernel_only, tmp_path, writer, kind, lists):
    table = random_table(1, 30_000, kind, 20_000, 0.05, lists)
    WRITERS[writer](table, tmp_path / "t.parquet")
    for question in {}, {"by": ("g",), "weight": "w", "where": [("t", ">=", 200)]}:
        assert_agrees(tmp_path / "t.parquet", table, question)


@pytest.mark.parametrize("lists", [False, True])
@pytest.mark.parametrize(
    ("kind", "encoding"),
    [
        ("string", "DELTA_BYTE_ARRAY"),
        ("string", "DELTA_LENGTH_BYTE_ARRAY"),
        ("int32", "DELTA_BINARY_PACKED"),
        ("int64", "DELTA_BINARY_PACKED"),
        ("int32", "BYTE_STREAM_SPLIT"),
        ("double", "BYTE_STREAM_SPLIT"),
    ],
)
def test_other_encodings(tiny_splits, tmp_path, kind, encoding, lists):
    table = random_table(2, 5000, kind, 300, 0.1, lists)
    encodings = {"y.list.element" if lists else "y": encoding}
    path = write_parquet(
        tmp_path / "t.parquet", table, use_dictionary=False, column_encoding=encodings, row_group_size=2222
    )
    assert encoding in pq.read_metadata(path).row_group(0).column(0).encodings
    for question in {}, {"by": ("g",), "weight": "w"}:
        assert_agrees(path, table, question)


@pytest.mark.parametrize("width", range(1, 18))
def test_every_index_width(kernel_only, tmp_path, width):
    y = np.random.default_rng(width).integers(0, 2**width, max(70_001, 3 * 2**width)).astype(np.int32)
    path = write_parquet(tmp_path / "t.parquet", {"y": y})
    assert counts_of(path) == dict(zip(*np.unique(y, return_counts=True), strict=True))


NOON = datetime.datetime(2026, 1, 31, 12, 0, 0, 250_000)


@pytest.mark.parametrize(
    ("value", "kind", "label", "options"),
    [
        (200, pa.uint8(), 200, {}),
        (2**64 - 1, pa.uint64(), 2**64 - 1, {}),
        (-3, pa.int8(), -3, {}),
        (0.1, pa.float32(), 0.1, {}),
        (np.float16(1.5), pa.float16(), 1.5, {}),
        (b"ab", pa.binary(2), "ab", {}),
        (uuid.UUID(int=1).bytes, pa.uuid(), str(uuid.UUID(int=1)), {}),
        (decimal.Decimal("-1.50"), pa.decimal128(5, 2), "-1.50", {}),
        (decimal.Decimal("-1.50"), pa.decimal128(5, 2), "-1.50", {"store_decimal_as_integer": True}),
        (NOON.date(), pa.date32(), "2026-01-31", {}),
        (NOON.time(), pa.time32("ms"), "12:00:00.250000", {}),
        (NOON, pa.timestamp("ns"), "2026-01-31T12:00:00.250000", {}),
        (NOON, pa.timestamp("ms", "UTC"), "2026-01-31T12:00:00.250000+00:00", {}),
        (NOON, pa.timestamp("us"), "2026-01-31T12:00:00.250000", {"use_deprecated_int96_timestamps": True}),
    ],
)
def test_every_flat_type_is_spelled_as_in_a_frame(kernel_only, tmp_path, value, kind, label, options):
    table = pa.table({"y": pa.array([value, None, value], kind)})
    assert counts_of(write_parquet(tmp_path / "t.parquet", table, **options)) == counts_of(table) == {label: 2}


def test_fields_of_structs_and_of_lists_of_structs(kernel_only, tmp_path):
    boxes = [[{"kind": "cat", "x": 1}, {"kind": "cat", "x": 2}, None], None, [], [{"kind": "dog", "x": 1}]]
    meta = [{"y": "a", "deep": {"z": 1}}, None, {"y": None, "deep": None}, {"y": "a", "deep": {"z": 1}}]
    table = pa.table({"boxes": boxes, "meta": meta, "meta.y": ["whole"] * 4})
    for source in write_parquet(tmp_path / "t.parquet", table), table:
        assert counts_of(source, "boxes.kind", lists="set") == {"cat": 1, "dog": 1}
        assert counts_of(source, "meta.deep.z") == {1: 2}
        assert counts_of(source, "meta.y") == {"whole": 4}


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (pa.array([[[1]]]), "lists of lists"),
        (pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())), "holds maps"),
        (pa.array([{"a": 1, "b": 2}]), "is a struct; name one of its fields, as 'y.a'"),
    ],
)
def test_columns_that_cannot_be_labels(tmp_path, y, cause):
    for source in write_parquet(tmp_path / "t.parquet", {"y": y}), pa.table({"y": y}):
        with pytest.raises(sp.DataError, match=cause):
            counts_of(source)


def test_an_error_names_the_row_in_the_file(tiny_splits, tmp_path):
    weights = np.ones(5000)
    weights[4321] = -1
    path = write_parquet(tmp_path / "t.parquet", {"y": [1] * 5000, "w": weights}, row_group_size=500)
    with pytest.raises(sp.DataError, match=r"t\.parquet: row 4322: weight='w' is '-1'"):
        counts_of(path, weight="w")


def test_a_half_float_equals_its_spelling(tmp_path):
    table = pa.table({"y": np.array([0.1, 0.2], np.float16)})
    assert counts_of(write_parquet(tmp_path / "t.parquet", table), where="y = 0.1") == {0.1: 1}


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY"])
def test_class_names_reach_groups_and_filters(tmp_path, encoding):
    for shard, names in enumerate(['["n", "p"]', '["p", "n"]']):
        metadata = {"huggingface": '{"info": {"features": {"g": {"_type": "ClassLabel", "names": ' + names + "}}}}"}
        table = pa.table({"y": ["a", "b"], "g": [0, 1]}, metadata=metadata)
        pq.write_table(table, tmp_path / f"{shard}.parquet", use_dictionary=False, column_encoding={"y": encoding})
    assert counts_of(tmp_path / "0.parquet", where="g = p") == {"b": 1}
    with pytest.raises(sp.DataError, match="number their class names differently"):
        counts_of(tmp_path, by="g")


@pytest.mark.parametrize("kind", ["text", "integers"])
def test_many_classes_come_out_in_order(kernel_only, tiny_splits, tmp_path, kind):
    """Enough for the large-table look-ups and the radix sort. The texts share starts of every length."""
    numbers = np.random.default_rng(3).integers(-20_000, 30_000, 120_000)
    y = numbers if kind == "integers" else np.array(["é" * (n % 12) + str(n) for n in numbers.tolist()])
    result = sp.estimate(write_parquet(tmp_path / "t.parquet", {"y": y}, row_group_size=50_000), label="y")
    assert [result.classes, result.counts] == [column.tolist() for column in np.unique(y, return_counts=True)]


@pytest.mark.parametrize("long_one", [[], ["a" * 17]])
def test_a_few_short_labels_stay_apart(kernel_only, tmp_path, long_one):
    """Labels that differ only in trailing zero bytes share a place in the shortlist."""
    labels = ["", "\0", "a", "a\0", "a" * 8, "a" * 8 + "b", "a" * 15, "a" * 15 + "\0", "a" * 16]
    y = [labels[at] for at in np.random.default_rng(5).integers(0, len(labels), 9000)]
    y[5000:5000] = long_one
    path = write_parquet(tmp_path / "t.parquet", {"y": y}, use_dictionary=False)
    assert counts_of(path) == {label: y.count(label) for label in {*labels, *long_one}}
