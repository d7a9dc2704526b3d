"""Every mix of the counting options, in each format, against a plain loop over the rows."""

import csv
import io
from itertools import product
from random import Random

import pytest
from oracle import plain_count, summarise
from rules.columns import estimate, pairs, write_files

CLASSES = ["d", "b", "z", "a", "c"]
FILTERS = {"x < 10": lambda row: row["x"] in (1, 5), "k != us": lambda row: row["k"] == "eu"}


def make_rows(multi_label):
    random = Random(0)

    def label():
        return random.choices("abcd", k=random.randint(2, 4)) if multi_label else random.choice("abcd")

    return [
        {
            "y": label() if random.random() < 0.9 else None,
            "g": random.choice([1, 2, None]),
            "k": random.choice(["eu", "us"]),
            "n": random.randint(1, 5),
            "w": random.randint(0, 8) / 4,
            "x": random.choice([1, 5, 10, None]),
        }
        for _ in range(300)
    ]


def write_lake(folder, rows, format):
    """`k` is a partition key."""
    for key in ("eu", "us"):
        part = [row for row in rows if row["k"] == key]
        content = {name: [row[name] for row in part] for name in "ygnwx"}
        if format != "parquet":
            content["y"] = [labels and "|".join(labels) for labels in content["y"]]
        if format == "csv":
            csv.writer(text := io.StringIO()).writerows([content, *zip(*content.values(), strict=True)])
            content = text.getvalue()
        (folder / f"k={key}").mkdir()
        write_files(folder / f"k={key}", content)


@pytest.mark.parametrize(
    ("format", "multi_label"), [("csv", False), ("csv", True), ("parquet", False), ("parquet", True), ("joined", True)]
)
def test_options_in_any_combination(tmp_path, format, multi_label):
    rows = make_rows(multi_label)
    write_lake(tmp_path, rows, format)
    separator = "|" if multi_label and format != "parquet" else None
    for choices in product(
        [{}, {"by": ["g"]}, {"by": ["g", "k"]}],
        [{}, {"weight": "w"}, {"count": "n"}],
        [{}, {"where": ["x < 10", "k != us"]}],
        [{}, {"map": {"a": "b"}}],
        [{}, {"missing": "c"}],
        [{}, {"classes": CLASSES}],
    ):
        options = {name: value for choice in choices for name, value in choice.items()}
        result = estimate(tmp_path, label_separator=separator, lists="set" if multi_label else None, **options)
        assert summarise(result) == plain_count(rows, computed=FILTERS, **options), options
        labels = [entry["label"] for entry in result["classes"]]
        assert labels == options.get("classes", sorted(labels)), options


@pytest.mark.parametrize("content", [{"y": [["a", "a", None], [], None, ["b"]]}, 'y\n a | a|\n|\n""\nb\n'])
def test_an_empty_list_is_a_row_and_a_null_one_is_missing(tmp_path, content):
    result = estimate(write_files(tmp_path, content), label_separator="|")
    assert (result["total"], result["missing"], pairs(result)) == (3, 1, [("a", 1), ("b", 1)])
