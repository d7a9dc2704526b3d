"""The length sums of items against a plain loop, in every format and by each of the kernel's routes."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

import stream_priors as sp

MISSING = "missing"
WRITERS = {
    "parquet": lambda table, path: pq.write_table(table, path, row_group_size=len(table) // 2 + 1),
    "small-pages.parquet": lambda table, path: pq.write_table(table, path, data_page_size=64, write_batch_size=50),
    "plain.parquet": lambda table, path: pq.write_table(table, path, use_dictionary=False, data_page_version="2.0"),
    "arrow": lambda table, path: feather.write_feather(table, path, chunksize=len(table) // 3 + 1),
    "jsonl": lambda table, path: path.write_text("".join(json.dumps(row) + "\n" for row in table.to_pylist())),
    "csv": lambda table, path: pd.DataFrame(table.to_pylist()).to_csv(path, index=False),
}
# The lengths that a row may have, the number of classes, and whether there are nulls and empty lists.
SHAPES = {
    "tags": (range(1, 70), 9, False),
    "two classes": (range(1, 70), 2, False),
    "as long as a byte holds": ([1, 254, 255], 5, False),
    "longer": ([3, 255, 256, 700], 5, False),
    "longer than a block": ([1, 2, 2048, 5000], 3, False),
    "many classes": (range(1, 70), 300, False),
    "with gaps": (range(8), 5, True),
    "many classes with gaps": ([0, 1, 30, 300], 300, True),
}
QUESTIONS = [
    {},
    {"missing": 0},
    {"map": {1: 2, -100: 0}},
    {"map": {"": 1}},
    {"by": "g"},
    {"where": "g != 1", "count": "n"},
    {"by": "g", "where": "n < 3", "count": "n", "missing": 1, "alpha": 1},
]


def make_table(lengths, classes, has_gaps):
    random = np.random.default_rng(0)

    def make_row():
        size = random.choice(lengths)
        row = np.where(random.random(size) < 0.8, 0, random.integers(classes, size=size))
        row[random.integers(2 * size + 1) :] = -100 if classes > 2 else 1
        items = [None if has_gaps and random.random() < 0.1 else item for item in row.tolist()]
        return None if has_gaps and random.random() < 0.1 else items

    rows = min(int(16_000 / np.mean(lengths)), 1500) + 8
    others = {"g": random.integers(3, size=rows), "n": random.integers(4, size=rows)}
    return pa.table({"y": [make_row() for _ in range(rows)], **others})


def add_plainly(rows, by=None, where=None, count=None, missing=None, map=None, alpha=0):
    """Each (group, label)'s count and length sum."""
    rules = {None: MISSING, -100: MISSING, missing: MISSING} | (map or {})
    sums = Counter()
    for row in rows:
        if where and not eval(where, {}, row):
            continue
        labels = Counter(rules.get(item, item) for item in row["y"] or ())
        if "" in rules:
            labels[rules[""]] += labels.pop(MISSING, 0)
        for label, items in labels.items():
            length = items if label == MISSING else labels.total() - labels[MISSING]
            for group in {(), (row[by],) if by else ()}:
                sums[group, label, "count"] += items * (row[count] if count else 1)
                sums[group, label, "length"] += items * (row[count] if count else 1) * length
    return +sums


def read_sums(result):
    document, sums = result.to_dict(), Counter()
    for one in document, *document["groups"]:
        group = tuple(one.get("key", {}).values())
        sums[group, MISSING, "count"], sums[group, MISSING, "length"] = one["missing"], one["missing_length_sum"]
        for entry in one["classes"]:
            sums[group, entry["label"], "count"] = entry["count"]
            sums[group, entry["label"], "length"] = entry["length_sum"]
    return +sums


@pytest.mark.parametrize("shape", SHAPES)
def test_every_format_and_option_gives_the_plain_sums(shape, tmp_path, both_ways):
    table = make_table(*SHAPES[shape])
    for suffix, write in WRITERS.items():
        write(table, tmp_path / f"data.{suffix}")
    for question in QUESTIONS:
        expected = add_plainly(table.to_pylist(), **question)
        for source in table, *sorted(tmp_path.iterdir()):
            assert read_sums(sp.estimate(source, "y", lists="items", **question)) == expected, (source, question)


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_row_of_nested_lists_is_one_row(suffix, tmp_path, both_ways):
    rows = [[[0, 1], [], [0, -100]], [[]], None, [[1], [1]]] * 700
    WRITERS[suffix](pa.table({"y": rows}), path := tmp_path / f"data.{suffix}")
    expected = add_plainly([{"y": [0, 1, 0, -100]}, {"y": [1, 1]}] * 700)
    assert read_sums(sp.estimate(path, "y", lists="items")) == expected


def test_a_separator_cuts_a_cell_into_a_rows_items(tmp_path, both_ways):
    (path := tmp_path / "data.csv").write_text("y,g\na|b|a,1\nb,1\nNA|a,1\nNA,1\n,1\n")
    result = sp.estimate(path, "y", lists="items", label_separator="|", missing="NA")
    rows = [["a", "b", "a"], ["b"], [None, "a"], [None]]
    assert read_sums(result) == add_plainly([{"y": row} for row in rows])


def test_the_first_axis_of_an_array_is_its_rows(both_ways):
    masks = np.random.default_rng(0).choice([0, 0, 0, 1, 255], size=(7, 50, 60)).astype(np.uint8)
    counts = sp.Counts(lists="items", missing=255).update(masks[:3]) + sp.Counts(lists="items", missing=255)
    counts.update(masks[3:].tolist())
    assert read_sums(counts.estimate()) == add_plainly([{"y": mask.ravel().tolist()} for mask in masks], missing=255)


def test_a_dictionary_of_lists_counts_as_its_values(both_ways):
    table = make_table(*SHAPES["with gaps"])
    coded = table["y"].cast(pa.list_(pa.string())).cast(pa.list_(pa.dictionary(pa.int32(), pa.string())))
    found = read_sums(sp.estimate({"y": coded}, "y", lists="items"))
    expected = add_plainly(table.to_pylist())
    assert found == {(group, str(label), field): value for (group, label, field), value in expected.items()}
