"""Every shape of label, in every format and with random options, against a plain loop over the rows."""

import csv
import json
import warnings
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from oracle import Nested, plain_count, summarise

import stream_priors as sp

pytestmark = pytest.mark.usefixtures("both_ways", "tiny_splits")

COLUMNS = [f"is_{letter}" for letter in "jbcdefghia"]
FORMATS = ["parquet", "parquet", "frame", "arrow", "csv", "jsonl"]


def make_label(random, mode, depth, length, is_text):
    def tags(depth):
        if depth > 1:
            return Nested(tags(depth - 1) if is_text or random.random() < 0.9 else None for _ in range(size(3)))
        return random.choices([0, 1, 2, 7, 300, -100, None], [40, 9, 5, 3, 1, 4, 2], k=size(length))

    def size(most):
        return 0 if random.random() < 0.1 else random.randint(1, most)

    if mode == "columns":
        return dict(zip(COLUMNS, random.choices([0, 1, 7, None], [30, 8, 2, 2], k=len(COLUMNS)), strict=True))
    if random.random() < 0.1:
        return {"y": None}
    return {"y": random.choices([0, 1, 7], [30, 8, 2], k=length) if mode == "vector" else tags(depth)}


def write(random, path, rows, schema, format):
    table = pa.Table.from_pylist(rows, schema)
    if format == "frame":
        return table.to_batches(random.choice([7, 10_000]))
    path = path.with_suffix(f".{format}")
    if format == "parquet":
        choices = {
            "row_group_size": [11, 1000],
            "data_page_size": [50, 1 << 20],
            "write_batch_size": [5, 1024],
            "use_dictionary": [True, True, False],
            "dictionary_pagesize_limit": [16, 1 << 20],
            "data_page_version": ["1.0", "2.0"],
        }
        pq.write_table(table, path, **{name: random.choice(values) for name, values in choices.items()})
    elif format == "arrow":
        with pa.ipc.new_file(path, schema) as writer:
            writer.write_table(table, random.choice([7, 10_000]))
    elif format == "jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    else:
        spell = random.choice([repr, json.dumps, lambda y: json.dumps(y).translate({91: "{", 93: "}", 32: ""})])
        with path.open("w", newline="") as file:
            cells = [[spell(v).replace("null", "NULL") if isinstance(v, list) else v for v in r.values()] for r in rows]
            csv.writer(file).writerows([schema.names, *cells])
    return [path]


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("mode", ["set", "items", "vector", "columns"])
def test_every_shape_agrees_with_a_plain_count(tmp_path, mode, seed):
    random = Random(f"{mode}{seed}")
    format, length = FORMATS[seed % len(FORMATS)], random.choice([3, 3, 40, 5000])
    depth = random.choice([1, 1, 2, 3]) if mode in ("set", "items") else 1
    size = 2500 if mode == "columns" and length > 40 else 8 if length > 40 else 120
    rows = [
        make_label(random, mode, depth, length, format in ("csv", "jsonl"))
        | {"g": random.choice([1, 2, None]), "n": random.randint(1, 5), "w": random.randint(1, 8) / 4, "x": at % 3}
        for at in range(size)
    ]
    kind = random.choice([pa.int16(), pa.int64()])
    for _ in range(0 if mode == "columns" else depth):
        kind = random.choice([pa.list_, pa.large_list])(kind)
    schema = pa.schema([*((name, kind) for name in (COLUMNS if mode == "columns" else "y")), ("g", "i4"), ("n", "i4")])
    schema = schema.append(pa.field("w", "f8")).append(pa.field("x", "i4"))
    cut = random.randint(size // 3, size - 1)
    source = write(random, tmp_path / "a", rows[:cut], schema, format)
    source += write(random, tmp_path / "b", rows[cut:], schema, format)

    shape = {"label_columns": "is_*"} if mode == "columns" else {"label": "y", "lists": mode}
    for turn in range(4):
        options = random.choice([{"map": {7: 1}}, {"missing": 7}, *[{}] * (mode in ("set", "items"))])
        for choices in [{"by": "g"}], [{"weight": "w"}, {"count": "n"}], [{"where": "x > 0"}]:
            options |= random.choice([{}, *choices]) if turn else {}
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            result = sp.estimate(source, **shape, **options, min_rows=0, threads=random.choice([1, 3])).to_dict()
        computed = {"x > 0": lambda row: row["x"] > 0}
        assert summarise(result) == plain_count(rows, computed=computed, **shape, **options), options
        assert result["multi_label"] == (mode != "items")
        if mode in ("vector", "columns"):
            assert [one["label"] for one in result["classes"]] == (COLUMNS if mode == "columns" else [*range(length)])


@pytest.mark.parametrize("options", [{}, {"by": "g"}, {"map": {"a": "z", "b": "z"}}, {"missing": "pad"}])
@pytest.mark.parametrize("repeats", [600, 601])
def test_a_fifth_of_repeats_is_the_limit_however_the_rows_are_split(tmp_path, repeats, options):
    """3,000 elements, and all the repeats are in the last file."""
    padding = ["pad"] * 3 * ("missing" in options)
    rows = [["a", "b", *padding]] * 1000 + [["c"]] * (999 - repeats) + [["c"] * (repeats + 1)]
    for at, part in enumerate([rows[:700], rows[700:1200], rows[1200:]]):
        table = pa.table({"y": part, "g": np.arange(len(part)) % 2})
        pq.write_table(table, tmp_path / f"{at}.parquet", row_group_size=100, data_page_size=40, write_batch_size=9)
    state = {"state": tmp_path / ".state"}
    for source, running in (
        (tmp_path, {"threads": 1}),
        (tmp_path, state),
        (tmp_path, state),
        (pq.read_table(tmp_path), {}),
    ):
        if repeats == 600:
            assert sp.estimate(source, label="y", **options, **running).total == len(rows)
        else:
            with pytest.raises(sp.DataError, match="20% of their elements are repeats"):
                sp.estimate(source, label="y", **options, **running)
