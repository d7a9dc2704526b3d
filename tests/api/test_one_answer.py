"""The same awkward data through every interface."""

import json

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import run_cli

import stream_priors as sp

NAN = float("nan")
TEXT = ["é", "e\u0301", None, "01", "1", "NA", "", " a", "it's", "é", "<b>", None]
FLOATS = [0.0, -0.0, NAN, 1.0, 1.0, 0.1, None, 10.0, 9.0, 1e-300, -2.5, NAN]
AMOUNTS = [1, 2, None, 0, 4, 5, 6, 7, 8, 9, 10, -1]  # unfit only where both labels are missing
GROUPS = ["x", "y", "x", "x", None, "y", "y", "x", None, "y", "x", "y"]
EXPECTED = {
    "text": {"": 1, " a": 1, "01": 1, "1": 1, "<b>": 1, "NA": 1, "it's": 1, "é": 3},
    "floats": {-2.5: 1, 0.0: 2, 1e-300: 1, 0.1: 1, 1.0: 2, 9.0: 1, 10.0: 1},
}
TABLE = pa.table(
    {"text": TEXT, "floats": FLOATS, "n": AMOUNTS, "w": [amount and amount / 4 for amount in AMOUNTS], "g": GROUPS}
)

pytestmark = pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")


@pytest.fixture
def path(tmp_path):
    pq.write_table(TABLE, tmp_path / "a.parquet", row_group_size=5)
    return str(tmp_path / "a.parquet")


@pytest.fixture
def con(path):
    with duckdb.connect() as connection:
        sp.register(connection)
        connection.read_parquet(path).create("t")
        yield connection


def sources(path, con):
    frames = [pl.read_parquet(path), pl.scan_parquet(path), pd.read_parquet(path), con.table("t")]
    return [path, *frames, TABLE, TABLE.to_reader(2), pq.ParquetFile(path).iter_batches(3)]


def from_cli(path, label, options):
    flags = [f"--{name}={value}" for name, value in options.items()]
    return json.loads(run_cli("estimate", path, "--label", label, "--format", "json", *flags).stdout)


def from_sql(con, query, label):
    rows = con.sql(query).to_arrow_table().to_pylist()
    return [{**row, "label": float(row["label"])} if label == "floats" else row for row in rows]


@pytest.mark.parametrize("label", EXPECTED)
@pytest.mark.parametrize("options", [{}, {"alpha": 1, "confidence": 0.8}, {"weight": "w"}, {"count": "n"}], ids=str)
def test_all_interfaces_agree(path, con, label, options):
    answer = from_cli(path, label, options)["classes"]
    assert [row["label"] for row in answer] == list(EXPECTED[label])
    if "count" not in options:
        assert [row["count"] for row in answer] == list(EXPECTED[label].values())
        counts = sp.Counts().update(TABLE[label].to_pylist(), TABLE["w"] if "weight" in options else None)
        assert counts.estimate(**{} if "weight" in options else options).to_dict()["classes"] == answer
    for source in sources(path, con):
        assert sp.estimate(source, label, **options).to_dict()["classes"] == answer
    bare = "".join(f", {name} := {value}" for name, value in options.items())
    quoted = "".join(f", {name} := {value!r}" for name, value in options.items())
    assert from_sql(con, f"FROM scan_priors('{path}', '{label}'{quoted})", label) == answer
    assert from_sql(con, f"FROM table_priors('t', {label}{bare})", label) == answer
    if not options.keys() & {"weight", "count"}:
        assert from_sql(con, f"SELECT unnest(priors({label}{bare}), recursive := true) FROM t", label) == answer


def test_all_interfaces_agree_on_groups(path, con):
    groups = from_cli(path, "text", {"by": "g", "alpha": 1})["groups"]
    for source in sources(path, con):
        assert sp.estimate(source, "text", by="g", alpha=1).to_dict()["groups"] == groups
    answer = [{**group["key"], **row} for group in groups for row in group["classes"]]
    assert from_sql(con, f"FROM scan_priors('{path}', 'text', group_by := ['g'], alpha := 1)", "text") == answer
    classes = "(SELECT list(label ORDER BY label) FROM table_priors('t', text))"
    lists = f"SELECT g, priors(text, alpha := 1, classes := {classes}) AS p FROM t GROUP BY g ORDER BY g"
    assert from_sql(con, f"SELECT g, unnest(p, recursive := true) FROM ({lists})", "text") == answer
